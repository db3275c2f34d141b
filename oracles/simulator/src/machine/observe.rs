//! Judges flawed values where they decide something, and words the reports.

use super::race::Conflicts;
use super::{Core, Running, Stop};
use crate::flaw::{Cause, Flaw, Origin};
use crate::lanes::{Mask, has, lanes, low_bits};
use crate::module::Module;
use crate::registers::{Reg, Registers};
use crate::report::{Fault, Place, Reason, Related, Role, Thread, Undefined, Use, Violation};

impl Core<'_, '_> {
    #[inline(always)]
    pub(super) fn registers(&self) -> &Registers {
        &self.grid.frames[self.frame].registers
    }

    #[inline(always)]
    pub(super) fn registers_mut(&mut self) -> &mut Registers {
        &mut self.grid.frames[self.frame].registers
    }

    /// Requires the low `bits` bits of a register to be fit for `used`.
    #[inline(always)]
    pub(super) fn observe(&mut self, reg: Reg, bits: u32, mask: Mask, used: Use) -> Running {
        for word in 0..bits.div_ceil(32) {
            if self.registers().flawed(reg.plus(word)) & mask != 0 {
                self.observe_flawed(reg.plus(word), low_bits(bits) as u32, mask, used)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn observe_flawed(&mut self, reg: Reg, bits: u32, mask: Mask, used: Use) -> Running {
        for lane in lanes(mask & self.registers().flawed(reg)) {
            self.observe_flaw(self.registers().flaw(reg, lane).within(bits), lane, used)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn observe_flaw(&mut self, flaw: Flaw, lane: usize, used: Use) -> Running {
        match flaw.origin.cause() {
            _ if flaw.bits == 0 => {}
            Cause::Unsynchronized => {}
            Cause::Unwritten | Cause::IdleLane
                if matches!(used, Use::Branch | Use::Address)
                    && self.grid.job.options.lenient_steering => {}
            Cause::Inexact => {
                self.warp.steered |= 1 << lane;
                self.grid.steered_by = self.grid.steered_by.or(flaw.origin.index());
            }
            _ => {
                let (module, conflicts) = (self.grid.job.module, &*self.grid.conflicts);
                let mut violation =
                    blame(module, conflicts, flaw.origin, used, self.place(), self.thread(lane));
                if let Fault::UndefinedValue { .. } = violation.fault {
                    violation.callers = self.callers();
                }
                return Err(self.stop(lane, violation));
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn fault(&self, lane: usize, fault: Fault) -> Box<Stop> {
        self.stop(lane, self.violation(lane, fault, None))
    }

    pub(super) fn violation(
        &self,
        lane: usize,
        fault: Fault,
        related: Option<Related>,
    ) -> Violation {
        let related = related.into_iter().collect();
        Violation {
            fault,
            place: self.place(),
            thread: self.thread(lane),
            related,
            callers: self.callers(),
        }
    }

    /// An approximation may have led the thread astray, so then nobody is accused.
    pub(super) fn stop(&self, lane: usize, violation: Violation) -> Box<Stop> {
        Box::new(match self.grid.steered_by.filter(|_| has(self.warp.steered, lane)) {
            Some(pc) => {
                let place = self.grid.job.module.place(pc);
                Stop::Inconclusive(Reason::Inexact { place, suspected: Some(Box::new(violation)) })
            }
            None => Stop::Undefined(violation),
        })
    }

    #[cold]
    pub(super) fn past_limit(&self, what: &'static str) -> Box<Stop> {
        Box::new(Stop::Inconclusive(Reason::Limit { what, place: self.place() }))
    }

    pub(super) fn place(&self) -> Place {
        self.grid.job.module.place(self.pc)
    }

    pub(super) fn thread(&self, lane: usize) -> Thread {
        self.grid.job.geometry.thread(self.warp.knowledge.view.thread(lane))
    }

    pub(super) fn related(&self, role: Role, pc: u32, thread: u32) -> Related {
        let job = self.grid.job;
        Related { role, place: job.module.place(pc), thread: Some(job.geometry.thread(thread)) }
    }

    fn callers(&self) -> Vec<Place> {
        const SHOWN: usize = 32;
        let calls = self.grid.frames.chain(self.frame).filter_map(|(_, frame)| frame.caller);
        calls.take(SHOWN).map(|(_, pc)| self.grid.job.module.place(pc)).collect()
    }
}

/// The report for flawed bits that were put to use at `place`. A race is shown at its load.
pub fn blame(
    module: &Module,
    conflicts: &Conflicts,
    origin: Origin,
    used: Use,
    place: Place,
    thread: Thread,
) -> Violation {
    let value = match origin.cause() {
        Cause::Race | Cause::Unsynchronized | Cause::Stale => {
            let mut violation = conflicts.violation(module, origin);
            violation.related.push(Related {
                role: Role::Observed(used),
                place,
                thread: Some(thread),
            });
            return violation;
        }
        Cause::Unspecified | Cause::Inexact => Undefined::Unspecified,
        Cause::IdleLane => Undefined::IdleLane,
        Cause::Overhang => Undefined::OutOfBounds,
        Cause::Unwritten => Undefined::Uninitialized,
    };
    let source = origin.index().map(|pc| module.place(pc)).filter(|source| *source != place);
    let related = source.map(|place| Related { role: Role::Source, place, thread: None });
    let fault = Fault::UndefinedValue { value, used };
    Violation { fault, place, thread, related: related.into_iter().collect(), callers: Vec::new() }
}
