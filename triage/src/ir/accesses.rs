//! Logs each access that the user's code makes, for the search for aliasing.

use warpsmith_simulator::SourceLine;

use super::locals::{Locals, Origin};
use super::syntax::{Function, Instruction, split_alignment, value};
use super::{Rewriter, Tag};

pub enum Site {
    /// A pointer is about to be passed as the parameter with this index.
    Pass {
        callee: String,
        index: usize,
        base: Base,
    },
    Enter {
        function: String,
        is_kernel: bool,
    },
    Leave,
    /// Whatever the bytes held, they now have no type.
    Untyped,
    Touch(Touch),
}

pub struct Touch {
    pub place: SourceLine,
    pub is_write: bool,
    pub tag: Option<Tag>,
    pub base: Option<Base>,
}

/// What a pointer is known to be based on.
#[derive(Clone, PartialEq, Eq)]
pub struct Base {
    /// Its index and its name. None for a global variable.
    pub parameter: Option<(usize, String)>,
    pub is_restricted: bool,
}

pub(super) fn is_restricted(parameter: &str) -> bool {
    parameter.contains(" noalias ") && !parameter.contains(" sret")
}

impl Rewriter<'_> {
    /// Logs what the instruction at `index` of `function` is about to do.
    pub(super) fn log(
        &mut self,
        function: &Function,
        index: usize,
        instruction: &Instruction,
        locals: &Locals,
    ) {
        if !self.logs_accesses {
            return;
        }
        // The first line is the entry's label.
        if index == 1 {
            self.log_site(
                Site::Enter {
                    function: function.name().to_owned(),
                    is_kernel: self.is_kernel(function),
                },
                "0",
                "0",
            );
        }
        let (line, access) = (function.lines[index], instruction.access());
        let bytes = access.as_ref().map(|access| self.size_of(access.ty)).unwrap_or_default();
        let base = |pointer: &str| {
            locals.origin(pointer).map(|origin| match origin {
                Origin::Global => Base { parameter: None, is_restricted: false },
                Origin::Parameter(index) => {
                    let parameter = function.parameters()[index];
                    Base {
                        parameter: Some((index, value(parameter)[1..].to_owned())),
                        is_restricted: is_restricted(parameter),
                    }
                }
            })
        };
        let mut touch = |pointer: &str, bytes: &str, is_write| {
            let Some(place) = self.facts.metadata.place(line) else { return };
            let base = base(pointer);
            let site =
                Site::Touch(Touch { place, is_write, tag: self.facts.metadata.tag(line), base });
            let address = self.address(pointer);
            self.log_site(site, &address, bytes);
        };
        let copy =
            instruction.call_of("llvm.memcpy").or_else(|| instruction.call_of("llvm.memmove"));
        if let Some(access) = access.filter(|it| {
            !locals.is_direct(value(it.pointer)) || locals.needs_allocation(value(it.pointer))
        }) {
            touch(access.pointer, &bytes, access.stored.is_some());
        } else if let Some(&[to, from, bytes, ..]) = copy.as_deref() {
            touch(&split_alignment(from).0, value(bytes), false);
            touch(&split_alignment(to).0, value(bytes), true);
        } else if let Some(&[to, _, bytes, ..]) = instruction.call_of("llvm.memset").as_deref() {
            touch(&split_alignment(to).0, value(bytes), true);
        } else if instruction.opcode == "ret" {
            self.log_site(Site::Leave, "0", "0");
        } else if let Some(callee) = instruction
            .callee()
            .filter(|name| !name.starts_with("llvm.") && !name.starts_with("__"))
        {
            for (index, argument) in
                instruction.call_of("").unwrap_or_default().into_iter().enumerate()
            {
                if let Some(base) = base(argument) {
                    self.log_site(Site::Pass { callee: callee.to_owned(), index, base }, "0", "0");
                }
            }
        }
    }

    pub(super) fn log_untyped(&mut self, address: &str, bytes: &str) {
        if self.logs_accesses {
            self.log_site(Site::Untyped, address, bytes);
        }
    }

    fn log_site(&mut self, site: Site, address: &str, bytes: &str) {
        self.call(
            "void",
            "__warpsmith_access",
            &[address, bytes, &self.facts.sites.len().to_string()],
        );
        self.facts.sites.push(site);
    }

    fn address(&mut self, pointer: &str) -> String {
        let address = self.temporary();
        self.emit(&format!("  {address} = ptrtoint {pointer} to i64"));
        address
    }
}
