//! clang, llc, nvcc or NVRTC as a compiler under test.

use std::any::Any;

use warpsmith_toolchains::{self as toolchains, Compiled, Kind, Options, SupportFile, shell_line};

use super::{Compiler, Description, Family, Setup};
use crate::Error;

#[derive(Clone, Debug)]
pub struct Outside {
    description: Description,
    pub compiler: toolchains::Compiler,
    pub options: Options,
}

impl Outside {
    pub fn new(compiler: toolchains::Compiler, setup: &Setup) -> Self {
        let tool = compiler.tool();
        let description = Description {
            spec: compiler.spec().to_owned(),
            name: shell_line(&[&[tool.name()], compiler.flags()].concat()),
            family: if tool.kind.is_llvm() { Family::Clang } else { Family::Nvcc },
            version: tool.version.to_string(),
            arch: setup.arch.clone(),
            planted: Vec::new(),
        };
        let options =
            Options { arch: setup.arch.clone(), limits: setup.limits, ..Options::default() };
        Self { description, compiler, options }
    }

    pub fn of(compiler: &dyn Compiler) -> Option<&Self> {
        (compiler as &dyn Any).downcast_ref()
    }

    /// The same compiler with more flags, which its description does not show.
    pub fn with_flags(&self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { options: self.options.with_flags(flags), ..self.clone() }
    }
}

impl Compiler for Outside {
    fn description(&self) -> &Description {
        &self.description
    }

    fn compile(&self, source: &str) -> Result<Compiled, Error> {
        Ok(self.compiler.compile(source, &self.options)?)
    }

    fn check(&self) -> Result<(), Error> {
        Ok(self.compiler.check(&self.options)?)
    }

    /// Enough to bring start-up under a tenth of the time. A larger batch costs more to split.
    fn batch_size(&self) -> usize {
        if self.compiler.tool().kind == Kind::Nvcc { 192 } else { 48 }
    }

    fn accepts_all_cuda(&self) -> bool {
        true
    }

    fn command(&self, is_portable: bool) -> String {
        match is_portable {
            true => self.compiler.portable_command(&self.options),
            false => self.compiler.command(&self.options),
        }
    }

    fn support_files(&self) -> &[SupportFile] {
        self.compiler.support_files(&self.options)
    }
}
