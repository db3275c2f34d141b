//! A `goto` becomes the structured statement that does the same.

use warpsmith_kernel::{Block, Expr, Label, Loop, LoopForm, Stmt, StmtKind};

use super::Edits;
use crate::typed::survey::Survey;
use crate::typed::syntax::{not, stmt};

pub fn structure(survey: &Survey, edits: &mut Edits) {
    for (_, jump) in survey.draft.stmts() {
        let mark = jump.pos;
        if guarded_goto(jump).is_some() {
            edits.add(move |draft| {
                let (block, at) = draft.locate(mark)?;
                enclose(block, at)
            });
        }
        if matches!(jump.kind, StmtKind::Goto(_)) {
            for new in [StmtKind::Break, StmtKind::Continue, StmtKind::Return(None)] {
                edits.add(move |draft| draft.splice(mark, |_| Some(vec![stmt(new.clone())])));
            }
        }
    }
}

/// The condition and the label of `if (condition) { …; goto label; }`, and what it does first.
fn guarded_goto(jump: &Stmt) -> Option<(&Expr, &Label, &[Stmt])> {
    let StmtKind::If(condition, then, otherwise) = &jump.kind else { return None };
    match then.split_last() {
        Some((Stmt { kind: StmtKind::Goto(label), .. }, before)) if otherwise.is_empty() => {
            Some((condition, label, before))
        }
        _ => None,
    }
}

/// What the jump at `at` skips goes into an `if`, and what it repeats into a loop.
fn enclose(block: &mut Block, at: usize) -> Option<()> {
    let (condition, label, before) = guarded_goto(&block[at])?;
    let target = block.iter().position(|stmt| stmt.kind == StmtKind::Label(label.clone()))?;
    let (condition, before) = (condition.clone(), before.to_vec());
    if at < target {
        let skipped = block.drain(at + 1..target).collect();
        block[at].kind = match before.is_empty() {
            true => StmtKind::If(not(condition), skipped, before),
            false => StmtKind::If(condition, before, skipped),
        };
    } else {
        let body = block.drain(target + 1..at).chain(before).collect();
        let (form, condition) = (LoopForm::DoWhile, Some(condition));
        let repeat = Loop { form, unroll: None, init: Block::new(), condition, step: None, body };
        block[target + 1].kind = StmtKind::Loop(repeat.into());
    }
    Some(())
}
