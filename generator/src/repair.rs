//! Rewrites a site that too many inputs break.
//!
//! The first repair of a site is light and may not be enough: it narrows one operand, so that the
//! operation stays signed and the optimizer still sees it. The second always is. Both keep the
//! site's type, so nothing around it changes.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_kernel::{BinaryOp, Block, Expr, ExprKind, Int, Pos, Stmt, Type, UnaryOp};
use warpsmith_reference::{Fault, Violation};

use crate::Choices;
use crate::builder::Builder;
use crate::syntax::{
    UNPLACED, assign, binary, cast, constant, index, int, plus, unary, wrapped_below, wrapped_into,
};

/// Positions in a generated tree are serial numbers, by which a violation finds its node.
#[derive(Default)]
pub struct Sites {
    last: u32,
    repaired: FxHashSet<Pos>,
    /// The valid indices at each site that indexes a pointer.
    ranges: FxHashMap<Pos, Range<i64>>,
}

impl Sites {
    pub fn next(&mut self) -> Pos {
        self.last += 1;
        Pos(self.last)
    }

    /// Gives a position to each node that lacks one.
    pub fn place(&mut self, block: &mut [Stmt]) {
        for stmt in block.iter_mut().filter(|stmt| stmt.pos == UNPLACED) {
            stmt.pos = self.next();
            stmt.exprs_mut().for_each(|expr| self.place_expr(expr));
            stmt.blocks_mut().for_each(|inner| self.place(inner));
        }
    }

    fn place_expr(&mut self, expr: &mut Expr) {
        expr.walk_mut(&mut |node| {
            if node.pos == UNPLACED {
                node.pos = self.next();
            }
        });
    }

    /// `pointer[at]`, where `at` should lie in `range`.
    pub fn pointer_index(&mut self, pointer: Expr, at: Expr, range: Range<i64>) -> Expr {
        let mut element = index(pointer, at);
        element.pos = self.next();
        self.ranges.insert(element.pos, range);
        element
    }
}

impl Builder<'_, '_> {
    /// Repairs the site of each violation, in `pending` or else in a finished function.
    pub fn repair(&mut self, violations: &[&Violation], pending: &mut Block) -> Option<()> {
        let mut done = FxHashSet::default();
        for violation in violations.iter().filter(|violation| done.insert(violation.pos)) {
            let is_light = self.sites.repaired.insert(violation.pos);
            let mut repair =
                Repair { violation, is_light, choices: self.choices, sites: &mut self.sites };
            let mut bodies = self.program.functions.iter_mut().map(|function| &mut function.body);
            (repair.apply(pending) || bodies.any(|body| repair.apply(body))).then_some(())?;
            self.tally.repairs += 1;
        }
        Some(())
    }
}

struct Repair<'a, 'bytes> {
    violation: &'a Violation,
    is_light: bool,
    choices: &'a mut Choices<'bytes>,
    sites: &'a mut Sites,
}

impl Repair<'_, '_> {
    /// Rewrites each copy of the site in `block`, and says whether there was one.
    fn apply(&mut self, block: &mut Block) -> bool {
        let mut is_found = false;
        for stmt in block {
            stmt.walk_exprs_mut(&mut |site| {
                if site.pos == self.violation.pos
                    && let Some(mut repaired) = self.rewrite(site)
                {
                    repaired.pos = site.pos;
                    *site =
                        if repaired.ty == site.ty { repaired } else { cast(site.int(), repaired) };
                    self.sites.place_expr(site);
                    is_found = true;
                }
            });
        }
        is_found
    }

    fn rewrite(&mut self, site: &Expr) -> Option<Expr> {
        let written = |operand: &Expr| operand.written().clone();
        Some(match &site.kind {
            ExprKind::Index(base, at) => {
                let range = match base.ty {
                    Type::Array(_, length) => 0..length.into(),
                    _ => self.sites.ranges.get(&site.pos)?.clone(),
                };
                index(written(base), wrapped_into(written(at), &range))
            }
            ExprKind::Unary(UnaryOp::Neg, a) => {
                unary(UnaryOp::Neg, cast(a.int().unsigned(), written(a)))
            }
            ExprKind::Step(step, target) => {
                assign(Some(step.op), written(target), constant(target.int().unsigned(), 1))
            }
            ExprKind::Binary(op, a, b) => {
                let (a, b) = self.operands(*op, a.int(), written(a), written(b));
                binary(*op, a, b)
            }
            ExprKind::Assign(Some(op), target, value) => {
                let ty = Expr::operation_type(*op, target, value).as_int()?;
                let (op, value) = self.update(*op, ty, written(value));
                assign(Some(op), written(target), value)
            }
            _ => return None,
        })
    }

    /// New operands for `a op b`, which is computed in `ty`.
    fn operands(&mut self, op: BinaryOp, ty: Int, a: Expr, b: Expr) -> (Expr, Expr) {
        match (self.violation.fault, op) {
            (Fault::ShiftedValue { .. }, _) if self.is_light => {
                (through(half(ty).unsigned(), ty, a), b)
            }
            (Fault::ShiftedValue { .. }, _) => (cast(ty.unsigned(), a), b),
            (_, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => match self.choices.below(3) {
                0 if self.is_light => (self.narrowed(a, ty, op), self.narrowed(b, ty, op)),
                1 if self.is_light && ty.bits() == 32 => (cast(Int::Long, a), b),
                _ => (cast(ty.unsigned(), a), b),
            },
            _ => (a, self.update(op, ty, b).1),
        }
    }

    /// A new operator and value for `target op= value`, which is computed in `ty`.
    fn update(&mut self, op: BinaryOp, ty: Int, value: Expr) -> (BinaryOp, Expr) {
        let value = match (self.violation.fault, op) {
            (Fault::ShiftedValue { .. }, _) => return (BinaryOp::Shr, value),
            (Fault::ShiftCount { .. }, _) => {
                let most = if self.choices.one_in(3) {
                    self.choices.within(2..=ty.bits())
                } else {
                    ty.bits()
                };
                wrapped_below(value, most)
            }
            (Fault::DivisionByZero, _) if self.is_light => binary(BinaryOp::Or, value, int(1)),
            (_, BinaryOp::Div | BinaryOp::Rem) => {
                plus(wrapped_below(value, 1 << self.choices.within(2..=20)), 1)
            }
            _ => cast(ty.unsigned(), value),
        };
        (op, value)
    }

    /// `operand`, made small enough for `op` in `ty`, and of that type again.
    fn narrowed(&mut self, operand: Expr, ty: Int, op: BinaryOp) -> Expr {
        if operand.int().bits() <= half(ty).bits() {
            return operand;
        }
        let least = if op == BinaryOp::Mul { ty.bits() / 2 } else { 1 };
        match self.choices.below(2) {
            0 => through(half(ty), ty, operand),
            _ => binary(BinaryOp::Shr, operand, int(least + self.choices.below(8))),
        }
    }
}

/// `a` cut to `narrow`, in a form that is promoted to `wide`.
fn through(narrow: Int, wide: Int, a: Expr) -> Expr {
    let cut = cast(narrow, a);
    if narrow.promoted() == wide { cut } else { cast(wide, cut) }
}

/// The signed type with half the bits of `ty`.
fn half(ty: Int) -> Int {
    if ty.bits() == 64 { Int::Int } else { Int::Short }
}
