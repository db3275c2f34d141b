//! The conversions, implicit and spelled out.

use super::{TypeError, Typer};
use crate::{Category, Expr, ExprKind, Float, Int, Pointee, Rounding, Type, arith};

impl Typer<'_> {
    /// Converts `expr` to `ty`, as an initialization, an assignment or a call does.
    pub(super) fn convert(self, expr: &mut Expr, ty: &Type) -> Result<(), TypeError> {
        if matches!(expr.kind, ExprKind::Aggregate(..)) && expr.ty == *ty {
            return Ok(());
        }
        self.refuse_uncast(expr)?;
        self.decay(expr)?;
        if matches!(ty, Type::Pointer(_) | Type::FunctionPointer(_)) {
            zero_to_null(expr);
        }
        let changes_short_float =
            expr.ty != *ty && (is_short_float(&expr.ty) || is_short_float(ty));
        if !converts(&expr.ty, ty) || changes_short_float {
            return Err(self.no_conversion(&expr.ty, ty));
        }
        wrap(expr, ty.clone());
        Ok(())
    }

    /// Converts a part of a braced list, where no value may be lost: [dcl.init.list]/7.
    pub(super) fn convert_exactly(self, expr: &mut Expr, ty: &Type) -> Result<(), TypeError> {
        let declared =
            |ty: &Type| ty.as_int().map_or_else(|| ty.clone(), |int| int.declared().into());
        let (from, to) = (declared(&expr.ty), declared(ty));
        let narrows = match (&from, &to, expr.number_constant()) {
            (Type::Float(_), Type::Int(_) | Type::Wide(_), _) => true,
            (Type::Float(from), Type::Float(to), None) => from > to,
            (Type::Int(from), Type::Int(to), None) => {
                !to.holds(from.lowest()) || !to.holds(from.highest())
            }
            (_, _, Some(value)) if to.is_number() => !is_kept(&from, &to, value),
            (Type::Int(from), Type::Wide(to), None) => from.is_signed() && !to.is_signed,
            _ => from != to && to.is_number(),
        };
        if narrows {
            return Err(TypeError::Narrowing { from: self.name(&expr.ty), to: self.name(ty) });
        }
        self.convert(expr, ty)
    }

    pub(super) fn cast(self, ty: &Type, operand: &mut Expr) -> Result<Type, TypeError> {
        self.decay(operand)?;
        let from = &operand.ty;
        let same_size = self.program.size_of(from) == self.program.size_of(ty);
        let is_allowed = match (from, ty) {
            (_, Type::Void) => true,
            (_, Type::Array(..) | Type::Struct(_) | Type::Int(Int::Field(_))) => false,
            (Type::Pointer(from), Type::Pointer(to))
                if from.ty != to.ty || from.view != to.view =>
            {
                let is_bytes = matches!(to.ty, Type::Int(Int::Char | Int::UChar));
                (is_bytes || to.view.is_some())
                    && keeps_qualifiers(from, to)
                    && !self.program.holds_pointers(&from.ty)
            }
            (Type::Vector(from), Type::Vector(to)) if from.is_of_bools() || to.is_of_bools() => {
                from == to
            }
            // Padding would become a value.
            (Type::Vector(from), Type::Vector(to)) => {
                same_size && (from.lanes == to.lanes || (from.lanes * to.lanes).is_power_of_two())
            }
            // An extended vector would take the integer into every lane.
            (Type::Vector(vector), Type::Int(int)) | (Type::Int(int), Type::Vector(vector)) => {
                same_size && !vector.is_extended && int.is_standard() && *int != Int::Bool
            }
            _ => converts(from, ty),
        };
        if is_allowed { Ok(ty.clone()) } else { Err(self.no_conversion(from, ty)) }
    }

    pub(super) fn convert_lanes(self, ty: &Type, operand: &Expr) -> Result<Type, TypeError> {
        match (&operand.ty, ty) {
            (Type::Vector(from), Type::Vector(to))
                if from.lanes == to.lanes && converts(&from.lane, &to.lane) =>
            {
                Ok(ty.clone())
            }
            (from, _) => Err(self.no_conversion(from, ty)),
        }
    }

    /// `expr`, or a pointer to its first element if it is an array.
    pub fn decayed(self, mut expr: Expr) -> Result<Expr, TypeError> {
        self.decay(&mut expr).map(|()| expr)
    }

    /// Turns an array into a pointer to its first element.
    pub(super) fn decay(self, expr: &mut Expr) -> Result<(), TypeError> {
        if let Type::Array(element, _) = &expr.ty {
            if !expr.is_place() {
                return Err(TypeError::Temporary);
            }
            self.require_addressable(expr)?;
            let is_const = expr.category == Category::ConstPlace;
            wrap(expr, Type::pointer(Type::clone(element), is_const));
        }
        Ok(())
    }

    /// Applies the integral promotions to an integer of up to 64 bits, an operand of `operator`.
    pub(super) fn promote(self, expr: &mut Expr, operator: &'static str) -> Result<Int, TypeError> {
        let int = expr.ty.as_int().ok_or_else(|| self.bad_operands(operator, &[&expr.ty]))?;
        wrap(expr, int.promoted().into());
        Ok(int.promoted())
    }

    /// Brings two pointers, or two values of any other one type, to the same type.
    pub(super) fn unify(
        self,
        a: &mut Expr,
        b: &mut Expr,
        operator: &'static str,
    ) -> Result<(), TypeError> {
        let is_pointer = |ty: &Type| matches!(ty, Type::Pointer(_) | Type::FunctionPointer(_));
        if is_pointer(&a.ty) || is_pointer(&b.ty) {
            zero_to_null(a);
            zero_to_null(b);
        }
        let are_numbers = a.ty.is_number() || b.ty.is_number();
        if a.ty == b.ty || (!are_numbers && converts(&a.ty, &b.ty)) {
            wrap(a, b.ty.clone());
        } else if !are_numbers && converts(&b.ty, &a.ty) {
            wrap(b, a.ty.clone());
        } else {
            return Err(self.bad_operands(operator, &[&a.ty, &b.ty]));
        }
        Ok(())
    }

    pub(super) fn refuse_uncast(self, expr: &Expr) -> Result<(), TypeError> {
        if expr.needs_cast() { Err(TypeError::NeedsCast(self.name(&expr.ty))) } else { Ok(()) }
    }

    fn no_conversion(self, from: &Type, to: &Type) -> TypeError {
        TypeError::Conversion { from: self.name(from), to: self.name(to) }
    }
}

/// The type that the usual arithmetic conversions give two numbers. A 16-bit float goes only with
/// its own kind, since compilers may or may not round what is converted to it.
pub(super) fn common(a: &Type, b: &Type) -> Option<Type> {
    Some(match (a, b) {
        _ if is_short_float(a) || is_short_float(b) => (a == b).then(|| a.clone())?,
        (Type::Int(a), Type::Int(b)) => a.common(*b).into(),
        (Type::Wide(a), Type::Wide(b)) => Type::Wide(a.common(*b)),
        (Type::Float(a), Type::Float(b)) => (*a.max(b)).into(),
        (Type::Wide(_) | Type::Float(_), Type::Int(_)) => a.clone(),
        (Type::Int(_), Type::Wide(_) | Type::Float(_)) => b.clone(),
        _ => return None,
    })
}

pub(super) fn converts(from: &Type, to: &Type) -> bool {
    match (from, to) {
        // Compilers call a library for these, and a GPU has none.
        (Type::Wide(_), Type::Float(_)) | (Type::Float(_), Type::Wide(_)) => false,
        (Type::Float(Float::Half), Type::Float(Float::BFloat))
        | (Type::Float(Float::BFloat), Type::Float(Float::Half))
        | (Type::Float(_), Type::Int(Int::Field(_))) => false,
        _ if from.is_number() && to.is_number() => true,
        (Type::Pointer(_) | Type::FunctionPointer(_), Type::Int(Int::Bool))
        | (Type::Null, Type::Pointer(_) | Type::FunctionPointer(_)) => true,
        (Type::Pointer(from), Type::Pointer(to)) => {
            from.ty == to.ty && from.view == to.view && keeps_qualifiers(from, to)
        }
        _ => from == to,
    }
}

fn keeps_qualifiers(from: &Pointee, to: &Pointee) -> bool {
    from.is_const <= to.is_const && from.is_volatile <= to.is_volatile
}

fn is_short_float(ty: &Type) -> bool {
    matches!(ty, Type::Float(Float::Half | Float::BFloat))
}

/// Whether a constant is still the same number as a `to`. A float may be rounded to another.
fn is_kept(from: &Type, to: &Type, value: u128) -> bool {
    let is_negative = |ty: &Type, value: u128| match ty {
        Type::Int(int) => int.is_signed() && (value as i128) < 0,
        Type::Wide(wide) => wide.is_signed && (value as i128) < 0,
        _ => false,
    };
    match (from, to, arith::convert(from, to, value, Rounding::Nearest)) {
        (Type::Float(_), Type::Float(to), Some(bits)) => {
            bits as u64 & to.infinity() != to.infinity()
        }
        (_, Type::Float(_), Some(bits)) => {
            arith::convert(to, from, bits, Rounding::Zero) == Some(value)
        }
        (_, _, kept) => kept == Some(value) && is_negative(from, value) == is_negative(to, value),
    }
}

/// Puts an implicit conversion around `expr`, unless it has that type already.
pub(super) fn wrap(expr: &mut Expr, ty: Type) {
    if expr.ty != ty {
        let Expr { has_effects, height, pos, .. } = *expr;
        let category = Category::Value;
        let outer = Expr { kind: ExprKind::Null, ty, category, has_effects, height, pos };
        let operand = std::mem::replace(expr, outer);
        expr.kind = ExprKind::Implicit(Box::new(operand));
    }
}

/// A literal `0` is a null pointer where a pointer is wanted.
fn zero_to_null(expr: &mut Expr) {
    if matches!(expr.kind, ExprKind::Literal(int, 0) if int != Int::Bool) {
        (expr.kind, expr.ty) = (ExprKind::Null, Type::Null);
    }
}
