//! Reading and writing one scalar. PTX has only accesses that are aligned to their size, so a
//! packed field, a bit-field or an under-aligned view is put together from smaller ones.
//!
//! Only shifts and masks touch a bit-field's neighbours, which may be uninitialized.

use warpsmith_kernel::{self as tree, BitField, Int};

use super::place::Place;
use super::{Builder, Scalar, word_type};
use crate::ir::{Binary, Convert, Op, Type, Value};

impl Builder<'_, '_> {
    pub(super) fn read(&mut self, place: Place, ty: &tree::Type) -> Scalar {
        match *ty {
            tree::Type::Wide(_) => {
                Scalar::Wide([0, 8].map(|offset| self.load(place.part(offset), Type::I64)))
            }
            tree::Type::Int(Int::Field(field)) => self.read_field(place, field).into(),
            _ => self.load(place, word_type(ty)).into(),
        }
    }

    pub(super) fn write(&mut self, place: Place, ty: &tree::Type, value: Scalar) {
        if let tree::Type::Int(Int::Field(field)) = *ty {
            return self.write_field(place, field, value.word());
        }
        for (&value, offset) in value.values().iter().zip([0, 8]) {
            self.store(place.part(offset), value);
        }
    }

    pub(super) fn load(&mut self, place: Place, ty: Type) -> Value {
        if place.align < ty.size() {
            let bits = self.gather(place, ty.size(), place.align);
            return self.recast(bits, ty);
        }
        if place.is_volatile {
            let pointer = self.pointer_to(place);
            return self.emit(Op::LoadVolatile, ty, &[pointer]);
        }
        self.emit(Op::Load(place.offset), ty, &[place.base])
    }

    pub(super) fn store(&mut self, place: Place, value: Value) {
        let size = self.body[value].ty.size();
        if place.align < size {
            let bits = self.recast(value, holder(size));
            self.scatter(place, bits, size, place.align);
        } else if place.is_volatile {
            let pointer = self.pointer_to(place);
            self.emit(Op::StoreVolatile, Type::Void, &[pointer, value]);
        } else {
            self.emit(Op::Store(place.offset), Type::Void, &[place.base, value]);
        }
    }

    fn read_field(&mut self, place: Place, field: BitField) -> Value {
        let int = Int::Field(field);
        let bytes = self.gather(place, int.size(), 1);
        let BitField { first_bit: start, bits: length, is_signed, .. } = field;
        let value =
            self.emit(Op::BitField { start, length, is_signed }, self.body[bytes].ty, &[bytes]);
        self.resize(value, is_signed, word_type(&int.into()))
    }

    fn write_field(&mut self, place: Place, field: BitField, value: Value) {
        let size = Int::Field(field).size();
        let mask = u64::MAX >> (64 - field.bits) << field.first_bit;
        let (old, value) = (self.gather(place, size, 1), self.recast(value, holder(size)));
        let raised = self.binary_with(Binary::Shl, value, field.first_bit);
        let inside = self.binary_with(Binary::And, raised, mask);
        let around = self.binary_with(Binary::And, old, !mask);
        let new = self.binary(Binary::Or, around, inside);
        self.scatter(place, new, size, 1);
    }

    /// Loads `size` bytes, `unit` at a time.
    fn gather(&mut self, place: Place, size: u32, unit: u32) -> Value {
        let load = |builder: &mut Self, offset| {
            let part = builder.load(place.part(offset), Type::of_size(unit));
            builder.recast(part, holder(size))
        };
        let mut bits = load(self, 0);
        for offset in (unit..size).step_by(unit as usize) {
            let part = load(self, offset);
            let raised = self.binary_with(Binary::Shl, part, offset * 8);
            bits = self.binary(Binary::Or, bits, raised);
        }
        bits
    }

    /// Stores the low `size` bytes of `bits`, `unit` at a time.
    fn scatter(&mut self, place: Place, bits: Value, size: u32, unit: u32) {
        for offset in (0..size).step_by(unit as usize) {
            let lowered = self.binary_with(Binary::UShr, bits, offset * 8);
            let part = self.recast(lowered, Type::of_size(unit));
            self.store(place.part(offset), part);
        }
    }

    /// The low bits of an integer or a pointer, as another type.
    pub(super) fn recast(&mut self, value: Value, to: Type) -> Value {
        if self.body[value].ty.is_pointer() == to.is_pointer() {
            return self.resize(value, false, to);
        }
        self.emit(Op::Convert(Convert::Reinterpret), to, &[value])
    }
}

/// The type in which `size` bytes are shifted and masked.
fn holder(size: u32) -> Type {
    if size <= 4 { Type::I32 } else { Type::I64 }
}
