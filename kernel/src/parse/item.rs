//! What stands at file scope: includes, globals and functions.

use super::lexer::{Kind, Token};
use super::names::Meaning;
use super::types::{Declarator, Qualified};
use super::{Parsed, Parser, Problem};
use crate::{Function, FunctionId, Global, Inlining, Local, LocalId, Space, Type, TypeError};

/// Headers that add nothing of ours but the standard integer types.
const HARMLESS_HEADERS: [&str; 6] =
    ["stdint.h", "cstdint", "stddef.h", "cstddef", "cuda.h", "cuda_runtime.h"];

/// The specifiers of a declaration that are not part of its type.
#[derive(Default)]
struct Attributes {
    space: Option<Space>,
    is_kernel: bool,
    is_static: bool,
    inlining: Inlining,
    align: Option<u32>,
}

impl<'a> Parser<'a> {
    /// translation-unit = {include | struct | typedef | declaration | ";"}
    pub(super) fn translation_unit(&mut self) -> Parsed<()> {
        loop {
            let token = self.peek();
            match (token.kind, token.text) {
                (Kind::End, _) => break,
                (Kind::Directive, _) => self.include()?,
                (_, ";") => self.next += 1,
                _ if self.starts_struct_definition() => self.struct_definition()?,
                (_, "typedef") => self.typedef()?,
                _ => self.declaration()?,
            }
        }
        match self.undefined.first() {
            Some(&(id, pos)) => {
                Err(self.error(pos, Problem::Undefined(self.program[id].name.clone())))
            }
            None => Ok(()),
        }
    }

    fn include(&mut self) -> Parsed<()> {
        let Token { text, pos, .. } = self.advance();
        let header = text[1..].trim_start().strip_prefix("include");
        match header.map(|header| header.trim().trim_matches(['<', '>', '"'])) {
            Some(header) if HARMLESS_HEADERS.contains(&header) => Ok(()),
            _ => Err(self.outside(pos, format!("`{}`", text.trim_end()))),
        }
    }

    /// declaration = specifiers (function | global {"," global} ";")
    pub(super) fn declaration(&mut self) -> Parsed<()> {
        let mut attributes = Attributes::default();
        let base = self.specifiers_among(|parser| parser.attribute(&mut attributes))?;
        let mut declarator = self.declarator(&base)?;
        if declarator.parameters.is_some() && self.function.is_none() {
            return self.function(declarator, &attributes);
        }
        loop {
            self.global(declarator, &attributes)?;
            if !self.eat(",") {
                return self.expect(";");
            }
            declarator = self.declarator(&base)?;
        }
    }

    /// Takes one specifier into `attributes`, if the next token is one.
    fn attribute(&mut self, attributes: &mut Attributes) -> Parsed<bool> {
        match self.peek().text {
            "__global__" => attributes.is_kernel = true,
            "__device__" => attributes.space = attributes.space.or(Some(Space::Device)),
            "__constant__" => attributes.space = Some(Space::Constant),
            "__shared__" => attributes.space = Some(Space::Shared),
            "__noinline__" => attributes.inlining = Inlining::Never,
            "__forceinline__" => attributes.inlining = Inlining::Always,
            "static" => attributes.is_static = true,
            "inline" | "__host__" => {}
            "alignas" | "__align__" => {
                attributes.align = self.alignment()?;
                return Ok(true);
            }
            "extern" if self.peek_ahead(1).text == "\"C\"" => self.next += 1,
            "__attribute__" => {
                let Token { text, pos, .. } = self.peek_ahead(3);
                attributes.inlining = match text {
                    "noinline" => Inlining::Never,
                    "always_inline" => Inlining::Always,
                    _ => return Err(self.outside(pos, format!("the attribute `{text}`"))),
                };
                let spelling = ["__attribute__", "(", "(", text, ")", ")"];
                return spelling.into_iter().try_for_each(|each| self.expect(each)).map(|()| true);
            }
            _ => return Ok(false),
        }
        self.next += 1;
        Ok(true)
    }

    /// global = declarator initializer
    fn global(&mut self, mut declarator: Declarator<'a>, attributes: &Attributes) -> Parsed<()> {
        self.require_object(&declarator)?;
        let name = self.require_name(&declarator)?;
        let space = attributes.space.filter(|_| !attributes.is_kernel);
        let space = space.ok_or_else(|| self.outside(name.pos, "a variable of the host"))?;
        let init = self.initializer(&mut declarator)?;
        let Qualified { ty, is_const, .. } = declarator.declared;
        self.require_stricter(name.pos, attributes.align, self.program.align_of(&ty))?;
        let init = match init {
            Some(init) if space == Space::Shared => {
                return Err(self.outside(init.pos, "an initializer for shared memory"));
            }
            Some(init) => Some(self.typed(init.pos, |typer| typer.global_initializer(init, &ty))?),
            None if is_const => return Err(self.error(name.pos, TypeError::UninitializedConstant)),
            None => None,
        };
        let Attributes { is_static, align, .. } = *attributes;
        let global = Global {
            name: self.file_scope_name(name),
            ty,
            space,
            is_const,
            is_static,
            align,
            init,
        };
        let id = self.program.add_global(global);
        self.declare(name, Meaning::Global(id))
    }

    /// A `__shared__` variable in a function moves to file scope, where its name may be taken.
    fn file_scope_name(&self, name: Token) -> String {
        let mut unique = name.text.to_owned();
        if self.function.is_some() {
            unique = format!("{unique}_{}", self.program.globals.len());
            while self.source.contains(&unique) {
                unique.push('x');
            }
        }
        unique
    }

    /// function = declarator (";" | "{" statements)
    fn function(&mut self, declarator: Declarator<'a>, attributes: &Attributes) -> Parsed<()> {
        let name = self.require_name(&declarator)?;
        let parameters = declarator.parameters.expect("the declarator is a function's");
        let returns = declarator.declared.ty;
        match (attributes.is_kernel, attributes.space) {
            (true, None) if returns == Type::Void => {}
            (true, _) => {
                return Err(self.outside(name.pos, "a kernel that is not `__global__ void`"));
            }
            (false, Some(Space::Device)) => {}
            (false, _) => return Err(self.outside(name.pos, "a function of the host")),
        }
        let local = |(index, parameter): (usize, &Declarator)| Local {
            name: parameter.name.map_or_else(|| format!("unnamed_{index}"), |n| n.text.to_owned()),
            ty: parameter.declared.ty.clone(),
            is_const: parameter.declared.is_const,
            is_restrict: parameter.is_restrict,
            align: None,
        };
        // Whether that is true of a kernel's parameter shows in the launch alone.
        if let Some(parameter) =
            parameters.iter().find(|each| each.is_restrict && !attributes.is_kernel)
        {
            return Err(self.outside(parameter.pos, "`__restrict__` in a device function"));
        }
        let locals = parameters.iter().enumerate().map(local).collect();
        let Attributes { is_kernel, is_static, inlining, .. } = *attributes;
        let function = Function::new(name.text.to_owned(), returns, locals);
        let id = self.introduce(name, Function { is_kernel, is_static, inlining, ..function })?;
        if self.eat(";") {
            return Ok(());
        }
        self.expect("{")?;
        self.undefined.retain(|&(other, _)| other != id);
        self.function = Some(id);
        self.program[id].body = self.scoped(|parser| {
            for (id, parameter) in (0..).map(LocalId).zip(&parameters) {
                parameter.name.map_or(Ok(()), |name| parser.declare(name, Meaning::Local(id)))?;
            }
            parser.statements()
        })?;
        self.check_jumps(&self.program[id].body)?;
        self.program[id].end = self.tokens[self.next - 1].pos;
        self.function = None;
        Ok(())
    }

    /// Adds `function` to the program, or puts it in the place of its prototype.
    fn introduce(&mut self, name: Token<'a>, mut function: Function) -> Parsed<FunctionId> {
        let Some(&Meaning::Function(id)) = self.names.get(name.text) else {
            let id = self.program.add_function(function);
            self.undefined.push((id, name.pos));
            return self.declare(name, Meaning::Function(id)).map(|()| id);
        };
        let prototype = &self.program[id];
        if prototype.signature() != function.signature()
            || prototype.is_kernel != function.is_kernel
            || self.undefined.iter().all(|&(other, _)| other != id)
        {
            return Err(self.error(name.pos, Problem::Redeclared(function.name)));
        }
        function.is_static |= prototype.is_static;
        if function.inlining == Inlining::Unspecified {
            function.inlining = prototype.inlining;
        }
        self.program[id] = function;
        Ok(id)
    }
}
