//! What the judge can say about one kernel under one compiler.

use std::fmt;
use std::sync::Arc;

use warpsmith_kernel::launch::Difference;
use warpsmith_simulator::{Fault, Place, Reason, Use, Violation, ViolationKind};
use warpsmith_toolchains::{Crash, Obstacle, PtxasLevel, Ran, Stop, Unjudged};

use crate::Scrutiny;

#[derive(Clone, Debug)]
pub enum Verdict {
    Pass,
    Fail(Box<Failure>),
    Inconclusive(Doubt),
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub evidence: Evidence,
    /// The file that was compiled, which may hold a whole batch, and the kernel's name in it.
    pub source: Arc<str>,
    pub kernel: Option<String>,
    pub ptx: Option<Arc<str>>,
    /// Present if the PTX is right and ptxas is at fault: the first level at which it is.
    pub ptxas_level: Option<PtxasLevel>,
}

#[derive(Clone, Debug)]
pub enum Evidence {
    /// Every element that misses its `expect`.
    WrongValues(Vec<Difference>),
    /// One of the simulator's checks fired.
    Violation(Box<Violation>),
    /// A thread was still running here after so many instructions.
    Endless {
        steps: u64,
        place: Place,
    },
    /// The driver's name for what stopped the kernel on the GPU.
    GpuFault(String),
    GpuEndless,
    /// What ptxas said.
    InvalidPtx(String),
    Crash(Crash),
    Timeout,
    /// What the compiler said.
    Rejected(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    WrongResult,
    BadAccess,
    Hang,
    InvalidPtx,
    Crash,
    CompileTimeout,
    RejectsValid,
}

/// Why a run proves nothing.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Doubt {
    #[error("it cannot compile this: {0}")]
    CannotCompile(String),
    #[error("the compiler {0}")]
    Stopped(Stop),
    #[error("the simulator cannot read the PTX: {0}")]
    Unreadable(warpsmith_simulator::ParseError),
    #[error("the launch does not fit the PTX: {0}")]
    Launch(String),
    #[error(transparent)]
    Simulator(Box<Reason>),
    /// The simulator's rules may call a bit undefined that is not.
    #[error("unwritten bits seem to matter, but no garbage in them changed the results")]
    HarmlessGarbage,
    #[error(transparent)]
    Gpu(Obstacle),
    /// The GPU differs from the simulator, and both may be right.
    #[error("the GPU differs, but {0}")]
    Leeway(&'static str),
    #[error("the GPU agrees with the reference, so our simulator is the suspect; it says: {0}")]
    Suspect(Box<Evidence>),
    /// The generator, the printer, the parser or the reference is wrong.
    #[error("a bug in Warpsmith: the kernel does not read back as written: {0}")]
    Misprint(String),
}

impl Verdict {
    pub fn failure(self) -> Option<Failure> {
        match self {
            Self::Fail(failure) => Some(*failure),
            _ => None,
        }
    }
}

impl Kind {
    /// As files and JSON spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::WrongResult => "wrong-result",
            Self::BadAccess => "bad-access",
            Self::Hang => "hang",
            Self::InvalidPtx => "invalid-ptx",
            Self::Crash => "crash",
            Self::CompileTimeout => "compile-timeout",
            Self::RejectsValid => "rejects-valid",
        }
    }

    /// What a compiler has done if a check fires in its PTX for a defined source.
    pub fn of_violation(violation: &Violation) -> Self {
        use ViolationKind::*;
        match (&violation.fault, violation.kind()) {
            (Fault::UndefinedValue { used: Use::Address, .. }, _) => Self::BadAccess,
            (
                _,
                OutOfBounds | Misaligned | WrongSpace | WriteToReadOnly | UseAfterFree | BadFree,
            )
            | (_, NonCoherentWrite | DataRace | BadCall | BadBranch) => Self::BadAccess,
            (_, Deadlock | BarrierDivergence) => Self::Hang,
            _ => Self::WrongResult,
        }
    }
}

impl Failure {
    pub fn kind(&self) -> Kind {
        match &self.evidence {
            Evidence::WrongValues(_) => Kind::WrongResult,
            Evidence::Violation(violation) => Kind::of_violation(violation),
            Evidence::GpuFault(_) => Kind::BadAccess,
            Evidence::Endless { .. } | Evidence::GpuEndless => Kind::Hang,
            Evidence::InvalidPtx(_) => Kind::InvalidPtx,
            Evidence::Crash(_) => Kind::Crash,
            Evidence::Timeout => Kind::CompileTimeout,
            Evidence::Rejected(_) => Kind::RejectsValid,
        }
    }

    /// What stays the same from kernel to kernel about a failure to compile or to assemble.
    pub fn signature(&self) -> Option<String> {
        match &self.evidence {
            Evidence::Crash(crash) => Some(crash.signature.clone()),
            Evidence::InvalidPtx(message) | Evidence::Rejected(message) => Some(gist(message)),
            _ => None,
        }
    }

    /// Whether the signature says what went wrong, and not only where or that something did.
    pub fn has_specific_signature(&self) -> bool {
        match &self.evidence {
            Evidence::Crash(crash) => crash.states_cause(),
            _ => self.signature().is_some_and(|signature| !signature.contains("syntax")),
        }
    }

    /// The least scrutiny that can show this failure again.
    pub fn scrutiny(&self) -> Scrutiny {
        match &self.evidence {
            _ if self.ptxas_level.is_some() => Scrutiny::Sampled,
            // ptxas knows lines only while it parses.
            Evidence::InvalidPtx(message) if message.contains(", line ") => Scrutiny::Parse,
            Evidence::InvalidPtx(_) => Scrutiny::Always,
            _ => Scrutiny::Never,
        }
    }

    /// Whether both fail in the same way, as far as their symptoms tell.
    pub fn is_like(&self, other: &Self) -> bool {
        let check = |failure: &Self| match &failure.evidence {
            Evidence::Violation(violation) if failure.kind() != Kind::WrongResult => {
                Some(violation.kind())
            }
            _ => None,
        };
        self.kind() == other.kind()
            && self.ptxas_level == other.ptxas_level
            && check(self) == check(other)
            && self.signature() == other.signature()
    }
}

/// The first error in a tool's message, without places, numbers or quoted names but an
/// instruction's.
fn gist(message: &str) -> String {
    let is_error = |line: &&str| line.contains("error") || line.contains("fatal");
    let line = message.lines().find(is_error).or(message.lines().next()).unwrap_or_default();
    let text = line.split_once("error").or(line.split_once("fatal")).map_or(line, |(_, text)| text);
    // An aside that lists numbers would make no sense without them.
    let lists_numbers = |aside: &str| aside.ends_with(')') && aside.contains(char::is_numeric);
    let text = text.rsplit_once(" (").filter(|it| lists_numbers(it.1)).map_or(text, |it| it.0);
    let unquoted: Vec<&str> = text.split(['\'', '"']).step_by(2).collect();
    let words = unquoted.iter().flat_map(|part| part.split_whitespace());
    let is_plain = |word: &&str| *word != ":" && !word.contains(|c: char| c.is_ascii_digit());
    let instruction =
        text.split_once("nstruction '").and_then(|(_, rest)| rest.split(['\'', '.']).next());
    words.filter(is_plain).chain(instruction).collect::<Vec<_>>().join(" ")
}

impl Doubt {
    /// A short label to count doubts by, which names nothing in the kernel.
    pub fn label(&self) -> String {
        match self {
            Self::CannotCompile(_) => "outside the subset".to_owned(),
            Self::Unreadable(_) => "the simulator cannot read the PTX".to_owned(),
            Self::Misprint(_) => "a bug in Warpsmith: a kernel does not read back".to_owned(),
            Self::Launch(_) => "the launch does not fit the PTX".to_owned(),
            Self::Simulator(reason) => match &**reason {
                Reason::Unsupported { opcode, .. } => format!("`{opcode}` is not modelled"),
                Reason::External { .. } => "the PTX calls an undefined function".to_owned(),
                Reason::Limit { what, .. } => format!("the simulator's limit on {what}"),
                Reason::StepBudget { .. } => "the simulator's step budget".to_owned(),
                Reason::Inexact { .. } => "approximate instructions".to_owned(),
            },
            Self::Gpu(Obstacle::Rejected(_)) => "ptxas rejects the PTX for this GPU".to_owned(),
            Self::Gpu(Obstacle::Unassembled(Unjudged::Failed(_))) => "ptxas failed".to_owned(),
            Self::Gpu(Obstacle::Driver(error)) => format!("{} gave {}", error.call, error.name),
            Self::Suspect(_) => "the GPU is right, so our simulator is the suspect".to_owned(),
            Self::Stopped(_) | Self::HarmlessGarbage | Self::Gpu(_) | Self::Leeway(_) => {
                self.to_string()
            }
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pass => f.write_str("it passes"),
            Self::Fail(failure) => failure.evidence.fmt(f),
            Self::Inconclusive(doubt) => doubt.fmt(f),
        }
    }
}

/// One line.
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WrongValues(differences) => differences[0].fmt(f),
            Self::Violation(violation) => violation.fault.fmt(f),
            Self::Endless { steps, .. } => {
                write!(f, "a thread is still running after {steps} instructions")
            }
            Self::GpuFault(fault) => Ran::Faulted(fault.clone()).fmt(f),
            Self::GpuEndless => Ran::Endless.fmt(f),
            Self::InvalidPtx(message) => write!(f, "ptxas rejects the PTX: {}", gist(message)),
            Self::Crash(crash) => write!(f, "the compiler crashes: {crash}"),
            Self::Timeout => f.write_str("the compiler does not finish in time"),
            Self::Rejected(message) => {
                write!(f, "the compiler rejects the kernel: {}", gist(message))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn a_gist_names_nothing_in_the_kernel() {
        for (message, expected) in [
            (
                "kernel.cu:3:9: error: no member named 'm1' in 'b3_S0'\n  x.m1;",
                "no member named in",
            ),
            ("error : Parameter 'p' is misaligned (must be 1 or 2)", "Parameter is misaligned"),
            ("kernel.cu(7): error: identifier \"v2\" is undefined", "identifier is undefined"),
            (
                "ptxas kernel.ptx, line 41; error   : Arguments mismatch for instruction 'st'",
                "Arguments mismatch for instruction st",
            ),
        ] {
            assert_eq!(gist(message), expected);
        }
    }
}
