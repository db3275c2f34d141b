//! Each planted fault, with a small kernel that it miscompiles and that is right without it.

use warpsmith_backend::{Level, Options, PLANTED_FAULTS, PlantedFault, compile_program};
use warpsmith_generator::{Profile, from_seed};
use warpsmith_kernel::Case;

use crate::around_f;
use crate::examples::function_for;
use crate::verdict::{Verdict, suspect};

fn example(fault: &PlantedFault) -> Case {
    around_f(&function_for(fault.name))
}

fn planted(fault: &'static PlantedFault) -> Options {
    Options { planted: vec![fault], verify_each: true, ..Options::default() }
}

#[test]
fn each_fault_miscompiles_a_kernel_that_is_right_without_it() {
    for fault in PLANTED_FAULTS {
        let case = example(fault);
        assert!(
            Verdict::of_builtin(&case, &Options::default()).is_right(),
            "without {}",
            fault.name
        );
        assert!(
            Verdict::of_builtin(&case, &planted(fault)).is_wrong(),
            "{} did no harm",
            fault.name
        );
        assert!(!compile_program(&case.program, &planted(fault)).unwrap().contains(fault.name));
    }
}

#[test]
fn bisection_ends_at_the_pass_of_each_fault() {
    for fault in PLANTED_FAULTS {
        assert_eq!(suspect(&example(fault), &planted(fault)), fault.pass, "{}", fault.name);
    }
}

#[test]
fn all_faults_together_leave_valid_ir() {
    for (seed, level) in (0..45).zip(Level::ALL[1..].iter().copied().cycle()) {
        let program = from_seed(seed, &Profile::plain_cuda()).subject.case.program;
        let planted = PLANTED_FAULTS.iter().collect();
        let options = Options { level, planted, verify_each: true, ..Options::default() };
        assert_eq!(compile_program(&program, &options).err(), None, "seed {seed}");
    }
}

#[test]
fn a_third_of_the_faults_are_rare() {
    let rare = PLANTED_FAULTS.iter().filter(|fault| fault.is_rare).count();
    assert!(PLANTED_FAULTS.len() >= 24 && rare * 3 >= PLANTED_FAULTS.len(), "{rare} are rare");
}
