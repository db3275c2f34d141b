//! Which bits of a result are flawed, given the flawed bits of the sources.
//!
//! A rule may call too many bits flawed, never too few. It has to be exact for what compilers do
//! to padding and to the neighbours of a bit-field: mask, shift, pack, add and compare.

use super::Type;
use crate::lanes::low_bits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Any flawed bit spoils all.
    Opaque,
    /// The instruction only moves bits of the sources in this set, so running it on their flaws
    /// gives the result's. The other sources say where to.
    Moves(u8),
    Bitwise(Logic),
    /// Bitwise, by the truth table in the fourth source.
    Table,
    Add,
    Subtract,
    Negate,
    /// The word or the new flag of a sum or a difference, which perhaps `reads` the old flag.
    Carried {
        subtracts: bool,
        reads: bool,
        is_flag: bool,
    },
    /// The low bits of a product, to which a third source is added.
    Multiply,
    Select,
    /// Each half of the result depends on that half of the sources.
    Pairwise,
    /// The result depends on the 16 bits of the sources that start at this bit.
    Half(u32),
    /// The high half of the result depends on the first source, and the low on the second.
    Packs,
    Equality,
    /// The integer comparison `a < b`, or its opposite.
    Below,
    /// The integer comparison `a > b`, or its opposite.
    Above,
}

/// A truth table of three inputs, as `lop3` takes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Logic(pub u8);

impl Logic {
    pub const AND: Self = Self(0xf0 & 0xcc);
    pub const OR: Self = Self(0xf0 | 0xcc);
    pub const XOR: Self = Self(0xf0 ^ 0xcc);
    pub const NOT: Self = Self(!0xf0);

    #[inline(always)]
    pub fn apply(self, a: u32, b: u32, c: u32) -> u32 {
        let entry = |index: u32| u32::from(self.0 >> index & 1).wrapping_neg();
        let pick = |by: u32, one: u32, zero: u32| by & one | !by & zero;
        let by_c = |index| pick(c, entry(index + 1), entry(index));
        pick(a, pick(b, by_c(6), by_c(4)), pick(b, by_c(2), by_c(0)))
    }

    /// The bits that change under some choice of the flawed ones.
    #[inline(always)]
    pub fn flaws(self, [a, b, c]: [u32; 3], [fa, fb, fc]: [u32; 3]) -> u32 {
        let actual = self.apply(a, b, c);
        let mut changed = 0;
        for choice in 1..8 {
            let flip = |bit: u32, flaws: u32| if choice & bit == 0 { 0 } else { flaws };
            changed |= actual ^ self.apply(a ^ flip(4, fa), b ^ flip(2, fb), c ^ flip(1, fc));
        }
        changed
    }
}

/// A source of one lane, zero-extended.
#[derive(Clone, Copy, Default)]
pub struct Known {
    pub value: u64,
    pub flaws: u64,
}

impl Known {
    fn least(self) -> u64 {
        self.value & !self.flaws
    }

    fn most(self) -> u64 {
        self.value | self.flaws
    }

    fn extended(self, ty: Type) -> Self {
        Self { value: ty.integer(self.value) as u64, flaws: ty.integer(self.flaws) as u64 }
    }

    /// The least and the greatest value, shifted so that they compare as unsigned.
    fn range(self, ty: Type) -> (u64, u64) {
        let bias = u64::from(ty.is_signed()) << (ty.bits() - 1);
        let biased = Self { value: self.value ^ bias, ..self };
        (biased.least(), biased.most())
    }

    fn is_surely_below_or_not(self, other: Self, ty: Type) -> bool {
        let ((least, most), (other_least, other_most)) = (self.range(ty), other.range(ty));
        most < other_least || least >= other_most
    }
}

impl Flow {
    /// Whether the result is the sources' bits, rearranged or masked, rather than a new number.
    pub fn copies(self) -> bool {
        matches!(self, Self::Moves(_) | Self::Bitwise(_) | Self::Table | Self::Select)
    }

    /// The flaws of one lane's result. `ty` is the type of the first source.
    pub fn lane(self, ty: Type, [a, b, c]: [Known; 3]) -> u64 {
        let unless = |decided: bool| if decided { 0 } else { !0 };
        match self {
            Self::Add => sum(a, b),
            Self::Subtract => difference(a, b),
            Self::Negate => difference(Known::default(), a),
            Self::Carried { subtracts, reads, is_flag } => {
                let carry = if reads { c } else { Known { value: subtracts.into(), flaws: 0 } };
                let flaws = carried(ty, [a, b, carry], subtracts);
                (if is_flag { flaws >> ty.bits() } else { flaws }) as u64
            }
            Self::Multiply => sum(product(a.extended(ty), b.extended(ty)), c),
            Self::Select if c.flaws != 0 => a.flaws | b.flaws | (a.value ^ b.value),
            Self::Select => [b.flaws, a.flaws][c.value as usize],
            Self::Pairwise => {
                let flaws = a.flaws | b.flaws | c.flaws;
                let low = u64::MAX >> (64 - ty.bits() / 2);
                [low, low << (ty.bits() / 2)].into_iter().filter(|half| flaws & half != 0).sum()
            }
            Self::Half(shift) => unless((a.flaws | b.flaws) >> shift & 0xffff == 0),
            Self::Packs => unless(a.flaws == 0) << 16 | unless(b.flaws == 0) & 0xffff,
            Self::Equality => unless((a.value ^ b.value) & !(a.flaws | b.flaws) != 0),
            Self::Below => unless(a.is_surely_below_or_not(b, ty)),
            Self::Above => unless(b.is_surely_below_or_not(a, ty)),
            Self::Opaque | Self::Moves(_) | Self::Bitwise(_) | Self::Table => !0,
        }
    }
}

/// A carry is flawed where it differs between the least and the greatest sum.
fn sum(a: Known, b: Known) -> u64 {
    a.flaws | b.flaws | (a.least().wrapping_add(b.least()) ^ a.most().wrapping_add(b.most()))
}

fn difference(a: Known, b: Known) -> u64 {
    a.flaws | b.flaws | (a.least().wrapping_sub(b.most()) ^ a.most().wrapping_sub(b.least()))
}

/// Like [`sum`], with one more bit for the carry out.
fn carried(ty: Type, [a, mut b, carry]: [Known; 3], subtracts: bool) -> u128 {
    b.value ^= if subtracts { low_bits(ty.bits()) } else { 0 };
    let total = |bound: fn(Known) -> u64| [a, b, carry].map(bound).map(u128::from).iter().sum();
    let (least, most): (u128, u128) = (total(Known::least), total(Known::most));
    u128::from(a.flaws | b.flaws | carry.flaws) | (least ^ most)
}

/// Long multiplication, so that multiplying by a power of two is as exact as shifting.
fn product(a: Known, b: Known) -> Known {
    let (a, b) = if a.most().count_ones() < b.most().count_ones() { (b, a) } else { (a, b) };
    let mut total = Known::default();
    for bit in (0..64).filter(|bit| b.most() >> bit & 1 == 1) {
        let flaws = if b.flaws >> bit & 1 == 1 { a.most() } else { a.flaws };
        let term = Known { value: a.value << bit, flaws: flaws << bit };
        total = Known { value: total.value.wrapping_add(term.value), flaws: sum(total, term) };
    }
    total
}
