//! The state of a kernel that is being written, and the order in which its parts are.

use std::ops::RangeInclusive;

use warpsmith_kernel::{
    Block, Expr, ExprKind, Function, Local, LocalId, Program, Stmt, StmtKind, Type, Typer,
};
use warpsmith_reference::Stepper;

use crate::constructs::{Callable, STATEMENTS};
use crate::interface::Interface;
use crate::repair::Sites;
use crate::rules::Mix;
use crate::scope::Scope;
use crate::syntax::UNPLACED;
use crate::{Choices, Profile, Tally};

/// The statements that a kernel draws, its functions included. This makes about 4 KB of source.
const SIZE: RangeInclusive<u32> = 14..=40;
const PROBE_SIZE: u32 = 10;

pub struct Builder<'a, 'bytes> {
    pub choices: &'a mut Choices<'bytes>,
    pub mix: Mix,
    pub tally: Tally,
    pub program: Program,
    /// Stopped at the point where the next statement goes.
    pub stepper: Stepper,
    pub scope: Scope,
    pub sites: Sites,
    pub callables: Vec<Callable>,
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
            choices,
            tally: Tally::default(),
            stepper: Interface::default().start(&program, 1, 0).1,
            program,
            scope: Scope::new(kernel),
            sites: Sites::default(),
            callables: Vec::new(),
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
        _ => 'v',
    }
}
