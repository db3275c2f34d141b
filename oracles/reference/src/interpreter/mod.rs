//! Walks the tree.
//!
//! Nothing here returns an error. A thread that breaks a rule leaves the mask, and the walk goes
//! on with the others, or quickly to its end with none.

mod access;
mod arithmetic;
mod call;
mod encoding;
mod expr;
mod intrinsic;
mod machine;
mod pointer;
mod sequence;
mod stmt;
mod threads;
mod value;

use std::rc::Rc;

use warpsmith_kernel::{Address, FunctionId, GlobalId, Pos, Program, Space, Type};

pub use call::function_pointer;
pub use machine::{Machine, State};
use value::Value;

use crate::arguments::Argument;
use crate::lanes::{Lanes, Mask, Offenders};
use crate::memory::{Common, Object, Region, Word};
use crate::{Fault, Observer, Reason};

/// How deeply nodes may nest, through all calls. It fits a thread's default stack of 2 MiB.
const MAX_DEPTH: u32 = 700;
const MAX_GLOBAL_BYTES: u64 = 256 << 20;

pub struct Interpreter<'a> {
    program: &'a Program,
    pub machine: &'a mut Machine,
    observer: Option<&'a mut dyn Observer>,
    depth: u32,
}

/// Collects the threads that break a rule in one step, with the fault of the first.
#[derive(Default)]
struct Culprits {
    lanes: Offenders,
    first: Option<Fault>,
}

impl Culprits {
    #[inline]
    fn extend(&mut self, lane: usize, fault: Option<Fault>) {
        fault.into_iter().for_each(|fault| self.add(lane, fault));
    }

    #[cold]
    fn add(&mut self, lane: usize, fault: Fault) {
        self.lanes.get_or_insert_default().insert(lane);
        self.first.get_or_insert(fault);
    }

    #[inline]
    fn stop(self, machine: &mut Machine, pos: Pos) {
        machine.violate(self.lanes, pos, |_| self.first.expect("each culprit has a fault"));
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(
        program: &'a Program,
        machine: &'a mut Machine,
        observer: Option<&'a mut dyn Observer>,
    ) -> Self {
        Self { program, machine, observer, depth: 0 }
    }

    /// Readies a block's threads to run the first statement of `kernel`.
    pub fn start_block(&mut self, block: u64, kernel: FunctionId, arguments: &[Argument]) {
        let (program, machine) = (self.program, &mut *self.machine);
        machine.block = block as u32;
        let state = &mut machine.state;
        (state.active, state.alive, state.phase) = (machine.threads, machine.threads, 0);
        state.frames.clear();
        state.memory.privates.clear();
        let globals = state.memory.commons[machine.argument_count..].iter_mut();
        for (object, global) in globals.zip(&program.globals) {
            if global.space == Space::Shared {
                *object = Rc::new(Common::of_global(program, global, |_| 0));
            }
        }
        machine.spend(1);
        let arguments = arguments.iter().zip(program[kernel].parameters());
        let values: Vec<Value> =
            arguments.map(|(each, local)| self.argument(each, &local.ty)).collect();
        self.enter(kernel, &values);
    }

    fn argument(&mut self, argument: &Argument, ty: &Type) -> Value {
        let bytes = match *argument {
            Argument::Bytes(ref bytes) => bytes,
            Argument::Pointer { buffer, offset } => {
                let (object, memory) = (Object::Common(buffer as u32), &self.machine.state.memory);
                let start = self.machine.regions.pointer_to(memory.region(
                    object,
                    0,
                    memory.size_of(object),
                ));
                return Value::Scalar((start + u64::from(offset)).into());
            }
        };
        // It is read as from memory, so that all its bits are checked.
        let words: Vec<Word> =
            bytes.chunks(8).map(|word| Word::defined(Word::little_endian(word).into())).collect();
        let temporaries = self.scope();
        let place = self.allocate(&Type::array(ty.clone(), 1), None);
        self.write_words(&place, bytes.len() as u32, &words);
        let value = self.load(&place, ty, Pos::default());
        self.end_scope(temporaries);
        value
    }

    /// Globals are created when first used, because a program may grow while it runs.
    fn global(&mut self, id: GlobalId) -> Object {
        let (program, first) = (self.program, self.machine.argument_count);
        let created = self.machine.state.memory.commons.len() - first;
        if id.index() >= created {
            let bytes: u64 =
                program.globals.iter().map(|each| u64::from(program.size_of(&each.ty))).sum();
            if bytes > MAX_GLOBAL_BYTES {
                self.machine.give_up(Reason::OutOfMemory);
            } else {
                let Machine { state, regions, .. } = &mut *self.machine;
                let mut pointer = |Address { global, offset, bounds }: &Address| {
                    let object = Object::Common(first as u32 + global.0);
                    let region = Region {
                        object,
                        serial: 0,
                        start: bounds.start,
                        size: bounds.len() as u32,
                    };
                    regions.pointer_to(region) + u64::from(offset - bounds.start)
                };
                let create = |global| Rc::new(Common::of_global(program, global, &mut pointer));
                state.memory.commons.extend(program.globals[created..].iter().map(create));
            }
        }
        Object::Common((first + id.index()) as u32)
    }

    fn active(&self) -> Mask {
        self.machine.state.active
    }

    /// Takes one step into a node, unless no thread is there to take it.
    #[inline]
    fn step<T>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.machine.spend(1);
        if self.depth == MAX_DEPTH {
            self.machine.give_up(Reason::TooDeep);
        }
        if self.machine.state.active.is_empty() {
            return None;
        }
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        Some(result)
    }

    /// Computes a value for each active thread in turn, and stops those for which that fails.
    #[inline]
    fn each_lane(
        &mut self,
        pos: Pos,
        mut compute: impl FnMut(&Machine, usize) -> Result<u64, Fault>,
    ) -> Lanes {
        let mut culprits = Culprits::default();
        let values = Lanes::from_fn(self.machine.width, &self.machine.state.active, |lane| {
            compute(self.machine, lane).map_err(|fault| culprits.add(lane, fault)).unwrap_or(0)
        });
        culprits.stop(self.machine, pos);
        values
    }

    /// Like [`Self::each_lane`] over some operands, but only once if all threads agree on them.
    #[inline]
    fn each_tuple<const N: usize>(
        &mut self,
        pos: Pos,
        operands: [&Lanes; N],
        compute: impl Fn(&Machine, [u64; N]) -> Result<u64, Fault>,
    ) -> Lanes {
        let (active, of) = (self.active(), |lane| operands.map(|operand| operand.get(lane)));
        let is_agreed = operands.iter().all(|operand| operand.common(&active).is_some());
        let Some(first) = active.first().filter(|_| is_agreed) else {
            return self.each_lane(pos, |machine, lane| compute(machine, of(lane)));
        };
        let value = compute(self.machine, of(first));
        if let Err(fault) = value {
            self.machine.violate_all(pos, fault);
        }
        value.unwrap_or(0).into()
    }
}
