//! The definitions of types: structs, and the typedefs that vectors and views need.

use super::Printer;
use crate::{Float, Int, Struct, Type, Wide};

impl Printer<'_> {
    pub(super) fn struct_definition(&mut self, definition: &Struct) {
        self.push(if definition.form.is_union { "union " } else { "struct " });
        self.alignment(definition.form.align);
        self.push(if definition.form.is_packed { "__attribute__((packed)) " } else { "" });
        self.push_all(&[self.prefix, &definition.name, " {\n"]);
        for field in &definition.fields {
            self.push("  ");
            self.alignment(field.align);
            self.declaration(&field.ty, false, &field.name);
            if let Type::Int(Int::Field(bit_field)) = field.ty {
                self.formatted(format_args!(" : {}", bit_field.bits));
            }
            self.push(";\n");
        }
        self.push("};\n\n");
    }

    pub(super) fn alignment(&mut self, align: Option<u32>) {
        if let Some(align) = align {
            self.formatted(format_args!("alignas({align}) "));
        }
    }

    /// The name of a vector, such as `i8x4`, or of a view, such as `u32_align1`.
    pub(super) fn type_name(&mut self, ty: &Type, view: Option<u32>) -> String {
        for named in [None, view].map(|view| (ty.clone(), view)) {
            if (named.1.is_some() || ty.as_vector().is_some()) && !self.named_types.contains(&named)
            {
                self.named_types.push(named);
            }
        }
        let lanes = ty.as_vector().map_or_else(String::new, |vector| {
            format!("x{}{}", vector.lanes, if vector.is_extended { "e" } else { "" })
        });
        let view = view.map_or_else(String::new, |align| format!("_align{align}"));
        format!("{}{}{lanes}{view}", self.prefix, stem(ty.lane()))
    }

    pub(super) fn typedefs(&mut self) {
        for (ty, view) in self.named_types.clone() {
            let (base, attribute) = match (&ty, view) {
                (Type::Vector(vector), None) if vector.is_extended => {
                    (&vector.lane, format!("ext_vector_type({})", vector.lanes))
                }
                (Type::Vector(vector), None) => {
                    (&vector.lane, format!("vector_size({})", vector.size()))
                }
                (_, align) => (&ty, format!("aligned({}), may_alias", align.unwrap_or(1))),
            };
            let name = self.type_name(&ty, view);
            self.push("typedef ");
            self.declaration(base, false, &name);
            self.push_all(&[" __attribute__((", &attribute, "));\n"]);
        }
        self.push(if self.named_types.is_empty() { "" } else { "\n" });
    }
}

/// A short name that no other number type has.
fn stem(number: &Type) -> String {
    let sign = |is_signed| if is_signed { 'i' } else { 'u' };
    match *number {
        Type::Int(Int::Bool) => "bool".to_owned(),
        Type::Int(Int::Char) => "c8".to_owned(),
        Type::Int(int @ (Int::LongLong | Int::ULongLong)) => format!("{}ll", sign(int.is_signed())),
        Type::Int(Int::Exact { bits, is_signed }) => format!("{}{bits}b", sign(is_signed)),
        Type::Int(int) => format!("{}{}", sign(int.is_signed()), int.bits()),
        Type::Wide(Wide { bits, is_signed }) => format!("{}{bits}", sign(is_signed)),
        Type::Float(Float::BFloat) => "bf16".to_owned(),
        _ => format!("f{}", number.as_float().map_or(0, |float| float.size() * 8)),
    }
}
