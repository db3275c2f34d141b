//! The bytes of an allocation, and their flaws.

use super::Spread;
use crate::flaw::{Flaw, Origin};
use crate::garbage::Garbage;
use crate::lanes::{Row, WARP, lanes, mask_where, vectorized};
use crate::registers::{Shadow, Word};

#[derive(Clone, Default)]
pub struct Contents {
    pub bytes: Vec<u8>,
    /// The flawed bits of each byte. Empty as long as there is none.
    flaws: Vec<u8>,
    /// No byte before this one is flawed. Once that covers all, accesses skip the flaws again.
    clean_until: usize,
    /// The origin for each four bytes. Empty or zero where nothing flawed was ever stored.
    origins: Vec<u32>,
}

impl Contents {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn unwritten(size: usize) -> Self {
        Self { bytes: vec![0; size], flaws: vec![0xff; size], clean_until: 0, origins: Vec::new() }
    }

    /// Makes every byte unwritten again.
    pub fn wipe(&mut self) {
        self.flaws.fill(0xff);
        self.clean_until = 0;
        self.origins.clear();
    }

    /// Makes unwritten contents hold `garbage`, if there is any.
    pub fn litter(&mut self, garbage: Option<Garbage>) {
        if let Some(garbage) = garbage {
            let bytes = (0..self.bytes.len() as u32).map(|offset| garbage.word(offset) as u8);
            *self = Self::new(bytes.collect());
        }
    }

    /// Reads word number `index` of each lane's access, and its flaws if it has any.
    #[inline]
    pub fn load(&self, spread: &Spread, index: usize, word: &mut Word) {
        word.shadow = None;
        if self.clean_until < self.flaws.len() {
            let bits = &mut word.values;
            spread.gather(&self.flaws, index, bits);
            let flawed = spread.mask & vectorized!(mask_where(|lane| bits[lane] != 0));
            if flawed != 0 {
                let shadow = word.shadow.insert(Shadow { bits: *bits, origins: [0; WARP] });
                for lane in lanes(flawed) {
                    shadow.origins[lane] = self.origin(spread.offsets[lane] as usize + 4 * index).0;
                }
            }
        }
        spread.gather(&self.bytes, index, &mut word.values);
    }

    #[inline]
    pub fn store(&mut self, spread: &Spread, index: usize, values: &Row) {
        spread.scatter(&mut self.bytes, index, values);
        if self.clean_until < self.flaws.len() {
            spread.scatter(&mut self.flaws, index, &[0; WARP]);
        }
        // Where flawed values are stored, the scan would have to be repeated again and again.
        if self.clean_until < self.flaws.len() && self.origins.is_empty() {
            let (blocks, rest) = self.flaws[self.clean_until..].as_chunks::<16>();
            self.clean_until += 16 * blocks.iter().take_while(|&block| *block == [0; 16]).count();
            if self.clean_until + rest.len() == self.flaws.len()
                && rest.iter().all(|&bits| bits == 0)
            {
                self.clean_until = self.flaws.len();
            }
        }
    }

    /// The flaws of up to four bytes within one aligned word.
    #[inline]
    pub fn flaw(&self, offset: usize, size: usize) -> Flaw {
        let flaws = self.flaws.get(offset..offset + size).unwrap_or_default();
        match flaws.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte)) {
            0 => Flaw::default(),
            bits => Flaw { bits, origin: self.origin(offset) },
        }
    }

    #[inline]
    pub fn set_flaw(&mut self, offset: usize, size: usize, flaw: Flaw) {
        if self.flaws.is_empty() {
            if flaw.bits == 0 {
                return;
            }
            self.flaws = vec![0; self.bytes.len()];
        }
        self.flaws[offset..offset + size].fill(0);
        if flaw.bits != 0 {
            self.clean_until = 0;
            let start = offset & !3;
            let neighbours = self.flaw(start, 4.min(self.bytes.len() - start));
            self.origins.resize(self.bytes.len().div_ceil(4), 0);
            self.origins[offset / 4] = flaw.origin.beside(neighbours.origin).0;
            self.flaws[offset..offset + size].copy_from_slice(&flaw.bits.to_le_bytes()[..size]);
        }
    }

    /// Overwrites bytes with defined ones.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let range = offset..offset + bytes.len();
        self.bytes[range.clone()].copy_from_slice(bytes);
        if bytes.len() == self.bytes.len() {
            (self.flaws, self.origins) = (Vec::new(), Vec::new());
        } else if let Some(flaws) = self.flaws.get_mut(range) {
            flaws.fill(0);
        }
    }

    /// The offset and flaw of each flawed byte in `range`.
    pub fn flawed(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = (usize, Flaw)> {
        let flaws = (range.start..).zip(self.flaws.get(range).unwrap_or_default());
        flaws.filter(|&(_, &bits)| bits != 0).map(|(offset, _)| (offset, self.flaw(offset, 1)))
    }

    fn origin(&self, offset: usize) -> Origin {
        self.origins
            .get(offset / 4)
            .filter(|&&origin| origin != 0)
            .map_or(Origin::UNWRITTEN, |&origin| Origin(origin))
    }
}
