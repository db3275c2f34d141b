//! A case in the form that edits work on.
//!
//! Each node's `pos` is a mark by which an edit finds it; new nodes have none. Nothing is ever taken
//! out of a table, so numbers stay good while edits pile up. Implicit conversions are left out and
//! types may be stale: printing and parsing puts both right, or shows that the edit was nonsense.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use warpsmith_kernel::launch::{Arg, Buffer};
use warpsmith_kernel::{
    Case, Expr, ExprKind, FunctionId, GlobalId, Int, Local, LocalId, Pos, Program, StructId, Type,
};

use super::syntax;
use crate::search::{self, Candidate, Size};

/// How many calls deep an input is handed down from the kernel.
const MAX_INPUT_DEPTH: u32 = 4;

#[derive(Clone)]
pub struct Draft {
    pub program: Program,
    /// The kernel that is launched.
    pub kernel: FunctionId,
    /// Each function's parameters, which here need not be its first locals.
    pub parameters: Vec<Vec<LocalId>>,
    pub arguments: BTreeMap<LocalId, Rc<Argument>>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    /// The buffer that holds the wrong value.
    pub watched: Option<LocalId>,
    /// What was unused before any edit. The failure may need it, so only an edit removes it.
    pub pinned: BTreeSet<Item>,
    pub rules: Rules,
}

/// What holds for all candidates of one reduction.
#[derive(Clone, Copy)]
pub struct Rules {
    pub max_steps: u64,
    /// How many elements of the results may hold anything, as padding does.
    pub unspecified: usize,
    /// How many functions may reach their end without the value that they owe.
    pub open_ended: usize,
    pub renames: bool,
    /// Whether one buffer alone has expectations.
    pub watches: bool,
}

/// What the launch passes for a parameter. A pointer names its buffer by the number of a local.
pub struct Argument {
    pub value: Arg,
    /// The type that the value was made for.
    pub ty: Type,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Struct(StructId),
    Global(GlobalId),
    Function(FunctionId),
    Parameter(LocalId),
    Stmt(Pos),
}

/// Changes a draft, or gives up because its target is gone.
pub type Edit = Box<dyn Fn(&mut Draft) -> Option<()>>;

impl search::Draft for Draft {
    type Subject = Case;
    type Edit = Edit;

    fn edited(&self, edit: &Edit, limit: Size) -> Option<(Self, Candidate<Case>)> {
        let draft = self.after(edit)?;
        let candidate = draft.candidate_below(limit)?;
        Some((draft, candidate))
    }
}

impl Draft {
    /// The draft after `edit`, without what the edit has left unused.
    pub fn after(&self, edit: &dyn Fn(&mut Self) -> Option<()>) -> Option<Self> {
        let mut draft = self.clone();
        edit(&mut draft)?;
        draft.sweep();
        Some(draft)
    }

    pub fn threads(&self) -> u64 {
        self.grid.iter().chain(&self.block).map(|&length| u64::from(length)).product()
    }

    pub fn add_local(&mut self, function: FunctionId, ty: Type) -> LocalId {
        let locals = &self.program[function].locals;
        let mut names = (locals.len()..).map(|number| format!("tmp{number}"));
        let name = names.find(|name| locals.iter().all(|local| local.name != *name));
        let name = name.expect("the names do not run out");
        self.program[function].add_local(Local::new(name, ty))
    }

    pub fn local(&self, function: FunctionId, id: LocalId) -> Expr {
        syntax::node(ExprKind::Local(id), self.program[function][id].ty.clone())
    }

    /// `value` in `function`: a literal, or a new parameter whose value no compiler can know.
    pub fn stand_in(
        &mut self,
        function: FunctionId,
        int: Int,
        value: u64,
        is_secret: bool,
    ) -> Option<Expr> {
        match is_secret {
            true => self.hand_down(function, int, value, MAX_INPUT_DEPTH),
            false => Some(syntax::literal(int, value)),
        }
    }

    fn hand_down(
        &mut self,
        function: FunctionId,
        int: Int,
        value: u64,
        depth: u32,
    ) -> Option<Expr> {
        let id = self.add_local(function, int.into());
        self.parameters[function.index()].push(id);
        if function == self.kernel {
            self.set_argument(id, scalar(int, value));
        } else if !self.program[function].is_kernel {
            for caller in self.callers(function) {
                let input = self.hand_down(caller, int, value, depth.checked_sub(1)?)?;
                self.each_expr_in_mut(caller, &mut |expr| {
                    if let ExprKind::Call(callee, arguments) = &mut expr.kind
                        && callee.kind == ExprKind::Function(function)
                    {
                        arguments.push(input.clone());
                    }
                });
            }
        }
        Some(self.local(function, id))
    }

    /// A new buffer of one element, which becomes the one that is watched.
    pub fn add_output(&mut self, int: Int) -> Expr {
        let id = self.add_local(self.kernel, Type::pointer(int.into(), false));
        self.parameters[self.kernel.index()].insert(0, id);
        let (element, data) = (int.element(), vec![0; int.size() as usize]);
        self.set_argument(id, Arg::Buffer(Buffer { element, data, expect: Vec::new() }));
        self.watched = self.watched.and(Some(id));
        self.local(self.kernel, id)
    }

    pub fn set_argument(&mut self, parameter: LocalId, value: Arg) {
        let ty = self.program[self.kernel][parameter].ty.clone();
        self.arguments.insert(parameter, Rc::new(Argument { value, ty }));
    }

    /// The kernel's parameters that get a buffer.
    pub fn buffers(&self) -> impl Iterator<Item = (LocalId, &Buffer)> {
        self.parameters[self.kernel.index()].iter().filter_map(|id| {
            match &self.arguments[id].value {
                Arg::Buffer(buffer) => Some((*id, buffer)),
                _ => None,
            }
        })
    }

    /// Changes the bytes of a buffer.
    pub fn refill(
        &mut self,
        parameter: LocalId,
        change: impl FnOnce(&Buffer) -> Option<Vec<u8>>,
    ) -> Option<()> {
        let Argument { value: Arg::Buffer(old), ty } = &**self.arguments.get(&parameter)? else {
            return None;
        };
        let buffer = Buffer { element: old.element, data: change(old)?, expect: Vec::new() };
        let argument = Argument { value: Arg::Buffer(buffer), ty: ty.clone() };
        self.arguments.insert(parameter, Rc::new(argument));
        Some(())
    }
}

pub fn scalar(int: Int, value: u64) -> Arg {
    let bits = int.convert(value) & (u64::MAX >> (64 - 8 * int.size()));
    Arg::Scalar { element: int.element(), bits }
}
