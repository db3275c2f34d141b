//! An object that many threads can reach: a buffer, a global or shared memory.

use warpsmith_kernel::{Address, Constant, Global, Program, Space, Type};

use super::ownership::Ownership;
use super::{Word, low_bits};
use crate::interpreter::function_pointer;
use crate::lanes::{Lanes, Mask, Width};

/// Every access moves eight bytes, so the storage has this many to spare at its end.
const SLACK: usize = 7;
/// What `cudaMalloc` promises.
const BUFFER_ALIGN: u32 = 256;

#[derive(Clone)]
pub struct Common {
    /// The type of the object, or of each element of a buffer.
    pub ty: Type,
    pub align: u32,
    space: Space,
    bytes: Vec<u8>,
    /// One mask for each byte, in which a set bit marks an initialized one. Absent while all are.
    defined: Option<Vec<u8>>,
    /// Absent if nothing can write the object, since then nothing can race.
    pub ownership: Option<Ownership>,
    /// Each thread is known to keep to a part of its own.
    pub is_shared_out: bool,
}

impl Common {
    pub fn new(program: &Program, ty: &Type, contents: &[u8], is_writable: bool) -> Self {
        Self {
            ty: ty.clone(),
            align: BUFFER_ALIGN,
            space: Space::Device,
            bytes: [contents, &[0; SLACK]].concat(),
            defined: None,
            is_shared_out: false,
            ownership: is_writable.then(|| Ownership::new(contents.len(), program.align_of(ty))),
        }
    }

    pub fn of_global(
        program: &Program,
        global: &Global,
        mut pointer: impl FnMut(&Address) -> u64,
    ) -> Self {
        let zeros = vec![0; program.size_of(&global.ty) as usize];
        let mut object = Self::new(program, &global.ty, &zeros, !global.is_read_only());
        object.align = global.align.unwrap_or_else(|| program.align_of(&global.ty));
        object.space = global.space;
        for initial in program.initial_values(global) {
            let bits = match initial.value {
                Constant::Bits(bits) => bits,
                Constant::Null => 0,
                Constant::Function(id) => function_pointer(id),
                Constant::Address(address) => pointer(&address),
            };
            put(&mut object.bytes, initial.offset.into(), initial.size, bits);
        }
        let defined = match (global.space, &global.init) {
            (Space::Shared, _) => zeros,
            (_, Some(_)) => program.value_bits(&global.ty, false),
            (_, None) => Vec::new(),
        };
        if defined.iter().any(|&bits| bits != u8::MAX) {
            object.defined = Some([&defined[..], &[0; SLACK]].concat());
        }
        object
    }

    pub fn is_read_only_global(&self) -> bool {
        self.space == Space::Device && self.ownership.is_none()
    }

    pub fn contents(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - SLACK]
    }

    /// The initialized bits of the eight bytes from `offset` on.
    pub fn defined_bits(&self, offset: usize) -> u64 {
        self.defined.as_ref().map_or(u64::MAX, |defined| get(defined, offset as u64))
    }

    /// Reads at `offsets`. The bytes past the size of the access are garbage.
    pub fn read(&self, offsets: &Lanes, lanes: &Mask, width: Width) -> Word {
        let gather = |bytes: &[u8]| match offsets.common(lanes) {
            Some(offset) => get(bytes, offset).into(),
            None => Lanes::from_fn(width, lanes, |lane| get(bytes, offsets.get(lane))),
        };
        let defined = self.defined.as_deref().map_or(u64::MAX.into(), gather);
        Word { bits: gather(&self.bytes), defined }
    }

    pub fn write(&mut self, offsets: &Lanes, size: u32, value: &Word, lanes: &Mask) {
        let scatter = |bytes: &mut [u8], values: &Lanes| {
            lanes.iter().for_each(|lane| put(bytes, offsets.get(lane), size, values.get(lane)));
        };
        scatter(&mut self.bytes, &value.bits);
        let is_whole =
            value.defined.common(lanes).is_some_and(|bits| !bits & low_bits(size * 8) == 0);
        if !is_whole || self.defined.is_some() {
            let defined = self.defined.get_or_insert_with(|| vec![u8::MAX; self.bytes.len()]);
            scatter(defined, &value.defined);
        }
    }
}

fn get(bytes: &[u8], offset: u64) -> u64 {
    u64::from_le_bytes(*bytes[offset as usize..].first_chunk().expect("there is slack"))
}

fn put(bytes: &mut [u8], offset: u64, size: u32, bits: u64) {
    let merged = get(bytes, offset) & !low_bits(size * 8) | bits & low_bits(size * 8);
    bytes[offset as usize..][..8].copy_from_slice(&merged.to_le_bytes());
}
