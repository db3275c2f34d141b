//! Local memory, which lives in the rows of frames: word `n` of a variable is its row `n`.

use super::frame::{FrameId, Object};

use super::{Core, Running};
use crate::code::Access;
use crate::flaw::{Flaw, Origin};
use crate::lanes::{Mask, WARP, first, lanes, low_bits, row, vectorized};
use crate::memory::{Pattern, Spread};
use crate::module::LocalKind;
use crate::registers::{Reg, Registers, Word};
use crate::report::Use;

impl Core<'_, '_> {
    /// `variable` is the frame and the first row of what is accessed.
    #[inline]
    pub(super) fn load_local(
        &mut self,
        access: &Access,
        variable: (FrameId, Reg),
        spread: &Spread,
        word: &mut Word,
    ) {
        let &Spread { ref offsets, mask, pattern, .. } = spread;
        for index in 0..access.words().len() {
            let registers = &self.grid.frames[variable.0].registers;
            let reg = |lane: usize| variable.1.plus(offsets[lane] / 4 + index as u32);
            if let Pattern::Uniform(_) = pattern {
                registers.read(reg(first(mask)), mask, word);
            } else {
                let mut flawed = 0;
                for lane in lanes(mask) {
                    word.values[lane] = registers.values(reg(lane))[lane];
                    flawed |= registers.flawed(reg(lane)) & 1 << lane;
                }
                word.shadow = None;
                lanes(flawed).for_each(|lane| word.set_flaw(lane, registers.flaw(reg(lane), lane)));
            }
            if access.bytes < 4 {
                word.rearrange(|lane, bits| bits >> (offsets[lane] % 4 * 8));
            }
            self.deliver(access, index, mask, word);
        }
    }

    #[inline]
    pub(super) fn store_local(
        &mut self,
        access: &Access,
        variable: (FrameId, Reg),
        spread: &Spread,
    ) {
        let (&Spread { ref offsets, mask, pattern, .. }, word) =
            (spread, &mut Word::new([0; WARP]));
        let size = low_bits(8 * access.bytes) as u32;
        let field = |lane: usize| size << (offsets[lane] % 4 * 8);
        for (index, &source) in (0..).zip(access.words()) {
            self.registers().read(source, mask, word);
            word.read_at(self.pc);
            if access.bytes < 4 {
                word.rearrange(|lane, bits| (bits & size) << (offsets[lane] % 4 * 8));
            }
            let registers = &mut self.grid.frames[variable.0].registers;
            let reg = |lane: usize| variable.1.plus(offsets[lane] / 4 + index);
            if let Pattern::Uniform(_) = pattern {
                let (reg, field) = (reg(first(mask)), field(first(mask)));
                if access.bytes < 4 {
                    vectorized!(keep_neighbours(word, registers, reg, mask, !field));
                }
                registers.put(reg, mask, word);
                continue;
            }
            for lane in lanes(mask) {
                let (reg, kept) = (reg(lane), !field(lane));
                let flaw = if kept == 0 {
                    Flaw::default()
                } else {
                    registers.flaw(reg, lane).within(kept)
                };
                registers.write_lane(
                    reg,
                    lane,
                    registers.values(reg)[lane] & kept | word.values[lane],
                );
                if flaw.bits != 0 || word.shadow.is_some() {
                    registers.set_flaw(reg, lane, flaw.beside(word.flaw(lane)));
                }
            }
        }
    }

    pub(super) fn alloca(&mut self, address: Reg, size: Reg, align: u32, mask: Mask) -> Running {
        self.observe(size, 64, mask, Use::Address)?;
        for (bytes, lanes) in self.groups(size, true, mask) {
            let first = self.extra_rows(self.frame, bytes)?;
            let object = Object {
                start: 0,
                bytes: bytes as u32,
                first,
                kind: LocalKind::Local,
                lanes,
                local: None,
                maker: None,
            };
            let start = self.place_object(self.frame, object, align)?;
            self.registers_mut().fill(address, lanes, start);
        }
        Ok(())
    }

    /// The saved value is the end of the last object that each lane can see.
    pub(super) fn save_stack(&mut self, result: Reg, mask: Mask) {
        let frame = &mut self.grid.frames[self.frame];
        let end = |lane: usize| {
            let last = frame.objects.iter().rfind(|object| object.lanes >> lane & 1 == 1);
            last.map_or(frame.base as u32, |object| object.start + object.bytes.max(1))
        };
        let ends = row(end);
        frame.registers.write(result, mask, &ends);
    }

    pub(super) fn restore_stack(&mut self, saved: Reg, mask: Mask) -> Running {
        self.observe(saved, 32, mask, Use::Address)?;
        for (end, lanes) in self.groups(saved, false, mask) {
            let objects = self.grid.frames[self.frame].objects.iter_mut().rev();
            let later = objects
                .take_while(|object| object.local.is_none() && u64::from(object.start) >= end);
            later.for_each(|object| object.lanes &= !lanes);
        }
        let frame = &mut self.grid.frames[self.frame];
        while frame.objects.pop_if(|object| object.lanes == 0).is_some() {}
        frame.top = frame
            .objects
            .last()
            .map_or(frame.base, |object| u64::from(object.start + object.bytes) + 1);
        Ok(())
    }
}

/// Fills a word, in the bits `kept`, from the row that it is about to replace.
#[inline(always)]
fn keep_neighbours(word: &mut Word, registers: &Registers, reg: Reg, mask: Mask, kept: u32) {
    let old = registers.values(reg);
    word.values = row(|lane| old[lane] & kept | word.values[lane]);
    if registers.flawed(reg) & mask == 0 {
        return;
    }
    let old = registers.shadow(reg, kept);
    let new = word.shadow.get_or_insert_default();
    let origin = |bits: u32, origin: u32| Origin(if bits == 0 { 0 } else { origin });
    new.origins =
        row(|lane| Origin(old.origins[lane]).beside(origin(new.bits[lane], new.origins[lane])).0);
    new.bits = row(|lane| old.bits[lane] | new.bits[lane]);
}
