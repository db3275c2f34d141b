//! Integer expressions, one operator at a time. They are written plainly, and repaired only if
//! running them shows the need.

use warpsmith_kernel::{BinaryOp, Expr, Int, UnaryOp};

use super::place::{Use, is_int};
use super::{EXPRESSIONS, MIN_THREADS_TO_SPLIT};
use crate::builder::Builder;
use crate::syntax::{binary, cast, conditional, constant, int, unary};

/// A repeated expression can be repeated in turn, and would grow without this.
const MAX_REPEATED_HEIGHT: u16 = 4;

impl Builder<'_, '_> {
    /// An expression up to `depth` operators deep.
    pub fn expr(&mut self, depth: u32) -> Expr {
        self.at_depth(depth, Self::operand)
    }

    /// An expression that differs between threads, if a few tries find one. Work on a value that
    /// has collapsed to a constant would hide any error made before.
    pub fn lively_expr(&mut self) -> Option<Expr> {
        (0..4).find_map(|_| {
            let depth = self.choices.within(1..=3);
            let expr = self.expr(depth);
            let (expr, values) = self.observe(expr)?;
            let active = self.stepper.active();
            (active.count() < MIN_THREADS_TO_SPLIT || values.common(&active).is_none())
                .then_some(expr)
        })
    }

    /// An expression one level below the current one.
    pub fn operand(&mut self) -> Expr {
        let Some(depth) = self.depth.checked_sub(1) else { return self.leaf() };
        let mut expr = self.at_depth(depth, |b| b.draw(&EXPRESSIONS));
        // This cast costs no depth, so that extensions and truncations stand between operators.
        if self.choices.one_in(8) {
            expr = cast(self.int_type(), expr);
        }
        if depth == 0
            && !expr.is_place()
            && !expr.has_effects
            && expr.height() <= MAX_REPEATED_HEIGHT
        {
            self.scope.expressions.push(expr.clone());
        }
        expr
    }

    pub fn leaf(&mut self) -> Expr {
        self.place(Use::Read, &is_int).unwrap_or_else(|| self.literal(Int::Int))
    }

    /// A constant that suits an operand of type `ty`.
    pub fn literal(&mut self, ty: Int) -> Expr {
        let ty =
            if ty == Int::Bool || self.choices.one_in(8) { self.int_type().promoted() } else { ty };
        let value = self.choices.edge_value(ty);
        let literal =
            constant(ty, if value == 0 && !self.choices.one_in(8) { ty.convert(1) } else { value });
        if matches!(ty, Int::Exact { .. }) { cast(ty, literal) } else { literal }
    }

    pub fn at_depth<T>(&mut self, depth: u32, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.depth, depth);
        let built = build(self);
        self.depth = outer;
        built
    }

    /// The second operand of `op`, whose first has type `ty`.
    pub fn right_operand(&mut self, op: BinaryOp, ty: Int) -> Expr {
        let bits = ty.promoted().bits();
        match op {
            BinaryOp::Shl | BinaryOp::Shr => match self.choices.below(5) {
                0 | 1 => int(self.choices.within(1..=ty.bits().max(2) - 1)),
                2 => {
                    int(self.choices.pick(&[1, 2, 7, 8, 15, 16, 24, 31, 32, 33, 63]).min(bits - 1))
                }
                _ => self.operand(),
            },
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::Mul if self.choices.one_in(3) => {
                let factor = self.choices.pick(&[2, 3, 4, 5, 7, 8, 10, 16, 255, 256, 1000, 65536]);
                int(if self.choices.one_in(5) { -factor } else { factor })
            }
            _ if self.choices.one_in(3) => self.literal(ty),
            _ => self.operand(),
        }
    }

    fn operation(&mut self, ops: &[BinaryOp]) -> Option<Expr> {
        let (op, a) = (self.choices.pick(ops), self.operand());
        if self.choices.one_in(10) {
            return Some(binary(op, self.literal(a.int()), a));
        }
        let b = self.right_operand(op, a.int());
        Some(binary(op, a, b))
    }
}

pub fn read(b: &mut Builder) -> Option<Expr> {
    Some(b.leaf())
}

pub fn additive(b: &mut Builder) -> Option<Expr> {
    b.operation(&[BinaryOp::Add, BinaryOp::Sub])
}

pub fn xor(b: &mut Builder) -> Option<Expr> {
    b.operation(&[BinaryOp::Xor])
}

pub fn mask(b: &mut Builder) -> Option<Expr> {
    b.operation(&[BinaryOp::And, BinaryOp::Or])
}

pub fn multiply(b: &mut Builder) -> Option<Expr> {
    b.operation(&[BinaryOp::Mul])
}

pub fn divide(b: &mut Builder) -> Option<Expr> {
    b.operation(&[BinaryOp::Div, BinaryOp::Rem])
}

pub fn shift(b: &mut Builder) -> Option<Expr> {
    b.operation(&[BinaryOp::Shl, BinaryOp::Shr])
}

pub fn prefix(b: &mut Builder) -> Option<Expr> {
    use UnaryOp::{BitNot, Neg, Not, Plus};
    Some(unary(b.choices.pick(&[Neg, BitNot, Neg, BitNot, Neg, BitNot, Not, Plus]), b.operand()))
}

pub fn conversion(b: &mut Builder) -> Option<Expr> {
    Some(cast(b.int_type(), b.operand()))
}

pub fn truth(b: &mut Builder) -> Option<Expr> {
    Some(b.condition())
}

pub fn choice(b: &mut Builder) -> Option<Expr> {
    let (condition, first) = (b.condition(), b.operand());
    let second = if b.choices.one_in(3) { b.literal(first.int()) } else { b.operand() };
    Some(conditional(condition, first, second))
}

/// Many transformations go wrong only on a value that has a second use.
pub fn repeat(b: &mut Builder) -> Option<Expr> {
    let recent = b.scope.expressions.iter().rev().take(6);
    recent.clone().nth(b.choices.below(recent.len() as u32) as usize).cloned()
}
