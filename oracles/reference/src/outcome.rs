//! How a run ends.

use std::fmt;

use warpsmith_kernel::arith::{self, Trouble};
use warpsmith_kernel::{BinaryOp, Float, Int, Pos, Type, Wide};

use crate::{Mask, Results};

#[derive(Debug)]
pub enum Outcome {
    Finished(Results),
    /// The program broke a rule of the language, so no compiler can be blamed.
    Undefined(Violation),
    Inconclusive(Reason),
}

#[derive(Clone, Debug)]
pub struct Violation {
    /// What the first thread at fault did.
    pub fault: Fault,
    pub pos: Pos,
    pub thread: Thread,
    /// All the threads of its block that broke the rule in this step.
    pub culprits: Box<Mask>,
    /// How many threads took the step.
    pub reached: u32,
}

/// A thread by its linear numbers, in which `x` varies fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub block: u32,
    pub index: u32,
}

/// Who touched some memory, and where in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub thread: Thread,
    pub pos: Pos,
    pub is_write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A negation appears as a subtraction from zero.
    #[error("{a} {} {b} overflows `{ty}`", op.symbol())]
    SignedOverflow { op: BinaryOp, ty: Integer, a: i128, b: i128 },
    #[error("the shift count {count} is out of range for `{ty}`")]
    ShiftCount { ty: Integer, count: i128 },
    #[error("{value} << {count} is negative or loses bits of `{ty}`")]
    ShiftedValue { ty: Integer, value: i128, count: i128 },
    #[error("division by zero")]
    DivisionByZero,
    #[error("{:e} does not fit `{to}`", arith::float::to_f64(*from, *bits))]
    FloatCastOverflow { from: Float, to: Int, bits: u64 },
    #[error("`{function}` is not defined for {argument}")]
    BadArgument { function: &'static str, argument: i128 },
    #[error("this was promised not to happen")]
    Unreachable,
    #[error("the source and the destination overlap")]
    OverlappingCopy,
    #[error("an atomic operation needs global or shared memory")]
    AtomicOnLocal,
    /// No rule is broken, and yet no one result is right. [`run`](crate::run) is then inconclusive.
    #[error("the result may depend on {0}")]
    Unspecified(&'static str),
    #[error("element {index} is outside an array of {length}")]
    OutOfBounds { index: i128, length: u32 },
    #[error("the address is not a multiple of {align}")]
    Misaligned { align: u32 },
    #[error("the pointer is null")]
    NullPointer,
    #[error("the pointer is to a variable whose scope has ended")]
    DanglingPointer,
    #[error("the result depends on where two unrelated objects lie")]
    UnrelatedPointers,
    #[error("the value is uninitialized")]
    Uninitialized,
    #[error("a `bool` holds {0}")]
    InvalidBool(u64),
    #[error("the function ends without returning a value")]
    MissingReturn,
    #[error("two operands may be evaluated in either order, and one writes what the other uses")]
    Unsequenced { other: Pos },
    #[error("it races with a {} by {}", if other.is_write { "write" } else { "read" }, other.thread)]
    DataRace { other: Access },
    #[error("some threads of the block do not reach this barrier")]
    BarrierDivergence,
    #[error("the mask {mask:#010x} leaves out lane {lane}, or the warp has no such lane")]
    BadWarpMask { mask: u32, lane: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {
    Narrow(Int),
    Wide(Wide),
}

/// Why a run proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("the reference ran out of steps")]
    OutOfSteps,
    #[error("calls nest too deeply for the reference")]
    TooDeep,
    #[error("the variables need more memory than a GPU has for them")]
    OutOfMemory,
    #[error("the reference does not model {0}")]
    NotModelled(&'static str),
    #[error("the result may depend on {0}")]
    Unspecified(&'static str),
}

impl Fault {
    /// Why `a op b` is undefined.
    pub(crate) fn of_operator(op: BinaryOp, ty: Integer, a: i128, b: i128) -> Self {
        let bits = match ty {
            Integer::Narrow(int) => int.bits(),
            Integer::Wide(wide) => wide.bits.into(),
        };
        match op {
            BinaryOp::Div | BinaryOp::Rem if b == 0 => Self::DivisionByZero,
            _ if !op.is_shift() => Self::SignedOverflow { op, ty, a, b },
            _ if (0..bits.into()).contains(&b) => Self::ShiftedValue { ty, value: a, count: b },
            _ => Self::ShiftCount { ty, count: b },
        }
    }

    pub(crate) fn of_conversion(from: &Type, to: &Type, bits: u64) -> Self {
        let (from, to) = from.as_float().zip(to.as_int()).expect("only such a conversion can fail");
        Self::FloatCastOverflow { from, to, bits }
    }

    pub(crate) fn of(trouble: Trouble, if_undefined: Self) -> Self {
        match trouble {
            Trouble::Undefined => if_undefined,
            Trouble::Unspecified(what) => Self::Unspecified(what),
        }
    }

    /// The name of the fault's family in reports.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::SignedOverflow { .. } => "signed-overflow",
            Self::ShiftCount { .. } | Self::ShiftedValue { .. } => "bad-shift",
            Self::DivisionByZero => "division-by-zero",
            Self::FloatCastOverflow { .. } => "float-cast-overflow",
            Self::BadArgument { .. } => "bad-argument",
            Self::Unreachable => "unreachable",
            Self::OverlappingCopy => "overlapping-copy",
            Self::AtomicOnLocal => "bad-atomic",
            Self::Unspecified(_) => "unspecified",
            Self::OutOfBounds { .. } => "out-of-bounds",
            Self::Misaligned { .. } => "misaligned",
            Self::NullPointer => "null-pointer",
            Self::DanglingPointer => "dangling-pointer",
            Self::UnrelatedPointers => "unrelated-pointers",
            Self::Uninitialized => "uninitialized",
            Self::InvalidBool(_) => "invalid-bool",
            Self::MissingReturn => "missing-return",
            Self::Unsequenced { .. } => "unsequenced",
            Self::DataRace { .. } => "data-race",
            Self::BarrierDivergence => "barrier-divergence",
            Self::BadWarpMask { .. } => "bad-warp-mask",
        }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Narrow(int) => int.fmt(f),
            Self::Wide(wide) => wide.fmt(f),
        }
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "thread {} of block {}", self.index, self.block)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}: {}", self.fault.kind(), self.thread, self.fault)
    }
}
