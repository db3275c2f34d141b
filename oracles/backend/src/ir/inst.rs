//! Values, their types, and the operations that compute them.

use warpsmith_kernel::{Axis, BinaryOp, Constant, Intrinsic, Pure, Special};

use super::{FunctionId, GlobalId, Number, SignatureId, SlotId, Values};

/// Names an instruction and its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
}

/// `I8` and `I16` are only loaded, stored, chosen and converted: C++ promotes them for all else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// One bit in a register, and one byte in memory.
    Bool,
    I8,
    I16,
    I32,
    I64,
    Ptr(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Const,
    Local,
}

/// The comments list the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Zero-extended from its type. Like an address, it belongs to no block.
    Const(u64),
    Address(Object),
    /// A parameter of a block.
    Param,
    /// What is left of a replaced instruction until the next [`Body::rewrite`](super::Body::rewrite).
    Replaced(Value),
    Special(Special, Axis),
    Binary(Binary),
    Compare(Compare),
    Convert(Convert),
    /// As the source's operator, on two floats.
    CompareFloats(BinaryOp),
    /// Float arithmetic, or a built-in function that is one instruction. `operand` describes all
    /// its arguments. It never traps, whatever they are.
    Math {
        function: Pure,
        operand: Number,
        result: Number,
    },
    /// The condition, the value if it holds, and the value if not.
    Select,
    /// A pointer and a number of bytes. The result points into the same object.
    Offset,
    /// A pointer, to which the offset is added.
    Load(i32),
    /// A pointer, to which the offset is added, and the value.
    Store(i32),
    /// A pointer. To the passes, this and the next are effects on any memory, as calls are.
    LoadVolatile,
    /// A pointer and the value.
    StoreVolatile,
    /// The scalars of the arguments. Its results follow it as [`Op::Result`]s.
    Call(FunctionId),
    /// The scalars of the arguments, and last the function's address.
    CallIndirect(SignatureId),
    /// A call or a vector load, which it directly follows with its siblings.
    Result(u32),
    /// An atomic, a fence, a barrier or a warp operation, with the arguments of its signature.
    Intrinsic(Intrinsic),
    /// `a`, `b` and `c` of `a * b + c`.
    Mad,
    /// Two `I32`, whose whole product is the result.
    MulWide {
        is_signed: bool,
    },
    /// The value from which the field is taken, and then extended.
    BitField {
        start: u8,
        length: u8,
        is_signed: bool,
    },
    /// As [`Op::Load`], for `lanes` adjacent values of type `lane`, which follow as results.
    LoadVector {
        offset: i32,
        lanes: u8,
        lane: Type,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(SlotId),
    Global(GlobalId),
    Function(FunctionId),
}

/// A shift's count is an `I32`, and acts as the width if it is larger, as in PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    Shl,
    SShr,
    UShr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Eq,
    Ne,
    SLt,
    SLe,
    ULt,
    ULe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convert {
    ZeroExtend,
    SignExtend,
    Truncate,
    /// The same bits as another type of that size.
    Reinterpret,
    /// From a generic pointer to one in the result's space.
    ToSpace,
}

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Type {
    pub const PTR: Self = Self::Ptr(Space::Generic);

    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 => 32,
            Self::I64 | Self::Ptr(_) => 64,
        }
    }

    pub fn size(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The integer type of `size` bytes.
    pub fn of_size(size: u32) -> Self {
        match size {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    /// All of the type's bits.
    pub fn mask(self) -> u64 {
        u64::MAX.unbounded_shr(64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The number that `bits` stand for, read as signed.
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Ptr(_))
    }
}

impl Op {
    /// Whether it belongs to no block, and may be used anywhere.
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Address(_))
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Call(_) | Self::CallIndirect(_))
    }

    /// Whether its result depends on its arguments alone.
    pub fn is_pure(self) -> bool {
        !self.has_effects()
            && !matches!(
                self,
                Self::Param | Self::Result(_) | Self::Load(_) | Self::LoadVector { .. }
            )
    }

    /// Whether it must run even if its result is not used.
    pub fn has_effects(self) -> bool {
        self.is_call()
            || matches!(
                self,
                Self::Store(_) | Self::LoadVolatile | Self::StoreVolatile | Self::Intrinsic(_)
            )
    }
}

impl Object {
    /// What an initial value points into, and how far, if it is a pointer that is not null.
    pub fn pointed_to(value: &Constant) -> Option<(Self, u32)> {
        match value {
            Constant::Function(id) => Some((Self::Function(*id), 0)),
            Constant::Address(address) => Some((Self::Global(address.global), address.offset)),
            Constant::Bits(_) | Constant::Null => None,
        }
    }
}

impl Binary {
    pub fn shift_right(is_signed: bool) -> Self {
        if is_signed { Self::SShr } else { Self::UShr }
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::SShr | Self::UShr)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    /// These are associative too.
    pub fn is_commutative(self) -> bool {
        self.is_bitwise() || matches!(self, Self::Add | Self::Mul)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }
}

impl Compare {
    /// The comparison that, with its operands swapped, holds where this one does not.
    pub fn swapped_inverse(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::SLt => Self::SLe,
            Self::SLe => Self::SLt,
            Self::ULt => Self::ULe,
            Self::ULe => Self::ULt,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::SLt | Self::SLe)
    }
}

impl Convert {
    pub fn extend(is_signed: bool) -> Self {
        if is_signed { Self::SignExtend } else { Self::ZeroExtend }
    }
}
