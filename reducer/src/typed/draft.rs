//! A case in the form that edits work on.
//!
//! Each node's `pos` is a mark by which an edit finds it; new nodes have none. Nothing is ever taken
//! out of a table, so numbers stay good while edits pile up. Implicit conversions are left out and
//! types may be stale: printing and parsing puts both right, or shows that the edit was nonsense.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use warpsmith_kernel::launch::{Arg, Buffer};
use warpsmith_kernel::{
    Case, Expr, ExprKind, FunctionId, GlobalId, Local, LocalId, Pos, Program, Struct, StructId,
    Type,
};

use super::syntax;
use super::value::{self, Value};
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
    /// The structs as they were when the arguments' bytes were made.
    pub old_types: Rc<Program>,
    /// Types that have lost their first parts since then, each with the first that is left.
    pub first_parts: Vec<(Type, usize)>,
}

/// What holds for all candidates of one reduction.
#[derive(Clone, Copy)]
pub struct Rules {
    pub max_steps: u64,
    /// How many elements of the results may hold anything, apart from padding.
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
        if !draft.has_old_structs() {
            draft.lay_out();
        }
        Some(draft)
    }

    pub fn has_old_structs(&self) -> bool {
        self.program.structs == self.old_types.structs
    }

    fn lay_out(&mut self) {
        for id in self.program.struct_ids() {
            let Struct { name, form, fields, .. } = self.program[id].clone();
            let form = built_in_like(&self.program[id]).map_or(form, |like| like.form);
            self.program[id] = Struct::new(name, form, fields, &self.program);
        }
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

    /// `value` in `function`: a constant, or a new input whose value no compiler can know.
    pub fn stand_in(
        &mut self,
        function: FunctionId,
        value: &Value,
        is_secret: bool,
    ) -> Option<Expr> {
        if !is_secret {
            return value.spelled();
        }
        let held = value.in_standard_type();
        let input = self.input(function, &held.ty, held.bytes())?;
        Some(match &value.ty {
            ty if *ty == held.ty || ty.is_bit_field() => input,
            ty => syntax::cast(ty, input),
        })
    }

    /// Reads a new input. Only a plain number is passed by value: compilers get that wrong for
    /// other types, and such a bug must not take the place of the one at hand.
    pub fn input(&mut self, function: FunctionId, ty: &Type, data: Vec<u8>) -> Option<Expr> {
        if value::is_plain(ty) {
            return self.hand_down(function, ty, &value::by_value(ty, data), MAX_INPUT_DEPTH);
        }
        let pointer = Type::pointer(ty.clone(), true);
        self.add_buffer(function, &pointer, data).map(syntax::deref)
    }

    /// A new parameter of `function`, of type `pointer`, that points to `data`.
    pub fn add_buffer(
        &mut self,
        function: FunctionId,
        pointer: &Type,
        data: Vec<u8>,
    ) -> Option<Expr> {
        let object = &pointer.as_pointer()?.ty;
        if self.has_spare_bits(object) && data.iter().any(|&byte| byte != 0) {
            return None;
        }
        let element = self.element(object);
        let buffer = Arg::Buffer(Buffer { element, data, expect: Vec::new() });
        self.hand_down(function, pointer, &buffer, MAX_INPUT_DEPTH)
    }

    fn hand_down(
        &mut self,
        function: FunctionId,
        ty: &Type,
        value: &Arg,
        depth: u32,
    ) -> Option<Expr> {
        let id = self.add_local(function, ty.clone());
        self.parameters[function.index()].push(id);
        if function == self.kernel {
            self.set_argument(id, value.clone());
        } else if !self.program[function].is_kernel {
            for caller in self.callers(function) {
                let input = match caller == function {
                    true => self.local(function, id),
                    false => self.hand_down(caller, ty, value, depth.checked_sub(1)?)?,
                };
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

    /// A new buffer with a `ty` for each thread, which becomes the one that is watched.
    pub fn add_output(&mut self, ty: &Type) -> Option<LocalId> {
        let data = vec![0; self.old_types.size_of(ty) as usize * self.threads() as usize];
        self.add_buffer(self.kernel, &Type::pointer(ty.clone(), false), data)?;
        let parameters = &mut self.parameters[self.kernel.index()];
        parameters.rotate_right(1);
        self.watched = self.watched.and(Some(parameters[0]));
        Some(parameters[0])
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

/// CUDA's vector type with the fields of `definition`, if that was one before an edit.
pub fn built_in_like(definition: &Struct) -> Option<Struct> {
    let types = |it: &Struct| Vec::from_iter(it.fields.iter().map(|field| field.ty.clone()));
    let count = definition.form.is_built_in.then(|| definition.fields.len().to_string())?;
    let names = Struct::built_in_names().filter(|name| name.ends_with(&count));
    names.flat_map(|name| Struct::built_in(&name)).find(|each| types(each) == types(definition))
}
