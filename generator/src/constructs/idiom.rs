//! Shapes that optimizers recognize and replace, with their constants and types varied.

use warpsmith_kernel::BinaryOp::{
    self, Add, And, Div, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr, Sub,
};
use warpsmith_kernel::{Expr, Int, UnaryOp};

use crate::builder::Builder;
use crate::syntax::{binary, cast, conditional, constant, int, unary};

/// `a < b ? a : b` and its kin.
pub fn min_max(b: &mut Builder) -> Option<Expr> {
    let first = b.leaf();
    let second = if b.choices.one_in(2) { b.literal(first.int()) } else { b.leaf() };
    let condition = binary(b.choices.pick(&[Lt, Gt, Le, Ge]), first.clone(), second.clone());
    Some(conditional(condition, first, second))
}

/// `a < 0 ? -a : a`, and near misses.
pub fn absolute(b: &mut Builder) -> Option<Expr> {
    let value = b.leaf();
    let is_negative =
        binary(b.choices.pick(&[Lt, Le, Gt]), value.clone(), int(b.choices.pick(&[0, 0, 1, -1])));
    Some(conditional(is_negative, unary(UnaryOp::Neg, value.clone()), value))
}

/// `(a >> start) & mask`, or the signed `(a << left) >> right`. The range may pass the top.
pub fn bit_range(b: &mut Builder) -> Option<Expr> {
    let value = b.operand();
    let ty = value.int().promoted();
    let (start, length) =
        (b.choices.within(1..=ty.bits() - 1), b.choices.within(1..=ty.bits() - 1));
    if b.choices.one_in(3) {
        let signed = if ty.bits() == 64 { Int::Long } else { Int::Int };
        let raised = binary(Shl, cast(ty.unsigned(), value), int(start.min(length)));
        return Some(binary(Shr, cast(signed, raised), int(start.max(length))));
    }
    Some(binary(And, binary(Shr, value, int(start)), constant(ty, (1 << length) - 1)))
}

/// `(a + b) & mask`, where the operands already fit the mask or nearly do, as in a ring buffer.
pub fn masked_arithmetic(b: &mut Builder) -> Option<Expr> {
    let bits = b.choices.pick(&[8, 16, 3, 1, 5]);
    let fitted = |b: &mut Builder| match bits {
        8 => cast(Int::UChar, b.operand()),
        16 => cast(Int::UShort, b.operand()),
        _ => binary(And, b.operand(), int((1 << bits) - 1)),
    };
    let first = fitted(b);
    let second = if b.choices.one_in(3) { int(b.choices.within(1..=3)) } else { fitted(b) };
    let result = binary(b.choices.pick(&[Add, Add, Sub, Mul]), first, second);
    Some(binary(And, result, int((b.choices.pick(&[1, 1, 1, 2]) << bits) - 1)))
}

/// `(a << n) | (b >> (width - n))`, where `b` is most often `a`.
pub fn rotate(b: &mut Builder) -> Option<Expr> {
    let high = b.leaf();
    let ty = high.int().unsigned().max(Int::UChar);
    let low = if b.choices.one_in(3) { b.leaf() } else { high.clone() };
    let (left, right) = if b.choices.one_in(2) {
        let (count, mask) = (b.leaf(), int(ty.bits() - 1));
        let rest = binary(Sub, int(ty.bits()), binary(And, count.clone(), mask.clone()));
        (binary(And, count, mask.clone()), binary(And, rest, mask))
    } else {
        let count = b.choices.within(1..=ty.bits() - 1);
        (int(count), int(ty.bits() - count))
    };
    Some(binary(Or, binary(Shl, cast(ty, high), left), binary(Shr, cast(ty, low), right)))
}

/// A product or a shift in a wider type than its operands, sometimes only its high half.
pub fn wide_multiply(b: &mut Builder) -> Option<Expr> {
    let (narrow, wide) = match b.choices.one_in(4) {
        false => ([Int::Int, Int::UInt], [Int::Long, Int::ULong]),
        true => ([Int::Short, Int::UShort], [Int::Int, Int::UInt]),
    };
    let (narrow, other, wide) =
        (b.choices.pick(&narrow), b.choices.pick(&narrow), b.choices.pick(&wide));
    let first = cast(wide, cast(narrow, b.operand()));
    let product = match b.choices.below(4) {
        0 | 1 => binary(Mul, first, cast(other, b.operand())),
        2 => binary(Mul, first, b.literal(other)),
        _ => binary(Shl, first, int(narrow.bits() - b.choices.pick(&[1, 0, 2, 9]))),
    };
    Some(if b.choices.one_in(3) { binary(Shr, product, int(narrow.bits())) } else { product })
}

/// A shift or a division that its guard keeps defined, which tempts a compiler to drop the guard.
pub fn guarded(b: &mut Builder) -> Option<Expr> {
    let (op, value, by) = (b.choices.pick(&[Shr, Shl, Div, Rem]), b.operand(), b.leaf());
    let ty = value.int().promoted();
    let guard = match BinaryOp::is_shift(op) {
        true => binary(
            Lt,
            cast(by.int().promoted().unsigned(), by.clone()),
            int(ty.bits() - b.choices.below(2)),
        ),
        false => binary(Ne, by.clone(), int(0)),
    };
    let fallback = if b.choices.one_in(3) { b.leaf() } else { int(0) };
    Some(conditional(guard, binary(op, value, by), fallback))
}
