//! From addresses to storage, with the checks on bounds, alignment and state space.

use super::frame::{FrameId, Object};
use super::{Core, Running, Stop};
use crate::address::Space;
use crate::code::Address;
use crate::lanes::{Mask, first, has};
use crate::limits;
use crate::memory::{Allocation, Memory, Pattern, Spread, Target};
use crate::module::{LocalKind, demangle};
use crate::report::{Fault, MemoryAccess, Reason, Use};

#[derive(Clone, Copy)]
pub enum Region {
    Stack(FrameId, Object),
    Memory(Held),
}

/// An allocation of the grid or of the block.
#[derive(Clone, Copy)]
pub struct Held {
    pub is_shared: bool,
    pub index: usize,
}

/// The variable or allocation that some lanes of an access go to.
#[derive(Clone, Copy)]
pub struct Located {
    pub region: Region,
    /// Its generic address.
    pub start: u64,
    pub size: u32,
}

impl Located {
    /// Whether the lanes all load the same bytes, of which only the first are inside.
    #[inline]
    pub fn is_overhung_by(&self, spread: &Spread) -> bool {
        matches!(spread.pattern, Pattern::Uniform(offset) if self.size - (offset as u32) < spread.bytes)
    }
}

/// What an instruction wants of memory.
#[derive(Clone, Copy)]
pub struct Request {
    pub space: Space,
    pub bytes: u32,
    pub is_write: bool,
}

impl Core<'_, '_> {
    /// Resolves the first lane of `mask`, and puts it into `spread` with all that go to the same region.
    #[inline(always)]
    pub(super) fn resolve(
        &mut self,
        address: &Address,
        is_write: bool,
        mut mask: Mask,
        spread: &mut Spread,
    ) -> Running<Located> {
        let request = Request { space: address.space, bytes: spread.bytes, is_write };
        let lane = first(mask);
        self.observe(address.base, if address.wide { 64 } else { 32 }, mask, Use::Address)?;
        let written = self.written_address(address, lane);
        let located @ Located { region, start, size } = self.locate(request, written, lane)?;
        if let Region::Stack(_, object) = region {
            mask &= object.lanes;
        }

        let (registers, to_offset) = (self.registers(), address.space.window().wrapping_sub(start));
        let (shift, leader) =
            (address.offset.wrapping_add(to_offset), written.wrapping_add(to_offset) as u32);
        let high = address.wide.then(|| registers.values(address.base.plus(1)));
        let target = Target { shift, leader, start, size, align: address.align };
        let misaligned = spread.aim(registers.values(address.base), high, mask, target);

        if size - leader < spread.bytes && (is_write || misaligned != 0) {
            return Err(self.fault(
                lane,
                Fault::OutOfBounds { access: self.describe(request, written, lane) },
            ));
        } else if misaligned != 0
            || address.promised.is_some_and(|promised| promised < address.align)
        {
            return Err(self.misaligned(
                address,
                request,
                if misaligned == 0 { lane } else { first(misaligned) },
            ));
        }
        if let Some(lane) = self.traced_lane(spread.mask) {
            self.trace_access(located, spread.offsets[lane], request);
        }
        Ok(located)
    }

    /// A lane's address in the space that the instruction names. A narrow one wraps.
    #[inline(always)]
    fn written_address(&self, address: &Address, lane: usize) -> u64 {
        let sum =
            self.registers().value(address.base, address.wide, lane).wrapping_add(address.offset);
        if address.wide { sum } else { sum & u64::from(u32::MAX) }
    }

    /// The region that holds the first byte, with its generic address and size, if it allows the request.
    #[inline(always)]
    pub(super) fn locate(
        &mut self,
        request: Request,
        written: u64,
        lane: usize,
    ) -> Running<Located> {
        let generic = written.wrapping_add(request.space.window());
        let Some(region) = self.region_at(generic, lane)? else {
            return Err(self.stray(request, written, lane));
        };
        let (start, size, actual, is_allowed, is_read_only, is_freed) = match region {
            Region::Stack(_, Object { start, bytes, kind, .. }) => {
                let start = Space::Local.window() + u64::from(start);
                (
                    start,
                    bytes,
                    kind.space(),
                    kind.is_in(request.space),
                    kind == LocalKind::KernelParameter,
                    false,
                )
            }
            Region::Memory(held) => {
                let &Allocation { start, size, space, is_freed, is_exposed, .. } =
                    self.allocation(held);
                // The generic address of a constant is that of its copy in global memory, and nvcc
                // relies on that: the SASS reads it with `LDG`.
                let is_allowed = request.space == Space::Generic
                    || request.space == space
                    || (request.space == Space::Global && (is_exposed || space == Space::Const));
                (start, size, space, is_allowed, space == Space::Const, is_freed)
            }
        };
        if is_allowed && !is_freed && !(is_read_only && request.is_write) {
            return Ok(Located { region, start, size });
        }
        let access = self.describe(request, written, lane);
        let fault = match (is_allowed, is_freed) {
            (false, _) => Fault::WrongSpace { access, actual },
            (true, true) => Fault::UseAfterFree { access },
            (true, false) => Fault::WriteToReadOnly { access },
        };
        Err(self.fault(lane, fault))
    }

    #[inline(always)]
    pub(super) fn region_at(&mut self, generic: u64, lane: usize) -> Running<Option<Region>> {
        let space = Space::of(generic);
        if space == Space::Local {
            let holds = |object: &&Object| {
                (generic as u32).wrapping_sub(object.start) < object.bytes
                    && has(object.lanes, lane)
            };
            let mut frames = self.grid.frames.chain(self.frame);
            let Some((id, frame)) = frames.find(|(_, frame)| frame.base <= (generic as u32).into())
            else {
                return Ok(None);
            };
            let below = frame.objects.partition_point(|object| object.start <= generic as u32);
            return Ok(frame.objects[..below]
                .last()
                .filter(holds)
                .map(|&object| Region::Stack(id, object)));
        }
        let is_shared = space == Space::Shared;
        let index = match self.memory(is_shared).find(generic) {
            Some(index) => Some(index),
            None => self.bring_in_variable(generic, is_shared)?,
        };
        Ok(index.map(|index| Region::Memory(Held { is_shared, index })))
    }

    /// A variable gets its memory when it is first used, so a launch pays nothing for the others.
    fn bring_in_variable(&mut self, generic: u64, is_shared: bool) -> Running<Option<usize>> {
        let Some(variable) = self.grid.job.module.variables_around(generic).first() else {
            return Ok(None);
        };
        let offset = generic.wrapping_sub(variable.start);
        if variable.external
            && !is_shared
            && (offset < variable.bytes || variable.bytes == 0 && offset < 1 << 14)
        {
            let reason = Reason::External {
                name: demangle(&variable.name),
                others: Vec::new(),
                place: self.place(),
            };
            return Err(Box::new(Stop::Inconclusive(reason)));
        } else if offset >= variable.bytes {
            return Ok(None);
        } else if self.memory(is_shared).bytes + variable.bytes > limits::GLOBAL_BYTES {
            return Err(self.past_limit("memory"));
        }
        let mut allocation = Allocation::of(variable);
        allocation.contents.litter(self.grid.job.options.garbage.filter(|_| is_shared));
        let memory = if is_shared { &mut self.block.shared } else { &mut *self.grid.memory };
        Ok(Some(memory.insert(allocation)))
    }

    #[inline(always)]
    fn memory(&self, is_shared: bool) -> &Memory {
        if is_shared { &self.block.shared } else { self.grid.memory }
    }

    #[inline(always)]
    pub(super) fn allocation(&self, held: Held) -> &Allocation {
        &self.memory(held.is_shared).allocations[held.index]
    }

    /// The report for an address that leads nowhere. It may be a good one of another space.
    #[cold]
    fn stray(&mut self, request: Request, written: u64, lane: usize) -> Box<Stop> {
        if let Some(fault) = self.use_after_scope(request, written, lane) {
            return self.fault(lane, fault);
        }
        let as_generic = (request.space.window() != 0).then_some(Space::Generic);
        for actual in [Space::Shared, Space::Const, Space::Local].into_iter().chain(as_generic) {
            if let Ok(Some(_)) = self.region_at(written.wrapping_add(actual.window()), lane) {
                let object =
                    self.describe(Request { space: actual, ..request }, written, lane).object;
                let access = MemoryAccess { object, ..self.describe(request, written, lane) };
                let is_global = actual == Space::Generic && Space::of(written) == Space::Global;
                return self.fault(
                    lane,
                    Fault::WrongSpace {
                        access,
                        actual: if is_global { Space::Global } else { actual },
                    },
                );
            }
        }
        self.fault(lane, Fault::OutOfBounds { access: self.describe(request, written, lane) })
    }

    #[cold]
    fn misaligned(&self, address: &Address, request: Request, lane: usize) -> Box<Stop> {
        let written = self.written_address(address, lane);
        let alignment = (1 << written.trailing_zeros().min(31))
            .min(address.promised.unwrap_or(u32::MAX))
            .into();
        self.fault(
            lane,
            Fault::Misaligned { access: self.describe(request, written, lane), alignment },
        )
    }

    #[cold]
    pub(super) fn describe(&self, request: Request, written: u64, lane: usize) -> MemoryAccess {
        let generic = written.wrapping_add(request.space.window());
        // An address that is further than this from everything is shown as a number.
        let near = if Space::of(generic) == Space::Global { 1 << 35 } else { 1 << 21 };
        let module = self.grid.job.module;
        let mut candidates: Vec<(String, u64, u64)> = Vec::new();
        for (_, frame) in
            self.grid.frames.chain(self.frame).filter(|_| Space::of(generic) == Space::Local)
        {
            for object in frame.objects.iter().filter(|object| has(object.lanes, lane)) {
                let local = object
                    .local
                    .map(|index| &module.function(frame.function).locals[index as usize]);
                let name = local.map(|local| &*local.name).or(self.variable_name(object));
                let name =
                    name.map_or("the result of an `alloca`".into(), |name| format!("`{name}`"));
                candidates.push((
                    name,
                    Space::Local.window() + u64::from(object.start),
                    object.bytes.into(),
                ));
            }
        }
        let allocations = self.memory(Space::of(generic) == Space::Shared).around(generic).iter();
        candidates
            .extend(allocations.map(|held| (held.label.to_string(), held.start, held.size.into())));
        let variables = module.variables_around(generic).iter();
        candidates.extend(variables.map(|variable| {
            (format!("`{}`", demangle(&variable.name)), variable.start, variable.bytes)
        }));

        let distance = |&(_, start, size): &(String, u64, u64)| {
            generic.abs_diff(generic.clamp(start, start + size))
        };
        let nearest =
            candidates.into_iter().min_by_key(distance).filter(|nearest| distance(nearest) < near);
        let object =
            nearest.map(|(name, start, size)| (name, size, generic.wrapping_sub(start) as i64));
        let Request { space, bytes, is_write } = request;
        MemoryAccess { is_write, bytes, space, address: written, object }
    }
}
