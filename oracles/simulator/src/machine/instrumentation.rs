//! The functions that instrumented code calls to say what PTX does not show.
//!
//! | Function | Does |
//! |---|---|
//! | `__warpsmith_local_NAME(bytes, alignment)` | Makes a local variable with bounds of its own |
//! | `__warpsmith_begin(address)` | Starts its scope, in which it is not yet written |
//! | `__warpsmith_end(address)` | Ends its scope |
//! | `__warpsmith_access(address, bytes, site)` | Adds to the run's log |
//! | `__warpsmith_broken_RULE(flag)` | Reports that a precondition is broken, if the flag says so |
//!
//! All arguments have 64 bits, and addresses are generic.

use super::frame::Object;
use super::resolve::{Region, Request};
use super::sanitizer::Handler;
use super::{Core, Running};
use crate::address::Space;
use crate::code::Signature;
use crate::flaw::Origin;
use crate::lanes::{Mask, first, lanes};
use crate::limits;
use crate::module::{FunctionId, LocalKind};
use crate::registers::Shadow;
use crate::report::{Fault, LoggedAccess, MemoryAccess};

const LOCAL: &str = "__warpsmith_local_";

#[derive(Clone, Copy)]
pub enum Hook {
    Local,
    Begin,
    End,
    Access,
    Sanitizer(Handler),
}

impl Hook {
    pub fn named(name: &str, signature: &Signature) -> Option<Self> {
        let (hook, parameters, results) = match name {
            "__warpsmith_begin" => (Self::Begin, 1, 0),
            "__warpsmith_end" => (Self::End, 1, 0),
            "__warpsmith_access" => (Self::Access, 3, 0),
            _ if name.starts_with(LOCAL) => (Self::Local, 2, 1),
            _ => {
                Handler::named(name).map(|(it, parameters)| (Self::Sanitizer(it), parameters, 0))?
            }
        };
        let mut spans = signature.parameters.iter().chain(&signature.results);
        let fits = (signature.parameters.len(), signature.results.len()) == (parameters, results)
            && spans.all(|span| span.bytes == Some(8));
        fits.then_some(hook)
    }
}

impl Core<'_, '_> {
    pub(super) fn call_hook(
        &mut self,
        hook: Hook,
        callee: FunctionId,
        passed: &Signature,
        mask: Mask,
    ) -> Running {
        let argument = |core: &Self, index: usize, lane| {
            core.registers().value(passed.parameters[index].first, true, lane)
        };
        let leading = argument(self, 0, first(mask));
        match hook {
            Hook::Sanitizer(handler) => self.sanitize(handler, passed, mask)?,
            Hook::Local => {
                let align = argument(self, 1, first(mask)).clamp(1, 1 << 12).next_power_of_two();
                let object = Object {
                    start: 0,
                    bytes: leading as u32,
                    first: self.extra_rows(self.frame, leading)?,
                    kind: LocalKind::Local,
                    lanes: mask,
                    local: None,
                    maker: Some(callee),
                };
                let start = self.place_object(self.frame, object, align as u32)?;
                let (result, high) = (passed.results[0].first, Space::Local.window() >> 32);
                self.registers_mut().fill(result, mask, start);
                self.registers_mut().fill(result.plus(1), mask, high as u32);
            }
            Hook::Begin | Hook::End => self.set_scope(leading, mask, matches!(hook, Hook::Begin)),
            Hook::Access if self.grid.accesses.len() >= limits::LOGGED_ACCESSES => {
                return Err(self.past_limit("logged accesses"));
            }
            Hook::Access => {
                for lane in lanes(mask) {
                    let [address, bytes, site] = [0, 1, 2].map(|index| argument(self, index, lane));
                    let (space, thread) = (Space::of(address), self.thread(lane));
                    let (bytes, site) = (bytes as u32, site as u32);
                    let is_unwritten = space == Space::Local && self.is_unwritten(address, lane);
                    self.grid.accesses.push(LoggedAccess {
                        address,
                        space,
                        bytes,
                        is_unwritten,
                        site,
                        thread,
                    });
                }
            }
        }
        Ok(())
    }

    fn is_unwritten(&mut self, address: u64, lane: usize) -> bool {
        let Ok(Some(region @ Region::Stack(_, object))) = self.region_at(address, lane) else {
            return false;
        };
        let flaw = self.byte(region, address as u32 - object.start, lane).1;
        flaw.bits != 0 && flaw.origin == Origin::UNWRITTEN
    }

    fn set_scope(&mut self, address: u64, mask: Mask, begins: bool) {
        let frame = &mut self.grid.frames[self.frame];
        let mut objects = frame.objects.iter_mut().filter(|object| object.maker.is_some());
        let Some(object) = objects.find(|object| object.start == address as u32) else { return };
        if !begins {
            object.lanes &= !mask;
            return;
        }
        object.lanes |= mask;
        let unwritten = Shadow::whole(Origin::UNWRITTEN);
        for word in 0..object.bytes.div_ceil(4) {
            frame.registers.set_shadow(object.first.plus(word), mask, &unwritten);
        }
    }

    pub(super) fn variable_name(&self, object: &Object) -> Option<&str> {
        self.grid.job.module.function(object.maker?).name.strip_prefix(LOCAL)
    }

    /// The fault, if an address that leads nowhere lies in a variable that was there once.
    pub(super) fn use_after_scope(
        &self,
        request: Request,
        written: u64,
        lane: usize,
    ) -> Option<Fault> {
        let generic = written.wrapping_add(request.space.window());
        let offset =
            |object: &Object| generic.wrapping_sub(Space::Local.window() + u64::from(object.start));
        let mut objects = self.grid.frames.chain(self.frame).flat_map(|(_, frame)| &frame.objects);
        let object = objects.find(|object| offset(object) < object.bytes.into())?;
        let name = format!("`{}`", self.variable_name(object)?);
        let object = Some((name, object.bytes.into(), offset(object) as i64));
        Some(Fault::UseAfterScope {
            access: MemoryAccess { object, ..self.describe(request, written, lane) },
        })
    }
}
