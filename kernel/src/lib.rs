//! What a test case is: a program in a subset of CUDA C++, and the launch that runs it.
//!
//! A [`Program`] is a typed tree. Every node comes from a [`Typer`], which applies C++'s
//! conversions and makes them explicit, so no reader of the tree needs to know those rules.
//! Printing leaves the conversions out and [`parse`] restores them: to check a tree that was
//! edited in place, print it and parse the text.
//!
//! This crate touches no files, clocks or processes.

pub mod arith;
mod constant;
pub mod launch;
mod parse;
mod print;
mod tree;
mod typing;

pub use constant::{Address, Constant, InitialValue};
pub use parse::{ParseError, Problem, parse};
pub use tree::*;
pub use typing::{MAX_NESTING, MAX_OBJECT_BYTES, TypeError, Typer};

/// A program and the launch that runs it.
#[derive(Clone, Debug)]
pub struct Case {
    pub program: Program,
    pub launch: launch::Launch,
}
