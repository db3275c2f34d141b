//! Calls, returns and exits.

use super::frame::{FrameId, Object};
use super::warp::{State, Strand};
use super::{Core, Running};
use crate::code::{Action, Call, Callee, Signature, Span, Targets};
use crate::lanes::{ALL, Mask, WARP, first};
use crate::limits;
use crate::module::{FunctionId, demangle};
use crate::registers::{Reg, Word};
use crate::report::{Fault, Use};

impl Core<'_, '_> {
    pub(super) fn enter_kernel(&mut self) -> Running {
        let (kernel, mask) = (self.grid.job.kernel, self.warp.live);
        let frame = self.new_frame(kernel, mask, None)?;
        self.warp.add(Strand { frame, depth: 0, pc: self.pc, mask, state: State::Ready });
        Ok(())
    }

    pub(super) fn call(&mut self, call: &Call, strand: Strand, is_spent: bool) -> Running {
        let (pointer, targets) = match &call.callee {
            &Callee::Direct(callee) => return self.enter(callee, call, strand, is_spent),
            Callee::Indirect(pointer, targets) => (*pointer, targets),
        };
        self.observe(pointer, 64, strand.mask, Use::Branch)?;
        let module = self.grid.job.module;
        for (address, mask) in self.groups(pointer, true, strand.mask) {
            let Some(callee) = module.function_at(address) else {
                return Err(self.fault(first(mask), Fault::NotAFunction { address }));
            };
            let function = module.function(callee);
            let fault = match targets {
                Targets::Prototype(prototype) if !fits(prototype, &function.signature) => {
                    Fault::SignatureMismatch { callee: demangle(&function.name) }
                }
                Targets::Listed(listed) if !listed.contains(&callee) => {
                    Fault::UnlistedTarget { callee: demangle(&function.name) }
                }
                _ => {
                    self.enter(callee, call, Strand { mask, ..strand }, is_spent)?;
                    continue;
                }
            };
            return Err(self.fault(first(mask), fault));
        }
        Ok(())
    }

    fn enter(
        &mut self,
        callee: FunctionId,
        call: &Call,
        strand: Strand,
        is_spent: bool,
    ) -> Running {
        let (function, mask) = (self.grid.job.module.function(callee), strand.mask);
        if function.is_undeclared {
            return Err(self.external(callee));
        } else if function.is_kernel {
            return Err(self.fault(first(mask), Fault::NotAFunction { address: callee.address() }));
        } else if !fits(&call.passed, &function.signature) {
            return Err(self.fault(
                first(mask),
                Fault::SignatureMismatch { callee: demangle(&function.name) },
            ));
        } else if function.code.is_empty() {
            self.call_runtime(callee, &call.passed, mask)?;
            self.queue(strand, self.pc + 1, mask, State::Ready);
            return Ok(());
        } else if strand.depth == limits::CALL_DEPTH {
            return Err(self.past_limit("the depth of calls"));
        }

        let frame = self.new_frame(callee, mask, Some((self.frame, self.pc)))?;
        for (index, parameter) in function.signature.parameters.iter().enumerate() {
            let argument = call.passed.parameters.get(index);
            match (argument, parameter.words()) {
                (Some(argument), Some(words)) => {
                    self.pass((self.frame, argument.first), (frame, parameter.first), words, mask)
                }
                _ => self.pass_variadic(frame, argument, mask)?,
            }
        }
        let callee = Strand { frame, depth: strand.depth + 1, ..strand };
        self.queue(
            callee,
            function.code.start,
            mask,
            if is_spent { State::Parked } else { State::Ready },
        );
        Ok(())
    }

    fn pass_variadic(&mut self, frame: FrameId, argument: Option<&Span>, mask: Mask) -> Running {
        let locals = &self.grid.job.module.function(self.grid.frames[frame].function).locals;
        let Some((index, local)) = (0..).zip(locals).find(|(_, local)| local.bytes.is_none())
        else {
            return Ok(());
        };
        let bytes = argument.and_then(|argument| argument.bytes).unwrap_or(0);
        let first = self.extra_rows(frame, bytes.into())?;
        let object = Object {
            start: 0,
            bytes,
            first,
            kind: local.kind,
            lanes: ALL,
            local: Some(index),
            maker: None,
        };
        self.place_variable(frame, object, local.align, local.address)?;
        if let Some(argument) = argument {
            self.pass((self.frame, argument.first), (frame, first), bytes.div_ceil(4), mask);
        }
        Ok(())
    }

    fn pass(&mut self, from: (FrameId, Reg), to: (FrameId, Reg), words: u32, mask: Mask) {
        if self.traced_lane(mask).is_some() {
            self.trace_copy(from, to, words);
        }
        let [source, target] = self.grid.frames.pair(from.0, to.0);
        let word = &mut Word::new([0; WARP]);
        for index in 0..words {
            source.registers.read(from.1.plus(index), mask, word);
            target.registers.put(to.1.plus(index), mask, word);
        }
    }

    /// `ret`
    pub(super) fn leave(&mut self, strand: Strand) -> Running {
        let (module, frame) = (self.grid.job.module, &self.grid.frames[self.frame]);
        let Some((caller, pc)) = frame.caller else { return self.exit(strand.mask) };
        let Action::Call(call) = &module.code[pc as usize].action else {
            unreachable!("frames are made by calls")
        };
        for (result, receiver) in
            module.function(frame.function).signature.results.iter().zip(&call.passed.results)
        {
            self.pass(
                (self.frame, result.first),
                (caller, receiver.first),
                result.words().unwrap_or(0),
                strand.mask,
            );
        }
        self.grid.frames.leave(self.frame, strand.mask);
        self.queue(
            Strand { frame: caller, depth: strand.depth - 1, ..strand },
            pc + 1,
            strand.mask,
            State::Ready,
        );
        Ok(())
    }

    pub(super) fn exit(&mut self, mask: Mask) -> Running {
        let mut next = Some(self.frame);
        while let Some(frame) = next {
            next = self.grid.frames[frame].caller.map(|(caller, _)| caller);
            self.grid.frames.leave(frame, mask);
        }
        self.warp.live &= !mask;
        self.settle_collectives()
    }
}

/// Whether a call of this shape suits a function. Sizes are compared in words, because a narrow
/// value travels in a whole register however it is declared. A result may be ignored.
fn fits(call: &Signature, function: &Signature) -> bool {
    let same = |(passed, taken): (&Span, &Span)| match (passed.words(), taken.words()) {
        (Some(passed), Some(taken)) => passed == taken,
        // A literal has two words to give.
        (None, Some(taken)) => taken <= 2,
        (_, None) => true,
    };
    let is_variadic = function.parameters.last().is_some_and(|last| last.bytes.is_none());
    let missing = function.parameters.len().checked_sub(call.parameters.len());
    missing.is_some_and(|missing| missing <= is_variadic.into())
        && call.parameters.iter().zip(&function.parameters).all(same)
        && (call.results.is_empty() || call.results.len() == function.results.len())
        && call.results.iter().zip(&function.results).all(same)
}
