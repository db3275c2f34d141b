//! The operands that a form is tried on. They depend on the types of its sources alone.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::types::{Format, Type, ones};

pub const WARP: usize = 32;
/// The most combinations of edge values, and the number of random cases.
const EDGE_CASES: usize = 4096;
const RANDOM_CASES: usize = 4096;

/// For each operand, its value in each case.
pub type Columns = Vec<Vec<u64>>;

/// Whole warps of cases. The first warp is a mixture, fit to stand for the rest.
pub fn operands(sources: &[Type]) -> Columns {
    let edges: Vec<Vec<u64>> = sources.iter().map(|&ty| edges(ty)).collect();
    let mut dice = Dice { rng: Xoshiro256PlusPlus::seed_from_u64(0), sources, edges: &edges };
    let mut cases: Vec<Vec<u64>> = Vec::new();
    for warp in 0..RANDOM_CASES / WARP {
        // Votes and matches have other answers when all lanes agree.
        let first = dice.case();
        cases.extend((0..WARP).map(|_| if warp % 16 == 15 { first.clone() } else { dice.case() }));
    }

    let combinations: usize = edges.iter().map(Vec::len).product();
    for number in 0..combinations.min(EDGE_CASES) {
        let mut rest = if combinations <= EDGE_CASES { number } else { dice.below(combinations) };
        let digit = |edges: &Vec<u64>| {
            let value = edges[rest % edges.len()];
            rest /= edges.len();
            value
        };
        cases.push(edges.iter().map(digit).collect());
    }

    if sources.iter().any(|ty| ty.bits() == 16) {
        // An odd factor takes each narrow source through all its values, in an order of its own.
        let factors = [1, 0x9e37, 0x6a09, 0xbb67];
        for number in 0..1 << 16 {
            let mut case = dice.case();
            for index in (0..sources.len()).filter(|&index| sources[index].bits() == 16) {
                case[index] = (number * factors[index]) & 0xffff;
            }
            cases.push(case);
        }
    }
    cases.resize_with(cases.len().next_multiple_of(WARP), || dice.case());
    (0..sources.len()).map(|index| cases.iter().map(|case| case[index]).collect()).collect()
}

fn edges(ty: Type) -> Vec<u64> {
    let mut edges = match ty {
        Type::Pred => vec![0, 1],
        Type::Bits(bits) => {
            // Limits of every narrower type, counts around every width, and ties of each float.
            let powers = [4, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, 63].map(|power| 1 << power);
            let around = powers.into_iter().flat_map(|power: u64| [power - 1, power, !power + 1]);
            let others = [0, 1, 2, 3, 33, !0, !1, 0x801, 0x100_0001, (1 << 53) + 1, (1 << 63) + 1];
            around.chain(others).map(|value| value & ones(bits)).collect()
        }
        Type::Float(format, count) => {
            let singles = float_edges(format);
            let pairs = singles.iter().zip(singles.iter().cycle().skip(7));
            pairs
                .map(|(low, high)| if count == 1 { *low } else { high << format.bits | low })
                .collect()
        }
    };
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn float_edges(format: Format) -> Vec<u64> {
    let (unit, infinity) = (1 << format.fraction, format.infinity());
    let power =
        |exponent: i64| (format.bias().saturating_add_signed(exponent) * unit).min(infinity);
    let (half, one, two) = (power(-1), power(0), power(1));
    let small = [0, 1, unit - 1, unit, half - 1, half, one - 1, one, one + 1, one + unit / 2];
    let large = [two, two + unit / 4, infinity - 1, infinity, infinity + 1, infinity + unit / 2];
    // Where the narrower floats and the integers end.
    let limits = [-149, -126, -24, -14, 7, 8, 15, 16, 31, 32, 63, 64, 128].map(power);
    let magnitudes = small.into_iter().chain(large).chain(limits);
    magnitudes.flat_map(|magnitude| [magnitude, magnitude | format.sign()]).collect()
}

struct Dice<'a> {
    rng: Xoshiro256PlusPlus,
    sources: &'a [Type],
    edges: &'a [Vec<u64>],
}

impl Dice<'_> {
    fn case(&mut self) -> Vec<u64> {
        let mut case: Vec<u64> = Vec::with_capacity(self.sources.len());
        for (index, &ty) in self.sources.iter().enumerate() {
            let twin = self.sources[..index].iter().position(|&other| other == ty);
            let value = match (self.below(8), twin, ty) {
                (0 | 1, ..) => self.edges[index][self.below(self.edges[index].len())],
                // Equal and nearly equal sources, for comparisons and for cancellation.
                (2, Some(twin), _) => case[twin] ^ [0, 0, 1, 1 << (ty.bits() - 1)][self.below(4)],
                (3, ..) | (_, _, Type::Pred) => self.rng.next_u64(),
                (4 | 5, _, Type::Bits(_)) => self.below(72) as u64,
                (_, _, Type::Bits(bits)) => {
                    (self.rng.next_u64() as i64 >> (63 - self.below(bits as usize))) as u64
                }
                (_, _, Type::Float(format, _)) => {
                    self.float(format).unbounded_shl(format.bits) | self.float(format)
                }
            };
            case.push(value & ones(ty.bits()));
        }
        case
    }

    /// Of a middling size, and often with so few digits that rounding it is a tie.
    fn float(&mut self, format: Format) -> u64 {
        let reach = [2, 6, 30, 70][self.below(4)].min(format.bias());
        let exponent = format.bias() - reach + self.below(2 * reach as usize + 1) as u64;
        let dropped =
            self.below(2 * format.fraction as usize).saturating_sub(format.fraction as usize);
        let rest = format.sign() | ones(format.fraction) & !ones(dropped as u32);
        exponent << format.fraction | self.rng.next_u64() & rest
    }

    fn below(&mut self, count: usize) -> usize {
        (self.rng.next_u64() % count as u64) as usize
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_narrow_source_takes_every_value_and_edges_meet_each_other() {
        let [half, word] = ["f16", "f32"].map(|name| Type::named(name).unwrap());
        for column in &operands(&[half, half, word])[..2] {
            assert_eq!(BTreeSet::from_iter(column).len(), 1 << 16);
        }
        let columns = operands(&[word, word]);
        let pairs = BTreeSet::from_iter(columns[0].iter().zip(&columns[1]));
        for pair in [[f32::INFINITY, -0.0], [f32::MAX, f32::MIN_POSITIVE], [2.5, f32::NAN]] {
            let [a, b] = pair.map(|number| u64::from(number.to_bits()));
            assert!(pairs.contains(&(&a, &b)), "{pair:?}");
        }
    }
}
