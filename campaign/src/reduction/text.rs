//! Files that the reference cannot vouch for.
//!
//! Cutting text soon brings undefined behaviour in, and nothing here would notice. So only the
//! failures that no program's behaviour can excuse are reduced: a crash, and PTX that ptxas rejects.
//! A wrong result needs a caller who brings checks of its own.

use std::sync::atomic::Ordering;

use warpsmith_corpus::{Finding, names};
use warpsmith_judge::blame::Inquiry;
use warpsmith_judge::{
    Compiler, Doubt, Evidence, Failure, Kind, Outside, Scrutiny, Subject, Verdict,
};
use warpsmith_kernel::launch::Launch;
use warpsmith_reducer::reduce_text;
use warpsmith_toolchains::{self as toolchains, Language, Stop, Unjudged, Validity};

use super::builds::{build, single_thread};
use super::file::file;
use super::one_by_one::OneByOne;
use super::{Folder, Format, Input, Refusal, Summary};
use crate::investigation::Exhibit;
use crate::{Error, Lab, Target, evidence};

/// `why` says what keeps the reference from the file.
pub fn reduce_source(
    lab: &Lab,
    targets: &[Target],
    input: &Input,
    why: &str,
    folder: &mut Folder,
) -> Result<Summary, Refusal> {
    let mut outcomes = Vec::new();
    for target in targets {
        let spec = target.compiler.description().spec.clone();
        let (adapted, verdict) = match first_build(lab, &*target.compiler, input) {
            Ok(built) => built,
            Err(error) if target.is_named || error.is_cancellation() => return Err(error.into()),
            Err(error) => {
                outcomes.push((spec, error.to_string()));
                continue;
            }
        };
        let compiler = adapted.as_ref().map_or(&*target.compiler, |adapted| adapted);
        match verdict {
            Verdict::Fail(failure) if is_inexcusable(&failure) => {
                return reduce_failure(lab, compiler, input, *failure, folder);
            }
            Verdict::Pass => outcomes.push((spec, "it compiles".to_owned())),
            Verdict::Fail(failure) => match failure.evidence {
                Evidence::Rejected(message) => {
                    outcomes.push((spec, Doubt::CannotCompile(message).to_string()))
                }
                evidence => outcomes.push((spec, evidence.to_string())),
            },
            other => outcomes.push((spec, other.to_string())),
        }
    }
    Err(Refusal::Unguarded { why: why.to_owned(), outcomes })
}

/// Reduces a miss of the launch's `expect`, through the texts that `guard` finds defined. A right
/// run takes about `steps` instructions.
pub fn reduce_guarded(
    lab: &Lab,
    compiler: &dyn Compiler,
    input: &Input,
    steps: u64,
    guard: &(dyn Fn(&str) -> bool + Sync),
    folder: &mut Folder,
) -> Result<Summary, Refusal> {
    let launch = input.launch.as_ref().expect("a wrong result has a launch");
    let run = |source: &str| -> Result<Option<Failure>, Error> {
        Ok(lab.judge.alone(compiler, source, launch, steps, Scrutiny::Never)?.failure())
    };
    let original = run(&input.source)?.ok_or(Refusal::Flaky)?;
    let failure_of =
        |source: &str| Ok(run(source)?.filter(|it| it.is_like(&original) && guard(source)));
    reduce_and_file(lab, compiler, input, Some((launch, steps)), failure_of, folder)
}

/// Reduces PTX that ptxas crashes on or rejects. No compiler stands accused of it.
pub fn reduce_ptx(lab: &Lab, input: &Input, folder: &mut Folder) -> Result<Summary, Refusal> {
    let unguarded = |outcome: &str| Refusal::Unguarded {
        why: "the file is PTX".to_owned(),
        outcomes: vec![("ptxas".to_owned(), outcome.to_owned())],
    };
    let ptxas = lab.judge.ptxas().ok_or_else(|| unguarded("it is not installed"))?;
    // What stays the same about a failure: where it crashed, or its first words without the place.
    let symptom = |ptx: &str| -> Result<Option<String>, Error> {
        Ok(match ptxas.check(ptx, lab.limits)? {
            Validity::Unjudged(Unjudged::Stopped(Stop::Cancelled)) => {
                return Err(toolchains::Error::Cancelled.into());
            }
            Validity::Unjudged(Unjudged::Crashed(crash)) => Some(crash.signature),
            Validity::Rejected(message) => {
                let first = message.lines().next().unwrap_or_default();
                Some(first.split_once("; ").map_or(first, |(_place, words)| words).to_owned())
            }
            Validity::Accepted | Validity::Unjudged(_) => None,
        })
    };
    let wanted = symptom(&input.source)?.ok_or_else(|| unguarded("it finds no fault"))?;
    let fails = |ptx: &String| Ok(!ptx.is_empty() && symptom(ptx)?.as_ref() == Some(&wanted));
    let (source, calls) = shrink(input, None, folder, fails)?;
    Ok(input.summary(source, calls, None))
}

/// The compiler as it has to be set up for `input`, if that differs, and what it makes of it.
fn first_build(
    lab: &Lab,
    compiler: &dyn Compiler,
    input: &Input,
) -> Result<(Option<Outside>, Verdict), Error> {
    let build = |compiler: &dyn Compiler| build(lab, compiler, &input.source, Scrutiny::Always);
    let Some(mut outside) = Outside::of(compiler).cloned() else {
        return Ok((None, build(compiler)?));
    };
    if input.format() == Format::LlvmIr {
        outside.options.language = Language::LlvmIr;
    }
    let mut verdict = build(&outside)?;
    let is_rejected = matches!(&verdict, Verdict::Fail(each) if each.kind() == Kind::RejectsValid);
    if let (true, Format::Cuda, Some(sdk)) = (is_rejected, input.format(), lab.toolchains.sdk()) {
        outside.options.sdk = Some(sdk);
        verdict = build(&outside)?;
    }
    Ok((Some(outside), verdict))
}

/// A compiler passes inline assembly on unread, so with any in the source the PTX is the author's.
fn is_inexcusable(failure: &Failure) -> bool {
    let mut words = failure.source.split(|c: char| !c.is_alphanumeric());
    match failure.kind() {
        Kind::Crash => true,
        Kind::InvalidPtx => !words.any(|word| word == "asm"),
        _ => false,
    }
}

fn reduce_failure(
    lab: &Lab,
    compiler: &dyn Compiler,
    input: &Input,
    original: Failure,
    folder: &mut Folder,
) -> Result<Summary, Refusal> {
    let failure_of = |source: &str| -> Result<Option<Failure>, Error> {
        let failure = build(lab, compiler, source, original.scrutiny())?.failure();
        Ok(failure.filter(|failure| failure.is_like(&original)))
    };
    reduce_and_file(lab, compiler, input, None, failure_of, folder)
}

/// `run` is the launch and its steps, for a failure that shows only when the kernel runs.
fn reduce_and_file(
    lab: &Lab,
    compiler: &dyn Compiler,
    input: &Input,
    run: Option<(&Launch, u64)>,
    failure_of: impl Fn(&str) -> Result<Option<Failure>, Error> + Sync,
    folder: &mut Folder,
) -> Result<Summary, Refusal> {
    let launch = run.map(|(launch, _)| launch);
    let (source, calls) = shrink(input, launch, folder, |text| Ok(failure_of(text)?.is_some()))?;
    let failure = failure_of(&source)?.ok_or(Refusal::Flaky)?;

    // The reference does not know the program, so an empty one stands in for it.
    let mut subject =
        Subject::parse("__global__ void k() {}", single_thread()).expect("it does nothing");
    subject.case.launch = launch.cloned().unwrap_or_else(single_thread);
    let exhibit = Exhibit { subject, failure };
    let mut finding = Finding { is_reduced: true, ..exhibit.finding(&lab.judge, compiler) };
    let inquiry = Inquiry {
        judge: &lab.judge,
        toolchains: &lab.toolchains,
        compiler,
        source: &source,
        launch: &exhibit.subject.case.launch,
        steps: run.map_or(0, |(_, steps)| steps),
        failure: &exhibit.failure,
        is_trusted: false,
    };
    finding.blame = evidence::blame_text(&inquiry)?;
    finding.id = finding.identity.id();
    let mut files = exhibit.files(compiler, &exhibit);
    for name in [names::KERNEL, names::LAUNCH, names::ORIGINAL, names::ORIGINAL_LAUNCH] {
        files.remove(name);
    }
    files.insert(folder.kernel.clone(), source.clone());
    files.insert(folder.original.clone(), input.source.clone());
    files.extend(launch.map(|launch| (names::LAUNCH.to_owned(), launch.to_yaml())));
    evidence::document_text(&inquiry, &mut finding, &mut files)?;
    let finding = file(finding, files, folder)?;
    Ok(input.summary(source, calls, Some(finding)))
}

/// The reduced text, once it has failed again as it stands on disk, and the number of tests.
fn shrink(
    input: &Input,
    launch: Option<&Launch>,
    folder: &mut Folder,
    fails: impl Fn(&String) -> Result<bool, Error> + Sync,
) -> Result<(String, u64), Refusal> {
    let mut test = OneByOne::new(input.jobs, &fails)?;
    let reduced =
        reduce_text(&input.source, &mut test, &mut |best| folder.save(input, best, launch));
    test.outcome(reduced)?;
    let (source, _) = folder.read_back(false)?;
    match fails(&source)? {
        true => Ok((source, test.calls.load(Ordering::Relaxed))),
        false => Err(Refusal::Flaky),
    }
}
