//! Compilers that crash, hang, flood, refuse or change their mind.

use crate::{Machine, findings, text};

const CAMPAIGN: &str = "--compiler clang-16 --kernels 32 --seed 0 --no-reduce";
const CRASH: &str = "{ echo 'LLVM ERROR: no luck' >&2; exit 1; }";

#[test]
fn a_crash_loses_no_other_kernel_of_its_batch() {
    let machine = Machine::new();
    machine.fake_clang(&format!("grep -q 'switch' kernel.cu && {CRASH}"));
    let (status, report) = machine.fuzz(CAMPAIGN);
    machine.run("warpsmith gen --compiler clang-16 --count 32 --out g");
    let with_switch = (0..32)
        .filter(|seed| machine.read(format!("g/{seed}/kernel.cu")).contains("switch"))
        .count();
    assert_eq!((status, &report["runs"], &report["hits"]), (1, &32.into(), &with_switch.into()));
    assert!(findings(&report).iter().all(|listed| listed["kind"] == "crash"));
}

#[test]
fn a_crash_that_needs_its_batch_is_saved_as_one() {
    let machine = Machine::new();
    machine.fake_clang(&format!(
        "grep -q 'b15_k(' kernel.cu && grep -q 'b16_k(' kernel.cu && {CRASH}"
    ));
    let (status, report) = machine.fuzz(CAMPAIGN);
    let [finding] = findings(&report) else { panic!("{report}") };
    assert_eq!(status, 1);
    assert!(machine.read(format!("{}/kernel.cu", text(&finding["dir"]))).contains("b16_k("));
}

#[test]
fn a_construct_that_is_always_refused_is_left_out_and_is_no_bug() {
    let machine = Machine::new();
    machine.fake_clang("grep -q 'switch' kernel.cu && echo 'error: no switches' >&2 && exit 1");
    let (status, report) = machine.fuzz(CAMPAIGN);
    assert_eq!((status, &report["runs"], &report["hits"]), (0, &32.into(), &0.into()));
}

#[test]
fn a_compiler_that_fails_on_everything_is_broken_and_the_others_go_on() {
    for script in
        [CRASH, "echo nonsense > kernel.ptx; exit", &format!("grep -q int kernel.cu && {CRASH}")]
    {
        let machine = Machine::new();
        machine.fake_clang(script);
        let (status, report) = machine.fuzz(&format!("{CAMPAIGN} --compiler builtin"));
        assert_eq!(
            (status, findings(&report), &report["runs"]),
            (4, &[][..], &32.into()),
            "{script}"
        );
        assert!(report["broken"]["clang-16"].is_string());
        assert_eq!(machine.fuzz(CAMPAIGN).0, 2);
    }
}

#[test]
fn a_compiler_that_breaks_in_the_night_yields_no_findings() {
    let machine = Machine::new();
    let mark = machine.path("broken").display().to_string();
    machine.fake_clang(&format!(
        "grep -q 'b31_k(' kernel.cu && touch {mark}; [ -e {mark} ] && {CRASH}"
    ));
    let (status, report) = machine.fuzz(CAMPAIGN);
    assert_eq!((status, findings(&report)), (2, &[][..]));
}

#[test]
fn a_failure_that_does_not_repeat_is_flaky() {
    let machine = Machine::new();
    let mark = machine.path("once").display().to_string();
    machine
        .fake_clang(&format!("grep -q 'b31_k(' kernel.cu && mkdir {mark} 2>/dev/null && {CRASH}"));
    let (status, report) = machine.fuzz(CAMPAIGN);
    let [finding] = findings(&report) else { panic!("{report}") };
    assert_eq!((status, text(&finding["state"])), (0, "flaky"));
}

#[test]
fn a_compiler_that_hangs_or_floods_is_cut_off() {
    let machine = Machine::new();
    std::fs::write(machine.path("c.yaml"), "limits: {time: 3s}").unwrap();
    // The kernels that probe a compiler come in batches, and this one is alone.
    let when = "grep -q out_v kernel.cu && ! grep -q 'b1_k(' kernel.cu &&";
    let campaign = "--config c.yaml --compiler clang-16 --kernels 1 --seed 900 --no-reduce";

    machine.fake_clang(&format!("{when} head -c 300M /dev/zero >&2"));
    let (status, report) = machine.fuzz(campaign);
    assert_eq!((status, &report["inconclusive"]), (0, &1.into()), "{report}");

    machine.fake_clang(&format!("{when} sleep 100"));
    let (status, report) = machine.fuzz(campaign);
    assert_eq!((status, text(&findings(&report)[0]["kind"])), (1, "compile-timeout"));
}
