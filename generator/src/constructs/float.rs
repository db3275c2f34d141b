//! Floating point, as far as its results are exact. Each rule builds the type that is `wanted`.

use warpsmith_kernel::BinaryOp::{Add, Div, Mul, Sub};
use warpsmith_kernel::{Block, Expr, Type, UnaryOp};

use super::condition::COMPARISONS;
use crate::builder::Builder;
use crate::syntax::{binary, conditional, convert, unary};

impl Builder<'_, '_> {
    fn float_at_hand(&mut self) -> Type {
        self.type_at_hand(|ty| ty.as_float().is_some(), |b| b.float_type().into())
    }
}

pub fn assignment(b: &mut Builder) -> Option<Block> {
    let ty = b.float_at_hand();
    b.update_or_declare(ty)
}

pub fn arithmetic(b: &mut Builder) -> Option<Expr> {
    let (op, first, second) =
        (b.choices.pick(&[Add, Mul, Sub, Add, Mul, Div]), b.wanted_operand(), b.second_operand());
    Some(if b.choices.one_in(5) { binary(op, second, first) } else { binary(op, first, second) })
}

pub fn negation(b: &mut Builder) -> Option<Expr> {
    Some(unary(UnaryOp::Neg, b.wanted_operand()))
}

/// `a < b ? a : b`, which is not `fmin`, and other choices.
pub fn select(b: &mut Builder) -> Option<Expr> {
    if b.choices.one_in(3) {
        return Some(conditional(b.condition(), b.wanted_operand(), b.second_operand()));
    }
    let (first, second) = b.at_depth(0, |b| (b.wanted_operand(), b.second_operand()));
    let condition = binary(b.choices.pick(&COMPARISONS), first.clone(), second.clone());
    Some(match b.choices.below(4) {
        0 => conditional(condition, first, second),
        1 => conditional(condition, second, first),
        2 => conditional(condition, unary(UnaryOp::Neg, first.clone()), first),
        _ => conditional(condition, b.second_operand(), second),
    })
}

/// From an integer, or from a float of another width.
pub fn conversion(b: &mut Builder) -> Option<Expr> {
    let from = if b.choices.one_in(2) { b.float_at_hand() } else { b.int_type().into() };
    Some(convert(&b.wanted.clone(), b.exact_operand(&from)))
}

pub fn to_integer(b: &mut Builder) -> Option<Expr> {
    let from = b.float_at_hand();
    Some(convert(&b.int_type().into(), b.operand_of(&from)))
}

pub fn comparison(b: &mut Builder) -> Option<Expr> {
    let ty = b.float_at_hand();
    let first = b.operand_of(&ty);
    let second = match b.choices.below(6) {
        0 | 1 => b.constant_of(&ty),
        2 if first.is_place() => first.clone(),
        _ => b.at_depth(0, |b| b.operand_of(&ty)),
    };
    let comparison = binary(b.choices.pick(&COMPARISONS), first, second);
    Some(if b.choices.one_in(3) { unary(UnaryOp::Not, comparison) } else { comparison })
}
