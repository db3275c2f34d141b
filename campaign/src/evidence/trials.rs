//! Tries a failing program on the other installed releases, and at the other levels.

use warpsmith_corpus::{Outcome, Trial};
use warpsmith_judge::blame::{Inquiry, tolerate};
use warpsmith_judge::{Compiler, Family, Outside, Setup, Verdict};
use warpsmith_toolchains::{Arch, Kind, Options, PtxasLevel, shell_line};

use crate::lab::hardware_of;
use crate::{Error, build_of};

const LEVELS: [&str; 4] = ["-O0", "-O1", "-O2", "-O3"];

/// The levels are tried on the failing release only, and the releases at the failing level.
pub fn trials(inquiry: &Inquiry) -> Result<Vec<Trial>, Error> {
    if let Some((gpu, failing)) = inquiry.judge.gpu().zip(inquiry.failure.ptxas_level) {
        // The judge tries the levels in order, and stops at the first that fails.
        let trial = |level| Trial {
            compiler: hardware_of(gpu, level).assembler,
            outcome: if level == failing { Outcome::Fails } else { Outcome::Passes },
        };
        return Ok(PtxasLevel::ALL.into_iter().filter(|&it| it <= failing).map(trial).collect());
    }
    let mut trials = vec![Trial { compiler: build_of(inquiry.compiler), outcome: Outcome::Fails }];
    let arch = arch_to_try(inquiry)?;
    for spec in relatives(inquiry) {
        let Some(compiler) = like_the_accused(inquiry, &shell_line(&spec), &arch)? else {
            continue;
        };
        let build = build_of(&*compiler);
        if trials.iter().any(|trial| trial.compiler.name == build.name) {
            continue;
        }
        let outcome = match inquiry.verdict(&*compiler, inquiry.source)? {
            Some(Verdict::Pass) => Outcome::Passes,
            Some(Verdict::Fail(failure)) if inquiry.is_the_same(&failure) => Outcome::Fails,
            // Some other bug that gets in first says nothing of this one.
            _ => Outcome::CouldNotRun,
        };
        trials.push(Trial { compiler: build, outcome });
    }
    trials.sort_by(|a, b| a.compiler.cmp(&b.compiler));
    Ok(trials)
}

/// Older releases know no new architecture. So they get the usual one, if the bug shows there too.
fn arch_to_try(inquiry: &Inquiry) -> Result<Arch, Error> {
    let (description, usual) = (inquiry.compiler.description(), Arch::default());
    if description.arch != usual
        && let Some(compiler) = like_the_accused(inquiry, &description.spec, &usual)?
        && inquiry.recurs(&*compiler, inquiry.source)?
    {
        return Ok(usual);
    }
    Ok(description.arch.clone())
}

/// The words of each spec to try.
fn relatives(inquiry: &Inquiry) -> Vec<Vec<String>> {
    let description = inquiry.compiler.description();
    let words = shlex::split(&description.spec).unwrap_or_default();
    let at_level = |level: Option<&str>| {
        let is_level = |word: &str| word == "-G" || (word.starts_with("-O") && word.len() <= 3);
        let others = words.iter().map(String::as_str).filter(|word| !is_level(word));
        others.chain(level).map(str::to_owned).collect()
    };
    let (mut specs, kinds): (Vec<Vec<String>>, _) = match Outside::of(inquiry.compiler) {
        None => (LEVELS.map(Some).map(at_level).into(), vec![]),
        Some(_) if description.family == Family::Nvcc => {
            ([None, Some("-G")].map(at_level).into(), vec![Kind::Nvcc, Kind::Nvrtc])
        }
        Some(llvm) => (LEVELS.map(Some).map(at_level).into(), vec![llvm.compiler.tool().kind]),
    };
    let releases = kinds.into_iter().flat_map(|kind| inquiry.toolchains.find_all(kind));
    specs.extend(releases.map(|tool| [&[tool.name()], &words[1..]].concat()));
    specs
}

/// The compiler of `spec`, for the same language and headers.
fn like_the_accused(
    inquiry: &Inquiry,
    spec: &str,
    arch: &Arch,
) -> Result<Option<Box<dyn Compiler>>, Error> {
    let setup = Setup { arch: arch.clone(), ..Setup::default() };
    let Some(accused) = Outside::of(inquiry.compiler) else {
        return Ok(tolerate(setup.compiler(inquiry.toolchains, spec))?);
    };
    Ok(tolerate(inquiry.toolchains.compiler(spec))?.map(|compiler| {
        let mut compiler = Outside::new(compiler, &setup);
        compiler.options = Options { arch: arch.clone(), ..accused.options.clone() };
        Box::new(compiler) as _
    }))
}
