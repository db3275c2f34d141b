//! Parses PTX, runs it bit for bit on the CPU, and checks it as it runs.
//!
//! [`Module::parse`] decodes a file once, and [`run`] starts one of its kernels on fresh memory.
//! A [`Device`] keeps memory from one launch to the next. A run is deterministic and ends in one
//! of three ways: finished, undefined or inconclusive. What is not modelled is inconclusive, never
//! guessed, and a value that the ISA leaves open is reported only where it can be observed.
//!
//! This crate touches no files, clocks or processes, and shares no arithmetic with the reference
//! interpreter.

mod address;
mod code;
mod device;
mod flaw;
mod garbage;
mod isa;
mod lanes;
mod launch;
pub mod limits;
mod machine;
mod memory;
mod module;
mod parse;
mod registers;
mod report;

pub use address::{RESERVED_ADDRESSES, Space, is_module_address};
pub use code::{NO_EARLY_RETURN_PRAGMA, UNOBSERVED_PRAGMA};
pub use device::{Device, KernelCall, MemoryError, Options};
pub use garbage::Garbage;
pub use launch::{LaunchError, explain, is_buffer_address, run};
pub use module::{Kernel, Module};
pub use parse::{ParseError, ParseErrorKind};
pub use report::*;
