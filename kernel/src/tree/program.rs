//! A translation unit and what it declares.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::{Block, Expr, Pos, Signature, Struct, Type};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// A struct holds by value only structs that come before it.
    pub structs: Vec<Struct>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: String,
    pub ty: Type,
    pub space: Space,
    pub is_const: bool,
    pub is_static: bool,
    /// `alignas`
    pub align: Option<u32>,
    /// A constant; see [`Program::initial_values`]. What it leaves out starts as zero, except in
    /// shared memory, which has no initializer and starts uninitialized.
    pub init: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Device,
    Constant,
    Shared,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    /// `__global__` rather than `__device__`.
    pub is_kernel: bool,
    pub is_static: bool,
    pub inlining: Inlining,
    pub returns: Type,
    /// The parameters, then every variable that the body declares.
    pub locals: Vec<Local>,
    pub parameter_count: usize,
    pub body: Block,
    /// The closing brace.
    pub end: Pos,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Unspecified,
    /// `__noinline__`
    Never,
    /// `__forceinline__`
    Always,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    pub name: String,
    pub ty: Type,
    pub is_const: bool,
    /// `__restrict__`, which only a kernel's parameter can be.
    pub is_restrict: bool,
    /// `alignas`, which a parameter cannot have.
    pub align: Option<u32>,
}

/// Defines the index of a table, and `owner[id]`, `owner.add_…(item)` and `owner.…_ids()`.
macro_rules! table {
    ($id:ident: $owner:ident . $table:ident of $item:ident, $add:ident, $ids:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for $owner {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }

        impl $owner {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$table.push(item);
                $id(self.$table.len() as u32 - 1)
            }

            pub fn $ids(&self) -> impl DoubleEndedIterator<Item = $id> + use<> {
                (0..self.$table.len() as u32).map($id)
            }
        }
    };
}

table!(StructId: Program.structs of Struct, add_struct, struct_ids);
table!(GlobalId: Program.globals of Global, add_global, global_ids);
table!(FunctionId: Program.functions of Function, add_function, function_ids);
table!(LocalId: Function.locals of Local, add_local, local_ids);

impl Program {
    /// The kernel that a launch names, by its source-level or mangled name, or the only one.
    pub fn kernel(&self, name: Option<&str>) -> Option<FunctionId> {
        let is_named = |kernel: &Function, name: &str| {
            let mangled = format!("_Z{}{}", kernel.name.len(), kernel.name);
            name == kernel.name || name.starts_with(&mangled)
        };
        let mut kernels = self
            .function_ids()
            .filter(|&id| self[id].is_kernel && name.is_none_or(|name| is_named(&self[id], name)));
        kernels.next().filter(|_| kernels.next().is_none())
    }
}

impl Local {
    pub fn new(name: String, ty: Type) -> Self {
        Self { name, ty, is_const: false, is_restrict: false, align: None }
    }
}

impl Global {
    /// A variable with no qualifiers and no initializer.
    pub fn new(name: String, ty: Type, space: Space) -> Self {
        Self { name, ty, space, is_const: false, is_static: false, align: None, init: None }
    }

    pub fn is_read_only(&self) -> bool {
        self.is_const || self.space == Space::Constant
    }
}

impl Function {
    /// A `__device__` function with an empty body.
    pub fn new(name: String, returns: Type, parameters: Vec<Local>) -> Self {
        Self {
            name,
            is_kernel: false,
            is_static: false,
            inlining: Inlining::Unspecified,
            returns,
            parameter_count: parameters.len(),
            locals: parameters,
            body: Block::new(),
            end: Pos::default(),
        }
    }

    pub fn parameters(&self) -> &[Local] {
        &self.locals[..self.parameter_count]
    }

    pub fn signature(&self) -> Arc<Signature> {
        let parameters = self.parameters().iter().map(|local| local.ty.clone()).collect();
        Arc::new(Signature { returns: self.returns.clone(), parameters })
    }
}
