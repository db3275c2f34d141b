//! Finds data races by remembering who last used each part of an object.
//!
//! Two accesses are ordered if one thread makes both, or a barrier of their block lies between
//! them. Blocks run one after another, and so do the phases between a block's barriers. So if any
//! earlier read conflicts with a write, then so does one of these: a read by an earlier block, or
//! one of two reads by different threads in this phase. A cell keeps no more than that. Atomic
//! operations that commute are kept as reads are, since they too may go together.

use warpsmith_kernel::{Fold, Int};

use crate::Access;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// With what it does, if it commutes with others that do the same.
    Atomic(Option<(Fold, Int)>),
}

pub enum Conflict {
    Race(Access),
    /// Two atomic operations, whose order could matter.
    Order,
}

/// An access, and how many barriers its block had passed.
#[derive(Clone, Copy)]
pub struct Moment {
    pub access: Access,
    pub phase: u32,
}

#[derive(Clone)]
pub struct Ownership {
    /// A cell covers `1 << granule_log` bytes.
    granule_log: u32,
    cells: usize,
    /// Each of these is empty until it is needed.
    writes: Vec<Option<Moment>>,
    reads: Vec<Witnesses>,
    atomics: Vec<(Witnesses, Use)>,
}

/// Of the accesses that may go together, enough to conflict with any other that one of them would.
#[derive(Clone, Copy, Default)]
struct Witnesses([Option<Moment>; 2]);

impl Ownership {
    /// Cells start at `granule` bytes, and are split when an access is finer than that.
    pub fn new(bytes: usize, granule: u32) -> Self {
        let (granule_log, cells) = (granule.ilog2(), bytes.div_ceil(granule as usize));
        Self { granule_log, cells, writes: Vec::new(), reads: Vec::new(), atomics: Vec::new() }
    }

    /// Records an access, and says if an earlier one conflicts with it.
    #[inline]
    pub fn touch(&mut self, offset: u64, size: u32, how: Use, now: Moment) -> Option<Conflict> {
        let finest = (offset | u64::from(size)).trailing_zeros();
        if finest < self.granule_log {
            self.split(finest);
        }
        let first = offset as usize >> self.granule_log;
        (first..first + (size as usize >> self.granule_log))
            .find_map(|cell| self.touch_cell(cell, how, now))
    }

    pub fn last_write(&self, offset: usize) -> Option<Access> {
        let cell = offset >> self.granule_log;
        let atomic = self.atomics.get(cell).and_then(|(witnesses, _)| witnesses.0[0]);
        Some(atomic.or_else(|| *self.writes.get(cell)?)?.access)
    }

    #[inline]
    fn touch_cell(&mut self, cell: usize, how: Use, now: Moment) -> Option<Conflict> {
        let read = || self.reads.get(cell)?.racing_with(now).filter(|_| how != Use::Read);
        let race = now
            .races_with(self.writes.get(cell).copied().flatten())
            .or_else(read)
            .map(Conflict::Race);
        let conflict = race.or_else(|| {
            let (witnesses, earlier) = self.atomics.get(cell)?;
            let other = witnesses.racing_with(now)?;
            match how {
                Use::Atomic(Some(_)) if how == *earlier => None,
                Use::Atomic(_) => Some(Conflict::Order),
                _ => Some(Conflict::Race(other)),
            }
        });
        match how {
            Use::Write => {
                self.writes.resize(self.cells, None);
                self.writes[cell] = Some(now);
            }
            Use::Read => {
                self.reads.resize(self.cells, Witnesses::default());
                self.reads[cell].add(now);
            }
            Use::Atomic(_) => {
                self.atomics.resize(self.cells, (Witnesses::default(), how));
                self.atomics[cell].0.add(now);
                self.atomics[cell].1 = how;
            }
        }
        conflict
    }

    #[cold]
    fn split(&mut self, granule_log: u32) {
        fn repeat<T: Copy>(cells: &mut Vec<T>, times: usize) {
            *cells = cells.iter().flat_map(|&cell| std::iter::repeat_n(cell, times)).collect();
        }
        let times = 1 << (std::mem::replace(&mut self.granule_log, granule_log) - granule_log);
        self.cells *= times;
        repeat(&mut self.writes, times);
        repeat(&mut self.reads, times);
        repeat(&mut self.atomics, times);
    }
}

impl Witnesses {
    #[inline]
    fn add(&mut self, now: Moment) {
        let keeps_first = now.races_with(self.0[0]).is_some();
        self.0[usize::from(keeps_first)] = Some(now);
    }

    #[inline]
    fn racing_with(&self, now: Moment) -> Option<Access> {
        self.0.iter().find_map(|&earlier| now.races_with(earlier))
    }
}

impl Moment {
    /// The `earlier` access, if nothing orders it before this one.
    #[inline]
    fn races_with(self, earlier: Option<Self>) -> Option<Access> {
        let (this, Self { access, phase }) = (self.access.thread, earlier?);
        let is_ordered =
            access.thread == this || (access.thread.block == this.block && phase < self.phase);
        (!is_ordered).then_some(access)
    }
}
