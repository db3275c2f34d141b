//! Campaigns and reductions with `--gpu`.

use serde_json::Value;
use warpsmith_corpus::Stored;

use crate::Machine;

const FUZZ: &str =
    "warpsmith fuzz --gpu --json --seed 0 --jobs 1 --out out --compiler 'builtin -O2'";
/// A ptxas that loses the sign of a shift when it optimizes.
const MISCOMPILES: &str = "export STAND_IN_LEVEL=3 STAND_IN_REPLACE='shr.s32>shr.u32';";
const SHIFT: &str = "extern \"C\" __global__ void k(int *out, int x, int y) {\n  \
    out[1] = x + y;\n  out[0] = x >> y;\n}\n";
const SHIFT_LAUNCH: &str = "{grid: 1, block: 1, args: [{buffer: i32, len: 2}, \
    {scalar: i32, value: -64}, {scalar: i32, value: 2}]}";

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

#[test]
fn a_sound_gpu_raises_no_alarm_and_gets_many_kernels_in_a_module() {
    let machine = Machine::new();
    let report = machine.run(&format!("{FUZZ} --kernels 96")).json();
    assert_eq!([&report["runs"], &report["hits"], &report["inconclusive"]], [96, 0, 0], "{report}");
    assert_eq!(machine.calls("cuInit"), 1);
    assert!(machine.calls("cuLaunchKernel") >= 2 * 96 && machine.calls("cuModuleLoadDataEx") < 32);
    assert_eq!(machine.calls("cuMemAlloc_v2"), machine.calls("cuMemFree_v2"));

    let report = machine.run(&format!("STAND_IN_ARCH=75 {FUZZ} --kernels 40")).json();
    assert_eq!([&report["runs"], &report["inconclusive"]], [40, 0], "{report}");
}

#[test]
fn a_miscompile_by_ptxas_is_blamed_reduced_reported_and_rechecked() {
    let machine = Machine::with_ptxas("");
    let ran = machine.run(&format!("{MISCOMPILES} {FUZZ} --kernels 8"));
    let report = ran.json();
    let listed = &findings(&report)[0];
    assert!(
        ran.status == 1 && findings(&report).iter().all(|it| it["blame"] == "ptxas"),
        "{report}"
    );
    let (id, folder) = (listed["id"].as_str().unwrap(), listed["dir"].as_str().unwrap());
    let finding = Stored::read(&machine.path(folder)).unwrap().finding;
    assert!(id.starts_with("ptxas-") && finding.is_reduced);
    assert!(machine.read(format!("{folder}/kernel.cu")).len() < 400);
    assert_eq!(machine.read(format!("{folder}/kernel.sass")), "SASS from // -O3\n");
    assert!(machine.read(format!("{folder}/test.cu")).contains("%t.yaml --gpu"));

    let issue = machine.read(format!("{folder}/issue.md"));
    for words in [
        "\\[ptxas\\]",
        "The GPU is Stand-in",
        "### SASS",
        "| `ptxas -O0` | 13.0.88 | `sm_90` | passes |",
        "| `ptxas -O3` | 13.0.88 | `sm_90` | **fails** |",
        "ptxas -arch=sm_90 -O3 -w kernel.ptx",
    ] {
        assert!(issue.contains(words), "{words} is not in {issue}");
    }
    assert_eq!(machine.run("warpsmith report out").status, 0);
    assert!(machine.read(format!("out/report/findings/{id}.html")).contains("SASS from"));

    let commands = finding.portable_commands.join(" && ");
    machine.run(&format!("{MISCOMPILES} cd {folder} && {commands}")).expect(1, "points to ptxas");
    machine.run("warpsmith recheck out").expect(4, "rechecked only with --gpu");
    machine.run(&format!("{MISCOMPILES} warpsmith recheck out --gpu")).expect(1, "still failing");
    machine.run("warpsmith recheck out --gpu").expect(0, "fixed");
}

#[test]
fn reduce_blames_ptxas_for_a_wrong_value_a_fault_or_a_crash() {
    let crashes = "[ $2 = -O3 ] && grep -q shr.s32 kernel.ptx && kill -SEGV $$";
    for (settings, ptxas, kind) in [
        (MISCOMPILES, "", "wrong-result"),
        ("STAND_IN_FAULT=shr.s32", "", "bad-access"),
        ("", crashes, "crash"),
    ] {
        let machine = Machine::with_ptxas(ptxas);
        machine.write("k.cu", SHIFT);
        machine.write("launch.yaml", SHIFT_LAUNCH);
        let reduce = format!("{settings} warpsmith reduce k.cu --compiler builtin --out r --json");
        machine.run(&reduce).expect(2, "there is no failure to reduce");
        let report = machine.run(&format!("{reduce} --gpu")).json();
        assert_eq!([&report["blame"], &report["kind"]], ["ptxas", kind]);
        let reduced = machine.read("r/kernel.cu");
        assert!(reduced.contains(">>") && !reduced.contains('+'), "{reduced}");
    }
}

#[test]
fn a_kernel_that_faults_loses_no_other() {
    let machine = Machine::new();
    let report =
        machine.run(&format!("STAND_IN_FAULT=rem.u32 {FUZZ} --kernels 32 --no-reduce")).json();
    assert_eq!([&report["runs"], &report["inconclusive"]], [32, 0], "{report}");
    assert!((1..32).contains(&report["hits"].as_u64().unwrap()), "{report}");
}

#[test]
fn a_compiler_is_accused_only_if_the_gpu_does_not_clear_it() {
    let machine = Machine::new();
    machine.install(
        "clang-16",
        "[ $1 = --version ] && echo clang version 16.0.6 && exit
         warpsmith compile kernel.cu --compiler builtin | sed 's|shr.s32|shr.u32/**/|' > kernel.ptx",
    );
    let fuzz = "warpsmith fuzz --gpu --json --seed 0 --kernels 16 --no-reduce --compiler clang-16";
    let cleared = machine.run(&format!("STAND_IN_REPLACE='shr.u32/**/>shr.s32' {fuzz}"));
    cleared.expect(0, "so our simulator is the suspect");
    assert!(findings(&cleared.json()).is_empty());

    for settings in ["", "STAND_IN_PTX=7.0"] {
        let report = machine.run(&format!("{settings} {fuzz}")).json();
        assert_eq!(report["hits"], cleared.json()["inconclusive"]);
        assert!(
            findings(&report).iter().all(|it| it["id"].as_str().unwrap().starts_with("clang-"))
        );
        let too_new = &report["inconclusive_reasons"]["the PTX is newer than the GPU's driver"];
        assert_eq!(too_new.is_null(), settings.is_empty(), "{report}");
    }
}

#[test]
#[ignore = "needs ptxas and nvdisasm"]
fn the_real_tools_give_a_finding_its_sass() {
    let toolchains = warpsmith_toolchains::Toolchains::from_environment();
    let [ptxas, nvdisasm] =
        [warpsmith_toolchains::Kind::Ptxas, warpsmith_toolchains::Kind::Nvdisasm]
            .map(|kind| toolchains.require(kind).unwrap().path.display().to_string());
    // The real cubin travels behind the text that the stand-in runs.
    let machine = Machine::with_ptxas(&format!(
        "{ptxas} \"$@\" || exit; [ -e kernel.cubin ] || exit 0
         {{ echo \"// $2\"; cat kernel.ptx; printf '\\0'; cat kernel.cubin; }} > both; exec mv both kernel.cubin"
    ));
    machine.install(
        "nvdisasm",
        &format!("[ $1 = --version ] || sed -zi 1d kernel.cubin; exec {nvdisasm} \"$@\""),
    );
    machine.write("k.cu", SHIFT);
    machine.write("launch.yaml", SHIFT_LAUNCH);
    machine
        .run(&format!("{MISCOMPILES} warpsmith reduce k.cu --compiler builtin --out r --gpu"))
        .expect(0, "ptxas");
    assert!(machine.read("r/kernel.sass").contains("SHF.R.S32"));
}
