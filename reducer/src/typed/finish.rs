//! From a draft to a case that is well typed, defined and fully specified.

use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_kernel::{
    Block, Case, ExprKind, Function, FunctionId, GlobalId, LocalId, Program, StmtKind, Struct,
    StructId, Type, parse,
};
use warpsmith_reference::{Outcome, run_with};

use super::data::object_type;
use super::draft::{Argument, Draft, Item, built_in_like};
use super::mend::mend;
use super::visit::{each_expr_mut, map_types};
use super::{names, size};
use crate::count_tokens;
use crate::search::{Candidate, Size};

impl Draft {
    pub fn candidate(&self) -> Option<Candidate<Case>> {
        self.candidate_below(Size { threads: u64::MAX, ..Size::default() })
    }

    pub fn candidate_below(&self, limit: Size) -> Option<Candidate<Case>> {
        let (program, kernel) = self.compact()?;
        if count_open_ended(&program) > self.rules.open_ended {
            return None;
        }
        let print = |program: &Program| {
            let source = program.to_string();
            ((self.threads(), count_tokens(&source)) <= (limit.threads, limit.tokens))
                .then_some(source)
        };
        let mut source = print(&program)?;
        let parsed = parse(&source).ok().or_else(|| {
            source = print(&mend(&program)?)?;
            parse(&source).ok()
        })?;
        let launch = self.launch(program[kernel].name.clone())?;
        let mut candidate = size::measure(Case { program: parsed, launch }, &source);
        if candidate.size >= limit {
            return None;
        }
        let Case { program, launch } = &mut candidate.subject;
        let Outcome::Finished(results) =
            run_with(program, launch, self.rules.max_steps, None).ok()?
        else {
            return None;
        };
        results.write_expectations(launch);
        if count_unspecified(&candidate.subject) > self.rules.unspecified {
            return None;
        }
        if let Some(watched) = self.watched {
            let watched = self.argument_number(watched)?;
            for (number, arg) in candidate.subject.launch.args.iter_mut().enumerate() {
                match arg {
                    Arg::Buffer(buffer) if number != watched => buffer.expect.clear(),
                    Arg::Buffer(buffer) if buffer.expect.is_empty() => return None,
                    _ => {}
                }
            }
        }
        Some(candidate)
    }

    /// The program without what is unreachable, and its kernel.
    fn compact(&self) -> Option<(Program, FunctionId)> {
        let (mut structs, mut globals, mut functions) = (Vec::new(), Vec::new(), Vec::new());
        for item in self.reachable() {
            match item {
                Item::Struct(id) => structs.push(id),
                Item::Global(id) => globals.push(id),
                Item::Function(id) => functions.push(id),
                Item::Parameter(_) | Item::Stmt(_) => {}
            }
        }
        structs.sort();
        functions.sort_by_key(|&id| (self.program[id].end, id));
        let mut program = Program {
            structs: structs.iter().map(|&id| self.definition(id)).collect::<Option<_>>()?,
            globals: globals.iter().map(|&id| self.program[id].clone()).collect(),
            functions: functions.iter().map(|&id| self.function(id)).collect::<Option<_>>()?,
        };
        each_expr_mut(&mut program, &mut |expr| match &mut expr.kind {
            ExprKind::Global(id) => *id = GlobalId(place_in(&globals, id)),
            ExprKind::Function(id) => *id = FunctionId(place_in(&functions, id)),
            ExprKind::Member(_, id, _) => *id = StructId(place_in(&structs, id)),
            _ => {}
        });
        if structs.last().is_some_and(|last| last.index() >= structs.len()) {
            map_types(&mut program, &|ty| match ty {
                Type::Struct(id) => Some(Type::Struct(StructId(place_in(&structs, id)))),
                _ => None,
            });
        }
        let kernel = FunctionId(place_in(&functions, &self.kernel));
        if self.rules.renames {
            names::canonicalize(&mut program, kernel);
        }
        Some((program, kernel))
    }

    fn definition(&self, id: StructId) -> Option<Struct> {
        let definition = &self.program[id];
        match definition.form.is_built_in && *definition != self.old_types[id] {
            true => built_in_like(definition),
            false => Some(definition.clone()),
        }
    }

    /// A function with its parameters first, and no locals but those that it declares.
    fn function(&self, id: FunctionId) -> Option<Function> {
        let old = &self.program[id];
        let mut locals = self.parameters[id.index()].clone();
        let (parameter_count, mut body) = (locals.len(), old.body.clone());
        let mut are_declared = true;
        for stmt in &mut body {
            stmt.walk_mut(&mut |stmt| {
                if let StmtKind::Declare(local, _) = &mut stmt.kind {
                    locals.push(*local);
                    *local = LocalId(locals.len() as u32 - 1);
                }
            });
            stmt.walk_exprs_mut(&mut |expr| {
                if let ExprKind::Local(local) = &mut expr.kind {
                    *local = LocalId(place_in(&locals, local));
                    are_declared &= local.index() < locals.len();
                }
            });
        }
        let locals = locals.into_iter().map(|local| old[local].clone()).collect();
        let (name, returns) = (old.name.clone(), old.returns.clone());
        are_declared.then_some(Function { name, returns, locals, parameter_count, body, ..*old })
    }

    fn launch(&self, kernel: String) -> Option<Launch> {
        let arg = |id: &LocalId| match &*self.arguments[id] {
            Argument { value: Arg::Pointer { arg, offset }, .. } => {
                let arg = self.argument_number(LocalId(*arg as u32))?;
                Some(Arg::Pointer { arg, offset: *offset })
            }
            argument => Some(self.converted(argument, &self.program[self.kernel][*id].ty)),
        };
        let args = self.parameters[self.kernel.index()].iter().map(arg).collect::<Option<_>>()?;
        let Self { grid, block, shared, .. } = *self;
        Some(Launch { kernel: Some(kernel), grid, block, shared, args })
    }

    fn argument_number(&self, parameter: LocalId) -> Option<usize> {
        self.parameters[self.kernel.index()].iter().position(|&id| id == parameter)
    }
}

/// The elements that may hold anything although they are no padding.
pub fn count_unspecified(Case { program, launch }: &Case) -> usize {
    let kernel = &program[program.kernel(launch.kernel.as_deref()).expect("the launch has run")];
    let mut count = 0;
    for (number, buffer) in launch.buffers().filter(|each| each.1.expect.contains(&Expected::Any)) {
        let bits = program.value_bits(object_type(&kernel.locals[number].ty), false);
        let size = buffer.element.size();
        let is_value =
            |at: usize| (at * size..).take(size).all(|byte| bits[byte % bits.len()] == u8::MAX);
        let open = buffer.expect.iter().enumerate().filter(|each| *each.1 == Expected::Any);
        count += open.filter(|each| is_value(each.0)).count();
    }
    count
}

/// A missing `return` on a path that never runs is harmless, but it would be the first thing that
/// the reader of a report blames.
pub fn count_open_ended(program: &Program) -> usize {
    fn returns(block: &Block) -> bool {
        block.iter().any(|stmt| match stmt.kind {
            StmtKind::If(..) | StmtKind::Block(_) => stmt.blocks().all(returns),
            _ => matches!(stmt.kind, StmtKind::Return(_)),
        })
    }
    program
        .functions
        .iter()
        .filter(|each| each.returns != Type::Void && !returns(&each.body))
        .count()
}

/// The new number of `id`, or one past the end if it has none.
fn place_in<T: PartialEq>(ids: &[T], id: &T) -> u32 {
    ids.iter().position(|other| other == id).unwrap_or(ids.len()) as u32
}
