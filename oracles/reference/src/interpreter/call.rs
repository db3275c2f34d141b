//! Variables, calls and returns.

use std::mem::take;
use std::rc::Rc;

use warpsmith_kernel::{Expr, FunctionId, LocalId, Pos, Type};

use super::machine::Frame;
use super::{Interpreter, Value};
use crate::memory::{Object, Place, Private};
use crate::{Fault, Mask, Reason};

/// CUDA's limit on one thread's local memory.
const MAX_PRIVATE_BYTES: u32 = 512 << 10;

/// The variables that were alive at some point.
pub(super) struct Scope(usize);

/// A pointer to `function`. Null is zero.
pub fn function_pointer(function: FunctionId) -> u64 {
    u64::from(function.0) + 1
}

impl Interpreter<'_> {
    pub(super) fn call(&mut self, pos: Pos, callee: &Expr, arguments: &[Expr]) -> Value {
        let targets = self.scalar(callee);
        let arguments = self.unordered_values(arguments);
        self.machine
            .violate(targets.offenders(&0.into(), |a, b| a == b), pos, |_| Fault::NullPointer);
        let (callers, mut result) = (self.active(), None);
        targets.for_each_group(&callers, |target, &group| {
            self.machine.resume(group);
            let id = FunctionId(target as u32 - 1);
            let function = &self.program[id];
            let scope = self.scope();
            self.enter(id, &arguments);
            self.block(&function.body);
            if function.returns != Type::Void {
                self.machine.violate_all(function.end, Fault::MissingReturn);
            }
            self.end_scope(scope);
            if let Some(Frame { result: Some(value), .. }) = self.machine.state.frames.pop() {
                value.merge_into(&mut result, &group, self.machine.width);
            }
        });
        self.machine.resume(callers);
        result.unwrap_or_else(Value::nothing)
    }

    pub fn enter(&mut self, id: FunctionId, arguments: &[Value]) {
        let frame = Frame {
            function: id,
            slots: Vec::new(),
            returned: Mask::NONE,
            result: None,
            jumping: Vec::new(),
        };
        self.machine.state.frames.push(frame);
        for (local, argument) in self.program[id].local_ids().zip(arguments) {
            let place = self.create(local);
            self.store(&place, &self.program[id][local].ty, argument, Pos::default());
        }
    }

    pub(super) fn leave(&mut self, value: Option<&Expr>) {
        let value = value.map(|value| self.value(value));
        let (leaving, width) = (take(&mut self.machine.state.active), self.machine.width);
        let frame = self.machine.frame();
        frame.returned |= leaving;
        if let Some(value) = value {
            value.merge_into(&mut frame.result, &leaving, width);
        }
    }

    pub(super) fn declare(&mut self, local: LocalId, init: Option<&Expr>) {
        let place = self.create(local);
        if let Some(init) = init {
            self.initialize(&place, init);
        }
    }

    fn create(&mut self, local: LocalId) -> Place {
        let slot = self.scope().0 as u32;
        let frame = self.machine.frame();
        let function = &self.program[frame.function];
        frame.slots.resize(function.locals.len(), 0);
        frame.slots[local.index()] = slot;
        self.allocate(&function[local].ty, function[local].align)
    }

    /// Makes an uninitialized object that lives until the current scope ends.
    pub(super) fn allocate(&mut self, ty: &Type, align: Option<u32>) -> Place {
        let machine = &mut *self.machine;
        let below = machine.state.memory.privates.last().map_or(0, |last| last.stack_end);
        let mut size = self.program.size_of(ty);
        if below + size > MAX_PRIVATE_BYTES {
            machine.give_up(Reason::OutOfMemory);
            size = 0;
        }
        machine.spend((size / 8).into());
        machine.last_serial += 1;
        let mut object = Private::new(machine.last_serial, below, size, machine.state.active);
        object.align = align.unwrap_or_else(|| self.program.align_of(ty));
        object.is_scalar = match ty {
            Type::Int(int) => int.is_standard(),
            _ => matches!(ty, Type::Pointer(_) | Type::FunctionPointer(_)),
        };
        let privates = &mut machine.state.memory.privates;
        privates.push(Rc::new(object));
        Place::start_of(Object::Private(privates.len() as u32 - 1))
    }

    pub(super) fn scope(&self) -> Scope {
        Scope(self.machine.state.memory.privates.len())
    }

    pub(super) fn end_scope(&mut self, scope: Scope) {
        self.machine.state.memory.privates.truncate(scope.0);
    }
}
