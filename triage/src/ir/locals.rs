//! What is known of a function's local variables and pointers before it runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{Function, Instruction, value};

pub struct Locals<'a> {
    variables: FxHashMap<&'a str, Variable>,
    /// With typed pointers, a marker of a lifetime names a cast of its variable.
    casts: FxHashMap<&'a str, &'a str>,
    /// Of values, and of what variables hold. `None` stands for more than one, or an unknown one.
    origins: FxHashMap<&'a str, Option<Origin>>,
}

#[derive(Clone, Copy)]
struct Variable {
    is_scalar: bool,
    /// Whether it is only ever loaded and stored by its name.
    is_direct: bool,
    /// Whether its scope may start without its being given a value.
    starts_unwritten: bool,
}

/// What a pointer is based on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Parameter(usize),
    Global,
}

impl<'a> Locals<'a> {
    pub fn of(function: &Function<'a>) -> Self {
        let instructions: Vec<_> = function.instructions().collect();
        let (variables, casts, origins) = Default::default();
        let mut locals = Self { variables, casts, origins };
        let mut unwritten = FxHashSet::default();
        for (index, instruction) in instructions.iter().enumerate() {
            locals.note(instruction, instructions.get(index + 1), &mut unwritten);
        }
        let parameters = function.parameters().into_iter().enumerate();
        locals
            .origins
            .extend(parameters.map(|(index, it)| (value(it), Some(Origin::Parameter(index)))));
        // An origin only ever changes from nothing to one, and from one to unknown.
        while instructions.iter().filter(|instruction| locals.trace(instruction)).count() > 0 {}
        locals
    }

    /// Whether the variable needs bounds and a lifetime. The rest are cheaper left as they are.
    pub fn needs_allocation(&self, name: &str) -> bool {
        self.variables
            .get(name)
            .is_some_and(|it| !it.is_scalar || !it.is_direct || it.starts_unwritten)
    }

    pub fn is_scalar(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|it| it.is_scalar)
    }

    pub fn is_direct(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|it| it.is_scalar && it.is_direct)
    }

    /// The variable whose lifetime `instruction` starts or ends, and whether it starts it.
    pub fn lifetime(&self, instruction: &Instruction<'a>) -> Option<(&'a str, bool)> {
        let pointer = value(instruction.call_of("llvm.lifetime.")?.pop()?);
        Some((
            self.casts.get(pointer).unwrap_or(&pointer),
            instruction.rest.contains("lifetime.start"),
        ))
    }

    pub fn origin(&self, operand: &str) -> Option<Origin> {
        self.origin_so_far(operand).flatten()
    }

    fn origin_so_far(&self, operand: &str) -> Option<Option<Origin>> {
        match value(operand) {
            name if self.variables.contains_key(name) => Some(None),
            name if name.starts_with('%') => self.origins.get(name).copied(),
            constant => Some(constant.contains('@').then_some(Origin::Global)),
        }
    }

    /// `unwritten` are the variables whose scope has started in this block, with no store since.
    fn note(
        &mut self,
        instruction: &Instruction<'a>,
        next: Option<&Instruction>,
        unwritten: &mut FxHashSet<&'a str>,
    ) {
        if let (Some(name), "alloca") = (instruction.result, instruction.opcode) {
            // An array whose length is not a constant has that length before its alignment.
            if let [ty, align, ..] = instruction.operands()[..]
                && align.starts_with("align ")
            {
                let is_scalar = ty.ends_with('*') || !ty.starts_with(['[', '{', '%', '<']);
                self.variables
                    .insert(name, Variable { is_scalar, is_direct: true, starts_unwritten: false });
            }
        } else if let Some((name, starts)) = self.lifetime(instruction) {
            unwritten.extend(starts.then_some(name));
        } else if let (Some(cast), "bitcast") = (instruction.result, instruction.opcode)
            && next.is_some_and(|next| next.call_of("llvm.lifetime.").is_some())
        {
            self.casts.extend(
                instruction
                    .names()
                    .find(|name| self.variables.contains_key(name))
                    .map(|name| (cast, name)),
            );
        } else if matches!(instruction.opcode, "br" | "switch")
            && !instruction.rest.contains("!nosanitize")
        {
            unwritten.drain().for_each(|name| self.update(name, |it| it.starts_unwritten = true));
        } else if let Some(access) = instruction.access() {
            let name = value(access.pointer);
            if unwritten.remove(name) && access.stored.is_none() {
                self.update(name, |it| it.starts_unwritten = true);
            }
            self.update(access.stored.unwrap_or_default(), |it| it.is_direct = false);
        } else {
            instruction.names().for_each(|name| self.update(name, |it| it.is_direct = false));
        }
    }

    fn update(&mut self, name: &str, change: impl FnOnce(&mut Variable)) {
        self.variables.get_mut(name).map(change);
    }

    /// Passes an origin on through one instruction, and says whether that changed anything.
    fn trace(&mut self, instruction: &Instruction<'a>) -> bool {
        let (name, origin) = match (instruction.access(), instruction.result) {
            (Some(access), None) if self.is_direct(value(access.pointer)) => {
                (value(access.pointer), self.origin_so_far(access.stored.unwrap_or_default()))
            }
            (Some(access), Some(result)) if self.is_direct(value(access.pointer)) => {
                (result, self.origins.get(value(access.pointer)).copied())
            }
            (_, Some(result)) if instruction.opcode == "getelementptr" => (
                result,
                instruction.operands().get(1).and_then(|pointer| self.origin_so_far(pointer)),
            ),
            (_, Some(result)) if instruction.opcode == "bitcast" => (
                result,
                instruction.rest.rsplit_once(" to ").and_then(|(from, _)| self.origin_so_far(from)),
            ),
            (_, Some(result)) if !self.variables.contains_key(result) => (result, Some(None)),
            _ => return false,
        };
        let (Some(origin), old) = (origin, self.origins.get(name).copied()) else { return false };
        let new = origin.filter(|_| old.is_none_or(|old| old == origin));
        self.origins.insert(name, new) != Some(new)
    }
}
