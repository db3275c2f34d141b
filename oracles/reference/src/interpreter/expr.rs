//! The values of expressions.

use warpsmith_kernel::{BinaryOp, Expr, ExprKind, Int, LogicalOp, Pos, Step, Type};

use super::arithmetic::Typed;
use super::{Interpreter, Value, function_pointer};
use crate::lanes::Lanes;

impl Interpreter<'_> {
    pub fn scalar(&mut self, expr: &Expr) -> Lanes {
        self.value(expr).into_scalar()
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        let value = self.step(|this| this.evaluate(expr)).unwrap_or_else(Value::nothing);
        if let Some(observer) = &mut self.observer
            && expr.ty.lane().is_number()
            && !self.machine.state.active.is_empty()
        {
            observer.value(expr, value.parts(), &self.machine.state.active);
        }
        value
    }

    /// Evaluates `expr` for its effects. A place is not read, so it may be uninitialized.
    pub(super) fn discard(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.step(|this| this.intrinsic(*intrinsic, arguments, expr, false));
            }
            ExprKind::Comma(a, b) => {
                self.step(|this| [a, b].into_iter().for_each(|each| this.discard(each)));
            }
            _ if expr.is_place() => drop(self.place(expr)),
            _ => drop(self.value(expr)),
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        let pos = expr.pos;
        match &expr.kind {
            ExprKind::Local(id) if let Some(values) = self.plain_variable(*id, &expr.ty) => {
                Value::Scalar(values)
            }
            ExprKind::Literal(_, bits) | ExprKind::FloatLiteral(_, bits) => {
                Value::Scalar((*bits).into())
            }
            ExprKind::Null => Value::Scalar(0.into()),
            ExprKind::Function(id) => Value::Scalar(function_pointer(*id).into()),
            ExprKind::Special(special, axis) => Value::Scalar(self.special(*special, *axis)),
            ExprKind::Implicit(operand) | ExprKind::Cast(_, operand) => {
                self.convert(operand, &expr.ty, pos)
            }
            ExprKind::ConvertLanes(ty, operand) => self.convert_lanes(operand, ty, pos),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, pos),
            ExprKind::Binary(op, a, b) => self.binary(*op, a, b, pos),
            ExprKind::Logical(op, a, b) => Value::Scalar(self.logical(*op, a, b)),
            ExprKind::Conditional(truths, a, b) if truths.ty != Type::BOOL => {
                self.choose_lanes([truths, a, b])
            }
            ExprKind::Conditional(condition, a, b) => self.conditional(condition, a, b),
            ExprKind::Comma(a, b) => {
                self.discard(a);
                self.value(b)
            }
            ExprKind::Assign(None, target, value) => self.assign(target, value, pos),
            ExprKind::Assign(Some(op), target, value) => self.update(*op, target, value, pos),
            ExprKind::Step(step, target) => self.increment(*step, target, pos),
            ExprKind::AddressOf(object) => Value::Scalar(self.address_of(object)),
            ExprKind::Call(callee, arguments) => self.call(pos, callee, arguments),
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, arguments, expr, true)
            }
            ExprKind::Aggregate(Type::Vector(vector), parts) => {
                let mut lanes: Vec<Lanes> = parts.iter().map(|part| self.scalar(part)).collect();
                lanes.resize(vector.lanes as usize, 0.into());
                Value::Parts(lanes)
            }
            ExprKind::Index(base, index) if base.ty.as_vector().is_some() && !expr.is_place() => {
                Value::Scalar(self.lane_of_value(base, index, pos))
            }
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Index(..)
            | ExprKind::Member(..)
            | ExprKind::Deref(_)
            | ExprKind::Aggregate(..) => {
                let temporaries = self.scope();
                let place = self.place(expr);
                let value = self.load(&place, &expr.ty, pos);
                self.end_scope(temporaries);
                value
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, a: &Expr, b: &Expr, pos: Pos) -> Value {
        // C++17 orders the operands of a shift.
        let (left, right) = match op.is_shift() {
            true => (self.value(a), self.value(b)),
            false => self.unordered(a, b, Self::value, Self::value),
        };
        self.apply(op, (&a.ty, &left), (&b.ty, &right), pos)
    }

    fn lane_of_value(&mut self, vector: &Expr, index: &Expr, pos: Pos) -> Lanes {
        let (value, indices) = self.unordered(vector, index, Self::value, Self::scalar);
        self.check_bounds((index.int(), &indices), 0..value.parts().len() as i64, pos);
        self.each_lane(pos, |_, lane| Ok(value.parts()[indices.get(lane) as usize].get(lane)))
    }

    fn choose_lanes(&mut self, operands: [&Expr; 3]) -> Value {
        let values = self.unordered_values(operands);
        let choose = |(lane, truths): (usize, &Lanes)| {
            let mut chosen = values[1].part(lane);
            chosen.blend(&values[2].part(lane), &truths.equal_to(0), self.machine.width);
            chosen
        };
        Value::Parts(values[0].parts().iter().enumerate().map(choose).collect())
    }

    fn logical(&mut self, op: LogicalOp, a: &Expr, b: &Expr) -> Lanes {
        let mut result = self.scalar(a);
        let all = self.active();
        let undecided = all & result.equal_to(u64::from(op == LogicalOp::And));
        if !undecided.is_empty() {
            self.machine.resume(undecided);
            result.blend(&self.scalar(b), &undecided, self.machine.width);
            self.machine.resume(all);
        }
        result
    }

    fn conditional(&mut self, condition: &Expr, a: &Expr, b: &Expr) -> Value {
        let failing = self.filter(condition);
        let (passing, mut result) = (self.active(), None);
        for (arm, lanes) in [(a, passing), (b, failing)] {
            self.machine.resume(lanes);
            self.value(arm).merge_into(&mut result, &self.active(), self.machine.width);
        }
        self.machine.resume(passing | failing);
        result.unwrap_or_else(Value::nothing)
    }

    /// C++17 evaluates the value before the target. A struct, though, is copied after both, so
    /// the target must leave the value alone.
    fn assign(&mut self, target: &Expr, source: &Expr, pos: Pos) -> Value {
        let (value, place) = match target.ty.is_aggregate() && target.has_effects {
            true => self.unordered(source, target, Self::value, Self::place),
            false => (self.value(source), self.place(target)),
        };
        self.store(&place, &target.ty, &value, pos);
        value
    }

    fn update(&mut self, op: BinaryOp, target: &Expr, value: &Expr, pos: Pos) -> Value {
        let operand = self.value(value);
        self.modify(
            op,
            target,
            &Expr::operation_type(op, target, value),
            (&value.ty, &operand),
            pos,
        )
        .1
    }

    fn increment(&mut self, step: Step, target: &Expr, pos: Pos) -> Value {
        // `++` on a `_BitInt` adds in that type.
        let ty = target.ty.as_int().map_or_else(|| target.ty.clone(), |int| int.promoted().into());
        let one = (&Int::Int.into(), &Value::Scalar(1.into()));
        let (old, new) = self.modify(step.op, target, &ty, one, pos);
        if step.is_postfix { old } else { new }
    }

    /// `target op= operand`, computed in `ty`. Returns the target's old value and its new one.
    fn modify(
        &mut self,
        op: BinaryOp,
        target: &Expr,
        ty: &Type,
        operand: Typed,
        pos: Pos,
    ) -> (Value, Value) {
        let place = self.place(target);
        let old = self.load(&place, &target.ty, target.pos);
        let widened = self.convert_number((&target.ty, &old), ty, pos);
        let result = self.apply(op, (ty, &widened), operand, pos);
        let new = self.convert_number((ty, &result), &target.ty, pos);
        self.store(&place, &target.ty, &new, pos);
        (old, new)
    }
}
