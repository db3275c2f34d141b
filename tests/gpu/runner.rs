//! One kernel through `sim --gpu`: loading the driver, its errors, time-outs and restarts.

use crate::{Machine, Ran};

/// Each thread stores its number plus all the by-value arguments, after `BODY` has changed `%r`.
const PTX: &str = ".version 8.0
.target sm_80
.address_size 64
.visible .entry _Z1kPiS_S_s1S(.param .u64 none, .param .u64 all, .param .u64 out,
    .param .u16 small, .param .align 4 .b8 pair[8]) {
  .reg .b32 %r, %v; .reg .b64 %d;
  ld.param.u64 %d, [out];
  mov.u32 %r, %tid.x;
  mad.wide.u32 %d, %r, 4, %d;
  ld.param.u16 %v, [small]; add.s32 %r, %r, %v;
  ld.param.u32 %v, [pair+4]; add.s32 %r, %r, %v;
  BODY
  st.global.u32 [%d], %r;
}";
const LAUNCH: &str = "{kernel: k, grid: 1, block: 2, shared: 65536, args: [{buffer: u8, len: 0}, \
    {buffer: i32, len: 3 EXPECT}, {pointer: 1, offset: 4}, {scalar: u16, value: 10}, \
    {bytes: '0000000064000000'}]}";

fn sim(machine: &Machine, settings: &str, body: &str, expect: &str) -> Ran {
    machine.write("k.ptx", &PTX.replace("BODY", body));
    machine.write("launch.yaml", &LAUNCH.replace("EXPECT", expect));
    machine.run(&format!("{settings} warpsmith sim k.ptx --gpu"))
}

#[test]
fn every_kind_of_argument_arrives_through_these_calls() {
    let machine = Machine::new();
    sim(&machine, "", "", ", expect: [0, 110, 111]").expect(
        0,
        "On Stand-in (sm_90), driver for CUDA 13.0, the driver's own ptxas:\n  \
         -O0: every value is right\n  -O3: every value is right\n",
    );
    let start = "cuInit cuDriverGetVersion cuDeviceGet cuDeviceGetName cuDeviceGetAttribute \
        cuDeviceGetAttribute cuDevicePrimaryCtxRetain cuCtxSetCurrent";
    let run = "cuMemAlloc_v2 cuMemAlloc_v2 cuMemcpyHtoD_v2 cuModuleGetFunction cuFuncSetAttribute \
        cuLaunchKernel cuCtxSynchronize cuMemFree_v2 cuMemcpyDtoH_v2 cuMemFree_v2";
    assert_eq!(
        machine.read("calls").replace('\n', " "),
        format!(
            "{start} cuModuleLoadDataEx cuCtxSetLimit {run} cuModuleUnload cuModuleLoadDataEx {run} "
        )
    );
}

#[test]
fn without_a_gpu_each_command_says_so() {
    let machine = Machine::new();
    sim(&machine, "", "", "");
    machine.run("warpsmith fuzz --kernels 1 --compiler builtin --out old");
    for command in [
        "sim k.ptx --gpu",
        "fuzz --gpu",
        "reduce k.ptx --gpu --out r",
        "recheck old --gpu",
        "calibrate",
    ] {
        machine
            .run(&format!("STAND_IN_FAIL=cuInit:100 warpsmith {command}"))
            .expect(2, "error: there is no GPU to use: cuInit gave CUDA_ERROR_NO_DEVICE\n");
    }
    assert!(!machine.path("warpsmith-out").exists());
    std::fs::remove_file(machine.path("lib/libcuda.so.1")).unwrap();
    machine.write("lib/libcuda.so.1", "no library");
    machine.run("warpsmith fuzz --gpu").expect(2, "NVIDIA's driver cannot be loaded");
    machine.run("warpsmith doctor").expect(0, "For --gpu: there is no GPU to use");
}

#[test]
fn no_failing_call_is_overlooked_or_held_against_the_kernel() {
    let machine = Machine::new();
    sim(&machine, "", "", "");
    let calls = machine.read("calls");
    let (start, rest) = calls.split_once("cuCtxSetCurrent").unwrap();
    for call in start.lines().chain(["cuCtxSetCurrent"]) {
        sim(&machine, &format!("STAND_IN_FAIL={call}:999"), "", "")
            .expect(2, &format!("{call} gave error 999"));
    }
    // A new worker has nothing to unload, so its second try gets past that one.
    let rest = rest.split_whitespace().filter(|call| *call != "cuModuleUnload");
    for call in std::collections::BTreeSet::from_iter(rest) {
        sim(&machine, &format!("STAND_IN_FAIL={call}:2"), "", "")
            .expect(4, &format!("{call} gave CUDA_ERROR_OUT_OF_MEMORY"));
    }
    sim(&machine, "STAND_IN_FAIL=cuModuleUnload:2", "", "").expect(0, "-O3: every value is right");
    sim(&machine, "STAND_IN_REPLACE='mad.wide>?'", "", "")
        .expect(4, "INVALID_PTX: the stand-in cannot load this");
}

#[test]
fn ptx_that_is_too_new_is_inconclusive() {
    let machine = Machine::new();
    sim(&machine, "STAND_IN_PTX=7.8", "", "").expect(4, "the PTX is newer than the GPU's driver");
    assert_eq!(machine.calls("cuInit"), 1);
    sim(&machine, "STAND_IN_ARCH=75", "", "")
        .expect(4, "PTX for sm_80 does not run on this GPU, which is sm_75");
    let old = Machine::with_ptxas(
        "grep -q 'version 8' kernel.ptx && echo 'fatal   : Unsupported .version 8.0' && exit 1",
    );
    sim(&old, "", "", "").expect(4, "the PTX is newer than ptxas");
}

#[test]
fn each_level_is_assembled_by_ptxas_or_else_by_the_driver() {
    for (machine, by) in [(Machine::new(), "own ptxas"), (Machine::with_ptxas(""), "ptxas 13.0.88")]
    {
        sim(&machine, "STAND_IN_LEVEL=3 STAND_IN_REPLACE='pair+4>pair'", "", "").expect(
            1,
            &format!("{by}:\n  -O0: every value is right\n  -O3: 2 wrong values\n    arg1[1] is 10, expected 110\n"),
        );
    }
}

#[test]
fn a_fault_a_hang_or_a_crash_costs_one_worker_and_gets_a_second_try() {
    let machine = Machine::new();
    for (what, status, words) in [
        ("FAULT", 1, "the GPU stops with CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("HANG", 1, "the kernel does not finish on the GPU"),
        ("CRASH", 4, "inconclusive: the process that holds the GPU's driver died of signal 6"),
    ] {
        sim(&machine, &format!("STAND_IN_LEVEL=0 STAND_IN_{what}=add.s32"), "", "")
            .expect(status, &format!("-O0: {words}\n  -O3: every value is right"));
        assert_eq!(machine.calls("cuInit"), 3);
    }
    sim(&machine, "STAND_IN_STACK=20000", "", "").expect(0, "-O0: every value is right");
}

#[test]
fn a_gpu_that_is_right_where_the_simulator_is_not_makes_us_the_suspect() {
    sim(
        &Machine::new(),
        "STAND_IN_REPLACE='neg.s32>abs.s32'",
        "neg.s32 %r, %r;",
        ", expect: [0, 110, 111]",
    )
    .expect(4, "Warpsmith's simulator is the suspect");
}

#[test]
fn ptxas_is_not_blamed_where_the_ptx_has_several_right_answers() {
    let machine = Machine::new();
    let body = |operation| format!("mov.b32 %v, 0f3f800000; {operation} %r, %r, %v;");
    let other = "STAND_IN_REPLACE='0f3f800000>0f40000000'";
    let expect = ", expect: [0, 110, 111]";
    sim(&machine, other, &body("mul.rn.f32"), expect).expect(1, "points to ptxas");
    sim(&machine, other, &body("mul.f32"), expect).expect(4, "may fuse");
    sim(&machine, other, &body("div.approx.f32"), expect).expect(4, "only approximate results");
    let sleeps = "STAND_IN_LEVEL=0 STAND_IN_HANG=nanosleep.u32";
    sim(&machine, sleeps, "nanosleep.u32 1000;", expect).expect(4, "may only be slow");
}
