//! Expressions.

use super::{
    BinaryOp, Float, FunctionId, GlobalId, Int, Intrinsic, LocalId, LogicalOp, Operation, Pos,
    Step, StructId, Type, UnaryOp,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub category: Category,
    /// Whether there is an assignment, an increment or a call that may do such things.
    pub has_effects: bool,
    pub(crate) height: u16,
    pub pos: Pos,
}

/// Whether an expression names an object. A place that is used as an operand is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Value,
    Place,
    ConstPlace,
}

/// The comments say what holds once the [`Typer`](crate::Typer) has converted the operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExprKind {
    /// Never negative, and of type `bool` or of a promoted type, as in C++.
    Literal(Int, u64),
    /// The bits of a `float` or a `double`: finite, and never negative.
    FloatLiteral(Float, u64),
    Null,
    Local(LocalId),
    Global(GlobalId),
    Function(FunctionId),
    Special(Special, Axis),
    /// A conversion to this node's type that the source does not spell: between numbers, from
    /// any pointer to `bool`, from `nullptr` to a pointer, adding qualifiers to a pointee, from an
    /// array to a pointer to its first element, or from a number to a vector with it in each lane.
    Implicit(Box<Expr>),
    /// The same conversions, except the last two, spelled out. Also to `void`; from a pointer to
    /// one to bytes or to a view; and between a vector and a vector or an integer with the same bits.
    Cast(Type, Box<Expr>),
    /// `__builtin_convertvector`
    ConvertLanes(Type, Box<Expr>),
    /// The operand has the result's type.
    Unary(UnaryOp, Box<Expr>),
    /// Two numbers of one promoted type, which may differ for a shift; two vectors of one type; a
    /// pointer on the left and a promoted integer, added or subtracted; or two pointers, compared or
    /// subtracted.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Logical(LogicalOp, Box<Expr>, Box<Expr>),
    /// If the condition compares vectors, both arms are evaluated and each lane chooses for itself.
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Comma(Box<Expr>, Box<Expr>),
    /// Target and value. For `=` the value has the target's type. For `op=` it is converted as
    /// the right operand of `op`; [`Expr::operation_type`] is the type of the left one.
    /// Compilers differ on what a change to a bit-field gives, so here it gives `void`.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// On an integer, which is promoted for the addition, or on a pointer.
    Step(Step, Box<Expr>),
    /// An array, a vector or a pointer, and a promoted integer. The first two may be values.
    Index(Box<Expr>, Box<Expr>),
    /// A struct, which may be a value, and the number of one of its fields.
    Member(Box<Expr>, StructId, usize),
    Deref(Box<Expr>),
    AddressOf(Box<Expr>),
    /// The call is direct if the callee is a [`ExprKind::Function`].
    Call(Box<Expr>, Vec<Expr>),
    Intrinsic(Intrinsic, Vec<Expr>),
    /// A struct, an array or a vector in braces, evaluated in order. Missing parts are zero.
    Aggregate(Type, Vec<Expr>),
}

/// CUDA's built-in variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// The body of `operands` and `operands_mut`, which differ only in how they borrow.
macro_rules! operands {
    ($kind:expr, $($borrow:tt)+) => {{
        use ExprKind::*;
        let (fixed, list) = match $kind {
            Literal(..) | FloatLiteral(..) | Null | Local(_) | Global(_) | Function(_) | Special(..) => {
                ([None, None, None], None)
            }
            Implicit(a) | Cast(_, a) | ConvertLanes(_, a) | Unary(_, a) | Step(_, a)
            | Member(a, ..) | Deref(a) | AddressOf(a) => ([Some(a), None, None], None),
            Binary(_, a, b) | Logical(_, a, b) | Comma(a, b) | Assign(_, a, b) | Index(a, b) => {
                ([Some(a), Some(b), None], None)
            }
            Conditional(a, b, c) => ([Some(a), Some(b), Some(c)], None),
            Call(callee, list) => ([Some(callee), None, None], Some(list)),
            Intrinsic(_, list) | Aggregate(_, list) => ([None, None, None], Some(list)),
        };
        let fixed = fixed.into_iter().flatten().map(|boxed| $($borrow)+ **boxed);
        fixed.chain(list.into_iter().flatten())
    }};
}

impl ExprKind {
    /// The operands, from left to right.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        operands!(self, &)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        operands!(self, &mut)
    }
}

impl Expr {
    /// Visits this expression and then everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.kind.operands().for_each(|operand| operand.walk(visit));
    }

    /// Visits everything inside this expression and then the expression itself, so that `visit`
    /// may replace a node with one that contains it.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.kind.operands_mut().for_each(|operand| operand.walk_mut(visit));
        visit(self);
    }

    pub fn mentions(&self, local: LocalId) -> bool {
        self.kind == ExprKind::Local(local) || self.kind.operands().any(|each| each.mentions(local))
    }

    /// The longest way down to a leaf, which the typer bounds so that recursion is safe.
    pub fn height(&self) -> u16 {
        self.height
    }

    pub fn is_place(&self) -> bool {
        self.category != Category::Value
    }

    /// The type of an expression that is known to be an integer.
    pub fn int(&self) -> Int {
        self.ty.as_int().expect("the typer allows only an integer here")
    }

    /// The expression as the source spells it: without the implicit conversions around it.
    pub fn written(&self) -> &Self {
        match &self.kind {
            ExprKind::Implicit(operand) => operand.written(),
            _ => self,
        }
    }

    pub fn into_written(self) -> Self {
        match self.kind {
            ExprKind::Implicit(operand) => operand.into_written(),
            _ => self,
        }
    }

    /// The type in which `target op= value` computes.
    pub fn operation_type(op: BinaryOp, target: &Self, value: &Self) -> Type {
        match target.ty {
            Type::Int(int) if op.is_shift() => int.promoted().into(),
            Type::Int(_) | Type::Float(_) => value.ty.clone(),
            Type::Wide(_) if !op.is_shift() => value.ty.clone(),
            _ => target.ty.clone(),
        }
    }

    /// Whether compilers differ on its precision or its exact type, so that the subset lets it stand
    /// only in a cast to its own type.
    pub fn needs_cast(&self) -> bool {
        let is_vector = self.ty.as_vector().is_some();
        match &self.kind {
            ExprKind::Binary(op, ..) if op.is_comparison() => is_vector,
            ExprKind::Binary(..) => {
                matches!(self.ty.lane(), Type::Float(Float::Half | Float::BFloat))
            }
            ExprKind::Intrinsic(intrinsic, _) => intrinsic.operation == Operation::PickLanes,
            _ => false,
        }
    }
}

impl Special {
    pub const ALL: [Self; 4] = [Self::ThreadIdx, Self::BlockIdx, Self::BlockDim, Self::GridDim];

    pub fn name(self) -> &'static str {
        match self {
            Self::ThreadIdx => "threadIdx",
            Self::BlockIdx => "blockIdx",
            Self::BlockDim => "blockDim",
            Self::GridDim => "gridDim",
        }
    }
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}
