//! What becomes of the program under one build.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use warpsmith_kernel::launch::{Element, Expected, Launch};
use warpsmith_simulator::{self as simulator, Doubt, Module, Reason, Run, Violation};
use warpsmith_toolchains::Crash;

#[derive(Clone)]
pub enum Outcome {
    Finished(Arc<Results>),
    /// One of the simulator's checks fired.
    Fault(Box<Violation>),
    /// A thread ran out of steps.
    Endless(Box<Reason>),
    /// The run proves nothing, for this reason.
    Unknown(String),
    /// The launch is not one of this build's kernels.
    Misfit(String),
    Refused(String),
    Crashed(Crash),
    TimedOut,
    InvalidPtx(String),
}

/// All that can be seen of one build's launches.
#[derive(Clone, Default)]
pub struct Results {
    pub outputs: Vec<Output>,
    /// What each call of `printf` printed.
    pub printed: Vec<String>,
    /// Whether these are the right values, as stated by an `expect`, rather than some build's.
    pub is_stated: bool,
    /// Whether an approximate value decided a branch or an address.
    pub is_steered: bool,
    /// Whether it used what depends on which thread came first.
    pub depends_on_order: bool,
    pub opcodes: BTreeSet<String>,
    /// The opcodes of the last launch alone.
    pub last_opcodes: BTreeSet<String>,
    pub longest_thread: u64,
    pub benign_races: Vec<Violation>,
}

/// A buffer after a launch, or what the host read.
#[derive(Clone)]
pub struct Output {
    pub name: String,
    /// The host's reads have no type.
    pub element: Option<Element>,
    pub bytes: Vec<u8>,
    /// By rising offset.
    pub doubts: Vec<(Range<usize>, Doubt)>,
}

impl Outcome {
    pub fn results(&self) -> Option<&Arc<Results>> {
        match self {
            Self::Finished(results) => Some(results),
            _ => None,
        }
    }

    pub fn out_of_work() -> Self {
        Self::Unknown(
            "the launches need more work than the simulator was given; --timeout raises that"
                .into(),
        )
    }

    /// What a launch left, or else how it ended.
    pub fn of_launch<T>(outcome: simulator::Outcome<T>) -> Result<T, Self> {
        Err(match outcome {
            simulator::Outcome::Finished(left) => return Ok(left),
            simulator::Outcome::Undefined(violation) => Self::Fault(violation.into()),
            simulator::Outcome::Inconclusive(reason @ Reason::StepBudget { .. }) => {
                Self::Endless(reason.into())
            }
            simulator::Outcome::Inconclusive(Reason::Limit {
                what: simulator::limits::WORK,
                ..
            }) => Self::out_of_work(),
            simulator::Outcome::Inconclusive(reason) => Self::Unknown(reason.to_string()),
        })
    }
}

impl Results {
    /// The launch's `expect`, if it has any.
    pub fn stated_by(launch: &Launch) -> Option<Self> {
        let outputs = launch.buffers().map(|(arg, buffer)| {
            let (element, size) = (buffer.element, buffer.element.size());
            let expected = |index| buffer.expect.get(index).copied().unwrap_or(Expected::Any);
            let indices = 0..buffer.data.len() / size;
            let bytes = element.bytes(indices.clone().map(|index| match expected(index) {
                Expected::Bits(bits) => bits,
                Expected::AnyNan | Expected::Any => u64::MAX,
            }));
            let open = indices.filter(|&index| expected(index) == Expected::Any);
            let doubts = open.map(|index| (index * size..(index + 1) * size, Doubt::Undefined));
            Output {
                name: format!("arg{arg}"),
                element: Some(element),
                bytes,
                doubts: doubts.collect(),
            }
        });
        let has_expect =
            launch.buffers().any(|(_, buffer)| buffer.expect.iter().any(|&it| it != Expected::Any));
        has_expect.then(|| Self { outputs: outputs.collect(), is_stated: true, ..Self::default() })
    }

    pub fn add_launch<T>(&mut self, module: &Module, run: &Run<T>) {
        let calls = [0].iter().chain(&run.print_ends).zip(&run.print_ends);
        let text = |(&start, &end)| String::from_utf8_lossy(&run.output[start..end]).into_owned();
        self.printed.extend(calls.map(text));
        self.is_steered |= run.steered_by.is_some();
        self.depends_on_order |= run.statistics.has_contended_atomics;
        self.last_opcodes = run.opcodes.names(module).map(str::to_owned).collect();
        self.opcodes.extend(self.last_opcodes.iter().cloned());
        self.longest_thread = self.longest_thread.max(run.statistics.longest_thread);
        for race in &run.benign_races {
            if self.benign_races.iter().all(|known| known.place.source != race.place.source) {
                self.benign_races.push(race.clone());
            }
        }
    }

    pub fn has_garbage(&self) -> bool {
        self.outputs
            .iter()
            .flat_map(|output| &output.doubts)
            .any(|(_, why)| *why == Doubt::Undefined)
    }

    pub fn has_run(&self, is_it: impl Fn(&str) -> bool) -> bool {
        self.opcodes.iter().any(|opcode| is_it(opcode))
    }
}

impl Output {
    pub fn doubt(&self, bytes: Range<usize>) -> Option<Doubt> {
        let next = self.doubts.partition_point(|(run, _)| run.end <= bytes.start);
        self.doubts.get(next).filter(|(run, _)| run.start < bytes.end).map(|&(_, doubt)| doubt)
    }
}

/// One line, which can follow the compiler's name.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Finished(_) => f.write_str("finishes"),
            Self::Fault(violation) => write!(f, "emits code in which {}", violation.fault),
            Self::Endless(_) => f.write_str("emits code that does not finish"),
            Self::Unknown(why) | Self::Misfit(why) => write!(f, "cannot be judged: {why}"),
            Self::Refused(message) => write!(f, "refuses the file: {}", first_error(message)),
            Self::Crashed(crash) => write!(f, "crashes: {crash}"),
            Self::TimedOut => f.write_str("does not finish compiling"),
            Self::InvalidPtx(message) => {
                write!(f, "emits PTX that ptxas rejects: {}", first_error(message))
            }
        }
    }
}

/// The words of the first error in a tool's message, without its place.
pub fn first_error(message: &str) -> &str {
    let error =
        message.lines().find_map(|line| line.rsplit_once("error").or(line.split_once("fatal")));
    let words = error.and_then(|(_, rest)| rest.split_once(':')).map(|(_, words)| words);
    words.or(message.lines().next()).unwrap_or_default().trim()
}
