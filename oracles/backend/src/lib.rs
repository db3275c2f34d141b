//! `builtin`: an optimizing compiler from the CUDA subset to PTX.
//!
//! It compiles every program that both [`warpsmith_kernel::parse`] and nvcc accept, and the same
//! program and options always give the same text. It is correct unless a fault is planted, and a
//! planted fault's name never shows in what it returns. It touches no files, clocks or processes.

mod analysis;
mod emit;
mod faults;
mod ir;
mod lower;
mod options;
mod passes;
mod pipeline;
mod refusals;

use analysis::Reach;
pub use faults::{PLANTED_FAULTS, PlantedFault};
pub use ir::Flaw;
pub use options::{FlagError, Level, Options};
pub use pipeline::PassRun;
use pipeline::Pipeline;
use warpsmith_kernel::{ParseError, Program};

/// What PTX allows a kernel's parameters to take.
const MAX_KERNEL_PARAMETER_BYTES: u64 = 32_764;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompileError {
    /// The source cannot be compiled, which is nobody's bug.
    #[error(transparent)]
    OutsideSubset(#[from] ParseError),
    #[error("`{owner}` uses `{what}`, which clang has and builtin, like nvcc, does not")]
    ClangOnly { what: String, owner: String },
    #[error("`{function}` needs sm_{needs} or later, and the target is {arch}")]
    TargetTooOld { function: &'static str, needs: u32, arch: String },
    /// No CUDA compiler can compile this.
    #[error(
        "the parameters of kernel `{kernel}` take {bytes} bytes, and PTX allows \
         {MAX_KERNEL_PARAMETER_BYTES}"
    )]
    ParametersTooLarge { kernel: String, bytes: u64 },
    /// A bug in this compiler: its crash.
    #[error("the verifier failed after {pass} on `{function}`: {flaw}")]
    Verifier { pass: &'static str, function: String, flaw: Flaw },
}

impl CompileError {
    /// Whether the compiler is at fault, and not the source.
    pub fn is_crash(&self) -> bool {
        matches!(self, Self::Verifier { .. })
    }
}

pub fn compile(source: &str, options: &Options) -> Result<String, CompileError> {
    compile_program(&warpsmith_kernel::parse(source)?, options)
}

pub fn compile_program(program: &Program, options: &Options) -> Result<String, CompileError> {
    let module = optimize(program, options, options.verify_each)?.module;
    let Reach { functions, globals } = Reach::new(&module);
    if functions.iter().any(|&id| ir::verify(&module, module.function(id)).is_err()) {
        return Err(optimize(program, options, true).err().expect("some pass broke the IR"));
    }
    Ok(emit::emit(&module, &functions, &globals, options))
}

/// The runs of passes that compile `program`, in order. A bisect limit of N allows the first N.
pub fn pass_runs(program: &Program, options: &Options) -> Result<Vec<PassRun>, CompileError> {
    Ok(optimize(program, options, true)?.runs())
}

/// The IR as text, after the last run that `options` allow. With a bisect limit of 0 it is what
/// the front end made.
pub fn dump_ir(program: &Program, options: &Options) -> Result<String, CompileError> {
    Ok(optimize(program, options, true)?.module.to_string())
}

fn optimize<'a>(
    program: &Program,
    options: &'a Options,
    verifies_each: bool,
) -> Result<Pipeline<'a>, CompileError> {
    refusals::check(program, options)?;
    Pipeline::optimize(lower::lower(program), options, verifies_each)
}
