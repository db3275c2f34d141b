//! Runs PTX on the simulator and compares the results with the reference's.

use warpsmith_kernel::launch::{Difference, Launch};
use warpsmith_simulator::Garbage::{self, Noise, Ones, Zeros};
use warpsmith_simulator::{
    self as simulator, Fault, Module, Options, Outcome, Reason, Run, Undefined,
};

use crate::{Doubt, Evidence};

/// The instructions that a thread gets for each step of the reference, on a first and a second
/// try. Unoptimized code takes up to about ten.
const INSTRUCTIONS_PER_STEP: [u64; 2] = [40, 400];
/// Covers what a kernel does before its first statement.
const SPARE_STEPS: u64 = 250;
/// A compiler is accused of using unwritten bits only if one of these in their place does harm.
const GARBAGE: [Garbage; 6] = [Ones, Zeros, Noise(1), Noise(2), Noise(3), Noise(4)];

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
    let attempt = |factor: u64, garbage| {
        let steps = (steps + SPARE_STEPS) * factor;
        let options = Options { steps, garbage, ..Options::default() };
        simulator::run(module, launch, &options).map_err(|error| Doubt::Launch(error.to_string()))
    };
    let [first, second] = INSTRUCTIONS_PER_STEP;
    let mut run = attempt(first, None)?;
    if matches!(run.outcome, Outcome::Inconclusive(Reason::StepBudget { .. })) {
        run = attempt(second, None)?;
    }
    let is_right_with = |garbage| {
        matches!(attempt(second, Some(garbage)).and_then(|run| examine(run, launch)), Ok(None))
    };
    match uses_unwritten_bits(&run) && GARBAGE.into_iter().all(is_right_with) {
        true => Err(Doubt::HarmlessGarbage),
        false => Ok(run),
    }
}

fn uses_unwritten_bits(run: &Run) -> bool {
    let Outcome::Undefined(violation) = &run.outcome else { return false };
    matches!(violation.fault, Fault::UndefinedValue { value: Undefined::Uninitialized, .. })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(body: &str) -> Result<Option<Evidence>, Doubt> {
        let ptx = format!(
            ".version 8.0\n.target sm_80\n.address_size 64
            .visible .entry k(.param .u64 out) {{
                .reg .b32 %r<3>; .reg .b64 %out; ld.param.u64 %out, [out]; {body} st.u32 [%out], %r2;
            }}"
        );
        let launch =
            Launch::from_yaml("{grid: 1, block: 1, args: [{buffer: u32, len: 1, expect: [0]}]}")
                .unwrap();
        examine(simulate(&Module::parse(&ptx).unwrap(), &launch, 10)?, &launch)
    }

    #[test]
    fn unwritten_bits_convict_only_if_they_can_change_a_result() {
        assert!(matches!(judged("and.b32 %r2, %r1, 64;"), Ok(Some(Evidence::Violation(_)))));
        assert!(matches!(judged("xor.b32 %r2, %r1, %r1;"), Err(Doubt::HarmlessGarbage)));
    }
}
