//! LLVM IR and lit tests.

use std::path::Path;

use crate::Home;

const IR: &str = "target triple = \"nvptx64-nvidia-cuda\"\n\
    define ptx_kernel void @k(ptr %out, i64 %x) {\n  %fits = icmp ult i64 %x, 32\n  %count = trunc i64 %x to i32\n  \
    %bit = shl i32 1, %count\n  %result = select i1 %fits, i32 %bit, i32 0\n  store i32 %result, ptr %out\n  ret void\n}\n";
const LLC: [&str; 2] = ["--compiler", "llc-22 -O2"];

fn launch(x: u64, expect: u32) -> String {
    format!(
        "{{grid: 1, block: 1, args: [{{buffer: i32, expect: [{expect}]}}, {{scalar: u64, value: {x}}}]}}"
    )
}

#[test]
#[ignore = "needs llvm-22"]
fn ir_goes_through_llc_and_opt() {
    let home = Home::new();
    home.write("a.ll", IR).write("launch.yaml", launch(3, 8));
    home.triage("a.ll", &[]).expect(0, "taken to be defined").expect(0, "opt-22 -O2 | llc-22 -O2");
    let ran = home.write("launch.yaml", launch(1 << 32, 0)).triage("a.ll", &LLC);
    assert_eq!(ran.expect(1, "taken to be defined").at_fault(), ["llc-22 -O2"]);
    home.write("a.ll", IR.replace("1, %count", "1, %result"))
        .triage("a.ll", &["--compiler", "clang-16"])
        .expect(2, "does not dominate");
}

#[test]
#[ignore = "needs llvm-22 and lit"]
fn a_difference_in_text_is_no_difference_in_behaviour() {
    let test =
        |check| format!("; RUN: llc < %s -mcpu=sm_80 | FileCheck %s\n; CHECK: {check}\n{IR}");
    let home = Home::new();
    home.write("a.ll", test(".entry k")).triage("a.ll", &LLC).expect(0, "the RUN lines pass");
    home.write("a.ll", test("mul.wide").replace("ptx_kernel ", ""))
        .triage("a.ll", &LLC)
        .expect(4, "proves no bug");
    home.write("a.ll", test("mul.wide")).write("launch.yaml", launch(3, 8));
    home.triage("a.ll", &LLC).expect(0, "behaves the same").expect(0, "the check on line 2 fails");
    home.write("launch.yaml", launch(1 << 32, 0)).triage("a.ll", &LLC).expect(1, "wrong-result");
}

#[test]
#[ignore = "needs clang, llvm, lit, nvcc and the shared cases"]
fn shared_cases_of_origins_get_their_answers() {
    let origins = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/cases/origins");
    let triage = |file| Home::new().triage(origins.join(file), &[]);
    let ran = triage("empty-kernel/kernel.cu");
    assert!(
        ran.expect(3, "`int[5][5]`").expect(3, "emits an empty kernel").json["line"] == 20
            && ran.at_fault().is_empty()
    );
    triage("indirect-byval/test.ll").expect(4, "proves no bug").expect(4, "no kernel to run");
    triage("select-fcmp/test.ll").expect(0, "behaves the same").expect(0, "the text differs");
    triage("select-fcmp/llvm-3.5.ll").expect(2, "llvm-3.5.ll:24:");
    triage("local-depot/kernel.ptx")
        .expect(4, "_rt_buffer_get_64")
        .expect(4, "_rt_callable_program_from_id_v2_64");
    triage("local-depot/linked.ptx").expect(0, "runs clean");
    assert!(
        !triage("norecurse/test.cu").expect(0, "the RUN lines pass").printed.contains("refuses")
    );
}
