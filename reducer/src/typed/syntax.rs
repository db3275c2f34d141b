//! New nodes for drafts, which need no checking and carry no marks.

use warpsmith_kernel::{
    Axis, BinaryOp, Expr, ExprKind, Float, Int, Pos, Program, Special, Stmt, StmtKind, Type, Typer,
    UnaryOp,
};

pub fn node(kind: ExprKind, ty: Type) -> Expr {
    let mut expr = literal(Int::Int, 0);
    (expr.kind, expr.ty) = (kind, ty);
    expr
}

pub fn literal(int: Int, value: u64) -> Expr {
    Typer::new(&Program::default(), None, Pos::default()).constant(int, value)
}

/// `bits` must be finite.
pub fn float_literal(float: Float, bits: u64) -> Expr {
    Typer::new(&Program::default(), None, Pos::default()).float_constant(float, bits)
}

pub fn braces(ty: &Type, parts: Vec<Expr>) -> Expr {
    node(ExprKind::Aggregate(ty.clone(), parts), ty.clone())
}

pub fn zero(ty: &Type) -> Expr {
    match ty {
        Type::Pointer(_) | Type::FunctionPointer(_) => node(ExprKind::Null, Type::Null),
        _ if ty.has_parts() => braces(ty, Vec::new()),
        _ => literal(Int::Int, 0),
    }
}

pub fn special(special: Special, axis: Axis) -> Expr {
    node(ExprKind::Special(special, axis), Int::UInt.into())
}

pub fn not(condition: Expr) -> Expr {
    match condition.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => *operand,
        _ => node(ExprKind::Unary(UnaryOp::Not, condition.into()), Type::BOOL),
    }
}

pub fn index(pointer: Expr, index: Expr) -> Expr {
    let ty = deref(pointer.clone()).ty;
    node(ExprKind::Index(pointer.into(), index.into()), ty)
}

pub fn binary(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    let ty = a.ty.clone();
    node(ExprKind::Binary(op, a.into(), b.into()), ty)
}

pub fn cast(ty: &Type, operand: Expr) -> Expr {
    node(ExprKind::Cast(ty.clone(), operand.into()), ty.clone())
}

pub fn deref(pointer: Expr) -> Expr {
    let ty = match (&pointer.kind, &pointer.ty) {
        (ExprKind::AddressOf(object), _) => return Expr::clone(object),
        (_, Type::Pointer(pointee)) => pointee.ty.clone(),
        (_, Type::Array(element, _)) => Type::clone(element),
        _ => Type::Void,
    };
    node(ExprKind::Deref(pointer.into()), ty)
}

pub fn assign(op: Option<BinaryOp>, target: Expr, value: Expr) -> Expr {
    let ty = target.ty.clone();
    node(ExprKind::Assign(op, target.into(), value.into()), ty)
}

pub fn assignment(target: Expr, value: Expr) -> Stmt {
    stmt(StmtKind::Expr(assign(None, target, value)))
}

pub fn stmt(kind: StmtKind) -> Stmt {
    Stmt { kind, pos: Pos::default() }
}
