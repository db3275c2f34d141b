//! Gives blocks and warps their turns, and notices when none can go on.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::barrier::Barriers;
use super::warp::{State, Warp};
use super::{Block, Core, Grid, Running, coordinates};
use crate::address::{DYNAMIC_SHARED, Space};
use crate::lanes::{WARP, first};
use crate::limits;
use crate::memory::{Allocation, Contents, Label};
use crate::report::Fault;

/// A block that has started and not finished.
struct Resident {
    block: Block,
    warps: Vec<Warp>,
}

/// More blocks are started after this many rounds of polling in which memory did not change, or in
/// which no block finished. That ends the waits that cannot be recognized, because they keep count.
const QUIET_PATIENCE: u32 = 256;
const BUSY_PATIENCE: u32 = 1 << 14;

impl Grid<'_> {
    pub(super) fn run(&mut self) -> Running {
        let mut unstarted = 0..self.job.geometry.blocks();
        let room = limits::RESIDENT_THREADS / self.job.geometry.stride() as usize;
        let (mut residents, mut spare) = (Vec::new(), None);
        let mut stall = Stall::default();
        let mut wanted = 1;
        loop {
            for index in unstarted.by_ref().take(wanted) {
                residents.push(self.start_block(index, spare.take()));
            }
            if residents.is_empty() {
                return Ok(());
            }
            (self.changed, self.polled) = (false, false);
            for resident in &mut residents {
                self.round(resident)?;
            }
            for finished in residents
                .extract_if(.., |resident| resident.warps.iter().all(|warp| warp.live == 0))
            {
                (spare, stall) = (Some(finished), Stall::default());
                self.changed = true;
            }

            let is_stuck =
                self.polled && stall.is_stuck(self.changed, || self.fingerprint(&residents));
            wanted = residents.is_empty().into();
            if is_stuck || stall.quiet > QUIET_PATIENCE || stall.rounds > BUSY_PATIENCE {
                wanted = residents.len().min(room - residents.len()).min(unstarted.len());
                stall = Stall::default();
            }
            if is_stuck && wanted == 0 {
                return self.stuck(&mut residents[0], unstarted.is_empty());
            }
        }
    }

    fn start_block(&mut self, index: u32, spare: Option<Resident>) -> Resident {
        let geometry = self.job.geometry;
        let (mut shared, mut warps) =
            spare.map(|old| (old.block.shared, old.warps)).unwrap_or_default();
        for allocation in &mut shared.allocations {
            allocation.contents.wipe();
            allocation.contents.litter(self.job.options.garbage);
            allocation.history.wipe();
        }
        if shared.allocations.is_empty() {
            let mut contents = Contents::unwritten(self.job.shared_bytes as usize);
            contents.litter(self.job.options.garbage);
            let start = Space::Shared.window() + DYNAMIC_SHARED;
            shared.insert(Allocation::new(start, Space::Shared, Label::DynamicShared, contents));
        }
        let first_thread = index * geometry.stride();
        warps.clear();
        warps.extend(
            (0..geometry.stride() / WARP as u32)
                .map(|warp| Warp::new(geometry, first_thread, warp)),
        );
        Resident {
            block: Block {
                first_thread,
                index: coordinates(index, geometry.grid),
                shared,
                barriers: Barriers::default(),
            },
            warps,
        }
    }

    /// Gives each warp of a block one turn.
    fn round(&mut self, Resident { block, warps }: &mut Resident) -> Running {
        for index in 0..warps.len() {
            if warps[index].can_run() {
                Core::new(self, block, &mut warps[index]).take_turn()?;
                self.settle_barriers(block, warps, index)?;
            }
        }
        if warps.iter().any(Warp::can_run) {
            return Ok(());
        }
        // A warp operation that lacks lanes is the cause of any wait at a barrier, so it comes first.
        let waits_in = |warp: &Warp, state| warp.strands.iter().any(|strand| strand.state == state);
        let stuck = [State::Collective, State::Barrier]
            .into_iter()
            .find_map(|state| warps.iter().position(|warp| waits_in(warp, state)));
        stuck.map_or(Ok(()), |index| Core::new(self, block, &mut warps[index]).deadlock())
    }

    /// A hash of every running thread's position and registers.
    fn fingerprint(&self, residents: &[Resident]) -> u64 {
        let mut hasher = FxHasher::default();
        for strand in
            residents.iter().flat_map(|resident| &resident.warps).flat_map(|warp| &warp.strands)
        {
            (strand.pc, strand.mask).hash(&mut hasher);
            self.frames
                .chain(strand.frame)
                .for_each(|(_, frame)| frame.registers.hash_values(&mut hasher));
        }
        hasher.finish()
    }

    fn stuck(&mut self, Resident { block, warps }: &mut Resident, all_started: bool) -> Running {
        let warp = warps
            .iter_mut()
            .find(|warp| warp.can_run())
            .expect("a block that cannot run has been reported");
        let strand = *warp
            .strands
            .iter()
            .find(|strand| strand.state == State::Ready)
            .expect("the warp can run");
        let mut core = Core::new(self, block, warp);
        (core.frame, core.pc) = (strand.frame, strand.pc);
        Err(match all_started {
            true => core.fault(first(strand.mask), Fault::PollingDeadlock),
            false => core.past_limit("threads that wait for each other"),
        })
    }
}

/// Watches the rounds in which threads poll memory.
#[derive(Default)]
struct Stall {
    rounds: u32,
    /// The rounds since memory last changed.
    quiet: u32,
    fingerprint: u64,
}

impl Stall {
    /// Whether the last round changed nothing at all, so that no later one will.
    fn is_stuck(&mut self, changed: bool, fingerprint: impl FnOnce() -> u64) -> bool {
        self.rounds += 1;
        self.quiet = if changed { 0 } else { self.quiet + 1 };
        // Hashing costs more than a round, so it is done ever more rarely.
        if self.quiet >= 4 && self.quiet.is_power_of_two() {
            self.fingerprint = fingerprint();
            return false;
        }
        self.quiet > 4 && (self.quiet - 1).is_power_of_two() && self.fingerprint == fingerprint()
    }
}
