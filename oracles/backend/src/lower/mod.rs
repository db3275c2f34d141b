//! The front end: from the typed tree to the IR, with every variable in a slot of its own.

mod access;
mod arithmetic;
mod call;
mod copy;
mod expr;
mod intrinsic;
mod place;
mod stmt;
mod wide;

use rustc_hash::FxHashMap;
use warpsmith_kernel::{self as tree, Int, Program};

use crate::analysis::mark_convergent;
use crate::ir::{
    self, Binary, BlockId, Body, Compare, Exit, Module, Op, SignatureId, Space, Type, Value,
};
use place::Place;

/// The widest vector load. Objects that are large enough are aligned for it.
const PREFERRED_ALIGN: u32 = 16;

pub fn lower(program: &Program) -> Module {
    let globals = program.globals.iter().map(|global| lower_global(program, global)).collect();
    let mut unit = Unit { module: Module { globals, ..Module::default() }, ..Unit::default() };
    program.functions.iter().for_each(|source| unit.add_function(program, source));
    if unit.calls_division {
        unit.add_division();
    }
    mark_convergent(&mut unit.module);
    unit.module
}

fn lower_global(program: &Program, global: &tree::Global) -> ir::Global {
    let ir::Slot { size, align } = layout(program, &global.ty, global.align);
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

/// For an object that may be declared with `alignas(asked)`.
fn layout(program: &Program, ty: &tree::Type, asked: Option<u32>) -> ir::Slot {
    let (size, needed) = (program.size_of(ty), asked.unwrap_or_else(|| program.align_of(ty)));
    ir::Slot { size, align: needed.max(PREFERRED_ALIGN.min(1 << size.ilog2())) }
}

/// The type of a value in the IR. An aggregate has none, and an `__int128` is two values.
fn word_type(ty: &tree::Type) -> Type {
    match ty {
        tree::Type::Int(Int::Bool) => Type::Bool,
        tree::Type::Int(Int::Field(field)) => Type::of_size(field.unit.max(4).into()),
        tree::Type::Int(int) => Type::of_size(int.size()),
        tree::Type::Float(float) => Type::of_size(float.size()),
        tree::Type::Null | tree::Type::Pointer(_) | tree::Type::FunctionPointer(_) => Type::PTR,
        _ => Type::Void,
    }
}

fn is_signed(ty: &tree::Type) -> bool {
    match ty {
        tree::Type::Int(int) => int.is_signed(),
        tree::Type::Wide(wide) => wide.is_signed,
        _ => false,
    }
}

/// The value of an expression that is no aggregate.
#[derive(Clone, Copy)]
enum Scalar {
    Word(Value),
    /// The low and the high half of an `__int128`.
    Wide([Value; 2]),
}

impl Scalar {
    fn new(values: &[Value]) -> Self {
        match *values {
            [word] => Self::Word(word),
            [low, high] => Self::Wide([low, high]),
            _ => unreachable!("it is a scalar"),
        }
    }

    fn values(&self) -> &[Value] {
        match self {
            Self::Word(word) => std::slice::from_ref(word),
            Self::Wide(halves) => halves,
        }
    }

    /// The value itself, or its low half.
    fn word(self) -> Value {
        self.values()[0]
    }
}

impl From<Value> for Scalar {
    fn from(word: Value) -> Self {
        Self::Word(word)
    }
}

/// The module that is being built.
#[derive(Default)]
struct Unit<'a> {
    module: Module,
    /// Those of indirect calls so far.
    signatures: FxHashMap<&'a tree::Signature, SignatureId>,
    calls_division: bool,
}

impl<'a> Unit<'a> {
    fn add_function(&mut self, program: &'a Program, source: &'a tree::Function) {
        let builder = Builder {
            program,
            source,
            unit: self,
            body: Body::default(),
            block: BlockId::ENTRY,
            locals: Vec::new(),
            result: None,
            break_to: None,
            continue_to: None,
            labels: FxHashMap::default(),
        };
        let function = builder.function();
        self.module.functions.push(function);
    }
}

/// Lowers one function.
struct Builder<'a, 'u> {
    program: &'a Program,
    source: &'a tree::Function,
    unit: &'u mut Unit<'a>,
    body: Body,
    /// Where instructions go.
    block: BlockId,
    locals: Vec<Place>,
    /// Where the caller wants a result that is too large for the `.param` space.
    result: Option<Place>,
    break_to: Option<BlockId>,
    continue_to: Option<BlockId>,
    labels: FxHashMap<&'a str, BlockId>,
}

impl Builder<'_, '_> {
    fn function(mut self) -> ir::Function {
        let source = self.source;
        self.body.add_block();
        self.locals = source.locals.iter().map(|local| self.slot(&local.ty, local.align)).collect();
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
            body: self.body,
        }
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.body.append(self.block, op, ty, args)
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.body[a].ty, &[a, b])
    }

    /// `a op constant`
    fn binary_with(&mut self, op: Binary, a: Value, constant: impl Into<u64>) -> Value {
        let [a, b] = self.body.operands_with(op, a, constant.into());
        self.binary(op, a, b)
    }

    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(op), Type::Bool, &[a, b])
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
