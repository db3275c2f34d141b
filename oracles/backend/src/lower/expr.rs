//! Scalar expressions. Operands are evaluated from left to right, except that an assignment's
//! value comes before its target: an order that C++17 always allows.

use warpsmith_kernel::{self as tree, BinaryOp, Expr, ExprKind, Int, LogicalOp, Step, UnaryOp};

use super::{Builder, Scalar, word_type};
use crate::ir::{BlockId, Exit, Object, Op, Type, Value, Values};

impl<'a> Builder<'a, '_> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Scalar {
        match &expr.kind {
            ExprKind::Literal(_, bits) | ExprKind::FloatLiteral(_, bits) => {
                self.body.constant(word_type(&expr.ty), *bits).into()
            }
            ExprKind::Null => self.body.constant(Type::PTR, 0).into(),
            ExprKind::Function(id) => self.body.address(Object::Function(*id)).into(),
            ExprKind::Special(special, axis) => {
                self.emit(Op::Special(*special, *axis), Type::I32, &[]).into()
            }
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Index(..)
            | ExprKind::Member(..)
            | ExprKind::Deref(_) => {
                let place = self.place(expr);
                self.read(place, &expr.ty)
            }
            ExprKind::AddressOf(object) => self.address_of(object).into(),
            ExprKind::Implicit(array) if array.ty.is_aggregate() => self.address_of(array).into(),
            ExprKind::Implicit(operand) | ExprKind::Cast(_, operand) => {
                let value = self.value(operand);
                self.convert(value, &operand.ty, &expr.ty)
            }
            ExprKind::Unary(op, operand) => {
                let value = self.value(operand);
                self.unary(*op, value, &expr.ty)
            }
            ExprKind::Binary(op, a, b) => {
                let (left, right) = (self.value(a), self.value(b));
                self.operate(*op, (left, &a.ty), (right, &b.ty))
            }
            ExprKind::Logical(op, a, b) => {
                let is_or = *op == LogicalOp::Or;
                Scalar::new(&self.choose(a, |builder, holds| {
                    Values::from_slice(&[match holds == is_or {
                        true => builder.body.constant(Type::Bool, is_or.into()),
                        false => builder.word(b),
                    }])
                }))
            }
            ExprKind::Conditional(condition, a, b) => {
                Scalar::new(&self.choose(condition, |builder, holds| {
                    builder.value(if holds { a } else { b }).values().into()
                }))
            }
            ExprKind::Comma(a, b) => {
                self.discard(a);
                self.value(b)
            }
            ExprKind::Assign(op, target, value) => self.assign(*op, target, value),
            ExprKind::Step(step, target) => self.step(*step, target),
            ExprKind::Call(callee, arguments) => {
                self.call(callee, arguments, None).expect("it returns a scalar")
            }
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, arguments, &expr.ty).expect("it returns a scalar").into()
            }
            ExprKind::Aggregate(..) | ExprKind::ConvertLanes(..) => {
                unreachable!("an aggregate or a vector is not a scalar")
            }
        }
    }

    /// The value of an expression that is known to be no `__int128`.
    pub(super) fn word(&mut self, expr: &'a Expr) -> Value {
        self.value(expr).word()
    }

    /// Evaluates `expr`, of any type, for its effects alone.
    pub(super) fn discard(&mut self, expr: &'a Expr) {
        match &expr.kind {
            _ if !expr.has_effects => {}
            ExprKind::Cast(_, operand) => self.discard(operand),
            ExprKind::Comma(a, b) => [a, b].into_iter().for_each(|each| self.discard(each)),
            ExprKind::Conditional(condition, a, b) => {
                self.choose(condition, |builder, holds| {
                    builder.discard(if holds { a } else { b });
                    Values::new()
                });
            }
            ExprKind::Call(callee, arguments) => _ = self.call(callee, arguments, None),
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, arguments, &expr.ty);
            }
            _ if expr.is_place() || expr.ty.is_aggregate() => _ = self.place(expr),
            _ => _ = self.value(expr),
        }
    }

    /// Ends the current block with a branch on `condition`.
    pub(super) fn branch_on(&mut self, condition: &'a Expr, then: BlockId, otherwise: BlockId) {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.branch_on(operand, otherwise, then),
            ExprKind::Logical(op, a, b) => {
                let undecided = self.body.add_block();
                match op {
                    LogicalOp::And => self.branch_on(a, undecided, otherwise),
                    LogicalOp::Or => self.branch_on(a, then, undecided),
                }
                self.block = undecided;
                self.branch_on(b, then, otherwise);
            }
            _ => {
                let holds = self.word(condition);
                self.body[self.block].exit = Exit::branch(holds, then, otherwise);
            }
        }
    }

    /// Runs one of two arms, and gives the values that it gave.
    pub(super) fn choose(
        &mut self,
        condition: &'a Expr,
        mut arm: impl FnMut(&mut Self, bool) -> Values,
    ) -> Values {
        let [then, otherwise, after] = self.new_blocks();
        self.branch_on(condition, then, otherwise);
        let [values, _] = [(then, true), (otherwise, false)].map(|(block, holds)| {
            self.block = block;
            let values = arm(self, holds);
            self.end_block(Exit::jump(after, &values), after);
            values
        });
        values.iter().map(|&value| self.body.add_param(after, self.body[value].ty)).collect()
    }

    fn assign(&mut self, op: Option<BinaryOp>, target: &'a Expr, source: &'a Expr) -> Scalar {
        let mut value = self.value(source);
        let place = self.place(target);
        if let Some(op) = op {
            let old = self.read(place, &target.ty);
            let ty = Expr::operation_type(op, target, source);
            value = self.update(op, (old, &target.ty), (value, &source.ty), &ty);
        }
        self.write(place, &target.ty, value);
        value
    }

    fn step(&mut self, step: Step, target: &'a Expr) -> Scalar {
        let place = self.place(target);
        let old = self.read(place, &target.ty);
        let ty = target.ty.as_int().map_or_else(|| target.ty.clone(), |int| int.promoted().into());
        let (one, int) = (self.body.constant(Type::I32, 1), Int::Int.into());
        let one_type = if ty.is_integer() { &ty } else { &int };
        let one = self.convert(one.into(), &int, one_type);
        let new = self.update(step.op, (old, &target.ty), (one, one_type), &ty);
        self.write(place, &target.ty, new);
        if step.is_postfix { old } else { new }
    }

    /// The new value for `target op= operand`, computed in the type `ty`.
    fn update(
        &mut self,
        op: BinaryOp,
        (old, target): (Scalar, &tree::Type),
        operand: (Scalar, &tree::Type),
        ty: &tree::Type,
    ) -> Scalar {
        let widened = self.convert(old, target, ty);
        let result = self.operate(op, (widened, ty), operand);
        self.convert(result, ty, target)
    }
}
