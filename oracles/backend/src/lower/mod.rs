//! The front end: from the typed tree to the IR, with every variable in a slot of its own.

mod call;
mod expr;
mod place;
mod stmt;

use rustc_hash::FxHashMap;
use warpsmith_kernel::{self as tree, Int, Program};

use crate::analysis::mark_convergent;
use crate::ir::{self, BlockId, Body, Exit, Module, Op, SignatureId, Space, Type, Value};
use place::Place;

/// The widest vector load. Objects that are large enough are aligned for it.
const PREFERRED_ALIGN: u32 = 16;

pub fn lower(program: &Program) -> Module {
    let globals = program.globals.iter().map(|global| lower_global(program, global)).collect();
    let mut module = Module { globals, ..Module::default() };
    let mut signatures = FxHashMap::default();
    for source in &program.functions {
        let mut builder = Builder {
            program,
            source,
            module: &mut module,
            signatures: &mut signatures,
            body: Body::default(),
            block: BlockId::ENTRY,
            locals: Vec::new(),
            result: None,
            break_to: None,
            continue_to: None,
        };
        let function = builder.function();
        module.functions.push(function);
    }
    mark_convergent(&mut module);
    module
}

fn lower_global(program: &Program, global: &tree::Global) -> ir::Global {
    let ir::Slot { size, align } = layout(program, &global.ty);
    ir::Global {
        name: global.name.clone(),
        space: match global.space {
            tree::Space::Device => Space::Global,
            tree::Space::Constant => Space::Const,
            tree::Space::Shared => Space::Shared,
        },
        size,
        align,
        is_read_only: global.is_read_only(),
        is_const: global.is_const,
        init: program.initial_values(global),
    }
}

fn layout(program: &Program, ty: &tree::Type) -> ir::Slot {
    let size = program.size_of(ty);
    ir::Slot { size, align: program.align_of(ty).max(PREFERRED_ALIGN.min(1 << size.ilog2())) }
}

/// The type of a value in the IR. An aggregate has none.
fn scalar_type(ty: &tree::Type) -> Type {
    match ty {
        tree::Type::Int(int) => int_type(*int),
        tree::Type::Null | tree::Type::Pointer(_) | tree::Type::FunctionPointer(_) => Type::PTR,
        _ => Type::Void,
    }
}

fn int_type(int: Int) -> Type {
    if int == Int::Bool { Type::Bool } else { Type::of_size(int.size()) }
}

/// Lowers one function.
struct Builder<'a, 'm> {
    program: &'a Program,
    source: &'a tree::Function,
    module: &'m mut Module,
    /// Those of indirect calls so far.
    signatures: &'m mut FxHashMap<&'a tree::Signature, SignatureId>,
    body: Body,
    /// Where instructions go.
    block: BlockId,
    locals: Vec<Place>,
    /// Where the caller wants a result that is too large for the `.param` space.
    result: Option<Place>,
    break_to: Option<BlockId>,
    continue_to: Option<BlockId>,
}

impl Builder<'_, '_> {
    fn function(&mut self) -> ir::Function {
        let source = self.source;
        self.body.add_block();
        self.locals = source.locals.iter().map(|local| self.temporary(&local.ty)).collect();
        let signature = self.prologue();
        self.statements(&source.body);
        if source.returns == tree::Type::Void {
            self.leave(Exit::Return(ir::Values::new()));
        }
        self.body.reorder();
        ir::Function {
            name: source.name.clone(),
            signature,
            is_kernel: source.is_kernel,
            inlining: source.inlining,
            is_convergent: false,
            body: std::mem::take(&mut self.body),
        }
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.body.append(self.block, op, ty, args)
    }

    /// Ends the current block with `exit` and goes on in `next`.
    fn end_block(&mut self, exit: Exit, next: BlockId) {
        self.body[self.block].exit = exit;
        self.block = next;
    }

    /// Ends the current block with `exit`. What follows cannot be reached.
    fn leave(&mut self, exit: Exit) {
        let unreachable = self.body.add_block();
        self.end_block(exit, unreachable);
    }

    fn fall_into(&mut self, next: BlockId) {
        self.end_block(Exit::jump(next, &[]), next);
    }

    fn new_blocks<const N: usize>(&mut self) -> [BlockId; N] {
        std::array::from_fn(|_| self.body.add_block())
    }
}
