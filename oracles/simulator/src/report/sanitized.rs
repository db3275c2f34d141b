//! The faults that clang's own checks find, in a build with `-fsanitize`.

use thiserror::Error;

use super::ViolationKind;

/// Values and types are spelt as in the source.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Sanitized {
    #[error("{operation} overflows `{ty}`")]
    Overflow { operation: String, ty: String },
    #[error("{dividend} is divided by zero")]
    DivisionByZero { dividend: i128 },
    #[error("the shift count {count} is out of range for `{ty}`, which has {width} bits")]
    ShiftCount { count: i128, ty: String, width: u32 },
    #[error("{value} << {count} is negative or loses bits of `{ty}`")]
    ShiftedValue { value: i128, count: i128, ty: String },
    #[error("index {index} is out of bounds for `{array}`")]
    Index { index: i128, array: String },
    #[error("{value} is outside the range of `{ty}`")]
    FloatCast { value: String, ty: String },
    #[error(
        "`{ty}` needs an address that is a multiple of {needed}, and this one is {remainder} past one"
    )]
    Misaligned { ty: String, needed: u64, remainder: u64 },
    #[error("{value} is not a value of `{ty}`")]
    InvalidValue { value: i128, ty: String },
    #[error("the function ends without returning a value")]
    MissingReturn,
    #[error("`__builtin_unreachable` is reached")]
    Unreachable,
    #[error(transparent)]
    Broken(Precondition),
}

/// What a built-in function requires of its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Precondition {
    #[error("what `__builtin_assume` promises is false")]
    Assumption,
    #[error("the leading or trailing zeros of 0 are counted")]
    Count,
    #[error("the absolute value of the least integer overflows")]
    Abs,
    #[error("a struct is copied from or to an address that is not aligned for it")]
    Alignment,
}

impl Precondition {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let rules = [
            ("assumption", Self::Assumption),
            ("count", Self::Count),
            ("abs", Self::Abs),
            ("alignment", Self::Alignment),
        ];
        rules.into_iter().find_map(|(each, rule)| (each == name).then_some(rule))
    }
}

impl Sanitized {
    pub fn kind(&self) -> ViolationKind {
        ViolationKind::Language(match self {
            Self::Index { .. } => return ViolationKind::OutOfBounds,
            Self::Misaligned { .. } | Self::Broken(Precondition::Alignment) => {
                return ViolationKind::Misaligned;
            }
            Self::Overflow { .. } | Self::Broken(Precondition::Abs) => "signed-overflow",
            Self::DivisionByZero { .. } => "division-by-zero",
            Self::ShiftCount { .. } | Self::ShiftedValue { .. } => "bad-shift",
            Self::FloatCast { .. } => "float-cast-overflow",
            Self::InvalidValue { .. } => "invalid-bool",
            Self::MissingReturn => "missing-return",
            Self::Unreachable | Self::Broken(Precondition::Assumption) => "unreachable",
            Self::Broken(Precondition::Count) => "bad-argument",
        })
    }
}
