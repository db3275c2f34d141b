//! A case whose right results are known, so that a compiler can be held to them.

use rustc_hash::FxHashSet;
use warpsmith_kernel::launch::Launch;
use warpsmith_kernel::{Case, ParseError, Stmt, parse};

use crate::{LaunchError, Mask, Observer, Outcome, Reason, Violation, run, run_with};

/// A case that the reference has run to its end, with the results in `expect`.
#[derive(Clone, Debug)]
pub struct Subject {
    pub case: Case,
    /// What the reference needed. PTX that takes far more is taken to hang.
    pub steps: u64,
}

/// Why a program cannot be held against a compiler.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error(transparent)]
    OutsideSubset(#[from] ParseError),
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error("the kernel has undefined behaviour: {0}")]
    Undefined(Violation),
    #[error(transparent)]
    Inconclusive(Reason),
}

impl Subject {
    /// Runs `case` on the reference, and replaces any `expect` with its results.
    pub fn new(mut case: Case) -> Result<Self, Unfit> {
        match run(&case.program, &case.launch)? {
            Outcome::Finished(results) => {
                results.write_expectations(&mut case.launch);
                Ok(Self { case, steps: results.steps })
            }
            Outcome::Undefined(violation) => Err(Unfit::Undefined(violation)),
            Outcome::Inconclusive(reason) => Err(Unfit::Inconclusive(reason)),
        }
    }

    pub fn parse(source: &str, launch: Launch) -> Result<Self, Unfit> {
        Self::new(Case { program: parse(source)?, launch })
    }

    /// How many of the program's statements run on some input, and how many it has.
    pub fn statements_run(&self) -> (usize, usize) {
        let (Case { program, launch }, mut reached, mut all) = (&self.case, Reached::default(), 0);
        run_with(program, launch, self.steps, Some(&mut reached)).expect("it has run before");
        let bodies = program.functions.iter().flat_map(|function| &function.body);
        bodies.for_each(|stmt| stmt.walk(&mut |_| all += 1));
        (reached.0.len(), all)
    }
}

#[derive(Default)]
struct Reached(FxHashSet<*const Stmt>);

impl Observer for Reached {
    fn statement(&mut self, stmt: &Stmt, _: &Mask) {
        self.0.insert(stmt);
    }
}
