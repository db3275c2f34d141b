//! What every build is given to do: one launch, or all that a `main()` did.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_simulator::{self as simulator, LoggedAccess, Options};

use crate::outcome::{Outcome, Output, Results};
use crate::recording::{Recording, Step};
use crate::workshop::{Build, Built};

#[derive(Clone)]
pub enum Workload {
    Launch(Launch),
    Recording(Arc<Recording>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// An unoptimized build looks for faults of the source, so garbage counts wherever it shows.
    Checking,
    /// The same build runs on past garbage, to see whether another thread was yet to write it.
    SeekingRaces,
    /// A build is compared with others. Garbage counts only if it changes a result.
    Comparing,
    /// The PTX is itself the program, and may have been optimized.
    Simulating,
}

impl Workload {
    /// For a file with no kernel to run.
    pub fn nothing() -> Self {
        Self::Recording(Arc::default())
    }

    pub fn is_nothing(&self) -> bool {
        self.launch_count() == 0
    }

    pub fn launch_count(&self) -> usize {
        match self {
            Self::Launch(_) => 1,
            Self::Recording(recording) => {
                recording.steps.iter().filter(|it| matches!(it, Step::Launch(_))).count()
            }
        }
    }

    pub fn run(&self, built: &Built, purpose: Purpose, work: u64) -> Outcome {
        match built {
            Ok(build) => self.run_logging(build, purpose, work, &mut |_| {}),
            Err(failure) => failure.clone(),
        }
    }

    /// Hands `on_launch` what each launch has logged.
    pub fn run_logging(
        &self,
        build: &Build,
        purpose: Purpose,
        work: u64,
        on_launch: &mut dyn FnMut(&[LoggedAccess]),
    ) -> Outcome {
        let results = match self {
            Self::Launch(launch) => run_launch(launch, build, purpose, work, on_launch),
            Self::Recording(recording) => recording.replay(&build.module, purpose, work, on_launch),
        };
        results.map_or_else(|ending| ending, |results| finished(results, build))
    }

    pub fn launch(&self) -> Option<&Launch> {
        match self {
            Self::Launch(launch) => Some(launch),
            Self::Recording(_) => None,
        }
    }

    /// Whether a kernel is given two pointers into one allocation.
    pub fn shares_an_allocation(&self) -> bool {
        match self {
            Self::Launch(launch) => {
                launch.args.iter().any(|arg| matches!(arg, Arg::Pointer { .. }))
            }
            Self::Recording(recording) => recording.shares_an_allocation,
        }
    }
}

impl Purpose {
    pub fn options(self, work: u64) -> Options {
        let strict_loads = matches!(self, Self::Checking | Self::SeekingRaces);
        let lenient_steering = matches!(self, Self::Comparing | Self::SeekingRaces);
        Options { work, steps: work / 8, strict_loads, lenient_steering, ..Options::default() }
    }
}

/// Atomics that several threads use matter only if the code looks at who came first.
pub fn finished(mut results: Results, build: &Build) -> Outcome {
    results.depends_on_order = results.has_run(|opcode| opcode.starts_with("activemask"))
        || results.depends_on_order && uses_order_of_atomics(&build.ptx);
    Outcome::Finished(results.into())
}

fn run_launch(
    launch: &Launch,
    build: &Build,
    purpose: Purpose,
    work: u64,
    on_launch: &mut dyn FnMut(&[LoggedAccess]),
) -> Result<Results, Outcome> {
    // We compare the values ourselves. The simulator needs to know only where garbage is allowed.
    let mut launch = launch.clone();
    for arg in &mut launch.args {
        match arg {
            Arg::Buffer(buffer) if purpose == Purpose::Comparing => {
                buffer.expect = vec![Expected::Any; buffer.data.len() / buffer.element.size()];
            }
            Arg::Buffer(buffer) if !buffer.expect.contains(&Expected::Any) => buffer.expect.clear(),
            _ => {}
        }
    }
    let run = simulator::run(&build.module, &launch, &purpose.options(work));
    let run = run.map_err(|error| Outcome::Misfit(error.to_string()))?;
    on_launch(&run.accesses);
    let mut results = Results::default();
    results.add_launch(&build.module, &run);
    let mut buffers = Outcome::of_launch(run.outcome)?;
    for (arg, buffer) in launch.buffers() {
        let size = buffer.element.size();
        let unsettled = run.unsettled.iter().filter(|part| part.arg == arg);
        results.outputs.push(Output {
            name: format!("arg{arg}"),
            element: Some(buffer.element),
            bytes: std::mem::take(&mut buffers[arg]),
            doubts: unsettled
                .map(|it| (it.elements.start * size..it.elements.end * size, it.why))
                .collect(),
        });
    }
    Ok(results)
}

/// Whether some atomic lets the first or the last thread win, or has its old value used.
fn uses_order_of_atomics(ptx: &str) -> bool {
    ptx.split("\n}").any(|function| {
        let mut mentions = FxHashMap::<&str, u32>::default();
        let names = function.split(|c: char| !c.is_alphanumeric() && c != '%' && c != '_');
        names.for_each(|name| *mentions.entry(name).or_default() += 1);
        let mut atomics = function.lines().filter_map(|line| line.split_once("atom."));
        atomics.any(|(_, instruction)| {
            let mut parts = instruction.split([' ', '\t', ',']).filter(|part| !part.is_empty());
            let (opcode, result) =
                (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            opcode.contains("exch") || opcode.contains("cas") || mentions.get(result) > Some(&1)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::uses_order_of_atomics;

    #[test]
    fn a_sum_does_not_depend_on_order_and_a_ticket_does() {
        let sum = "\tatom.global.add.u32 \t%r1, [%rd1], %r10;\n";
        assert!(!uses_order_of_atomics(&format!("{sum}}}\n\tmov.u32 %r1, 0;")));
        assert!(uses_order_of_atomics(&format!("{sum}\tst.global.u32 [%rd2], %r1;")));
        assert!(uses_order_of_atomics("\tatom.global.exch.b32 %r1, [%rd1], %r2;"));
    }
}
