//! The whole chain against compilers that we did not write.

use std::process::Command;

use serde_json::Value;
use warpsmith_generator::{Profile, from_seed};
use warpsmith_judge::{Subject, host};
use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_toolchains::{HostCompiler, Kind, Toolchains};

use crate::{Ran, WARPSMITH, findings};

fn fuzz(arguments: &[&str]) -> (i32, Value) {
    let out = tempfile::tempdir().unwrap();
    let mut command = Command::new(WARPSMITH);
    command
        .args(["fuzz", "--json", "--seed", "0", "--no-reduce", "--out"])
        .arg(out.path())
        .args(arguments);
    let ran = Ran::from(command.output().unwrap());
    (ran.status, ran.json())
}

#[test]
#[ignore = "needs clang-16"]
fn clang_16_is_caught_computing_a_wrong_value() {
    let (status, report) = fuzz(&["--compiler", "clang-16 -O2", "--kernels", "192"]);
    assert_eq!(status, 1);
    assert!(findings(&report).iter().any(|listed| listed["kind"] == "wrong-result"), "{report}");
}

#[test]
#[ignore = "needs clang-22, nvcc and NVRTC"]
fn todays_compilers_raise_no_alarm_away_from_their_known_bugs() {
    // clang 22 gets these wrong on one kernel in twenty, as `corpus/lit` shows.
    let config = tempfile::NamedTempFile::new().unwrap();
    let buggy = "[int-vector, extended-vector, bool-vector, vector-copy, union, guarded-operation]";
    std::fs::write(&config, format!("generator: {{disable: {buggy}}}")).unwrap();
    let specs = ["clang-22 -O0", "clang-22 -O2", "nvcc", "nvrtc"].map(|spec| ["--compiler", spec]);
    let options = ["--kernels", "32", "--config", config.path().to_str().unwrap()];
    let (status, report) = fuzz(&[specs.as_flattened(), &options].concat());
    assert_eq!(
        (status, &report["runs"], &report["inconclusive"]),
        (0, &128.into(), &0.into()),
        "{report}"
    );
}

#[test]
#[ignore = "needs g++ and clang-22"]
fn the_reference_agrees_with_the_host_and_the_sanitizers_are_silent() {
    let toolchains = Toolchains::from_environment();
    let compiler = toolchains.host_compiler().expect("g++ is installed");
    let clang = toolchains.find_release(Kind::Clang, 22).expect("clang-22 is installed");
    for (compiler, profile) in
        [(&compiler, Profile::plain_cuda()), (&HostCompiler::new(clang), Profile::default())]
    {
        let generated = (0..60).map(|seed| from_seed(seed, &profile));
        let subjects = Vec::from_iter(generated.map(|it| it.subject));
        host::check(compiler, &subjects.iter().collect::<Vec<_>>()).unwrap();
    }

    // The check must be able to fail, both ways.
    let source = "__global__ void k(int *out) { out[threadIdx.x] = __shfl_sync(3, 7, 0); }";
    let launch = "grid: [1, 1, 1]\nblock: [2, 1, 1]\nargs: [{buffer: i32, len: 2}]";
    let mut subjects =
        [(); 2].map(|()| Subject::parse(source, Launch::from_yaml(launch).unwrap()).unwrap());
    let Arg::Buffer(output) = &mut subjects[0].case.launch.args[0] else { panic!("no output") };
    output.expect[1] = Expected::Bits(8);
    assert!(matches!(
        host::check(&compiler, &[&subjects[0]]),
        Err(host::Disagreement::Differs { .. })
    ));
    let Arg::Buffer(output) = &mut subjects[1].case.launch.args[0] else { panic!("no output") };
    output.data.truncate(4);
    assert!(matches!(
        host::check(&compiler, &[&subjects[1]]),
        Err(host::Disagreement::Stopped { .. })
    ));
}
