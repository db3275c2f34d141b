//! Copying and filling whole objects and runs of bytes.

use warpsmith_kernel::{self as tree, Int, Program, Unroll};

use super::place::{Place, align_at};
use super::{Builder, word_type};
use crate::ir::{Binary, Compare, Exit, Piece, Type, Value};

/// A larger object is copied or cleared by a loop, and not scalar by scalar.
const MAX_PIECEWISE_BYTES: u32 = 512;
/// Likewise for a run of bytes that takes more accesses than this.
const MAX_STRAIGHT_UNITS: u32 = 32;
/// The widest access.
const MAX_UNIT: u32 = 8;

/// Aligned scalars that hold the value of a `ty`, in address order. They leave out a struct's
/// padding, and none of a union's.
pub fn pieces(program: &Program, ty: &tree::Type) -> Vec<Piece> {
    let mut pieces = Vec::new();
    add_pieces(program, ty, 0, program.align_of(ty), &mut pieces);
    pieces
}

fn add_pieces(program: &Program, ty: &tree::Type, start: u32, align: u32, pieces: &mut Vec<Piece>) {
    let size = program.size_of(ty);
    let unit = match ty {
        tree::Type::Int(Int::Field(_)) => 1,
        tree::Type::Struct(id) if program[*id].form.is_union => program[*id].align,
        tree::Type::Struct(_) | tree::Type::Array(..) => {
            for (part, offset) in (0..).map_while(|index| program.part(ty, index)) {
                add_pieces(program, part, start + offset, align_at(align, offset), pieces);
            }
            return;
        }
        _ if size <= align.min(MAX_UNIT) => {
            return pieces.push(Piece { offset: start, ty: word_type(ty) });
        }
        _ => align,
    }
    .min(MAX_UNIT);
    // Bit-fields share bytes.
    let first = pieces.last().map_or(start, |last| start.max(last.offset + 1));
    let offsets = (first..start + size).step_by(unit as usize);
    pieces.extend(offsets.map(|offset| Piece { offset, ty: Type::of_size(unit) }));
}

impl Builder<'_, '_> {
    pub(super) fn copy(&mut self, to: Place, from: Place, ty: &tree::Type) {
        self.for_each_piece([to, from], ty, Self::transfer);
    }

    pub(super) fn clear(&mut self, to: Place, ty: &tree::Type) {
        if ty.is_bit_field() {
            let zero = self.body.constant(word_type(ty), 0);
            return self.write(to, ty, zero.into());
        }
        self.for_each_piece([to], ty, |builder, [to], ty| {
            let zero = builder.body.constant(ty, 0);
            builder.store(to, zero);
        });
    }

    /// `memcpy`
    pub(super) fn copy_bytes(&mut self, to: Place, from: Place, length: Value) {
        self.for_each_unit([to, from], length, Self::transfer);
    }

    /// `memset`
    pub(super) fn fill_bytes(&mut self, to: Place, byte: Value, length: Value) {
        let byte = self.resize(byte, false, Type::I8);
        let byte = self.resize(byte, false, Type::I64);
        let bytes = self.binary_with(Binary::Mul, byte, u64::from_le_bytes([1; 8]));
        self.for_each_unit([to], length, |builder, [to], ty| {
            let unit = builder.resize(bytes, false, ty);
            builder.store(to, unit);
        });
    }

    fn transfer(&mut self, [to, from]: [Place; 2], ty: Type) {
        let value = self.load(from, ty);
        self.store(to, value);
    }

    /// Lets `action` write code for the matching pieces of some objects of type `ty`.
    fn for_each_piece<const N: usize>(
        &mut self,
        objects: [Place; N],
        ty: &tree::Type,
        action: impl Fn(&mut Self, [Place; N], Type),
    ) {
        let size = self.program.size_of(ty);
        if size > MAX_PIECEWISE_BYTES {
            let length = self.body.constant(Type::I64, size.into());
            return self.for_each_unit(objects, length, action);
        }
        for piece in pieces(self.program, ty) {
            action(self, objects.map(|object| object.part(piece.offset)), piece.ty);
        }
    }

    /// Likewise for runs of `length` bytes, in units as wide as their alignment allows.
    fn for_each_unit<const N: usize>(
        &mut self,
        runs: [Place; N],
        length: Value,
        action: impl Fn(&mut Self, [Place; N], Type),
    ) {
        let widest = runs.iter().fold(MAX_UNIT, |unit, run| unit.min(run.align));
        let known = self.body.as_constant(length);
        if let Some(length) = known.filter(|&length| length <= (widest * MAX_STRAIGHT_UNITS).into())
        {
            let mut done = 0;
            while let Some(log) = (length as u32 - done).checked_ilog2() {
                let unit = widest.min(1 << log);
                action(self, runs.map(|run| run.part(done)), Type::of_size(unit));
                done += unit;
            }
            return;
        }
        let unit = known.map_or(1, |length| align_at(widest, length as u32));
        let [header, again, after] = self.new_blocks();
        self.body[header].unroll = Some(Unroll::By(1));
        let start = self.body.constant(Type::I64, 0);
        self.end_block(Exit::jump(header, &[start]), header);
        let done = self.body.add_param(header, Type::I64);
        let has_more = self.compare(Compare::ULt, done, length);
        self.end_block(Exit::branch(has_more, again, after), again);
        let places = runs.map(|run| self.moved(run, done, unit));
        action(self, places, Type::of_size(unit));
        let next = self.binary_with(Binary::Add, done, unit);
        self.end_block(Exit::jump(header, &[next]), after);
    }
}
