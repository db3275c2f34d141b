//! Finds out whether a compiler works, and which of the generator's constructs it accepts.

use std::collections::BTreeSet;

use warpsmith_generator::{Generated, Profile, from_seed, optional_constructs};
use warpsmith_judge::{Compiler, Doubt, Evidence, Judge, Scrutiny, Subject, Verdict};
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains as toolchains;

use crate::Error;

/// Far more seeds than it takes to meet the rarest construct.
const MAX_SEEDS: u64 = 400;

pub type Constructs = BTreeSet<&'static str>;

pub enum Health {
    Working {
        /// The constructs that it refuses. Refusing any other is a bug.
        refused: Constructs,
    },
    /// It fails on everything, for this reason.
    Broken(String),
}

pub fn probe(judge: &Judge, compiler: &dyn Compiler) -> Result<Health, Error> {
    probe_beyond(judge, compiler, &Constructs::new())
}

/// The same, without trying the constructs that are `known` to be refused.
pub fn probe_beyond(
    judge: &Judge,
    compiler: &dyn Compiler,
    known: &Constructs,
) -> Result<Health, Error> {
    if let Some(why) = why_broken(judge, compiler)? {
        return Ok(Health::Broken(why));
    }
    if !compiler.accepts_all_cuda() {
        return Ok(Health::Working { refused: Constructs::new() });
    }
    let mut unproven: Constructs = optional_constructs().filter(|it| !known.contains(it)).collect();
    accept(judge, compiler, &examples(unproven.clone(), known.clone()), &mut unproven)?;
    // A refused kernel casts doubt on all its constructs, so each is tried without the others.
    for construct in unproven.clone() {
        let others = unproven.union(known).copied().filter(|other| *other != construct).collect();
        accept(judge, compiler, &examples([construct].into(), others), &mut unproven)?;
    }
    Ok(Health::Working { refused: &unproven | known })
}

/// Why `compiler` cannot even copy a value, if it cannot.
pub fn why_broken(judge: &Judge, compiler: &dyn Compiler) -> Result<Option<String>, Error> {
    const COPY: &str = "extern \"C\" __global__ void k(const int *in, int *out) { *out = *in; }\n";
    const LAUNCH: &str =
        "{grid: 1, block: 1, args: [{buffer: i32, data: [7]}, {buffer: i32, len: 1}]}";
    let launch = Launch::from_yaml(LAUNCH).expect("the launch is valid");
    let Subject { case, steps } = Subject::parse(COPY, launch).expect("the kernel is defined");
    match judge.alone(compiler, COPY, &case.launch, steps, Scrutiny::Always) {
        // The simulator has passed it, and a GPU that cannot run it is not the compiler's fault.
        Ok(Verdict::Pass | Verdict::Inconclusive(Doubt::Gpu(_))) => Ok(None),
        Ok(verdict) => Ok(Some(format!("on a kernel that only copies an `int`, {verdict}"))),
        Err(error) => blamed_on_compiler(error.into()).map(Some),
    }
}

/// The message of an error that concerns one compiler alone. Any other is passed on.
pub fn blamed_on_compiler(error: Error) -> Result<String, Error> {
    use toolchains::Error::{Nvrtc, Process, Unusable, WrongLanguage};
    match error {
        Error::Judge(warpsmith_judge::Error::Toolchain(
            cause @ (Unusable { .. } | Process { .. } | Nvrtc { .. } | WrongLanguage { .. }),
        )) => Ok(cause.to_string()),
        other => Err(other),
    }
}

/// A few small kernels that between them have the `wanted` constructs.
fn examples(mut wanted: Constructs, disabled: Constructs) -> Vec<Generated> {
    let profile = Profile { disabled, is_probe: true };
    let mut examples = Vec::new();
    for seed in 0..MAX_SEEDS {
        let (example, before) = (from_seed(seed, &profile), wanted.len());
        wanted.retain(|construct| !example.tally.constructs.contains_key(construct));
        examples.extend((wanted.len() < before).then_some(example));
        if wanted.is_empty() {
            break;
        }
    }
    examples
}

/// Takes from `unproven` the constructs of each example that is not refused.
fn accept(
    judge: &Judge,
    compiler: &dyn Compiler,
    examples: &[Generated],
    unproven: &mut Constructs,
) -> Result<(), Error> {
    let subjects: Vec<Subject> = examples
        .iter()
        .map(|each| Subject { case: each.case.clone(), steps: each.steps })
        .collect();
    let verdicts = judge.batch(compiler, &subjects.iter().collect::<Vec<_>>(), Scrutiny::Never)?;
    for (example, verdict) in examples.iter().zip(verdicts) {
        if !verdict
            .failure()
            .is_some_and(|failure| matches!(failure.evidence, Evidence::Rejected(_)))
        {
            unproven.retain(|construct| !example.tally.constructs.contains_key(construct));
        }
    }
    Ok(())
}
