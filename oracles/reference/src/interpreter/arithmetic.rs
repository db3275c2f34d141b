//! Operators and conversions, on numbers and on vectors of them.

use warpsmith_kernel::{BinaryOp, Expr, Float, Int, Pos, Rounding, Type, UnaryOp, Wide, arith};

use super::{Interpreter, Value};
use crate::lanes::{Lanes, operators};
use crate::{Fault, Integer};

/// A value and its type.
pub(super) type Typed<'a, T = Value> = (&'a Type, &'a T);

impl Interpreter<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Expr, pos: Pos) -> Value {
        let (ty, value) = (&operand.ty, self.value(operand));
        match (op, ty.lane()) {
            (UnaryOp::Plus, _) => value,
            (UnaryOp::Not, _) | (_, Type::Int(Int::Bool)) => {
                value.map(|part| part.map(|bit| bit ^ 1))
            }
            (_, Type::Float(float)) => value.map(|part| part.map(|bits| bits ^ float.sign_bit())),
            (UnaryOp::Neg, _) => {
                self.apply(BinaryOp::Sub, (ty, &Value::nothing()), (ty, &value), pos)
            }
            (_, Type::Int(int)) => value.map(|part| operators::cut(&part.map(|bits| !bits), *int)),
            _ => self.convert_number(
                (&Type::Wide(Wide::UINT128), &value.map(|part| part.map(|bits| !bits))),
                ty,
                pos,
            ),
        }
    }

    /// `a op b`, where `a` is a promoted number, a vector or a pointer.
    pub(super) fn apply(
        &mut self,
        op: BinaryOp,
        (ty, a): Typed,
        (b_ty, b): Typed,
        pos: Pos,
    ) -> Value {
        match ty {
            Type::Vector(vector) => {
                self.machine.spend(vector.lanes.into());
                let is_mask = op.is_comparison() && !vector.is_of_bools();
                let lane = |lane| {
                    let ty = &vector.lane;
                    let result =
                        self.apply_scalar(op, (ty, &a.part(lane)), (ty, &b.part(lane)), pos);
                    if is_mask { result.map(u64::wrapping_neg) } else { result }
                };
                Value::Parts((0..vector.lanes as usize).map(lane).collect())
            }
            Type::Wide(wide) => {
                let result = if op.is_comparison() { &Type::BOOL } else { ty };
                self.each_number(result, pos, |lane| {
                    let (a, b) = (a.number(ty, lane), b.number(b_ty, lane));
                    let fault =
                        || Fault::of_operator(op, Integer::Wide(*wide), a as i128, b as i128);
                    arith::operate(op, ty, a, b).ok_or_else(fault)
                })
            }
            _ => Value::Scalar(self.apply_scalar(op, (ty, &a.part(0)), (b_ty, &b.part(0)), pos)),
        }
    }

    fn apply_scalar(
        &mut self,
        op: BinaryOp,
        (ty, a): Typed<Lanes>,
        (b_ty, b): Typed<Lanes>,
        pos: Pos,
    ) -> Lanes {
        match (ty, b_ty) {
            (&Type::Int(ty), &Type::Int(b_ty)) => {
                let (result, undefined) = operators::binary(op, ty, a, b);
                self.machine.violate(undefined, pos, |lane| {
                    let (a, b) = (ty.number(a.get(lane)), b_ty.number(b.get(lane)));
                    Fault::of_operator(op, Integer::Narrow(ty), a, b)
                });
                result
            }
            (&Type::Float(float @ (Float::Single | Float::Double)), _) => {
                operators::float(op, float, a, b)
            }
            (&Type::Float(float), _) => {
                self.each_tuple(pos, [a, b], |_, [a, b]| Ok(arith::float::binary(op, float, a, b)))
            }
            (_, &Type::Int(count_ty)) => self.move_pointers(op, (ty, a), (count_ty, b), pos),
            (Type::Pointer(_), _) => self.relate_pointers(op, ty, [a, b], pos),
            _ => operators::binary(op, Int::ULong, a, b).0,
        }
    }

    pub(super) fn convert(&mut self, operand: &Expr, to: &Type, pos: Pos) -> Value {
        let from = &operand.ty;
        match (from, to) {
            (_, Type::Void) => {
                self.discard(operand);
                Value::nothing()
            }
            (Type::Array(..), _) => Value::Scalar(self.pointer_to(operand)),
            _ if from == to => self.value(operand),
            (_, Type::Vector(vector)) if *from == vector.lane => {
                Value::Parts(vec![self.scalar(operand); vector.lanes as usize])
            }
            (Type::Vector(_), _) | (_, Type::Vector(_)) => {
                let temporaries = self.scope();
                let place = self.allocate(&Type::array(from.clone(), 1), None);
                self.initialize(&place, operand);
                let value = self.load(&place, to, pos);
                self.end_scope(temporaries);
                value
            }
            _ if from.is_number() => {
                let value = self.value(operand);
                self.convert_number((from, &value), to, pos)
            }
            (Type::Pointer(_), Type::Int(_)) => {
                let pointers = self.scalar(operand);
                Value::Scalar(self.relate_pointers(
                    BinaryOp::Ne,
                    from,
                    [&pointers, &0.into()],
                    operand.pos,
                ))
            }
            (_, Type::Int(_)) => Value::Scalar(operators::cut(&self.scalar(operand), Int::Bool)),
            _ => self.value(operand),
        }
    }

    pub(super) fn convert_lanes(&mut self, operand: &Expr, to: &Type, pos: Pos) -> Value {
        self.value(operand).map(|lane| {
            let lane = Value::Scalar(lane.clone());
            self.convert_number((operand.ty.lane(), &lane), to.lane(), pos).into_scalar()
        })
    }

    pub(super) fn convert_number(&mut self, (from, value): Typed, to: &Type, pos: Pos) -> Value {
        match (from, to) {
            _ if from == to => value.clone(),
            (Type::Int(from), Type::Int(to)) => {
                Value::Scalar(operators::convert(value.part(0), *from, *to))
            }
            (&Type::Float(from), &Type::Float(to)) => Value::Scalar(
                value.part(0).map(|bits| arith::float::convert(from, to, bits, Rounding::Nearest)),
            ),
            // A `double` holds such an integer exactly.
            (&Type::Int(int), &Type::Float(to)) if int.bits() <= 32 && to != Float::BFloat => {
                Value::Scalar(
                    value.part(0).map(|bits| arith::float::from_f64(to, bits as i64 as f64)),
                )
            }
            (&Type::Wide(_), &Type::Int(int)) if int != Int::Bool => {
                Value::Scalar(operators::cut(&value.part(0), int))
            }
            _ => self.each_number(to, pos, |lane| {
                let number = value.number(from, lane);
                let converted = arith::convert(from, to, number, arith::default_rounding(to));
                if from.is_integer()
                    && *to == Float::BFloat.into()
                    && converted != by_way_of_float(from, number)
                {
                    return Err(Fault::Unspecified("whether an integer is rounded once or twice"));
                }
                converted.ok_or_else(|| Fault::of_conversion(from, to, number as u64))
            }),
        }
    }

    /// Computes a number of type `ty` for each active thread in turn.
    fn each_number(
        &mut self,
        ty: &Type,
        pos: Pos,
        compute: impl Fn(usize) -> Result<u128, Fault>,
    ) -> Value {
        if !matches!(ty, Type::Wide(_)) {
            return Value::Scalar(
                self.each_lane(pos, |_, lane| compute(lane).map(|number| number as u64)),
            );
        }
        let mut high = Lanes::from(0);
        let highs = high.spread(self.machine.width);
        let low = self.each_lane(pos, |_, lane| {
            let number = compute(lane)?;
            highs[lane] = (number >> 64) as u64;
            Ok(number as u64)
        });
        Value::Parts(vec![low, high])
    }
}

/// clang makes a `__bf16` of an integer in two steps, and C++ allows either neighbour.
fn by_way_of_float(from: &Type, number: u128) -> Option<u128> {
    let single = Float::Single.into();
    let halfway = arith::convert(from, &single, number, Rounding::Nearest)?;
    arith::convert(&single, &Float::BFloat.into(), halfway, Rounding::Nearest)
}
