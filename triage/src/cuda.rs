//! The way of a CUDA file: find out how it is started, check the source, then try the compilers.

use std::sync::Arc;

use warpsmith_judge::{Subject, Unfit};
use warpsmith_kernel::launch::Launch;
use warpsmith_reference as reference;

use crate::check::{Check, Checker, Starter};
use crate::compare::Leeway;
use crate::contender::Contender;
use crate::diagnosis::Diagnosis;
use crate::outcome::{Outcome, Results};
use crate::report::{Mark, Report, Verdict};
use crate::source::words;
use crate::trial::{Footing, Trial};
use crate::workload::Workload;
use crate::workshop::Workshop;
use crate::{Error, guess, host};

const LIBRARY_MATH: &str = "functions such as `expf` and `sin` are accurate only to a few bits of the last place, \
    and a compiler may compute or rewrite them itself";

pub fn examine(workshop: &Workshop, launch: Option<&Launch>) -> Result<Report, Error> {
    let tools = workshop.tools;
    let mut contenders = Contender::requested(tools)?;
    // `builtin` knows only the subset. Unless it was asked for, its refusal is no news.
    if tools.request.specs.is_empty() && contenders.len() > 1 {
        contenders.retain(|it| it.outside().is_some() || workshop.build(it).is_ok());
    }
    let case = Case { workshop, contenders: &contenders };
    match launch {
        Some(launch) => case.launched(launch),
        None if tools.source.has_main() => case.whole_program(),
        None => {
            let (checker, built) =
                rayon::join(|| case.checker(), || workshop.build_all(&contenders));
            built?;
            match checker {
                Some(checker) => {
                    let guessed =
                        guess::examine(workshop, &checker, |launch| case.launched(launch))?;
                    Ok(guessed.unwrap_or_else(|why| case.unstarted(&why)))
                }
                None => Ok(case.unstarted("no build of the file can be run")),
            }
        }
    }
}

pub fn launched(
    workshop: &Workshop,
    contenders: &[Contender],
    launch: &Launch,
) -> Result<Report, Error> {
    Case { workshop, contenders }.launched(launch)
}

#[derive(Clone, Copy)]
struct Case<'a> {
    workshop: &'a Workshop<'a>,
    contenders: &'a [Contender],
}

impl Case<'_> {
    fn launched(self, launch: &Launch) -> Result<Report, Error> {
        let source = &self.workshop.tools.source;
        let trial = |footing| {
            Trial::new(self.workshop, self.contenders, Workload::Launch(launch.clone()), footing)
        };
        let mut suspicion = None;
        match self.reference(launch) {
            Some(Ok(subject)) => {
                self.workshop.build_all(self.contenders)?;
                let right = Results::stated_by(&subject.case.launch).unwrap_or_default();
                return Ok(trial(Footing::Reference(Arc::new(Results {
                    is_stated: true,
                    ..right
                })))
                .hold());
            }
            Some(Err(Unfit::Undefined(violation))) => {
                let diagnosis = Diagnosis::of_reference(&violation, launch, source);
                if !may_be_harmless(&violation, self.workshop.text) {
                    self.workshop.build_all(self.contenders)?;
                    return Ok(trial(Footing::Checked).blame_the_source(diagnosis));
                }
                suspicion = Some(diagnosis);
            }
            _ => {}
        }
        let (checker, built) =
            rayon::join(|| self.checker(), || self.workshop.build_all(self.contenders));
        built?;
        let Some(checker) = checker else {
            return Ok(trial(Footing::Open(
                "no compiler's build of the source could be checked".to_owned(),
            ))
            .hold());
        };
        self.checked(
            Check::run(self.workshop, checker, &Starter::Launch(launch.clone()))?,
            suspicion,
        )
    }

    fn whole_program(self) -> Result<Report, Error> {
        let devices =
            || rayon::join(|| self.checker(), || self.workshop.build_all(self.contenders));
        let (program, (checker, built)) =
            rayon::join(|| host::Program::build(self.workshop), devices);
        built?;
        match (program?, checker) {
            (Ok(program), Some(checker)) => {
                self.checked(Check::run(self.workshop, checker, &Starter::Main(program))?, None)
            }
            (Err(why), _) => {
                Ok(self.unstarted(&format!("{why}. A launch file would start a kernel without it")))
            }
            (_, None) => Ok(self.unstarted("no build of the file can be run")),
        }
    }

    fn checked(self, check: Check, suspicion: Option<Diagnosis>) -> Result<Report, Error> {
        let source = &self.workshop.tools.source;
        let footing = check.gap().map_or(Footing::Checked, Footing::Open);
        let Check { checker, session, .. } = check;
        if let Outcome::Misfit(why) = session.outcome {
            return Err(Error::Launch { file: source.name.clone(), why });
        }
        let mut trial = Trial::new(self.workshop, self.contenders, session.workload, footing);
        let facts = &checker.build.facts;
        let results = session.outcome.results();
        trial.leeway = Leeway {
            floats: facts.calls_inexact_functions.then_some(LIBRARY_MATH),
            has_padding: facts.copies_padding,
            stores_padding: facts.copies_padding && results.is_some_and(|it| it.has_garbage()),
            compares_zeros: facts.takes_float_extremes,
        };
        let benign_races = results.map_or(&[][..], |results| &results.benign_races);
        let mut notes = session.notes;
        for race in benign_races {
            // `builtin` has no line table, but then the reference has met the same race.
            let marks = Diagnosis::of_simulator(race, source).marks;
            let mark = marks.first().or(suspicion.as_ref().and_then(|it| it.marks.first()));
            notes.extend(mark.map(|Mark { file, line, .. }| {
                format!("several threads store the same value at {file}:{line}. That is a race, but a harmless one")
            }));
        }
        let suspicion = suspicion.filter(|it| it.kind != "data-race" || benign_races.is_empty());

        let mut report = match (session.diagnosis, suspicion) {
            // The reference stops at the first fault, which is the cause.
            (Some(seen), Some(first)) if seen.kind == first.kind || seen.marks.is_empty() => {
                trial.blame_the_source(first)
            }
            (Some(diagnosis), _) => trial.blame_the_source(diagnosis),
            (None, suspicion) => {
                (trial.checker, trial.suspicion) = (Some((checker, results.cloned())), suspicion);
                let report = trial.hold();
                let harmless =
                    trial.suspicion.filter(|_| report.verdict != Verdict::UndefinedBehaviour);
                notes.extend(harmless.map(|it| {
                    format!(
                        "strictly, this is undefined, though it changes no result here: {}",
                        it.summary()
                    )
                }));
                report
            }
        };
        report.notes.extend(notes);
        Ok(Report { output: session.output, ..report })
    }

    /// With no kernel to run, a compiler can still crash or emit invalid PTX.
    fn unstarted(self, why: &str) -> Report {
        Trial::new(
            self.workshop,
            self.contenders,
            Workload::nothing(),
            Footing::Open(why.to_owned()),
        )
        .hold()
    }

    fn checker(self) -> Option<Checker> {
        Checker::choose(self.workshop, self.contenders)
    }

    /// None if the flags could make the text mean something else than the reference takes it to.
    fn reference(self, launch: &Launch) -> Option<Result<Subject, Unfit>> {
        let (tools, text) = (self.workshop.tools, self.workshop.text);
        let matters = |flag: &String| match flag.strip_prefix("-D") {
            Some(definition) => words(text).any(|word| Some(word) == words(definition).next()),
            None => flag.starts_with("-std=") && !flag.ends_with("17"),
        };
        let is_plain = !tools.request.flags.iter().chain(&tools.inherited).any(matters);
        is_plain.then(|| Subject::parse(text, launch.clone()))
    }
}

/// The reference refuses some things that working kernels do all the time: storing one value from
/// many threads, forming a pointer that is never followed, and passing garbage on to drop it.
fn may_be_harmless(violation: &reference::Violation, text: &str) -> bool {
    let (before, at) = text.split_at(text.floor_char_boundary(violation.pos.0 as usize));
    let operand = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').trim_end();
    let takes_address =
        operand.strip_suffix('&').is_some_and(|it| it.trim_end().ends_with(['=', '(', ',']));
    match violation.fault.kind() {
        "out-of-bounds" => at.starts_with(['+', '-', '&']) || takes_address,
        // `__float2int_rn` and its kin saturate.
        "float-cast-overflow" => {
            at.starts_with("__")
                || operand.len() < before.len() && before[operand.len()..].contains("__")
        }
        kind => {
            ["data-race", "uninitialized", "bad-warp-mask", "unrelated-pointers"].contains(&kind)
        }
    }
}
