//! The one source of every decision.
//!
//! Raw bits are mapped to choices here and not by `rand`, whose mappings may change between
//! releases. A fuzzer's bytes run out, and then every choice is zero: so zero always means the
//! simplest option, the first of a list or "no".

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use warpsmith_kernel::{Float, Int, arith};

pub struct Choices<'a>(Source<'a>);

enum Source<'a> {
    Seeded(Xoshiro256PlusPlus),
    Bytes(Unstructured<'a>),
}

impl<'a> Choices<'a> {
    pub fn from_seed(seed: u64) -> Self {
        Self(Source::Seeded(Xoshiro256PlusPlus::seed_from_u64(seed)))
    }

    /// Choices for a coverage-guided fuzzer: a small change in `bytes` changes few of them.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self(Source::Bytes(Unstructured::new(bytes)))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        match &mut self.0 {
            Source::Seeded(rng) => rng.next_u64(),
            Source::Bytes(bytes) => bytes.arbitrary().unwrap_or(0),
        }
    }

    /// A number in `0..count`.
    pub(crate) fn below(&mut self, count: u32) -> u32 {
        match &mut self.0 {
            Source::Seeded(rng) => (((rng.next_u64() >> 32) * u64::from(count)) >> 32) as u32,
            Source::Bytes(bytes) => bytes.int_in_range(0..=count - 1).unwrap_or(0),
        }
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<u32>) -> u32 {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    pub(crate) fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == count - 1
    }

    pub(crate) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize]
    }

    /// The index of one of `weights`, unless all are zero.
    pub(crate) fn weighted(&mut self, weights: &[u32]) -> Option<usize> {
        let total = Some(weights.iter().sum()).filter(|&total| total > 0)?;
        let mut rest = self.below(total);
        weights
            .iter()
            .position(|&weight| rest.checked_sub(weight).map(|less| rest = less).is_none())
    }

    /// A value of `ty`, most often one at which some operation changes its behaviour.
    pub(crate) fn edge_value(&mut self, ty: Int) -> u64 {
        if ty == Int::Bool {
            return self.below(2).into();
        }
        let nudge = self.pick(&[0, u64::MAX, 1, 0, u64::MAX, u64::MAX - 1]);
        let value = match self.below(10) {
            0 | 1 => self.below(18).into(),
            2 => (1u64 << self.below(ty.bits())).wrapping_add(nudge),
            3 => {
                let boundary = self.pick(&[7, 8, 15, 16, 31, 32, 63]).min(ty.bits() - 1);
                (1u64 << boundary).wrapping_add(nudge)
            }
            4 => self.bits() >> (63 - self.below(ty.bits())),
            5 => (u64::MAX >> self.below(64)) << self.below(ty.bits()),
            6 => (self.pick(&[ty.highest(), ty.lowest()]) as u64).wrapping_add(self.pick(&[
                0,
                0,
                1,
                u64::MAX,
            ])),
            // Small once it is cut to half its width.
            7 => self.bits() << (ty.bits() / 2) | u64::from(self.below(34)),
            _ => self.bits(),
        };
        ty.convert(if self.one_in(4) { value.wrapping_neg() } else { value })
    }

    /// The bits of a `ty`: most often a modest number, or one at which rounding is delicate.
    pub(crate) fn edge_float(&mut self, ty: Float, may_be_special: bool) -> u64 {
        let of = |number: f64| arith::float::from_f64(ty, number);
        let (finite, fraction) = (ty.infinity(), (1 << ty.infinity().trailing_zeros()) - 1);
        let magnitude = match self.below(16) {
            0..=2 => of(self.below(5).into()),
            3 | 4 => of(f64::from(self.below(40)) / f64::from(self.pick(&[2, 4, 10]))),
            5..=9 => of(2f64.powi(self.below(20) as i32 - 7)) | self.bits() & fraction,
            10 | 11 => {
                let power = self.pick(&[-1, 0, 7, 8, 10, 11, 15, 16, 23, 24, 31, 32, 52, 53, 63]);
                of(2f64.powi(power)) + self.pick(&[1, 2, 0]) - 1
            }
            12 => self.bits() % finite,
            13 => self.pick(&[1, fraction, fraction + 1, finite - 1, fraction / 3]),
            14 if may_be_special => {
                return self.pick(&[finite, ty.quiet_nan(), finite | ty.sign_bit()]);
            }
            _ => 0,
        };
        magnitude.min(finite - 1) | if self.one_in(3) { ty.sign_bit() } else { 0 }
    }
}
