//! The built-in functions: what each one does. Their names and signatures are in `catalogue`.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use super::{BinaryOp, Rounding, Signature, Type};

/// One overload of a built-in function.
#[derive(Clone, Copy)]
pub struct Intrinsic(pub(super) &'static Definition);

pub struct Definition {
    pub name: String,
    pub operation: Operation,
    /// Absent if the types follow from the arguments, as for `memcpy`.
    pub signature: Option<Signature>,
    /// nvcc does not have it in device code.
    pub is_clang_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Of numbers alone: see [`arith::call`](crate::arith::call).
    Pure(Pure),
    /// The same in each lane of one or two vectors.
    Elementwise(Pure),
    /// Of all the lanes of an integer vector. Sums and products wrap.
    ReduceLanes(Fold),
    /// Two vectors, and for each lane of the result the constant number of one of theirs.
    PickLanes,
    /// `bool (a, b, T *result)`: stores the wrapped result, and says if it differs from the exact.
    Overflow(BinaryOp),
    /// `void (to, from, bytes)`
    Copy {
        may_overlap: bool,
    },
    /// `void (to, byte, bytes)`
    Fill,
    /// `__ldg`: reads global memory that the kernel never writes.
    LoadReadOnly,
    /// `T (T *address, T operand)` gives the old value.
    Atomic(Atomic),
    /// `__syncthreads`, and its forms that give a vote of the whole block.
    Barrier(Option<Vote>),
    /// `__syncwarp(mask)`
    WarpBarrier,
    Fence,
    /// `(mask, predicate)`
    Vote(Vote),
    /// `T (mask, T value, selector [, width])`
    Shuffle(Shuffle),
    /// `unsigned (mask, T value)` gives the threads whose value has the same bits.
    Match,
    /// `T (mask, T value)`
    ReduceWarp(Fold),
    /// `void (bool)`: undefined unless the condition holds. It has no side effects.
    Assume,
    Unreachable,
}

/// Unless a comment says otherwise, the arguments and the result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pure {
    /// These four give an `int`. Where zero is not allowed, it is undefined.
    CountOnes,
    LeadingZeros {
        allows_zero: bool,
    },
    TrailingZeros,
    /// The number of the lowest set bit, counted from 1, or 0.
    FirstSet,
    ReverseBits,
    ReverseBytes,
    /// `(low, high, selector)`: each nibble's low three bits pick one of the eight bytes.
    PermuteBytes,
    /// `(low, high, count)`. The count is clamped to the width, or else taken modulo it.
    Funnel {
        is_left: bool,
        clamps: bool,
    },
    Rotate {
        is_left: bool,
    },
    MulHigh,
    /// The low 32 bits of the product of the low 24 bits.
    Mul24,
    /// `|a - b| + c`, where `c` and the result are unsigned.
    AbsoluteDifference,
    Average {
        rounds_up: bool,
    },
    /// `c` plus the products of the four bytes of `a` and `b`.
    DotBytes,
    /// `Add` or `Sub`, clamped to the type's range.
    Saturating(BinaryOp),
    /// For floats, a NaN loses to a number.
    Min,
    Max,
    Abs,
    /// `Add`, `Sub`, `Mul` or `Div` on floats.
    Rounded(BinaryOp, Rounding),
    Fma(Rounding),
    Sqrt(Rounding),
    Reciprocal(Rounding),
    ToIntegral(Rounding),
    /// To an integral value, with halves going away from zero.
    RoundAway,
    CopySign,
    /// Clamps to 0..=1, and takes a NaN to 0.
    Saturate,
    /// To the result's type. An integer must hold the rounded value.
    Convert(Rounding),
    /// The same bits as the result's type.
    Reinterpret,
    /// Gives its first argument.
    Expect,
}

/// An operation whose order does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Add,
    Mul,
    And,
    Or,
    Xor,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Fold(Fold),
    Sub,
    /// Counts up to the operand and then starts again at 0.
    Increment,
    /// Counts down to 0 and then starts again at the operand.
    Decrement,
    Exchange,
    /// `(address, expected, new)`
    CompareAndSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vote {
    Ballot,
    Count,
    All,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

impl Operation {
    /// Whether it writes memory or involves other threads.
    pub fn has_effects(self) -> bool {
        use Operation::*;
        !matches!(self, Pure(_) | Elementwise(_) | ReduceLanes(_) | PickLanes | LoadReadOnly)
    }

    /// Whether a thread's result, or its going on at all, depends on other threads.
    pub fn is_cooperative(self) -> bool {
        use Operation::*;
        matches!(self, Barrier(_) | WarpBarrier | Vote(_) | Shuffle(_) | Match | ReduceWarp(_))
    }
}

impl Intrinsic {
    pub fn name(self) -> &'static str {
        &self.0.name
    }

    /// None if they follow from the arguments.
    pub fn parameters(self) -> &'static [Type] {
        self.0.signature.as_ref().map_or(&[], |signature| &signature.parameters)
    }
}

impl Deref for Intrinsic {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.0
    }
}

impl PartialEq for Intrinsic {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Intrinsic {}

impl Hash for Intrinsic {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
