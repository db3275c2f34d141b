//! The integer types, as CUDA has them on 64-bit Linux: `char` is signed and `long` has 64 bits.

use std::fmt;

use crate::launch::Element;

/// An integer type of up to 64 bits. Its values travel as `u64`, sign-extended if the type is
/// signed and zero-extended if not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Int {
    Bool,
    Char,
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    /// `_BitInt(bits)`, which is never promoted.
    Exact {
        bits: u8,
        is_signed: bool,
    },
    /// Only a field has this type. It acts as a narrow integer, and is promoted as one.
    Field(BitField),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitField {
    pub bits: u8,
    pub is_signed: bool,
    /// The size of the type that it is declared with.
    pub unit: u8,
    /// Where it starts in the byte at its field's offset. It ends within eight bytes of that.
    pub first_bit: u8,
}

/// An integer type of more than 64 bits: `__int128`, or a `_BitInt` below that. Its values travel
/// as `u128`, extended like those of [`Int`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wide {
    pub bits: u8,
    pub is_signed: bool,
}

impl Int {
    /// The standard type of `size` bytes.
    pub const fn of_size(size: u32, is_signed: bool) -> Self {
        match (size, is_signed) {
            (1, true) => Self::SChar,
            (1, false) => Self::UChar,
            (2, true) => Self::Short,
            (2, false) => Self::UShort,
            (4, true) => Self::Int,
            (4, false) => Self::UInt,
            (_, true) => Self::Long,
            (_, false) => Self::ULong,
        }
    }

    /// The size in bytes, which is also the alignment. For a bit-field, the bytes that it touches.
    #[inline]
    pub const fn size(self) -> u32 {
        match self {
            Self::Bool | Self::Char | Self::SChar | Self::UChar => 1,
            Self::Short | Self::UShort => 2,
            Self::Int | Self::UInt => 4,
            Self::Long | Self::ULong | Self::LongLong | Self::ULongLong => 8,
            Self::Exact { bits, .. } => (bits as u32).div_ceil(8).next_power_of_two(),
            Self::Field(field) => (field.first_bit as u32 + field.bits as u32).div_ceil(8),
        }
    }

    /// The number of bits that hold the value, the sign included.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Exact { bits, .. } | Self::Field(BitField { bits, .. }) => bits as u32,
            _ => self.size() * 8,
        }
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        match self {
            Self::Char | Self::SChar | Self::Short | Self::Int | Self::Long | Self::LongLong => {
                true
            }
            Self::Exact { is_signed, .. } | Self::Field(BitField { is_signed, .. }) => is_signed,
            _ => false,
        }
    }

    /// Whether it is neither a `_BitInt` nor a bit-field.
    #[inline]
    pub const fn is_standard(self) -> bool {
        !matches!(self, Self::Exact { .. } | Self::Field(_))
    }

    pub fn lowest(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    pub fn highest(self) -> i128 {
        (1 << (self.bits() - u32::from(self.is_signed()))) - 1
    }

    pub fn holds(self, number: i128) -> bool {
        (self.lowest()..=self.highest()).contains(&number)
    }

    /// The number that a value of this type stands for.
    #[inline]
    pub fn number(self, value: u64) -> i128 {
        if self.is_signed() { (value as i64).into() } else { value.into() }
    }

    /// Converts a value of any integer type to this one.
    #[inline(always)]
    pub const fn convert(self, value: u64) -> u64 {
        match self {
            Self::Bool => (value != 0) as u64,
            Self::Char | Self::SChar => value as i8 as u64,
            Self::UChar => value as u8 as u64,
            Self::Short => value as i16 as u64,
            Self::UShort => value as u16 as u64,
            Self::Int => value as i32 as u64,
            Self::UInt => value as u32 as u64,
            Self::Long | Self::ULong | Self::LongLong | Self::ULongLong => value,
            Self::Exact { .. } | Self::Field(_) => {
                let unused = 64 - self.bits();
                let raised = value << unused;
                if self.is_signed() { (raised as i64 >> unused) as u64 } else { raised >> unused }
            }
        }
    }

    /// The type after the integral promotions.
    pub fn promoted(self) -> Self {
        match self {
            Self::Exact { .. } => self,
            _ if Self::Int.holds(self.highest()) => Self::Int,
            Self::Field(BitField { bits: 32, .. }) => Self::UInt,
            _ => self.declared(),
        }
    }

    /// The type itself, or the one that a bit-field is declared with.
    pub fn declared(self) -> Self {
        match self {
            Self::Field(field) => Self::of_size(field.unit.into(), field.is_signed),
            other => other,
        }
    }

    /// The type that the usual arithmetic conversions give two operands.
    pub fn common(self, other: Self) -> Self {
        // A standard type outranks a `_BitInt` of its width.
        let rank = |int: Self| (int.bits(), int.is_standard(), int);
        let (a, b) = (self.promoted(), other.promoted());
        let (high, low) = if rank(a) > rank(b) { (a, b) } else { (b, a) };
        if high.holds(low.highest()) { high } else { high.unsigned() }
    }

    /// The unsigned type of the same rank.
    pub fn unsigned(self) -> Self {
        match self.declared() {
            Self::Char | Self::SChar => Self::UChar,
            Self::Short => Self::UShort,
            Self::Int => Self::UInt,
            Self::Long => Self::ULong,
            Self::LongLong => Self::ULongLong,
            Self::Exact { bits, .. } => Self::Exact { bits, is_signed: false },
            unsigned => unsigned,
        }
    }

    /// How a launch file holds values of this type.
    pub fn element(self) -> Element {
        match (self.declared().size(), self.is_signed()) {
            (1, false) => Element::U8,
            (2, false) => Element::U16,
            (4, false) => Element::U32,
            (_, false) => Element::U64,
            (1, true) => Element::I8,
            (2, true) => Element::I16,
            (4, true) => Element::I32,
            (_, true) => Element::I64,
        }
    }
}

impl Wide {
    pub const INT128: Self = Self { bits: 128, is_signed: true };
    pub const UINT128: Self = Self { bits: 128, is_signed: false };

    pub fn align(self) -> u32 {
        if self.bits == 128 { 16 } else { 8 }
    }

    pub fn unsigned(self) -> Self {
        Self { is_signed: false, ..self }
    }

    /// Converts a value of any integer type to this one.
    pub fn convert(self, value: u128) -> u128 {
        let unused = 128 - self.bits;
        let raised = value << unused;
        if self.is_signed { (raised as i128 >> unused) as u128 } else { raised >> unused }
    }

    /// The type that the usual arithmetic conversions give two operands.
    pub fn common(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |wide| (wide.bits, !wide.is_signed))
    }
}

/// A bit-field shows the type that it is declared with.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match *self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::SChar => "signed char",
            Self::UChar => "unsigned char",
            Self::Short => "short",
            Self::UShort => "unsigned short",
            Self::Int => "int",
            Self::UInt => "unsigned",
            Self::Long => "long",
            Self::ULong => "unsigned long",
            Self::LongLong => "long long",
            Self::ULongLong => "unsigned long long",
            Self::Exact { bits, is_signed } => return Wide { bits, is_signed }.fmt(f),
            Self::Field(_) => return self.declared().fmt(f),
        })
    }
}

impl fmt::Display for Wide {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.is_signed { "" } else { "unsigned " })?;
        match self.bits {
            128 => f.write_str("__int128"),
            bits => write!(f, "_BitInt({bits})"),
        }
    }
}
