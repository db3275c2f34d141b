//! `atom` and `red`, lane after lane.

use super::access::allocation;
use super::resolve::{Held, Region, Request};
use super::{Core, Running};
use crate::address::Space;
use crate::code::AtomicAccess;
use crate::flaw::{Cause, Flaw, Origin};
use crate::isa::{Order, Update};
use crate::lanes::{Mask, first, lanes, low_bits};
use crate::memory::Spread;
use crate::report::Fault;

impl Core<'_, '_> {
    pub(super) fn atomic(&mut self, access: &AtomicAccess, mut mask: Mask) -> Running {
        let (space, bytes, order) =
            (access.address.space, access.atomic.ty.bytes(), access.atomic.order);
        if order == Order::Release {
            self.fence(mask)?;
        }
        let mut changed = false;
        let mut spread = Spread::new(bytes);
        while mask != 0 {
            let located = self.resolve(&access.address, true, mask, &mut spread)?;
            mask &= !spread.mask;
            let Region::Memory(held) = located.region else {
                let (lane, request) =
                    (first(spread.mask), Request { space: Space::Generic, bytes, is_write: true });
                let access =
                    self.describe(request, located.start + u64::from(spread.offsets[lane]), lane);
                return Err(self.fault(lane, Fault::LocalAtomic { access }));
            };
            self.grid.statistics.has_contended_atomics =
                self.grid.statistics.has_contended_atomics || self.is_contended(held, &spread);
            self.acquire(held, &spread);
            self.record_store(held, &spread, order)?;
            if !self.grid.clashes.is_empty() {
                self.judge_store(space, held, &spread, order, None)?;
            }
            // Each lane also reads what the lanes before it have just released.
            self.acquire(held, &spread);
            for lane in lanes(spread.mask) {
                changed |= self.update(access, held, spread.offsets[lane] as usize, lane);
            }
        }
        self.grid.changed |= changed;
        if !changed {
            self.poll();
        }
        Ok(())
    }

    fn is_contended(&self, held: Held, spread: &Spread) -> bool {
        lanes(spread.mask).any(|lane| {
            let (offset, own) = (spread.offsets[lane], self.warp.knowledge.view.thread(lane));
            let last = self.allocation(held).history.last_store(offset);
            last.is_some_and(|(stamp, site)| site.is_strong() && stamp.who != own)
                || lanes(spread.mask).any(|other| other < lane && spread.offsets[other] == offset)
        })
    }

    /// Returns whether the value in memory changed.
    fn update(&mut self, access: &AtomicAccess, held: Held, offset: usize, lane: usize) -> bool {
        let (ty, update, pc) = (access.atomic.ty, access.atomic.update, self.pc);
        let (size, word_bits) = (ty.bytes() as usize, low_bits(ty.bits()) as u32);
        let allocation = allocation!(self, held);
        let (contents, registers) =
            (&mut allocation.contents, &mut self.grid.frames[self.frame].registers);

        let mut bytes = [0; 16];
        bytes[..size].copy_from_slice(&contents.bytes[offset..offset + size]);
        let old = u128::from_le_bytes(bytes);
        let [b, c] = access.sources.map(|source| {
            (0..ty.words()).rev().fold(0, |value, word| {
                value << 32 | u128::from(registers.values(source.plus(word))[lane] & word_bits)
            })
        });
        let new = update.apply(ty, allocation.space, old, b, c);
        contents.bytes[offset..offset + size].copy_from_slice(&new.to_le_bytes()[..size]);

        // A sum that was rounded depends on the order in which the threads came.
        let mut carried = if update.rounds(ty, old, b) {
            Origin::new(Cause::Inexact, pc)
        } else {
            Origin::default()
        };
        for word in 0..ty.words() {
            let (at, size) = (offset + 4 * word as usize, size.min(4));
            let held = contents.flaw(at, size).read_at(pc);
            // A guess from a racing load is checked by the atomic itself.
            let [fb, fc] = access.sources.map(|source| {
                let flaw = registers.flaw(source.plus(word), lane).within(word_bits);
                let is_guess = update == Update::CompareAndSwap
                    && flaw.origin.cause() == Cause::Unsynchronized;
                if is_guess { Flaw::default() } else { flaw.read_at(pc) }
            });
            let (old_word, b_word) = ((old >> (32 * word)) as u32, (b >> (32 * word)) as u32);
            let either = held.beside(fb);
            let flaw = match update {
                Update::Exchange => fb,
                Update::CompareAndSwap if old == b => fc,
                Update::CompareAndSwap => held,
                Update::And => either.within((old_word | held.bits) & (b_word | fb.bits)),
                Update::Or => either.within((!old_word | held.bits) & (!b_word | fb.bits)),
                Update::Xor => either,
                _ => {
                    carried = carried.max(held.origin).max(fb.origin);
                    Flaw::whole(carried.computed()).within(if carried == Origin::default() {
                        0
                    } else {
                        word_bits
                    })
                }
            };
            contents.set_flaw(at, size, flaw);
            registers.write_lane(access.result.plus(word), lane, old_word);
            registers.set_flaw(access.result.plus(word), lane, held);
        }
        new != old
    }
}
