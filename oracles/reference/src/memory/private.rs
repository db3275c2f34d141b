//! A variable of which each thread has its own copy.

use super::{Word, low_bits};
use crate::lanes::{Lanes, Mask, Width};

/// Word `n` holds bytes `8n..8n + 8` of every thread's copy, so threads that agree on an offset
/// are served by one vector operation.
#[derive(Clone)]
pub struct Private {
    /// Tells this variable from earlier ones in the same slot of the stack.
    pub serial: u64,
    pub size: u32,
    pub align: u32,
    /// The bytes that it takes together with the variables below it.
    pub stack_end: u32,
    /// An integer or a pointer that no pointer leads to. Its word holds it already extended.
    pub is_scalar: bool,
    /// The threads that have this variable. The other lanes are free to be overwritten.
    owners: Mask,
    words: Vec<Word>,
}

impl Private {
    pub fn new(serial: u64, below: u32, size: u32, owners: Mask) -> Self {
        let words = vec![Word::undefined(); size.div_ceil(8) as usize];
        Self { serial, size, align: 1, stack_end: below + size, is_scalar: false, owners, words }
    }

    /// Its values, if it is a scalar that all its threads have initialized.
    #[inline]
    pub fn whole_scalar(&self) -> Option<&Lanes> {
        let Word { bits, defined } = self.words.first().filter(|_| self.is_scalar)?;
        (defined.common(&self.owners) == Some(u64::MAX)).then_some(bits)
    }

    /// Reads at `offsets`. The bytes past the size of the access are garbage.
    pub fn read(&self, offsets: &Lanes, size: u32, lanes: &Mask, width: Width) -> Word {
        if let Some(offset) = offsets.common(lanes) {
            let (index, shift) = locate(offset);
            let row = |row: fn(&Word) -> &Lanes| match row(&self.words[index]) {
                low if spills(shift, size) => low.zip(row(&self.words[index + 1]), |low, high| {
                    low >> shift | high << (64 - shift)
                }),
                only if shift > 0 => only.map(|bits| bits >> shift),
                only => only.clone(),
            };
            return Word { bits: row(|word| &word.bits), defined: row(|word| &word.defined) };
        }
        let gather = |row: fn(&Word) -> &Lanes| {
            Lanes::from_fn(width, lanes, |lane| {
                let (index, shift) = locate(offsets.get(lane));
                let high = || row(&self.words[index + 1]).get(lane) << (64 - shift);
                row(&self.words[index]).get(lane) >> shift
                    | if spills(shift, size) { high() } else { 0 }
            })
        };
        // Checking the rows is quicker than gathering from them, unless the array is long.
        let is_whole = self.words.len() <= lanes.count() as usize && self.is_wholly_defined();
        let defined = if is_whole { u64::MAX.into() } else { gather(|word| &word.defined) };
        Word { bits: gather(|word| &word.bits), defined }
    }

    pub fn write(&mut self, offsets: &Lanes, size: u32, value: &Word, lanes: &Mask, width: Width) {
        let Some(offset) = offsets.common(lanes) else {
            return self.scatter(offsets, size, value, lanes, width);
        };
        for piece in Piece::of(offset, size) {
            let word = &mut self.words[piece.index];
            let merged = if self.is_scalar || piece.field == u64::MAX {
                value.clone()
            } else {
                let merge = |old: &Lanes, new| old.zip(new, |old, new| piece.insert(old, new));
                Word {
                    bits: merge(&word.bits, &value.bits),
                    defined: merge(&word.defined, &value.defined),
                }
            };
            if self.owners.is_subset(lanes) {
                *word = merged;
            } else {
                word.blend(&merged, lanes, width);
            }
        }
    }

    fn is_wholly_defined(&self) -> bool {
        self.words.iter().zip((0..self.size).step_by(8)).all(|(word, start)| {
            let bytes = low_bits((self.size - start).min(8) * 8);
            word.defined.common(&self.owners).is_some_and(|defined| defined & bytes == bytes)
        })
    }

    fn scatter(&mut self, offsets: &Lanes, size: u32, value: &Word, lanes: &Mask, width: Width) {
        for lane in lanes.iter() {
            for piece in Piece::of(offsets.get(lane), size) {
                let Word { bits, defined } = &mut self.words[piece.index];
                for (row, new) in [(bits, &value.bits), (defined, &value.defined)] {
                    let merged = piece.insert(row.get(lane), new.get(lane));
                    // A row that does not change may stay uniform.
                    if merged != row.get(lane) {
                        row.spread(width)[lane] = merged;
                    }
                }
            }
        }
    }
}

/// The share of a write that one word takes.
#[derive(Clone, Copy)]
struct Piece {
    index: usize,
    field: u64,
    shift: u32,
}

impl Piece {
    #[inline]
    fn of(offset: u64, size: u32) -> impl Iterator<Item = Self> {
        let (index, shift) = locate(offset);
        let fields = u128::from(low_bits(size * 8)) << shift;
        let piece = |index, field| Self { index, field, shift: shift as u32 };
        [piece(index, fields as u64), piece(index + 1, (fields >> 64) as u64)]
            .into_iter()
            .filter(|piece| piece.field != 0)
    }

    #[inline(always)]
    fn insert(self, old: u64, new: u64) -> u64 {
        old & !self.field | new.rotate_left(self.shift) & self.field
    }
}

/// The word that holds the byte at `offset`, and that byte's first bit in it.
fn locate(offset: u64) -> (usize, u64) {
    (offset as usize / 8, offset % 8 * 8)
}

/// Whether `size` bytes from that bit of a word go on in the next.
#[inline]
fn spills(shift: u64, size: u32) -> bool {
    shift + u64::from(size) * 8 > 64
}
