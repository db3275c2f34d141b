//! Fewer variables.

use warpsmith_kernel::{Expr, ExprKind, FunctionId, Int, Pos, Stmt, StmtKind};

use super::Edits;
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::{binary, cast, literal};

/// Moves a stored value to where it is read, with or without the conversion that storing made.
pub fn substitute(survey: &Survey, edits: &mut Edits) {
    for (function, stmt) in survey.draft.stmts() {
        if matches!(stmt.kind, StmtKind::Declare(..) | StmtKind::Expr(_)) {
            let mark = stmt.pos;
            edits.add(move |draft| move_forward(draft, function, mark, false));
            edits.add(move |draft| move_forward(draft, function, mark, true));
        }
    }
}

/// A declaration loses its initializer, or is left as nothing else.
pub fn drop_initializers(survey: &Survey, edits: &mut Edits) {
    for (_, stmt) in survey.draft.stmts() {
        if let StmtKind::Declare(_, Some(_)) = stmt.kind {
            let mark = stmt.pos;
            for keeps_variable in [true, false] {
                edits.add(move |draft| {
                    draft.splice(mark, |Stmt { kind, pos }| {
                        let StmtKind::Declare(id, Some(init)) = kind else { return None };
                        let kind = match keeps_variable {
                            true => StmtKind::Declare(id, None),
                            false => StmtKind::Expr(init),
                        };
                        Some(vec![Stmt { kind, pos }])
                    })
                });
            }
        }
    }
    for id in survey.draft.program.global_ids() {
        edits.add(move |draft| draft.program[id].init.take().map(drop));
    }
}

/// One parameter does the work of two.
pub fn merge_parameters(survey: &Survey, edits: &mut Edits) {
    for function in survey.draft.program.function_ids() {
        let parameters = &survey.draft.parameters[function.index()];
        let ty = |id| &survey.draft.program[function][id].ty;
        for (&old, &new) in parameters.iter().flat_map(|a| parameters.iter().map(move |b| (a, b))) {
            if old != new && (ty(old) == ty(new) || (ty(old).is_number() && ty(new).is_number())) {
                edits.add(move |draft| {
                    draft.each_expr_in_mut(function, &mut |expr| {
                        if expr.kind == ExprKind::Local(old) {
                            expr.kind = ExprKind::Local(new);
                        }
                    });
                    Some(())
                });
            }
        }
    }
}

fn move_forward(draft: &mut Draft, function: FunctionId, mark: Pos, converts: bool) -> Option<()> {
    // Inlining may have copied the statement into another function.
    draft.stmts().iter().find(|each| each.1.pos == mark).filter(|each| each.0 == function)?;
    let (block, at) = draft.locate(mark)?;
    let mut rest = block.split_off(at + 1);
    let store = block[at].clone();
    let (place, mut value) = stored(draft, function, &store)?;
    if converts {
        value = Some(cast(&place.ty, value.filter(|_| place.ty.is_number())?));
    }
    let text = |expr: &Expr| draft.program.expr_text(function, expr);
    let wanted = text(&place);
    let is_place = |expr: &Expr| {
        std::mem::discriminant(&expr.kind) == std::mem::discriminant(&place.kind)
            && text(expr) == wanted
    };
    let mut substitute = |expr: &mut Expr| {
        if let (Some(value), true) = (&value, is_place(expr)) {
            *expr = value.clone();
        }
    };
    for later in &mut rest {
        if let StmtKind::Expr(Expr { kind: ExprKind::Assign(op, target, new), .. }) =
            &mut later.kind
            && is_place(target)
        {
            new.walk_mut(&mut substitute);
            if let Some(op) = op.take() {
                **new = binary(op, value.clone()?, (**new).clone());
            }
            if let StmtKind::Declare(id, _) = store.kind {
                later.kind = StmtKind::Declare(id, Some((**new).clone()));
            }
            break;
        }
        later.walk_exprs_mut(&mut substitute);
    }
    draft.splice(mark, |_| Some(rest))
}

/// The place that a statement stores to, and the value unless it only declares the place.
fn stored(draft: &Draft, function: FunctionId, stmt: &Stmt) -> Option<(Expr, Option<Expr>)> {
    let (place, op, value) = match &stmt.kind {
        StmtKind::Declare(id, init) => return Some((draft.local(function, *id), init.clone())),
        StmtKind::Expr(expr) => match &expr.kind {
            ExprKind::Assign(op, place, value) => (place, *op, (**value).clone()),
            ExprKind::Step(step, place) => (place, Some(step.op), literal(Int::Int, 1)),
            _ => return None,
        },
        _ => return None,
    };
    let place = (**place).clone();
    let value = op.into_iter().fold(value, |value, op| binary(op, place.clone(), value));
    Some((place, Some(value)))
}
