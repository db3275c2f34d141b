//! The objects of a run, as bytes that know whether they have been initialized.

mod common;
mod ownership;
mod pointer;
mod private;

use std::ops::Range;
use std::rc::Rc;

pub use common::Common;
pub use ownership::{Conflict, Moment, Use};
pub use pointer::{Pointer, Region, Regions};
pub use private::Private;

use crate::lanes::{Lanes, Mask, Width};

#[derive(Clone, Default)]
pub struct Memory {
    /// One object for each argument of the launch, empty unless that is a buffer; then the globals.
    pub commons: Vec<Rc<Common>>,
    /// The variables in scope, as a stack.
    pub privates: Vec<Rc<Private>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Common(u32),
    Private(u32),
}

/// Where each lane is about to read or write. It is known to be in bounds.
#[derive(Clone)]
pub struct Place {
    /// Each is an [`Object::encode`].
    pub objects: Lanes,
    pub offsets: Lanes,
    /// The offsets and the size of what is really accessed, for a bit-field or a vector's lane.
    location: Option<Box<(Lanes, u32)>>,
}

/// Up to eight bytes for each lane, in the low end.
#[derive(Clone)]
pub struct Word {
    pub bits: Lanes,
    /// A set bit marks an initialized one.
    pub defined: Lanes,
}

impl Object {
    #[inline]
    pub fn encode(self) -> u64 {
        match self {
            Self::Common(index) => u64::from(index) << 1,
            Self::Private(index) => u64::from(index) << 1 | 1,
        }
    }

    #[inline]
    pub fn decode(code: u64) -> Self {
        let index = (code >> 1) as u32;
        if code & 1 == 0 { Self::Common(index) } else { Self::Private(index) }
    }
}

impl Place {
    #[inline]
    pub fn new(objects: Lanes, offsets: Lanes) -> Self {
        Self { objects, offsets, location: None }
    }

    #[inline]
    pub fn start_of(object: Object) -> Self {
        Self::new(object.encode().into(), 0.into())
    }

    /// The same place, which cannot be accessed without those `bytes` of `whole`.
    pub fn within(self, whole: &Self, bytes: Range<u32>) -> Self {
        let location = (whole.advanced(bytes.start).offsets, bytes.len() as u32);
        Self { location: Some(Box::new(location)), ..self }
    }

    #[inline]
    pub fn location(&self) -> Option<(&Lanes, u32)> {
        self.location.as_deref().map(|(offsets, size)| (offsets, *size))
    }

    pub fn advanced(&self, bytes: u32) -> Self {
        let offsets = match bytes {
            0 => self.offsets.clone(),
            _ => self.offsets.map(|offset| offset.wrapping_add(bytes.into())),
        };
        Self::new(self.objects.clone(), offsets)
    }
}

impl Word {
    pub fn undefined() -> Self {
        Self { bits: 0.into(), defined: 0.into() }
    }

    pub fn defined(bits: Lanes) -> Self {
        Self { bits, defined: u64::MAX.into() }
    }

    pub fn little_endian(bytes: &[u8]) -> u64 {
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn blend(&mut self, other: &Self, lanes: &Mask, width: Width) {
        self.bits.blend(&other.bits, lanes, width);
        self.defined.blend(&other.defined, lanes, width);
    }
}

#[inline]
pub fn low_bits(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}
