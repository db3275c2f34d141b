//! Finds out whether a compiler works, and which of the generator's constructs it accepts.

use std::collections::{BTreeMap, BTreeSet};

use warpsmith_generator::{Generated, Profile, extensions, from_seed, optional_constructs};
use warpsmith_judge::{Compiler, Evidence, Judge, Scrutiny, Subject, Verdict};
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{self as toolchains, Compiled};

use crate::Error;

/// Enough to meet all but the rarest constructs.
const MAX_SEEDS: u64 = 120;

type Constructs = BTreeSet<&'static str>;

pub enum Health {
    Working {
        /// The constructs that it refuses. Refusing any other is a bug.
        refused: Constructs,
    },
    /// It fails on everything, for this reason.
    Broken(String),
}

pub fn probe(judge: &Judge, compiler: &dyn Compiler) -> Result<Health, Error> {
    if let Some(why) = why_broken(judge, compiler)? {
        return Ok(Health::Broken(why));
    }
    let mut refused = lacking_extensions(compiler)?;
    if !compiler.accepts_all_cuda() {
        return Ok(Health::Working { refused });
    }
    let plain = examples(optional_constructs().collect(), refused.clone());
    let mut unproven: Constructs = plain.iter().flat_map(|each| each.tally.constructs.keys().copied()).collect();
    unproven.retain(|name| optional_constructs().any(|optional| optional == *name));
    accept(judge, compiler, &plain, &mut unproven)?;
    // A refused kernel casts doubt on all its constructs, so each is tried without the others.
    for construct in unproven.clone() {
        let others = unproven.iter().chain(&refused).copied().filter(|other| *other != construct);
        if unproven.contains(construct) {
            accept(judge, compiler, &examples([construct].into(), others.collect()), &mut unproven)?;
        }
    }
    refused.extend(unproven);
    Ok(Health::Working { refused })
}

/// The constructs whose extension does not compile in its plainest use, for whatever reason.
fn lacking_extensions(compiler: &dyn Compiler) -> Result<Constructs, Error> {
    let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
    extensions().for_each(|(name, extension)| users.entry(extension).or_default().push(name));
    let mut lacking = Constructs::new();
    for (extension, names) in users {
        if !matches!(compiler.compile(&extension.probe())?, Compiled::Ptx(_)) {
            lacking.extend(names);
        }
    }
    Ok(lacking)
}

/// Why `compiler` cannot even copy a value, if it cannot.
pub fn why_broken(judge: &Judge, compiler: &dyn Compiler) -> Result<Option<String>, Error> {
    const COPY: &str = "extern \"C\" __global__ void k(const int *in, int *out) { *out = *in; }\n";
    const LAUNCH: &str =
        "{grid: 1, block: 1, args: [{buffer: i32, data: [7]}, {buffer: i32, len: 1}]}";
    let launch = Launch::from_yaml(LAUNCH).expect("the launch is valid");
    let Subject { case, steps } = Subject::parse(COPY, launch).expect("the kernel is defined");
    match judge.alone(compiler, COPY, &case.launch, steps, Scrutiny::Always) {
        Ok(Verdict::Pass) => Ok(None),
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
    wanted.retain(|construct| !disabled.contains(construct));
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
