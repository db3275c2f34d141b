//! One trait over all compilers, and the way from a spec to one.

mod builtin;
mod metered;
mod outside;

use std::any::Any;
use std::fmt;

use warpsmith_toolchains::{Arch, Compiled, Limits, SupportFile, Toolchains};

pub use builtin::{Builtin, builtin_cpu_time};
pub use metered::Metered;
pub use outside::Outside;

use crate::Error;

/// A compiler with its flags and its target.
pub trait Compiler: Any + Send + Sync {
    fn description(&self) -> &Description;

    fn compile(&self, source: &str) -> Result<Compiled, Error>;

    /// Makes sure that it works at all with its flags and its target.
    fn check(&self) -> Result<(), Error>;

    /// How many kernels are worth putting in one file.
    fn batch_size(&self) -> usize;

    /// Whether refusing a valid program is a bug in it.
    fn accepts_all_cuda(&self) -> bool;

    /// The shell command that compiles `kernel.cu` to `kernel.ptx`. A portable one has no paths.
    fn command(&self, is_portable: bool) -> String;

    /// What the command needs beside `kernel.cu`.
    fn support_files(&self) -> &[SupportFile];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// As the user typed it.
    pub spec: String,
    /// The tool's usual name and the flags, as in `clang-16 -O2`.
    pub name: String,
    pub family: Family,
    pub version: String,
    pub arch: Arch,
    /// For people to read. Nothing that tells bugs apart may look at it.
    pub planted: Vec<String>,
}

/// Compilers that share their code, and so their bugs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Builtin,
    Clang,
    Nvcc,
}

/// What all the compilers of one command have in common.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub arch: Arch,
    pub limits: Limits,
}

impl Setup {
    /// The compiler that `spec` names. It has not been [checked](Compiler::check).
    pub fn compiler(
        &self,
        toolchains: &Toolchains,
        spec: &str,
    ) -> Result<Box<dyn Compiler>, Error> {
        Ok(match shlex::split(spec).unwrap_or_default().split_first() {
            Some((program, flags)) if program == builtin::NAME => {
                Box::new(Builtin::new(flags, &self.arch)?)
            }
            _ => Box::new(Outside::new(toolchains.compiler(spec)?, self)),
        })
    }

    /// The specs to use when the user names none: `builtin`, the newest clang and nvcc.
    pub fn default_specs(toolchains: &Toolchains) -> Vec<String> {
        let outside = toolchains.default_compilers();
        [builtin::NAME]
            .into_iter()
            .chain(outside.iter().map(|each| each.spec()))
            .map(str::to_owned)
            .collect()
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Builtin => builtin::NAME,
            Self::Clang => "clang",
            Self::Nvcc => "nvcc",
        })
    }
}
