//! Findings on disk: their format, their identity, and merging them.
//!
//! A campaign's folder holds plain files that can be read, diffed and kept in git:
//!
//! ```text
//! findings/ID/     one bug: finding.yaml and the files in [`names`]
//! pending/ID/      a hit that waits to be reduced, in the same form
//! runs/RUN.yaml    what one run of `fuzz` did
//! latest.yaml      which runs came last, and which findings were new in them
//! ```
//!
//! Every write is atomic: after a crash or a full disk, a file or a finding's folder is either
//! whole or absent. This crate knows no compiler and starts no process.

mod disk;
mod finding;
mod folder;
mod identity;
mod merge;
mod run;

pub use disk::{Error, Files, write_atomically};
pub use finding::*;
pub use folder::{Corpus, Shelf, Snapshot, Stored};
pub use identity::{Identity, Traits, Words};
pub use merge::merge;
pub use run::{CpuSeconds, Latest, Run, Sample};

/// The version of `finding.yaml` and of a run's file.
pub const FORMAT: u32 = 1;

/// The files in a finding's folder. A command's support files, such as a prelude, lie beside them.
pub mod names {
    pub const FINDING: &str = "finding.yaml";
    /// The kernel as it was found, and its launch.
    pub const ORIGINAL: &str = "original.cu";
    pub const ORIGINAL_LAUNCH: &str = "original.yaml";
    /// The smallest failing kernel, and its launch with `expect`.
    pub const KERNEL: &str = "kernel.cu";
    pub const LAUNCH: &str = "launch.yaml";
    /// What the compiler made of the smallest kernel. Absent if it made nothing.
    pub const PTX: &str = "kernel.ptx";
    /// What ptxas made of that PTX, if ptxas is at fault.
    pub const SASS: &str = "kernel.sass";
    pub const CUDA_TEST: &str = "test.cu";
    pub const IR_TEST: &str = "test.ll";
    /// It stands in for the IR test when the bug is in clang's front end.
    pub const FRONT_END_TEST: &str = "test-cc1.cu";
    pub const LIT_CONFIG: &str = "lit.cfg.py";
    pub const ISSUE: &str = "issue.md";
}

/// The present moment, as the files spell it: RFC 3339 in UTC, which sorts as text.
pub fn now() -> String {
    humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string()
}
