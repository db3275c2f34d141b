//! Every construct that the generator writes. A new one is a row in `tables` and a function here.

mod address;
mod assignment;
mod bit_idiom;
mod branch;
mod call;
mod condition;
mod control;
mod data;
mod expression;
mod float;
mod idiom;
mod initializer;
mod intrinsic;
mod loops;
mod memory;
mod parts;
mod place;
mod pointer;
mod range_idiom;
mod tables;
mod threads;
mod types;
mod vector;
mod wanted;
mod wide;

pub use call::Callable;
pub use tables::*;
pub use threads::Accumulator;
pub use types::known_vector;
