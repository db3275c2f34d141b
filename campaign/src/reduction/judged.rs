//! The judge as the reducer's predicate.

use std::mem::discriminant;

use warpsmith_corpus::{Blame, Stage};
use warpsmith_judge::blame::shows_when_run;
use warpsmith_judge::{
    self as judge, Compiler, Evidence, Failure, Family, Kind, Metered, Outside, Scrutiny, Verdict,
};
use warpsmith_kernel::Case;
use warpsmith_kernel::launch::Launch;
use warpsmith_reducer::{Answer, Capacity, Clue, Predicate, Stop};
use warpsmith_reference::Outcome;
use warpsmith_simulator::{Fault, Thread, Use};

use crate::investigation::Exhibit;
use crate::{Error, Lab, evidence};

/// A second look starts a dozen processes or two. After this many, the best so far has to do.
const MAX_SECOND_LOOKS: u32 = 24;
/// A candidate counts as slow at this fraction of the time limit. Second looks wait for all of it.
const SLOW_FRACTION: u32 = 12;
const MAX_SECOND_LOOKS_IF_SLOW: u32 = 3;

pub struct Judged<'a> {
    lab: &'a Lab,
    compiler: &'a dyn Compiler,
    failure: &'a Failure,
    /// The same compiler, with less time if the failure is that it takes too long.
    metered: Metered,
    /// How many candidates share the next compile, if the failure is one of the whole file.
    group: usize,
    original: Option<Look>,
    second_looks_left: u32,
    error: Option<Error>,
}

/// What a second look has found out about one case.
struct Look {
    exhibit: Exhibit,
    /// Where bisection points.
    suspect: Option<String>,
    /// Filled in when it is first needed.
    blame: Option<Option<Blame>>,
}

impl<'a> Judged<'a> {
    pub fn new(
        lab: &'a Lab,
        compiler: &'a dyn Compiler,
        failure: &'a Failure,
    ) -> Result<Self, Error> {
        let is_slow = failure.kind() == Kind::CompileTimeout;
        let metered = Metered::new(match Outside::of(compiler).cloned() {
            Some(mut outside) => {
                outside.options.limits.time /= if is_slow { SLOW_FRACTION } else { 1 };
                Box::new(outside)
            }
            None => lab.compiler(&compiler.description().spec, &compiler.description().arch)?,
        });
        let second_looks_left = match compiler.description().family {
            _ if is_slow => MAX_SECOND_LOOKS_IF_SLOW,
            Family::Builtin => u32::MAX,
            Family::Clang | Family::Nvcc => MAX_SECOND_LOOKS,
        };
        let (group, original, error) = (1, None, None);
        Ok(Self { lab, compiler, failure, metered, group, original, second_looks_left, error })
    }

    /// How many compiles the candidates took, or the error that stopped the search.
    pub fn finish(self) -> Result<u64, Error> {
        self.error.map_or(Ok(self.metered.calls()), Err)
    }

    fn stop(&mut self, error: Error) -> Stop {
        self.error = Some(error);
        Stop
    }

    /// A wrong value stays one, and does not turn into a trap or a value that is undefined.
    fn is_the_failure(&self, failure: &Failure) -> bool {
        failure.is_like(self.failure)
            && discriminant(&failure.evidence) == discriminant(&self.failure.evidence)
    }

    /// For a failure at run time: one compile, and then each kernel runs by itself.
    fn run_all(&self, candidates: &[&Case]) -> Result<Vec<Answer>, Error> {
        let subjects: Vec<_> = candidates.iter().map(|case| subject(case)).collect();
        let subjects: Vec<_> = subjects.iter().collect();
        let verdicts =
            self.lab.judge.together(&self.metered, &subjects, self.failure.scrutiny())?;
        let answer = |(verdict, case): (Verdict, &&Case)| match verdict {
            Verdict::Fail(failure) if self.is_the_failure(&failure) => {
                Answer::Fails(clue(&failure, &case.launch))
            }
            _ => Answer::Differs,
        };
        Ok(verdicts.into_iter().zip(candidates).map(answer).collect())
    }

    /// For a failure of the whole file, a compile that works clears a group at once, and one that
    /// fails says little. So groups grow while they are cleared, and only one failure is sought.
    fn find_first(&mut self, candidates: &[&Case]) -> Result<Vec<Answer>, Error> {
        let mut answers = Vec::new();
        while answers.len() < candidates.len() {
            let rest = &candidates[answers.len()..];
            let group = &rest[..rest.len().min(self.group)];
            match self.build(group)? {
                Some(failure) if group.len() == 1 && failure.is_like(self.failure) => {
                    answers.push(Answer::Fails(Clue::None));
                    break;
                }
                Some(_) if group.len() > 1 => self.group = group.len().div_ceil(3),
                _ => {
                    answers.resize(answers.len() + group.len(), Answer::Differs);
                    // Slowness adds up, so slow candidates never share a compile.
                    if self.failure.kind() != Kind::CompileTimeout {
                        self.group += group.len();
                    }
                }
            }
        }
        Ok(answers)
    }

    /// How a file that holds all of `group` fails to build, if it does.
    fn build(&self, group: &[&Case]) -> Result<Option<Failure>, Error> {
        let mut source = String::new();
        for (number, case) in group.iter().enumerate() {
            let prefix = if group.len() == 1 { String::new() } else { format!("b{number}_") };
            case.program.print_prefixed(&prefix, &mut source);
        }
        Ok(self.lab.judge.build(&self.metered, &source, self.failure.scrutiny())?.failure())
    }

    /// Whether `reduced` fails in a file of its own, and through the same part of the compiler.
    fn second_look(&mut self, original: &Case, reduced: &Case) -> Result<bool, Error> {
        let (lab, compiler) = (self.lab, self.compiler);
        let Some(mut reduced) = self.look_at(reduced)? else { return Ok(false) };
        if !shows_when_run(self.failure) {
            return Ok(true);
        }
        if self.original.is_none() {
            self.original = self.look_at(original)?;
        }
        let Some(original) = &mut self.original else { return Ok(true) };
        if original.suspect.is_none() || original.suspect == reduced.suspect {
            return Ok(true);
        }
        // The pass that only exposes a bug changes as the kernel shrinks. The one at fault does not.
        Ok(original.guilty_pass(lab, compiler)? == reduced.guilty_pass(lab, compiler)?)
    }

    /// `None` if `case` does not fail alone.
    fn look_at(&self, case: &Case) -> Result<Option<Look>, Error> {
        let (subject, source) = (subject(case), case.program.to_string());
        let judge = &self.lab.judge;
        // A GPU must go on confirming the failure, or the reduced case would not be filed.
        let least = if judge.gpu().is_some() { Scrutiny::Sampled } else { Scrutiny::Never };
        let scrutiny = self.failure.scrutiny().max(least);
        let verdict = judge.alone(self.compiler, &source, &case.launch, subject.steps, scrutiny)?;
        let Some(failure) = verdict.failure().filter(|failure| failure.is_like(self.failure))
        else {
            return Ok(None);
        };
        let suspect = evidence::suspect(self.lab, self.compiler, &subject, &failure)?;
        Ok(Some(Look { exhibit: Exhibit { subject, failure }, suspect, blame: None }))
    }
}

impl Look {
    /// The optimizer's pass that is shown to be at fault, if one is.
    fn guilty_pass(&mut self, lab: &Lab, compiler: &dyn Compiler) -> Result<Option<&str>, Error> {
        if self.blame.is_none() {
            self.blame = Some(evidence::blame(lab, compiler, &self.exhibit)?);
        }
        let is_guilty = |blame: &&Blame| blame.is_confirmed && blame.stage == Stage::Optimizer;
        let blame = self.blame.iter().flatten().find(is_guilty);
        Ok(blame.and_then(|blame| blame.pass.as_deref()))
    }
}

impl Predicate<Case> for Judged<'_> {
    fn test(&mut self, candidates: &[&Case]) -> Result<Vec<Answer>, Stop> {
        let answers = match shows_when_run(self.failure) {
            true => self.run_all(candidates),
            false => self.find_first(candidates),
        };
        answers.map_err(|error| self.stop(error))
    }

    /// A full batch takes about as long to compile as the compiler takes to start.
    fn capacity(&self) -> Capacity {
        match self.compiler.description().family {
            Family::Builtin => Capacity { candidates: 32, tokens: 1500 },
            Family::Clang => Capacity { candidates: 128, tokens: 3500 },
            Family::Nvcc => Capacity { candidates: 256, tokens: 12_000 },
        }
    }

    fn is_same_bug(&mut self, original: &Case, reduced: &Case) -> Result<bool, Stop> {
        self.second_looks_left = self.second_looks_left.checked_sub(1).ok_or(Stop)?;
        self.second_look(original, reduced).map_err(|error| self.stop(error))
    }
}

/// It keeps the candidate's own expectations, which name the value that has to be wrong.
fn subject(case: &Case) -> judge::Subject {
    let Ok(Outcome::Finished(results)) = warpsmith_reference::run(&case.program, &case.launch)
    else {
        unreachable!("the reducer proposes only defined cases")
    };
    judge::Subject { case: case.clone(), steps: results.steps }
}

fn clue(failure: &Failure, launch: &Launch) -> Clue {
    match &failure.evidence {
        Evidence::WrongValues(wrong) => Clue::Element { arg: wrong[0].arg, index: wrong[0].index },
        Evidence::Violation(violation) => match violation.fault {
            Fault::UndefinedValue { used: Use::Element { arg, index }, .. } => {
                Clue::Element { arg, index }
            }
            _ => Clue::Thread(number_in_grid(violation.thread, launch)),
        },
        _ => Clue::None,
    }
}

fn number_in_grid(thread: Thread, launch: &Launch) -> u64 {
    let coordinates = thread.thread.into_iter().chain(thread.block);
    let lengths = launch.block.into_iter().chain(launch.grid);
    let axes: Vec<(u32, u32)> = coordinates.zip(lengths).collect();
    axes.iter().rfold(0, |outer, &(at, length)| outer * u64::from(length) + u64::from(at))
}
