//! A GPU whose memory outlives a launch.

use std::ops::Range;

use thiserror::Error;

use crate::address::{RESERVED_ADDRESSES, Space};
use crate::flaw::{Cause, Flaw};
use crate::garbage::Garbage;
use crate::launch::LaunchError;
use crate::limits;
use crate::machine::{self, Conflicts, Geometry, Job, Tracer};
use crate::memory::{Allocation, Contents, Label, Memory};
use crate::module::{FunctionId, Module, demangle};
use crate::report::{Doubt, Run, Thread, Use, Violation};

#[derive(Clone, Debug)]
pub struct Options {
    /// The most PTX instructions that any one *thread* may execute.
    pub steps: u64,
    /// The most instructions in the launch, counted once for all lanes that run one together.
    pub work: u64,
    /// The thread whose steps go into [`Run::trace`].
    pub trace: Option<Thread>,
    /// Report a racing load at once, not when its value is used. This is only right for
    /// unoptimized PTX, in which no load is speculative.
    pub strict_loads: bool,
    /// Let a value that was never written decide a branch or an address as it happens to. This suits
    /// optimized PTX of a source that is known to be defined, where all ways lead to one result.
    pub lenient_steering: bool,
    /// Give what was never written these values, and so never report it.
    pub garbage: Option<Garbage>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            steps: 50_000_000,
            work: u64::MAX,
            trace: None,
            strict_loads: false,
            lenient_steering: false,
            garbage: None,
        }
    }
}

/// One module, its variables, and the allocations that the caller makes.
pub struct Device<'m> {
    pub(crate) module: &'m Module,
    pub(crate) memory: Memory,
    conflicts: Conflicts,
    /// The shape of the latest launch, which the memory's history refers to.
    geometry: Geometry,
}

/// A launch whose arguments are already bytes.
#[derive(Clone, Debug)]
pub struct KernelCall<'a> {
    /// The source-level or mangled name. It may be left out if there is only one kernel.
    pub kernel: Option<&'a str>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared: u32,
    pub arguments: &'a [Vec<u8>],
}

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum MemoryError {
    #[error(
        "{bytes} bytes at {address:#x} overlap an allocation, or addresses that the simulator keeps for itself"
    )]
    Taken { address: u64, bytes: u64 },
    #[error("past the simulator's limit of {} MiB of global memory", limits::GLOBAL_BYTES >> 20)]
    Full,
    #[error("no allocation holds the {bytes} bytes at {address:#x}")]
    Unallocated { address: u64, bytes: u64 },
}

impl<'m> Device<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            memory: Memory::default(),
            conflicts: Conflicts::default(),
            geometry: Geometry::default(),
        }
    }

    /// Makes global memory, not yet written, at an address outside [`RESERVED_ADDRESSES`].
    pub fn allocate(&mut self, address: u64, bytes: u64) -> Result<(), MemoryError> {
        self.check_room(address, bytes)?;
        self.memory.insert(Allocation::new(
            address,
            Space::Global,
            Label::Host,
            Contents::unwritten(bytes as usize),
        ));
        Ok(())
    }

    pub(crate) fn check_room(&self, address: u64, bytes: u64) -> Result<(), MemoryError> {
        if bytes > limits::GLOBAL_BYTES.saturating_sub(self.memory.bytes) {
            return Err(MemoryError::Full);
        }
        let taken = MemoryError::Taken { address, bytes };
        let end =
            address.checked_add(bytes.max(1)).filter(|_| address != 0).ok_or(taken.clone())?;
        let neighbours = self
            .memory
            .around(address)
            .iter()
            .map(|other| other.start..other.start + u64::from(other.size.max(1)));
        let overlaps = neighbours
            .chain([RESERVED_ADDRESSES])
            .any(|other| other.start < end && address < other.end);
        if overlaps { Err(taken) } else { Ok(()) }
    }

    /// Ends an allocation that [`Self::allocate`] made at this address.
    pub fn free(&mut self, address: u64) -> Result<(), MemoryError> {
        let is_it = |allocation: &Allocation| {
            allocation.start == address && matches!(allocation.label, Label::Host)
        };
        let index =
            self.memory.below(address).filter(|&index| is_it(&self.memory.allocations[index]));
        index
            .map(|index| self.memory.remove(index))
            .ok_or(MemoryError::Unallocated { address, bytes: 0 })
    }

    /// The generic address and the size of a global or constant variable, by its name in the PTX.
    pub fn symbol(&self, name: &str) -> Option<(u64, u64)> {
        let mut variables =
            self.module.variables.iter().filter(|variable| variable.space != Space::Shared);
        variables
            .find(|variable| &*variable.name == name)
            .map(|variable| (variable.start, variable.bytes))
    }

    /// Lets kernels read a constant variable as global memory, as they may through an address
    /// that the host has given them.
    pub fn expose(&mut self, address: u64) -> Result<(), MemoryError> {
        self.span(address, 0).map(|(allocation, _)| allocation.is_exposed = true)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        let (allocation, range) = self.span(address, bytes.len() as u64)?;
        allocation.contents.write(range.start, bytes);
        Ok(())
    }

    /// The bytes, defined or not: [`Self::doubts`] and [`Self::violation`] tell which.
    pub fn read(&mut self, address: u64, bytes: u64) -> Result<&[u8], MemoryError> {
        self.span(address, bytes).map(|(allocation, range)| &allocation.contents.bytes[range])
    }

    /// Copies bytes together with their definedness. The two ranges may overlap.
    pub fn copy(&mut self, to: u64, from: u64, bytes: u64) -> Result<(), MemoryError> {
        let (source, range) = self.span(from, bytes)?;
        let data = source.contents.bytes[range.clone()].to_vec();
        let flaws: Vec<_> = source.contents.flawed(range.clone()).collect();
        let (target, written) = self.span(to, bytes)?;
        target.contents.write(written.start, &data);
        flaws.into_iter().for_each(|(offset, flaw)| {
            target.contents.set_flaw(offset - range.start + written.start, 1, flaw)
        });
        Ok(())
    }

    /// The runs of addresses whose bytes are inexact or undefined.
    pub fn doubts(
        &mut self,
        address: u64,
        bytes: u64,
    ) -> Result<Vec<(Range<u64>, Doubt)>, MemoryError> {
        let (allocation, range) = self.span(address, bytes)?;
        let mut runs: Vec<(Range<u64>, Doubt)> = Vec::new();
        for (offset, flaw) in allocation.contents.flawed(range) {
            let at = allocation.start + offset as u64;
            let doubt = if flaw.origin.cause() == Cause::Inexact {
                Doubt::Inexact
            } else {
                Doubt::Undefined
            };
            match runs.last_mut() {
                Some((run, same)) if run.end == at && *same == doubt => run.end += 1,
                _ => runs.push((at..at + 1, doubt)),
            }
        }
        Ok(runs)
    }

    /// The first undefined byte that a launch stored in this range, other than what looks like
    /// padding. Ask when the host is about to rely on the bytes. Of a launch before the latest, only
    /// the instruction that the value came from is known, and no thread.
    pub fn violation(
        &mut self,
        address: u64,
        bytes: u64,
    ) -> Result<Option<Violation>, MemoryError> {
        let (index, range) = self.position(address, bytes)?;
        let allocation = &self.memory.allocations[index];
        let mut flawed =
            allocation.contents.flawed(range).filter(|(_, it)| it.origin.index().is_some());
        Ok(flawed.find_map(|(offset, flaw)| {
            let matters = flaw.origin.cause() != Cause::Inexact
                && !looks_like_padding(allocation, offset, flaw);
            let used = Use::Byte(allocation.start + offset as u64);
            matters.then(|| {
                self.blame(allocation, offset, flaw, used).unwrap_or_else(|| {
                    let (place, thread) = Default::default();
                    machine::blame(self.module, &self.conflicts, flaw.origin, used, place, thread)
                })
            })
        }))
    }

    pub fn launch(&mut self, call: &KernelCall, options: &Options) -> Result<Run<()>, LaunchError> {
        self.launch_traced(call, options).map(|(run, _)| run)
    }

    pub(crate) fn launch_traced(
        &mut self,
        call: &KernelCall,
        options: &Options,
    ) -> Result<(Run<()>, Option<Tracer>), LaunchError> {
        let kernel = self.kernel(call.kernel)?;
        self.geometry = crate::launch::check(self.module.function(kernel), call, options)?;
        let (module, geometry, arguments) = (self.module, self.geometry, call.arguments);
        let job = Job { module, kernel, geometry, shared_bytes: call.shared, arguments, options };
        Ok(machine::launch(&job, &mut self.memory, &mut self.conflicts))
    }

    pub(crate) fn kernel(&self, name: Option<&str>) -> Result<FunctionId, LaunchError> {
        if let Some(&id) = name.and_then(|name| self.module.kernels.get(name)) {
            return Ok(id);
        }
        // `sum`, `ns::sum` and `ns::sum<float>` all name `ns::sum<float>`.
        let compact = |text: &str| text.replace(' ', "");
        let is_named = |mangled: &str| {
            let (full, Some(name)) = (compact(&demangle(mangled)), name.map(compact)) else {
                return true;
            };
            let plain = full.split('<').next().unwrap_or_default();
            [&*full, plain]
                .into_iter()
                .any(|spelling| spelling == name || spelling.ends_with(&format!("::{name}")))
        };
        let all = || self.module.kernels().map(|kernel| kernel.name);
        let matching: Vec<_> = all().filter(|mangled| is_named(mangled)).collect();
        match (&matching[..], name) {
            (&[only], _) => Ok(self.module.kernels[only]),
            ([], None) => Err(LaunchError::NoKernel),
            ([], Some(name)) => Err(LaunchError::UnknownKernel {
                name: name.into(),
                kernels: all().map(demangle).collect(),
            }),
            _ => Err(LaunchError::AmbiguousKernel {
                candidates: matching.into_iter().map(String::from).collect(),
            }),
        }
    }

    /// The op and the thread that last stored a byte during the latest launch.
    pub(crate) fn last_store(
        &self,
        allocation: &Allocation,
        offset: usize,
    ) -> Option<(u32, Thread)> {
        let (stamp, site) = allocation.history.last_store(offset as u32)?;
        Some((site.pc(), self.geometry.thread(stamp.who)))
    }

    pub(crate) fn blame(
        &self,
        allocation: &Allocation,
        offset: usize,
        flaw: Flaw,
        used: Use,
    ) -> Option<Violation> {
        let (pc, thread) = self.last_store(allocation, offset)?;
        Some(machine::blame(
            self.module,
            &self.conflicts,
            flaw.origin,
            used,
            self.module.place(pc),
            thread,
        ))
    }

    fn span(
        &mut self,
        address: u64,
        bytes: u64,
    ) -> Result<(&mut Allocation, Range<usize>), MemoryError> {
        self.position(address, bytes)
            .map(|(index, range)| (&mut self.memory.allocations[index], range))
    }

    fn position(&mut self, address: u64, bytes: u64) -> Result<(usize, Range<usize>), MemoryError> {
        let variable = self.module.variables_around(address).first();
        let unused = variable.filter(|variable| {
            address.wrapping_sub(variable.start) < variable.bytes
                && variable.space != Space::Shared
                && self.memory.find(address).is_none()
        });
        let index = unused
            .map(|variable| self.memory.insert(Allocation::of(variable)))
            .or(self.memory.below(address));
        let inside = index.and_then(|index| {
            let allocation = &self.memory.allocations[index];
            let offset = address - allocation.start;
            (offset.checked_add(bytes)? <= allocation.size.into())
                .then(|| (index, offset as usize..(offset + bytes) as usize))
        });
        inside.ok_or(MemoryError::Unallocated { address, bytes })
    }
}

/// Whether a flawed byte may be the padding of a struct: a plain copy of unwritten storage that
/// follows, within 16 aligned bytes, defined bits which the same thread stored.
pub(crate) fn looks_like_padding(allocation: &Allocation, offset: usize, flaw: Flaw) -> bool {
    let writer =
        |offset: usize| allocation.history.last_store(offset as u32).map(|(stamp, _)| stamp.who);
    let is_member = |earlier: usize| {
        allocation.contents.flaw(earlier, 1).bits != 0xff && writer(earlier) == writer(offset)
    };
    flaw.origin.is_copy_of_unwritten() && (offset & !15..=offset).any(is_member)
}
