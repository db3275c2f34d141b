//! Runs PTX on the simulator and compares the results with the reference's.

use warpsmith_kernel::launch::{Difference, Launch};
use warpsmith_simulator::{self as simulator, Module, Options, Outcome, Reason, Run};

use crate::{Doubt, Evidence};

/// The instructions that a thread gets for each step of the reference, on a first and a second
/// try. Unoptimized code takes up to about ten.
const INSTRUCTIONS_PER_STEP: [u64; 2] = [40, 400];
/// Covers what a kernel does before its first statement.
const SPARE_STEPS: u64 = 250;

/// What is wrong with the run, if anything.
pub fn examine(run: Run, launch: &Launch) -> Result<Option<Evidence>, Doubt> {
    let buffers = match run.outcome {
        Outcome::Finished(buffers) => buffers,
        Outcome::Undefined(violation) => return Ok(Some(Evidence::Violation(Box::new(violation)))),
        Outcome::Inconclusive(Reason::StepBudget { steps, place, .. }) => {
            return Ok(Some(Evidence::Endless { steps, place }));
        }
        Outcome::Inconclusive(reason) => return Err(Doubt::Simulator(Box::new(reason))),
    };
    let differences: Vec<Difference> = launch.differences(&buffers).collect();
    Ok((!differences.is_empty()).then_some(Evidence::WrongValues(differences)))
}

pub fn simulate(module: &Module, launch: &Launch, steps: u64) -> Result<Run, Doubt> {
    let attempt = |factor: u64| {
        let options = Options { steps: (steps + SPARE_STEPS) * factor, ..Options::default() };
        simulator::run(module, launch, &options).map_err(|error| Doubt::Launch(error.to_string()))
    };
    let [first, second] = INSTRUCTIONS_PER_STEP;
    let mut run = attempt(first)?;
    if matches!(run.outcome, Outcome::Inconclusive(Reason::StepBudget { .. })) {
        run = attempt(second)?;
    }
    Ok(run)
}
