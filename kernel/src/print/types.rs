//! Declarators, which C writes inside out: part of a type stands before the name, part after it.

use super::Printer;
use crate::Type;

impl Printer<'_> {
    /// Declares `name`, which may be empty, as a `ty`.
    pub(super) fn declaration(&mut self, ty: &Type, is_const: bool, name: &str) {
        let is_named = !name.is_empty();
        self.type_before_name(ty, is_const, is_named);
        self.push(name);
        self.type_after_name(ty);
    }

    pub(super) fn type_before_name(&mut self, ty: &Type, is_const: bool, is_followed: bool) {
        let qualifier = if is_const { "const " } else { "" };
        let space = if is_followed { " " } else { "" };
        match ty {
            Type::Void => self.push_all(&["void", space]),
            Type::Null => self.push_all(&["decltype(nullptr)", space]),
            Type::Int(int) => self.formatted(format_args!("{qualifier}{int}{space}")),
            Type::Wide(wide) => self.formatted(format_args!("{qualifier}{wide}{space}")),
            Type::Float(float) => self.push_all(&[qualifier, float.name(), space]),
            Type::Vector(_) => {
                let name = self.type_name(ty, None);
                self.push_all(&[qualifier, &name, space]);
            }
            Type::Struct(id) => {
                let definition = &self.program[*id];
                let prefix = if definition.form.is_built_in { "" } else { self.prefix };
                self.push_all(&[qualifier, prefix, &definition.name, space]);
            }
            Type::Array(element, _) => self.type_before_name(element, is_const, is_followed),
            Type::Pointer(pointee) => {
                self.push(if pointee.is_volatile { "volatile " } else { "" });
                if pointee.view.is_some() {
                    let name = self.type_name(&pointee.ty, pointee.view);
                    self.push_all(&[if pointee.is_const { "const " } else { "" }, &name, " "]);
                } else {
                    self.type_before_name(&pointee.ty, pointee.is_const, true);
                }
                let star = if matches!(pointee.ty, Type::Array(..)) { "(*" } else { "*" };
                self.push_all(&[star, qualifier]);
            }
            Type::FunctionPointer(signature) => {
                self.type_before_name(&signature.returns, false, true);
                self.push_all(&["(*", qualifier]);
            }
        }
    }

    pub(super) fn type_after_name(&mut self, ty: &Type) {
        match ty {
            Type::Array(element, length) => {
                self.push_all(&["[", &length.to_string(), "]"]);
                self.type_after_name(element);
            }
            Type::Pointer(pointee) => {
                self.push(if matches!(pointee.ty, Type::Array(..)) { ")" } else { "" });
                self.type_after_name(&pointee.ty);
            }
            Type::FunctionPointer(signature) => {
                self.push(")(");
                for (index, parameter) in signature.parameters.iter().enumerate() {
                    self.push(if index == 0 { "" } else { ", " });
                    self.declaration(parameter, false, "");
                }
                self.push(")");
                self.type_after_name(&signature.returns);
            }
            _ => {}
        }
    }
}
