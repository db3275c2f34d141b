//! Statements. Control flow is a matter of which threads are in the mask.

use std::mem::{replace, take};

use warpsmith_kernel::{Expr, Loop, LoopForm, Stmt, StmtKind, SwitchCase};

use super::Interpreter;
use crate::Mask;

impl Interpreter<'_> {
    pub fn block(&mut self, block: &[Stmt]) {
        let scope = self.scope();
        if block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_))) {
            self.with_labels(block);
        } else {
            for stmt in block {
                if self.machine.state.active.is_empty() {
                    break;
                }
                self.stmt(stmt);
            }
        }
        self.end_scope(scope);
    }

    /// The threads that are furthest behind go first, so that all meet again after a backward jump.
    fn with_labels(&mut self, block: &[Stmt]) {
        let mut waiting = vec![Mask::NONE; block.len() + 1];
        let mut next = 0;
        while next < block.len() {
            self.stmt(&block[next]);
            waiting[next + 1] |= self.active();
            self.machine.frame().jumping.retain(|(label, lanes)| {
                let is_it =
                    |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Label(each) if each == label);
                block.iter().position(is_it).map(|at| waiting[at] |= *lanes).is_none()
            });
            next = waiting.iter().position(|lanes| !lanes.is_empty()).unwrap_or(block.len());
            self.machine.spend(block.len() as u64 / 16);
            self.machine.resume(take(&mut waiting[next]));
        }
    }

    pub fn stmt(&mut self, stmt: &Stmt) {
        self.step(|this| {
            if let Some(observer) = &mut this.observer {
                observer.statement(stmt, &this.machine.state.active);
            }
            let state = &mut this.machine.state;
            match &stmt.kind {
                StmtKind::Declare(local, init) => this.declare(*local, init.as_ref()),
                StmtKind::Expr(expr) => this.discard(expr),
                StmtKind::Block(block) => this.block(block),
                StmtKind::If(condition, then, otherwise) => this.branch(condition, then, otherwise),
                StmtKind::Switch(value, cases) => this.switch(value, cases),
                StmtKind::Loop(repeat) => this.repeat(repeat),
                StmtKind::Break => state.breaking |= take(&mut state.active),
                StmtKind::Continue => state.continuing |= take(&mut state.active),
                StmtKind::Goto(label) => {
                    let lanes = take(&mut state.active);
                    this.machine.frame().jumping.push((label.clone(), lanes));
                }
                StmtKind::Label(_) => {}
                StmtKind::Return(value) => this.leave(value.as_ref()),
            }
        });
    }

    /// Keeps active the threads for which `condition` holds, and returns the others.
    pub(super) fn filter(&mut self, condition: &Expr) -> Mask {
        let failing = self.scalar(condition).equal_to(0) & self.active();
        self.machine.state.active -= failing;
        failing
    }

    fn branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let failing = self.filter(condition);
        self.block(then);
        let waiting = self.active();
        self.machine.resume(failing);
        self.block(otherwise);
        self.machine.resume(self.active() | waiting);
    }

    fn switch(&mut self, value: &Expr, cases: &[SwitchCase]) {
        let values = self.scalar(value);
        let entering = take(&mut self.machine.state.active);
        let labels = cases.iter().filter_map(|case| case.label);
        let mut unmatched = labels.fold(entering, |rest, label| rest - values.equal_to(label));
        let outer = take(&mut self.machine.state.breaking);
        self.machine.spend(cases.len() as u64);
        for case in cases {
            let joining = match case.label {
                Some(label) => entering & values.equal_to(label),
                None => take(&mut unmatched),
            };
            self.machine.resume(self.active() | joining);
            self.block(&case.body);
        }
        let breaking = replace(&mut self.machine.state.breaking, outer);
        self.machine.resume(self.active() | breaking | unmatched);
    }

    fn repeat(&mut self, repeat: &Loop) {
        let scope = self.scope();
        repeat.init.iter().for_each(|init| self.stmt(init));
        let state = &mut self.machine.state;
        let outer = (take(&mut state.breaking), take(&mut state.continuing));
        let mut tests_first = repeat.form != LoopForm::DoWhile;
        while !self.active().is_empty() {
            if let (true, Some(condition)) = (replace(&mut tests_first, true), &repeat.condition) {
                let done = self.filter(condition);
                self.machine.state.breaking |= done;
            }
            self.block(&repeat.body);
            let continuing = take(&mut self.machine.state.continuing);
            self.machine.resume(self.active() | continuing);
            repeat.step.iter().for_each(|step| self.discard(step));
            self.machine.spend(1);
        }
        self.machine.resume(self.machine.state.breaking);
        (self.machine.state.breaking, self.machine.state.continuing) = outer;
        self.end_scope(scope);
    }
}
