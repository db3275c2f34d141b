//! Short ways to write the nodes whose type depends on their operands alone.

use std::ops::Range;

use warpsmith_kernel::{
    BinaryOp, Expr, ExprKind, Float, Int, Pos, Program, Step, Type, Typer, UnaryOp, Wide,
};

/// The position of a node that has not been run yet. Running gives it one of its own.
pub const UNPLACED: Pos = Pos(0);

fn typer() -> Typer<'static> {
    static NOTHING: Program =
        Program { structs: Vec::new(), globals: Vec::new(), functions: Vec::new() };
    Typer::new(&NOTHING, None, UNPLACED)
}

/// Completes a node that names no variable, function or struct of its own.
pub fn node(kind: ExprKind) -> Expr {
    pinned(typer().expr(kind).expect("the generator writes only well-typed nodes"))
}

/// Calls a built-in function, if it takes such arguments.
pub fn try_call(name: &str, arguments: Vec<Expr>) -> Option<Expr> {
    typer().built_in(name, arguments).ok().map(pinned)
}

pub fn call(name: &str, arguments: Vec<Expr>) -> Expr {
    pinned(typer().built_in(name, arguments).expect("the generator writes only well-typed calls"))
}

/// `expr`, in a cast to its own type if it needs one.
fn pinned(expr: Expr) -> Expr {
    if expr.needs_cast() { node(ExprKind::Cast(expr.ty.clone(), expr.into())) } else { expr }
}

pub fn constant(ty: Int, value: u64) -> Expr {
    typer().constant(ty, value)
}

pub fn int(value: impl Into<i64>) -> Expr {
    constant(Int::Int, value.into() as u64)
}

pub fn float_constant(ty: Float, bits: u64) -> Expr {
    typer().float_constant(ty, bits)
}

/// No literal is wide enough, so it is put together.
pub fn wide_constant(ty: Wide, [high, low]: [u64; 2]) -> Expr {
    let high = binary(
        BinaryOp::Shl,
        convert(&Type::Wide(ty.unsigned()), constant(Int::ULong, high)),
        int(64),
    );
    convert(&Type::Wide(ty), binary(BinaryOp::Or, high, constant(Int::ULong, low)))
}

pub fn unary(op: UnaryOp, a: Expr) -> Expr {
    node(ExprKind::Unary(op, a.into()))
}

/// A number that goes with a vector is converted to its lanes.
pub fn binary(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    let b = match &a.ty {
        Type::Vector(vector) if b.ty.is_number() => convert(&vector.lane, b),
        _ => b,
    };
    node(ExprKind::Binary(op, a.into(), b.into()))
}

/// `a + offset`, spelled as a person would.
pub fn plus(a: Expr, offset: i64) -> Expr {
    match offset {
        0 => a,
        1.. => binary(BinaryOp::Add, a, int(offset)),
        _ => binary(BinaryOp::Sub, a, int(-offset)),
    }
}

pub fn conditional(condition: Expr, a: Expr, b: Expr) -> Expr {
    let [a, b] = [a, b].map(|arm| if arm.ty.is_bit_field() { cast(arm.int(), arm) } else { arm });
    node(ExprKind::Conditional(condition.into(), a.into(), b.into()))
}

/// `truths ? a : b` lane by lane, where `truths` comes from comparing vectors.
pub fn choose_lanes(truths: Expr, a: Expr, b: Expr) -> Expr {
    let ExprKind::Cast(_, comparison) = truths.kind else { unreachable!("a comparison is pinned") };
    node(ExprKind::Conditional(comparison, a.into(), b.into()))
}

pub fn index(base: Expr, index: Expr) -> Expr {
    node(ExprKind::Index(base.into(), index.into()))
}

pub fn assign(op: Option<BinaryOp>, target: Expr, value: Expr) -> Expr {
    node(ExprKind::Assign(op, target.into(), value.into()))
}

pub fn step(op: BinaryOp, is_postfix: bool, target: Expr) -> Expr {
    node(ExprKind::Step(Step { op, is_postfix }, target.into()))
}

pub fn cast(ty: Int, a: Expr) -> Expr {
    convert(&ty.into(), a)
}

/// `(ty)a`, by way of another type if the subset has no such cast, or just `a` if it has that type.
pub fn convert(ty: &Type, a: Expr) -> Expr {
    match (&a.ty, ty) {
        (_, Type::Int(field @ Int::Field(_))) => cast(field.promoted(), a),
        (from, to) if from == to => a,
        (Type::Wide(_), Type::Float(_)) | (Type::Float(_), Type::Wide(_)) => {
            convert(ty, cast(Int::Long, a))
        }
        (Type::Float(from), Type::Float(to)) if *from.max(to) < Float::Single => {
            convert(ty, convert(&Float::Single.into(), a))
        }
        _ => node(ExprKind::Cast(ty.clone(), a.into())),
    }
}

/// The same bits of an integer or a vector of them, so that arithmetic on it wraps.
pub fn unsigned(a: Expr) -> Expr {
    let ty = match (&a.ty, a.ty.lane()) {
        (Type::Vector(vector), Type::Int(int)) => vector.with_lane(int.unsigned()).into(),
        (_, Type::Wide(wide)) => Type::Wide(wide.unsigned()),
        _ => a.int().unsigned().into(),
    };
    convert(&ty, a)
}

/// An integer of up to 64 bits that depends on all of a number that is specified.
pub fn summary(a: Expr) -> Expr {
    match a.ty {
        Type::Wide(_) => {
            let high = binary(BinaryOp::Shr, a.clone(), int(64));
            binary(
                BinaryOp::Add,
                cast(Int::ULong, a),
                binary(BinaryOp::Mul, cast(Int::ULong, high), int(33)),
            )
        }
        Type::Float(float) => {
            let name =
                if float == Float::Double { "__double_as_longlong" } else { "__float_as_int" };
            let bits = call(name, vec![convert(&float.max(Float::Single).into(), a.clone())]);
            conditional(binary(BinaryOp::Eq, a.clone(), a), bits, int(-1))
        }
        _ => a,
    }
}

/// Some function of `a` that lies in `0..count`, whatever `a` is.
pub fn wrapped_below(a: Expr, count: u32) -> Expr {
    if count.is_power_of_two() {
        return binary(BinaryOp::And, a, int(count - 1));
    }
    let a = if a.int().is_signed() { cast(a.int().unsigned(), a) } else { a };
    binary(BinaryOp::Rem, a, int(count))
}

/// Some function of `a` that lies in `range`, whatever `a` is.
pub fn wrapped_into(a: Expr, range: &Range<i64>) -> Expr {
    let wrapped = wrapped_below(a, (range.end - range.start) as u32);
    let is_signed = wrapped.int().is_signed();
    plus(if range.start < 0 && !is_signed { cast(Int::Int, wrapped) } else { wrapped }, range.start)
}
