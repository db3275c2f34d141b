//! The typed tree.

mod catalogue;
mod expr;
mod float;
mod int;
mod intrinsic;
mod layout;
mod operator;
mod position;
mod program;
mod stmt;
mod types;

pub use expr::{Axis, Category, Expr, ExprKind, Special};
pub use float::{Float, Rounding};
pub use int::{BitField, Int, Wide};
pub use intrinsic::{Atomic, Definition, Fold, Intrinsic, Operation, Pure, Shuffle, Vote};
pub use layout::{Field, Struct, StructForm};
pub use operator::{BinaryOp, LogicalOp, Step, UnaryOp};
pub use position::Pos;
pub use program::{
    Function, FunctionId, Global, GlobalId, Inlining, Local, LocalId, Program, Space, StructId,
};
pub use stmt::{Block, Label, Loop, LoopForm, Stmt, StmtKind, SwitchCase, Unroll};
pub use types::{Pointee, Signature, Type, Vector};
