//! What storage that was never written holds, when a run gives it values in place of marks.

/// One way to fill unwritten registers, local and shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Garbage {
    Zeros,
    Ones,
    /// Every word differs, by this seed.
    Noise(u32),
}

impl Garbage {
    /// The word for the place with this number.
    pub(crate) fn word(self, place: u32) -> u32 {
        match self {
            Self::Zeros => 0,
            Self::Ones => !0,
            Self::Noise(seed) => {
                let stir = |bits: u32| (bits ^ bits >> 15).wrapping_mul(0x9e37_79b1);
                stir(stir(stir(!seed) ^ place))
            }
        }
    }
}
