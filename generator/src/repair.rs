//! Rewrites a site that too many inputs break.
//!
//! The first repair of a site is light and may not be enough: it narrows one operand, so that the
//! operation stays signed and the optimizer still sees it. The second always is. Both keep the
//! site's type, so nothing around it changes.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_kernel::{
    BinaryOp, Block, Expr, ExprKind, Float, Int, Operation, Pos, Pure, Stmt, Type, UnaryOp, arith,
};
use warpsmith_reference::{Fault, Violation};

use crate::Choices;
use crate::builder::Builder;
use crate::syntax::{
    UNPLACED, assign, binary, call, cast, constant, convert, float_constant, index, int, node,
    plus, unary, unsigned, wrapped_below, wrapped_into,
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
                    *site = convert(&site.ty, repaired);
                    self.sites.place_expr(site);
                    is_found = true;
                }
            });
        }
        is_found
    }

    fn rewrite(&mut self, site: &Expr) -> Option<Expr> {
        let written = |operand: &Expr| operand.written().clone();
        let is_arithmetic = matches!(
            self.violation.fault,
            Fault::SignedOverflow { .. }
                | Fault::ShiftCount { .. }
                | Fault::ShiftedValue { .. }
                | Fault::DivisionByZero
        );
        Some(match &site.kind {
            ExprKind::Cast(ty, a)
                if let Fault::FloatCastOverflow { to, .. } = self.violation.fault =>
            {
                convert(ty, self.fitted(written(a), to))
            }
            ExprKind::Cast(ty @ Type::Float(_), a) if a.ty.is_integer() => {
                convert(ty, convert(&Float::Single.into(), written(a)))
            }
            ExprKind::Intrinsic(intrinsic, arguments) => {
                let (Operation::Pure(pure) | Operation::Elementwise(pure)) = intrinsic.operation
                else {
                    return None;
                };
                let mut arguments = arguments.clone();
                let first = arguments.remove(0);
                let ty = first.ty.clone();
                let repaired = match (pure, self.violation.fault) {
                    (_, Fault::FloatCastOverflow { to, .. }) => self.fitted(first, to),
                    // An even exponent is no NaN's.
                    (Pure::Reinterpret, _) => {
                        let int = ty.as_int()?;
                        let lowest = if int.size() == 4 { Float::Single } else { Float::Double }
                            .infinity()
                            .trailing_zeros();
                        binary(BinaryOp::And, first, constant(int, int.convert(!(1 << lowest))))
                    }
                    (_, Fault::BadArgument { .. }) => binary(BinaryOp::Or, first, int(1)),
                    _ => return Some(first),
                };
                arguments.insert(0, convert(&ty, repaired));
                node(ExprKind::Intrinsic(*intrinsic, arguments))
            }
            ExprKind::Index(base, at)
                if matches!(self.violation.fault, Fault::OutOfBounds { .. }) =>
            {
                let range = match base.ty {
                    Type::Array(_, length) => 0..length.into(),
                    Type::Vector(ref vector) => 0..vector.lanes.into(),
                    _ => self.sites.ranges.get(&site.pos)?.clone(),
                };
                index(written(base), wrapped_into(written(at), &range))
            }
            _ if !is_arithmetic => return None,
            ExprKind::Unary(UnaryOp::Neg, a) => unary(UnaryOp::Neg, unsigned(Expr::clone(a))),
            ExprKind::Step(step, target) => {
                let one = unsigned(convert(&target.ty, int(1)));
                assign(Some(step.op), written(target), one)
            }
            ExprKind::Binary(op, a, b) => {
                let (a, b) = self.operands(*op, &a.ty, written(a), written(b));
                binary(*op, a, b)
            }
            ExprKind::Assign(Some(op), target, value) => {
                let ty = Expr::operation_type(*op, target, value);
                let (op, value) = self.update(*op, &ty, written(value));
                assign(Some(op), written(target), value)
            }
            _ => return None,
        })
    }

    /// New operands for `a op b`, which is computed in `ty`.
    fn operands(&mut self, op: BinaryOp, ty: &Type, a: Expr, b: Expr) -> (Expr, Expr) {
        let wrapping = |a| unsigned(convert(ty, a));
        let light = ty.as_int().filter(|int| self.is_light && int.is_standard());
        match (self.violation.fault, op, light) {
            (Fault::ShiftedValue { .. }, _, Some(ty)) => (through(half(ty).unsigned(), ty, a), b),
            (_, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, Some(ty)) => {
                match self.choices.below(3) {
                    0 => (self.narrowed(a, ty, op), self.narrowed(b, ty, op)),
                    1 if ty.bits() == 32 => (cast(Int::Long, a), b),
                    _ => (wrapping(a), b),
                }
            }
            (Fault::ShiftedValue { .. }, ..)
            | (_, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, _) => {
                (wrapping(a), if b.ty.as_vector().is_some() { unsigned(b) } else { b })
            }
            _ => (a, self.update(op, ty, b).1),
        }
    }

    /// A new operator and value for `target op= value`, which is computed in `ty`.
    fn update(&mut self, op: BinaryOp, ty: &Type, value: Expr) -> (BinaryOp, Expr) {
        let bits = match ty.lane() {
            Type::Wide(wide) => wide.bits.into(),
            lane => lane.as_int().map_or(0, Int::bits),
        };
        let value = match (self.violation.fault, op) {
            (Fault::ShiftedValue { .. }, _) => return (BinaryOp::Shr, value),
            (Fault::ShiftCount { .. }, _) if ty.as_vector().is_none() && self.choices.one_in(3) => {
                wrapped_below(value, self.choices.within(2..=bits))
            }
            (Fault::ShiftCount { .. }, _) => wrapped_below(value, bits),
            (Fault::DivisionByZero, _) if self.is_light => binary(BinaryOp::Or, value, int(1)),
            (_, BinaryOp::Div | BinaryOp::Rem) => {
                plus(wrapped_below(value, 1 << self.choices.within(2..=(bits - 2).clamp(2, 20))), 1)
            }
            _ => unsigned(convert(ty, value)),
        };
        (op, value)
    }

    /// The float `a`, clamped to what `to` holds however it is rounded. A NaN becomes the lower end.
    fn fitted(&self, a: Expr, to: Int) -> Expr {
        let float = a.ty.as_float().map_or(Float::Single, |float| float.max(Float::Single));
        let (suffix, highest) =
            (if float == Float::Single { "f" } else { "" }, (to.highest() / 2) as f64);
        let lowest = if to.is_signed() { to.lowest() as f64 } else { 0.25 };
        let clamp = |a, (name, limit)| {
            call(
                &format!("{name}{suffix}"),
                vec![a, float_constant(float, arith::float::from_f64(float, limit))],
            )
        };
        [("fmax", lowest), ("fmin", highest.max(0.5))]
            .into_iter()
            .fold(convert(&float.into(), a), clamp)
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
