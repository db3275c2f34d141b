//! The state of a run, apart from the program.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use warpsmith_kernel::launch::Launch;
use warpsmith_kernel::{FunctionId, Label, Pos, StructId};

use super::Value;
use super::sequence::Footprints;
use crate::lanes::{Mask, Offenders, Width};
use crate::memory::{Common, Memory, Regions};
use crate::{Fault, Reason, Thread, Violation};

pub struct Machine {
    pub state: State,
    pub grid: [u32; 3],
    pub block_shape: [u32; 3],
    pub block: u32,
    pub threads: Mask,
    pub width: Width,
    pub argument_count: usize,
    pub regions: Regions,
    pub last_serial: u64,
    pub footprints: Footprints,
    /// For each word of a struct, the bits that are not padding.
    pub value_bits: FxHashMap<StructId, Rc<[u64]>>,
    /// Once these are set, what looks like the program's fault may be a gap in our model.
    pub has_stored_nan: bool,
    pub has_fences: bool,
    pub max_steps: u64,
    pub checks_races: bool,
    pub stops_at_first_violation: bool,
    pub violations: Vec<Violation>,
    pub gave_up: Option<Reason>,
}

/// What a checkpoint saves.
#[derive(Clone, Default)]
pub struct State {
    pub memory: Memory,
    pub frames: Vec<Frame>,
    /// The threads that take the current step.
    pub active: Mask,
    /// The threads that have not been stopped.
    pub alive: Mask,
    /// The threads that wait for the end of the innermost loop or switch.
    pub breaking: Mask,
    /// The threads that wait for the next round of the innermost loop.
    pub continuing: Mask,
    /// How many barriers the block has passed.
    pub phase: u32,
    pub steps: u64,
}

#[derive(Clone)]
pub struct Frame {
    pub function: FunctionId,
    /// For each local, its index among the private objects.
    pub slots: Vec<u32>,
    pub returned: Mask,
    pub result: Option<Value>,
    /// The threads that wait at each label.
    pub jumping: Vec<(Label, Mask)>,
}

impl Machine {
    pub fn new(launch: &Launch, buffers: Vec<Common>, max_steps: u64) -> Self {
        let threads = launch.threads_per_block() as usize;
        let commons = buffers.into_iter().map(Rc::new).collect();
        Self {
            state: State { memory: Memory { commons, privates: Vec::new() }, ..State::default() },
            grid: launch.grid,
            block_shape: launch.block,
            block: 0,
            threads: (0..threads).collect(),
            width: Width::of(threads),
            argument_count: launch.args.len(),
            regions: Regions::default(),
            last_serial: 0,
            footprints: Footprints::default(),
            value_bits: FxHashMap::default(),
            has_stored_nan: false,
            has_fences: false,
            max_steps,
            checks_races: true,
            stops_at_first_violation: true,
            violations: Vec::new(),
            gave_up: None,
        }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.state.frames.last_mut().expect("the kernel's frame is always there")
    }

    pub fn thread(&self, lane: usize) -> Thread {
        Thread { block: self.block, index: lane as u32 }
    }

    /// Goes on with those of `lanes` that have not been stopped.
    #[inline]
    pub fn resume(&mut self, lanes: Mask) {
        self.state.active = lanes & self.state.alive;
    }

    /// Stops the active threads among `lanes`, which broke a rule. `fault` describes one of them.
    #[inline]
    pub fn violate(&mut self, lanes: Offenders, pos: Pos, fault: impl FnOnce(usize) -> Fault) {
        if let Some(culprits) = lanes.map(|lanes| *lanes & self.state.active)
            && let Some(lane) = culprits.first()
        {
            self.record(culprits, lane, pos, fault(lane));
        }
    }

    /// Stops all the active threads.
    pub fn violate_all(&mut self, pos: Pos, fault: Fault) {
        if let Some(lane) = self.state.active.first() {
            self.record(self.state.active, lane, pos, fault);
        }
    }

    #[cold]
    fn record(&mut self, culprits: Mask, lane: usize, pos: Pos, fault: Fault) {
        let (thread, reached) = (self.thread(lane), self.state.active.count());
        self.violations.push(Violation { fault, pos, thread, culprits: culprits.into(), reached });
        self.stop(if self.stops_at_first_violation { Mask::ALL } else { culprits });
    }

    pub fn give_up(&mut self, reason: Reason) {
        if !self.state.alive.is_empty() {
            self.gave_up = Some(reason);
            self.stop(Mask::ALL);
        }
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) {
        self.state.steps += steps;
        if self.state.steps > self.max_steps {
            self.give_up(Reason::OutOfSteps);
        }
    }

    fn stop(&mut self, lanes: Mask) {
        self.state.alive -= lanes;
        self.state.active -= lanes;
    }
}
