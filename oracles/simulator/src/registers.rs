//! The storage of one call of a function by one warp.
//!
//! Everything is a row of 32-bit words, one per lane: registers, predicates (0 or 1), constants,
//! parameters and local memory. A wider value takes consecutive rows, low word first. Above a
//! narrower value, the bits of a word mean nothing.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::flaw::{Flaw, Origin};
use crate::garbage::Garbage;
use crate::lanes::{ALL, Mask, Row, WARP, blend, has, mask_where, row, spread, vectorized};

/// The index of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reg(pub u32);

impl Reg {
    pub const ZERO: Self = Self(0);
    /// A row that nothing writes.
    pub const UNDEFINED: Self = Self(1);
    pub const CARRY: Self = Self(2);
    /// Four rows that nothing reads, for `_`.
    pub const SINK: Self = Self(3);
    /// The first of the rows that hold values between the ops of one instruction.
    pub const TEMPORARIES: Self = Self(7);
    /// The first row that belongs to the program.
    pub const DECLARED: Self = Self(24);

    #[inline(always)]
    pub fn plus(self, words: u32) -> Self {
        Self(self.0.wrapping_add(words))
    }
}

pub struct Registers {
    slots: Vec<Slot>,
    /// Few rows ever hold flaws other than "never written", so their shadows are made on demand.
    shadows: Vec<Shadow>,
}

#[derive(Clone)]
#[repr(C, align(32))]
struct Slot {
    values: Row,
    /// The lanes that hold any flawed bit. The fast paths look at nothing else.
    flawed: Mask,
    /// What `flawed` is when the function is entered.
    initially_flawed: Mask,
    /// The index of the shadow. Without one, the flawed lanes were never written.
    shadow: u32,
}

const NO_SHADOW: u32 = u32::MAX;

impl Slot {
    const UNWRITTEN: Self =
        Self { values: [0; WARP], flawed: ALL, initially_flawed: ALL, shadow: NO_SHADOW };
}

/// The flaws of a row.
#[derive(Clone, Default)]
pub struct Shadow {
    pub bits: Row,
    pub origins: Row,
}

impl Shadow {
    const UNWRITTEN: Self = Self::whole(Origin::UNWRITTEN);

    pub const fn whole(origin: Origin) -> Self {
        Self { bits: [!0; WARP], origins: [origin.0; WARP] }
    }
}

/// A row on its way from one place to another.
#[repr(C, align(32))]
pub struct Word {
    pub values: Row,
    pub shadow: Option<Shadow>,
}

impl Word {
    #[inline(always)]
    pub fn new(values: Row) -> Self {
        Self { values, shadow: None }
    }

    /// Applies an operation that only moves bits to both the values and the flaws.
    pub fn rearrange(&mut self, moved: impl Fn(usize, u32) -> u32) {
        vectorized!({
            self.values = row(|lane| moved(lane, self.values[lane]));
            if let Some(shadow) = &mut self.shadow {
                shadow.bits = row(|lane| moved(lane, shadow.bits[lane]));
            }
        });
    }

    /// Notes the op that first reads unwritten storage.
    #[inline]
    pub fn read_at(&mut self, pc: u32) {
        if let Some(Shadow { origins, .. }) = &mut self.shadow {
            vectorized!(*origins = row(|lane| Origin(origins[lane]).read_at(pc).0));
        }
    }

    #[inline]
    pub fn flaw(&self, lane: usize) -> Flaw {
        match &self.shadow {
            Some(shadow) if shadow.bits[lane] != 0 => {
                Flaw { bits: shadow.bits[lane], origin: Origin(shadow.origins[lane]) }
            }
            _ => Flaw::default(),
        }
    }

    #[inline]
    pub fn set_flaw(&mut self, lane: usize, flaw: Flaw) {
        if flaw.bits != 0 || self.shadow.is_some() {
            let shadow = self.shadow.get_or_insert_default();
            (shadow.bits[lane], shadow.origins[lane]) = (flaw.bits, flaw.origin.0);
        }
    }
}

impl Registers {
    pub const BYTES_PER_ROW: usize = size_of::<Slot>();

    pub fn new(rows: u32) -> Self {
        Self { slots: vec![Slot::UNWRITTEN; rows as usize], shadows: Vec::new() }
    }

    pub fn rows(&self) -> u32 {
        self.slots.len() as u32
    }

    /// Makes sure that these rows exist, and are unwritten.
    pub fn provide(&mut self, rows: Range<u32>) {
        self.slots.resize(self.slots.len().max(rows.end as usize), Slot::UNWRITTEN);
        for slot in &mut self.slots[rows.start as usize..rows.end as usize] {
            slot.flawed = ALL;
            if let Some(shadow) = self.shadows.get_mut(slot.shadow as usize) {
                *shadow = Shadow::UNWRITTEN;
            }
        }
    }

    /// Forgets all but the constants, for another call of the same function.
    pub fn reset(&mut self) {
        self.shadows.clear();
        for slot in &mut self.slots {
            slot.flawed = slot.initially_flawed;
            slot.shadow = NO_SHADOW;
        }
    }

    /// Makes those of these rows that are unwritten hold `garbage`, if there is any.
    #[inline]
    pub fn litter(&mut self, rows: Range<u32>, garbage: Option<Garbage>) {
        let Some(garbage) = garbage else { return };
        for reg in rows {
            let values = row(|lane| garbage.word(reg * WARP as u32 + lane as u32));
            self.write(Reg(reg), self.flawed(Reg(reg)), &values);
        }
    }

    #[inline(always)]
    pub fn set_constant(&mut self, reg: Reg, value: u32) {
        self.slots[reg.0 as usize] =
            Slot { values: [value; WARP], flawed: 0, initially_flawed: 0, shadow: NO_SHADOW };
    }

    #[inline(always)]
    pub fn values(&self, reg: Reg) -> &Row {
        &self.slots[reg.0 as usize].values
    }

    /// One lane's value of up to 64 bits, with whatever lies above a narrow one.
    #[inline(always)]
    pub fn value(&self, reg: Reg, wide: bool, lane: usize) -> u64 {
        let high = if wide { self.values(reg.plus(1))[lane] } else { 0 };
        u64::from(high) << 32 | u64::from(self.values(reg)[lane])
    }

    #[inline(always)]
    pub fn flawed(&self, reg: Reg) -> Mask {
        self.slots[reg.0 as usize].flawed
    }

    /// Writes values that have no flaws.
    #[inline(always)]
    pub fn write(&mut self, reg: Reg, mask: Mask, values: &Row) {
        let slot = &mut self.slots[reg.0 as usize];
        blend(&mut slot.values, mask, values);
        slot.flawed &= !mask;
    }

    /// [`Self::write`] for code that is not vectorized itself.
    pub fn set(&mut self, reg: Reg, mask: Mask, values: &Row) {
        vectorized!(self.write(reg, mask, values));
    }

    pub fn fill(&mut self, reg: Reg, mask: Mask, value: u32) {
        vectorized!(self.write(reg, mask, &[value; WARP]));
    }

    /// The lanes in which a predicate is true.
    #[inline]
    pub fn truth(&self, predicate: Reg) -> Mask {
        let values = self.values(predicate);
        vectorized!(mask_where(|lane| values[lane] & 1 != 0))
    }

    #[inline(always)]
    pub fn write_lane(&mut self, reg: Reg, lane: usize, value: u32) {
        let slot = &mut self.slots[reg.0 as usize];
        slot.values[lane] = value;
        slot.flawed &= !(1 << lane);
    }

    /// Reads a row, and its flaws if it has any in `mask`.
    pub fn read(&self, reg: Reg, mask: Mask, word: &mut Word) {
        vectorized!({
            word.values = *self.values(reg);
            word.shadow = None;
            if self.flawed(reg) & mask != 0 {
                word.shadow = Some(self.shadow(reg, !0));
            }
        });
    }

    #[inline]
    pub fn put(&mut self, reg: Reg, mask: Mask, word: &Word) {
        self.set(reg, mask, &word.values);
        if let Some(shadow) = &word.shadow {
            self.set_shadow(reg, mask, shadow);
        }
    }

    /// The flaws among `bits` in each lane of a row.
    #[inline(always)]
    pub fn shadow(&self, reg: Reg, bits: u32) -> Shadow {
        let (flawed, shadow) = self.stored_shadow(reg);
        let flawed = spread(flawed);
        let bits = row(|lane| shadow.bits[lane] & bits & flawed[lane]);
        Shadow { origins: row(|lane| if bits[lane] == 0 { 0 } else { shadow.origins[lane] }), bits }
    }

    #[inline(always)]
    pub fn flaw(&self, reg: Reg, lane: usize) -> Flaw {
        let (flawed, shadow) = self.stored_shadow(reg);
        if has(flawed, lane) {
            Flaw { bits: shadow.bits[lane], origin: Origin(shadow.origins[lane]) }
        } else {
            Flaw::default()
        }
    }

    pub fn set_shadow(&mut self, reg: Reg, mask: Mask, shadow: &Shadow) {
        vectorized!({
            let flawed = mask & mask_where(|lane| shadow.bits[lane] != 0);
            let slot = &mut self.slots[reg.0 as usize];
            slot.flawed = slot.flawed & !mask | flawed;
            if flawed != 0 {
                let stored = self.shadow_mut(reg);
                blend(&mut stored.bits, flawed, &shadow.bits);
                blend(&mut stored.origins, flawed, &shadow.origins);
            }
        });
    }

    #[inline]
    pub fn set_flaw(&mut self, reg: Reg, lane: usize, flaw: Flaw) {
        let slot = &mut self.slots[reg.0 as usize];
        slot.flawed = slot.flawed & !(1 << lane) | u32::from(flaw.bits != 0) << lane;
        if flaw.bits != 0 {
            let stored = self.shadow_mut(reg);
            (stored.bits[lane], stored.origins[lane]) = (flaw.bits, flaw.origin.0);
        }
    }

    pub fn hash_values(&self, hasher: &mut impl Hasher) {
        self.slots.iter().for_each(|slot| slot.values.hash(hasher));
    }

    #[inline(always)]
    fn stored_shadow(&self, reg: Reg) -> (Mask, &Shadow) {
        let slot = &self.slots[reg.0 as usize];
        (slot.flawed, self.shadows.get(slot.shadow as usize).unwrap_or(&Shadow::UNWRITTEN))
    }

    fn shadow_mut(&mut self, reg: Reg) -> &mut Shadow {
        let slot = &mut self.slots[reg.0 as usize];
        if slot.shadow == NO_SHADOW {
            slot.shadow = self.shadows.len() as u32;
            self.shadows.push(Shadow::UNWRITTEN);
        }
        &mut self.shadows[slot.shadow as usize]
    }
}
