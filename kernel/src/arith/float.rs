//! IEEE 754 arithmetic. The host computes what it can, and the rest is done in software.
//!
//! Nobody promises which NaN an operation gives, so nothing may depend on that. Nor on a signalling
//! NaN, which compilers treat as a quiet one when they please.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float as Soft, FloatConvert, Round};

use super::{Computed, Trouble, compare};
use crate::{BinaryOp, Float, Int, Pure, Rounding};

pub const NAN_BITS: Trouble = Trouble::Unspecified("the bits of a NaN");
pub const SIGNALLING_NAN: &str = "what becomes of a signalling NaN";
const ZERO_SIGN: Trouble = Trouble::Unspecified("which of two zeros is the lesser");

/// Evaluates `$body`, a software float, with `$soft` as the type that stands for `$ty`.
macro_rules! in_software {
    ($soft:ident = $ty:expr, $body:expr) => {
        in_software!($soft = $ty, $body, Half, BFloat, Single, Double)
    };
    ($soft:ident = $ty:expr, $body:expr, $($name:ident),*) => {
        match $ty {
            $(Float::$name => {
                type $soft = $name;
                Soft::to_bits($body) as u64
            })*
        }
    };
}

/// `a op b`, rounded to nearest. A comparison gives 0 or 1.
#[inline]
pub fn binary(op: BinaryOp, ty: Float, a: u64, b: u64) -> u64 {
    let (x, y) = (to_f64(ty, a), to_f64(ty, b));
    // A `double` has over twice the digits of the others, so rounding twice does no harm.
    match op {
        BinaryOp::Add => from_f64(ty, x + y),
        BinaryOp::Sub => from_f64(ty, x - y),
        BinaryOp::Mul => from_f64(ty, x * y),
        BinaryOp::Div => from_f64(ty, x / y),
        _ => compare(op, x.partial_cmp(&y)).into(),
    }
}

/// The exact value.
#[inline]
pub fn to_f64(ty: Float, bits: u64) -> f64 {
    match ty {
        Float::Double => f64::from_bits(bits),
        Float::Single => f32::from_bits(bits as u32).into(),
        Float::BFloat => f32::from_bits((bits as u32) << 16).into(),
        // A `double` with the same fields is smaller by the difference of the exponents' biases.
        Float::Half => {
            let (sign, magnitude) = ((bits & 0x8000) << 48, (bits & 0x7fff) << 42);
            let special = if bits & 0x7c00 == 0x7c00 { Float::Double.infinity() } else { 0 };
            f64::from_bits(sign | special | magnitude) * 2f64.powi(1023 - 15)
        }
    }
}

/// The nearest value.
#[inline]
pub fn from_f64(ty: Float, value: f64) -> u64 {
    match ty {
        Float::Double => value.to_bits(),
        Float::Single => (value as f32).to_bits().into(),
        _ => narrow(ty, value, Rounding::Nearest),
    }
}

/// The float with these bits, of which only the low ones count.
pub fn from_bits(ty: Float, bits: u64) -> Computed<u64> {
    let bits = bits & (ty.sign_bit() | (ty.sign_bit() - 1));
    if ty.is_signalling(bits) { Err(Trouble::Unspecified(SIGNALLING_NAN)) } else { Ok(bits) }
}

#[inline]
pub fn convert(from: Float, to: Float, bits: u64, rounding: Rounding) -> u64 {
    match rounding {
        Rounding::Nearest => from_f64(to, to_f64(from, bits)),
        _ => narrow(to, to_f64(from, bits), rounding),
    }
}

pub fn from_int(to: Float, number: i128, rounding: Rounding) -> u64 {
    if rounding == Rounding::Nearest && number.unsigned_abs() < 1 << 53 {
        return from_f64(to, number as i64 as f64);
    }
    in_software!(F = to, F::from_i128_r(number, mode(rounding)).value)
}

/// The rounded value, if `to` holds it.
pub fn to_int(from: Float, to: Int, bits: u64, rounding: Rounding) -> Option<u64> {
    let integral = to_integral(to_f64(from, bits), rounding);
    (!integral.is_nan() && to.holds(integral as i128)).then_some(integral as i128 as u64)
}

pub(super) fn call(pure: Pure, ty: Float, [a, b, c]: [u64; 3]) -> Computed<u64> {
    let (x, y) = (to_f64(ty, a), to_f64(ty, b));
    Ok(match pure {
        Pure::Min | Pure::Max if x == y && a != b => return Err(ZERO_SIGN),
        Pure::CopySign if y.is_nan() => return Err(NAN_BITS),
        Pure::Min | Pure::Max => {
            if x.is_nan() || (pure == Pure::Min && y < x) || (pure == Pure::Max && y > x) {
                b
            } else {
                a
            }
        }
        Pure::Abs => a & !ty.sign_bit(),
        Pure::CopySign => a & !ty.sign_bit() | b & ty.sign_bit(),
        Pure::Saturate => from_f64(ty, if x > 0.0 { x.min(1.0) } else { 0.0 }),
        Pure::ToIntegral(rounding) => from_f64(ty, to_integral(x, rounding)),
        Pure::RoundAway => from_f64(ty, x.round()),
        Pure::Rounded(op, rounding) => rounded(op, ty, a, b, rounding),
        Pure::Reciprocal(rounding) => rounded(BinaryOp::Div, ty, from_f64(ty, 1.0), a, rounding),
        Pure::Sqrt(rounding) => square_root(ty, x, rounding),
        Pure::Fma(rounding) => in_software!(F = ty, {
            let [a, b, c] = [a, b, c].map(|bits| F::from_bits(bits.into()));
            a.mul_add_r(b, c, mode(rounding)).value
        }),
        _ => unreachable!("the catalogue has {pure:?} only for integers"),
    })
}

fn rounded(op: BinaryOp, ty: Float, a: u64, b: u64, rounding: Rounding) -> u64 {
    if rounding == Rounding::Nearest {
        return binary(op, ty, a, b);
    }
    in_software!(F = ty, {
        let operate = match op {
            BinaryOp::Add => F::add_r,
            BinaryOp::Sub => F::sub_r,
            BinaryOp::Mul => F::mul_r,
            _ => F::div_r,
        };
        operate(F::from_bits(a.into()), F::from_bits(b.into()), mode(rounding)).value
    })
}

/// The nearest root, moved by one step if its exact square lies on the wrong side of `x`.
fn square_root(ty: Float, x: f64, rounding: Rounding) -> u64 {
    let nearest = from_f64(ty, x.sqrt());
    let exact = |value: f64| -> Quad {
        Double::from_bits(value.to_bits().into()).convert(&mut false).value
    };
    let root = exact(to_f64(ty, nearest));
    let square = (root * root).value;
    match rounding {
        Rounding::Up if square < exact(x) => nearest + 1,
        Rounding::Down | Rounding::Zero if square > exact(x) => nearest - 1,
        _ => nearest,
    }
}

fn to_integral(value: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::Nearest => value.round_ties_even(),
        Rounding::Zero => value.trunc(),
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
    }
}

fn narrow(ty: Float, value: f64, rounding: Rounding) -> u64 {
    if ty == Float::Double {
        return value.to_bits();
    } else if value.is_nan() {
        return ty.quiet_nan();
    }
    let (infinity, digits) = (ty.infinity(), ty.infinity().trailing_zeros());
    let least = 1 - (infinity >> (digits + 1)) as i64;
    let exponent = ((value.abs().to_bits() >> 52) as i64 - 1023).clamp(least, 1 - least);
    // Counted in units of the last place, it need only be rounded to a whole number.
    let per_unit = f64::from_bits(((1023 + i64::from(digits) - exponent) as u64) << 52);
    // Scaling may underflow, but then only the sign matters.
    let scaled = if value == 0.0 { 0.0 } else { (value.abs() * per_unit).max(f64::MIN_POSITIVE) };
    let units = to_integral(scaled.copysign(value), rounding).abs() as u64;
    let bits = (((exponent - least) as u64) << digits).saturating_add(units);
    let may_overflow = value.is_infinite() || to_integral(0.75f64.copysign(value), rounding) != 0.0;
    let sign = if value.is_sign_negative() { ty.sign_bit() } else { 0 };
    sign | bits.min(if may_overflow { infinity } else { infinity - 1 })
}

fn mode(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Zero => Round::TowardZero,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_has_its_exact_value() {
        for bits in (0..=0xffff).filter(|&bits| !Float::Half.is_nan(bits)) {
            let exact: Double = Half::from_bits(bits.into()).convert(&mut false).value;
            assert_eq!(
                u128::from(to_f64(Float::Half, bits).to_bits()),
                exact.to_bits(),
                "{bits:#x}"
            );
        }
        assert!(to_f64(Float::Half, 0x7e00).is_nan());
    }

    #[test]
    fn narrowing_agrees_with_software_floats() {
        let exponents = (1023 - 155..1023 + 130).chain([0, 1, 2046, 2047]);
        let fractions =
            (0..52).flat_map(|bit| [1 << bit, (1 << bit) - 1, !0 << bit, 3 << bit, 1 << bit | 1]);
        for (exponent, fraction) in
            exponents.flat_map(|each: u64| fractions.clone().map(move |it: u64| (each, it)))
        {
            let magnitude = f64::from_bits(exponent << 52 | fraction << 12 >> 12);
            for value in [magnitude, -magnitude].into_iter().filter(|value| !value.is_nan()) {
                for (ty, rounding) in
                    Float::ALL.into_iter().flat_map(|ty| Rounding::ALL.map(|it| (ty, it)))
                {
                    let wide = Double::from_bits(value.to_bits().into());
                    let expected = in_software!(
                        F = ty,
                        FloatConvert::<F>::convert_r(wide, mode(rounding), &mut false).value
                    );
                    assert_eq!(
                        narrow(ty, value, rounding),
                        expected,
                        "{value:e} {ty:?} {rounding:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_root_is_rounded_each_way() {
        let root = |x: f32, rounding| square_root(Float::Single, x.into(), rounding);
        assert_eq!(
            Rounding::ALL.map(|each| root(2.0, each)),
            [0x3fb5_04f3, 0x3fb5_04f3, 0x3fb5_04f4, 0x3fb5_04f3]
        );
        assert_eq!(Rounding::ALL.map(|each| root(9.0, each)), [3f32.to_bits().into(); 4]);
    }
}
