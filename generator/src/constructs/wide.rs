//! Integers of more than 64 bits. Each rule builds the type that is `wanted`.

use warpsmith_kernel::BinaryOp::{self, Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
use warpsmith_kernel::{Block, Expr, Int, Type, UnaryOp, Wide};

use super::condition::COMPARISONS;
use crate::builder::Builder;
use crate::syntax::{binary, cast, conditional, convert, int, unary, unsigned};

impl Builder<'_, '_> {
    fn wide_at_hand(&mut self) -> Type {
        self.type_at_hand(|ty| matches!(ty, Type::Wide(_)), |b| Type::Wide(b.wide_type()))
    }

    /// A count that is often at the seam of the two words.
    fn wide_shift_count(&mut self, ty: &Type) -> Expr {
        let Type::Wide(Wide { bits, .. }) = *ty else { unreachable!("the type is wide") };
        match self.choices.below(4) {
            0 => int(self.choices.pick(&[64, 63, 65, 32, 1, 96, 127]).min(bits - 1)),
            1 => int(self.choices.below(bits.into())),
            _ => self.leaf(),
        }
    }

    fn wide_operation(&mut self, ops: &[BinaryOp]) -> Option<Expr> {
        Some(binary(self.choices.pick(ops), self.wanted_operand(), self.second_operand()))
    }
}

pub fn assignment(b: &mut Builder) -> Option<Block> {
    let ty = b.wide_at_hand();
    b.update_or_declare(ty)
}

pub fn arithmetic(b: &mut Builder) -> Option<Expr> {
    match b.choices.below(8) {
        6 => Some(unary(b.choices.pick(&[UnaryOp::Neg, UnaryOp::BitNot]), b.wanted_operand())),
        7 => Some(conditional(b.condition(), b.wanted_operand(), b.second_operand())),
        _ => b.wide_operation(&[Add, Sub, Mul, Xor, And, Or, Add, Sub]),
    }
}

pub fn divide(b: &mut Builder) -> Option<Expr> {
    b.wide_operation(&[Div, Rem])
}

pub fn shift(b: &mut Builder) -> Option<Expr> {
    let value = b.wanted_operand();
    let count = b.wide_shift_count(&value.ty);
    Some(binary(b.choices.pick(&[Shr, Shl]), value, count))
}

/// The whole product of two narrower values, or the two side by side.
pub fn from_halves(b: &mut Builder) -> Option<Expr> {
    let wanted = b.wanted.clone();
    let [first, second] =
        [(); 2].map(|()| cast(b.choices.pick(&[Int::ULong, Int::Long]), b.operand()));
    let first = convert(&wanted, first);
    Some(match b.choices.one_in(2) {
        false => binary(Mul, first, second),
        true => convert(
            &wanted,
            binary(Or, binary(Shl, unsigned(first), int(64)), cast(Int::ULong, second)),
        ),
    })
}

pub fn to_integer(b: &mut Builder) -> Option<Expr> {
    let ty = b.wide_at_hand();
    let value = b.operand_of(&ty);
    let shifted =
        if b.choices.one_in(4) { value } else { binary(Shr, value, b.wide_shift_count(&ty)) };
    Some(cast(b.choices.pick(&[Int::ULong, Int::Long, Int::Int]), shifted))
}

pub fn comparison(b: &mut Builder) -> Option<Expr> {
    let ty = b.wide_at_hand();
    Some(binary(b.choices.pick(&COMPARISONS), b.operand_of(&ty), b.operand_of(&ty)))
}
