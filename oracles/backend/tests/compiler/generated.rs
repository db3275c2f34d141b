//! Generated kernels.

use warpsmith_backend::{Level, Options, pass_runs};
use warpsmith_generator::{Profile, from_seed};

use crate::verdict::Verdict;

#[test]
fn they_agree_with_the_reference_at_each_level() {
    for seed in 0..60 {
        let case = from_seed(seed, &Profile::plain_cuda()).subject.case;
        for level in Level::ALL {
            let options = Options { level, verify_each: true, ..Options::default() };
            let verdict = Verdict::of_builtin(&case, &options);
            assert!(verdict.is_right(), "seed {seed} at {level:?}: {verdict:?}");
        }
    }
}

#[test]
fn they_agree_wherever_the_pipeline_is_cut_off() {
    for seed in 1000..1003 {
        let case = from_seed(seed, &Profile::plain_cuda()).subject.case;
        let runs = pass_runs(&case.program, &Options::default()).unwrap();
        let changes: Vec<_> = (1..).zip(runs).filter(|(_, run)| run.has_changed).collect();
        assert!(changes.len() >= 8, "seed {seed} gives the optimizer too little to do");
        for (limit, run) in changes {
            let options = Options { bisect_limit: Some(limit), ..Options::default() };
            let verdict = Verdict::of_builtin(&case, &options);
            assert!(verdict.is_right(), "seed {seed} after {run}: {verdict:?}");
        }
    }
}
