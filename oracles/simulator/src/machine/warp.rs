//! A warp's strands, and the order in which they run.
//!
//! The strand in the deepest call with the lowest op goes first, and stops where it meets another.
//! So lanes that took different ways soon run together again. A strand that runs out of fuel is
//! parked until the warp's next turn, so that no lane can starve another.

use super::frame::FrameId;
use super::{Block, Core, Geometry, Grid, Running, Stop};
use crate::lanes::{ALL, Mask, WARP, first, low_bits, mask_where, spread, vectorized};
use crate::memory::Knowledge;
use crate::report::Reason;

/// The fuel of one turn, in steps. Parking splits a warp, so this is long.
const TURN: u32 = 1 << 16;

/// What a poll of memory costs: a thread that waits should soon give way.
const POLL: u32 = TURN / 4;

pub struct Warp {
    /// The lanes that have not exited.
    pub live: Mask,
    pub strands: Vec<Strand>,
    pub knowledge: Knowledge,
    /// The lanes whose path an approximate value has decided.
    pub steered: Mask,
    /// The barrier at which the whole warp has arrived and waits.
    pub barrier: Option<u32>,
    has_started: bool,
    /// The warp's steps, and how many of them each lane sat out.
    issued: u64,
    missed: [u64; WARP],
}

#[derive(Clone, Copy)]
pub struct Strand {
    pub frame: FrameId,
    pub depth: u32,
    pub pc: u32,
    pub mask: Mask,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    Parked,
    /// Waits at the warp operation at its `pc`.
    Collective,
    /// Waits at the barrier at its `pc`.
    Barrier,
}

impl Warp {
    pub fn new(geometry: Geometry, block_start: u32, index: u32) -> Self {
        Self {
            live: low_bits((geometry.block_threads() - index * WARP as u32).min(WARP as u32))
                as Mask,
            strands: Vec::new(),
            knowledge: Knowledge::new(block_start, geometry.stride(), index),
            steered: 0,
            barrier: None,
            has_started: false,
            issued: 0,
            missed: [0; WARP],
        }
    }

    pub fn can_run(&self) -> bool {
        !self.has_started || self.strands.iter().any(|strand| strand.state == State::Ready)
    }

    #[inline]
    pub fn add(&mut self, new: Strand) {
        let same = |old: &&mut Strand| {
            old.pc == new.pc && old.frame == new.frame && old.state == new.state
        };
        match self.strands.iter_mut().find(same) {
            Some(old) => old.mask |= new.mask,
            None if new.mask != 0 => self.strands.push(new),
            None => {}
        }
    }

    /// Lets the waiting lanes in `mask` go on to their next op.
    pub fn wake(&mut self, mask: Mask) {
        while let Some(index) =
            self.strands.iter().position(|s| s.mask & mask != 0 && s.state != State::Ready)
        {
            let strand = self.strands.swap_remove(index);
            self.add(Strand { mask: strand.mask & !mask, ..strand });
            self.add(Strand {
                mask: strand.mask & mask,
                pc: strand.pc + 1,
                state: State::Ready,
                ..strand
            });
        }
    }

    /// Takes out the strand to run, with the op at which it would meet the next.
    #[inline(always)]
    fn next(&mut self) -> Option<(Strand, u32)> {
        // The key orders by depth and then by op, and holds the index in its low bits.
        let mut least = u64::MAX;
        for (index, strand) in self.strands.iter().enumerate() {
            let key =
                u64::from(!strand.depth as u16) << 40 | u64::from(strand.pc) << 8 | index as u64;
            least = least.min(if strand.state == State::Ready { key } else { u64::MAX });
        }
        if least == u64::MAX {
            return None;
        }
        let strand = self.strands.swap_remove(usize::from(least as u8));
        let mut meeting = u32::MAX;
        for other in &self.strands {
            let can_meet = (other.frame == strand.frame) & (other.state == State::Ready);
            meeting = meeting.min(if can_meet { other.pc } else { u32::MAX });
        }
        Some((strand, meeting))
    }
}

impl<'c, 'a> Core<'c, 'a> {
    pub(super) fn new(grid: &'c mut Grid<'a>, block: &'c mut Block, warp: &'c mut Warp) -> Self {
        let pc = grid.job.module.function(grid.job.kernel).code.start;
        Self { grid, block, warp, frame: FrameId::NONE, pc, fuel: TURN }
    }

    /// Runs until every strand waits, is parked or has exited.
    pub(super) fn take_turn(&mut self) -> Running {
        if !std::mem::replace(&mut self.warp.has_started, true) {
            self.enter_kernel()?;
        }
        if self.grid.statistics.warp_instructions > self.grid.job.options.work {
            return Err(self.past_limit(crate::limits::WORK));
        }
        let ran = self.run_ready_strands();
        let within_budget = self.check_budget(ran.is_err() || self.warp.live == 0);
        while let Some(index) =
            self.warp.strands.iter().position(|strand| strand.state == State::Parked)
        {
            let strand = self.warp.strands.swap_remove(index);
            self.warp.add(Strand { state: State::Ready, ..strand });
        }
        ran.and(within_budget)
    }

    fn run_ready_strands(&mut self) -> Running {
        while let Some((strand, meeting)) = self.warp.next() {
            let mut steps = 0;
            let ran = self.run_strand(strand, meeting, &mut steps);
            self.count(strand.mask, steps);
            ran?;
            if self.fuel == 0 {
                self.check_budget(false)?;
                self.fuel = TURN;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, mask: Mask, steps: u32) {
        let (warp, statistics) = (&mut *self.warp, &mut self.grid.statistics);
        warp.issued += u64::from(steps);
        statistics.warp_instructions += u64::from(steps);
        if mask == ALL {
            statistics.thread_instructions += u64::from(steps) * WARP as u64;
        } else {
            statistics.thread_instructions += u64::from(steps) * u64::from(mask.count_ones());
            let missed = &mut warp.missed;
            vectorized!(for (missed, is_out) in missed.iter_mut().zip(&spread(!mask)) {
                *missed += u64::from(steps & is_out);
            });
        }
        // The last unit is only ever spent by parking.
        self.fuel = self.fuel.saturating_sub(steps).max(self.fuel.min(1));
    }

    #[inline]
    fn check_budget(&mut self, is_final: bool) -> Running {
        let (warp, budget) = (&*self.warp, self.grid.job.options.steps);
        if warp.issued <= budget && !is_final {
            return Ok(());
        }
        let longest = &mut self.grid.statistics.longest_thread;
        if warp.issued > *longest {
            *longest = (warp.issued - warp.missed.iter().min().unwrap_or(&0)).max(*longest);
        }
        if *longest <= budget {
            return Ok(());
        }
        let lane = first(mask_where(|lane| warp.issued - warp.missed[lane] > budget));
        let reason = match self.grid.steered_by.filter(|_| warp.steered >> lane & 1 == 1) {
            Some(pc) => Reason::Inexact { place: self.grid.job.module.place(pc), suspected: None },
            None => {
                Reason::StepBudget { steps: budget, place: self.place(), thread: self.thread(lane) }
            }
        };
        Err(Box::new(Stop::Inconclusive(reason)))
    }

    /// Notes a read of memory that another thread may have to change.
    pub(super) fn poll(&mut self) {
        self.grid.polled = true;
        self.fuel = self.fuel.saturating_sub(POLL).max(1);
    }

    /// Queues lanes of the current call.
    #[inline(always)]
    pub(super) fn queue(&mut self, strand: Strand, pc: u32, mask: Mask, state: State) {
        if state == State::Parked {
            self.fuel = 0;
        }
        self.warp.add(Strand { pc, mask, state, ..strand });
    }
}
