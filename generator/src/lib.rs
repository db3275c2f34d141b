//! Choices in; a well-defined kernel, its inputs and its right results out.
//!
//! The generator runs each statement on the reference interpreter as it writes it, so it knows the
//! values. It writes plain signed arithmetic, shifts and indexing, drops the odd input that breaks
//! a rule, and repairs a site only when too many do. It knows no compiler, and touches no files,
//! clocks or processes.

mod audition;
mod builder;
mod choices;
mod constructs;
mod interface;
mod kernel;
mod ports;
mod repair;
mod rules;
mod scope;
mod settle;
mod syntax;
mod tally;

use warpsmith_reference::Subject;

use builder::Builder;
pub use choices::Choices;
pub use rules::{Extension, Profile, extensions, optional_constructs};
pub use tally::Tally;

/// The threads in a launch. Each has inputs of its own, and no two have the same.
pub const THREADS: usize = 256;

pub struct Generated {
    pub subject: Subject,
    pub tally: Tally,
}

/// The same seed and profile give the same kernel on every machine.
pub fn from_seed(seed: u64, profile: &Profile) -> Generated {
    generate(&mut Choices::from_seed(seed), profile)
}

pub fn generate(choices: &mut Choices, profile: &Profile) -> Generated {
    if let Some(generated) = Builder::new(choices, profile).kernel() {
        return generated;
    }
    // A fuzzer's bytes may have run out, and would then give the same kernel for ever.
    let mut generated = from_seed(choices.bits(), profile);
    generated.tally.restarts += 1;
    generated
}
