//! What convicts a compiler, shown on a real bug of clang 22, which drops the guard of this shift.

use std::fs;

use rayon::prelude::*;
use warpsmith_toolchains::Toolchains;

use crate::{Home, about, entries};

const BIT: &str =
    "template <class Count> __device__ int bit(Count x) { return x < 32 ? 1u << x : 0; }\n";
const KERNEL: &str = "extern \"C\" __global__ void k(int *out, unsigned long x) {\n  out[1] = x % 7 + 3;\n  out[0] = bit(x);\n}\n";
const MAIN: &str = "int main() {\n  int *out, host[2];\n  cudaMalloc(&out, 8);\n  k<<<1, 1>>>(out, 3);\n  k<<<1, 1>>>(out, 1ul << 32);\n  \
    cudaMemcpy(host, out, 8, cudaMemcpyDeviceToHost);\n}\n";
const BOTH: [&str; 4] = ["--compiler", "clang-22 -O2", "--compiler", "clang-16 -O2"];

fn home(expect: &str) -> Home {
    let home = Home::new();
    let launch = format!(
        "{{grid: 1, block: 1, args: [{{buffer: i32, len: 2{expect}}}, {{scalar: u64, value: 0x100000000}}]}}"
    );
    home.write("a.cu", format!("{BIT}{KERNEL}")).write("launch.yaml", launch);
    home
}

#[test]
#[ignore = "needs clang-22 and nvcc"]
fn an_expect_convicts_only_if_another_compiler_meets_it() {
    let ran = home(", expect: [0, null]").triage("a.cu", &["--compiler", "clang-22 -O2"]);
    assert_eq!(ran.expect(1, "meets the launch's `expect`").at_fault(), ["clang-22 -O2"]);
    let ran = home(", expect: [5, null]").triage("a.cu", &["--compiler", "clang-22 -O2"]);
    assert!(ran.expect(4, "may itself be wrong").at_fault().is_empty());
}

#[test]
#[ignore = "needs clang-22 and nvcc"]
fn a_compiler_that_contradicts_itself_is_convicted_in_a_whole_program() {
    let home = Home::new();
    let ran = home
        .write("a.cu", format!("{BIT}{KERNEL}{MAIN}"))
        .triage("a.cu", &["--compiler", "clang-22 -O2", "--compiler", "nvcc"]);
    assert_eq!(
        ran.expect(1, "it contradicts clang-22 -O0, with which nvcc agrees").at_fault(),
        ["clang-22 -O2"]
    );
}

#[test]
#[ignore = "needs clang-16, clang-22 and nvcc"]
fn compilers_that_differ_at_every_level_are_only_grouped() {
    let home = home("");
    home.write("a.cu", format!("#define bit(x) (__clang_major__ > 16)\n{KERNEL}"));
    assert!(
        home.triage("a.cu", &BOTH).expect(4, "nothing says which is right").at_fault().is_empty()
    );
}

#[test]
#[ignore = "needs clang-22 and nvcc"]
fn one_refusal_does_not_stop_the_others() {
    let home = home("");
    home.write(
        "a.cu",
        format!("#ifndef __clang__\n#error only clang\n#endif\n#define bit(x) 1\n{KERNEL}"),
    );
    home.triage("a.cu", &["--compiler", "nvcc", "--compiler", "clang-22 -O2"])
        .expect(0, "refuses the file");
    home.triage("a.cu", &["--compiler", "nvcc"]).expect(2, "only clang");
}

#[test]
#[ignore = "needs clang-22, llvm-22 and nvcc"]
fn a_wrong_result_outside_the_subset_is_reduced_under_guard() {
    let home = home("");
    let ran = home.triage("a.cu", &["--compiler", "clang-22 -O2", "--reduce", "--out", "out"]);
    let reduction = &ran.expect(1, "reduced from").json["reduction"];
    assert!(
        reduction["blame"].is_string() && !home.read("out/kernel.cu").contains("% 7"),
        "{}",
        ran.printed
    );
    assert!(
        home.read("out/issue.md").contains("clang") && home.read("out/test.cu").contains("CHECK")
    );
    home.triage("out/kernel.cu", &["--compiler", "clang-22 -O2"]).expect(1, "wrong-result");
    home.triage("out/test.cu", &["--compiler", "clang-22 -O2"]).expect(1, "wrong-result");
}

#[test]
#[ignore = "needs clang, nvcc and the shared cases"]
fn shared_cases_of_miscompiles_blame_the_bad_compilers_and_no_good_one() {
    let toolchains = Toolchains::from_environment();
    entries("../shared/cases/miscompiles").par_iter().for_each(|case| {
        let [bad, good] = ["bad", "good"].map(|key| {
            let installed =
                about(case, key).into_iter().filter(|name| toolchains.compiler(name).is_ok());
            installed.map(|name| format!("{name} -O2")).collect::<Vec<_>>()
        });
        let args: Vec<_> = bad.iter().chain(&good).flat_map(|spec| ["--compiler", spec]).collect();
        let file = ["kernel.cu", "kernel.ll"]
            .map(|name| case.join(name))
            .into_iter()
            .find(|it| it.exists())
            .unwrap();
        let (home, launch) = (Home::new(), fs::read_to_string(case.join("launch.yaml")).unwrap());
        if !good.is_empty() {
            let ran = home.triage(&file, &args);
            assert_eq!(ran.at_fault(), bad, "{}: {}", case.display(), ran.printed);
        }
        home.write(
            "bare.yaml",
            launch.lines().filter(|line| !line.contains("expect:")).collect::<Vec<_>>().join("\n"),
        );
        let ran = home.triage(&file, &[&args[..], &["--launch", "bare.yaml"]].concat());
        let is_fair =
            ran.status != 3 && ran.at_fault().iter().all(|spec| bad.iter().any(|bad| bad == spec));
        assert!(is_fair, "{}: {}", case.display(), ran.printed);
    });
}
