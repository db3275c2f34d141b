//! The state of a kernel that is being written, and the order in which its parts are.

use std::ops::RangeInclusive;

use warpsmith_kernel::{
    Block, Expr, ExprKind, Function, Local, LocalId, Program, Stmt, StmtKind, StructId, Type,
    Typer, Vector,
};
use warpsmith_reference::Stepper;

use crate::constructs::{Accumulator, Callable, STATEMENTS};
use crate::interface::Interface;
use crate::repair::Sites;
use crate::rules::Mix;
use crate::scope::Scope;
use crate::syntax::UNPLACED;
use crate::{Choices, Profile, Tally};

/// The statements that a kernel draws, its functions included. This makes about 4 KB of source.
const SIZE: RangeInclusive<u32> = 12..=30;
const PROBE_SIZE: u32 = 10;

pub struct Builder<'a, 'bytes> {
    pub choices: &'a mut Choices<'bytes>,
    /// Bulk data has a source of its own, so that it does not use up a fuzzer's bytes.
    pub data: Choices<'static>,
    pub mix: Mix,
    pub tally: Tally,
    pub program: Program,
    /// Stopped at the point where the next statement goes.
    pub stepper: Stepper,
    pub scope: Scope,
    pub sites: Sites,
    pub interface: Interface,
    /// Whether the kernel's buffers are `__restrict__`.
    pub restricts: bool,
    pub accumulator: Option<Accumulator>,
    pub callables: Vec<Callable>,
    /// The types that variables may have, beside the numbers and arrays.
    pub structs: Vec<StructId>,
    pub vectors: Vec<Vector>,
    /// The type of the expression that is being drawn, unless that is an integer.
    pub wanted: Type,
    /// The statements still to be drawn.
    pub fuel: u32,
    /// How many more operators may nest at this point of an expression.
    pub depth: u32,
}

impl<'a, 'bytes> Builder<'a, 'bytes> {
    pub fn new(choices: &'a mut Choices<'bytes>, profile: &Profile) -> Self {
        let mut program = Program::default();
        let kernel =
            Function { is_kernel: true, ..Function::new("k".to_owned(), Type::Void, vec![]) };
        let kernel = program.add_function(kernel);
        Self {
            mix: Mix::draw(choices, profile),
            fuel: if profile.is_probe { PROBE_SIZE } else { choices.within(SIZE) },
            data: Choices::from_seed(choices.bits()),
            choices,
            tally: Tally::default(),
            stepper: Interface::default().start(&program, 1, 0).1,
            program,
            scope: Scope::new(kernel),
            sites: Sites::default(),
            interface: Interface::default(),
            restricts: false,
            accumulator: None,
            callables: Vec::new(),
            structs: Vec::new(),
            vectors: Vec::new(),
            wanted: Type::Void,
            depth: 0,
        }
    }

    /// Draws up to `count` statements, and at least one, into the current scope.
    pub fn statements(&mut self, count: u32) -> Block {
        let mut block = Block::new();
        for drawn in 0..count {
            if self.fuel == 0 && drawn > 0 {
                break;
            }
            self.fuel = self.fuel.saturating_sub(1);
            block.extend(self.draw_checked(&STATEMENTS, Self::attempt).into_iter().flatten());
        }
        block
    }

    /// Draws a block with a scope of its own.
    pub fn block(&mut self, most: u32) -> Block {
        let count = self.choices.within(1..=most);
        self.scoped(|builder| builder.statements(count))
    }

    /// Builds a block, and ends it by passing on whatever its variables hold unread.
    pub fn scoped(&mut self, build: impl FnOnce(&mut Self) -> Block) -> Block {
        let mark = self.scope.mark();
        self.scope.nesting += 1;
        let mut block = build(self);
        block.extend(self.pass_on_unread(mark.variables));
        self.scope.nesting -= 1;
        self.scope.release(mark);
        block
    }

    /// Builds and runs statements, and leaves no trace of them if that fails.
    pub fn attempt(&mut self, build: impl FnOnce(&mut Builder) -> Option<Block>) -> Option<Block> {
        let (start, mark) = (self.stepper.checkpoint(), self.scope.mark());
        let (functions, globals) = (self.program.functions.len(), self.program.globals.len());
        let callables = self.callables.len();
        let built = build(self).and_then(|block| self.commit(block, &start));
        if built.is_none() {
            self.stepper.restore(&start);
            self.scope.release(mark);
            self.program.functions.truncate(functions);
            self.program.globals.truncate(globals);
            self.callables.truncate(callables);
        }
        built
    }

    /// Completes a node that names something in the program.
    pub fn node(&self, kind: ExprKind) -> Expr {
        self.typer().expr(kind).expect("the generator writes only well-typed nodes")
    }

    pub fn stmt(&self, kind: StmtKind) -> Stmt {
        self.typer().stmt(kind).expect("the generator writes only well-typed statements")
    }

    /// A pointer to the first element of `array`.
    pub fn decayed(&self, array: Expr) -> Expr {
        self.typer().decayed(array).expect("the generator knows what has an address")
    }

    /// A pointer to `object`, or to its first element.
    pub fn start_of(&self, object: Expr) -> Expr {
        match object.ty {
            Type::Array(..) => self.decayed(object),
            _ => self.node(ExprKind::AddressOf(object.into())),
        }
    }

    /// Builds code that the threads of a team may not all reach together.
    pub fn diverging<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope.may_diverge, true);
        let built = build(self);
        self.scope.may_diverge = outer;
        built
    }

    pub fn typer(&self) -> Typer<'_> {
        Typer::new(&self.program, Some(self.scope.function), UNPLACED)
    }

    /// Adds a local to the current function, named for its type unless `stem` is given.
    pub fn new_local(&mut self, ty: Type, stem: Option<char>) -> LocalId {
        let function = &mut self.program[self.scope.function];
        let name = format!("{}{}", stem.unwrap_or_else(|| stem_for(&ty)), self.scope.next_number());
        function.add_local(Local::new(name, ty))
    }
}

/// The letter that starts the names of variables of type `ty`.
pub fn stem_for(ty: &Type) -> char {
    match ty {
        Type::Array(..) => 'a',
        Type::Struct(_) => 's',
        Type::Pointer(_) | Type::FunctionPointer(_) => 'p',
        Type::Float(_) => 'x',
        Type::Vector(_) => 'w',
        _ => 'v',
    }
}
