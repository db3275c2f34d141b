//! The floating-point types.

use crate::launch::Element;

/// Its values travel as their bits, in the low end of a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    Half,
    BFloat,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

impl Float {
    pub const ALL: [Self; 4] = [Self::Half, Self::BFloat, Self::Single, Self::Double];

    pub fn name(self) -> &'static str {
        ["_Float16", "__bf16", "float", "double"][self as usize]
    }

    #[inline]
    pub fn element(self) -> Element {
        [Element::F16, Element::Bf16, Element::F32, Element::F64][self as usize]
    }

    /// The size in bytes, which is also the alignment.
    #[inline]
    pub fn size(self) -> u32 {
        self.element().size() as u32
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.size() * 8 - 1)
    }

    /// The bits of positive infinity, which are those of the exponent.
    #[inline]
    pub fn infinity(self) -> u64 {
        self.element().infinity().expect("it is a float")
    }

    /// The bits that every quiet NaN has.
    #[inline]
    pub fn quiet_nan(self) -> u64 {
        self.infinity() | self.infinity() >> 1
    }

    #[inline]
    pub fn is_nan(self, bits: u64) -> bool {
        bits & !self.sign_bit() > self.infinity()
    }

    #[inline]
    pub fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_nan() != self.quiet_nan()
    }

    #[inline]
    pub fn is_zero(self, bits: u64) -> bool {
        bits & !self.sign_bit() == 0
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        bits & self.infinity() == 0 && !self.is_zero(bits)
    }
}

impl Rounding {
    pub const ALL: [Self; 4] = [Self::Nearest, Self::Zero, Self::Up, Self::Down];

    /// As in `__fadd_rz`.
    pub fn suffix(self) -> &'static str {
        ["rn", "rz", "ru", "rd"][self as usize]
    }
}
