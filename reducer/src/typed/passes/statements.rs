//! Statements and declarations that can simply go.

use warpsmith_kernel::launch::{Expected, Launch};
use warpsmith_kernel::{Block, Inlining, Pos, StmtKind, Type};

use super::Edits;
use crate::search::runs;
use crate::typed::draft::{Draft, Item};
use crate::typed::survey::Survey;
use crate::typed::syntax::{stmt, zero};

/// [`inert`] runs the reference once for each statement, which is too slow past this many.
const MAX_INERT_STATEMENTS: usize = 400;

/// What nothing uses, and statements that never run.
pub fn unused(survey: &Survey, edits: &mut Edits) {
    let pinned = &survey.draft.pinned;
    if !pinned.is_empty() {
        edits.add(|draft| (!std::mem::take(&mut draft.pinned).is_empty()).then_some(()));
    }
    let declared: Vec<Item> =
        pinned.iter().copied().filter(|item| !matches!(item, Item::Stmt(_))).collect();
    for run in runs(&declared, 1).map(<[Item]>::to_vec) {
        edits.add(move |draft| {
            draft.pinned.retain(|item| !run.contains(item));
            Some(())
        });
    }
    let stmts = survey.draft.stmts();
    let idle = stmts.iter().map(|each| each.1).filter(|stmt| !survey.has_run(stmt));
    remove_groups(&idle.map(|stmt| stmt.pos).collect::<Vec<_>>(), edits);
}

/// A compiler may fail on a definition that nothing runs. So each global and each function is tried
/// alone beside an empty kernel, and each function without its body too.
pub fn one_definition(survey: &Survey, edits: &mut Edits) {
    let (program, kernel) = (&survey.draft.program, survey.draft.kernel);
    if survey.shows_when_run || program[kernel].body.is_empty() {
        return;
    }
    let keep_only = move |draft: &mut Draft, item| {
        (draft.grid, draft.block) = ([1; 3], [1; 3]);
        draft.program[kernel].body.clear();
        draft.pinned = [item].into();
        Some(())
    };
    for id in program.global_ids() {
        edits.add(move |draft| {
            draft.program[id].is_static = false;
            keep_only(draft, Item::Global(id))
        });
    }
    for id in program.function_ids().filter(|&id| id != kernel) {
        for keeps_body in [false, true] {
            edits.add(move |draft| {
                let function = &mut draft.program[id];
                (function.is_static, function.inlining) = (false, Inlining::Unspecified);
                if !keeps_body {
                    let value = (function.returns != Type::Void).then(|| zero(&function.returns));
                    function.body = vec![stmt(StmtKind::Return(value))];
                }
                keep_only(draft, Item::Function(id))
            });
        }
    }
}

/// The statements that the right results do not depend on, found with the reference alone. This
/// slices through pointers, calls and globals.
pub fn inert(survey: &Survey, edits: &mut Edits) {
    let results = |draft: &Draft| Some(expectations(&draft.candidate()?.subject.launch));
    let (mut draft, stmts) = (survey.draft.clone(), survey.draft.stmts());
    if stmts.len() > MAX_INERT_STATEMENTS {
        return;
    }
    let (wanted, mut marks) = (results(&draft), Vec::new());
    for function in survey.draft.program.function_ids().rev() {
        for (_, stmt) in stmts.iter().rev().filter(|each| each.0 == function) {
            if !matches!(stmt.kind, StmtKind::Declare(..))
                && let Some(without) = draft.after(&|draft| draft.remove(|s| s.pos == stmt.pos))
                && results(&without) == wanted
            {
                draft = without;
                marks.push(stmt.pos);
            }
        }
    }
    remove_groups(&marks, edits);
}

/// Neighbouring statements, from whole blocks down to single ones.
pub fn remove_runs(survey: &Survey, edits: &mut Edits) {
    let bodies = survey.draft.program.functions.iter().rev().map(|function| &function.body);
    let stmts = survey.draft.stmts();
    let blocks: Vec<&Block> = bodies.chain(stmts.iter().flat_map(|each| each.1.blocks())).collect();
    let mut all: Vec<_> = blocks.into_iter().flat_map(|block| runs(block, 1)).collect();
    all.sort_by_key(|run| std::cmp::Reverse(run.len()));
    for run in all {
        // What has a name or a value to give stays, unless the sweep finds it unused.
        let goes = |kind: &StmtKind| {
            run.len() == 1 || !matches!(kind, StmtKind::Declare(..) | StmtKind::Return(_))
        };
        remove(run.iter().filter(|stmt| goes(&stmt.kind)).map(|stmt| stmt.pos).collect(), edits);
    }
}

/// Single statements, while what only they used stays: the failure may need just that.
pub fn remove_alone(survey: &Survey, edits: &mut Edits) {
    for mark in survey.draft.stmts().into_iter().map(|(_, stmt)| stmt.pos) {
        edits.add(move |draft| {
            draft.remove(|stmt| stmt.pos == mark)?;
            draft.pin_unused();
            Some(())
        });
    }
}

/// All of `marks`, and in case the failure needs a few, their halves, quarters and eighths.
fn remove_groups(marks: &[Pos], edits: &mut Edits) {
    runs(marks, 2.max(marks.len() / 8)).for_each(|run| remove(run.to_vec(), edits));
}

fn remove(mut marks: Vec<Pos>, edits: &mut Edits) {
    marks.sort();
    edits.add(move |draft| draft.remove(|stmt| marks.binary_search(&stmt.pos).is_ok()));
}

fn expectations(launch: &Launch) -> Vec<Expected> {
    launch.buffers().flat_map(|(_, buffer)| buffer.expect.iter().copied()).collect()
}
