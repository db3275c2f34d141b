//! Functions: their heads, blocks, labels and line information.

use rustc_hash::FxHashMap;

use super::declaration::Stacked;
use super::error::Parsed;
use super::lexer::Mark;
use super::scope::Symbol;
use super::shape::Context;
use super::{Parser, undeclared};
use crate::address::Space;
use crate::code::{Action, Guard, Signature, Special, Targets};
use crate::isa::Exactness;
use crate::limits;
use crate::module::{Function, FunctionId, Local, Location};
use crate::registers::Reg;

/// The function that is being read.
#[derive(Default)]
pub struct Body<'a> {
    pub function: Function,
    pub stacked: Vec<Stacked<'a>>,
    /// The rows of each constant, by its value and whether it has 64 bits.
    constants: FxHashMap<(u64, bool), Reg>,
    pub jumps: Vec<Jump<'a>>,
    pub branch_targets: Vec<Vec<(Mark, &'a str)>>,
    pub call_targets: Vec<Targets>,
    pub has_vector_registers: bool,
    /// The instructions so far.
    pub steps: u32,
    /// The latest `.loc`.
    pub location: Option<u32>,
    /// Whether the pragma for an unobserved branch waits for its branch.
    pub is_unobserved: bool,
    pub instruction: Instruction,
}

/// The instruction that is being read.
#[derive(Default)]
pub struct Instruction {
    pub line: u32,
    pub form: u16,
    pub guard: Option<Guard>,
    pub has_ops: bool,
    pub temporaries: u32,
}

/// A use of a label, which is filled in when the label's block ends.
pub struct Jump<'a> {
    pub mark: Mark,
    pub label: &'a str,
    pub op: usize,
    /// Which of the targets of a `brx.idx`.
    pub case: usize,
}

impl Body<'_> {
    pub fn rows(&mut self, count: u32) -> Reg {
        self.function.rows += count;
        Reg(self.function.rows - count)
    }

    pub fn constant(&mut self, value: u64, wide: bool) -> Reg {
        let function = &mut self.function;
        *self.constants.entry((value, wide)).or_insert_with(|| {
            let first = Reg(function.rows);
            function.constants.push((first, value as u32));
            function.constants.extend(wide.then_some((first.plus(1), (value >> 32) as u32)));
            function.rows += 1 + u32::from(wide);
            first
        })
    }

    pub fn word(&mut self, value: u32) -> Reg {
        self.constant(value.into(), false)
    }

    pub fn special(&mut self, special: Special) -> Reg {
        let known = self.function.specials.iter().find(|&&(_, other)| other == special);
        known.map(|&(reg, _)| reg).unwrap_or_else(|| {
            let reg = self.rows(1);
            self.function.specials.push((reg, special));
            reg
        })
    }

    pub fn address_of(&mut self, stacked: usize) -> Reg {
        let address = self.stacked[stacked].address.unwrap_or_else(|| self.rows(2));
        *self.stacked[stacked].address.insert(address)
    }
}

impl<'a> Parser<'a> {
    /// function = [ parameters ] name [ parameters ] { tuning } ( block | ";" )
    pub(super) fn function(&mut self, is_kernel: bool) -> Parsed {
        if self.lexer.eat_text(".attribute") {
            self.attribute()?;
        }
        self.body = Body::default();
        self.body.function = Function { is_kernel, rows: Reg::DECLARED.0, ..Function::default() };
        self.body.function.constants.push((Reg::ZERO, 0));
        self.body.constants.reserve(64);

        // The name belongs to the outer scope, yet stands between lists that belong to the inner.
        let mut ahead = self.lexer.clone();
        if ahead.peek() == b'(' {
            ahead.skip_past(b')')?;
        }
        let (mark, name) = (ahead.mark(), ahead.name()?);
        let id = self.function_id(mark, name)?;

        self.scopes.enter();
        let context = if is_kernel { Context::KernelParameter } else { Context::Parameter };
        self.body.function.signature = self.signature(context)?;
        self.body.function.name = name.into();
        self.tuning()?;
        let is_defined = !self.module.function(id).code.is_empty();
        if self.lexer.peek() == b'{' {
            if is_defined {
                return mark.malformed(format!("`{name}` is defined twice"));
            }
            self.definition(mark)?;
            self.module.kernels.extend(is_kernel.then(|| (name.into(), id)));
        } else if !self.lexer.eat(b';') && self.lexer.peek() != b'.' {
            return self.lexer.expected("`{` or `;`");
        }
        self.scopes.leave();
        if !is_defined {
            self.module.functions[id.0 as usize] = std::mem::take(&mut self.body.function);
        }
        Ok(())
    }

    fn function_id(&mut self, mark: Mark, name: &'a str) -> Parsed<FunctionId> {
        if let Some(Symbol::Function(id)) = self.scopes.innermost(name) {
            return Ok(id);
        } else if let Some((call, _)) = self.undeclared.get(name) {
            return call.malformed(format!("`{name}` is called before it is declared"));
        }
        let id = FunctionId(self.module.functions.len() as u32);
        self.module.functions.push(Function::default());
        self.declare(mark, name, Symbol::Function(id)).map(|()| id)
    }

    /// signature = [ parameters ] name [ parameters ]
    fn signature(&mut self, context: Context) -> Parsed<Signature> {
        let list = |parser: &mut Self, context| match parser.lexer.peek() {
            b'(' => parser.parenthesized(|parser| parser.parameter(context)),
            _ => Ok(Vec::new()),
        };
        let results = list(self, Context::Result)?;
        let mark = self.lexer.mark();
        self.lexer.name()?;
        let parameters = list(self, context)?;
        if parameters.iter().rev().skip(1).any(|span| span.bytes.is_none()) {
            return mark.malformed("only the last parameter may be an array without a size");
        }
        Ok(Signature { parameters, results })
    }

    /// tuning = { "." name [ number { "," number } ] }
    fn tuning(&mut self) -> Parsed {
        loop {
            let (mark, mut ahead) = (self.lexer.mark(), self.lexer.clone());
            let directive = match ahead.directive() {
                None
                | Some(
                    "visible" | "weak" | "extern" | "entry" | "func" | "global" | "const"
                    | "shared",
                ) => {
                    return Ok(());
                }
                Some(directive) => directive,
            };
            self.lexer = ahead;
            let mut numbers = Vec::new();
            if directive == "pragma" {
                self.annotation(directive, mark)?;
            } else if self.lexer.peek().is_ascii_digit() {
                self.separated(|parser| parser.lexer.count().map(|number| numbers.push(number)))?;
            }
            let shape: [u32; 3] =
                std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1));
            match directive {
                "maxntid" => {
                    self.body.function.max_threads =
                        Some(shape.map(u64::from).into_iter().fold(1, u64::saturating_mul));
                }
                "reqntid" => self.body.function.required_block = Some(shape),
                _ => {}
            }
        }
    }

    fn definition(&mut self, name: Mark) -> Parsed {
        let start = self.module.code.len() as u32;
        self.block()?;
        if let Some(jump) = self.body.jumps.first() {
            return undeclared(jump.mark, jump.label);
        }
        // Running off the end returns.
        self.body.instruction = Instruction {
            line: self.body.instruction.line,
            has_ops: true,
            ..Instruction::default()
        };
        self.emit(Action::Return);
        let mut run = 0u8;
        for op in self.module.code[start as usize..].iter_mut().rev() {
            let is_plain = matches!((&op.action, op.guard), (&Action::Compute(index, _), None) if self.module.computes[index as usize].exactness == Exactness::Always);
            run = if is_plain { run.saturating_add(1) } else { 0 };
            op.plain_run = run;
        }

        let Body { function, stacked, .. } = &mut self.body;
        function.code = start..self.module.code.len() as u32;
        let addressed =
            stacked.iter().filter_map(|&Stacked { name, kind, span, align, address }| {
                Some(Local {
                    address: address?,
                    name: name.into(),
                    kind,
                    first: span.first,
                    bytes: span.bytes,
                    align,
                })
            });
        function.locals = addressed.collect();
        if function.rows > limits::FRAME_WORDS {
            return name.past_limit("the registers and local memory of a function");
        }
        Ok(())
    }

    /// block = "{" { block | declaration | label | instruction } "}"
    fn block(&mut self) -> Parsed {
        let opening = self.lexer.mark();
        if self.scopes.depth() > limits::NESTING {
            return opening.past_limit("nesting");
        }
        self.lexer.expect(b'{')?;
        self.scopes.enter();
        let outer_jumps = self.body.jumps.len();
        loop {
            match self.lexer.peek() {
                b'}' => break,
                b'{' => self.block()?,
                b'.' => self.declaration()?,
                b';' => self.lexer.expect(b';')?,
                0 if self.lexer.at_end() => return opening.malformed("this `{` is never closed"),
                _ => self.statement()?,
            }
        }
        self.body.instruction.line = self.lexer.mark().line;
        self.resolve_jumps(outer_jumps);
        self.scopes.leave();
        self.lexer.expect(b'}')
    }

    fn resolve_jumps(&mut self, start: usize) {
        let resolved = self.body.jumps.extract_if(start.., |jump| {
            let Some(Symbol::Label(pc)) = self.scopes.innermost(jump.label) else { return false };
            match &mut self.module.code[jump.op].action {
                Action::Branch(target) => *target = pc,
                Action::Switch(_, targets) => targets[jump.case] = pc,
                _ => unreachable!("only branches use labels"),
            }
            true
        });
        resolved.for_each(drop);
    }

    fn declaration(&mut self) -> Parsed {
        let mark = self.lexer.mark();
        let external = self.lexer.eat_text(".extern");
        match self.lexer.directive().unwrap_or_default() {
            "loc" => self.location(),
            "reg" => self.registers(),
            "param" => self.locals(Space::Param),
            "local" => self.locals(Space::Local),
            "shared" => self.variables(Space::Shared, external),
            "global" => self.variables(Space::Global, external),
            "const" => self.variables(Space::Const, external),
            directive => self.annotation(directive, mark),
        }
    }

    /// location = position [ "," "function_name" name [ "+" number ] "," "inlined_at" position ]
    fn location(&mut self) -> Parsed {
        let position = self.position()?;
        let mut inlined_at = None;
        while self.lexer.eat(b',') {
            if self.lexer.name()? == "inlined_at" {
                let outer = self.position()?;
                let known = self.locations.get(&outer).copied();
                inlined_at = Some(known.unwrap_or_else(|| self.add_location(outer, None)));
            } else {
                self.lexer.directive().map_or_else(|| self.lexer.name(), Ok)?;
                if self.lexer.eat(b'+') {
                    self.lexer.count()?;
                }
            }
        }
        self.body.location = Some(self.add_location(position, inlined_at));
        Ok(())
    }

    fn position(&mut self) -> Parsed<[u32; 3]> {
        Ok([self.lexer.count()?, self.lexer.count()?, self.lexer.count()?])
    }

    fn add_location(&mut self, position: [u32; 3], inlined_at: Option<u32>) -> u32 {
        let ([file, line, column], index) = (position, self.module.locations.len() as u32);
        self.module.locations.push(Location { file, line, column, inlined_at });
        self.locations.insert(position, index);
        index
    }

    /// label = name ":" [ ".branchtargets" names | ".calltargets" names | ".callprototype" signature ]
    pub(super) fn label(&mut self, mark: Mark, name: &'a str) -> Parsed {
        let symbol = if self.lexer.eat_text(".branchtargets") {
            let mut labels = Vec::new();
            self.separated(|parser| {
                labels.push((parser.lexer.mark(), parser.lexer.name()?));
                Ok(())
            })?;
            self.body.branch_targets.push(labels);
            Symbol::BranchTargets(self.body.branch_targets.len() - 1)
        } else if let Some(targets) = self.call_targets()? {
            self.body.call_targets.push(targets);
            Symbol::CallTargets(self.body.call_targets.len() - 1)
        } else {
            return self.declare(mark, name, Symbol::Label(self.module.code.len() as u32));
        };
        self.lexer.expect(b';')?;
        self.declare(mark, name, symbol)
    }

    fn call_targets(&mut self) -> Parsed<Option<Targets>> {
        if self.lexer.eat_text(".calltargets") {
            let mut functions = Vec::new();
            self.separated(|parser| parser.function_name().map(|id| functions.push(id)))?;
            return Ok(Some(Targets::Listed(functions)));
        }
        if !self.lexer.eat_text(".callprototype") {
            return Ok(None);
        }
        // Only the sizes count, so the rows are given back.
        let rows = self.body.function.rows;
        self.scopes.enter();
        let signature = self.signature(Context::Parameter)?;
        self.scopes.leave();
        self.body.function.rows = rows;
        self.tuning().map(|()| Some(Targets::Prototype(signature)))
    }
}
