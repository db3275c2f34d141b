//! Failures that need no kernel to run.

use warpsmith_judge::{Compiler, Scrutiny, Verdict};
use warpsmith_kernel::launch::Launch;

use crate::{Error, Lab};

pub fn build(
    lab: &Lab,
    compiler: &dyn Compiler,
    source: &str,
    scrutiny: Scrutiny,
) -> Result<Verdict, Error> {
    Ok(lab.judge.build(compiler, source, scrutiny)?)
}

pub fn single_thread() -> Launch {
    Launch { kernel: None, grid: [1; 3], block: [1; 3], shared: 0, args: Vec::new() }
}
