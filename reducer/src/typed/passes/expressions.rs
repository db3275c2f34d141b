//! Smaller and plainer expressions.

use warpsmith_kernel::{Axis, BinaryOp, Expr, ExprKind, LogicalOp, Special, Step, Type, UnaryOp};

use super::Edits;
use crate::typed::size::OPERATORS;
use crate::typed::survey::Survey;
use crate::typed::syntax::{binary, cast, deref, node, zero};
use crate::typed::value::is_numeric;

/// Replaces an expression by an operand, or by an operand of an operand.
pub fn hoist(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        let children = expr.kind.operands();
        let below = children.flat_map(|child| [child].into_iter().chain(child.kind.operands()));
        for inner in below.filter(|inner| can_stand_for(&inner.ty, &expr.ty)) {
            let (mark, wanted) = (expr.pos, inner.pos);
            let find = move |expr: &Expr| {
                let mut found = None;
                expr.walk(&mut |each| found = found.or((each.pos == wanted).then_some(each)));
                found.cloned()
            };
            edits.add(move |draft| draft.replace(mark, find));
            // The expression may be there only for the conversion that it causes.
            if expr.ty.is_number() && inner.ty != expr.ty && !expr.is_place() {
                edits.add(move |draft| draft.replace(mark, |old| Some(cast(&old.ty, find(old)?))));
            }
        }
    }
}

fn can_stand_for(inner: &Type, outer: &Type) -> bool {
    match (inner, outer) {
        (Type::Array(..) | Type::Pointer(_), Type::Pointer(_)) | (_, Type::Void) => true,
        _ => inner == outer || (is_numeric(inner) && is_numeric(outer)),
    }
}

/// Says the same, or nearly, in a way that is shorter or that other passes can take apart.
pub fn rewrite(survey: &Survey, edits: &mut Edits) {
    const RULES: &[fn(&Expr) -> Option<Expr>] =
        &[first_element, fold_offset, pick_part, only_assign, only_compute, increment];
    for (_, expr) in survey.draft.exprs() {
        let mark = expr.pos;
        for rule in RULES.iter().filter(|rule| rule(expr).is_some()) {
            edits.add(move |draft| draft.replace(mark, rule));
        }
    }
}

/// `p[i]` becomes `*p`.
fn first_element(expr: &Expr) -> Option<Expr> {
    let ExprKind::Index(base, _) = &expr.kind else { return None };
    base.ty.as_pointer().map(|_| deref((**base).clone()))
}

/// `*(p + n)` becomes `p[n]`, and `(p + n)[i]` becomes `p[n + i]`.
fn fold_offset(expr: &Expr) -> Option<Expr> {
    let (pointer, index) = match &expr.kind {
        ExprKind::Deref(pointer) => (pointer, None),
        ExprKind::Index(pointer, index) => (pointer, Some((**index).clone())),
        _ => return None,
    };
    let ExprKind::Binary(BinaryOp::Add, base, offset) = &pointer.kind else { return None };
    let index = index.into_iter().fold((**offset).clone(), |a, b| binary(BinaryOp::Add, a, b));
    Some(with(expr, ExprKind::Index(base.clone(), index.into())))
}

/// `T{a, b}[1]` becomes `b`, and so does `T{a, b}.m1`.
fn pick_part(expr: &Expr) -> Option<Expr> {
    let (whole, index) = match &expr.kind {
        ExprKind::Index(whole, index) => (whole, index.int_constant()? as usize),
        ExprKind::Member(whole, _, field) => (whole, *field),
        _ => return None,
    };
    let ExprKind::Aggregate(_, parts) = &whole.kind else { return None };
    Some(parts.get(index).cloned().unwrap_or_else(|| zero(&expr.ty)))
}

/// `a op= b` becomes `a = b`.
fn only_assign(expr: &Expr) -> Option<Expr> {
    let ExprKind::Assign(Some(_), a, b) = &expr.kind else { return None };
    Some(with(expr, ExprKind::Assign(None, a.clone(), b.clone())))
}

/// `a op= b` becomes `a op b`.
fn only_compute(expr: &Expr) -> Option<Expr> {
    let ExprKind::Assign(Some(op), a, b) = &expr.kind else { return None };
    Some(binary(*op, (**a).clone(), (**b).clone()))
}

/// `a += b` becomes `a++`.
fn increment(expr: &Expr) -> Option<Expr> {
    let ExprKind::Assign(Some(op), a, _) = &expr.kind else { return None };
    let op = if *op == BinaryOp::Sub { *op } else { BinaryOp::Add };
    Some(with(expr, ExprKind::Step(Step { op, is_postfix: true }, a.clone())))
}

/// Each operator becomes the plainest one that keeps the failure, with any literal on its right.
pub fn simplify_operators(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        let mark = expr.pos;
        let mut add = |change: Box<dyn Fn(&mut ExprKind)>| {
            edits.add(move |draft| {
                draft.change(mark, |kind| {
                    change(kind);
                    Some(())
                })
            });
        };
        match expr.kind {
            ExprKind::Binary(old, ..) | ExprKind::Assign(Some(old), ..) => {
                let plainer = OPERATORS.into_iter().take_while(|&new| new != old);
                for new in plainer.filter(|&new| is_worth_trying(old, new)) {
                    add(Box::new(move |kind| {
                        if let ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) = kind {
                            *op = new;
                        }
                    }));
                }
                add(Box::new(mirror));
            }
            ExprKind::Unary(..) | ExprKind::Logical(..) | ExprKind::Step(..) => {
                add(Box::new(|kind| match kind {
                    ExprKind::Unary(op, _) => *op = UnaryOp::Neg,
                    ExprKind::Logical(op, ..) => *op = LogicalOp::And,
                    ExprKind::Step(step, _) => *step = Step { is_postfix: true, ..*step },
                    _ => {}
                }));
            }
            ExprKind::Special(..) => {
                add(Box::new(|kind| *kind = ExprKind::Special(Special::ThreadIdx, Axis::X)));
            }
            _ => {}
        }
    }
}

fn is_worth_trying(old: BinaryOp, new: BinaryOp) -> bool {
    old.is_comparison() == new.is_comparison() || matches!(new, BinaryOp::Add | BinaryOp::Sub)
}

fn mirror(kind: &mut ExprKind) {
    if let ExprKind::Binary(op, a, b) = kind {
        std::mem::swap(a, b);
        *op = match *op {
            BinaryOp::Lt => BinaryOp::Gt,
            BinaryOp::Gt => BinaryOp::Lt,
            BinaryOp::Le => BinaryOp::Ge,
            BinaryOp::Ge => BinaryOp::Le,
            other => other,
        };
    }
}

fn with(old: &Expr, kind: ExprKind) -> Expr {
    node(kind, old.ty.clone())
}
