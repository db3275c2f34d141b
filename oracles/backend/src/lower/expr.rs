//! Scalar expressions. Operands are evaluated from left to right, except that an assignment's
//! value comes before its target: an order that C++17 always allows.

use warpsmith_kernel::{self as tree, BinaryOp, Expr, ExprKind, Int, LogicalOp, Step, UnaryOp};

use super::{Builder, int_type, scalar_type};
use crate::ir::{Binary, BlockId, Compare, Convert, Exit, Object, Op, Type, Value};

impl<'a> Builder<'a, '_> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Value {
        let ty = scalar_type(&expr.ty);
        match &expr.kind {
            ExprKind::Literal(_, bits) => self.body.constant(ty, *bits),
            ExprKind::Null => self.body.constant(ty, 0),
            ExprKind::Function(id) => self.body.address(Object::Function(*id)),
            ExprKind::Special(special, axis) => self.emit(Op::Special(*special, *axis), ty, &[]),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Index(..)
            | ExprKind::Member(..)
            | ExprKind::Deref(_) => {
                let place = self.place(expr);
                self.load(place, ty)
            }
            ExprKind::AddressOf(object) => self.address_of(object),
            ExprKind::Implicit(array) if array.ty.is_aggregate() => self.address_of(array),
            ExprKind::Implicit(operand) | ExprKind::Cast(_, operand) => {
                let value = self.value(operand);
                self.convert(value, operand.ty.as_int().is_some_and(Int::is_signed), ty)
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, a, b) => {
                let (left, right) = (self.value(a), self.value(b));
                self.operate(*op, (left, &a.ty), (right, &b.ty))
            }
            ExprKind::Logical(op, a, b) => {
                let is_or = *op == LogicalOp::Or;
                self.choose(a, ty, |builder, holds| match holds == is_or {
                    true => Some(builder.body.constant(ty, is_or.into())),
                    false => Some(builder.value(b)),
                })
                .expect("it is a `bool`")
            }
            ExprKind::Conditional(condition, a, b) => self
                .choose(condition, ty, |builder, holds| {
                    Some(builder.value(if holds { a } else { b }))
                })
                .expect("it is a scalar"),
            ExprKind::Comma(a, b) => {
                self.discard(a);
                self.value(b)
            }
            ExprKind::Assign(op, target, value) => self.assign(*op, target, value),
            ExprKind::Step(step, target) => self.step(*step, target),
            ExprKind::Call(callee, arguments) => {
                self.call(callee, arguments, None).expect("it returns a scalar")
            }
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(*intrinsic, arguments, ty),
            ExprKind::FloatLiteral(..) | ExprKind::ConvertLanes(..) => {
                unreachable!("it was refused")
            }
            ExprKind::Aggregate(..) => unreachable!("an aggregate is not a scalar"),
        }
    }

    /// Evaluates `expr`, of any type, for its effects alone.
    pub(super) fn discard(&mut self, expr: &'a Expr) {
        match &expr.kind {
            _ if !expr.has_effects => {}
            ExprKind::Cast(_, operand) => self.discard(operand),
            ExprKind::Comma(a, b) => [a, b].into_iter().for_each(|each| self.discard(each)),
            ExprKind::Conditional(condition, a, b) => {
                self.choose(condition, Type::Void, |builder, holds| {
                    builder.discard(if holds { a } else { b });
                    None
                });
            }
            ExprKind::Call(callee, arguments) => _ = self.call(callee, arguments, None),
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
                let holds = self.value(condition);
                self.body[self.block].exit = Exit::branch(holds, then, otherwise);
            }
        }
    }

    /// Runs one of two arms, each of which gives a value unless `ty` is `Void`.
    pub(super) fn choose(
        &mut self,
        condition: &'a Expr,
        ty: Type,
        mut arm: impl FnMut(&mut Self, bool) -> Option<Value>,
    ) -> Option<Value> {
        let [then, otherwise, after] = self.new_blocks();
        self.branch_on(condition, then, otherwise);
        for (block, holds) in [(then, true), (otherwise, false)] {
            self.block = block;
            let value = arm(self, holds);
            self.end_block(Exit::jump(after, value.as_slice()), after);
        }
        (ty != Type::Void).then(|| self.body.add_param(after, ty))
    }

    /// Converts as C++ does. `is_signed` describes the source.
    pub(super) fn convert(&mut self, value: Value, is_signed: bool, to: Type) -> Value {
        let from = self.body[value].ty;
        if from == to {
            return value;
        }
        if let Some(bits) = self.body.as_constant(value) {
            let bits = if is_signed { from.signed(bits) as u64 } else { bits };
            return self
                .body
                .constant(to, if to == Type::Bool { (bits != 0).into() } else { bits });
        }
        if to == Type::Bool {
            let word = if from.bits() < 32 { Type::I32 } else { from };
            let args = [self.convert(value, is_signed, word), self.body.constant(word, 0)];
            return self.emit(Op::Compare(Compare::Ne), to, &args);
        }
        let op =
            if to.bits() < from.bits() { Convert::Truncate } else { Convert::extend(is_signed) };
        self.emit(Op::Convert(op), to, &[value])
    }

    fn unary(&mut self, op: UnaryOp, operand: &'a Expr) -> Value {
        let value = self.value(operand);
        let ty = self.body[value].ty;
        let (op, args) = match (op, self.body.as_constant(value)) {
            (UnaryOp::Plus, _) => return value,
            (UnaryOp::Neg, Some(bits)) => return self.body.constant(ty, bits.wrapping_neg()),
            (UnaryOp::Neg, None) => (Binary::Sub, [self.body.constant(ty, 0), value]),
            (UnaryOp::BitNot | UnaryOp::Not, _) => {
                (Binary::Xor, [value, self.body.constant(ty, u64::MAX)])
            }
        };
        self.emit(Op::Binary(op), ty, &args)
    }

    /// `a op b`, each with its type in the source.
    fn operate(
        &mut self,
        op: BinaryOp,
        (a, a_type): (Value, &tree::Type),
        (mut b, b_type): (Value, &tree::Type),
    ) -> Value {
        if let (Some(pointee), false) = (a_type.as_pointer(), op.is_comparison()) {
            let size = i64::from(self.program.size_of(&pointee.ty));
            let Some(index) = b_type.as_int() else { return self.distance(a, b, size) };
            let bytes = self.scale(b, index, if op == BinaryOp::Sub { -size } else { size });
            return self.emit(Op::Offset, Type::PTR, &[a, bytes]);
        }
        let is_signed = a_type.as_int().is_some_and(Int::is_signed);
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let less = by_sign(Op::Compare(Compare::SLt), Op::Compare(Compare::ULt));
        let at_most = by_sign(Op::Compare(Compare::SLe), Op::Compare(Compare::ULe));
        let operation = match op {
            BinaryOp::Add => Op::Binary(Binary::Add),
            BinaryOp::Sub => Op::Binary(Binary::Sub),
            BinaryOp::Mul => Op::Binary(Binary::Mul),
            BinaryOp::Div => by_sign(Op::Binary(Binary::SDiv), Op::Binary(Binary::UDiv)),
            BinaryOp::Rem => by_sign(Op::Binary(Binary::SRem), Op::Binary(Binary::URem)),
            BinaryOp::And => Op::Binary(Binary::And),
            BinaryOp::Or => Op::Binary(Binary::Or),
            BinaryOp::Xor => Op::Binary(Binary::Xor),
            BinaryOp::Shl => Op::Binary(Binary::Shl),
            BinaryOp::Shr => by_sign(Op::Binary(Binary::SShr), Op::Binary(Binary::UShr)),
            BinaryOp::Eq => Op::Compare(Compare::Eq),
            BinaryOp::Ne => Op::Compare(Compare::Ne),
            BinaryOp::Lt | BinaryOp::Gt => less,
            BinaryOp::Le | BinaryOp::Ge => at_most,
        };
        if op.is_shift() {
            b = self.convert(b, false, Type::I32);
        }
        let args = if matches!(op, BinaryOp::Gt | BinaryOp::Ge) { [b, a] } else { [a, b] };
        self.emit(operation, if op.is_comparison() { Type::Bool } else { self.body[a].ty }, &args)
    }

    /// The number of bytes in `index` elements of `size` bytes.
    pub(super) fn scale(&mut self, index: Value, int: Int, size: i64) -> Value {
        let index = self.convert(index, int.is_signed(), Type::I64);
        if let Some(index) = self.body.as_constant(index) {
            return self.body.constant(Type::I64, index.wrapping_mul(size as u64));
        }
        let size = self.body.constant(Type::I64, size as u64);
        self.emit(Op::Binary(Binary::Mul), Type::I64, &[index, size])
    }

    fn distance(&mut self, a: Value, b: Value, size: i64) -> Value {
        let numbers =
            [a, b].map(|each| self.emit(Op::Convert(Convert::Reinterpret), Type::I64, &[each]));
        let bytes = self.emit(Op::Binary(Binary::Sub), Type::I64, &numbers);
        let size = self.body.constant(Type::I64, size as u64);
        self.emit(Op::Binary(Binary::SDiv), Type::I64, &[bytes, size])
    }

    fn assign(&mut self, op: Option<BinaryOp>, target: &'a Expr, source: &'a Expr) -> Value {
        let mut value = self.value(source);
        let place = self.place(target);
        if let Some(op) = op {
            let old = self.load(place, scalar_type(&target.ty));
            let int =
                target.ty.as_int().and_then(|_| Expr::operation_type(op, target, source).as_int());
            value = self.update(op, (old, &target.ty), (value, &source.ty), int);
        }
        self.store(place, value);
        value
    }

    fn step(&mut self, step: Step, target: &'a Expr) -> Value {
        let place = self.place(target);
        let old = self.load(place, scalar_type(&target.ty));
        let int = target.ty.as_int().map(Int::promoted);
        let one_type = int.unwrap_or(Int::Int);
        let one = self.body.constant(int_type(one_type), 1);
        let new = self.update(step.op, (old, &target.ty), (one, &one_type.into()), int);
        self.store(place, new);
        if step.is_postfix { old } else { new }
    }

    /// The new value for `target op= operand`, computed in the type `int` unless it is a pointer.
    fn update(
        &mut self,
        op: BinaryOp,
        (old, ty): (Value, &tree::Type),
        operand: (Value, &tree::Type),
        int: Option<Int>,
    ) -> Value {
        let Some(int) = int else { return self.operate(op, (old, ty), operand) };
        let widened = self.convert(old, ty.as_int().is_some_and(Int::is_signed), int_type(int));
        let result = self.operate(op, (widened, &int.into()), operand);
        self.convert(result, int.is_signed(), scalar_type(ty))
    }
}
