//! Shorter ways to the same memory, or to other memory that will do.

use warpsmith_kernel::launch::Arg;
use warpsmith_kernel::{Expr, ExprKind, Pointee, Type};

use super::Edits;
use super::values::{put, telling_bytes};
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::{node, zero};
use crate::typed::visit::{each_expr_mut, map_type, map_types};

/// How many other pointers are tried in the place of one.
const MAX_OTHERS: usize = 4;
/// The elements of a buffer that takes the place of other memory.
const NEW_LENGTH: u32 = 16;

/// A pointer becomes null, one that is spelled out elsewhere, or a new buffer.
pub fn redirect(survey: &Survey, edits: &mut Edits) {
    let draft = &survey.draft;
    let exprs = draft.exprs();
    for &(function, expr) in &exprs {
        let Some(target) = target(expr) else { continue };
        let mark = expr.pos;
        let mut others = vec![zero(&Type::pointer(target.clone(), false))];
        for &(home, other) in &exprs {
            let is_visible = home == function || !mentions_local(other);
            let text = |it: &Expr| draft.program.expr_text(function.unwrap_or(draft.kernel), it);
            let is_new = |it: &Expr| text(it) != text(other);
            if self::target(other) == Some(target)
                && is_address(other)
                && is_visible
                && others.len() <= MAX_OTHERS
                && others.iter().chain([expr]).all(is_new)
            {
                others.push(other.clone());
            }
        }
        for other in others {
            edits.add(move |draft| draft.replace(mark, |_| Some(other.clone())));
        }
        if expr.ty.as_pointer().is_some() && !draft.program.holds_pointers(target) {
            let pointer = expr.ty.clone();
            let data = telling_bytes(draft.program.size_of(target) * NEW_LENGTH);
            edits.add(move |draft| {
                put(draft, &[mark], |draft, at| draft.add_buffer(at, &pointer, data.clone()))
            });
        }
    }
}

/// A buffer gets the type that it is cast to, and keeps its bytes.
pub fn absorb_casts(survey: &Survey, edits: &mut Edits) {
    let kernel = survey.draft.kernel;
    for (_, expr) in survey.draft.exprs().into_iter().filter(|each| each.0 == Some(kernel)) {
        let ExprKind::Cast(ty @ Type::Pointer(_), operand) = &expr.kind else { continue };
        let ExprKind::Local(id) = operand.kind else { continue };
        let ty = ty.clone();
        edits.add(move |draft| {
            let mut buffer = draft.buffers().find(|each| each.0 == id)?.1.clone();
            let object = Some(&ty.as_pointer()?.ty).filter(|it| !draft.has_spare_bits(it))?;
            let size = draft.old_types.size_of(object) as usize;
            buffer.element = draft.element(object);
            buffer.data.truncate(buffer.data.len() / size * size);
            draft.program[kernel][id].ty = ty.clone();
            draft.set_argument(id, Arg::Buffer(buffer));
            draft.each_expr_in_mut(kernel, &mut |expr| {
                if matches!(&expr.kind, ExprKind::Cast(to, of) if *to == ty && of.kind == ExprKind::Local(id)) {
                    *expr = node(ExprKind::Local(id), ty.clone());
                }
            });
            Some(())
        });
    }
}

/// Pointers lose `const`, `volatile` or their view, or the view promises another alignment: all of
/// them at once, or those of one type.
pub fn drop_qualifiers(survey: &Survey, edits: &mut Edits) {
    const CHANGES: [fn(&mut Pointee); 4] = [
        |pointee| pointee.is_const = false,
        |pointee| pointee.is_volatile = false,
        |pointee| pointee.view = None,
        |pointee| pointee.view = pointee.view.and(Some(1)),
    ];
    let pointees: Vec<Pointee> =
        survey.draft.types().iter().flat_map(Type::as_pointer).cloned().collect();
    for change in CHANGES {
        let is_changed = |old: &&Pointee| changed(old, change) != **old;
        let chosen: Vec<Pointee> = pointees.iter().filter(is_changed).cloned().collect();
        let singles = chosen.iter().filter(|_| chosen.len() > 1).map(|one| vec![one.clone()]);
        for group in [chosen.clone()].into_iter().chain(singles).filter(|it| !it.is_empty()) {
            edits.add(move |draft| {
                map_types(&mut draft.program, &|ty| requalified(ty, &group, change));
                drop_idle_casts(draft);
                Some(())
            });
        }
    }
}

fn changed(old: &Pointee, change: fn(&mut Pointee)) -> Pointee {
    let mut new = old.clone();
    change(&mut new);
    new
}

fn requalified(ty: &Type, group: &[Pointee], change: fn(&mut Pointee)) -> Option<Type> {
    let old = ty.as_pointer().filter(|old| group.contains(old))?;
    let ty = map_type(&old.ty, &|inner| requalified(inner, group, change));
    Some(Pointee { ty, ..changed(old, change) }.into())
}

/// Drops the casts of pointers that change nothing.
fn drop_idle_casts(draft: &mut Draft) {
    each_expr_mut(&mut draft.program, &mut |expr| {
        if let ExprKind::Cast(ty @ Type::Pointer(_), operand) = &expr.kind
            && *ty == operand.ty
        {
            *expr = Expr::clone(operand);
        }
    });
}

/// What `expr` points to, if it is a pointer or an array that can become one.
fn target(expr: &Expr) -> Option<&Type> {
    match &expr.ty {
        Type::Pointer(pointee) => Some(&pointee.ty),
        Type::Array(element, _) if expr.is_place() => Some(element),
        _ => None,
    }
}

fn is_address(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::AddressOf(_) | ExprKind::Local(_) | ExprKind::Global(_))
}

fn mentions_local(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Local(_)) || expr.kind.operands().any(mentions_local)
}
