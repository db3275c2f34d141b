//! A parsed and decoded PTX file.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::{FUNCTION_STRIDE, FUNCTIONS, Space};
use crate::code::{Op, Signature, Special};
use crate::isa::Compute;
use crate::parse::{self, ParseError, Shape};
use crate::registers::Reg;
use crate::report::{Place, SourceLine};

/// A PTX file, ready to run. It holds no state of a run, so threads can share it.
#[derive(Default)]
pub struct Module {
    /// The ops of all functions.
    pub(crate) code: Vec<Op>,
    /// Where each op came from.
    pub(crate) sites: Vec<Site>,
    pub(crate) computes: Vec<Compute>,
    pub(crate) forms: Vec<Box<str>>,
    pub(crate) shapes: FxHashSet<Shape>,
    pub(crate) functions: Vec<Function>,
    pub(crate) kernels: FxHashMap<Box<str>, FunctionId>,
    /// The global, constant and shared variables, by rising address.
    pub(crate) variables: Vec<Variable>,
    pub(crate) locations: Vec<Location>,
    pub(crate) files: FxHashMap<u32, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(pub u32);

impl FunctionId {
    pub fn address(self) -> u64 {
        FUNCTIONS + u64::from(self.0) * FUNCTION_STRIDE
    }
}

#[derive(Clone, Default)]
pub(crate) struct Function {
    pub name: Box<str>,
    pub is_kernel: bool,
    /// Called without a declaration, so nothing is known of it but its name.
    pub is_undeclared: bool,
    pub signature: Signature,
    /// Its ops. Empty if the function is only declared.
    pub code: std::ops::Range<u32>,
    pub rows: u32,
    pub constants: Vec<(Reg, u32)>,
    pub specials: Vec<(Reg, Special)>,
    /// The variables whose address is used.
    pub locals: Vec<Local>,
    /// See [`crate::NO_EARLY_RETURN_PRAGMA`].
    pub has_no_early_return: bool,
    /// From `.maxntid`.
    pub max_threads: Option<u64>,
    /// From `.reqntid`.
    pub required_block: Option<[u32; 3]>,
}

/// A `.local` or `.param` variable.
#[derive(Clone)]
pub(crate) struct Local {
    pub name: Box<str>,
    pub kind: LocalKind,
    pub first: Reg,
    /// None for the arguments of a variadic call.
    pub bytes: Option<u32>,
    pub align: u32,
    /// The two rows that receive its address.
    pub address: Reg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LocalKind {
    Local,
    Parameter,
    KernelParameter,
}

pub(crate) struct Variable {
    pub name: Box<str>,
    pub space: Space,
    /// Its generic address.
    pub start: u64,
    pub bytes: u64,
    /// The first bytes. The rest are zero.
    pub initial: Vec<u8>,
    /// Declared here and defined in some other file.
    pub external: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub line: u32,
    pub location: Option<u32>,
}

/// What a `.loc` directive says.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub inlined_at: Option<u32>,
}

/// An entry point of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel<'a> {
    /// As in the PTX, so mangled unless the kernel is `extern "C"`.
    pub name: &'a str,
    /// The size of each parameter in bytes.
    pub parameters: Vec<u32>,
}

impl Module {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        parse::module(text)
    }

    /// The kernels, in the order of the file.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        self.functions.iter().filter(|f| f.is_kernel && !f.code.is_empty()).map(|kernel| Kernel {
            name: &kernel.name,
            parameters: kernel.signature.parameters.iter().filter_map(|span| span.bytes).collect(),
        })
    }

    /// The PTX's own name for the kernel that a launch calls `name`.
    pub fn entry(&self, name: Option<&str>) -> Result<&str, crate::LaunchError> {
        Ok(&self.function(crate::Device::new(self).kernel(name)?).name)
    }

    /// The distinct opcodes, with their suffixes, such as `mad.lo.s32`.
    pub fn forms(&self) -> impl Iterator<Item = &str> {
        self.forms.iter().map(|form| &**form).filter(|form| !form.is_empty())
    }

    /// The distinct shapes of declarations and initializers, with names and numbers left out.
    pub fn shapes(&self) -> BTreeSet<String> {
        self.shapes.iter().map(Shape::to_string).collect()
    }

    /// The opcodes that would make a run inconclusive if it reached them.
    pub fn unsupported_forms(&self) -> BTreeSet<&str> {
        let gaps =
            self.code.iter().filter(|op| matches!(op.action, crate::code::Action::Unsupported));
        gaps.map(|op| &*self.forms[usize::from(op.form)]).collect()
    }

    pub(crate) fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<FunctionId> {
        let id = FunctionId(u32::try_from(address.checked_sub(FUNCTIONS)? / FUNCTION_STRIDE).ok()?);
        ((id.0 as usize) < self.functions.len() && id.address() == address).then_some(id)
    }

    /// The last variable that starts at or below a generic address, and the one after it.
    pub(crate) fn variables_around(&self, address: u64) -> &[Variable] {
        let after = self.variables.partition_point(|variable| variable.start <= address);
        &self.variables[after.saturating_sub(1)..self.variables.len().min(after + 1)]
    }

    pub(crate) fn place(&self, pc: u32) -> Place {
        let site = self.sites[pc as usize];
        let function = self.functions.iter().find(|function| function.code.contains(&pc));
        let location = |index: u32| self.locations[index as usize];
        let chain = std::iter::successors(site.location.map(location), |inner| {
            inner.inlined_at.map(location)
        });
        // Line 0 marks code that the compiler made up.
        let mut lines = chain.filter(|at| at.line != 0).map(|at| SourceLine {
            file: self.files.get(&at.file).cloned().unwrap_or_else(|| format!("file {}", at.file)),
            line: at.line,
            column: at.column,
        });
        Place {
            ptx_line: site.line,
            function: function.map_or_else(String::new, |function| demangle(&function.name)),
            source: lines.next(),
            inlined_at: lines.collect(),
        }
    }
}

/// The name as the source spells it, without parameters or return type.
pub(crate) fn demangle(name: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    symbol
        .and_then(|symbol| symbol.demangle_with_options(&options).ok())
        .unwrap_or_else(|| name.into())
}

impl LocalKind {
    pub fn space(self) -> Space {
        if self == Self::Local { Space::Local } else { Space::Param }
    }

    /// Whether an instruction that names `space` may reach such a variable.
    pub fn is_in(self, space: Space) -> bool {
        match space {
            Space::Generic => true,
            // The address of a device function's parameter is a local one.
            Space::Local => self != Self::KernelParameter,
            Space::Param => self != Self::Local,
            // The window of kernel parameters lies inside global memory.
            Space::Global => self == Self::KernelParameter,
            Space::Shared | Space::Const => false,
        }
    }
}
