//! One user's file, from the first failure to the files of a finding.

use std::path::{Path, PathBuf};

use warpsmith_corpus::{Files, Finding, Stored};
use warpsmith_judge::{Compiler, Subject, Unfit, Verdict};
use warpsmith_kernel::Case;
use warpsmith_kernel::launch::Launch;
use warpsmith_reducer::{ReduceError, count_tokens};
use warpsmith_reference::Violation;

use super::{Folder, reduce_showing, text};
use crate::investigation::{
    Exhibit, Repetition, Tries, identify, needs_our_prelude, repeat, repeat_from_text, with_issue,
};
use crate::{Error, Lab, Target, evidence};

pub struct Input {
    /// The file's name, without its folder.
    pub name: String,
    pub source: String,
    pub launch: Option<Launch>,
    /// How many tests to run at once, where they come one by one.
    pub jobs: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Cuda,
    LlvmIr,
    Ptx,
}

pub struct Summary {
    pub tokens_before: usize,
    pub tokens_after: usize,
    /// Compiles, or runs of the script, from the first candidate to the last.
    pub calls: u64,
    pub source: String,
    /// There is none if no compiler stands accused, as when a script is the test.
    pub finding: Option<Finding>,
}

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the kernel has undefined behaviour on line {line}, so no compiler is at fault: {what}"
    )]
    Undefined { line: usize, what: Box<Violation> },
    #[error("there is no failure to reduce:{}", list(.0))]
    NoFailure(Vec<(String, String)>),
    #[error("no failure could be shown:{}", list(.0))]
    Inconclusive(Vec<(String, String)>),
    #[error(
        "there is no crash and no invalid PTX to reduce:{}\nA wrong result is reduced only while \
         the reference can rule out undefined behaviour, and here it cannot: {why}. With --test, \
         your own script decides.",
        list(outcomes)
    )]
    Unguarded { why: String, outcomes: Vec<(String, String)> },
    #[error("the reduced case does not fail again when it is read back, so the failure is flaky")]
    Flaky,
    #[error(
        "{} must exit with 0 for the original, and it {ending}. It runs in an empty folder with \
         a copy of the file, and needs absolute paths for anything else.{printed}",
        script.display()
    )]
    ScriptRejects { script: PathBuf, ending: String, printed: String },
    #[error("{0}, so it cannot guide a reduction")]
    Predicate(#[from] ReduceError),
    #[error(transparent)]
    Launch(warpsmith_reference::LaunchError),
    #[error("{} is an input, and would be overwritten; name another folder with --out", .0.display())]
    OverwritesInput(PathBuf),
    #[error("{} would be overwritten; remove it, or name another folder with --out", .0.display())]
    Occupied(PathBuf),
    #[error("cannot use {}: {cause}", path.display())]
    Disk { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Machine(#[from] Error),
}

fn list(outcomes: &[(String, String)]) -> String {
    outcomes.iter().map(|(tool, outcome)| format!("\n  {tool}: {outcome}")).collect()
}

impl Input {
    pub fn format(&self) -> Format {
        match Path::new(&self.name).extension().and_then(|extension| extension.to_str()) {
            Some("ll") => Format::LlvmIr,
            Some("ptx") => Format::Ptx,
            _ => Format::Cuda,
        }
    }

    pub(super) fn summary(&self, source: String, calls: u64, finding: Option<Finding>) -> Summary {
        let (tokens_before, tokens_after) = (count_tokens(&self.source), count_tokens(&source));
        Summary { tokens_before, tokens_after, calls, source, finding }
    }
}

/// Reduces the failure of the first of `targets` that has one.
pub fn reduce_file(
    lab: &Lab,
    targets: &[Target],
    input: &Input,
    folder: &mut Folder,
) -> Result<Summary, Refusal> {
    let subject = input.launch.clone().map(|launch| Subject::parse(&input.source, launch));
    let why = match (input.format(), subject) {
        (Format::Ptx, _) => return text::reduce_ptx(lab, input, folder),
        (Format::LlvmIr, _) => "the file is LLVM IR".to_owned(),
        (_, None) => "there is no launch file".to_owned(),
        (_, Some(Ok(subject))) => return reduce_subject(lab, targets, input, subject, folder),
        (_, Some(Err(Unfit::Launch(error)))) => return Err(Refusal::Launch(error)),
        (_, Some(Err(Unfit::Undefined(what)))) => {
            // Undefined behaviour at run time is no excuse for a crash at compile time.
            return match text::reduce_source(lab, targets, input, "", folder) {
                Err(Refusal::Unguarded { .. }) => {
                    let line = what.pos.line_and_column(&input.source).0;
                    Err(Refusal::Undefined { line, what: what.into() })
                }
                other => other,
            };
        }
        (_, Some(Err(unfit))) => unfit.to_string(),
    };
    text::reduce_source(lab, targets, input, &why, folder)
}

fn reduce_subject(
    lab: &Lab,
    targets: &[Target],
    input: &Input,
    subject: Subject,
    folder: &mut Folder,
) -> Result<Summary, Refusal> {
    let (compiler, original) = first_failure(lab, targets, input, subject)?;
    folder.save(input, &input.source, Some(&original.subject.case.launch));
    let (_, calls) = reduce_showing(lab, compiler, &original, &mut |best: &Case| {
        folder.save(input, &best.program.to_string(), Some(&best.launch));
    })?;
    let (source, launch) = folder.read_back(true)?;
    let Some(Repetition::Repeats(reduced)) = repeat_from_text(lab, compiler, &source, &launch)?
    else {
        return Err(Refusal::Flaky);
    };
    let mut finding = identify(lab, compiler, &reduced)?;
    let mut files = reduced.files(compiler, &original);
    evidence::document(lab, compiler, &reduced, &mut finding, &mut files)?;
    if needs_our_prelude(lab, compiler, &reduced)? {
        return Err(Refusal::Inconclusive(vec![(
            compiler.description().spec.clone(),
            "it fails with Warpsmith's prelude, but not with the CUDA SDK's headers".to_owned(),
        )]));
    }
    let finding = file(finding, files, folder)?;
    Ok(input.summary(source, calls, Some(finding)))
}

fn first_failure<'a>(
    lab: &Lab,
    targets: &'a [Target],
    input: &Input,
    subject: Subject,
) -> Result<(&'a dyn Compiler, Exhibit), Refusal> {
    let (mut outcomes, mut all_pass) = (Vec::new(), true);
    for Target { compiler, is_named } in targets {
        let outcome =
            match repeat(lab, &**compiler, &input.source, subject.clone(), Tries::IN_EARNEST) {
                Ok(Repetition::Repeats(exhibit)) => return Ok((&**compiler, *exhibit)),
                Ok(Repetition::Differs(verdict)) => {
                    all_pass &= matches!(verdict, Verdict::Pass);
                    verdict.to_string()
                }
                Err(error) if *is_named || error.is_cancellation() => return Err(error.into()),
                Err(error) => error.to_string(),
            };
        outcomes.push((compiler.description().spec.clone(), outcome));
    }
    Err(if all_pass { Refusal::NoFailure(outcomes) } else { Refusal::Inconclusive(outcomes) })
}

/// Writes the record last, so that a folder that has one has all the rest.
pub(super) fn file(finding: Finding, files: Files, folder: &Folder) -> Result<Finding, Refusal> {
    folder.add(&with_issue(&finding, files))?;
    let stored = Stored { finding, folder: folder.path().to_owned() };
    stored.save().map_err(Error::from)?;
    Ok(stored.finding)
}
