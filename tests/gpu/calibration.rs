//! `calibrate`, and the replay of what it records.

use crate::Machine;

const CALIBRATE: &str =
    "warpsmith calibrate shr.s32 shfl.sync.up div.u32 sin.approx.f32 addc.cc.u32";

#[test]
fn a_sample_replays_without_a_gpu_and_a_changed_answer_shows() {
    let machine = Machine::new();
    let ran = machine.run(&format!("{CALIBRATE} --record sample.txt --json"));
    assert_eq!((ran.status, &ran.json()["forms"]), (0, &5.into()), "{}", ran.stdout);
    assert!(ran.json()["same"].as_u64() > Some(40_000));
    let sample = machine.read("sample.txt");
    assert!(sample.starts_with("hardware: Stand-in (sm_90), driver for CUDA 13.0"));

    let replay = |text: &str| {
        machine.write("sample.txt", text);
        machine.run("warpsmith calibrate --replay sample.txt")
    };
    replay(&format!("\u{feff}{}", sample.replace('\n', "\r\n")))
        .expect(0, "5 forms and 160 cases on Stand-in");
    assert_eq!(machine.calls("cuInit"), 0);
    let (before, after) = sample.split_once("shr.s32: ").unwrap();
    let rest = after.split_once(' ').unwrap().1;
    replay(&format!("{before}shr.s32: 12345 {rest}")).expect(1, "shr.s32: 1 of 32 differ");
    replay(&format!("{before}shr.s32: {rest}")).expect(2, "the answers are not 32 whole cases");
    replay(sample.lines().next().unwrap()).expect(2, "no answers follow");
}

#[test]
fn a_difference_is_listed_with_its_operands_and_is_recorded_as_it_is() {
    let machine = Machine::new();
    let settings = "STAND_IN_LEVEL=3 STAND_IN_REPLACE='shr.s32>shr.u32'";
    let ran = machine.run(&format!("{settings} {CALIBRATE} --record sample.txt --json"));
    let report = ran.json();
    let [difference] = &report["differences"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        (ran.status, &difference["form"], &difference["level"]),
        (1, &"shr.s32".into(), &"-O3".into())
    );
    let number = |key: &str, index: usize| {
        u32::from_str_radix(&difference["examples"][0][key][index].as_str().unwrap()[2..], 16)
            .unwrap()
    };
    assert_eq!(number("gpu", 0), number("operands", 0).unbounded_shr(number("operands", 1)));
    machine.run("warpsmith calibrate --replay sample.txt").expect(1, "shr.s32: ");
}

#[test]
fn a_form_that_does_not_run_is_no_pass_and_costs_no_other() {
    let refuses = "grep -q shr.s32 kernel.ptx && echo 'error   : not this one' && exit 1";
    let machine = Machine::with_ptxas(refuses);
    let ran = machine
        .run("STAND_IN_FAULT=div.u32 warpsmith calibrate shr.s32 shr.u32 div.u32 div.s32 --json");
    let report = ran.json();
    let not_run =
        report["not_run"].as_array().unwrap().iter().map(|it| it["form"].as_str().unwrap());
    assert_eq!((ran.status, Vec::from_iter(not_run)), (4, vec!["div.u32", "shr.s32"]));
    assert!(report["same"].as_u64() > Some(16_000));
    machine.run("warpsmith calibrate shx").expect(2, "no form starts with `shx`");
    machine.run("warpsmith calibrate --record no/such/file").expect(2, "cannot write");
}
