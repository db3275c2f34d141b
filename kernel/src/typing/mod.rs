//! C++'s typing rules. The parser and the generator both build every node through here.

mod convert;
mod expr;
mod intrinsic;
mod operator;
mod stmt;

use crate::{Function, FunctionId, Int, Pos, Program, Struct, Type};

/// How deeply expressions, statements and types may nest.
pub const MAX_NESTING: u16 = 256;
pub const MAX_OBJECT_BYTES: u32 = 64 << 20;

/// Completes nodes whose operands are already typed.
#[derive(Clone, Copy)]
pub struct Typer<'a> {
    program: &'a Program,
    function: Option<&'a Function>,
    pos: Pos,
}

/// Types appear as their source text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TypeError {
    #[error("`{operator}` does not apply to `{operands}` in the subset")]
    Operands { operator: &'static str, operands: String },
    #[error("the subset has no conversion from `{from}` to `{to}`")]
    Conversion { from: String, to: String },
    #[error("braces do not allow narrowing `{from}` to `{to}`; add a cast")]
    Narrowing { from: String, to: String },
    #[error("`{0}` needs a variable, an element or a field")]
    NotAPlace(&'static str),
    #[error("the subset has no pointers to {0}")]
    NoAddress(&'static str),
    #[error("compilers differ on this result, so the subset needs a cast to `{0}` around it")]
    NeedsCast(String),
    #[error("the subset has no {0}")]
    Field(&'static str),
    #[error("this cannot be changed, because it is constant")]
    Constant,
    #[error("a constant needs an initializer")]
    UninitializedConstant,
    #[error("this is not a constant")]
    NotConstant,
    #[error("expected {expected} arguments and found {found}")]
    ArgumentCount { expected: usize, found: usize },
    #[error("too many initializers for `{0}`")]
    TooManyParts(String),
    #[error("a kernel cannot be called from device code, or have its address taken")]
    KernelAsValue,
    #[error("`return` must have a value if the function has one, and not otherwise")]
    ReturnValue,
    #[error("this `switch` has a label twice")]
    RepeatedLabel,
    #[error("the subset cannot take the address of a temporary, or index one with side effects")]
    Temporary,
    #[error("there are no objects of type `{0}` in the subset")]
    NotAnObject(String),
    #[error("an object may have at most {MAX_OBJECT_BYTES} bytes")]
    TooLarge,
    #[error("nesting may be at most {MAX_NESTING} deep")]
    TooDeep,
}

impl<'a> Typer<'a> {
    /// A typer for nodes at `pos` in `function`, or in a global's initializer.
    pub fn new(program: &'a Program, function: Option<FunctionId>, pos: Pos) -> Self {
        Self { program, function: function.map(|id| &program[id]), pos }
    }

    /// Checks that a variable, a field or an element can have type `ty`.
    pub fn object(self, ty: &Type) -> Result<(), TypeError> {
        match self.program.size_of(ty) {
            0 => Err(TypeError::NotAnObject(self.name(ty))),
            1..=MAX_OBJECT_BYTES => Ok(()),
            _ => Err(TypeError::TooLarge),
        }
    }

    /// Checks that all compilers lay out and reach the fields of a struct in one way.
    pub fn fields(self, definition: &Struct) -> Result<(), TypeError> {
        let (form, program) = (definition.form, self.program);
        let refusal = |field: &crate::Field| match &field.ty {
            Type::Int(int @ Int::Field(_)) if int.size() > 8 => Some("bit-field over nine bytes"),
            ty if form.is_union && program.holds_pointers(ty) => Some("pointer in a union"),
            ty if form.is_packed && ty.is_aggregate() && program.align_of(ty) > 1 => {
                Some("aligned array or struct in a packed one")
            }
            ty if field.align.is_some() && (form.is_packed || ty.is_bit_field()) => {
                Some("`alignas` on a packed field or a bit-field")
            }
            _ => None,
        };
        definition
            .fields
            .iter()
            .find_map(refusal)
            .map_or(Ok(()), |what| Err(TypeError::Field(what)))
    }

    fn function(self) -> &'a Function {
        self.function.expect("locals and statements exist only in functions")
    }

    fn name(self, ty: &Type) -> String {
        self.program.type_text(ty)
    }

    fn bad_operands(self, operator: &'static str, types: &[&Type]) -> TypeError {
        let names: Vec<String> = types.iter().map(|ty| self.name(ty)).collect();
        TypeError::Operands { operator, operands: names.join("` and `") }
    }
}
