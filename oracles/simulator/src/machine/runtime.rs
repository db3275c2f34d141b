//! The functions that the driver provides: `vprintf`, `__assertfail`, `malloc` and `free`.

use std::collections::BTreeSet;

use super::instrumentation::Hook;
use super::resolve::{Located, Request};
use super::{Core, Running, Stop};
use crate::address::{HEAP, RESERVED_ADDRESSES, Space, place};
use crate::code::{Action, Callee, Signature};
use crate::flaw::Cause;
use crate::lanes::{Mask, lanes};
use crate::limits;
use crate::memory::{Allocation, Contents, Label, Memory};
use crate::module::{FunctionId, demangle};
use crate::report::{Fault, Reason, Use};

#[derive(Clone, Copy)]
enum Service {
    Print,
    AssertFail,
    Malloc,
    Free,
}

impl Service {
    /// The service, and how many parameters it takes.
    fn named(name: &str) -> Option<(Self, usize)> {
        Some(match name {
            "vprintf" => (Self::Print, 2),
            "__assertfail" => (Self::AssertFail, 5),
            "malloc" => (Self::Malloc, 1),
            "free" => (Self::Free, 1),
            _ => return None,
        })
    }
}

/// Addresses are never used twice in a launch, so that a stale pointer is always caught.
pub struct Heap {
    next: u64,
    bytes: u64,
}

impl Heap {
    pub fn of(memory: &Memory) -> Self {
        let blocks =
            memory.allocations.iter().filter(|allocation| matches!(allocation.label, Label::Heap));
        blocks.fold(Self { next: HEAP, bytes: 0 }, |heap, block| Self {
            next: block.start + u64::from(block.size),
            bytes: heap.bytes + u64::from(block.size),
        })
    }
}

impl Core<'_, '_> {
    /// Calls a function that the module only declares.
    pub(super) fn call_runtime(
        &mut self,
        callee: FunctionId,
        passed: &Signature,
        mask: Mask,
    ) -> Running {
        let function = self.grid.job.module.function(callee);
        if let Some(hook) = Hook::named(&function.name, passed) {
            return self.call_hook(hook, callee, passed, mask);
        }
        let service = Service::named(&function.name)
            .filter(|&(_, parameters)| parameters == passed.parameters.len());
        let Some((service, _)) = service else { return Err(self.external(callee)) };
        for lane in lanes(mask) {
            let mut arguments = [0; 5];
            for ((argument, span), parameter) in
                arguments.iter_mut().zip(&passed.parameters).zip(&function.signature.parameters)
            {
                let bits = parameter.bytes.unwrap_or(0).clamp(1, 8) * 8;
                self.observe(span.first, bits, 1 << lane, Use::Argument)?;
                *argument = self.registers().value(span.first, bits > 32, lane);
            }
            let [a, b, c, ..] = arguments;
            let result = match service {
                Service::Print => self.print(a, b, lane)? as u64,
                Service::Malloc => self.malloc(a),
                Service::Free => self.free(a, lane).map(|()| 0)?,
                Service::AssertFail => {
                    let mut text = |address| {
                        Ok::<_, Box<Stop>>(
                            String::from_utf8_lossy(&self.read_string(
                                address,
                                usize::MAX,
                                lane,
                            )?)
                            .into_owned(),
                        )
                    };
                    let fault = Fault::AssertionFailed {
                        condition: text(a)?,
                        file: text(b)?,
                        line: c as u32,
                    };
                    return Err(self.fault(lane, fault));
                }
            };
            if let Some(span) = passed.results.first() {
                for word in 0..span.words().unwrap_or(0).min(2) {
                    self.registers_mut().write_lane(
                        span.first.plus(word),
                        lane,
                        (result >> (32 * word)) as u32,
                    );
                }
            }
        }
        Ok(())
    }

    pub(super) fn external(&self, callee: FunctionId) -> Box<Stop> {
        let module = self.grid.job.module;
        let called = module.code.iter().filter_map(|op| match &op.action {
            Action::Call(call) if let Callee::Direct(id) = call.callee => Some(module.function(id)),
            _ => None,
        });
        let missing = called.filter(|function| {
            function.code.is_empty()
                && Service::named(&function.name).is_none()
                && Hook::named(&function.name, &function.signature).is_none()
        });
        let mut others: BTreeSet<_> = missing.map(|function| demangle(&function.name)).collect();
        let name = demangle(&module.function(callee).name);
        others.remove(&name);
        let others = others.into_iter().collect();
        Box::new(Stop::Inconclusive(Reason::External { name, others, place: self.place() }))
    }

    fn malloc(&mut self, bytes: u64) -> u64 {
        /// What each block costs at least, so that the limit also bounds their number.
        const OVERHEAD: u64 = 64;
        let heap = &mut self.grid.heap;
        if bytes.saturating_add(heap.bytes + OVERHEAD) > limits::HEAP_BYTES
            || heap.next + 2 * limits::HEAP_BYTES > RESERVED_ADDRESSES.end
        {
            return 0;
        }
        heap.bytes += bytes + OVERHEAD;
        let start = place(&mut heap.next, bytes, 16);
        let block =
            Allocation::new(start, Space::Global, Label::Heap, Contents::unwritten(bytes as usize));
        self.grid.memory.insert(Allocation { is_new: true, ..block });
        self.grid.changed = true;
        start
    }

    fn free(&mut self, address: u64, lane: usize) -> Running {
        if address == 0 {
            return Ok(());
        }
        let memory = &mut *self.grid.memory;
        let block = memory.below(address).map(|index| &mut memory.allocations[index]);
        let Some(block) = block.filter(|block| {
            block.start == address && matches!(block.label, Label::Heap) && !block.is_freed
        }) else {
            return Err(self.fault(lane, Fault::BadFree { address }));
        };
        block.save();
        (block.is_freed, block.contents, block.history) =
            (true, Contents::default(), Default::default());
        self.grid.heap.bytes -= u64::from(block.size);
        Ok(())
    }

    /// Reads a little-endian number at a generic address, as an argument of a runtime call.
    pub(super) fn read_number(&mut self, address: u64, bytes: u32, lane: usize) -> Running<u64> {
        let mut number = 0;
        for index in 0..bytes {
            let address = address.wrapping_add(index.into());
            let Located { region, start, .. } = self.locate(
                Request { space: Space::Generic, bytes: 1, is_write: false },
                address,
                lane,
            )?;
            let (byte, flaw) = self.byte(region, (address - start) as u32, lane);
            // Printing an approximation decides nothing.
            if flaw.origin.cause() != Cause::Inexact {
                self.observe_flaw(flaw, lane, Use::Argument)?;
            }
            number |= u64::from(byte) << (8 * index);
        }
        Ok(number)
    }

    pub(super) fn read_string(
        &mut self,
        address: u64,
        limit: usize,
        lane: usize,
    ) -> Running<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < limit {
            match self.read_number(address.wrapping_add(text.len() as u64), 1, lane)? {
                0 => break,
                byte => text.push(byte as u8),
            }
        }
        Ok(text)
    }
}
