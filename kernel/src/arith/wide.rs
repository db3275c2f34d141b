//! The operators on integers of more than 64 bits.

use super::compare;
use crate::{BinaryOp, Wide};

pub fn binary(op: BinaryOp, ty: Wide, a: u128, b: u128) -> Option<u128> {
    let (signed_a, signed_b) = (a as i128, b as i128);
    let fitting = |exact: Option<i128>| {
        exact.map(|exact| exact as u128).filter(|&value| ty.convert(value) == value)
    };
    let count = u8::try_from(b).ok().filter(|&count| count < ty.bits);
    Some(match (op, ty.is_signed) {
        (BinaryOp::Add, true) => fitting(signed_a.checked_add(signed_b))?,
        (BinaryOp::Sub, true) => fitting(signed_a.checked_sub(signed_b))?,
        (BinaryOp::Mul, true) => fitting(signed_a.checked_mul(signed_b))?,
        (BinaryOp::Div, true) => fitting(signed_a.checked_div(signed_b))?,
        (BinaryOp::Rem, true) => {
            fitting(signed_a.checked_div(signed_b))?;
            (signed_a % signed_b) as u128
        }
        (BinaryOp::Add, false) => ty.convert(a.wrapping_add(b)),
        (BinaryOp::Sub, false) => ty.convert(a.wrapping_sub(b)),
        (BinaryOp::Mul, false) => ty.convert(a.wrapping_mul(b)),
        (BinaryOp::Div, false) => a.checked_div(b)?,
        (BinaryOp::Rem, false) => a.checked_rem(b)?,
        (BinaryOp::Shl, is_signed) => {
            let kept = ty.unsigned().convert(a << count?);
            let loses_bits = signed_a < 0 || kept >> count? != a;
            (!is_signed || !loses_bits).then_some(ty.convert(kept))?
        }
        (BinaryOp::Shr, true) => (signed_a >> count?) as u128,
        (BinaryOp::Shr, false) => a >> count?,
        (BinaryOp::And, _) => a & b,
        (BinaryOp::Xor, _) => a ^ b,
        (BinaryOp::Or, _) => a | b,
        (_, true) => compare(op, Some(signed_a.cmp(&signed_b))).into(),
        (_, false) => compare(op, Some(a.cmp(&b))).into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Int;

    /// Nothing here depends on the width being over 64, so the narrow operators are a check.
    #[test]
    fn it_agrees_with_the_narrow_operators_on_every_pair_of_six_bits() {
        for is_signed in [true, false] {
            let (narrow, wide) = (Int::Exact { bits: 6, is_signed }, Wide { bits: 6, is_signed });
            for (op, pair) in
                BinaryOp::ALL.into_iter().flat_map(|op| (0..4096).map(move |n| (op, n)))
            {
                let (a, b) = (wide.convert(pair), wide.convert(pair >> 6));
                let expected = crate::arith::binary(op, narrow, a as u64, b as u64).ok();
                assert_eq!(
                    binary(op, wide, a, b).map(|value| value as u64),
                    expected,
                    "{op:?} {pair}"
                );
            }
        }
    }
}
