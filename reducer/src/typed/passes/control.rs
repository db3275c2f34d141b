//! Less control flow.

use warpsmith_kernel::{Block, ExprKind, Pos, Stmt, StmtKind, Type, Unroll};

use super::Edits;
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::{literal, node, not};
use crate::typed::value::Value;

/// Puts one of a statement's blocks in its place, and for a `switch` also all that ran.
pub fn unwrap(survey: &Survey, edits: &mut Edits) {
    for (_, stmt) in survey.draft.stmts() {
        let count = stmt.blocks().count();
        let mut choices: Vec<Vec<usize>> = match stmt.kind {
            StmtKind::Loop(_) => vec![(0..count).collect()],
            _ => (0..count).map(|number| vec![number]).collect(),
        };
        if matches!(stmt.kind, StmtKind::Switch(..)) {
            let has_run = |block: &Block| block.first().is_some_and(|stmt| survey.has_run(stmt));
            let blocks = stmt.blocks().enumerate();
            choices.push(blocks.filter(|each| has_run(each.1)).map(|each| each.0).collect());
        }
        let mark = stmt.pos;
        for kept in choices {
            edits.add(move |draft| draft.splice(mark, |stmt| Some(contents(stmt, &kept))));
        }
    }
}

/// Runs a loop's body once, with one of the values that its counter had.
pub fn one_iteration(survey: &Survey, edits: &mut Edits) {
    for (function, stmt) in survey.draft.stmts() {
        let StmtKind::Loop(repeat) = &stmt.kind else { continue };
        let Some(&StmtKind::Declare(counter, _)) = repeat.init.first().map(|init| &init.kind)
        else {
            continue;
        };
        let Some(int) = survey.draft.program[function][counter].ty.as_int() else { continue };
        let mut values = Vec::new();
        stmt.walk_exprs(&mut |expr| {
            if expr.kind == ExprKind::Local(counter) && values.is_empty() {
                values = survey.values(expr);
            }
        });
        let mark = stmt.pos;
        for value in values.into_iter().map(Value::bits) {
            edits.add(move |draft| {
                draft.splice(mark, |stmt| {
                    let mut block = contents(stmt, &[0, 1]);
                    let StmtKind::Declare(_, init) = &mut block.first_mut()?.kind else {
                        return None;
                    };
                    *init = Some(literal(int, value));
                    Some(block)
                })
            });
        }
    }
}

/// Pragmas, cases and empty arms go, and a `switch` becomes an `if`.
pub fn trim(survey: &Survey, edits: &mut Edits) {
    for (_, stmt) in survey.draft.stmts() {
        let mark = stmt.pos;
        match &stmt.kind {
            StmtKind::Loop(repeat) if repeat.unroll.is_some() => {
                for unroll in [None, Some(Unroll::Full), Some(Unroll::By(1)), Some(Unroll::By(2))] {
                    edits.add(move |draft| {
                        let StmtKind::Loop(repeat) = kind(draft, mark)? else { return None };
                        repeat.unroll = unroll;
                        Some(())
                    });
                }
            }
            StmtKind::If(_, then, _) if then.is_empty() => edits.add(move |draft| {
                let StmtKind::If(condition, then, otherwise) = kind(draft, mark)? else {
                    return None;
                };
                *condition = not(condition.clone());
                std::mem::swap(then, otherwise);
                Some(())
            }),
            StmtKind::Switch(_, cases) => {
                for label in cases.iter().map(|case| case.label) {
                    edits.add(move |draft| {
                        let StmtKind::Switch(_, cases) = kind(draft, mark)? else { return None };
                        cases.retain(|case| case.label != label);
                        Some(())
                    });
                    edits.add(move |draft| switch_to_if(kind(draft, mark)?, label?));
                }
            }
            _ => {}
        }
    }
}

fn switch_to_if(kind: &mut StmtKind, label: u64) -> Option<()> {
    let StmtKind::Switch(value, cases) = kind else { return None };
    let mut then = cases.iter().find(|case| case.label == Some(label))?.body.clone();
    drop_jumps(&mut then, false);
    let label = literal(value.ty.as_int()?.promoted(), label);
    let test = ExprKind::Binary(warpsmith_kernel::BinaryOp::Eq, value.clone().into(), label.into());
    *kind = StmtKind::If(node(test, Type::BOOL), then, Block::new());
    Some(())
}

fn kind(draft: &mut Draft, mark: Pos) -> Option<&mut StmtKind> {
    draft.locate(mark).map(|(block, at)| &mut block[at].kind)
}

/// The `kept` blocks of `stmt`, joined, without the jumps that belonged to it.
fn contents(mut stmt: Stmt, kept: &[usize]) -> Block {
    let blocks = stmt.blocks_mut().enumerate().filter(|(number, _)| kept.contains(number));
    let mut joined: Block = blocks.flat_map(|(_, block)| std::mem::take(block)).collect();
    match stmt.kind {
        StmtKind::Loop(_) => drop_jumps(&mut joined, true),
        StmtKind::Switch(..) => drop_jumps(&mut joined, false),
        _ => {}
    }
    joined
}

fn drop_jumps(block: &mut Block, continues_too: bool) {
    block.retain(|stmt| match stmt.kind {
        StmtKind::Break => false,
        StmtKind::Continue => !continues_too,
        _ => true,
    });
    for stmt in block {
        if !matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::Switch(..)) {
            stmt.blocks_mut().for_each(|inner| drop_jumps(inner, continues_too));
        }
    }
}
