//! Statements.

use std::sync::Arc;

use super::{Expr, LocalId, Pos};

/// A list of statements and the scope of what they declare.
pub type Block = Vec<Stmt>;

pub type Label = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub pos: Pos,
}

/// Conditions have type `bool`; an initializer or a returned value has its destination's type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StmtKind {
    Declare(LocalId, Option<Expr>),
    Expr(Expr),
    Block(Block),
    If(Expr, Block, Block),
    /// On a promoted integer. Each case falls through into the next.
    Switch(Expr, Vec<SwitchCase>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Option<Expr>),
    /// To a label in this block or one around it. In that block, no declaration lies between.
    Goto(Label),
    Label(Label),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchCase {
    /// A value of the switch's type, or none for `default`.
    pub label: Option<u64>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub form: LoopForm,
    pub unroll: Option<Unroll>,
    /// At most one declaration or expression. Only a `for` has this or a `step`.
    pub init: Block,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopForm {
    For,
    While,
    DoWhile,
}

/// `#pragma unroll`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Full,
    /// `By(1)` forbids unrolling.
    By(u32),
}

/// The body of `exprs` and `exprs_mut`, which differ only in how they borrow.
macro_rules! exprs {
    ($kind:expr, $as_ref:ident) => {{
        use StmtKind::*;
        let exprs = match $kind {
            Declare(_, value) | Return(value) => [value.$as_ref(), None],
            Expr(expr) | If(expr, ..) | Switch(expr, _) => [Some(expr), None],
            Loop(repeat) => [repeat.condition.$as_ref(), repeat.step.$as_ref()],
            Block(_) | Break | Continue | Goto(_) | Label(_) => [None, None],
        };
        exprs.into_iter().flatten()
    }};
}

/// The body of `blocks` and `blocks_mut`.
macro_rules! blocks {
    ($kind:expr, $($borrow:tt)+) => {{
        use StmtKind::*;
        let (fixed, cases) = match $kind {
            Block(block) => ([Some(block), None], None),
            If(_, then, otherwise) => ([Some(then), Some(otherwise)], None),
            Loop(repeat) => ([Some($($borrow)+ repeat.init), Some($($borrow)+ repeat.body)], None),
            Switch(_, cases) => ([None, None], Some(cases)),
            Declare(..) | Expr(_) | Break | Continue | Return(_) | Goto(_) | Label(_) => {
                ([None, None], None)
            }
        };
        let cases = cases.into_iter().flatten().map(|case| $($borrow)+ case.body);
        fixed.into_iter().flatten().chain(cases)
    }};
}

impl Stmt {
    /// The expressions of this statement itself, without those of the statements inside it.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        exprs!(&self.kind, as_ref)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        exprs!(&mut self.kind, as_mut)
    }

    /// The blocks directly inside this statement.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        blocks!(&self.kind, &)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        blocks!(&mut self.kind, &mut)
    }

    /// Visits this statement and then every statement inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.blocks().flatten().for_each(|inner| inner.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        visit(self);
        self.blocks_mut().flatten().for_each(|inner| inner.walk_mut(visit));
    }

    /// Visits every expression at any depth.
    pub fn walk_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk(&mut |stmt| stmt.exprs().for_each(|expr| expr.walk(visit)));
    }

    pub fn walk_exprs_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.walk_mut(&mut |stmt| stmt.exprs_mut().for_each(|expr| expr.walk_mut(visit)));
    }
}
