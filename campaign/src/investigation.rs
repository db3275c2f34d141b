//! From one failing kernel to the files of a finding.

use warpsmith_corpus::{Blame, Files, Finding, Stage, names};
use warpsmith_judge::{Compiler, Failure, Kind, Outside, Scrutiny, Subject, Verdict};
use warpsmith_kernel::launch::Launch;
use warpsmith_reducer::count_tokens;

use crate::features::{self, Features};
pub use crate::record::Exhibit;
use crate::{Error, Lab, evidence};

/// Reduced kernels have 20 to 120 tokens, and generated ones ten times as many.
const MAX_TELLING_TOKENS: usize = 250;

/// How hard a failure is looked at again.
#[derive(Clone, Copy)]
pub struct Tries {
    count: usize,
    first: Scrutiny,
}

impl Tries {
    /// A failure is believed once it has been seen so often in a row, and ptxas has had its say.
    pub const IN_EARNEST: Self = Self { count: 3, first: Scrutiny::Always };

    pub fn once(failure: &Failure) -> Self {
        Self { count: 1, first: failure.scrutiny() }
    }
}

/// What became of an attempt to see a failure again.
pub enum Repetition {
    Repeats(Box<Exhibit>),
    /// This is the first verdict that was not the same failure.
    Differs(Verdict),
}

/// Judges `source` alone. `subject` must have been parsed from it.
pub fn repeat(
    lab: &Lab,
    compiler: &dyn Compiler,
    source: &str,
    subject: Subject,
    tries: Tries,
) -> Result<Repetition, Error> {
    let judge =
        |scrutiny| lab.judge.alone(compiler, source, &subject.case.launch, subject.steps, scrutiny);
    let failure = match judge(tries.first)? {
        Verdict::Fail(failure) => *failure,
        other => return Ok(Repetition::Differs(other)),
    };
    // Each try at a compile that never ends takes the whole time limit.
    let repeats = if failure.kind() == Kind::CompileTimeout { 1 } else { tries.count };
    for _ in 1..repeats {
        match judge(failure.scrutiny())? {
            Verdict::Fail(again) if again.is_like(&failure) => {}
            other => return Ok(Repetition::Differs(other)),
        }
    }
    Ok(Repetition::Repeats(Box::new(Exhibit { subject, failure })))
}

/// The same from text alone, so that what is saved is what was checked. `None` if the reference
/// does not accept it.
pub fn repeat_from_text(
    lab: &Lab,
    compiler: &dyn Compiler,
    source: &str,
    launch: &str,
) -> Result<Option<Repetition>, Error> {
    let subject =
        Launch::from_yaml(launch).ok().and_then(|launch| Subject::parse(source, launch).ok());
    subject.map(|subject| repeat(lab, compiler, source, subject, Tries::IN_EARNEST)).transpose()
}

/// Blames a reduced failure, and so gives it an identity and an id.
pub fn identify(lab: &Lab, compiler: &dyn Compiler, reduced: &Exhibit) -> Result<Finding, Error> {
    let mut finding = Finding { is_reduced: true, ..reduced.finding(&lab.judge, compiler) };
    finding.blame = evidence::blame(lab, compiler, reduced)?;
    let blamed = || finding.blame.as_ref().map_or("unknown", Blame::component).to_owned();
    finding.identity.site = reduced.failure.signature().unwrap_or_else(blamed);
    let identity = &mut finding.identity;
    identity.is_told_by_site = reduced.failure.has_specific_signature();
    let program = &reduced.subject.case.program;
    let Features { operations, shapes, specialties } = Features::of(program);
    if !identity.is_told_by_site {
        (identity.operations, identity.shapes) = (operations, shapes);
        identity.is_site_narrow = finding.blame.as_ref().is_some_and(names_narrow_pass);
        identity.is_vague =
            specialties.is_empty() && count_tokens(&reduced.failure.source) > MAX_TELLING_TOKENS;
    }
    identity.specialties = specialties;
    // What ptxas says of an indirect call is about its prototype, and not about the types in it.
    let is_prototype =
        reduced.failure.kind() == Kind::InvalidPtx && features::calls_indirectly(program);
    identity.is_in_lowering = !is_prototype
        && finding.blame.as_ref().is_some_and(|blame| {
            blame.stage != Stage::Optimizer
                && !names_narrow_pass(blame)
                && !identity.specialties.is_empty()
        });
    finding.id = finding.identity.id();
    Ok(finding)
}

/// The passes that simplify or select instructions are long lists of unrelated rules.
fn names_narrow_pass(blame: &Blame) -> bool {
    let is_list_of_rules = |pass: &str| {
        ["combine", "simplify", "isel", "select-instructions"]
            .iter()
            .any(|end| pass.to_lowercase().ends_with(end))
    };
    blame.is_confirmed && blame.pass.as_deref().is_some_and(|pass| !is_list_of_rules(pass))
}

/// Whether the failure goes away when the SDK's headers stand in place of our prelude.
pub fn needs_our_prelude(
    lab: &Lab,
    compiler: &dyn Compiler,
    exhibit: &Exhibit,
) -> Result<bool, Error> {
    let (Some(outside), Some(sdk), None) =
        (Outside::of(compiler), lab.toolchains.sdk(), exhibit.failure.ptxas_level)
    else {
        return Ok(false);
    };
    let mut with_sdk = outside.clone();
    with_sdk.options.sdk = Some(sdk);
    let Exhibit { subject, failure } = exhibit;
    match lab.judge.alone(
        &with_sdk,
        &failure.source,
        &subject.case.launch,
        subject.steps,
        failure.scrutiny(),
    ) {
        Ok(verdict) => Ok(matches!(verdict, Verdict::Pass)),
        Err(error) if error.is_cancellation() => Err(error.into()),
        // Headers that this compiler cannot read say nothing about ours.
        Err(_) => Ok(false),
    }
}

/// Adds the text of the issue, which must be written last: it quotes the rest.
pub fn with_issue(finding: &Finding, mut files: Files) -> Files {
    files.insert(names::ISSUE.to_owned(), warpsmith_reports::issue_markdown(finding, &files));
    files
}
