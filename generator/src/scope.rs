//! What the code at the current point may use.

use std::ops::Range;

use warpsmith_kernel::{Expr, FunctionId, GlobalId, Label, LocalId, Type};

pub struct Scope {
    pub function: FunctionId,
    pub variables: Vec<Variable>,
    /// Earlier expressions whose variables are all still here.
    pub expressions: Vec<Expr>,
    /// The function may write nothing but its own variables, so calls to it can stand anywhere.
    pub is_pure: bool,
    pub can_break: bool,
    pub can_continue: bool,
    /// The labels further on that a `goto` may reach.
    pub exits: Vec<Label>,
    /// Some threads of the block may miss this point, though all the scouts are here.
    pub may_diverge: bool,
    /// The variables that hold the thread's number in its block and in the grid, if there are any.
    pub thread_numbers: [Option<LocalId>; 2],
    /// How many blocks are open, those of the callers included.
    pub nesting: u32,
    /// How often this point runs for one thread at most, by the loops around it.
    pub trips: u32,
    pub call_depth: u32,
    names: u32,
}

#[derive(Clone)]
pub struct Variable {
    pub root: Root,
    /// The type of the object that the root leads to.
    pub ty: Type,
    pub is_writable: bool,
    /// It holds something that nothing has read. Such work would be dead code, testing nothing.
    pub is_unread: bool,
    /// Some pointer may lead to it.
    pub is_addressed: bool,
    /// It is reached through a view or a `volatile` pointer, so no plain pointer can lead to it.
    pub is_qualified: bool,
    /// The values of a loop counter.
    pub counts: Option<Range<i64>>,
}

/// How a variable's object is reached.
#[derive(Clone, PartialEq, Eq)]
pub enum Root {
    Local(LocalId),
    Global(GlobalId),
    /// This thread's element of an array in global or shared memory.
    GlobalRow(GlobalId),
    /// This thread's element of a buffer.
    BufferRow(LocalId),
    /// Through a local pointer, with one of these indices.
    Pointer(LocalId, Range<i64>),
}

#[derive(Clone, Copy)]
pub struct Mark {
    pub variables: usize,
    expressions: usize,
}

impl Scope {
    pub fn new(function: FunctionId) -> Self {
        Self {
            function,
            variables: Vec::new(),
            expressions: Vec::new(),
            is_pure: false,
            can_break: false,
            can_continue: false,
            exits: Vec::new(),
            may_diverge: false,
            thread_numbers: [None; 2],
            nesting: 0,
            trips: 1,
            call_depth: 0,
            names: 0,
        }
    }

    /// The scope at the start of a function that is called from here.
    pub fn of_callee(&self, function: FunctionId, is_pure: bool) -> Self {
        let is_global =
            |variable: &&Variable| matches!(variable.root, Root::Global(_) | Root::GlobalRow(_));
        let visible = |variable: &Variable| Variable {
            is_writable: variable.is_writable && !is_pure,
            ..variable.clone()
        };
        Self {
            variables: self.variables.iter().filter(is_global).map(visible).collect(),
            is_pure,
            may_diverge: self.may_diverge,
            nesting: 1,
            trips: self.trips,
            call_depth: self.call_depth + 1,
            ..Self::new(function)
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { variables: self.variables.len(), expressions: self.expressions.len() }
    }

    /// Forgets all that came after `mark`.
    pub fn release(&mut self, mark: Mark) {
        self.variables.truncate(mark.variables);
        self.expressions.truncate(mark.expressions);
    }

    /// A number that no other name in the function has.
    pub fn next_number(&mut self) -> u32 {
        self.names += 1;
        self.names - 1
    }
}

impl Root {
    pub fn local(&self) -> Option<LocalId> {
        match self {
            Self::Local(id) | Self::BufferRow(id) | Self::Pointer(id, _) => Some(*id),
            Self::Global(_) | Self::GlobalRow(_) => None,
        }
    }
}

impl Variable {
    pub fn new(root: Root, ty: Type, is_writable: bool) -> Self {
        Self {
            root,
            ty,
            is_writable,
            is_unread: true,
            is_addressed: false,
            is_qualified: false,
            counts: None,
        }
    }
}
