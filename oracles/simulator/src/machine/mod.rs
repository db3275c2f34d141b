//! Runs a launch.
//!
//! Blocks run one after another, unless one waits for a later one. In a block the warps take
//! turns. In a warp, the lanes that are at the same op of the same call form a strand, and each op
//! is executed for a whole strand at once.

mod access;
mod atomic;
mod barrier;
mod call;
mod collective;
mod frame;
mod instrumentation;
mod local;
mod observe;
mod printf;
mod propagate;
mod race;
mod resolve;
mod runtime;
mod sanitizer;
mod schedule;
mod step;
mod trace;
mod warp;

pub use observe::blame;
pub use race::Conflicts;
pub use trace::Tracer;

use crate::device::Options;
use crate::lanes::WARP;
use crate::memory::{Clash, Memory};
use crate::module::{FunctionId, Module};
use crate::registers::Registers;
use crate::report::{LoggedAccess, Opcodes, Outcome, Reason, Run, Statistics, Thread, Violation};
use barrier::Barriers;
use frame::{FrameId, Frames};
use race::{Contests, Watch};
use runtime::Heap;
use warp::Warp;

/// What is launched.
pub struct Job<'a> {
    pub module: &'a Module,
    pub kernel: FunctionId,
    pub geometry: Geometry,
    pub shared_bytes: u32,
    pub arguments: &'a [Vec<u8>],
    pub options: &'a Options,
}

/// The shape of a grid. Threads are numbered through it with each block rounded up to whole warps.
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

/// The state of a launch that all its blocks share.
struct Grid<'a> {
    job: &'a Job<'a>,
    memory: &'a mut Memory,
    conflicts: &'a mut Conflicts,
    contests: Contests,
    watch: &'a Watch,
    frames: Frames,
    heap: Heap,
    /// The time, for ordering accesses.
    now: u32,
    /// The time that the program sees.
    clock: u64,
    /// Whether any thread changed memory that others can see, or polled it, in this round.
    changed: bool,
    polled: bool,
    statistics: Statistics,
    executed: Vec<bool>,
    /// The first op and the length of some runs whose opcodes are in `executed`.
    marked_runs: [(u32, u32); step::MARKED_RUNS],
    output: Vec<u8>,
    print_ends: Vec<usize>,
    steered_by: Option<u32>,
    benign_races: Vec<(u32, Violation)>,
    accesses: Vec<LoggedAccess>,
    tracer: Option<Tracer>,
    /// Buffers that are kept to save allocating them at each use.
    clashes: Vec<Clash>,
    scratch: Registers,
}

struct Block {
    /// The number in the grid of its thread 0.
    first_thread: u32,
    /// `blockIdx`
    index: [u32; 3],
    shared: Memory,
    barriers: Barriers,
}

/// A warp at work, with all that it can reach.
struct Core<'c, 'a> {
    grid: &'c mut Grid<'a>,
    block: &'c mut Block,
    warp: &'c mut Warp,
    /// The op that is being executed, and in which call.
    frame: FrameId,
    pc: u32,
    /// The steps left before the strand has to let others run.
    fuel: u32,
}

/// The end of a run before its threads have finished.
enum Stop {
    Undefined(Violation),
    Inconclusive(Reason),
    /// The allocation at this address is written where loads were not recorded.
    Unwatched(u64),
}

type Running<T = ()> = Result<T, Box<Stop>>;

/// Runs the job. If a store turns out to race with loads that came before it, those loads should
/// have given undefined bits. So the job is run once more, knowing of that store in advance.
pub fn launch(
    job: &Job,
    memory: &mut Memory,
    conflicts: &mut Conflicts,
) -> (Run<()>, Option<Tracer>) {
    let (mut contests, mut watch) = (Contests::default(), Watch::default());
    loop {
        memory.forget_history();
        let mut grid = Grid {
            job,
            heap: Heap::of(memory),
            memory,
            conflicts,
            contests,
            watch: &watch,
            frames: Frames::default(),
            now: 1,
            clock: 0,
            changed: false,
            polled: false,
            statistics: Statistics::default(),
            executed: vec![false; job.module.forms.len()],
            marked_runs: [(0, 0); step::MARKED_RUNS],
            output: Vec::new(),
            print_ends: Vec::new(),
            steered_by: None,
            benign_races: Vec::new(),
            accesses: Vec::new(),
            tracer: job
                .options
                .trace
                .and_then(|thread| job.geometry.number(thread))
                .map(Tracer::new),
            clashes: Vec::new(),
            scratch: Registers::new(propagate::SCRATCH_ROWS),
        };
        let outcome = match grid.run().map_err(|stop| *stop) {
            Ok(()) => Outcome::Finished(()),
            Err(Stop::Undefined(violation)) => Outcome::Undefined(violation),
            Err(Stop::Inconclusive(reason)) => Outcome::Inconclusive(reason),
            Err(Stop::Unwatched(start)) => {
                let lost = grid.statistics.warp_instructions;
                memory.roll_back();
                watch.add(start, lost);
                contests = Contests::default();
                continue;
            }
        };
        if !grid.contests.call_for_replay() {
            grid.memory.commit();
            return grid.report(outcome);
        }
        grid.memory.roll_back();
        contests = grid.contests;
    }
}

impl Grid<'_> {
    fn report(mut self, outcome: Outcome<()>) -> (Run<()>, Option<Tracer>) {
        let run = Run {
            outcome,
            statistics: self.statistics,
            opcodes: Opcodes(self.executed),
            output: self.output,
            print_ends: self.print_ends,
            unsettled: Vec::new(),
            steered_by: self.steered_by.map(|pc| self.job.module.place(pc)),
            benign_races: self.benign_races.into_iter().map(|(_, race)| race).collect(),
            accesses: self.accesses,
            trace: self.tracer.as_mut().map(Tracer::take_steps).unwrap_or_default(),
        };
        (run, self.tracer)
    }
}

impl Geometry {
    pub fn block_threads(self) -> u32 {
        self.block.iter().product()
    }

    /// The thread numbers that each block takes up.
    pub fn stride(self) -> u32 {
        self.block_threads().next_multiple_of(WARP as u32)
    }

    pub fn blocks(self) -> u32 {
        self.grid.iter().product()
    }

    pub fn thread(self, number: u32) -> Thread {
        Thread {
            block: coordinates(number / self.stride(), self.grid),
            thread: coordinates(number % self.stride(), self.block),
        }
    }

    /// None for a thread that the grid does not have.
    pub fn number(self, thread: Thread) -> Option<u32> {
        let linear = |at: [u32; 3], size: [u32; 3]| {
            (0..3)
                .all(|axis| at[axis] < size[axis])
                .then(|| (at[2] * size[1] + at[1]) * size[0] + at[0])
        };
        Some(linear(thread.block, self.grid)? * self.stride() + linear(thread.thread, self.block)?)
    }
}

#[inline]
fn coordinates(index: u32, size: [u32; 3]) -> [u32; 3] {
    [index % size[0], index / size[0] % size[1], index / size[0] / size[1]]
}
