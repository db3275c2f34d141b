//! What a run hands back.

mod sanitized;
mod violation;

use std::fmt;
use std::ops::Range;

use thiserror::Error;
use warpsmith_kernel::launch::Buffers;

pub use sanitized::{Precondition, Sanitized};
pub use violation::{Fault, MemoryAccess, Related, Role, Undefined, Use, Violation, ViolationKind};

/// The result of one launch. On a [`Device`](crate::Device) the buffers stay there, and `T` is `()`.
#[derive(Clone, Debug)]
pub struct Run<T = Buffers> {
    pub outcome: Outcome<T>,
    pub statistics: Statistics,
    /// The opcodes that were executed, with their suffixes.
    pub opcodes: Opcodes,
    /// What the kernel printed.
    pub output: Vec<u8>,
    /// Where in that each call of `printf` ends.
    pub print_ends: Vec<usize>,
    /// The parts of the finished buffers that may differ on hardware without anyone being at fault.
    pub unsettled: Vec<Unsettled>,
    /// The first approximate value that decided a branch or an address. All results hang on it.
    pub steered_by: Option<Place>,
    /// Races between stores of one and the same value, which do no harm: one for each instruction.
    pub benign_races: Vec<Violation>,
    /// What instrumented code has logged, in the order in which it ran.
    pub accesses: Vec<LoggedAccess>,
    /// The steps of the thread that [`Options::trace`](crate::Options::trace) names.
    pub trace: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<T = Buffers> {
    Finished(T),
    /// A check fired.
    Undefined(Violation),
    /// The run proves nothing.
    Inconclusive(Reason),
}

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Reason {
    #[error("{thread} used up its budget of {steps} instructions at {place}")]
    StepBudget { steps: u64, place: Place, thread: Thread },
    #[error("the simulator does not model this use of `{opcode}` at {place}")]
    Unsupported { opcode: String, place: Place },
    /// `others` are the other functions that the file calls and does not define.
    #[error("`{name}` is used at {place}, but this file does not define it{}", nor(.others))]
    External { name: String, others: Vec<String>, place: Place },
    /// `suspected` is the check that fired in a thread which that result had steered.
    #[error(
        "the outcome hangs on the approximate result of {place}, which hardware may round otherwise"
    )]
    Inexact { place: Place, suspected: Option<Box<Violation>> },
    #[error("the run passed the simulator's limit on {what} at {place}")]
    Limit { what: &'static str, place: Place },
}

impl Reason {
    pub fn place(&self) -> &Place {
        match self {
            Self::StepBudget { place, .. }
            | Self::Unsupported { place, .. }
            | Self::External { place, .. }
            | Self::Inexact { place, .. }
            | Self::Limit { place, .. } => place,
        }
    }
}

fn nor(names: &[String]) -> String {
    names.iter().map(|name| format!(", nor `{name}`")).collect()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Instructions executed, counted once for each thread.
    pub thread_instructions: u64,
    /// Instructions executed, counted once for all lanes that ran one together.
    pub warp_instructions: u64,
    /// The most instructions that one thread executed, which is what the step budget limits.
    pub longest_thread: u64,
    /// Whether two threads used an atomic on one place, so that their order may matter.
    pub has_contended_atomics: bool,
}

/// A set of the opcodes of one module.
#[derive(Clone, Debug, Default)]
pub struct Opcodes(pub(crate) Vec<bool>);

impl Opcodes {
    /// `module` must be the one that was run.
    pub fn names<'a>(&self, module: &'a crate::Module) -> impl Iterator<Item = &'a str> {
        let executed = module.forms.iter().zip(&self.0).filter(|&(_, &executed)| executed);
        executed.map(|(form, _)| &**form).filter(|form| !form.is_empty())
    }
}

/// Elements of a buffer that have no single right value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsettled {
    pub arg: usize,
    pub elements: Range<usize>,
    pub why: Doubt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Computed from the result of an `.approx` instruction, or from a timer.
    Inexact,
    /// Never written, or copied from storage that was never written, as padding is.
    Undefined,
}

/// An instruction in the PTX, and in the source if `.loc` directives say where.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub ptx_line: u32,
    /// The demangled name.
    pub function: String,
    pub source: Option<SourceLine>,
    /// The calls that `source` was inlined into, innermost first.
    pub inlined_at: Vec<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Thread {
    /// `blockIdx`
    pub block: [u32; 3],
    /// `threadIdx`
    pub thread: [u32; 3],
}

/// One thread's call of `__warpsmith_access`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoggedAccess {
    /// A generic address, and the space that it lies in.
    pub address: u64,
    pub space: crate::Space,
    pub bytes: u32,
    /// Whether it starts at a byte of a local that is not yet written.
    pub is_unwritten: bool,
    /// Whatever number the code passed.
    pub site: u32,
    pub thread: Thread,
}

/// One instruction as the traced thread ran it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub ptx_line: u32,
    /// False if its guard was false.
    pub executed: bool,
    /// The generic address that it accessed.
    pub address: Option<u64>,
    /// What it computed, loaded or stored.
    pub values: Vec<TracedValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TracedValue {
    pub width: u32,
    pub bits: u64,
    /// The bits that are undefined.
    pub undefined: u64,
    pub inexact: bool,
}

/// How an element of a buffer got its final value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The last store to the element.
    pub store: Place,
    pub thread: Thread,
    /// The PTX lines whose results flowed into that store within its thread, in rising order.
    pub lines: Vec<u32>,
    /// The opcodes on those lines, sorted.
    pub opcodes: Vec<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PTX line {} in `{}`", self.ptx_line, self.function)?;
        match (&self.source, self.inlined_at.last()) {
            (Some(source), Some(outermost)) => write!(f, " ({source}, inlined at {outermost})"),
            (Some(source), None) => write!(f, " ({source})"),
            (None, _) => Ok(()),
        }
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ([x, y, z], [bx, by, bz]) = (self.thread, self.block);
        write!(f, "thread ({x}, {y}, {z}) of block ({bx}, {by}, {bz})")
    }
}
