//! The loop that executes ops.

use super::warp::{State, Strand};
use super::{Core, Running, Stop};
use crate::code::{Action, Guard, Op};
use crate::flaw::{Cause, Origin};
use crate::isa::Compute;
use crate::lanes::{Mask, WARP, first, mask_where, vectorized};
use crate::registers::{Reg, Registers, Shadow};
use crate::report::{Fault, Reason, Use};

/// How many runs of ops are remembered as having had their opcodes marked as executed.
pub const MARKED_RUNS: usize = 128;

/// Returns how many of the ops were run before one met a flaw. It is a function of its own so that
/// its few variables stay in registers.
#[inline(never)]
fn run_computes(computes: &[Compute], ops: &[Op], registers: &mut Registers, mask: Mask) -> usize {
    let is_blocked = |op: &Op| match &op.action {
        Action::Compute(compute, operands) => {
            computes[*compute as usize].run(registers, operands, mask, mask).is_none()
        }
        _ => true,
    };
    ops.iter().position(is_blocked).unwrap_or(ops.len())
}

impl Core<'_, '_> {
    /// Runs a strand until it splits, waits, calls, returns, or reaches the op `meeting`.
    #[inline(always)]
    pub(super) fn run_strand(&mut self, strand: Strand, meeting: u32, steps: &mut u32) -> Running {
        let module = self.grid.job.module;
        let Strand { mask, mut pc, .. } = strand;
        self.frame = strand.frame;
        let traced = self.traced_lane(mask);
        while pc < meeting {
            if traced.is_none() {
                pc = self.run_arithmetic(pc, meeting, mask, steps);
                if pc == meeting {
                    break;
                }
            }
            let op = &module.code[pc as usize];
            self.pc = pc;
            *steps += u32::from(op.counts);
            self.grid.executed[usize::from(op.form)] = true;
            let on = match op.guard {
                None => mask,
                Some(guard) => self.guarded(op, guard, mask)?,
            };
            if let Some(lane) = traced {
                self.trace_start(op, lane, on);
            }
            pc += 1;
            match op.action {
                _ if on == 0 => continue,
                Action::Branch(target) => {
                    let is_spent = target < pc && *steps >= self.fuel;
                    if on != mask || is_spent {
                        self.queue(strand, pc, mask & !on, State::Ready);
                        self.queue(
                            strand,
                            target,
                            on,
                            if is_spent { State::Parked } else { State::Ready },
                        );
                        return Ok(());
                    }
                    pc = target;
                }
                Action::Compute(compute, ref operands) => {
                    self.compute(&module.computes[compute as usize], operands, on)
                }
                Action::Load(ref access) => self.load(access, on)?,
                Action::Store(ref access) => self.store(access, on)?,
                _ => {
                    if !self.execute(op, Strand { mask: on, ..strand }, *steps >= self.fuel)? {
                        self.queue(strand, pc, mask & !on, State::Ready);
                        return Ok(());
                    }
                }
            }
            if let Some(lane) = traced {
                self.trace_finish(op, lane, on);
            }
        }
        self.queue(strand, pc, mask, State::Ready);
        Ok(())
    }

    /// The hot loop: runs plain computations, and returns the first op that is anything else.
    #[inline(always)]
    fn run_arithmetic(&mut self, start: u32, meeting: u32, mask: Mask, steps: &mut u32) -> u32 {
        let module = self.grid.job.module;
        let ops = &module.code[start as usize..];
        let length = u32::from(ops[0].plain_run).min(meeting - start);
        if length == 0 {
            return start;
        }
        let (registers, ops) =
            (&mut self.grid.frames[self.frame].registers, &ops[..length as usize]);
        let done = run_computes(&module.computes, ops, registers, mask);
        *steps += module.code[start as usize + done].ordinal - ops[0].ordinal;
        let slot = &mut self.grid.marked_runs[start as usize % MARKED_RUNS];
        if std::mem::replace(slot, (start, done as u32)) != (start, done as u32) {
            ops[..done].iter().for_each(|op| self.grid.executed[usize::from(op.form)] = true);
        }
        start + done as u32
    }

    /// The lanes for which a guard holds.
    #[inline(always)]
    fn guarded(&mut self, op: &Op, guard: Guard, mask: Mask) -> Running<Mask> {
        let on = mask
            & (self.registers().truth(guard.predicate) ^ u32::from(guard.negated).wrapping_neg());
        if self.registers().flawed(guard.predicate) & mask == 0 || guard.is_unobserved {
            return Ok(on);
        }
        match op.action {
            Action::Compute(compute, ref operands) => {
                Ok(self.compute_under_flawed_guard(compute, operands, guard, mask, on))
            }
            _ => self.observe(guard.predicate, 1, mask, Use::Branch).map(|()| on),
        }
    }

    /// The less common ops. Returns whether the lanes go on to the next op; if not, they have been
    /// queued wherever they belong.
    fn execute(&mut self, op: &Op, strand: Strand, is_spent: bool) -> Running<bool> {
        let mask = strand.mask;
        match op.action {
            Action::Switch(index, ref targets) => {
                return self.switch(strand, index, targets, is_spent).map(|()| false);
            }
            Action::Call(ref call) => return self.call(call, strand, is_spent).map(|()| false),
            Action::Return => return self.leave(strand).map(|()| false),
            Action::Exit => return self.exit(mask).map(|()| false),
            Action::Barrier(ref barrier) => return self.arrive(barrier, strand).map(|()| false),
            Action::Collective(ref collective) => return self.join(collective, strand),
            Action::Atomic(ref atomic) => self.atomic(atomic, mask)?,
            Action::ActiveMask(result) => self.registers_mut().fill(result, mask, mask),
            Action::Fence => self.fence(mask)?,
            Action::Sleep => self.poll(),
            Action::Clock(result) => self.read_clock(result, mask),
            Action::Alloca { address, size, align } => self.alloca(address, size, align, mask)?,
            Action::StackSave(result) => self.save_stack(result, mask),
            Action::StackRestore(top) => self.restore_stack(top, mask)?,
            Action::Nothing => {}
            Action::Trap => return Err(self.fault(first(mask), Fault::Trap)),
            Action::Unsupported => {
                let opcode = self.grid.job.module.forms[usize::from(op.form)].to_string();
                return Err(Box::new(Stop::Inconclusive(Reason::Unsupported {
                    opcode,
                    place: self.place(),
                })));
            }
            Action::Compute(..) | Action::Load(_) | Action::Store(_) | Action::Branch(_) => {
                unreachable!("the strand's loop runs these")
            }
        }
        Ok(true)
    }

    fn switch(&mut self, strand: Strand, index: Reg, targets: &[u32], is_spent: bool) -> Running {
        self.observe(index, 32, strand.mask, Use::Branch)?;
        for (index, mask) in self.groups(index, false, strand.mask) {
            let Some(&target) = targets.get(index as usize) else {
                let fault = Fault::BadBranchIndex { index: index as u32, targets: targets.len() };
                return Err(self.fault(first(mask), fault));
            };
            self.queue(
                strand,
                target,
                mask,
                if is_spent && target <= self.pc { State::Parked } else { State::Ready },
            );
        }
        Ok(())
    }

    /// The distinct values of a register, each with the lanes that hold it.
    pub(super) fn groups(
        &self,
        reg: Reg,
        wide: bool,
        mut mask: Mask,
    ) -> impl Iterator<Item = (u64, Mask)> + use<> {
        let low = *self.registers().values(reg);
        let high = if wide { *self.registers().values(reg.plus(1)) } else { [0; WARP] };
        std::iter::from_fn(move || {
            let leader = (mask != 0).then(|| first(mask))?;
            let group = mask
                & vectorized!(mask_where(
                    |lane| (low[lane] == low[leader]) & (high[lane] == high[leader])
                ));
            mask &= !group;
            Some((u64::from(high[leader]) << 32 | u64::from(low[leader]), group))
        })
    }

    /// Time is counted in instructions, so that it is the same in every run and always moves on.
    fn read_clock(&mut self, result: Reg, mask: Mask) {
        self.grid.changed = true;
        self.grid.clock = self.grid.statistics.warp_instructions.max(self.grid.clock + 64);
        let (time, inexact) =
            (self.grid.clock, Shadow::whole(Origin::new(Cause::Inexact, self.pc)));
        for (word, value) in [time as u32, (time >> 32) as u32].into_iter().enumerate() {
            self.registers_mut().fill(result.plus(word as u32), mask, value);
            self.registers_mut().set_shadow(result.plus(word as u32), mask, &inexact);
        }
    }
}
