//! Ways to move bits and bytes about that compilers replace with one instruction.

use warpsmith_kernel::BinaryOp::{Add, And, Or, Shl, Shr, Sub, Xor};
use warpsmith_kernel::{Expr, Int, UnaryOp};

use crate::builder::Builder;
use crate::syntax::{binary, cast, constant, int, unary};

impl Builder<'_, '_> {
    /// Two variables as one unsigned type.
    fn unsigned_pair(&mut self) -> (Int, Expr, Expr) {
        let ty = self.choices.pick(&[Int::UInt, Int::UInt, Int::ULong, Int::UShort]);
        (ty, cast(ty, self.leaf()), cast(ty, self.leaf()))
    }
}

/// Bytes or halves of one or two values in another order: a swap, a packing, or nearly one.
pub fn permutation(b: &mut Builder) -> Option<Expr> {
    let (ty, first, second) = b.unsigned_pair();
    let width = (ty.bits() / b.choices.pick(&[4, 4, 2])).max(8);
    let (count, is_swap) = (ty.bits() / width, b.choices.one_in(2));
    let piece = |slot: u32| {
        let from =
            if is_swap && !b.choices.one_in(8) { count - 1 - slot } else { b.choices.below(count) };
        let source = if !is_swap && b.choices.one_in(2) { &second } else { &first };
        let lowered =
            if from == 0 { source.clone() } else { binary(Shr, source.clone(), int(from * width)) };
        let field = match b.choices.below(8) {
            7 => cast(ty, cast(Int::of_size(width / 8, true), lowered)),
            _ => binary(And, lowered, constant(ty, u64::MAX >> (64 - width))),
        };
        if slot == 0 {
            field
        } else {
            binary(Shl, cast(ty.promoted().unsigned(), field), int(slot * width))
        }
    };
    let pieces: Vec<Expr> = (0..count).map(piece).collect();
    let op = b.choices.pick(&[Or, Or, Add, Xor]);
    pieces.into_iter().reduce(|whole, piece| binary(op, whole, piece))
}

/// `(a & ~mask) | (b << start & mask)`
pub fn insertion(b: &mut Builder) -> Option<Expr> {
    let (ty, base, field) = b.unsigned_pair();
    let (start, length) = (b.choices.below(ty.bits()), b.choices.within(1..=ty.bits() - 1));
    let mask = ty.convert(((1 << length) - 1) << start);
    let hole = if b.choices.one_in(6) { mask >> 1 } else { mask };
    let kept = binary(And, base, constant(ty, ty.convert(!hole)));
    Some(binary(Or, kept, binary(And, binary(Shl, field, int(start)), constant(ty, mask))))
}

/// Tricks with borrows and carries.
pub fn trick(b: &mut Builder) -> Option<Expr> {
    let (ty, x, y) = b.unsigned_pair();
    let bit = constant(ty, 1 << b.choices.below(ty.bits()));
    let low_mask = |count| {
        binary(
            Sub,
            binary(
                Shl,
                cast(ty.promoted().unsigned(), int(1)),
                binary(And, count, int(ty.bits() - 1)),
            ),
            int(1),
        )
    };
    Some(match b.choices.below(7) {
        0 => binary(b.choices.pick(&[And, Or, Xor]), x.clone(), unary(UnaryOp::Neg, x)),
        1 => binary(b.choices.pick(&[And, Or, Xor]), x.clone(), binary(Sub, x, int(1))),
        2 => binary(Add, binary(And, x.clone(), y.clone()), binary(Shr, binary(Xor, x, y), int(1))),
        3 => binary(
            Sub,
            binary(
                Xor,
                binary(And, x, binary(Sub, binary(Add, bit.clone(), bit.clone()), int(1))),
                bit.clone(),
            ),
            bit,
        ),
        4 => binary(Xor, x.clone(), binary(And, binary(Xor, x, y), b.leaf())),
        5 => binary(And, x, low_mask(y)),
        _ => binary(And, binary(Shr, x, binary(And, b.leaf(), int(ty.bits() - 1))), low_mask(y)),
    })
}
