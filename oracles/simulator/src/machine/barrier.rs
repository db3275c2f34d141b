//! The sixteen barriers of a block.
//!
//! As on the hardware, a warp arrives when all its live lanes have, and then counts for 32 threads.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::frame::FrameId;
use super::warp::{State, Strand, Warp};
use super::{Block, Core, Grid, Running};
use crate::code::{Action, BarrierOp};
use crate::flaw::Flaw;
use crate::isa::BarrierKind;
use crate::lanes::{Mask, WARP, first, lanes, mask_where, vectorized};
use crate::memory::Arrivals;
use crate::registers::Shadow;
use crate::report::{Fault, Role, Use};

const BARRIERS: u32 = 16;

/// The barriers at which some thread has arrived.
#[derive(Default)]
pub struct Barriers(Vec<Barrier>);

struct Barrier {
    id: u32,
    /// None for the whole block.
    threads: Option<u32>,
    /// The op and the number of the thread that came first.
    opened: (u32, u32),
    /// The calls that this thread was in. See [`Core::call_path`].
    path: u64,
    warps: u32,
    arrivals: Arrivals,
    /// For `bar.red`: how many threads voted, how many of those said true, and any flaw in a vote.
    voters: u32,
    ayes: u32,
    flaw: Flaw,
}

impl<'a> Grid<'a> {
    /// Counts the arrival of the warp that has just had its turn, and opens the barriers that are full.
    pub(super) fn settle_barriers(
        &mut self,
        block: &mut Block,
        warps: &mut [Warp],
        index: usize,
    ) -> Running {
        if block.barriers.0.is_empty() {
            return Ok(());
        }
        Core::new(self, block, &mut warps[index]).count_arrival()?;
        let live = warps.iter().filter(|warp| warp.live != 0).count() as u32;
        let started = warps.len() as u32;
        let is_full = |barrier: &Barrier| {
            let needed = barrier.threads.map_or(live, |threads| threads / WARP as u32);
            // Warps that have exited are not waited for.
            barrier.warps > 0
                && (barrier.warps >= needed || barrier.warps >= live && needed <= started)
        };
        while let Some(full) = block.barriers.0.iter().position(is_full) {
            let barrier = block.barriers.0.swap_remove(full);
            let waits = |warp: &Warp| warp.barrier == Some(barrier.id);
            let is_everyone = warps.iter().all(|warp| warp.live == 0 || waits(warp));
            self.check_attendance(block, warps, &barrier)?;
            let now = Core::new(self, block, &mut warps[index]).tick()?;
            for warp in warps.iter_mut().filter(|warp| waits(warp)) {
                warp.knowledge.leave_barrier(&barrier.arrivals, is_everyone.then_some(now));
                warp.strands.iter().for_each(|strand| self.deliver_reduction(&barrier, strand));
                warp.barrier = None;
                warp.wake(warp.live);
            }
        }
        Ok(())
    }

    fn check_attendance(
        &mut self,
        block: &mut Block,
        warps: &mut [Warp],
        barrier: &Barrier,
    ) -> Running {
        if !self.job.module.function(self.job.kernel).has_no_early_return
            || barrier.threads.is_some()
        {
            return Ok(());
        }
        let (arrived, threads) = (
            warps.iter().map(|warp| warp.live.count_ones()).sum(),
            self.job.geometry.block_threads(),
        );
        let Some(warp) =
            warps.iter_mut().find(|warp| warp.barrier == Some(barrier.id) && arrived < threads)
        else {
            return Ok(());
        };
        let strand = warp.strands[0];
        let mut core = Core::new(self, block, warp);
        (core.frame, core.pc) = (strand.frame, strand.pc);
        Err(core.fault(first(strand.mask), Fault::SkippedBarrier { arrived, threads }))
    }

    fn deliver_reduction(&mut self, barrier: &Barrier, strand: &Strand) {
        let op = self.barrier_op(strand.pc);
        let Some((result, _)) = op.reduction else { return };
        let value = match op.barrier.kind {
            BarrierKind::All => (barrier.ayes == barrier.voters).into(),
            BarrierKind::Any => (barrier.ayes > 0).into(),
            _ => barrier.ayes,
        };
        let registers = &mut self.frames[strand.frame].registers;
        registers.fill(result, strand.mask, value);
        if barrier.flaw.bits != 0 {
            registers.set_shadow(
                result,
                strand.mask,
                &Shadow::whole(barrier.flaw.origin.computed()),
            );
        }
    }

    fn barrier_op(&self, pc: u32) -> &'a BarrierOp {
        let Action::Barrier(op) = &self.job.module.code[pc as usize].action else {
            unreachable!("only barriers are waited at")
        };
        op
    }

    /// The barrier that some lanes of a waiting strand have named.
    fn barrier_id(&self, strand: &Strand) -> u32 {
        self.frames[strand.frame].registers.values(self.barrier_op(strand.pc).id)
            [first(strand.mask)]
    }
}

impl Core<'_, '_> {
    pub(super) fn arrive(&mut self, op: &BarrierOp, strand: Strand) -> Running {
        let (mask, lane) = (strand.mask, first(strand.mask));
        for reg in op.threads.into_iter().chain([op.id]) {
            self.observe(reg, 32, mask, Use::Synchronization)?;
        }
        let ids = self.registers().values(op.id);
        let (id, threads) = (ids[lane], op.threads.map(|reg| self.registers().values(reg)[lane]));
        if id >= BARRIERS
            || threads.is_some_and(|threads| threads == 0 || !threads.is_multiple_of(WARP as u32))
        {
            let threads = threads.unwrap_or(self.grid.job.geometry.block_threads());
            return Err(self.fault(lane, Fault::BadBarrier { barrier: id, threads }));
        } else if mask & vectorized!(mask_where(|lane| ids[lane] != id)) != 0 {
            return Err(self.fault(lane, Fault::BarrierDivergence { barrier: id }));
        }

        let opened = (self.pc, self.warp.knowledge.view.thread(lane));
        match self.block.barriers.0.iter().find(|barrier| barrier.id == id) {
            Some(barrier) => self.check_agreement(op, barrier, threads, lane)?,
            None => {
                let (arrivals, flaw) = (Arrivals::default(), Flaw::default());
                self.block.barriers.0.push(Barrier {
                    id,
                    threads,
                    opened,
                    path: self.call_path(self.frame),
                    warps: 0,
                    arrivals,
                    voters: 0,
                    ayes: 0,
                    flaw,
                });
            }
        }
        self.queue(strand, self.pc, mask, State::Barrier);
        Ok(())
    }

    /// The aligned forms need one instruction for the whole block, or with a count for the whole warp.
    fn check_agreement(
        &self,
        op: &BarrierOp,
        barrier: &Barrier,
        threads: Option<u32>,
        lane: usize,
    ) -> Running {
        let here = (self.pc, self.call_path(self.frame));
        let needs_same = |pc, path| {
            (pc, path) != here && (op.barrier.aligned || self.grid.barrier_op(pc).barrier.aligned)
        };
        let first_op = self.grid.barrier_op(barrier.opened.0);
        let whole = self.grid.job.geometry.stride();
        let disagrees = threads.unwrap_or(whole) != barrier.threads.unwrap_or(whole)
            || op.reduction.is_some() != first_op.reduction.is_some()
            || threads.is_none() && needs_same(barrier.opened.0, barrier.path);
        let sibling = self.warp.strands.iter().find(|strand| {
            strand.state == State::Barrier && needs_same(strand.pc, self.call_path(strand.frame))
        });
        let (pc, thread) = match sibling {
            Some(strand) => {
                (strand.pc, self.warp.knowledge.view.first_thread + first(strand.mask) as u32)
            }
            None if disagrees => barrier.opened,
            None => return Ok(()),
        };
        let others = self.related(Role::Waiting, pc, thread);
        Err(self.stop(
            lane,
            self.violation(lane, Fault::BarrierDivergence { barrier: barrier.id }, Some(others)),
        ))
    }

    /// Tells apart the calls that lead to one barrier in unoptimized code. Inlining would make
    /// a barrier of each.
    fn call_path(&self, frame: FrameId) -> u64 {
        if !self.grid.job.options.strict_loads {
            return 0;
        }
        let calls = self.grid.frames.chain(frame).filter_map(|(_, frame)| frame.caller);
        calls.fold(0, |path, (_, pc)| FxBuildHasher.hash_one((path, pc)))
    }

    fn count_arrival(&mut self) -> Running {
        let Some(&leader) =
            self.warp.strands.first().filter(|strand| strand.state == State::Barrier)
        else {
            return Ok(());
        };
        let id = self.grid.barrier_id(&leader);
        if !self
            .warp
            .strands
            .iter()
            .all(|strand| strand.state == State::Barrier && self.grid.barrier_id(strand) == id)
        {
            return Ok(());
        }
        let now = self.tick()?;
        let Some(barrier) = self.block.barriers.0.iter_mut().find(|barrier| barrier.id == id)
        else {
            // The other warps filled the barrier while some lanes of this one were still on their way.
            (self.frame, self.pc) = (leader.frame, leader.pc);
            return Err(self.fault(first(leader.mask), Fault::BarrierDivergence { barrier: id }));
        };
        barrier.warps += 1;
        self.warp.knowledge.arrive(&mut barrier.arrivals, self.warp.live, now);
        let mut going_on: Mask = 0;
        for strand in &self.warp.strands {
            let (op, registers) =
                (self.grid.barrier_op(strand.pc), &self.grid.frames[strand.frame].registers);
            going_on |= if op.barrier.kind == BarrierKind::Arrive { strand.mask } else { 0 };
            if let Some((_, vote)) = op.reduction {
                barrier.voters += strand.mask.count_ones();
                barrier.ayes += (strand.mask & registers.truth(vote)).count_ones();
                for lane in lanes(strand.mask & registers.flawed(vote)) {
                    barrier.flaw = barrier.flaw.beside(registers.flaw(vote, lane).within(1));
                }
            }
        }
        self.warp.barrier = (going_on != self.warp.live).then_some(id);
        self.warp.wake(going_on);
        Ok(())
    }

    /// The report for a warp that waits while nothing in its block can run.
    pub(super) fn deadlock(&mut self) -> Running {
        let waiting =
            self.warp.strands.iter().min_by_key(|strand| strand.state != State::Collective);
        let strand = *waiting.expect("a warp that waits has a strand");
        (self.frame, self.pc) = (strand.frame, strand.pc);
        let fault = match strand.state {
            State::Collective => self.missing_lanes(strand),
            _ => Fault::BarrierDeadlock { barrier: self.grid.barrier_id(&strand) },
        };
        let in_warp = self.warp.strands.iter().map(|other| {
            (other.pc, self.warp.knowledge.view.first_thread + first(other.mask) as u32)
        });
        let elsewhere = in_warp
            .chain(self.block.barriers.0.iter().map(|barrier| barrier.opened))
            .find(|&(pc, _)| pc != self.pc);
        let others = elsewhere.map(|(pc, thread)| self.related(Role::Waiting, pc, thread));
        let lane = first(strand.mask);
        Err(self.stop(lane, self.violation(lane, fault, others)))
    }
}
