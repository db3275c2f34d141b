//! Statements, one to a line.

use super::Printer;
use crate::{Expr, Loop, LoopForm, Pos, Stmt, StmtKind, SwitchCase, Typer, Unroll};

impl Printer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        self.push("{");
        self.lines(block);
        self.new_line();
        self.push("}");
    }

    fn lines(&mut self, block: &[Stmt]) {
        self.indent += 1;
        for stmt in block {
            self.new_line();
            self.stmt(stmt);
        }
        self.indent -= 1;
    }

    fn new_line(&mut self) {
        self.push("\n");
        self.text.extend(std::iter::repeat_n("  ", self.indent));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare(id, init) => {
                let local = &self.function.expect("in a function")[*id];
                self.alignment(local.align);
                self.declaration(&local.ty, local.is_const, &local.name);
                self.initializer(init.as_ref());
                self.push(";");
            }
            StmtKind::Expr(expr) => {
                self.expr(expr);
                self.push(";");
            }
            StmtKind::Block(block) => self.block(block),
            StmtKind::If(condition, then, otherwise) => self.branch(condition, then, otherwise),
            StmtKind::Switch(value, cases) => self.switch(value, cases),
            StmtKind::Loop(repeat) => self.repeat(repeat),
            StmtKind::Break => self.push("break;"),
            StmtKind::Continue => self.push("continue;"),
            StmtKind::Goto(label) => self.push_all(&["goto ", label, ";"]),
            StmtKind::Label(label) => self.push_all(&[label, ":;"]),
            StmtKind::Return(value) => {
                self.push("return");
                self.spaced(value.as_ref());
                self.push(";");
            }
        }
    }

    fn branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        self.push("if (");
        self.expr(condition);
        self.push(")");
        if otherwise.is_empty() {
            return self.body(then);
        }
        self.push(" ");
        self.block(then);
        self.push(" else ");
        match otherwise {
            [chained @ Stmt { kind: StmtKind::If(..), .. }] => self.stmt(chained),
            _ => self.block(otherwise),
        }
    }

    /// The body of an `if` or a loop, which needs no braces around one plain statement.
    fn body(&mut self, body: &[Stmt]) {
        match body {
            [only] if only.blocks().next().is_none() && !declares(body) => self.lines(body),
            _ => {
                self.push(" ");
                self.block(body);
            }
        }
    }

    fn switch(&mut self, value: &Expr, cases: &[SwitchCase]) {
        self.push("switch (");
        self.expr(value);
        self.push(") {");
        let ty = value.ty.as_int().map_or(crate::Int::Int, |int| int.promoted());
        for (index, case) in cases.iter().enumerate() {
            self.new_line();
            match case.label {
                Some(label) => {
                    self.push("case ");
                    self.expr(&Typer::new(self.program, None, Pos(0)).constant(ty, label));
                    self.push(":");
                }
                None => self.push("default:"),
            }
            // A lone block would read as the case's own braces. Until C++23 a label cannot stand last.
            let is_lone_block = matches!(case.body[..], [Stmt { kind: StmtKind::Block(_), .. }]);
            if declares(&case.body)
                || is_lone_block
                || (case.body.is_empty() && index + 1 == cases.len())
            {
                self.push(" ");
                self.block(&case.body);
            } else {
                self.lines(&case.body);
            }
        }
        self.new_line();
        self.push("}");
    }

    fn repeat(&mut self, repeat: &Loop) {
        if let Some(unroll) = repeat.unroll {
            self.push("#pragma unroll");
            if let Unroll::By(count) = unroll {
                self.push_all(&[" ", &count.to_string()]);
            }
            self.new_line();
        }
        match (repeat.form, &repeat.condition) {
            (LoopForm::While, Some(condition)) => {
                self.push("while (");
                self.expr(condition);
                self.push(")");
                self.body(&repeat.body);
            }
            (LoopForm::DoWhile, Some(condition)) => {
                self.push("do ");
                self.block(&repeat.body);
                self.push(" while (");
                self.expr(condition);
                self.push(");");
            }
            (_, condition) => {
                self.push("for (");
                match repeat.init.first() {
                    Some(init) => self.stmt(init),
                    None => self.push(";"),
                }
                self.spaced(condition.as_ref());
                self.push(";");
                self.spaced(repeat.step.as_ref());
                self.push(")");
                self.body(&repeat.body);
            }
        }
    }

    fn spaced(&mut self, expr: Option<&Expr>) {
        if let Some(expr) = expr {
            self.push(" ");
            self.expr(expr);
        }
    }
}

fn declares(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(..)))
}
