//! Replaces a computation by the value that it had.
//!
//! A constant is the smallest stand-in, but lets the compiler fold away what comes after it. An
//! input holds the same value and keeps it secret.

use std::collections::BTreeMap;

use warpsmith_kernel::{Axis, Expr, ExprKind, FunctionId, Int, Pos, Special, Type};

use super::Edits;
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::{literal, special, zero};
use crate::typed::value::{Value, is_constant};

/// The large cuts: whole right-hand sides, calls, and all the uses of one value at once.
pub fn whole(survey: &Survey, edits: &mut Edits) {
    let draft = &survey.draft;
    let mut repeats: BTreeMap<(FunctionId, String, &[u128]), Vec<&Expr>> = BTreeMap::new();
    for (function, expr) in draft.exprs() {
        if let (Some(function), &[value]) = (function, &survey.values(expr)[..])
            && !is_constant(expr)
        {
            let text = draft.program.expr_text(function, expr);
            repeats.entry((function, text, &value.lanes)).or_default().push(expr);
        }
    }
    for uses in repeats.into_values() {
        if uses.len() > 1 || matches!(uses[0].kind, ExprKind::Local(_) | ExprKind::Call(..)) {
            let marks = uses.iter().map(|expr| expr.pos).collect();
            stand_ins(marks, survey.values(uses[0])[0], edits);
        }
    }
    for expr in draft.stmts().into_iter().flat_map(|(_, stmt)| stmt.exprs()) {
        let expr = if let ExprKind::Assign(_, _, value) = &expr.kind { value } else { expr };
        match survey.values(expr).first() {
            Some(value) => stand_ins(vec![expr.pos], value, edits),
            None => any_aggregate(expr, edits),
        }
    }
}

/// Each value by itself, also where it is never computed.
pub fn parts(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        if matches!(expr.kind, ExprKind::Literal(..) | ExprKind::FloatLiteral(..)) {
            continue;
        }
        let Some(nothing) = Value::splat(&expr.ty, 0) else {
            any_aggregate(expr, edits);
            continue;
        };
        if is_constant(expr) {
            for operand in expr.kind.operands().filter(|each| each.kind.operands().count() == 0) {
                survey
                    .values(operand)
                    .iter()
                    .for_each(|it| stand_ins(vec![operand.pos], it, edits));
            }
        }
        let (mark, values) = (expr.pos, survey.values(expr));
        let mut simple = vec![zero(&expr.ty)];
        if expr.ty.is_number() {
            simple.push(literal(Int::Int, 1));
            simple
                .extend((survey.draft.threads() > 1).then(|| special(Special::ThreadIdx, Axis::X)));
        }
        for new in simple {
            edits.add(move |draft| draft.replace(mark, |_| Some(new.clone())));
        }
        stand_ins(vec![mark], values.first().copied().unwrap_or(&nothing), edits);
        values
            .iter()
            .skip(1)
            .next_back()
            .into_iter()
            .for_each(|it| stand_ins(vec![mark], it, edits));
    }
}

fn stand_ins(marks: Vec<Pos>, value: &Value, edits: &mut Edits) {
    for is_secret in [false, true] {
        let (marks, value) = (marks.clone(), value.clone());
        edits.add(move |draft| {
            put(draft, &marks, |draft, at| draft.stand_in(at, &value, is_secret))
        });
    }
}

/// The value of a struct or an array is not on record, but often any will do: zero, or an input.
fn any_aggregate(expr: &Expr, edits: &mut Edits) {
    let (mark, ty) = (expr.pos, expr.ty.clone());
    if matches!(ty, Type::Struct(_)) {
        let ty = ty.clone();
        edits.add(move |draft| {
            let data = telling_bytes(draft.old_types.size_of(&ty));
            put(draft, &[mark], |draft, function| draft.input(function, &ty, data))
        });
    }
    if ty.is_aggregate() {
        edits.add(move |draft| draft.replace(mark, |old| Some(zero(&old.ty))));
    }
}

/// Bytes that all differ from their neighbours, and make no NaN and no negative number.
pub fn telling_bytes(count: u32) -> Vec<u8> {
    (0..count).map(|at| (at % 63) as u8 + 1).collect()
}

/// Puts one new expression in the place of all that are marked, which are in one function.
pub fn put(
    draft: &mut Draft,
    marks: &[Pos],
    make: impl FnOnce(&mut Draft, FunctionId) -> Option<Expr>,
) -> Option<()> {
    let function = marks.iter().find_map(|&mark| draft.find(mark))?.0;
    let new = make(draft, function)?;
    draft.each_expr_in_mut(function, &mut |expr| {
        if marks.contains(&expr.pos) {
            *expr = new.clone();
        }
    });
    Some(())
}
