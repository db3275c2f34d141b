//! What C++17 says that each integer operator computes, and when it says nothing.
//!
//! These functions avoid branching on their operands, so that a loop over one of them with a fixed
//! operator and type becomes vector code.

use crate::{BinaryOp, Int, UnaryOp};

/// The result of an operator. If C++ leaves it undefined, `value` means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checked {
    pub value: u64,
    pub is_undefined: bool,
}

impl Checked {
    #[inline(always)]
    pub fn defined(value: impl Into<u64>) -> Self {
        Self { value: value.into(), is_undefined: false }
    }

    pub fn ok(self) -> Option<u64> {
        (!self.is_undefined).then_some(self.value)
    }
}

/// `op a`, where `a` has type `ty`, which is `bool` for `!`.
#[inline(always)]
pub fn unary(op: UnaryOp, ty: Int, a: u64) -> Checked {
    match op {
        UnaryOp::Plus => Checked::defined(a),
        UnaryOp::Neg => binary(BinaryOp::Sub, ty, 0, a),
        UnaryOp::BitNot => Checked::defined(ty.convert(!a)),
        UnaryOp::Not => Checked::defined(a == 0),
    }
}

/// `a op b`, where both have type `ty`: a promoted type, or that of a lane. A shift count may have any type.
#[inline(always)]
pub fn binary(op: BinaryOp, ty: Int, a: u64, b: u64) -> Checked {
    let less = |a: u64, b: u64| if ty.is_signed() { (a as i64) < b as i64 } else { a < b };
    match op {
        BinaryOp::Add => {
            let sum = a.wrapping_add(b);
            wrapped(ty, sum, (((a ^ sum) & (b ^ sum)) as i64) < 0)
        }
        BinaryOp::Sub => {
            let difference = a.wrapping_sub(b);
            wrapped(ty, difference, (((a ^ b) & (a ^ difference)) as i64) < 0)
        }
        BinaryOp::Mul => wrapped(ty, a.wrapping_mul(b), (a as i64).overflowing_mul(b as i64).1),
        BinaryOp::Div | BinaryOp::Rem => divide(op, ty, a, b),
        BinaryOp::Shl | BinaryOp::Shr => shift(op, ty, a, b),
        BinaryOp::Lt => Checked::defined(less(a, b)),
        BinaryOp::Le => Checked::defined(!less(b, a)),
        BinaryOp::Gt => Checked::defined(less(b, a)),
        BinaryOp::Ge => Checked::defined(!less(a, b)),
        BinaryOp::Eq => Checked::defined(a == b),
        BinaryOp::Ne => Checked::defined(a != b),
        BinaryOp::And => Checked::defined(a & b),
        BinaryOp::Xor => Checked::defined(a ^ b),
        BinaryOp::Or => Checked::defined(a | b),
    }
}

/// A result computed in 64 bits, which is exact for operands of up to 32.
#[inline(always)]
fn wrapped(ty: Int, wide: u64, overflows_64_bits: bool) -> Checked {
    let value = ty.convert(wide);
    let overflows = (ty.bits() > 32 && overflows_64_bits) | (value != wide);
    Checked { value, is_undefined: ty.is_signed() && overflows }
}

/// The remainder is undefined whenever the quotient is: [expr.mul]/4.
#[inline(always)]
fn divide(op: BinaryOp, ty: Int, a: u64, b: u64) -> Checked {
    let overflows = ty.is_signed() && a == u64::MAX << (ty.bits() - 1) && b == u64::MAX;
    let is_undefined = b == 0 || overflows;
    let b = if is_undefined { 1 } else { b };
    let quotient = if ty.is_signed() { (a as i64 / b as i64) as u64 } else { a / b };
    let value =
        if op == BinaryOp::Div { quotient } else { a.wrapping_sub(quotient.wrapping_mul(b)) };
    Checked { value, is_undefined }
}

/// A signed left shift may move a bit into the sign but not past it: [expr.shift]/2.
#[inline(always)]
fn shift(op: BinaryOp, ty: Int, a: u64, count: u64) -> Checked {
    let bad_count = count >= u64::from(ty.bits());
    let count = count & 63;
    if op == BinaryOp::Shr {
        let value = if ty.is_signed() { (a as i64 >> count) as u64 } else { a >> count };
        return Checked { value, is_undefined: bad_count };
    }
    let kept = (a << count) & (u64::MAX >> (64 - ty.bits()));
    let loses_bits = ((a as i64) < 0) | (kept >> count != a);
    Checked { value: ty.convert(kept), is_undefined: bad_count | (ty.is_signed() & loses_bits) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The standard's rules on exact numbers.
    fn exactly(op: BinaryOp, ty: Int, a: i128, b: i128) -> Option<i128> {
        let fit = |exact: i128| match ty.is_signed() {
            true => ty.holds(exact).then_some(exact),
            false => Some(exact.rem_euclid(ty.highest() + 1)),
        };
        let is_count = (0..ty.bits().into()).contains(&b);
        match op {
            BinaryOp::Add => fit(a + b),
            BinaryOp::Sub => fit(a - b),
            BinaryOp::Mul => fit(a.wrapping_mul(b)),
            BinaryOp::Div => fit(a.checked_div(b)?),
            BinaryOp::Rem => fit(a.checked_div(b)?).map(|_| a % b),
            BinaryOp::Shl | BinaryOp::Shr if !is_count => None,
            BinaryOp::Shl if ty.is_signed() => (a >= 0 && ty.unsigned().holds(a << b))
                .then(|| ty.number(ty.convert((a << b) as u64))),
            BinaryOp::Shl => fit(a << b),
            BinaryOp::Shr => Some(a >> b),
            BinaryOp::Lt => Some((a < b).into()),
            BinaryOp::Le => Some((a <= b).into()),
            BinaryOp::Gt => Some((a > b).into()),
            BinaryOp::Ge => Some((a >= b).into()),
            BinaryOp::Eq => Some((a == b).into()),
            BinaryOp::Ne => Some((a != b).into()),
            BinaryOp::And => Some(a & b),
            BinaryOp::Xor => Some(a ^ b),
            BinaryOp::Or => Some(a | b),
        }
    }

    #[test]
    fn operators_follow_the_standard_around_powers_of_two() {
        let near_powers = (0..64)
            .filter(|bit| bit % 8 < 2 || bit % 8 > 5 || *bit < 6)
            .flat_map(|bit| [(1u64 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        let edges: Vec<u64> = near_powers.flat_map(|edge| [edge, edge.wrapping_neg()]).collect();
        let exact = |bits, is_signed| Int::Exact { bits, is_signed };
        let odd = [Int::SChar, Int::UShort, exact(5, true), exact(47, true), exact(33, false)];
        for ty in [Int::Int, Int::UInt, Int::Long, Int::ULong].into_iter().chain(odd) {
            for op in BinaryOp::ALL {
                for (&a, &b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
                    let (a, b) = (ty.convert(a), ty.convert(b));
                    let result = if op.is_comparison() { Int::Bool } else { ty };
                    let computed = binary(op, ty, a, b).ok().map(|value| result.number(value));
                    let (a, b) = (ty.number(a), ty.number(b));
                    assert_eq!(computed, exactly(op, ty, a, b), "{a} {op:?} {b} as {ty:?}");
                }
            }
        }
    }
}
