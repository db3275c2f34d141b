//! Statements.

use warpsmith_kernel::{Expr, Int, Loop, LoopForm, Stmt, StmtKind, SwitchCase};

use super::Builder;
use crate::ir::{BlockId, Compare, Exit, Value};

/// A `switch` with more labels than this is searched by halves.
const MAX_LINEAR_LABELS: usize = 3;

impl<'a> Builder<'a, '_> {
    pub(super) fn statements(&mut self, block: &'a [Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        let jump = |to: Option<BlockId>| Exit::jump(to.expect("the parser checks jumps"), &[]);
        match &stmt.kind {
            StmtKind::Declare(_, None) => {}
            StmtKind::Declare(local, Some(init)) => {
                self.initialize(self.locals[local.index()], init);
            }
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Block(block) => self.statements(block),
            StmtKind::If(condition, then, otherwise) => self.branch(condition, then, otherwise),
            StmtKind::Switch(value, cases) => self.switch(value, cases),
            StmtKind::Loop(repeat) => self.repeat(repeat),
            StmtKind::Break => self.leave(jump(self.break_to)),
            StmtKind::Continue => self.leave(jump(self.continue_to)),
            StmtKind::Return(value) => self.epilogue(value.as_ref()),
            StmtKind::Goto(label) => {
                let target = self.labelled(label);
                self.leave(Exit::jump(target, &[]));
            }
            StmtKind::Label(label) => {
                let next = self.labelled(label);
                self.fall_into(next);
            }
        }
    }

    fn labelled(&mut self, label: &'a str) -> BlockId {
        *self.labels.entry(label).or_insert_with(|| self.body.add_block())
    }

    fn branch(&mut self, condition: &'a Expr, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        let [then_block, else_block] = self.new_blocks();
        self.branch_on(condition, then_block, else_block);
        self.block = then_block;
        self.statements(then);
        if otherwise.is_empty() {
            return self.fall_into(else_block);
        }
        let after = self.body.add_block();
        self.end_block(Exit::jump(after, &[]), else_block);
        self.statements(otherwise);
        self.fall_into(after);
    }

    fn repeat(&mut self, repeat: &'a Loop) {
        let [header, next, after] = self.new_blocks();
        self.statements(&repeat.init);
        self.fall_into(header);
        self.body[header].unroll = repeat.unroll;
        let test = |builder: &mut Self| {
            if let Some(condition) = &repeat.condition {
                let passed = builder.body.add_block();
                builder.branch_on(condition, passed, after);
                builder.block = passed;
            }
        };
        if repeat.form != LoopForm::DoWhile {
            test(self);
        }
        let outer = (self.break_to.replace(after), self.continue_to.replace(next));
        self.statements(&repeat.body);
        (self.break_to, self.continue_to) = outer;
        self.fall_into(next);
        if let Some(step) = &repeat.step {
            self.discard(step);
        }
        if repeat.form == LoopForm::DoWhile {
            test(self);
        }
        self.end_block(Exit::jump(header, &[]), after);
    }

    fn switch(&mut self, selector: &'a Expr, cases: &'a [SwitchCase]) {
        let (value, int) = (self.word(selector), selector.int());
        let after = self.body.add_block();
        let blocks: Vec<BlockId> = cases.iter().map(|_| self.body.add_block()).collect();
        let (mut labels, mut default) = (Vec::new(), after);
        for (case, &block) in cases.iter().zip(&blocks) {
            match case.label {
                Some(label) => labels.push((label, block)),
                None => default = block,
            }
        }
        labels.sort_unstable_by_key(|&(label, _)| int.number(label));
        self.dispatch(value, int, &labels, default);
        self.block = self.body.add_block();
        let outer = self.break_to.replace(after);
        for (case, &block) in cases.iter().zip(&blocks) {
            self.fall_into(block);
            self.statements(&case.body);
        }
        self.break_to = outer;
        self.fall_into(after);
    }

    /// Ends the current block with a search for `value` among the sorted `labels`.
    fn dispatch(&mut self, value: Value, int: Int, labels: &[(u64, BlockId)], default: BlockId) {
        let test = |builder: &mut Self, compare, label, then| {
            let label = builder.body.constant(builder.body[value].ty, label);
            let holds = builder.compare(compare, value, label);
            let otherwise = builder.body.add_block();
            builder.end_block(Exit::branch(holds, then, otherwise), otherwise);
        };
        if labels.len() <= MAX_LINEAR_LABELS {
            labels.iter().for_each(|&(label, block)| test(self, Compare::Eq, label, block));
            return self.fall_into(default);
        }
        let (low, high) = labels.split_at(labels.len() / 2);
        let below = self.body.add_block();
        test(self, if int.is_signed() { Compare::SLt } else { Compare::ULt }, high[0].0, below);
        self.dispatch(value, int, high, default);
        self.block = below;
        self.dispatch(value, int, low, default);
    }
}
