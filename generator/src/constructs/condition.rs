//! Conditions, with constants taken from the values at hand so that they split the threads.

use warpsmith_kernel::BinaryOp::{self, And, Eq, Ge, Gt, Le, Lt, Ne};
use warpsmith_kernel::{Expr, ExprKind, LogicalOp, UnaryOp};
use warpsmith_reference::Mask;

use super::CONDITIONS;
use crate::builder::Builder;
use crate::syntax::{binary, cast, constant, node, unary};

pub const COMPARISONS: [BinaryOp; 8] = [Lt, Gt, Le, Ge, Lt, Gt, Eq, Ne];

/// A condition that holds for some of the threads here and not for all.
pub struct Split {
    pub condition: Expr,
    pub passing: Mask,
    pub failing: Mask,
}

impl Builder<'_, '_> {
    pub fn condition(&mut self) -> Expr {
        self.draw(&CONDITIONS)
    }

    /// Tries for a split whose numbers of passing and failing threads are `acceptable`.
    pub fn split(&mut self, acceptable: impl Fn(u32, u32) -> bool) -> Option<Split> {
        (0..4).find_map(|_| {
            let depth = self.choices.within(0..=2);
            let condition = self.at_depth(depth, Self::condition);
            let (condition, values) = self.observe(condition)?;
            let failing = self.stepper.active() & values.equal_to(0);
            let passing = self.stepper.active() - failing;
            match (passing.count(), failing.count()) {
                (0, _) | (_, 0) => None,
                (yes, no) if acceptable(yes, no) => Some(Split { condition, passing, failing }),
                (yes, no) if acceptable(no, yes) => Some(Split {
                    condition: unary(UnaryOp::Not, condition),
                    passing: failing,
                    failing: passing,
                }),
                _ => None,
            }
        })
    }

    /// An operand, and the values that `N` threads have for it.
    fn sampled<const N: usize>(&mut self) -> Option<(Expr, [u64; N])> {
        let value = self.operand();
        let (value, values) = self.observe(value)?;
        let samples = [(); N].map(|()| self.sample(&values).unwrap_or(0));
        Some((value, samples))
    }
}

pub fn between_values(b: &mut Builder) -> Option<Expr> {
    Some(binary(b.choices.pick(&COMPARISONS), b.operand(), b.leaf()))
}

pub fn with_constant(b: &mut Builder) -> Option<Expr> {
    let (value, [sample]) = b.sampled()?;
    let bound =
        if b.choices.one_in(4) { b.literal(value.int()) } else { constant(value.int(), sample) };
    Some(binary(b.choices.pick(&COMPARISONS), value, bound))
}

/// A comparison that holds for all values of a type, or all but one, and so invites folding.
pub fn with_limit(b: &mut Builder) -> Option<Expr> {
    let value = if b.choices.one_in(2) { cast(b.int_type(), b.leaf()) } else { b.leaf() };
    let ty = value.int();
    let limit = b.choices.pick(&[
        ty.highest(),
        ty.highest(),
        ty.lowest(),
        ty.highest() - 1,
        ty.lowest() + 1,
    ]);
    Some(binary(b.choices.pick(&COMPARISONS), value, constant(ty, limit as u64)))
}

pub fn bit_test(b: &mut Builder) -> Option<Expr> {
    let (value, [first, second]) = b.sampled()?;
    let ty = value.int().promoted();
    let differing = (first ^ second) & (u64::MAX >> b.choices.below(64));
    let bit = constant(ty, ty.convert(1 << differing.max(1).ilog2().min(ty.bits() - 1)));
    Some(binary(And, value, bit))
}

/// `low <= a && a < high`
pub fn range_test(b: &mut Builder) -> Option<Expr> {
    let (value, mut bounds) = b.at_depth(0, Builder::sampled::<2>)?;
    bounds.sort_by_key(|&bound| value.int().number(bound));
    let [low, high] = bounds.map(|bound| constant(value.int(), bound));
    let above = binary(b.choices.pick(&[Ge, Gt]), value.clone(), low);
    let below = binary(b.choices.pick(&[Lt, Le]), value, high);
    Some(node(ExprKind::Logical(LogicalOp::And, above.into(), below.into())))
}

pub fn logical(b: &mut Builder) -> Option<Expr> {
    let op = b.choices.pick(&[LogicalOp::And, LogicalOp::Or]);
    let (first, second) = b.at_depth(b.depth - 1, |b| (b.condition(), b.condition()));
    Some(node(ExprKind::Logical(op, first.into(), second.into())))
}
