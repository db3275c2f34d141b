//! What a finished run leaves in the buffers.

use std::fmt;
use std::rc::Rc;

use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_kernel::{Float, Program};

use crate::Access;
use crate::interpreter::Machine;
use crate::memory::{Common, low_bits};

pub struct Results {
    /// The nodes evaluated. No thread did more work than that.
    pub steps: u64,
    buffers: Vec<Output>,
}

struct Output {
    object: Rc<Common>,
    /// For each byte of one element, the bits that are not padding.
    value_bits: Vec<u8>,
}

impl Results {
    pub(crate) fn new(program: &Program, machine: Machine) -> Self {
        let output = |object: Rc<Common>| Output {
            value_bits: program.value_bits(object.ty.innermost(), true),
            object,
        };
        let buffers = machine.state.memory.commons.into_iter().take(machine.argument_count);
        Self { steps: machine.state.steps, buffers: buffers.map(output).collect() }
    }

    /// Sets `expect` on each buffer of `launch` that the kernel can write, and clears it on the
    /// others. An element with padding or an uninitialized byte in it may hold anything.
    pub fn write_expectations(&self, launch: &mut Launch) {
        for (arg, Output { object, value_bits }) in launch.args.iter_mut().zip(&self.buffers) {
            let Arg::Buffer(buffer) = arg else { continue };
            let (element, size) = (buffer.element, buffer.element.size());
            let (all, float) = (
                low_bits(size as u32 * 8),
                Float::ALL.into_iter().find(|each| each.element() == element),
            );
            let has_padding = value_bits.iter().any(|&bits| bits != u8::MAX);
            let is_padding = |offset: usize| value_bits[offset % value_bits.len()] != u8::MAX;
            let expected = |(index, bits): (usize, u64)| {
                let defined = object.defined_bits(index * size) & all;
                match float.map(Float::quiet_nan) {
                    _ if has_padding && (index * size..).take(size).any(is_padding) => {
                        Expected::Any
                    }
                    Some(nan) if defined & bits & nan == nan => Expected::AnyNan,
                    _ if defined == all => Expected::Bits(bits),
                    _ => Expected::Any,
                }
            };
            buffer.expect = match object.ownership {
                Some(_) => {
                    buffer.element.values(object.contents()).enumerate().map(expected).collect()
                }
                None => Vec::new(),
            };
        }
    }

    /// The last store to the byte at `offset` in the buffer that is argument `arg`.
    pub fn last_write(&self, arg: usize, offset: usize) -> Option<Access> {
        self.buffers.get(arg)?.object.ownership.as_ref()?.last_write(offset)
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Results").field("steps", &self.steps).finish_non_exhaustive()
    }
}
