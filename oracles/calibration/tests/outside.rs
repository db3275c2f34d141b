//! The forms against what we did not write: ptxas, and the recorded answers of real GPUs.

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use warpsmith_calibration::{Form, Sample, forms, module, replay};
use warpsmith_toolchains::{Limits, Toolchains, Validity};

/// Each form is assembled for the first architecture that has it, and parsed for the later ones.
#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_every_kernel() {
    let ptxas = Toolchains::from_environment().ptxas().expect("ptxas is installed");
    for arch in [75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121] {
        let available = forms().iter().filter(|form| form.since <= arch);
        let (new, old): (Vec<&Form>, Vec<&Form>) = available.partition(|form| form.since == arch);
        let check = |forms: &[&Form]| ptxas.check(&module(forms, arch), Limits::default());
        let assembled: Vec<_> = new.par_chunks(128).map(check).collect();
        let parsed = ptxas.check_text(&module(&old, arch), Limits::default());
        for validity in assembled.into_iter().chain([parsed]) {
            assert_eq!(validity.unwrap(), Validity::Accepted, "sm_{arch}");
        }
    }
}

#[test]
#[cfg_attr(not(has_samples), ignore = "no sample has been recorded on hardware yet")]
fn the_simulator_gives_the_answers_that_hardware_gave() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("samples"));
    let paths = folder.unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension() == Some("txt".as_ref())).collect();
    assert!(!paths.is_empty(), "there is no sample to replay");
    for path in paths {
        let sample: Sample = fs::read_to_string(&path).unwrap().parse().unwrap();
        let calibration = replay(&sample);
        let differing = calibration.differences.iter().map(|it| (&it.form.name, &it.examples[0]));
        assert_eq!(format!("{:x?}", Vec::from_iter(differing)), "[]", "{}", sample.hardware);
        assert!(calibration.problems.is_empty(), "{:?}", calibration.problems);
    }
}
