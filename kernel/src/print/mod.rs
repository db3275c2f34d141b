//! The printer: CUDA as a person would write it, which [`parse`](crate::parse) reads back.
//!
//! It goes by node kinds and declarations. The only computed type that it reads is that of a
//! `switch`, to spell the labels, so it also prints a tree whose types an edit has made stale.

mod definitions;
mod expr;
mod stmt;
mod types;

use std::fmt;

use crate::{Expr, ExprKind, Function, FunctionId, GlobalId, Inlining, Program, Space, Type};

/// Lists in braces are broken into lines past this column.
const LINE_WIDTH: usize = 100;

impl Program {
    /// Appends the source to `text`, with `prefix` before every name at file scope. Programs with
    /// different prefixes can share a file.
    pub fn print_prefixed(&self, prefix: &str, text: &mut String) {
        Printer::new(self, prefix, text).program();
    }

    /// The source of one expression in `function`.
    pub fn expr_text(&self, function: FunctionId, expr: &Expr) -> String {
        let mut text = String::new();
        let mut printer = Printer::new(self, "", &mut text);
        printer.function = Some(&self[function]);
        printer.expr(expr);
        text
    }

    /// A type as it is written in a cast.
    pub fn type_text(&self, ty: &Type) -> String {
        let mut text = String::new();
        Printer::new(self, "", &mut text).declaration(ty, false, "");
        text
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        self.print_prefixed("", &mut text);
        f.write_str(&text)
    }
}

struct Printer<'a> {
    program: &'a Program,
    prefix: &'a str,
    text: &'a mut String,
    function: Option<&'a Function>,
    indent: usize,
    is_function_declared: Vec<bool>,
    is_global_declared: Vec<bool>,
    /// The vectors and the views that have been mentioned.
    named_types: Vec<(Type, Option<u32>)>,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, prefix: &'a str, text: &'a mut String) -> Self {
        Self {
            program,
            prefix,
            text,
            function: None,
            indent: 0,
            is_function_declared: vec![false; program.functions.len()],
            is_global_declared: vec![false; program.globals.len()],
            named_types: Vec::new(),
        }
    }

    /// Each global stands just before the first function that uses it, and a function gets a
    /// prototype only if it is used before its definition.
    fn program(&mut self) {
        let program = self.program;
        let start = self.text.len();
        let structs = program.structs.iter().filter(|definition| !definition.form.is_built_in);
        structs.for_each(|definition| self.struct_definition(definition));
        // A prototype gives a function an early number, but its definition keeps its place.
        let mut definitions: Vec<FunctionId> = program.function_ids().collect();
        definitions.sort_by_key(|&id| program[id].end);
        definitions.into_iter().for_each(|id| self.definition(id));
        program.global_ids().for_each(|id| self.global(id));
        self.text.truncate(self.text.trim_end().len());
        self.push("\n");
        // Only now is it known which types need a name.
        let rest = self.text.split_off(start);
        self.typedefs();
        self.push(&rest);
    }

    fn definition(&mut self, id: FunctionId) {
        let function = &self.program[id];
        let start = self.text.len();
        for stmt in &function.body {
            stmt.walk_exprs(&mut |expr| match expr.kind {
                ExprKind::Global(global) => self.global(global),
                ExprKind::Function(callee) if callee != id => self.prototype(callee),
                _ => {}
            });
        }
        if self.text.len() > start {
            self.push("\n");
        }
        self.is_function_declared[id.index()] = true;
        self.function = Some(function);
        self.head(function);
        self.push(" ");
        self.block(&function.body);
        self.push("\n\n");
    }

    fn prototype(&mut self, id: FunctionId) {
        if !std::mem::replace(&mut self.is_function_declared[id.index()], true) {
            self.head(&self.program[id]);
            self.push(";\n");
        }
    }

    fn head(&mut self, function: &Function) {
        let line_start = self.text.len();
        self.push(match function {
            Function { is_kernel: true, .. } => "extern \"C\" __global__ ",
            Function { is_static: true, .. } => "static __device__ ",
            _ => "__device__ ",
        });
        self.push(match function.inlining {
            Inlining::Unspecified => "",
            Inlining::Never => "__noinline__ ",
            Inlining::Always => "__forceinline__ ",
        });
        self.type_before_name(&function.returns, false, true);
        self.push_all(&[self.prefix, &function.name, "("]);
        self.wrapped_list(function.parameters(), line_start, |printer, parameter| {
            let qualifier = if parameter.is_restrict { "__restrict__ " } else { "" };
            let name = [qualifier, &parameter.name].concat();
            printer.declaration(&parameter.ty, parameter.is_const, &name);
        });
        self.push(")");
        self.type_after_name(&function.returns);
    }

    fn global(&mut self, id: GlobalId) {
        if std::mem::replace(&mut self.is_global_declared[id.index()], true) {
            return;
        }
        let global = &self.program[id];
        if let Some(init) = &global.init {
            init.walk(&mut |expr| match expr.kind {
                ExprKind::Function(function) => self.prototype(function),
                ExprKind::Global(target) => self.global(target),
                _ => {}
            });
        }
        self.alignment(global.align);
        self.push(if global.is_static { "static " } else { "" });
        self.push(match global.space {
            Space::Device => "__device__ ",
            Space::Constant => "__constant__ ",
            Space::Shared => "__shared__ ",
        });
        self.declaration(&global.ty, global.is_const, &[self.prefix, &global.name].concat());
        self.initializer(global.init.as_ref());
        self.push(";\n");
    }

    /// Prints `items` with commas, and moves one that would pass the margin to a new line.
    fn wrapped_list<T>(
        &mut self,
        items: &[T],
        mut line_start: usize,
        print: impl Fn(&mut Self, &T),
    ) {
        for (index, item) in items.iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " });
            let item_start = self.text.len();
            print(self, item);
            if index > 0 && self.text.len() - line_start > LINE_WIDTH {
                let new_line = format!("\n{:1$}", "", (self.indent + 2) * 2);
                self.text.replace_range(item_start - 1..item_start, &new_line);
                line_start = item_start;
            }
        }
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn formatted(&mut self, arguments: fmt::Arguments) {
        fmt::Write::write_fmt(self.text, arguments).expect("a string takes any text");
    }

    fn push_all(&mut self, texts: &[&str]) {
        self.text.extend(texts.iter().copied());
    }
}
