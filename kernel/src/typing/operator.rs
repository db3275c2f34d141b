//! The types of the operators' results.

use super::convert::{common, wrap};
use super::{TypeError, Typer};
use crate::{BinaryOp, Category, Expr, ExprKind, Int, Step, Type, UnaryOp};

impl Typer<'_> {
    pub(super) fn unary(self, op: UnaryOp, operand: &mut Expr) -> Result<Type, TypeError> {
        match (op, operand.ty.lane()) {
            (UnaryOp::Not, _) => self.convert(operand, &Type::BOOL)?,
            _ if operand.ty.as_int().is_some() => {
                return self.promote(operand, op.symbol()).map(Type::Int);
            }
            (UnaryOp::BitNot, Type::Int(_) | Type::Wide(_)) => {}
            (UnaryOp::Neg | UnaryOp::Plus, lane) if lane.is_number() && *lane != Type::BOOL => {}
            _ => return Err(self.bad_operands(op.symbol(), &[&operand.ty])),
        }
        Ok(operand.ty.clone())
    }

    pub(super) fn binary(
        self,
        op: BinaryOp,
        a: &mut Expr,
        b: &mut Expr,
    ) -> Result<Type, TypeError> {
        self.decay(a)?;
        self.decay(b)?;
        if op == BinaryOp::Add && b.ty.as_pointer().is_some() {
            std::mem::swap(a, b);
        }
        let result = |operands: Type| match operands {
            Type::Vector(vector) if op.is_comparison() => vector.truths().into(),
            _ if op.is_comparison() => Type::BOOL,
            _ => operands,
        };
        match (&a.ty, &b.ty) {
            (Type::Pointer(_), Type::Int(_)) if matches!(op, BinaryOp::Add | BinaryOp::Sub) => {
                self.promote(b, op.symbol())?;
                Ok(a.ty.clone())
            }
            (Type::Pointer(_), Type::Pointer(_)) if op.is_comparison() || op == BinaryOp::Sub => {
                self.unify(a, b, op.symbol())?;
                Ok(result(Int::Long.into()))
            }
            (left, right) if left.lane().is_number() && right.lane().is_number() => {
                let ty = self.arithmetic(op, &a.ty, b)?;
                wrap(a, ty.clone());
                Ok(result(ty))
            }
            (left, _) if op.is_equality() && !left.has_parts() && *left != Type::Void => {
                self.unify(a, b, op.symbol())?;
                Ok(Type::BOOL)
            }
            (left, right) => Err(self.bad_operands(op.symbol(), &[left, right])),
        }
    }

    pub(super) fn conditional(
        self,
        condition: &mut Expr,
        a: &mut Expr,
        b: &mut Expr,
    ) -> Result<Type, TypeError> {
        self.decay(a)?;
        self.decay(b)?;
        let is_allowed = match (&condition.ty, &a.ty) {
            // The two kinds of vector read any other condition differently.
            (Type::Vector(truths), Type::Vector(arm)) => {
                let is_comparison =
                    matches!(condition.kind, ExprKind::Binary(op, ..) if op.is_comparison());
                is_comparison && **truths == arm.truths() && !arm.is_of_bools()
            }
            // Compilers differ on whether the result is still a bit-field.
            _ => self
                .convert(condition, &Type::BOOL)
                .map(|()| !a.ty.is_bit_field() && !b.ty.is_bit_field())?,
        };
        if !is_allowed {
            return Err(self.bad_operands("?:", &[&condition.ty, &a.ty, &b.ty]));
        }
        match common(&a.ty, &b.ty).filter(|_| a.ty != b.ty) {
            Some(common) => {
                wrap(a, common.clone());
                wrap(b, common);
            }
            None => self.unify(a, b, "?:")?,
        }
        Ok(a.ty.clone())
    }

    pub(super) fn assign(
        self,
        op: Option<BinaryOp>,
        target: &Expr,
        value: &mut Expr,
    ) -> Result<Type, TypeError> {
        match (op, &target.ty) {
            (_, Type::Array(..)) => return Err(self.bad_operands("=", &[&target.ty])),
            (None, ty) => self.convert(value, ty)?,
            (Some(op @ (BinaryOp::Add | BinaryOp::Sub)), Type::Pointer(_)) => {
                self.promote(value, op.symbol())?;
            }
            (Some(op), ty) => {
                let operation = self.arithmetic(op, ty, value)?;
                let is_storable = super::convert::converts(&operation, ty);
                if op.is_comparison() || !is_storable {
                    return Err(self.bad_operands(op.symbol(), &[ty, &value.ty]));
                }
            }
        }
        self.changed(target, "=")
    }

    pub(super) fn step(self, step: Step, target: &Expr) -> Result<Type, TypeError> {
        let result = self.changed(target, step.symbol())?;
        match &target.ty {
            Type::Int(_) | Type::Wide(_) | Type::Pointer(_) if target.ty != Type::BOOL => {
                Ok(result)
            }
            other => Err(self.bad_operands(step.symbol(), &[other])),
        }
    }

    /// The type in which `left op right` computes, on numbers or vectors. Converts `right`.
    fn arithmetic(self, op: BinaryOp, left: &Type, right: &mut Expr) -> Result<Type, TypeError> {
        let promoted =
            |ty: &Type| ty.as_int().map_or_else(|| ty.clone(), |int| int.promoted().into());
        let ty = match (left, &right.ty) {
            // The kinds of vector differ on which other numbers they take into their lanes.
            (Type::Vector(vector), other) => {
                let is_lane = *other == vector.lane && !vector.is_of_bools();
                (other == left || is_lane).then(|| left.clone())
            }
            (_, Type::Int(_)) if op.is_shift() => Some(promoted(left)),
            _ if op.is_shift() => None,
            _ => common(left, &right.ty),
        };
        let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        let applies = |ty: &Type| match ty.lane() {
            Type::Int(Int::Bool) => is_bitwise || op.is_equality(),
            Type::Float(_) => !is_bitwise && !op.is_shift() && op != BinaryOp::Rem,
            lane => lane.is_integer(),
        };
        let ty =
            ty.filter(applies).ok_or_else(|| self.bad_operands(op.symbol(), &[left, &right.ty]))?;
        let keeps_own_type = op.is_shift() && ty.as_vector().is_none();
        wrap(right, if keeps_own_type { promoted(&right.ty) } else { ty.clone() });
        Ok(ty)
    }

    /// The type of an expression that changes `target`.
    fn changed(self, target: &Expr, operator: &'static str) -> Result<Type, TypeError> {
        match target.category {
            Category::Place if target.ty.is_bit_field() => Ok(Type::Void),
            Category::Place => Ok(target.ty.clone()),
            Category::ConstPlace => Err(TypeError::Constant),
            Category::Value => Err(TypeError::NotAPlace(operator)),
        }
    }
}
