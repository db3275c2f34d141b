//! Loads and stores: how each type's values lie in memory.
//!
//! Whatever a compiler is free to choose is stored as uninitialized, so that it cannot reach a
//! result: padding, the spare bits of a `_BitInt`, and all of a NaN but what makes it one.

use std::rc::Rc;

use warpsmith_kernel::arith::float::SIGNALLING_NAN;
use warpsmith_kernel::{Float, Int, Pos, Type, Wide};

use super::{Interpreter, Value};
use crate::Fault;
use crate::lanes::{Lanes, operators};
use crate::memory::{Place, Use, Word, low_bits};

impl Interpreter<'_> {
    pub(super) fn load(&mut self, place: &Place, ty: &Type, pos: Pos) -> Value {
        let size = self.program.size_of(ty);
        self.touch(place, size, Use::Read, pos);
        match ty {
            Type::Array(..) | Type::Struct(_) => {
                let mut words = self.read_words(place, size);
                for (word, &kept) in words.iter_mut().zip(&*self.value_bits(ty)) {
                    if kept != u64::MAX {
                        word.defined = word.defined.map(|defined| defined & kept);
                    }
                }
                Value::Aggregate(words)
            }
            Type::Vector(vector) if vector.is_of_bools() => {
                let word = self.read(place, size).0;
                self.require_defined(&word, low_bits(vector.lanes), pos);
                Value::Parts(
                    (0..vector.lanes).map(|lane| word.bits.map(|bits| bits >> lane & 1)).collect(),
                )
            }
            Type::Vector(vector) => {
                self.machine.spend(vector.lanes.into());
                let stride = vector.lane_bits() / 8;
                let lane =
                    |lane| self.load_scalar(&place.advanced(lane * stride), &vector.lane, pos);
                Value::Parts((0..vector.lanes).map(lane).collect())
            }
            Type::Wide(wide) => {
                let half = |(offset, ty)| self.load_scalar(&place.advanced(offset), &ty, pos);
                Value::Parts(halves(*wide).map(half).into())
            }
            _ => Value::Scalar(self.load_scalar(place, ty, pos)),
        }
    }

    pub(super) fn store(&mut self, place: &Place, ty: &Type, value: &Value, pos: Pos) {
        let size = self.program.size_of(ty);
        self.touch(place, size, Use::Write, pos);
        match (ty, value) {
            _ if self.active().is_empty() => return,
            (_, Value::Aggregate(words)) => self.write_words(place, size, words),
            (Type::Vector(vector), _) if vector.is_of_bools() => {
                let pack = |bits: Lanes, lane| {
                    bits.zip(&value.part(lane as usize), |bits, bit| bits << 1 | bit)
                };
                let bits = (0..vector.lanes).rev().fold(0.into(), pack);
                self.write(place, size, &Word { bits, defined: low_bits(vector.lanes).into() });
            }
            (Type::Vector(vector), _) => {
                self.machine.spend(vector.lanes.into());
                let stride = vector.lane_bits() / 8;
                for lane in 0..size / stride {
                    let place = place.advanced(lane * stride);
                    match lane < vector.lanes {
                        true => self.store_scalar(&place, &vector.lane, value.part(lane as usize)),
                        false => self.write(&place, stride, &Word::undefined()),
                    }
                }
            }
            (Type::Wide(wide), _) => {
                self.write(&place.advanced(8), 8, &Word::undefined());
                for (half, (offset, ty)) in halves(*wide).iter().enumerate() {
                    self.store_scalar(&place.advanced(*offset), ty, value.part(half));
                }
            }
            _ => self.store_scalar(place, ty, value.part(0)),
        }
        if self.program.holds_pointers(ty) {
            self.refuse_published_locals(place, ty);
        }
    }

    /// Reads a scalar of up to eight bytes.
    pub(super) fn load_scalar(&mut self, place: &Place, ty: &Type, pos: Pos) -> Lanes {
        let size = self.program.size_of(ty);
        let (word, is_extended) = self.read(place, size);
        match *ty {
            Type::Float(float) => self.decode_float(word, float, pos),
            Type::Int(int @ Int::Field(field)) => {
                self.require_defined(&word, low_bits(int.bits()) << field.first_bit, pos);
                word.bits.map(|bits| int.convert(bits >> field.first_bit))
            }
            Type::Int(int @ Int::Exact { .. }) => {
                self.require_defined(&word, low_bits(int.bits()), pos);
                let (all, spare) = (low_bits(size * 8), !low_bits(int.bits()));
                let is_foreign =
                    |bits: u64, defined: u64| bits & all != 0 && defined & all & spare != 0;
                let fault = Fault::Unspecified("a `_BitInt` that was stored as another type");
                self.machine
                    .violate(word.bits.offenders(&word.defined, is_foreign), pos, |_| fault);
                operators::cut(&word.bits, int)
            }
            Type::Int(Int::Bool) => {
                self.require_defined(&word, 0xff, pos);
                let bits = operators::cut(&word.bits, Int::UChar);
                let invalid = bits.offenders(&1.into(), |bits, most| bits > most);
                self.machine.violate(invalid, pos, |lane| Fault::InvalidBool(bits.get(lane)));
                bits
            }
            _ => {
                self.require_defined(&word, low_bits(size * 8), pos);
                match ty.as_int() {
                    Some(int) if !is_extended && size < 8 => operators::cut(&word.bits, int),
                    _ => word.bits,
                }
            }
        }
    }

    pub(super) fn store_scalar(&mut self, place: &Place, ty: &Type, bits: Lanes) {
        let size = self.program.size_of(ty);
        let word = match *ty {
            Type::Float(float) => self.encode_float(bits, float),
            Type::Int(int @ Int::Field(field)) => {
                let (old, own) =
                    (self.read(place, size).0, low_bits(int.bits()) << field.first_bit);
                let bits =
                    old.bits.zip(&bits, |old, new| old & !own | new << field.first_bit & own);
                Word { bits, defined: old.defined.map(|defined| defined | own) }
            }
            Type::Int(int @ Int::Exact { .. }) => {
                Word { bits, defined: low_bits(int.bits()).into() }
            }
            _ => Word::defined(bits),
        };
        self.write(place, size, &word);
    }

    fn encode_float(&mut self, bits: Lanes, float: Float) -> Word {
        // Spelt out, since the methods of `float` would be looked up again for each lane.
        let (magnitude, infinity) = (float.sign_bit() - 1, float.infinity());
        let nans = bits.offenders(&bits, move |bits, _| bits & magnitude > infinity);
        if nans.is_none_or(|nans| nans.is_disjoint(&self.active())) {
            return Word::defined(bits);
        }
        self.machine.has_stored_nan = true;
        let defined =
            bits.map(|bits| if float.is_nan(bits) { float.quiet_nan() } else { u64::MAX });
        Word {
            bits: bits.map(|bits| if float.is_nan(bits) { float.quiet_nan() } else { bits }),
            defined,
        }
    }

    fn decode_float(&mut self, word: Word, float: Float, pos: Pos) -> Lanes {
        let (all, nan) = (low_bits(float.size() * 8), float.quiet_nan());
        let (magnitude, infinity) = (float.sign_bit() - 1, float.infinity());
        let bits = word.bits.map(move |bits| bits & all);
        if word.defined.common(&self.active()).is_none_or(|defined| defined & all != all) {
            let with_nans =
                move |defined, bits| if defined & bits & nan == nan { all } else { defined };
            self.require_defined(
                &Word { defined: word.defined.zip(&bits, with_nans), ..word },
                all,
                pos,
            );
        }
        let signalling =
            bits.offenders(&bits, move |bits, _| (infinity + 1..nan).contains(&(bits & magnitude)));
        self.machine.violate(signalling, pos, |_| Fault::Unspecified(SIGNALLING_NAN));
        bits
    }

    fn require_defined(&mut self, word: &Word, wanted: u64, pos: Pos) {
        let missing =
            word.defined.offenders(&wanted.into(), |defined, wanted| !defined & wanted != 0);
        let fault = match self.machine.has_stored_nan {
            true => Fault::Unspecified("bits that are a NaN's, or are uninitialized"),
            false => Fault::Uninitialized,
        };
        self.machine.violate(missing, pos, |_| fault);
    }

    pub(super) fn read_words(&mut self, place: &Place, size: u32) -> Vec<Word> {
        // A compiler may copy byte by byte, and its budget of steps follows from ours.
        self.machine.spend(size.div_ceil(2).into());
        let offsets = (0..size).step_by(8).take_while(|_| !self.active().is_empty());
        offsets.map(|offset| self.read(&place.advanced(offset), (size - offset).min(8)).0).collect()
    }

    pub(super) fn write_words(&mut self, place: &Place, size: u32, words: &[Word]) {
        self.machine.spend(size.div_ceil(2).into());
        for (word, offset) in words.iter().zip((0..size).step_by(8)) {
            self.write(&place.advanced(offset), (size - offset).min(8), word);
        }
    }

    /// For each word of a struct, the bits that a copy keeps.
    fn value_bits(&mut self, ty: &Type) -> Rc<[u64]> {
        let (Type::Struct(id), program) = (ty, self.program) else { return Rc::new([]) };
        let words = || {
            program
                .value_bits(ty, true)
                .chunks(8)
                .map(|bytes| Word::little_endian(bytes) | !low_bits(bytes.len() as u32 * 8))
                .collect()
        };
        self.machine.value_bits.entry(*id).or_insert_with(words).clone()
    }
}

/// The offsets and the types of the two words of a wide integer.
fn halves(wide: Wide) -> [(u32, Type); 2] {
    [
        (0, Int::ULong.into()),
        (8, Int::Exact { bits: wide.bits - 64, is_signed: wide.is_signed }.into()),
    ]
}
