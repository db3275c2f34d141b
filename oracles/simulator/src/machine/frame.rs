//! The calls that are under way. A frame serves all the lanes that made the call together.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::{Core, Running, coordinates};
use crate::address::{Space, place};
use crate::code::Special;
use crate::lanes::{ALL, Mask, WARP, row, vectorized};
use crate::limits;
use crate::module::{FunctionId, LocalKind};
use crate::registers::{Reg, Registers};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameId(u32);

impl FrameId {
    pub const NONE: Self = Self(u32::MAX);
}

pub struct Frame {
    pub function: FunctionId,
    pub registers: Registers,
    /// The calling frame and its `call`.
    pub caller: Option<(FrameId, u32)>,
    /// The lanes that are in this call or in one below it.
    pub lanes: Mask,
    /// What has a local address, by rising address.
    pub objects: Vec<Object>,
    /// The local addresses from `base` to `top` are this frame's.
    pub base: u64,
    pub top: u64,
}

/// A variable, or the result of an `alloca`.
#[derive(Clone, Copy)]
pub struct Object {
    pub start: u32,
    pub bytes: u32,
    pub first: Reg,
    pub kind: LocalKind,
    /// The lanes for which it exists.
    pub lanes: Mask,
    /// Its index among the function's locals.
    pub local: Option<u32>,
    /// The runtime function that made it, whose name holds the variable's.
    pub maker: Option<FunctionId>,
}

/// Frames are used again for the same function, which keeps their constants and the cache warm.
#[derive(Default)]
pub struct Frames {
    frames: Vec<Frame>,
    idle: FxHashMap<FunctionId, Vec<FrameId>>,
    rows: usize,
}

impl Frames {
    /// A frame and its callers, innermost first.
    #[inline]
    pub fn chain(&self, id: FrameId) -> impl Iterator<Item = (FrameId, &Frame)> {
        let entry = |id: FrameId| self.frames.get(id.0 as usize).map(|frame| (id, frame));
        std::iter::successors(entry(id), move |(_, frame)| entry(frame.caller?.0))
    }

    /// Takes lanes out of a frame, and frees it after the last.
    pub fn leave(&mut self, id: FrameId, mask: Mask) {
        let frame = &mut self.frames[id.0 as usize];
        frame.lanes &= !mask;
        if frame.lanes == 0 {
            self.idle.entry(frame.function).or_default().push(id);
        }
    }

    /// Two different frames.
    pub fn pair(&mut self, a: FrameId, b: FrameId) -> [&mut Frame; 2] {
        self.frames
            .get_disjoint_mut([a.0 as usize, b.0 as usize])
            .expect("a frame is not its own caller")
    }

    /// Returns false past the limit on memory.
    fn reserve(&mut self, rows: u32) -> bool {
        self.rows += rows as usize;
        self.rows * Registers::BYTES_PER_ROW <= limits::STACK_BYTES
    }
}

impl Index<FrameId> for Frames {
    type Output = Frame;

    #[inline(always)]
    fn index(&self, id: FrameId) -> &Frame {
        &self.frames[id.0 as usize]
    }
}

impl IndexMut<FrameId> for Frames {
    #[inline(always)]
    fn index_mut(&mut self, id: FrameId) -> &mut Frame {
        &mut self.frames[id.0 as usize]
    }
}

impl Core<'_, '_> {
    /// A frame with its constants, special registers and variables in place.
    pub(super) fn new_frame(
        &mut self,
        function: FunctionId,
        mask: Mask,
        caller: Option<(FrameId, u32)>,
    ) -> Running<FrameId> {
        let definition = self.grid.job.module.function(function);
        let id = match self.grid.frames.idle.get_mut(&function).and_then(Vec::pop) {
            Some(id) => id,
            None => self.allocate_frame(function)?,
        };
        let base = caller
            .map_or(Space::Local.variables().start, |(caller, _)| self.grid.frames[caller].top);
        let frame = &mut self.grid.frames[id];
        (frame.caller, frame.lanes, frame.base, frame.top) = (caller, mask, base, base);
        frame.objects.clear();
        frame.registers.reset();
        frame.registers.litter(0..definition.rows, self.grid.job.options.garbage);
        for &(reg, special) in &definition.specials {
            self.fill_special(id, reg, special);
        }
        for (index, local) in definition.locals.iter().enumerate() {
            if let Some(bytes) = local.bytes {
                let object = Object {
                    start: 0,
                    bytes,
                    first: local.first,
                    kind: local.kind,
                    lanes: ALL,
                    local: Some(index as u32),
                    maker: None,
                };
                self.place_variable(id, object, local.align, local.address)?;
            }
        }
        Ok(id)
    }

    fn allocate_frame(&mut self, function: FunctionId) -> Running<FrameId> {
        let job = self.grid.job;
        let definition = job.module.function(function);
        if !self.grid.frames.reserve(definition.rows) {
            return Err(self.past_limit("the memory for registers and stacks"));
        }
        let mut registers = Registers::new(definition.rows);
        for &(reg, value) in &definition.constants {
            registers.set_constant(reg, value);
        }
        if definition.is_kernel {
            for (span, argument) in definition.signature.parameters.iter().zip(job.arguments) {
                for (word, bytes) in (0..).zip(argument.chunks(4)) {
                    let value =
                        bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
                    registers.set_constant(span.first.plus(word), value);
                }
            }
        }
        let frames = &mut self.grid.frames.frames;
        frames.push(Frame {
            function,
            registers,
            caller: None,
            lanes: 0,
            objects: Vec::new(),
            base: 0,
            top: 0,
        });
        Ok(FrameId(frames.len() as u32 - 1))
    }

    /// Places an object, and puts its 64-bit address into the rows at `address`.
    #[inline(always)]
    pub(super) fn place_variable(
        &mut self,
        id: FrameId,
        object: Object,
        align: u32,
        address: Reg,
    ) -> Running {
        let start = self.place_object(id, object, align)?;
        let registers = &mut self.grid.frames[id].registers;
        registers.fill(address, ALL, start);
        registers.fill(address.plus(1), ALL, 0);
        Ok(())
    }

    /// Gives an object the next local address of its frame.
    pub(super) fn place_object(&mut self, id: FrameId, object: Object, align: u32) -> Running<u32> {
        let frame = &mut self.grid.frames[id];
        let start = place(&mut frame.top, object.bytes.into(), align.into()) as u32;
        if frame.top > Space::Local.variables().end {
            return Err(self.past_limit("the number of local variables"));
        }
        frame.objects.push(Object { start, ..object });
        Ok(start)
    }

    /// Unwritten rows after all that the frame uses, for an object whose size was not known.
    pub(super) fn extra_rows(&mut self, id: FrameId, bytes: u64) -> Running<Reg> {
        let frame = &self.grid.frames[id];
        let declared = self.grid.job.module.function(frame.function).rows;
        let last = frame.objects.last().map(|object| object.first.0 + object.bytes.div_ceil(4));
        let first = last.unwrap_or(0).max(declared);
        let end = bytes.div_ceil(4) + u64::from(first);
        let added = end.saturating_sub(frame.registers.rows().into());
        if end > limits::FRAME_WORDS.into() || !self.grid.frames.reserve(added as u32) {
            return Err(self.past_limit("the memory for registers and stacks"));
        }
        let registers = &mut self.grid.frames[id].registers;
        registers.provide(first..end as u32);
        registers.litter(first..end as u32, self.grid.job.options.garbage);
        Ok(Reg(first))
    }

    fn fill_special(&mut self, frame: FrameId, reg: Reg, special: Special) {
        let (job, registers) = (self.grid.job, &mut self.grid.frames[frame].registers);
        let (shape, first) =
            (job.geometry.block, self.warp.knowledge.view.first_thread - self.block.first_thread);
        let (start, step) = match special {
            Special::Thread(0) if shape[1] * shape[2] == 1 => (first, 1),
            Special::Thread(axis) if shape[0].is_multiple_of(WARP as u32) => {
                (coordinates(first, shape)[axis], (axis == 0).into())
            }
            Special::Thread(axis) => {
                return registers.set(
                    reg,
                    ALL,
                    &row(|lane| coordinates(first + lane as u32, shape)[axis]),
                );
            }
            Special::Lane => (0, 1),
            Special::LaneMask { below, equal, above } => {
                let part = |wanted: bool, lanes: Mask| if wanted { lanes } else { 0 };
                let masks = row(|lane| {
                    part(below, (1 << lane) - 1) | part(equal, 1 << lane) | part(above, !1 << lane)
                });
                return registers.set(reg, ALL, &masks);
            }
            Special::BlockSize(axis) => (shape[axis], 0),
            Special::Block(axis) => (self.block.index[axis], 0),
            Special::GridSize(axis) => (job.geometry.grid[axis], 0),
            Special::Warp => (first / WARP as u32, 0),
            Special::DynamicSharedBytes => (job.shared_bytes, 0),
        };
        vectorized!(registers.write(reg, ALL, &row(|lane| start + step * lane as u32)));
    }
}
