//! The referee: runs a program of the subset and says what every correct compiler must produce.
//!
//! It reports all undefined behaviour that the subset can express, and also whatever C++ leaves
//! unspecified, such as a result that depends on the order of evaluation. It shares no arithmetic
//! with the simulator, and touches no files, clocks or processes.
//!
//! The threads of a block are *lanes*. Each node of the tree is evaluated once for all of them,
//! under a [`Mask`] of those that reach it. Lockstep is one legal schedule, and races are found by
//! ownership rather than by timing, so it hides none. Blocks run one after another.

mod arguments;
mod interpreter;
mod lanes;
mod memory;
mod outcome;
mod results;
mod stepper;
mod subject;

use warpsmith_kernel::launch::Launch;
use warpsmith_kernel::{Expr, Program, Stmt};

pub use arguments::LaunchError;
use interpreter::{Interpreter, Machine};
pub use lanes::{Lanes, Mask};
pub use outcome::{Access, Fault, Integer, Outcome, Reason, Thread, Violation};
pub use results::Results;
pub use stepper::{Checkpoint, Stepper};
pub use subject::{Subject, Unfit};

/// A few seconds' work for the widest block.
pub const DEFAULT_MAX_STEPS: u64 = 5_000_000;

/// Runs the launch, up to its first undefined behaviour.
pub fn run(program: &Program, launch: &Launch) -> Result<Outcome, LaunchError> {
    run_with(program, launch, DEFAULT_MAX_STEPS, None)
}

/// Like [`run`], with a budget of steps, each one node for one block, and with an observer.
pub fn run_with(
    program: &Program,
    launch: &Launch,
    max_steps: u64,
    observer: Option<&mut dyn Observer>,
) -> Result<Outcome, LaunchError> {
    let entry = arguments::bind(program, launch)?;
    let mut machine = Machine::new(launch, entry.buffers, max_steps);
    // The cast shortens the observer's lifetime to that of the machine.
    let observer = observer.map(|observer| observer as &mut dyn Observer);
    let mut interpreter = Interpreter::new(program, &mut machine, observer);
    for block in 0..launch.blocks() {
        interpreter.start_block(block, entry.kernel, &entry.arguments);
        interpreter.block(&program[entry.kernel].body);
        if let Some(violation) = interpreter.machine.violations.pop() {
            return Ok(match violation.fault {
                Fault::Unspecified(what) => Outcome::Inconclusive(Reason::Unspecified(what)),
                _ => Outcome::Undefined(violation),
            });
        }
        if let Some(reason) = interpreter.machine.gave_up {
            return Ok(Outcome::Inconclusive(reason));
        }
    }
    Ok(Outcome::Finished(Results::new(program, machine)))
}

/// Watches a run. Nodes are passed by reference into the program, so their addresses name them.
pub trait Observer {
    /// The threads in `lanes` are about to run `stmt`.
    fn statement(&mut self, _stmt: &Stmt, _lanes: &Mask) {}

    /// The threads in `lanes` have computed, or read, the number or the vector `expr`. An integer
    /// of up to 64 bits or a float has one part, a wider integer two, and a vector one for each lane.
    fn value(&mut self, _expr: &Expr, _parts: &[Lanes], _lanes: &Mask) {}
}
