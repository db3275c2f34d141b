//! The launch's bytes, carried over to the types that edits have left the parameters with.

use warpsmith_kernel::launch::{Arg, Buffer, Element};
use warpsmith_kernel::{Int, Program, Type, Wide, arith};

use super::draft::{Argument, Draft};
use super::value::{by_value, element, standard};

impl Draft {
    /// `argument` for a parameter that now has type `ty`.
    pub fn converted(&self, argument: &Argument, ty: &Type) -> Arg {
        let (from, to) = (object_type(&argument.ty), object_type(ty));
        let keeps_layout = !matches!(to.innermost(), Type::Struct(_)) || self.has_old_structs();
        if from == to && keeps_layout && argument.ty.as_pointer().is_some() == (to != ty) {
            return argument.value.clone();
        }
        let old_bytes = match &argument.value {
            Arg::Buffer(buffer) => buffer.data.clone(),
            Arg::Scalar { element, bits } if argument.ty.as_pointer().is_none() => {
                element.bytes([*bits])
            }
            Arg::Bytes(bytes) if argument.ty.as_pointer().is_none() => bytes.clone(),
            other => return other.clone(),
        };
        let old_size = self.old_types.size_of(from).max(1) as usize;
        let mut data = Vec::new();
        for old in old_bytes.chunks_exact(old_size) {
            let mut new = vec![0; self.program.size_of(to) as usize];
            self.carry(from, old, to, &mut new);
            data.append(&mut new);
        }
        match ty {
            Type::Pointer(_) => {
                Arg::Buffer(Buffer { element: self.element(to), data, expect: Vec::new() })
            }
            _ => by_value(ty, data),
        }
    }

    /// Like [`element`], but a struct whose numbers all have one type shows them.
    pub fn element(&self, ty: &Type) -> Element {
        let mut elements = Vec::new();
        self.program.for_each_scalar(ty, 0, &mut |scalar, _| {
            elements.push(element(if scalar.is_bit_field() { &Type::Void } else { scalar }));
        });
        elements.dedup();
        match elements[..] {
            [only] if (self.program.size_of(ty) as usize).is_multiple_of(only.size()) => only,
            _ => element(&Type::Void),
        }
    }

    /// Whether a `ty` holds a `_BitInt` or a vector of `bool`. Nobody promises what the bits beside
    /// their values must be, so a launch cannot make them.
    pub fn has_spare_bits(&self, ty: &Type) -> bool {
        match ty.innermost() {
            Type::Struct(id) => {
                self.program[*id].fields.iter().any(|it| self.has_spare_bits(&it.ty))
            }
            other => !other.is_bit_field() && standard(other) != *other,
        }
    }

    /// Fills `new`, a `to`, with the values in `old`, which is a `from`.
    fn carry(&self, from: &Type, old: &[u8], to: &Type, new: &mut [u8]) {
        let (before, after) = (&*self.old_types, &self.program);
        let first = self.first_parts.iter().find(|each| each.0 == *from).map_or(0, |each| each.1);
        let pairs: Vec<_> = match (from, to) {
            _ if from.is_number() && to.is_number() => {
                let number = read(from, old);
                let converted = arith::convert(from, to, number, arith::default_rounding(to));
                return write(to, converted.unwrap_or(number), new);
            }
            (Type::Struct(a), Type::Struct(b)) if a == b && !after[*b].form.is_union => {
                let fields = after[*b].fields.iter().filter_map(|field| {
                    let was = before[*a].fields.iter().find(|was| was.name == field.name)?;
                    Some(((&was.ty, was.offset), (&field.ty, field.offset)))
                });
                fields.collect()
            }
            _ if is_raw(to, after) || from.as_vector().is_some_and(|it| it.is_of_bools()) => {
                return new.iter_mut().zip(old).for_each(|(new, old)| *new = *old);
            }
            (Type::Array(..), Type::Array(..)) | (Type::Vector(_), Type::Vector(_)) => (0..)
                .map_while(|index| before.part(from, first + index).zip(after.part(to, index)))
                .collect(),
            _ => Vec::from_iter(member(before, from, first).map(|part| (part, (to, 0)))),
        };
        for ((from, start), (to, offset)) in pairs {
            self.carry(from, &old[start as usize..], to, &mut new[offset as usize..]);
        }
    }
}

/// What a parameter is, or points to.
pub fn object_type(parameter: &Type) -> &Type {
    parameter.as_pointer().map_or(parameter, |pointee| &pointee.ty)
}

/// Like [`Program::part`], for any member of a union too.
pub fn member<'a>(program: &'a Program, whole: &'a Type, index: usize) -> Option<(&'a Type, u32)> {
    match whole {
        Type::Struct(id) => program[*id].fields.get(index).map(|field| (&field.ty, field.offset)),
        _ => program.part(whole, index),
    }
}

/// Whether the parts of a `ty` share bytes.
fn is_raw(ty: &Type, program: &Program) -> bool {
    match ty {
        Type::Struct(id) => program[*id].form.is_union,
        _ => ty.as_vector().is_some_and(|vector| vector.is_of_bools()),
    }
}

/// The first bit of a number, and how many it takes up.
fn extent(number: &Type) -> (u32, u32) {
    match number {
        Type::Int(Int::Field(field)) => (field.first_bit.into(), field.bits.into()),
        Type::Wide(_) => (0, 128),
        _ => (0, element(number).size() as u32 * 8),
    }
}

fn read(number: &Type, bytes: &[u8]) -> u128 {
    let (first, bits) = extent(number);
    let used = bytes.iter().take((first + bits).div_ceil(8) as usize);
    let raw = used.rev().fold(0, |sum, &byte| sum << 8 | u128::from(byte)) >> first;
    let rounding = arith::default_rounding(number);
    let extended = || arith::convert(&Type::Wide(Wide::UINT128), number, raw, rounding);
    number.is_integer().then(extended).flatten().unwrap_or(raw)
}

fn write(number: &Type, value: u128, bytes: &mut [u8]) {
    let (first, bits) = extent(number);
    let raw = (value & u128::MAX >> (128 - bits)) << first;
    bytes.iter_mut().zip(raw.to_le_bytes()).for_each(|(byte, new)| *byte |= new);
}
