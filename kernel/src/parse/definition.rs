//! The definitions of types: structs, unions and typedefs, with their attributes.

use super::lexer::Token;
use super::names::Meaning;
use super::types::Qualified;
use super::{Parsed, Parser, Problem};
use crate::{BitField, Field, Int, MAX_NESTING, Pos, Struct, StructForm, Type, TypeError, Vector};

const MAX_ALIGN: u32 = 1024;

/// What `__attribute__((…))` and `alignas` can say of a type.
#[derive(Default)]
struct TypeAttributes {
    is_packed: bool,
    may_alias: bool,
    align: Option<u32>,
    vector_bytes: Option<u32>,
    extended_lanes: Option<u32>,
}

impl<'a> Parser<'a> {
    pub(super) fn starts_struct_definition(&self) -> bool {
        matches!(self.peek().text, "struct" | "union")
            && (self.peek_ahead(2).text == "{"
                || matches!(self.peek_ahead(1).text, "alignas" | "__align__" | "__attribute__"))
    }

    /// struct = ("struct" | "union") attributes name "{" {fields} "}" attributes ";"
    pub(super) fn struct_definition(&mut self) -> Parsed<()> {
        let is_union = self.advance().text == "union";
        let mut attributes = TypeAttributes::default();
        self.type_attributes(&mut attributes)?;
        let name = self.identifier()?;
        self.expect("{")?;
        // Declared first, with no size, so that its fields can point to it and cannot hold it.
        let empty = Struct::new(name.text.to_owned(), StructForm::default(), vec![], &self.program);
        let id = self.program.add_struct(empty);
        self.declare(name, Meaning::Type(Type::Struct(id).into()))?;
        let mut fields = Vec::new();
        while !self.eat("}") {
            self.fields(&mut fields)?;
        }
        self.type_attributes(&mut attributes)?;
        let TypeAttributes {
            is_packed,
            align,
            may_alias: false,
            vector_bytes: None,
            extended_lanes: None,
        } = attributes
        else {
            return Err(self.outside(name.pos, "this attribute of a struct"));
        };
        let form = StructForm { is_union, is_packed, align, is_built_in: false };
        let definition = Struct::new(name.text.to_owned(), form, fields, &self.program);
        if definition.depth > MAX_NESTING {
            return Err(self.error(name.pos, TypeError::TooDeep));
        }
        self.require_stricter(name.pos, align, definition.align)?;
        self.typed(name.pos, |typer| typer.fields(&definition))?;
        self.program[id] = definition;
        self.typed(name.pos, |typer| typer.object(&Type::Struct(id)))?;
        self.expect(";")
    }

    /// fields = [alignment] specifiers list(declarator [":" constant], ";")
    fn fields(&mut self, fields: &mut Vec<Field>) -> Parsed<()> {
        let align = self.alignment()?;
        let base = self.specifiers()?;
        let field = |parser: &mut Self| {
            let declarator = parser.declarator(&base)?;
            let name = parser.require_complete(&declarator)?;
            let Qualified { mut ty, is_const, .. } = declarator.declared;
            if is_const {
                return Err(parser.outside(name.pos, "a constant field"));
            }
            if parser.starts_type(name) || fields.iter().any(|other| other.name == name.text) {
                return Err(parser.error(name.pos, Problem::Redeclared(name.text.to_owned())));
            }
            if parser.eat(":") {
                ty = parser.bit_field(name, &ty)?;
            }
            parser.require_stricter(name.pos, align, parser.program.align_of(&ty))?;
            fields.push(Field { align, ..Field::new(name.text.to_owned(), ty) });
            Ok(())
        };
        self.list(";", field).map(drop)
    }

    fn bit_field(&mut self, name: Token, declared: &Type) -> Parsed<Type> {
        let bits = self.int_constant()?;
        match declared.as_int().filter(|int| int.is_standard() && *int != Int::Bool) {
            Some(int) if (1..=int.bits().into()).contains(&bits) => {
                Ok(Int::Field(BitField::new(int, bits as u8)).into())
            }
            _ => Err(self.outside(name.pos, "this bit-field")),
        }
    }

    /// typedef = "typedef" specifiers list(declarator attributes, ";")
    pub(super) fn typedef(&mut self) -> Parsed<()> {
        self.advance();
        let base = self.specifiers()?;
        let define = |parser: &mut Self| {
            let declarator = parser.declarator(&base)?;
            let name = parser.require_complete(&declarator)?;
            let mut attributes = TypeAttributes::default();
            parser.type_attributes(&mut attributes)?;
            let defined = parser.with_attributes(declarator.declared, &attributes);
            let defined = defined.ok_or_else(|| parser.outside(name.pos, "this type"))?;
            parser.declare(name, Meaning::Type(defined))
        };
        self.list(";", define).map(drop)
    }

    fn with_attributes(
        &self,
        mut base: Qualified,
        attributes: &TypeAttributes,
    ) -> Option<Qualified> {
        let (lanes, is_extended) = match (attributes.vector_bytes, attributes.extended_lanes) {
            (Some(bytes), None) if bytes.is_power_of_two() => {
                (Some(bytes / self.program.size_of(&base.ty)), false)
            }
            (None, lanes) => (lanes, true),
            _ => return None,
        };
        if let Some(lanes) = lanes {
            let most = match base.ty {
                Type::Int(Int::Bool) if is_extended => Vector::MAX_BOOL_LANES,
                Type::Int(int) if int.is_standard() && int != Int::Bool => Vector::MAX_LANES,
                Type::Float(_) => Vector::MAX_LANES,
                _ => return None,
            };
            (2..=most).contains(&lanes).then_some(())?;
            base.ty = Vector { lane: base.ty, lanes, is_extended }.into();
        }
        // Compilers lose track of a typedef's alignment, except behind a pointer.
        if attributes.may_alias && base.ty.lane().is_number() {
            base.view = Some(attributes.align.unwrap_or_else(|| self.program.align_of(&base.ty)));
        } else if attributes.may_alias || attributes.align.is_some() {
            return None;
        }
        (!attributes.is_packed).then_some(base)
    }

    /// attributes = {alignment | "__attribute__" "(" "(" list(attribute, ")") ")"}
    fn type_attributes(&mut self, attributes: &mut TypeAttributes) -> Parsed<()> {
        loop {
            attributes.align = attributes.align.max(self.alignment()?);
            if !self.eat("__attribute__") {
                return Ok(());
            }
            self.expect("(")?;
            self.expect("(")?;
            self.list(")", |parser| parser.type_attribute(attributes))?;
            self.expect(")")?;
        }
    }

    fn type_attribute(&mut self, attributes: &mut TypeAttributes) -> Parsed<()> {
        let Token { text, pos, .. } = self.advance();
        match text.trim_matches('_') {
            "packed" => attributes.is_packed = true,
            "may_alias" => attributes.may_alias = true,
            "aligned" => attributes.align = Some(self.power_of_two()?),
            "vector_size" => attributes.vector_bytes = Some(self.count()?),
            "ext_vector_type" => attributes.extended_lanes = Some(self.count()?),
            _ => return Err(self.outside(pos, format!("the attribute `{text}`"))),
        }
        Ok(())
    }

    /// alignment = ("alignas" | "__align__") "(" constant ")"
    pub(super) fn alignment(&mut self) -> Parsed<Option<u32>> {
        (self.eat("alignas") || self.eat("__align__")).then(|| self.power_of_two()).transpose()
    }

    /// `alignas` may not ask for less than there is already: [dcl.align]/5.
    pub(super) fn require_stricter(
        &self,
        pos: Pos,
        align: Option<u32>,
        natural: u32,
    ) -> Parsed<()> {
        match align {
            Some(align) if align < natural => Err(self.outside(pos, "lowering an alignment")),
            _ => Ok(()),
        }
    }

    fn power_of_two(&mut self) -> Parsed<u32> {
        let pos = self.peek().pos;
        match self.count()? {
            align if align.is_power_of_two() && align <= MAX_ALIGN => Ok(align),
            align => Err(self.outside(pos, format!("an alignment of {align}"))),
        }
    }

    /// count = "(" constant ")"
    pub(super) fn count(&mut self) -> Parsed<u32> {
        self.expect("(")?;
        let (pos, count) = (self.peek().pos, self.nested(Self::int_constant)?);
        self.expect(")")?;
        u32::try_from(count).map_err(|_| self.outside(pos, format!("a count of {count}")))
    }
}
