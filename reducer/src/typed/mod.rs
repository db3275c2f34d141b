//! Reduction on the typed tree.

mod data;
mod draft;
mod finish;
mod mend;
mod names;
mod passes;
mod size;
mod survey;
mod sweep;
mod syntax;
mod value;
mod visit;

use warpsmith_kernel::Case;
use warpsmith_kernel::launch::Arg;
use warpsmith_reference::{DEFAULT_MAX_STEPS, Outcome, run_with};

use crate::search::{Candidate, Search, Until};
use crate::{Answer, Clue, Predicate, ReduceError, Reduced, Stop};
use draft::{Draft, Rules};
use passes::Stage;
use survey::Survey;

/// Shrinks `case` while `predicate` says that it fails, and shows `on_best` each step.
///
/// The launch of each candidate expects what the reference computes. Once a [`Clue`] has named a
/// wrong element, only its buffer has expectations, so that no other wrong value can take its
/// place. What `on_best` sees and what is returned has them all.
pub fn reduce_case(
    case: &Case,
    predicate: &mut dyn Predicate<Case>,
    on_best: &mut dyn FnMut(&Case),
) -> Result<Reduced<Case>, ReduceError> {
    let (mut original, clue, rules) = check_predicate(case, predicate)?;
    let complete = |case: &Case| with_expectations(case).expect("every step is defined").0;
    on_best(&original);
    if let Clue::Element { arg: watched, .. } = clue {
        for (number, arg) in original.launch.args.iter_mut().enumerate() {
            if let (Arg::Buffer(buffer), true) = (arg, number != watched) {
                buffer.expect.clear();
            }
        }
    }
    let mut on_best = |case: &Case| on_best(&complete(case));
    let source = original.program.to_string();
    let mut search = Search::new(size::measure(original, &source), clue, predicate, &mut on_best);
    let is_complete = search.run(|search| shrink(search, rules)).is_ok();
    Ok(Reduced { best: complete(&search.best().subject), is_complete })
}

fn shrink(search: &mut Search<Case>, rules: Rules) -> Result<(), Stop> {
    for stage in passes::OPENING {
        while run(search, stage, rules)? {}
    }
    loop {
        cycle(search, rules)?;
        if !run(search, &passes::DATA, rules)? {
            return Ok(());
        }
        while run(search, &passes::DATA, rules)? {}
    }
}

/// Returns whether any edit of `stage` worked.
fn run(search: &mut Search<Case>, stage: &Stage, rules: Rules) -> Result<bool, Stop> {
    let survey = Survey::new(&search.best().subject, search.clue(), rules);
    let edits = stage.propose(&survey);
    search.round(survey.draft, &edits, Until::Outdated)
}

fn cycle(search: &mut Search<Case>, rules: Rules) -> Result<(), Stop> {
    // Large cuts are tried again whenever they work or much has changed, and at the end.
    let (mut stage, mut idle) = (0, 0);
    while idle < passes::CYCLE.len() {
        let before = search.best().size.tokens;
        idle = if run(search, &passes::CYCLE[stage], rules)? { 0 } else { idle + 1 };
        let has_shrunk = search.best().size.tokens * 5 < before * 4;
        let is_last = stage + 1 == passes::CYCLE.len();
        stage = match (has_shrunk, is_last) {
            (false, false) => stage + 1,
            (false, true) if idle == 0 => stage,
            _ => 0,
        };
    }
    Ok(())
}

/// Returns the case to start from, which has canonical names unless the failure needs its own.
fn check_predicate(
    case: &Case,
    predicate: &mut dyn Predicate<Case>,
) -> Result<(Case, Clue, Rules), ReduceError> {
    let (original, steps) = with_expectations(case)?;
    let mut rules = Rules {
        // Room for a loop whose bounds an edit has moved, and a quick end for one that it broke.
        max_steps: steps.saturating_mul(2).saturating_add(2000).min(DEFAULT_MAX_STEPS),
        unspecified: finish::count_unspecified(&original),
        open_ended: finish::count_open_ended(&original.program),
        renames: true,
        watches: false,
    };
    let draft = Survey::new(&original, Clue::None, rules).draft;
    let renamed = draft.candidate().map_or_else(|| original.clone(), |each| each.subject);
    let empty = emptied(draft).expect("a kernel that does nothing is defined").subject;
    let mut answers = predicate.test(&[&empty, &renamed])?;
    if answers[0] != Answer::Differs {
        return Err(ReduceError::AcceptsEmpty);
    }
    let mut start = renamed;
    if answers[1] == Answer::Differs {
        (answers, start, rules.renames) = (predicate.test(&[&original])?, original, false);
    }
    let Some(&Answer::Fails(clue)) = answers.last() else {
        return Err(ReduceError::RejectsOriginal);
    };
    rules.watches = matches!(clue, Clue::Element { .. });
    Ok((start, clue, rules))
}

fn emptied(mut draft: Draft) -> Option<Candidate<Case>> {
    draft.program[draft.kernel].body.clear();
    draft.pinned.clear();
    draft.sweep();
    draft.candidate()
}

/// The case with all that the reference expects of it, and the steps that it takes.
fn with_expectations(case: &Case) -> Result<(Case, u64), ReduceError> {
    match run_with(&case.program, &case.launch, DEFAULT_MAX_STEPS, None)? {
        Outcome::Finished(results) => {
            let mut case = case.clone();
            results.write_expectations(&mut case.launch);
            Ok((case, results.steps))
        }
        Outcome::Undefined(violation) => Err(ReduceError::Undefined(violation)),
        Outcome::Inconclusive(reason) => Err(ReduceError::Inconclusive(reason)),
    }
}
