//! Plainer built-in functions, or none.

use std::mem::discriminant;

use warpsmith_kernel::{Atomic, BinaryOp, Expr, ExprKind, Fold, Intrinsic, Operation, Pure};

use super::Edits;
use crate::typed::size::of_intrinsic;
use crate::typed::survey::Survey;
use crate::typed::syntax::{assign, binary, cast, deref};

/// How many plainer relatives of one function are tried in a round.
const MAX_RELATIVES: usize = 12;

/// A call becomes the operator that does the same, or nearly.
pub fn to_operators(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        if as_operator(expr).is_some() {
            let mark = expr.pos;
            edits.add(move |draft| draft.replace(mark, as_operator));
        }
    }
}

fn as_operator(expr: &Expr) -> Option<Expr> {
    let ExprKind::Intrinsic(intrinsic, arguments) = &expr.kind else { return None };
    let argument = |number: usize| arguments.get(number).cloned();
    let first = argument(0)?;
    Some(match intrinsic.operation {
        Operation::Pure(Pure::Convert(_)) => cast(&expr.ty, first),
        Operation::Pure(Pure::Rounded(op, _)) => binary(op, first, argument(1)?),
        Operation::Pure(_) | Operation::Elementwise(_) => {
            binary(BinaryOp::Add, first, argument(1)?)
        }
        Operation::Overflow(op) => {
            assign(None, deref(argument(2)?), binary(op, first, argument(1)?))
        }
        Operation::LoadReadOnly => deref(first),
        Operation::Copy { .. } => assign(None, deref(first), deref(argument(1)?)),
        Operation::Atomic(Atomic::Fold(Fold::Add)) => {
            assign(Some(BinaryOp::Add), deref(first), argument(1)?)
        }
        Operation::Fill | Operation::Atomic(_) => assign(None, deref(first), argument(1)?),
        _ => return None,
    })
}

/// Each function becomes the plainest of its family that keeps the failure.
pub fn simplify(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        let ExprKind::Intrinsic(old, _) = expr.kind else { continue };
        let is_plainer = |new: &Intrinsic| {
            is_related(old.operation, new.operation)
                && of_intrinsic(*new) < of_intrinsic(old)
                && new.is_clang_only <= old.is_clang_only
                && new.parameters().len() <= old.parameters().len()
        };
        let mut relatives: Vec<Intrinsic> = Intrinsic::all().filter(is_plainer).collect();
        let differs = |new: &Intrinsic| new.operation != old.operation;
        relatives.sort_by_key(|new| (differs(new), of_intrinsic(*new)));
        relatives.dedup_by_key(|new| new.name());
        let mark = expr.pos;
        for new in relatives.into_iter().take(MAX_RELATIVES) {
            edits.add(move |draft| draft.change(mark, |kind| call(kind, new)));
        }
        // An overload may do without the last argument.
        let count = old.parameters().len();
        for new in
            Intrinsic::named(old.name()).filter(|new| new.parameters().len() + 1 == count).take(1)
        {
            edits.add(move |draft| draft.change(mark, |kind| call(kind, new)));
        }
    }
}

fn is_related(a: Operation, b: Operation) -> bool {
    match (a, b) {
        (Operation::Pure(Pure::Max), Operation::Pure(Pure::Min))
        | (Operation::Pure(Pure::Min), Operation::Pure(Pure::Max)) => true,
        (Operation::Pure(a), Operation::Pure(b)) => discriminant(&a) == discriminant(&b),
        // Which of these a compiler has depends on its release.
        (Operation::Elementwise(_), Operation::Elementwise(pure)) => {
            matches!(pure, Pure::Min | Pure::Max)
        }
        _ => discriminant(&a) == discriminant(&b),
    }
}

fn call(kind: &mut ExprKind, new: Intrinsic) -> Option<()> {
    let ExprKind::Intrinsic(intrinsic, arguments) = kind else { return None };
    *intrinsic = new;
    if new.signature.is_some() {
        arguments.truncate(new.parameters().len());
    }
    Some(())
}
