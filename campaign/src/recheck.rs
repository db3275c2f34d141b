//! Runs each finding again on today's compilers.

use rayon::prelude::*;
use warpsmith_corpus::{Corpus, Finding, Outcome, State, Stored, Trial, names};
use warpsmith_judge::{Compiler, Scrutiny, Subject, Verdict};
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{Arch, PtxasLevel};

use crate::investigation::{Repetition, Tries, repeat, with_issue};
use crate::lab::hardware_of;
use crate::{Error, Lab, build_of};

pub struct Rechecked {
    pub stored: Stored,
    pub before: State,
    /// A finding that could not be run keeps its state.
    pub outcome: Outcome,
    /// Why it could not be run.
    pub problem: Option<String>,
}

/// Rechecks on the compilers that each finding was hit with, or on those of `specs` that are of
/// its family. `arch` replaces the finding's own.
pub fn recheck(
    lab: &Lab,
    corpus: &Corpus,
    specs: &[String],
    arch: Option<&Arch>,
) -> Result<Vec<Rechecked>, Error> {
    for spec in specs {
        lab.compiler(spec, &Arch::default())?;
    }
    corpus
        .snapshot()?
        .findings
        .into_par_iter()
        .map(|stored| recheck_one(lab, stored, specs, arch))
        .collect()
}

fn recheck_one(
    lab: &Lab,
    mut stored: Stored,
    specs: &[String],
    arch: Option<&Arch>,
) -> Result<Rechecked, Error> {
    let (original, before) = (stored.finding.clone(), stored.finding.state);
    let mut results = Vec::new();
    match read_kernel(&stored)? {
        Err(problem) => results.push(Err(problem)),
        Ok(_) if original.gpu.is_some() && lab.judge.gpu().is_none() => {
            results.push(Err("a bug in ptxas is rechecked only with --gpu".to_owned()))
        }
        Ok((source, subject)) => {
            for compiler in compilers(lab, &original, specs, arch) {
                let result = compiler.map_err(|error| error.to_string());
                results.push(match result {
                    Ok(compiler) => {
                        try_compiler(lab, &*compiler, &source, &subject, &mut stored.finding)?
                    }
                    Err(problem) => Err(problem),
                });
            }
        }
    }
    if results.is_empty() {
        results
            .push(Err(format!("no compiler of the {} family was named", original.identity.family)));
    }
    let problem = results.iter().find_map(|result| result.clone().err());
    let outcome = match (results.contains(&Ok(Outcome::Fails)), &problem) {
        (true, _) => Outcome::Fails,
        (false, Some(_)) => Outcome::CouldNotRun,
        (false, None) => Outcome::Passes,
    };
    stored.finding.set_state(match (before, outcome) {
        (State::Open | State::Regressed, Outcome::Passes) => State::Fixed,
        (State::Fixed, Outcome::Fails) => State::Regressed,
        _ => before,
    });
    if stored.finding != original {
        stored.save()?;
        stored.write(names::ISSUE, &with_issue(&stored.finding, stored.files()?)[names::ISSUE])?;
    }
    Ok(Rechecked {
        stored,
        before,
        outcome,
        problem: problem.filter(|_| outcome == Outcome::CouldNotRun),
    })
}

fn read_kernel(stored: &Stored) -> Result<Result<(String, Subject), String>, Error> {
    let (Some(source), Some(launch)) = (stored.text(names::KERNEL)?, stored.text(names::LAUNCH)?)
    else {
        return Ok(Err(format!("it lacks {} or {}", names::KERNEL, names::LAUNCH)));
    };
    let launch = Launch::from_yaml(&launch).map_err(|error| format!("{}: {error}", names::LAUNCH));
    let subject = launch.and_then(|launch| {
        Subject::parse(&source, launch).map_err(|error| format!("{}: {error}", names::KERNEL))
    });
    Ok(subject.map(|subject| (source, subject)))
}

fn compilers(
    lab: &Lab,
    finding: &Finding,
    specs: &[String],
    arch: Option<&Arch>,
) -> Vec<Result<Box<dyn Compiler>, Error>> {
    let resolve = |spec: &str| {
        lab.compiler(spec, &arch.cloned().map_or_else(|| finding.compiler.arch.parse(), Ok)?)
    };
    let is_kin = |compiler: &dyn Compiler| {
        finding.gpu.is_some()
            || compiler.description().family.to_string() == finding.identity.family
    };
    match specs {
        [] => finding.specs().into_iter().map(resolve).collect(),
        _ => specs
            .iter()
            .map(|spec| resolve(spec))
            .filter(|each| each.as_deref().map_or(true, is_kin))
            .collect(),
    }
}

/// Whether the kernel fails or passes on `compiler`, or else why that is not known.
fn try_compiler(
    lab: &Lab,
    compiler: &dyn Compiler,
    source: &str,
    subject: &Subject,
    finding: &mut Finding,
) -> Result<Result<Outcome, String>, Error> {
    let result = match judge(lab, compiler, source, subject, finding) {
        Err(error) if !error.is_cancellation() => Err(error.to_string()),
        result => result?,
    };
    let levels =
        lab.judge.gpu().into_iter().flat_map(|gpu| PtxasLevel::ALL.map(|it| hardware_of(gpu, it)));
    let assembler = levels.map(|it| it.assembler).find(|it| it.name == finding.accused().name);
    let trial = Trial {
        compiler: assembler.unwrap_or_else(|| build_of(compiler)),
        outcome: result.clone().unwrap_or(Outcome::CouldNotRun),
    };
    finding.trials.retain(|old| old.compiler != trial.compiler);
    finding.trials.push(trial);
    finding.trials.sort_by(|a, b| a.compiler.cmp(&b.compiler));
    Ok(result)
}

fn judge(
    lab: &Lab,
    compiler: &dyn Compiler,
    source: &str,
    subject: &Subject,
    finding: &Finding,
) -> Result<Result<Outcome, String>, Error> {
    let verdict =
        lab.judge.alone(compiler, source, &subject.case.launch, subject.steps, Scrutiny::Always)?;
    Ok(match verdict {
        Verdict::Pass
            if finding.kind == warpsmith_corpus::Kind::InvalidPtx
                && lab.judge.ptxas().is_none() =>
        {
            Err("only ptxas can tell whether the PTX is valid, and it was not found".to_owned())
        }
        Verdict::Pass => Ok(Outcome::Passes),
        Verdict::Inconclusive(doubt) => Err(doubt.to_string()),
        Verdict::Fail(_) => match crate::probe::why_broken(&lab.judge, compiler)? {
            Some(why) => Err(format!("`{}` is broken: {why}", compiler.description().spec)),
            None if finding.state != State::Fixed => Ok(Outcome::Fails),
            None => match repeat(lab, compiler, source, subject.clone(), Tries::IN_EARNEST)? {
                Repetition::Repeats(_) => Ok(Outcome::Fails),
                Repetition::Differs(_) => Err("it fails only some of the time".to_owned()),
            },
        },
    })
}
