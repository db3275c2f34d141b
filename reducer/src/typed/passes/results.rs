//! One result, stored as early as it is wrong.

use warpsmith_kernel::{Block, ExprKind, LocalId, Pos, Stmt, StmtKind, Type};

use super::{Edits, threads};
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::{assignment, deref, index, stmt};
use crate::typed::value::{is_constant, standard};
use crate::typed::visit::{retain, root, written_place};

/// Drops the stores to every buffer but one.
pub fn keep_one(survey: &Survey, edits: &mut Edits) {
    let draft = &survey.draft;
    for (kept, _) in draft.buffers().filter(|each| draft.watched.is_none_or(|id| id == each.0)) {
        let pointee = draft.program[draft.kernel][kept].ty.as_pointer();
        if pointee.is_some_and(|pointee| !pointee.is_const) {
            edits.add(move |draft| {
                drop_stores(draft, |buffer| buffer != kept);
                Some(())
            });
        }
    }
}

/// Makes a value on the way the result, of the kernel or of the function that computes it. The
/// smallest such slice that is still wrong starts at the fault.
pub fn look_earlier(survey: &Survey, edits: &mut Edits) {
    for (function, expr) in survey.draft.exprs() {
        let is_computed = match expr.kind {
            ExprKind::Local(_) => true,
            ExprKind::Assign(None, ..) => false,
            _ => !is_constant(expr) && expr.kind.operands().next().is_some(),
        };
        let is_storable = match expr.ty {
            Type::Struct(_) => !survey.draft.program.holds_pointers(&expr.ty),
            _ => !survey.evaluations(expr).is_empty(),
        };
        if function.is_some() && is_computed && is_storable {
            let mark = expr.pos;
            edits.add(move |draft| make_result(draft, mark));
        }
    }
}

/// A buffer that the kernel writes and reads again is on the way too.
pub fn look_at_memory(survey: &Survey, edits: &mut Edits) {
    let draft = &survey.draft;
    for (id, _) in draft.buffers().filter(|each| draft.watched.is_some_and(|it| it != each.0)) {
        if let (1.., true) = uses(draft, id) {
            edits.add(move |draft| {
                draft.watched = Some(id);
                drop_stores(draft, |buffer| buffer != id);
                Some(())
            });
        }
    }
}

/// Drops the stores to the buffers that `is_dropped` picks, unless the kernel may read them again.
pub fn drop_stores(draft: &mut Draft, is_dropped: impl Fn(LocalId) -> bool) {
    let buffers = draft.buffers().map(|each| each.0);
    let buffers: Vec<_> = buffers.filter(|&id| is_dropped(id) && !uses(draft, id).1).collect();
    retain(&mut draft.program[draft.kernel].body, &mut |stmt| {
        !stored_to(stmt).is_some_and(|id| buffers.contains(&id))
    });
}

/// How many statements store to `buffer`, and whether any other names it.
fn uses(draft: &Draft, buffer: LocalId) -> (usize, bool) {
    let (mut stores, mut is_read) = (0, false);
    for stmt in &draft.program[draft.kernel].body {
        stmt.walk(&mut |stmt| match stored_to(stmt) == Some(buffer) {
            true => stores += 1,
            false => is_read |= stmt.exprs().any(|expr| expr.mentions(buffer)),
        });
    }
    (stores, is_read)
}

/// The variable or the pointer through which a statement stores.
fn stored_to(stmt: &Stmt) -> Option<LocalId> {
    let StmtKind::Expr(expr) = &stmt.kind else { return None };
    let place = match &expr.kind {
        ExprKind::Intrinsic(_, arguments) => arguments.first(),
        _ => written_place(expr),
    };
    let ExprKind::Local(id) = root(place?).kind else { return None };
    Some(id)
}

/// The type in which a `ty` is stored. A narrow integer would hide a wrong extension.
pub fn result_type(ty: &Type) -> Type {
    match standard(ty) {
        Type::Int(int) => int.promoted().into(),
        other => other,
    }
}

fn make_result(draft: &mut Draft, mark: Pos) -> Option<()> {
    let (function, holder, value) = draft.find(mark)?;
    let (ty, value) = (result_type(&value.ty), value.clone());
    if function == draft.kernel {
        let new = draft.add_output(&ty)?;
        let place = match threads::number(draft) {
            Some(thread) => index(draft.local(function, new), thread),
            None => deref(draft.local(function, new)),
        };
        end_at(&mut draft.program[function].body, holder, &assignment(place, value))?;
        drop_stores(draft, |buffer| buffer != new);
        return Some(());
    }
    draft.program[function].returns = ty;
    draft.splice(holder, |_| Some(vec![stmt(StmtKind::Return(Some(value)))]))?;
    let body = &mut draft.program[function].body;
    let end = body.iter().position(|stmt| matches!(stmt.kind, StmtKind::Return(_)))?;
    body.truncate(end + 1);
    Some(())
}

/// Puts `last` in the place of the statement marked `mark`, and drops what can run only later.
fn end_at(block: &mut Block, mark: Pos, last: &Stmt) -> Option<()> {
    let holds = |stmt: &Stmt| {
        let mut holds = false;
        stmt.walk(&mut |inner| holds |= inner.pos == mark);
        holds
    };
    let at = block.iter().position(holds)?;
    // A jump from before may still need its label.
    let later = block.split_off(at + 1);
    block.extend(later.into_iter().filter(|stmt| matches!(stmt.kind, StmtKind::Label(_))));
    if block[at].pos == mark {
        block[at] = last.clone();
    } else if matches!(block[at].kind, StmtKind::Loop(_)) {
        // The next iteration needs the rest of this one.
        block[at].walk_mut(&mut |stmt| {
            for inner in stmt.blocks_mut() {
                if let Some(at) = inner.iter().position(|stmt| stmt.pos == mark) {
                    inner.insert(at, last.clone());
                }
            }
        });
    } else {
        block[at].blocks_mut().find_map(|inner| end_at(inner, mark, last))?;
    }
    Some(())
}
