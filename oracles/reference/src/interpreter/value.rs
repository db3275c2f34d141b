//! What an expression evaluates to, in all the threads at once.

use warpsmith_kernel::{Type, arith};

use crate::lanes::{Lanes, Mask, Width};
use crate::memory::Word;

#[derive(Clone)]
pub enum Value {
    /// An integer extended to 64 bits, the bits of a float, or a pointer.
    Scalar(Lanes),
    /// The lanes of a vector, or the low and the high word of a wide integer.
    Parts(Vec<Lanes>),
    /// A struct, cut into words. Parts of it may be uninitialized.
    Aggregate(Vec<Word>),
}

impl Value {
    /// The result of a `void` expression, or of one that no thread finished. It reads as zero.
    pub fn nothing() -> Self {
        Self::Parts(Vec::new())
    }

    /// The first part.
    pub fn into_scalar(self) -> Lanes {
        match self {
            Self::Scalar(values) => values,
            other => other.part(0),
        }
    }

    /// None for a struct.
    pub fn parts(&self) -> &[Lanes] {
        match self {
            Self::Scalar(values) => std::slice::from_ref(values),
            Self::Parts(parts) => parts,
            Self::Aggregate(_) => &[],
        }
    }

    #[inline]
    pub fn part(&self, index: usize) -> Lanes {
        self.parts().get(index).map_or(0.into(), Lanes::clone)
    }

    /// What one thread has of a number of type `ty`, in the form that `arith` takes.
    #[inline]
    pub fn number(&self, ty: &Type, lane: usize) -> u128 {
        match self.parts() {
            [low, high] => u128::from(high.get(lane)) << 64 | u128::from(low.get(lane)),
            [only] => arith::widen(ty, only.get(lane)),
            _ => 0,
        }
    }

    pub fn map(&self, mut change: impl FnMut(&Lanes) -> Lanes) -> Self {
        match self {
            Self::Scalar(values) => Self::Scalar(change(values)),
            other => Self::Parts(other.parts().iter().map(change).collect()),
        }
    }

    /// Gives `merged` the values of `self` in `lanes`. The first to merge sets all lanes.
    pub fn merge_into(self, merged: &mut Option<Self>, lanes: &Mask, width: Width) {
        match (merged.as_mut(), self) {
            _ if lanes.is_empty() => {}
            (Some(Self::Scalar(old)), Self::Scalar(new)) => old.blend(&new, lanes, width),
            (Some(Self::Parts(old)), Self::Parts(new)) => {
                old.iter_mut().zip(&new).for_each(|(old, new)| old.blend(new, lanes, width));
            }
            (Some(Self::Aggregate(old)), Self::Aggregate(new)) => {
                old.iter_mut().zip(&new).for_each(|(old, new)| old.blend(new, lanes, width));
            }
            (_, first) => *merged = Some(first),
        }
    }
}
