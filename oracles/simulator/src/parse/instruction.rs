//! Instructions: the opcode's meaning says which operands to read and which ops to emit.

use super::Parser;
use super::error::{ParseErrorKind, Parsed};
use super::function::Instruction;
use super::lexer::Mark;
use super::operand::Fit;
use super::scope::Register;
use crate::code::{Action, Guard, Op, Operands};
use crate::isa::{self, Helper, Meaning, NotPtx, Type};
use crate::limits;
use crate::module::Site;
use crate::registers::Reg;

impl<'a> Parser<'a> {
    /// statement = label | [ "@" [ "!" ] predicate ] opcode operands ";"
    pub(super) fn statement(&mut self) -> Parsed {
        let mut guard = None;
        if self.lexer.eat(b'@') {
            let negated = self.lexer.eat(b'!');
            let predicate = self.destination(Type::Pred, Fit::Exact)?.first;
            let is_unobserved = std::mem::take(&mut self.body.is_unobserved);
            guard = Some(Guard { predicate, negated, is_unobserved });
        }
        let mark = self.lexer.mark();
        let word = self.lexer.word()?;
        if guard.is_none() && self.lexer.eat(b':') {
            self.body.is_unobserved = false;
            return self.label(mark, word);
        }
        let (form, meaning) = match self.forms.get(word) {
            Some(&known) => known,
            None => self.new_form(mark, word)?,
        };
        self.body.instruction =
            Instruction { line: mark.line, form, guard, has_ops: false, temporaries: 0 };
        let read = self.operands(meaning, mark);
        match read {
            Ok(()) => self.lexer.expect(b';'),
            Err(error) if error.kind == ParseErrorKind::Unsupported => {
                self.emit(Action::Unsupported);
                self.lexer.skip_past(b';')
            }
            error => error,
        }
    }

    fn new_form(&mut self, mark: Mark, opcode: &'a str) -> Parsed<(u16, Meaning)> {
        if self.module.forms.len() > limits::FORMS {
            return mark.past_limit("the number of distinct opcodes");
        }
        let meaning = match isa::decode(opcode, &mut self.module.computes) {
            Ok(meaning) => meaning,
            Err(_) if !self.is_known_version => Meaning::Unsupported,
            Err(NotPtx::Unknown) => {
                return mark.malformed(format!("`{opcode:.60}` is not a PTX instruction"));
            }
            Err(NotPtx::NoType) => {
                return mark.malformed(format!("`{opcode:.60}` names no valid type"));
            }
        };
        let form = (self.module.forms.len() as u16, meaning);
        self.module.forms.push(opcode.into());
        self.forms.insert(opcode, form);
        Ok(form)
    }

    fn operands(&mut self, meaning: Meaning, mark: Mark) -> Parsed {
        let action = match meaning {
            Meaning::Compute(compute) => return self.computation(compute),
            Meaning::Compare { test, high, join, truth } => {
                return self.comparison(test, high, join, truth);
            }
            Meaning::Carry { result, reads, carry } => return self.carry(result, reads, carry),
            Meaning::Move { ty, count } => return self.copy(ty, count),
            Meaning::Load(transfer) => return self.load(transfer),
            Meaning::Store(transfer) => return self.store(transfer),
            Meaning::Atomic(atomic) => return self.atomic(atomic),
            Meaning::Branch => self.branch()?,
            Meaning::Switch => self.switch()?,
            Meaning::Call => self.call()?,
            Meaning::Return => Action::Return,
            Meaning::Exit => Action::Exit,
            Meaning::Trap => Action::Trap,
            Meaning::Barrier(barrier) => self.barrier(barrier)?,
            Meaning::Collective { collective, synchronizes } => {
                self.collective(collective, synchronizes)?
            }
            Meaning::ActiveMask => {
                Action::ActiveMask(self.destination(Type::B32, Fit::Exact)?.first)
            }
            Meaning::Fence => self.ignoring_operands(Action::Fence)?,
            Meaning::Sleep => self.ignoring_operands(Action::Sleep)?,
            Meaning::Nothing => self.ignoring_operands(Action::Nothing)?,
            Meaning::Alloca(ty) => return self.alloca(ty),
            Meaning::StackSave(ty) => {
                return self.local_address(ty, |_, top| Ok(Action::StackSave(top)));
            }
            Meaning::StackRestore(ty) => Action::StackRestore(self.source(ty, Fit::Exact)?),
            Meaning::Unsupported => return mark.unsupported("this instruction"),
        };
        self.emit(action);
        Ok(())
    }

    fn ignoring_operands(&mut self, action: Action) -> Parsed<Action> {
        self.lexer.skip_to(b';').map(|()| action)
    }

    fn computation(&mut self, compute: u32) -> Parsed {
        let info = &self.module.computes[compute as usize];
        let (ty, folds) = (info.result, info.folds);
        let fit = if info.converts { Fit::AtLeast } else { Fit::Exact };
        let result = self.destination(ty, fit)?;
        if self.lexer.peek() == b'|' {
            return self.lexer.mark().unsupported("a second result here");
        }
        let mut sources = self.sources(compute, 0, fit)?;
        if folds && self.lexer.peek() == b',' {
            let (partial, third) = (self.temporary(ty.words())?, self.next_source(ty)?);
            self.compute(compute, partial, sources);
            sources[..2].copy_from_slice(&[partial, third]);
        }
        self.compute(compute, result.first, sources);
        self.extend(result, ty);
        Ok(())
    }

    /// Reads the sources of a computation, all but the last `implicit`.
    #[inline]
    fn sources(&mut self, compute: u32, implicit: usize, fit: Fit) -> Parsed<[Reg; 4]> {
        let mut sources = [Reg::CARRY; 4];
        let written = self.module.computes[compute as usize].sources.len() - implicit;
        for (index, source) in sources[..written].iter_mut().enumerate() {
            self.lexer.expect(b',')?;
            *source = self.source(self.module.computes[compute as usize].sources[index], fit)?;
        }
        Ok(sources)
    }

    /// Fills the high word of a 64-bit register that has received a narrower result.
    pub(super) fn extend(&mut self, register: Register, ty: Type) {
        if !register.ty.is_wide() || ty.is_wide() {
            return;
        }
        let high = register.first.plus(1);
        if ty.is_signed() {
            let sources = [register.first, self.body.word(31), self.body.word(1)];
            self.helper(Helper::ExtractSigned, high, &sources);
        } else {
            self.helper(Helper::Copy, high, &[Reg::ZERO]);
        }
    }

    fn carry(&mut self, compute: u32, reads: bool, carry: Option<u32>) -> Parsed {
        let result =
            self.destination(self.module.computes[compute as usize].result, Fit::Exact)?.first;
        let sources = self.sources(compute, reads.into(), Fit::Exact)?;
        let Some(carry) = carry else {
            self.compute(compute, result, sources);
            return Ok(());
        };
        let flag = self.temporary(1)?;
        self.compute(carry, flag, sources);
        self.compute(compute, result, sources);
        self.helper(Helper::Copy, Reg::CARRY, &[flag]);
        Ok(())
    }

    /// `setp p[|q], a, b[, c]` and `set d, a, b[, c]`
    fn comparison(
        &mut self,
        test: u32,
        high: Option<u32>,
        join: Option<Helper>,
        truth: Option<(Type, u32)>,
    ) -> Parsed {
        let result = self.destination(truth.map_or(Type::Pred, |(ty, _)| ty), Fit::Exact)?.first;
        let second = self.second_result()?;
        let sources = self.sources(test, 0, Fit::Exact)?;
        if second.is_none() && join.is_none() && truth.is_none() {
            self.compute(test, result, sources);
            return Ok(());
        }

        let (p, q) = (self.temporary(1)?, self.temporary(1)?);
        self.compute(test, p, sources);
        match high {
            Some(high) => self.compute(high, q, sources),
            None => self.helper(Helper::Not, q, &[p]),
        }
        if let Some(join) = join {
            let other = self.next_source(Type::Pred)?;
            self.helper(join, p, &[p, other]);
            self.helper(join, q, &[q, other]);
        }
        if let Some((_, truth)) = truth {
            let (truth, half) = (self.body.word(truth), self.body.word(16));
            self.helper(Helper::Select, p, &[truth, Reg::ZERO, p]);
            if high.is_some() {
                self.helper(Helper::Select, q, &[truth, Reg::ZERO, q]);
                self.helper(Helper::Insert, p, &[q, p, half, half]);
            }
        }
        // The result that is also the guard has to come last.
        let mut copies = [(result, p), (second.unwrap_or(Reg::SINK), q)];
        if self.body.instruction.guard.is_some_and(|guard| guard.predicate == result) {
            copies.reverse();
        }
        for (target, source) in copies {
            self.helper(Helper::Copy, target, &[source]);
        }
        Ok(())
    }

    /// [ "|" predicate ]
    pub(super) fn second_result(&mut self) -> Parsed<Option<Reg>> {
        self.lexer
            .eat(b'|')
            .then(|| Ok(self.destination(Type::Pred, Fit::Exact)?.first))
            .transpose()
    }

    /// `alloca pointer, size[, alignment]`
    fn alloca(&mut self, ty: Type) -> Parsed {
        self.local_address(ty, |parser, address| {
            let (size, mark) = (parser.next_source(ty)?, parser.lexer.mark());
            let align = if parser.lexer.eat(b',') { parser.lexer.count()?.max(8) } else { 8 };
            if !align.is_power_of_two() {
                return mark.malformed("an alignment is a power of two");
            }
            let wide = parser.temporary(2)?;
            parser.helper(
                Helper::Join,
                wide,
                &[size, if ty.is_wide() { size.plus(1) } else { Reg::ZERO }],
            );
            Ok(Action::Alloca { address, size: wide, align })
        })
    }

    /// An instruction whose action puts a 32-bit local address into the row that it is given.
    fn local_address(
        &mut self,
        ty: Type,
        action: impl FnOnce(&mut Self, Reg) -> Parsed<Action>,
    ) -> Parsed {
        let result = self.destination(ty, Fit::Exact)?;
        let action = action(self, result.first)?;
        self.emit(action);
        self.extend(result, Type::U32);
        Ok(())
    }

    pub(super) fn temporary(&mut self, words: u32) -> Parsed<Reg> {
        let first = Reg::TEMPORARIES.plus(self.body.instruction.temporaries);
        self.body.instruction.temporaries += words;
        if first.0 + words > Reg::DECLARED.0 {
            return self.lexer.mark().unsupported("this many computed operands");
        }
        Ok(first)
    }

    #[inline]
    pub(super) fn helper(&mut self, helper: Helper, result: Reg, sources: &[Reg]) {
        let sources = std::array::from_fn(|index| sources.get(index).copied().unwrap_or_default());
        self.compute(helper as u32, result, sources);
    }

    #[inline]
    fn compute(&mut self, compute: u32, result: Reg, sources: [Reg; 4]) {
        self.emit(Action::Compute(compute, Operands { result, sources }));
    }

    #[inline]
    pub(super) fn emit(&mut self, action: Action) {
        let Instruction { line, form, guard, ref mut has_ops, .. } = self.body.instruction;
        let counts = !std::mem::replace(has_ops, true);
        self.module.code.push(Op {
            action,
            guard,
            form,
            counts,
            plain_run: 0,
            ordinal: self.body.steps,
        });
        self.body.steps += u32::from(counts);
        self.module.sites.push(Site { line, location: self.body.location });
    }
}
