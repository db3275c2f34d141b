//! Plainer literals.

use warpsmith_kernel::{ExprKind, Float, Int, Rounding, arith};

use super::Edits;
use crate::typed::size::{float_magnitude, magnitude};
use crate::typed::survey::Survey;
use crate::typed::syntax::{float_literal, literal};

/// Each literal becomes the plainest that keeps the failure, alone or with all that equal it.
pub fn simplify(survey: &Survey, edits: &mut Edits) {
    let literals: Vec<_> = (survey.draft.exprs().into_iter())
        .filter_map(|(_, expr)| match expr.kind {
            ExprKind::Literal(int, value) => Some((expr.pos, int, value)),
            _ => None,
        })
        .collect();
    for &(mark, int, value) in &literals {
        let equals: Vec<_> = literals.iter().filter(|l| l.2 == value).map(|l| l.0).collect();
        let mut groups = vec![vec![mark]];
        groups.extend((equals.len() > 1 && equals[0] == mark).then_some(equals));
        let retyped = [Int::Int, Int::UInt, Int::Long, Int::ULong].map(|new| (Some(new), value));
        let retyped = retyped.into_iter().filter(|new| new.0 != Some(int));
        let choices: Vec<_> = retyped.chain(plainer(value).map(|new| (None, new))).collect();
        for (group, &(new_int, new)) in
            groups.iter().flat_map(|g| choices.iter().map(move |c| (g, c)))
        {
            let group = group.clone();
            edits.add(move |draft| {
                let replace = |&mark| {
                    draft.replace(mark, |old| {
                        let mut expr = old.clone();
                        let ExprKind::Literal(int, value) = &mut expr.kind else { return None };
                        match new_int {
                            Some(new_int) => *int = new_int,
                            None => *value = new,
                        }
                        int.holds((*value).into()).then_some(expr)
                    })
                };
                group.iter().map(replace).collect()
            });
        }
    }
}

pub fn simplify_floats(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        let ExprKind::FloatLiteral(float, bits) = expr.kind else { continue };
        let single = arith::float::convert(float, Float::Single, bits, Rounding::Zero);
        let narrower = (float != Float::Single).then_some((Float::Single, single));
        let mark = expr.pos;
        for whole in 0..3 {
            edits.add(move |draft| draft.replace(mark, |_| Some(literal(Int::Int, whole))));
        }
        for (float, bits) in plainer_floats(float, bits).map(|new| (float, new)).chain(narrower) {
            edits.add(move |draft| draft.replace(mark, |_| Some(float_literal(float, bits))));
        }
    }
}

/// Floats plainer than the one with `bits`, from the plainest on: small ones, and it with fewer digits.
pub fn plainer_floats(float: Float, bits: u64) -> impl Iterator<Item = u64> {
    let small = [0.0, 1.0, 2.0, 0.5, 1.5, 3.0].map(|value| arith::float::from_f64(float, value));
    let mut floats = Vec::from_iter(small);
    floats.extend([small[1] | bits & float.sign_bit(), bits & !float.sign_bit()]);
    let digits = float.infinity().trailing_zeros();
    let kept = [0, 1, 2, 4, 8, 16, 32].into_iter().filter(|&kept| kept < digits);
    floats.extend(kept.map(|kept| bits >> (digits - kept) << (digits - kept)));
    floats.retain(|&new| float_magnitude(float, new) < float_magnitude(float, bits));
    floats.sort_by_key(|&new| (float_magnitude(float, new), new));
    floats.dedup();
    floats.into_iter()
}

/// Numbers plainer than `value`, from the plainest on: small ones, the edges of the types, and
/// parts of `value` itself.
pub fn plainer(value: u64) -> impl Iterator<Item = u64> {
    let top: u64 = value.checked_ilog2().map_or(0, |power| 1 << power);
    let mut numbers = vec![0, 1, 2, 3, 4, 8, 16, 32, 1 << 7, 1 << 8, 1 << 16, 1 << 31, 1 << 32];
    numbers.extend([top, top.saturating_sub(1), value & 0xff, value & 0xffff_ffff]);
    // A mask or a single bit is tried at every length, so that one round finds the shortest.
    let is_regular = value == top || value.wrapping_add(1) & value == 0;
    let shifts = (1..u64::BITS).filter(|shift| is_regular || shift.is_power_of_two());
    numbers.extend(shifts.map(|shift| value >> shift));
    if value < 64 {
        numbers.extend([1, 2, 4, 8, 16].map(|less| value.saturating_sub(less)));
    }
    numbers.retain(|&number| magnitude(number) < magnitude(value) && number < value);
    numbers.sort_by_key(|&number| (magnitude(number), number));
    numbers.dedup();
    numbers.into_iter()
}
