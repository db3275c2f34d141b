//! Finds out whether a compiler works, and which of the generator's constructs it accepts.

use std::collections::BTreeSet;

use warpsmith_generator::{
    Extension, Generated, Profile, extensions, from_seed, optional_constructs,
};
use warpsmith_judge::{Compiler, Doubt, Evidence, Family, Judge, Scrutiny, Subject, Verdict};
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{self as toolchains, Compiled};

use crate::Error;

/// Enough to meet all but the rarest constructs.
const MAX_SEEDS: u64 = 120;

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
    let mut health = probe_extensions(judge, compiler, &Constructs::new())?;
    if let (Health::Working { refused }, true) = (&mut health, compiler.accepts_all_cuda()) {
        refused.extend(refused_in_use(judge, compiler, refused)?);
    }
    Ok(health)
}

/// The quick part of a probe, which is all that a level or an architecture can change. What is
/// `known` to be refused is not tried.
pub fn probe_extensions(
    judge: &Judge,
    compiler: &dyn Compiler,
    known: &Constructs,
) -> Result<Health, Error> {
    if let Some(why) = why_broken(judge, compiler)? {
        return Ok(Health::Broken(why));
    }
    let is_clang = compiler.description().family == Family::Clang;
    let (possible, foreign): (Vec<_>, Vec<_>) = extensions().partition(|(name, extension)| {
        !known.contains(name) && (is_clang || !extension.is_clang_only)
    });
    let wanted = BTreeSet::from_iter(possible.iter().map(|&(_, extension)| extension));
    let lacking = lacking(compiler, &Vec::from_iter(wanted))?;
    let refused =
        possible.iter().filter(|(_, extension)| lacking.contains(extension)).chain(&foreign);
    Ok(Health::Working {
        refused: refused.map(|&(name, _)| name).chain(known.iter().copied()).collect(),
    })
}

/// The extensions that do not compile in their plainest use, for whatever reason.
fn lacking(compiler: &dyn Compiler, extensions: &[Extension]) -> Result<Vec<Extension>, Error> {
    let source: String =
        extensions.iter().enumerate().map(|(number, each)| each.probe(number)).collect();
    match (compiler.compile(&source)?, extensions.split_at(extensions.len() / 2)) {
        (Compiled::Ptx(_), _) => Ok(Vec::new()),
        (_, ([], only)) => Ok(only.to_vec()),
        (_, (first, second)) => {
            Ok([lacking(compiler, first)?, lacking(compiler, second)?].concat())
        }
    }
}

/// The constructs that `compiler` refuses in every generated kernel that has them.
fn refused_in_use(
    judge: &Judge,
    compiler: &dyn Compiler,
    known: &Constructs,
) -> Result<Constructs, Error> {
    let optional: Constructs = optional_constructs().collect();
    let all = examples(&optional - known, known.clone());
    let mut unproven: Constructs =
        all.iter().flat_map(|each| each.tally.constructs.keys().copied()).collect();
    unproven.retain(|name| optional.contains(name));
    accept(judge, compiler, &all, &mut unproven)?;
    // A refused kernel casts doubt on all its constructs, so each is tried without the others.
    for construct in unproven.clone() {
        if unproven.contains(construct) {
            let others =
                unproven.union(known).copied().filter(|other| *other != construct).collect();
            accept(judge, compiler, &examples([construct].into(), others), &mut unproven)?;
        }
    }
    Ok(unproven)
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
    let subjects: Vec<Subject> = examples.iter().map(|each| each.subject.clone()).collect();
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
