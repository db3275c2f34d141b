//! Pointers, which remember the array that they were made from.

use rustc_hash::FxHashMap;

use super::{Memory, Object};

/// A byte offset into a region. In a lane or in memory it is packed into 64 bits; null is zero.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub region: Region,
    pub offset: u32,
}

/// The bytes that a pointer may move over: an array, or a lone object as an array of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region {
    pub object: Object,
    /// That of the private object, or zero.
    pub serial: u64,
    pub start: u32,
    pub size: u32,
}

/// Numbers the regions from 1.
#[derive(Default)]
pub struct Regions {
    list: Vec<Region>,
    numbers: FxHashMap<Region, u32>,
}

impl Regions {
    /// A pointer to the start of `region`. Adding to it moves it by bytes.
    pub fn pointer_to(&mut self, region: Region) -> u64 {
        let number = *self.numbers.entry(region).or_insert_with(|| {
            self.list.push(region);
            self.list.len() as u32
        });
        u64::from(number) << 32
    }

    /// Unpacks a pointer that is not null.
    #[inline]
    pub fn get(&self, packed: u64) -> Option<Pointer> {
        let region = *self.list.get((packed >> 32).checked_sub(1)? as usize)?;
        Some(Pointer { region, offset: packed as u32 })
    }
}

impl Pointer {
    /// The offset from the start of the whole object.
    #[inline]
    pub fn address(self) -> u32 {
        self.region.start + self.offset
    }
}

impl Memory {
    pub fn region(&self, object: Object, start: u32, size: u32) -> Region {
        let serial = match object {
            Object::Common(_) => 0,
            Object::Private(index) => self.privates[index as usize].serial,
        };
        Region { object, serial, start, size }
    }

    #[inline]
    pub fn is_alive(&self, region: Region) -> bool {
        match region.object {
            Object::Common(_) => true,
            Object::Private(index) => {
                self.privates.get(index as usize).is_some_and(|now| now.serial == region.serial)
            }
        }
    }

    #[inline]
    pub fn align_of(&self, object: Object) -> u32 {
        match object {
            Object::Common(index) => self.commons[index as usize].align,
            Object::Private(index) => self.privates[index as usize].align,
        }
    }

    pub fn size_of(&self, object: Object) -> u32 {
        match object {
            Object::Common(index) => self.commons[index as usize].contents().len() as u32,
            Object::Private(index) => self.privates[index as usize].size,
        }
    }
}
