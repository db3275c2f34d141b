//! Finds the part of a compiler that is at fault for a failure.
//!
//! Bisection finds the run of a pass with which the failure first shows. That is only a suspect: a
//! correct pass often makes the code that a faulty code generator trips over. So the IR from before
//! and after that run is lowered another way, and the pass is blamed only if its output is wrong
//! there too. What cannot be settled so is said to be *exposed by* the suspect.

mod builtin;
mod llvm;
mod native;
mod passes;
mod witness;

use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::Toolchains;

use crate::{Builtin, Compiler, Error, Failure, Family, Judge, Kind, Outside, Verdict};
pub use llvm::Llvm;
pub use passes::Pass;

/// A failure to be explained. The program may lie outside our subset.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub judge: &'a Judge,
    pub toolchains: &'a Toolchains,
    pub compiler: &'a dyn Compiler,
    /// It must be free of undefined behaviour.
    pub source: &'a str,
    /// With `expect`.
    pub launch: &'a Launch,
    /// What a right run takes, as in [`Judge::alone`].
    pub steps: u64,
    /// How `source` fails. Only its evidence counts.
    pub failure: &'a Failure,
    /// Whether the program may run as native code, outside the simulator.
    pub is_trusted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub stage: Stage,
    pub pass: Option<Pass>,
    /// If not, it only exposes the bug, which may lie after it.
    pub is_confirmed: bool,
    /// What the pass was given, if it works on LLVM IR.
    pub input: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    FrontEnd,
    Optimizer,
    CodeGenerator,
    /// ptxas.
    Assembler,
}

impl Inquiry<'_> {
    /// The part at fault, if anything can be said.
    pub fn culprit(&self) -> Result<Option<Culprit>, Error> {
        if self.failure.ptxas_level.is_some() {
            return Ok(Some(Culprit::stage(Stage::Assembler, true)));
        }
        if let Some(compiler) = Builtin::of(self.compiler) {
            return builtin::culprit(self, compiler);
        }
        match Outside::of(self.compiler) {
            Some(nvidia) if nvidia.description().family == Family::Nvcc => self.by_level(nvidia),
            Some(compiler) => Llvm::new(self, compiler).culprit(),
            None => Ok(None),
        }
    }

    /// The name of the pass that bisection alone points to, which costs about a dozen compiles. A
    /// failure to compile has none, since its message tells more.
    pub fn suspect(&self) -> Result<Option<String>, Error> {
        if !shows_when_run(self.failure) || self.failure.ptxas_level.is_some() {
            return Ok(None);
        }
        if let Some(compiler) = Builtin::of(self.compiler) {
            let culprit = builtin::culprit(self, compiler)?;
            return Ok(culprit.map(|it| it.pass.map_or(NO_PASS.to_owned(), |pass| pass.name)));
        }
        match Outside::of(self.compiler) {
            Some(clang) if clang.description().family == Family::Clang => {
                Llvm::new(self, clang).suspect()
            }
            _ => Ok(None),
        }
    }

    /// What another compiler makes of `text`, which stands for the same program. `None` if that
    /// compiler does not work at all.
    pub fn verdict(&self, compiler: &dyn Compiler, text: &str) -> Result<Option<Verdict>, Error> {
        tolerate(self.judge.alone(compiler, text, self.launch, self.steps, self.failure.scrutiny()))
    }

    /// Whether `text` fails under `compiler` as the source does.
    pub fn recurs(&self, compiler: &dyn Compiler, text: &str) -> Result<bool, Error> {
        let failure = self.verdict(compiler, text)?.and_then(Verdict::failure);
        Ok(failure.is_some_and(|failure| self.is_the_same(&failure)))
    }

    /// One miscompilation can be a wrong result, a bad access or a hang, as the code around it
    /// changes.
    pub fn is_the_same(&self, failure: &Failure) -> bool {
        match shows_when_run(self.failure) {
            true => shows_when_run(failure),
            false => failure.is_like(self.failure),
        }
    }

    /// NVIDIA's compilers cannot be bisected, but `-G` turns their optimizer off.
    fn by_level(&self, compiler: &Outside) -> Result<Option<Culprit>, Error> {
        let verdict = self.verdict(&compiler.with_flags(["-G"]), self.source)?;
        Ok(matches!(verdict, Some(Verdict::Pass)).then(|| Culprit::stage(Stage::Optimizer, false)))
    }
}

impl Culprit {
    fn stage(stage: Stage, is_confirmed: bool) -> Self {
        Self { stage, pass: None, is_confirmed, input: None }
    }
}

/// The suspect for a failure that needs no optional pass.
const NO_PASS: &str = "no pass";

/// Whether the compiler's output looks fine until it is run.
pub fn shows_when_run(failure: &Failure) -> bool {
    matches!(failure.kind(), Kind::WrongResult | Kind::BadAccess | Kind::Hang)
}

/// A tool that is missing or broken has no opinion. Only an interrupt ends an inquiry.
pub fn tolerate<T>(result: Result<T, impl Into<Error>>) -> Result<Option<T>, Error> {
    match result.map_err(Into::into) {
        Err(error) if error.is_cancellation() => Err(error),
        result => Ok(result.ok()),
    }
}

/// A limit in `1..=runs` that fails while the one before it does not, given that 0 does not fail.
fn bisect(
    runs: usize,
    mut fails: impl FnMut(usize) -> Result<bool, Error>,
) -> Result<Option<usize>, Error> {
    let (mut good, mut bad) = (0, runs + 1);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if fails(middle)? { bad = middle } else { good = middle }
    }
    Ok((bad <= runs).then_some(bad))
}

#[cfg(test)]
mod tests {
    use super::bisect;

    #[test]
    fn bisection_finds_the_first_failure_or_none() {
        for runs in 0..20 {
            for first in 1..=runs + 1 {
                let found = bisect(runs, |limit| Ok(limit >= first)).unwrap();
                assert_eq!(found, (first <= runs).then_some(first));
            }
        }
    }
}
