//! Finds and drives the outside tools: clang, llc, opt, nvcc, NVRTC, ptxas, g++ and a GPU.
//!
//! This is the one place that starts processes. Each runs in a scratch folder, under limits, and
//! does not outlive us. What a compiler does with a program is a result ([`Compiled`]); whatever is
//! wrong with the machine, the flags or our way of calling it is an [`Error`], never a finding.
//!
//! The crate knows nothing of what a kernel should compute, and it needs Linux. Limits contain
//! tools that misbehave by accident, and a [`Confinement`] those that are given a stranger's file.

mod compile;
mod confine;
mod crash;
mod discovery;
mod error;
mod gpu;
mod host;
mod nvrtc;
mod process;
mod ptxas;
mod spec;
mod tool;
mod worker;

pub use compile::{Arch, Compiled, Compiler, Language, Options, SupportFile};
pub use confine::Confinement;
pub use crash::Crash;
pub use discovery::{Sdk, Toolchains};
pub use error::Error;
pub use gpu::{DriverError, GPU_WORKER_SUBCOMMAND, Gpu, Image, Obstacle, Ran, serve_gpu};
pub use host::{HostCompiler, HostProgram};
pub use nvrtc::{NVRTC_WORKER_SUBCOMMAND, serve_nvrtc};
pub use process::{
    CpuTime, Ending, Finished, Job, Limits, Scratch, Stop, cancel_all, cpu_time, is_cancelled,
    resume, thread_cpu_time,
};
pub use ptxas::{Ptxas, PtxasLevel, Unjudged, Validity};
pub use spec::shell_line;
pub use tool::{Kind, Tool, Version};
