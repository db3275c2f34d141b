//! Holds the simulator against hardware, one instruction form at a time.
//!
//! [`calibrate`] runs each form on a GPU and in the simulator, and keeps a sample of the GPU's
//! answers. [`replay`] holds the simulator against such a sample, and needs no GPU. A form that
//! could not run is listed as such, and never counts as agreeing.

mod compare;
mod form;
mod kernel;
mod operands;
mod sample;
mod types;

use std::collections::BTreeMap;

use compare::Simulated;
pub use compare::{Example, Tally};
use form::Signature;
pub use form::{Form, forms};
pub use kernel::module;
use operands::{Columns, WARP, operands};
use rayon::prelude::*;
pub use sample::{Sample, SampleError};
use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::Module;
use warpsmith_toolchains::{Error, Gpu, Obstacle, PtxasLevel, Ran};

/// Enough to hide the start of ptxas, and few enough that their buffers are tens of megabytes.
const FORMS_PER_MODULE: usize = 32;

#[derive(Default)]
pub struct Calibration {
    pub forms: usize,
    pub tally: Tally,
    pub differences: Vec<Difference>,
    /// The forms that did not run on both sides, and why.
    pub problems: Vec<(&'static Form, String)>,
}

/// A form for which some answers differ.
pub struct Difference {
    pub form: &'static Form,
    /// A sample has none.
    pub level: Option<PtxasLevel>,
    pub tally: Tally,
    pub examples: Vec<Example>,
}

/// What the GPU answers for one form at each level, or else why it does not.
type Answers = Result<Vec<Columns>, String>;

/// Runs `forms` at each level of ptxas. `on_progress` hears how many more are done.
pub fn calibrate(
    gpu: &Gpu,
    forms: &[&'static Form],
    on_progress: impl Fn(usize) + Sync,
) -> Result<(Calibration, Sample), Error> {
    let mut groups: BTreeMap<&Signature, Vec<&'static Form>> = BTreeMap::new();
    forms.iter().for_each(|form| groups.entry(&form.signature).or_default().push(form));
    let parts = groups.into_par_iter().map(|(signature, forms)| {
        let operands = operands(&signature.sources);
        let modules = forms.par_chunks(FORMS_PER_MODULE).map(|forms| {
            calibrate_module(gpu, forms, &operands).inspect(|_| on_progress(forms.len()))
        });
        modules.collect::<Result<Vec<_>, _>>()
    });
    let (mut whole, mut sample) = (Calibration::default(), Sample::new(gpu.to_string()));
    for (part, warps) in parts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
        whole.absorb(part);
        sample.warps.extend(warps);
    }
    Ok((whole, sample))
}

/// Compares the simulator's answers with those in `sample`.
pub fn replay(sample: &Sample) -> Calibration {
    let mut calibration = Calibration::default();
    for sample::Warp { form, operands, answers } in &sample.warps {
        let launch = kernel::launch(0, form, operands);
        let simulated = parse(&module(&[form], form.since))
            .and_then(|module| Simulated::new(&module, form, &launch));
        calibration.add(form, operands, simulated.map(|ours| (ours, [(None, answers)])));
    }
    calibration
}

/// `forms` all have the same signature.
fn calibrate_module(
    gpu: &Gpu,
    forms: &[&'static Form],
    operands: &Columns,
) -> Result<(Calibration, Vec<sample::Warp>), Error> {
    let (mut calibration, mut warps) = (Calibration::default(), Vec::new());
    let parsed = parse(&module(forms, gpu.arch.number()));
    for (number, (&form, answers)) in forms.iter().zip(ask(gpu, forms, operands)?).enumerate() {
        let first_warp = |all: &Columns| all.iter().map(|column| column[..WARP].to_vec()).collect();
        if let Ok([.., optimized]) = answers.as_deref() {
            let (operands, answers) = (first_warp(operands), first_warp(optimized));
            warps.push(sample::Warp { form, operands, answers });
        }
        let both = answers.as_ref().map_err(String::clone).and_then(|answers| {
            let launch = kernel::launch(number, form, operands);
            let ours = Simulated::new(parsed.as_ref()?, form, &launch)?;
            Ok((ours, PtxasLevel::ALL.map(Some).into_iter().zip(answers)))
        });
        calibration.add(form, operands, both);
    }
    Ok((calibration, warps))
}

/// A module that ptxas or the driver refuses is halved, so that one form costs no others.
fn ask(gpu: &Gpu, forms: &[&Form], operands: &Columns) -> Result<Vec<Answers>, Error> {
    let ptx = module(forms, gpu.arch.number());
    let launches = forms.iter().enumerate().map(|(at, form)| kernel::launch(at, form, operands));
    let launches: Vec<Launch> = launches.collect();
    let mut answers: Vec<Answers> = vec![Ok(Vec::new()); forms.len()];
    for level in PtxasLevel::ALL {
        let runs = match gpu.assemble(&ptx, level)? {
            Ok(image) => gpu.run(&image, &Vec::from_iter(&launches))?,
            Err(obstacle) => vec![Ran::Hindered(obstacle); forms.len()],
        };
        let is_refused = |ran: &Ran| matches!(ran, Ran::Hindered(why) if *why != Obstacle::TooNew);
        if forms.len() > 1 && runs.iter().all(is_refused) {
            let (first, second) = forms.split_at(forms.len() / 2);
            return Ok([ask(gpu, first, operands)?, ask(gpu, second, operands)?].concat());
        }
        for ((form, answers), ran) in forms.iter().zip(&mut answers).zip(runs) {
            match (ran, &mut *answers) {
                (Ran::Finished(buffers), Ok(levels)) => {
                    levels.push(kernel::results(form, &buffers))
                }
                (ran, Ok(_)) => *answers = Err(format!("at {level}, {ran}")),
                (_, Err(_)) => {}
            }
        }
    }
    Ok(answers)
}

fn parse(ptx: &str) -> Result<Module, String> {
    Module::parse(ptx).map_err(|error| format!("the simulator cannot read it: {error}"))
}

impl Calibration {
    fn add<'a>(
        &mut self,
        form: &'static Form,
        operands: &Columns,
        both: Result<
            (Simulated, impl IntoIterator<Item = (Option<PtxasLevel>, &'a Columns)>),
            String,
        >,
    ) {
        self.forms += 1;
        let (ours, theirs) = match both {
            Ok(both) => both,
            Err(why) => return self.problems.push((form, why)),
        };
        for (level, answers) in theirs {
            let (tally, examples) = ours.compare(form, operands, answers);
            self.tally += tally;
            if tally.different > 0 {
                self.differences.push(Difference { form, level, tally, examples });
            }
        }
    }

    fn absorb(&mut self, part: Self) {
        self.forms += part.forms;
        self.tally += part.tally;
        self.differences.extend(part.differences);
        self.problems.extend(part.problems);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_simulator_runs_every_form() {
        let zeros = |count| vec![vec![0; WARP]; count];
        let warp = |form: &'static Form| sample::Warp {
            form,
            operands: zeros(form.signature.sources.len()),
            answers: zeros(form.signature.results.len()),
        };
        let sample = Sample { hardware: String::new(), warps: forms().iter().map(warp).collect() };
        let calibration = replay(&sample);
        let problems =
            calibration.problems.iter().map(|(form, why)| format!("{}: {why}", form.name));
        assert_eq!(Vec::from_iter(problems), [""; 0]);
        assert!(calibration.differences.iter().any(|it| it.form.name == "not.b32"));
    }
}
