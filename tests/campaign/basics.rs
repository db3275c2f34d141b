//! One run, from a seed to a saved finding.

use std::path::Path;

use warpsmith_corpus::{Snapshot, Stored};

use crate::{Machine, PLANTED, findings, text};

#[test]
fn a_machine_with_no_compilers_runs_a_clean_campaign_on_builtin() {
    let (status, report) = Machine::new().fuzz("--kernels 70 --seed 5");
    assert_eq!((status, findings(&report)), (0, &[][..]));
    assert_eq!([&report["kernels"], &report["runs"], &report["inconclusive"]], [70, 70, 0]);
}

#[test]
fn a_generated_kernel_compiles_and_meets_its_expectations() {
    let ran = Machine::new().run(
        "warpsmith gen --seed 7 --count 2 --out g && cd g/8 && \
         warpsmith compile kernel.cu -o kernel.ptx && warpsmith sim kernel.ptx",
    );
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}

#[test]
fn a_mismatch_is_saved_with_what_it_takes_to_see_it_again() {
    let machine = Machine::new();
    let (status, report) = machine.fuzz(
        "--compiler 'builtin -O2 --plant=division-as-shift' --kernels 96 --seed 0 --no-reduce",
    );
    assert_eq!(status, 1);
    let listed = findings(&report).iter().find(|each| each["kind"] == "wrong-result").unwrap();
    let folder = Path::new(text(&listed["dir"]));
    let finding = Stored::read(&machine.path(folder)).unwrap().finding;
    assert!(!finding.planted.is_empty());

    let wrong = &finding.symptom.wrong_values[0];
    let source = machine.read(folder.join("kernel.cu"));
    let line = source.lines().nth(wrong.line.unwrap() - 1).unwrap();
    assert!(
        line.contains(wrong.element.split('[').next().unwrap()),
        "{line} does not store {}",
        wrong.element
    );
    assert!(finding.symptom.summary.contains(&format!("of thread {}", wrong.thread.unwrap())));

    let again = machine.run(&format!(
        "cd {} && {}",
        folder.display(),
        finding.portable_commands.join(" && ")
    ));
    assert_eq!(again.status, 1);
    assert!(again.stdout.contains(&wrong.actual), "{}", again.stdout);

    let origin = finding.origin.unwrap();
    let (seed, disabled) = (origin.seed.unwrap(), Vec::from_iter(origin.disabled).join(","));
    machine.run(&format!("warpsmith gen --seed {seed} --disable {disabled} --out g"));
    assert_eq!(machine.read(format!("g/{seed}/kernel.cu")), source);
}

#[test]
fn the_number_of_jobs_changes_no_kernel() {
    let saved = |jobs: u32| {
        let machine = Machine::new();
        let (_, report) = machine.fuzz(&format!(
            "--compiler '{PLANTED}' --kernels 64 --seed 0 --no-reduce --jobs {jobs}"
        ));
        let source = |listed: &serde_json::Value| {
            machine.read(format!("{}/kernel.cu", text(&listed["dir"])))
        };
        (report["hits"].as_u64().unwrap(), findings(&report).iter().map(source).collect::<Vec<_>>())
    };
    let alone = saved(1);
    assert!(alone.0 > 0);
    assert_eq!(saved(3), alone);
}

#[test]
fn a_fuzzers_input_becomes_an_ordinary_finding() {
    let machine = Machine::new();
    let inputs = (0..40u32).map(|number| {
        let byte = |at: u32| {
            ((at + number * 5000)
                .wrapping_mul(0x9e37_79b9)
                .rotate_left(at % 32)
                .wrapping_mul(0x85eb_ca6b)
                >> 24) as u8
        };
        std::fs::write(machine.path(number.to_string()), Vec::from_iter((0..4000).map(byte)))
            .unwrap();
        format!("--replay {number} ")
    });
    let (status, report) =
        machine.fuzz(&format!("--compiler '{PLANTED}' {}", inputs.collect::<String>()));
    assert_eq!((status, &report["kernels"]), (1, &40.into()));
    assert!(
        machine
            .read(format!("{}/issue.md", text(&findings(&report)[0]["dir"])))
            .contains("__global__")
    );
}

#[test]
fn mistakes_are_named_and_exit_with_2() {
    let machine = Machine::new();
    std::fs::write(machine.path("c.yaml"), "time: 1s\nstering: false\n").unwrap();
    std::fs::write(machine.path("f.cu"), "__global__ void k() {\n  auto x = 1;\n}\n").unwrap();
    for (line, message) in [
        ("fuzz --compiler clang-19", "clang-19 was not found"),
        ("fuzz --compiler 'builtin -O9'", "builtin has no flag `-O9`"),
        ("fuzz --shard 2/2", "I counts from 0"),
        (
            "fuzz --config c.yaml",
            "c.yaml: line 2: there is no key `stering` here; the nearest is `steering`",
        ),
        ("compile f.cu", "line 2, column 3: `auto` is outside the subset"),
        ("compile f.cu -o ./f.cu", "would overwrite f.cu"),
        ("recheck bin", "bin is not a campaign's folder"),
    ] {
        let ran = machine.run(&format!("warpsmith {line}"));
        assert!(ran.status == 2 && ran.stderr.contains(message), "{line}: {}", ran.stderr);
    }
}

#[test]
fn the_example_config_is_valid() {
    let config =
        warpsmith_campaign::Config::from_yaml(include_str!("../../examples/nightly.yaml")).unwrap();
    assert_eq!(config.limits().memory, 4 << 30);
    let uncommented = include_str!("../../examples/nightly.yaml")
        .split_once("# tracker")
        .unwrap()
        .1
        .replace("\n# ", "\n");
    assert!(
        warpsmith_campaign::Config::from_yaml(&format!("tracker{uncommented}"))
            .unwrap()
            .tracker
            .is_some()
    );
}

/// The spec and the architecture of each compile in a campaign's one run.
fn builds(machine: &Machine, arguments: &str) -> Vec<String> {
    machine.fuzz(&format!("{arguments} --seed 7 --out out"));
    let run = Snapshot::read(&machine.path("out")).unwrap().runs.remove(0);
    std::fs::remove_dir_all(machine.path("out")).unwrap();
    assert_eq!((run.runs, run.hits), (run.kernels, 0));
    run.compilers.iter().map(|build| format!("{} {}", build.spec, build.arch)).collect()
}

#[test]
fn levels_and_architectures_vary_unless_they_are_pinned() {
    let machine = Machine::new();
    std::fs::write(machine.path("c.yaml"), "levels: [1]").unwrap();
    for (arguments, count) in [
        ("", 28),
        ("--compiler 'builtin -O3'", 7),
        ("--config c.yaml", 7),
        ("--arch sm_86", 4),
        ("--config c.yaml --arch sm_86", 1),
    ] {
        assert_eq!(builds(&machine, &format!("--kernels 28 {arguments}")).len(), count);
    }
}

#[test]
fn a_compiler_gets_only_the_architectures_that_it_knows() {
    let machine = Machine::new();
    machine.fake_clang("case \"$*\" in *sm_120*) echo 'error: unsupported' >&2; exit 1; esac");
    assert_eq!(
        builds(&machine, "--compiler clang-16 --kernels 144"),
        ["clang-16 -O0 sm_80", "clang-16 -O2 sm_80", "clang-16 -O3 sm_90"]
    );
    assert_eq!(
        builds(&machine, "--compiler 'clang-16 -O1 --cuda-gpu-arch=sm_86' --kernels 40"),
        ["clang-16 -O1 --cuda-gpu-arch=sm_86 sm_86"]
    );
}

#[test]
fn one_bug_at_several_levels_and_architectures_is_one_finding() {
    let machine = Machine::new();
    let compiler = PLANTED.replace(" -O2", "");
    let (_, report) = machine.fuzz(&format!("--compiler '{compiler}' --kernels 200 --seed 0"));
    let [listed] = findings(&report) else { panic!("{report}") };
    assert!(listed["compilers"].as_array().unwrap().len() > 1, "{listed}");
    let finding = Stored::read(&machine.path(text(&listed["dir"]))).unwrap().finding;
    assert!(finding.compiler.spec.contains(" -O"));
    let ptx = machine.read(format!("{}/kernel.ptx", text(&listed["dir"])));
    assert!(ptx.contains(&format!(".target {}\n", finding.compiler.arch)));
}
