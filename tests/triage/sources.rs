//! Faults of the source, and correct programs that look as if they had one.

use std::fs;
use std::os::unix::fs::symlink;

use rayon::prelude::*;
use warpsmith_toolchains::{Kind, Toolchains};

use crate::{Home, about, entries};

const PLAIN_LAUNCH: &str = "{grid: 1, block: 1, args: [{buffer: i32, len: 1}]}";

/// A case marks its faulty line with `//~ KIND`, and is correct if it marks none.
#[test]
#[ignore = "needs clang and nvcc"]
fn each_case_gets_its_verdict() {
    let mut cases = entries("tests/triage/cases");
    cases.retain(|path| path.extension().unwrap() == "cu");
    assert!(cases.len() > 20);
    cases.par_iter().for_each(|case| {
        let launch = case.with_extension("yaml");
        let args = ["--launch", launch.to_str().unwrap()];
        let ran = Home::new().triage(case, if launch.exists() { &args } else { &[] });
        let text = fs::read_to_string(case).unwrap();
        let fault = (1..)
            .zip(text.lines())
            .find_map(|(line, text)| Some((line, text.split_once("//~ ")?.1)));
        let found = ran.json["line"].as_u64().zip(ran.json["kind"].as_str());
        let status = if fault.is_some() { 3 } else { 0 };
        assert_eq!((ran.status, found), (status, fault), "{}: {}", case.display(), ran.printed);
        assert!(
            ran.at_fault().is_empty() && (status == 3 || !ran.printed.contains("cannot be judged")),
            "{}",
            ran.printed
        );
    });
}

#[test]
#[ignore = "needs clang and nvcc"]
fn a_fault_is_shown_with_what_each_compiler_made_of_it() {
    let home = Home::new();
    home.write("launch.yaml", PLAIN_LAUNCH).write(
        "a.cu",
        "template <int N> __device__ int last() {\n  int v[N] = {};\n  if (N > 1) __builtin_unreachable();\n  return v[0];\n}\n\
         __global__ void k(int *out) { *out = last<2>(); }\n",
    );
    let ran = home.text("a.cu", &["--compiler", "clang-22 -O2"]);
    ran.expect(3, "a.cu:3:14")
        .expect(3, "^^^^^^^^^^^^^^^^^^^^^ in thread (0, 0, 0) of block (0, 0, 0)");
    ran.expect(3, "called from here").expect(3, "clang-22 -O2\n      emits an empty kernel");
}

#[test]
#[ignore = "needs clang and nvcc"]
fn what_a_guess_leaves_open_is_inconclusive() {
    let many =
        (0..17).map(|number| format!("__global__ void k{number}(int *out) {{ *out = 1; }}\n"));
    for (source, words) in [
        (
            "__constant__ int n;\n__global__ void k(int *out) { *out = 7 / n; }",
            "may itself be the cause",
        ),
        (
            "struct S { int w, h, c; };\n__global__ void k(int *out, S s) { *out = 7 % s.w; }",
            "may itself be the cause",
        ),
        ("__device__ int *count;\n__global__ void k() { *count = 0; }", "may itself be the cause"),
        (&String::from_iter(many), "Give one for `k16`"),
        ("__device__ int f() { return 1; }", "compiles it"),
    ] {
        Home::new()
            .write("a.cu", source)
            .triage("a.cu", &["--compiler", "clang-22 -O2"])
            .expect(4, words);
    }
}

#[test]
#[ignore = "needs clang and nvcc"]
fn an_expect_for_padding_convicts_nobody() {
    let home = Home::new();
    home.write("launch.yaml", "{grid: 1, block: 1, args: [{buffer: u32, len: 2, expect: [1, 2]}]}")
        .write(
            "a.cu",
            "template <class T> struct S { char c; T i; };\n\
         __global__ void k(S<int> *out) { S<int> s; s.c = 1; s.i = 2; *out = s; }",
        );
    let ran = home.triage("a.cu", &["--compiler", "clang-22 -O0", "--compiler", "nvcc"]);
    assert!(ran.expect(4, "padding").at_fault().is_empty());
}

#[test]
#[ignore = "needs clang and lit"]
fn a_run_line_does_not_hide_a_fault_of_the_source() {
    let source = "// RUN: true\n__global__ void k(int *out) { int a[2] = {}, i = 5; *out = a[i]; }";
    Home::new()
        .write("a.cu", source)
        .triage("a.cu", &["--compiler", "clang-22"])
        .expect(3, "out-of-bounds");
}

#[test]
#[ignore = "needs clang and nvcc"]
fn headers_macros_and_the_standard_pass_through() {
    let home = Home::new();
    home.write("launch.yaml", PLAIN_LAUNCH)
        .write(
            "a.cu",
            "#include \"kernel.cu\"\n__global__ void k(int *out) { *out = shifted(COUNT); }\n",
        )
        .write(
            "kernel.cu",
            "#include <one.h>\n__device__ int shifted(auto n) { return one() << n; }\n",
        )
        .write("lib/one.h", "__device__ int one() { return 1; }\n");
    let run = |count| home.triage("a.cu", &["-I", "lib", count, "-std=c++20"]);
    assert!(!run("-DCOUNT=3").expect(0, "nvcc").printed.contains("refuses"));
    let ran = run("-DCOUNT=40");
    ran.expect(3, "the shift count 40");
    assert!(
        ran.json["marks"][0]["file"].as_str().unwrap().ends_with("kernel.cu")
            && ran.json["line"] == 2
    );
    home.triage("a.cu", &["-I", "lib", "-std=c++20"])
        .expect(2, "a.cu:2:46: error: use of undeclared identifier 'COUNT'");
}

#[test]
#[ignore = "needs clang-22"]
fn clang_alone_is_enough_for_a_file_that_needs_no_headers() {
    let (home, clang) = (
        Home::without_tools(),
        Toolchains::from_environment().find_release(Kind::Clang, 22).unwrap(),
    );
    fs::create_dir_all(home.path(".local/share/warpsmith/toolchains/bin")).unwrap();
    symlink(clang.path, home.path(".local/share/warpsmith/toolchains/bin/clang-22")).unwrap();
    let source = "#include <cuda_runtime.h>\n#include <cassert>\n#include <cstdio>\n\
        __global__ void k(int *out) {\n  printf(\"got %d\\n\", *out);\n  assert(*out == WANTED);\n}\n";
    home.write("launch.yaml", PLAIN_LAUNCH).write("a.cu", source);
    home.triage("a.cu", &["-DWANTED=0"]).expect(0, "got 0");
    assert_eq!(home.triage("a.cu", &["-DWANTED=1"]).expect(3, "assertion-failed").json["line"], 6);
    home.write("a.cu", "#include <cuda_fp16.h>")
        .triage("a.cu", &[])
        .expect(2, "The CUDA headers were not found");
}

#[test]
#[ignore = "needs clang and nvcc"]
fn nvcc_builds_the_main_that_clang_refuses() {
    let home = Home::new();
    let source = "#ifdef __clang__\n#error\n#endif\n__managed__ int count = 4;\n\
        __global__ void k(int *v) { v[count] = 1; }\nint main() {\n  int *v;\n  cudaMalloc(&v, 16);\n  k<<<1, 1>>>(v);\n}\n";
    assert_eq!(
        home.write("a.cu", source).triage("a.cu", &[]).expect(3, "offset 16").json["line"],
        5
    );
}

#[test]
#[ignore = "needs clang and nvcc"]
fn fusion_explains_an_expect_from_a_real_gpu() {
    let home = Home::new();
    home.write("a.cu", "template <class T> __device__ T error(T a, T b) { return a * a - b; }\n__global__ void k(float *v) { v[0] = error(v[0], v[1]); }");
    let launch = |expect| {
        format!(
            "{{grid: 1, block: 1, args: [{{buffer: f32, data: [0x3f800001, 0x3f800002], expect: [{expect}, null]}}]}}"
        )
    };
    home.write("launch.yaml", launch("0x28800000"))
        .triage("a.cu", &[])
        .expect(0, "fused multiply-add");
    home.write("plain.cu", "__global__ void k(float *v) { v[0] = v[0] * v[0] - v[1]; }");
    home.triage("plain.cu", &[]).expect(0, "fused multiply-add");
    let ran = home.write("launch.yaml", launch("7")).triage("a.cu", &[]);
    assert!(ran.expect(4, "may itself be wrong").at_fault().is_empty());
}

#[test]
#[ignore = "needs clang, nvcc and the shared cases"]
fn shared_cases_of_triage_get_their_verdict_kind_and_line() {
    entries("../shared/cases/triage").par_iter().for_each(|case| {
        let ran = Home::new().triage(case.join("kernel.cu"), &[]);
        let (verdict, kind) = (ran.json["verdict"].as_str(), ran.json["kind"].as_str());
        let is_right = about(case, "verdict") == [verdict.unwrap_or_default()]
            && about(case, "kind") == [kind.unwrap_or("none")]
            && (kind.is_none() || about(case, "lines").contains(&ran.json["line"].to_string()));
        assert!(is_right && ran.at_fault().is_empty(), "{}: {}", case.display(), ran.printed);
    });
}
