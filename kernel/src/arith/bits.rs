//! The built-in functions on integers.

use super::{Computed, Trouble, fold};
use crate::{BinaryOp, Fold, Int, Pure};

/// The result is not yet cut to its type.
pub fn call(pure: Pure, ty: Int, [a, b, c]: [u64; 3]) -> Computed<u64> {
    let (bits, unused) = (u64::from(ty.bits()), 64 - ty.bits());
    let (x, y, raw) = (ty.number(a), ty.number(b), ty.unsigned().convert(a));
    let bytes = |value: u64| {
        (0..4).map(move |byte| Int::of_size(1, ty.is_signed()).convert(value >> (byte * 8)))
    };
    Ok(match pure {
        Pure::LeadingZeros { allows_zero: false } | Pure::TrailingZeros if a == 0 => {
            return Err(Trouble::Undefined);
        }
        Pure::Abs if !ty.holds(x.abs()) => return Err(Trouble::Undefined),
        Pure::CountOnes => raw.count_ones().into(),
        Pure::LeadingZeros { .. } => (raw.leading_zeros() - unused).into(),
        Pure::TrailingZeros => raw.trailing_zeros().into(),
        Pure::FirstSet => ((raw.trailing_zeros() + 1) % 65).into(),
        Pure::ReverseBits => raw.reverse_bits() >> unused,
        Pure::ReverseBytes => raw.swap_bytes() >> unused,
        Pure::PermuteBytes => {
            let pick =
                |byte: u64| ((b << 32 | a) >> ((c >> (byte * 4) & 7) * 8) & 0xff) << (byte * 8);
            (0..4).map(pick).sum()
        }
        Pure::Funnel { is_left, clamps } => {
            let (both, count) =
                (b << 32 | a & 0xffff_ffff, if clamps { c.min(32) } else { c % 32 });
            if is_left { both << count >> 32 } else { both >> count }
        }
        Pure::Rotate { is_left } => {
            let count = if is_left { b } else { b.wrapping_neg() } % bits;
            raw << count | raw >> ((bits - count) % bits)
        }
        Pure::MulHigh => (x.wrapping_mul(y) >> bits) as u64,
        Pure::Mul24 => {
            let low = Int::Exact { bits: 24, is_signed: ty.is_signed() };
            low.convert(a).wrapping_mul(low.convert(b))
        }
        Pure::AbsoluteDifference => (x.abs_diff(y) as u64).wrapping_add(c),
        Pure::Average { rounds_up } => ((x + y + i128::from(rounds_up)) >> 1) as u64,
        Pure::DotBytes => {
            bytes(a).zip(bytes(b)).fold(c, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)))
        }
        Pure::Saturating(op) => {
            let exact = if op == BinaryOp::Add { x + y } else { x - y };
            exact.clamp(ty.lowest(), ty.highest()) as u64
        }
        Pure::Min => fold(Fold::Min, ty, a, b),
        Pure::Max => fold(Fold::Max, ty, a, b),
        Pure::Abs => x.unsigned_abs() as u64,
        Pure::Expect => a,
        _ => unreachable!("the catalogue has {pure:?} only for floats"),
    })
}
