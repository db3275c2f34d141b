//! Reduces a failure, with the judge or a user's script as the predicate.

mod builds;
mod file;
mod folder;
mod judged;
mod one_by_one;
mod script;
mod text;

use warpsmith_judge::Compiler;
use warpsmith_kernel::Case;
use warpsmith_reducer::{ReduceError, reduce_case};

use crate::investigation::Exhibit;
use crate::{Error, Lab};
pub use file::{Format, Input, Refusal, Summary, reduce_file};
pub use folder::Folder;
use judged::Judged;
pub use script::Script;
pub use text::reduce_guarded;

/// The smallest case found that fails as `exhibit` does.
pub fn reduce(lab: &Lab, compiler: &dyn Compiler, exhibit: &Exhibit) -> Result<Case, Error> {
    Ok(reduce_showing(lab, compiler, exhibit, &mut |_| {})?.0)
}

/// Also returns the number of compiles.
fn reduce_showing(
    lab: &Lab,
    compiler: &dyn Compiler,
    exhibit: &Exhibit,
    on_best: &mut dyn FnMut(&Case),
) -> Result<(Case, u64), Error> {
    let original = &exhibit.subject.case;
    let mut predicate = Judged::new(lab, compiler, &exhibit.failure)?;
    let reduced = reduce_case(original, &mut predicate, on_best);
    let calls = predicate.finish()?;
    let best = match reduced {
        Ok(reduced) => reduced.best,
        // The failure comes and goes, needs the very text that it was found in, or needs no
        // kernel. The check that follows every reduction tells which.
        Err(ReduceError::RejectsOriginal | ReduceError::AcceptsEmpty) => original.clone(),
        Err(error) => unreachable!("an exhibit is defined, and only an error stops us: {error}"),
    };
    Ok((best, calls))
}
