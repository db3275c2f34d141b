//! Shapes in which a compiler reasons about the range of a value.

use warpsmith_kernel::BinaryOp::{Add, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, LogicalOp, StmtKind};

use crate::builder::Builder;
use crate::syntax::{assign, binary, cast, conditional, constant, int, node, plus};

impl Builder<'_, '_> {
    /// A test of `value` against a round number, signed or not.
    fn threshold(&mut self, value: &Expr) -> (Expr, Expr) {
        let limit =
            int(self.choices.pick(&[0, 0, 0, 1, -1, 127, 255, -128, 100, 1000, 32767, 65535]));
        let seen = match self.choices.below(6) {
            0..=2 => value.clone(),
            3 | 4 => cast(value.int().promoted().unsigned(), value.clone()),
            _ => plus(
                cast(value.int().promoted().unsigned(), value.clone()),
                self.choices.pick(&[128, 1, 16]),
            ),
        };
        (binary(self.choices.pick(&[Lt, Gt, Le, Ge]), seen, limit.clone()), limit)
    }
}

/// Two nested choices on one value: a clamp, a saturation, or something that only looks like one.
pub fn clamp(b: &mut Builder) -> Option<Expr> {
    let value = cast(b.choices.pick(&[Int::Int, Int::Int, Int::Long, Int::Short]), b.leaf());
    let ((outer, outer_limit), (inner, inner_limit)) = (b.threshold(&value), b.threshold(&value));
    let mut arms = match b.choices.one_in(2) {
        false => [outer_limit, inner_limit, value],
        true => [b.leaf(), b.leaf(), value],
    };
    arms.rotate_left(b.choices.below(3) as usize);
    let [alone, first, second] = arms;
    let nested = conditional(inner, first, second);
    Some(if b.choices.one_in(2) {
        conditional(outer, nested, alone)
    } else {
        conditional(outer, alone, nested)
    })
}

pub fn range_guard(b: &mut Builder) -> Option<Expr> {
    let ty = b.choices.pick(&[Int::Int, Int::Int, Int::UInt, Int::Short]);
    let (guard, widened) = guarded_edge(b, ty);
    Some(conditional(guard, widened, b.leaf()))
}

/// A store keeps its branch, where a `?:` is flattened before the compiler has learnt the range.
pub fn range_guarded_store(b: &mut Builder) -> Option<Block> {
    let target = [8, 4].into_iter().find_map(|size| {
        b.place_in_memory(&|ty| ty.as_int().is_some_and(|it| it.is_standard() && it.size() == size))
    })?;
    let ty = Int::of_size(target.int().size() / 2, !b.choices.one_in(4));
    let (guard, widened) = guarded_edge(b, ty);
    let store = b.effect(assign(None, target, widened))?;
    Some(vec![b.stmt(StmtKind::If(guard, store, Block::new()))])
}

/// A guard that leaves a value of `ty` few bits, and an operation that takes it to the edge of the
/// type, or just past. The compiler may then conclude that nothing wraps, and the result is widened.
fn guarded_edge(b: &mut Builder, ty: Int) -> (Expr, Expr) {
    let (value, bits) = (cast(ty, b.leaf()), b.choices.pick(&[1, 1, 2, 3, 5, 8]));
    let (low, high) = match ty.is_signed() && !b.choices.one_in(3) {
        true => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
        false => (0, (1 << bits) - 1),
    };
    let above = binary(Ge, value.clone(), int(low));
    let guard = node(ExprKind::Logical(
        LogicalOp::And,
        above.into(),
        binary(Le, value.clone(), int(high)).into(),
    ));
    let room = (ty.bits() + b.choices.pick(&[0, 0, 0, 1, 2]) - bits).clamp(2, ty.bits())
        - b.choices.pick(&[0, 0, 1]);
    let raw = cast(ty.promoted().unsigned(), value);
    let pushed = match b.choices.below(4) {
        0 | 1 => binary(Shl, raw, int(room.min(ty.bits() - 1))),
        2 => binary(Mul, raw, constant(Int::UInt, (1 << room.min(31)) - 1)),
        _ => binary(
            Add,
            raw,
            constant(
                ty.unsigned(),
                ty.unsigned().convert(
                    (ty.highest() - i128::from(high)) as u64 + u64::from(b.choices.below(2)),
                ),
            ),
        ),
    };
    let wide = Int::of_size(ty.size() * 2, b.choices.one_in(2));
    (guard, cast(wide, cast(ty, pushed)))
}

/// Division by a constant becomes a multiplication, and a test for divisibility another one.
pub fn constant_division(b: &mut Builder) -> Option<Expr> {
    let value = cast(b.int_type(), b.operand());
    let ty = value.int();
    let divisor = match b.choices.one_in(2) {
        false => ty.convert(b.choices.pick(&[3, 7, 6, 10, 14, 19, 641, -3, -7, -8]) as u64),
        true => b.choices.edge_value(ty),
    };
    let by = |op, value| binary(op, value, constant(ty, divisor));
    (divisor != 0).then(|| match b.choices.below(4) {
        0 => by(Div, value),
        1 => by(Rem, value),
        2 => binary(b.choices.pick(&[Eq, Ne]), by(Rem, value), int(b.choices.pick(&[0, 0, 1, 2]))),
        _ => by(Mul, by(Div, value)),
    })
}

/// Tests for a carry or an overflow, and the saturating arithmetic that is made from them.
pub fn overflow_check(b: &mut Builder) -> Option<Expr> {
    let ty =
        b.choices.pick(&[Int::UInt, Int::ULong, Int::UShort, Int::UChar, Int::Int, Int::Short]);
    let x = cast(ty, b.leaf());
    let y = cast(ty, if b.choices.one_in(3) { b.literal(ty) } else { b.leaf() });
    let [lowest, highest] = [ty.lowest(), ty.highest()].map(|limit| constant(ty, limit as u64));
    let exact = binary(
        b.choices.pick(&[Add, Sub, Mul]),
        cast(Int::of_size(ty.size() * 2, ty.is_signed()), x.clone()),
        y.clone(),
    );
    let sum = cast(ty, binary(Add, cast(ty.unsigned(), x.clone()), y.clone()));
    let carries = binary(b.choices.pick(&[Lt, Lt, Le]), sum.clone(), x.clone());
    Some(match b.choices.below(6) {
        0 => binary(Add, b.leaf(), carries),
        1 => conditional(carries, highest, sum),
        2 => conditional(
            binary(b.choices.pick(&[Gt, Ge]), x.clone(), y.clone()),
            binary(Sub, x, y),
            int(0),
        ),
        3 => binary(Ne, cast(ty, exact.clone()), exact),
        4 => binary(Ne, binary(Shr, exact, int(ty.bits().min(63) - b.choices.below(2))), int(0)),
        _ => {
            let floor =
                conditional(binary(Lt, exact.clone(), lowest.clone()), lowest, exact.clone());
            conditional(binary(Gt, exact, highest.clone()), highest, floor)
        }
    })
}
