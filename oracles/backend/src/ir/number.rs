//! How an operation reads the bits of its operands.

use warpsmith_kernel::{self as tree, Float, Int};

use super::Type;

/// Values have only a width. A float is an `I32` or an `I64` that some operation reads as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    S32,
    U32,
    S64,
    U64,
    F32,
    F64,
}

impl Number {
    /// For a float, or for an integer of up to 64 bits once it is promoted.
    pub fn of(ty: &tree::Type) -> Self {
        match ty.as_int().map(|int| (int.promoted().size(), int.promoted().is_signed())) {
            Some((4, true)) => Self::S32,
            Some((4, false)) => Self::U32,
            Some((_, true)) => Self::S64,
            Some((_, false)) => Self::U64,
            None if ty.as_float() == Some(Float::Single) => Self::F32,
            None => Self::F64,
        }
    }

    pub fn ty(self) -> Type {
        if matches!(self, Self::S32 | Self::U32 | Self::F32) { Type::I32 } else { Type::I64 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn in_source(self) -> tree::Type {
        match self {
            Self::S32 => Int::Int.into(),
            Self::U32 => Int::UInt.into(),
            Self::S64 => Int::Long.into(),
            Self::U64 => Int::ULong.into(),
            Self::F32 => Float::Single.into(),
            Self::F64 => Float::Double.into(),
        }
    }

    /// As PTX spells it.
    pub fn name(self) -> &'static str {
        ["s32", "u32", "s64", "u64", "f32", "f64"][self as usize]
    }
}
