//! What each operator, conversion and pure built-in function computes, and when nothing says.
//!
//! The functions in this file take a number of any type, as a `u128` that is extended as its type
//! says. Those for one kind of number are quicker.

mod bits;
pub mod float;
mod int;
mod wide;

pub use int::{Checked, binary, unary};

use crate::{BinaryOp, Fold, Int, Pure, Rounding, Type, UnaryOp};

/// Why an operation has no one result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    Undefined,
    /// Any of several results is right. The text names what is open.
    Unspecified(&'static str),
}

pub type Computed<T> = Result<T, Trouble>;

/// A value of `ty` that travels as a `u64`, in the form that this file takes.
pub fn widen(ty: &Type, value: u64) -> u128 {
    ty.as_int().map_or(value.into(), |int| int.number(value) as u128)
}

/// `op a`, for any operator but `!`.
pub fn negate_or_invert(op: UnaryOp, ty: &Type, a: u128) -> Option<u128> {
    match (ty, op) {
        (_, UnaryOp::Plus) => Some(a),
        (Type::Float(float), _) => Some(a ^ u128::from(float.sign_bit())),
        (Type::Int(Int::Bool), _) => Some(a ^ 1),
        (_, UnaryOp::Neg) => operate(BinaryOp::Sub, ty, 0, a),
        _ => convert(&Type::Wide(crate::Wide::UINT128), ty, !a, Rounding::Zero),
    }
}

/// `a op b`, where both have type `ty`. A shift count may have any integer type.
pub fn operate(op: BinaryOp, ty: &Type, a: u128, b: u128) -> Option<u128> {
    match *ty {
        Type::Wide(wide) => wide::binary(op, wide, a, b),
        Type::Float(float) => Some(float::binary(op, float, a as u64, b as u64).into()),
        Type::Int(int) => {
            let b = if op.is_shift() { b.min(64) } else { b };
            binary(op, int, a as u64, b as u64).ok().map(|value| widen(ty, value))
        }
        _ => None,
    }
}

/// Converts between numbers. It is undefined for a float that the integer type cannot hold.
#[inline]
pub fn convert(from: &Type, to: &Type, value: u128, rounding: Rounding) -> Option<u128> {
    Some(match (from, to) {
        (Type::Float(from), Type::Int(Int::Bool)) => (!from.is_zero(value as u64)).into(),
        (Type::Float(from), Type::Int(int)) => {
            widen(to, float::to_int(*from, *int, value as u64, rounding)?)
        }
        (Type::Float(from), Type::Float(to)) => {
            float::convert(*from, *to, value as u64, rounding).into()
        }
        (_, Type::Float(to)) => float::from_int(*to, value as i128, rounding).into(),
        (_, Type::Int(Int::Bool)) => (value != 0).into(),
        (_, Type::Int(int)) => widen(to, int.convert(value as u64)),
        (_, Type::Wide(wide)) => wide.convert(value),
        _ => return None,
    })
}

/// The rounding of a conversion that the language makes.
pub fn default_rounding(to: &Type) -> Rounding {
    if to.is_integer() { Rounding::Zero } else { Rounding::Nearest }
}

/// Calls a pure function whose first parameter has type `ty`. Missing arguments may be anything.
pub fn call(pure: Pure, ty: &Type, returns: &Type, arguments: [u64; 3]) -> Computed<u64> {
    let [a, ..] = arguments;
    match (pure, ty, returns) {
        (Pure::Convert(rounding), ..) => {
            let converted = convert(ty, returns, widen(ty, a), rounding);
            converted.map(|value| value as u64).ok_or(Trouble::Undefined)
        }
        (Pure::Reinterpret, Type::Float(from), Type::Int(to)) if !from.is_nan(a) => {
            Ok(to.convert(a))
        }
        (Pure::Reinterpret, Type::Float(_), _) => Err(float::NAN_BITS),
        (Pure::Reinterpret, _, Type::Float(to)) => float::from_bits(*to, a),
        (_, Type::Float(float), _) => float::call(pure, *float, arguments),
        (_, Type::Int(int), Type::Int(result)) => {
            bits::call(pure, *int, arguments).map(|value| result.convert(value))
        }
        _ => unreachable!("the catalogue has no such function"),
    }
}

/// One step of a reduction on integers. Sums and products wrap.
pub fn fold(fold: Fold, ty: Int, a: u64, b: u64) -> u64 {
    ty.convert(match fold {
        Fold::Add => a.wrapping_add(b),
        Fold::Mul => a.wrapping_mul(b),
        Fold::And => a & b,
        Fold::Or => a | b,
        Fold::Xor => a ^ b,
        Fold::Min => ty.number(a).min(ty.number(b)) as u64,
        Fold::Max => ty.number(a).max(ty.number(b)) as u64,
    })
}

/// `__builtin_add_overflow` and its kin: the wrapped result, and whether it is not the exact one.
pub fn overflowing(op: BinaryOp, ty: Int, a: i128, b: i128) -> (u64, bool) {
    let (exact, is_huge) = match op {
        BinaryOp::Add => (a + b, false),
        BinaryOp::Sub => (a - b, false),
        _ => a.overflowing_mul(b),
    };
    (ty.convert(exact as u64), is_huge || !ty.holds(exact))
}

/// The comparison `op`, given how its operands are ordered, if they are.
fn compare(op: BinaryOp, order: Option<std::cmp::Ordering>) -> bool {
    order.map_or(op == BinaryOp::Ne, |order| match op {
        BinaryOp::Lt => order.is_lt(),
        BinaryOp::Le => order.is_le(),
        BinaryOp::Gt => order.is_gt(),
        BinaryOp::Ge => order.is_ge(),
        BinaryOp::Eq => order.is_eq(),
        _ => order.is_ne(),
    })
}
