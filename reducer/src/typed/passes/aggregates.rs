//! Smaller arrays and structs. Each edit changes a type wherever it is used.

use warpsmith_kernel::{Expr, ExprKind, StructId, Type};

use super::Edits;
use crate::typed::data::member;
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::zero;
use crate::typed::visit::{each_expr_mut, map_types};

/// Past this many elements, only the ends of an array are tried one by one.
const MAX_PARTS: u32 = 8;

/// An array becomes one of its elements, and a struct one of its fields.
pub fn unwrap(survey: &Survey, edits: &mut Edits) {
    for ty in aggregate_types(&survey.draft) {
        for part in 0..MAX_PARTS as usize {
            let ty = ty.clone();
            if member(&survey.draft.program, &ty, part).is_some() {
                edits.add(move |draft| keep_part(draft, &ty, part));
            }
        }
    }
}

pub fn drop_fields(survey: &Survey, edits: &mut Edits) {
    for id in survey.draft.program.struct_ids() {
        for name in survey.draft.program[id].fields.iter().map(|field| field.name.clone()) {
            edits.add(move |draft| drop_field(draft, id, &name));
        }
        // Three fields are laid out unlike two or four.
        let fields = &survey.draft.program[id].fields;
        for pair in fields.chunks_exact(2).filter(|_| fields.len() > 2) {
            let names = [pair[0].name.clone(), pair[1].name.clone()];
            edits.add(move |draft| names.iter().try_for_each(|name| drop_field(draft, id, name)));
        }
    }
}

/// A list in braces loses its later parts, which become zero.
pub fn drop_parts(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        let ExprKind::Aggregate(_, parts) = &expr.kind else { continue };
        let mark = expr.pos;
        for length in shorter(parts.len() as u32).chain([0]) {
            edits.add(move |draft| {
                draft.change(mark, |kind| {
                    let ExprKind::Aggregate(_, parts) = kind else { return None };
                    parts.truncate(length as usize);
                    Some(())
                })
            });
        }
    }
    for ty in aggregate_types(&survey.draft) {
        let Type::Array(_, length) = ty else { continue };
        for dropped in 0..length.min(MAX_PARTS) {
            let ty = ty.clone();
            edits.add(move |draft| drop_elements(draft, &ty, dropped..dropped + 1));
        }
    }
}

pub fn shorten(survey: &Survey, edits: &mut Edits) {
    for ty in aggregate_types(&survey.draft) {
        let Type::Array(_, length) = ty else { continue };
        for kept in shorter(length) {
            let ty = ty.clone();
            edits.add(move |draft| drop_elements(draft, &ty, kept..length));
        }
    }
}

/// Lengths below `length`, from the shortest on.
pub fn shorter(length: u32) -> impl Iterator<Item = u32> {
    let powers = (0..u32::BITS).map(|power| 1 << power).take_while(move |&each| each < length);
    powers.chain((length > 3).then(|| length - 1))
}

fn aggregate_types(draft: &Draft) -> impl Iterator<Item = Type> {
    draft.types().into_iter().filter(Type::is_aggregate)
}

fn keep_part(draft: &mut Draft, whole: &Type, index: usize) -> Option<()> {
    let part = member(&draft.program, whole, index)?.0;
    let part = part.as_int().map_or_else(|| part.clone(), |int| int.declared().into());
    // Braces hold only the first member of a union.
    let is_union = matches!(whole, Type::Struct(id) if draft.program[*id].form.is_union);
    let in_braces = if is_union { 0 } else { index };
    draft.first_parts.push((whole.clone(), index));
    each_expr_mut(&mut draft.program, &mut |expr| match &expr.kind {
        ExprKind::Index(base, _) | ExprKind::Member(base, ..) if base.ty == *whole => {
            *expr = retyped(base, &part);
        }
        ExprKind::Aggregate(ty, parts) if ty == whole => {
            *expr = parts.get(in_braces).cloned().unwrap_or_else(|| zero(&part));
        }
        _ => {}
    });
    map_types(&mut draft.program, &|ty| (ty == whole).then(|| part.clone()));
    Some(())
}

fn retyped(expr: &Expr, ty: &Type) -> Expr {
    let mut expr = expr.clone();
    expr.ty = ty.clone();
    expr
}

/// Uses of the field go to a neighbour.
fn drop_field(draft: &mut Draft, id: StructId, name: &str) -> Option<()> {
    let fields = &mut draft.program[id].fields;
    let dropped =
        fields.iter().position(|field| field.name == name).filter(|_| fields.len() > 1)?;
    fields.remove(dropped);
    each_expr_mut(&mut draft.program, &mut |expr| match &mut expr.kind {
        ExprKind::Member(_, owner, field) if *owner == id && *field >= dropped => {
            *field = field.saturating_sub(1);
        }
        ExprKind::Aggregate(ty, parts) if *ty == Type::Struct(id) && dropped < parts.len() => {
            parts.remove(dropped);
        }
        _ => {}
    });
    Some(())
}

/// Literal indices follow their elements.
fn drop_elements(draft: &mut Draft, array: &Type, dropped: std::ops::Range<u32>) -> Option<()> {
    let Type::Array(element, length) = array else { return None };
    let count = dropped.len() as u32;
    each_expr_mut(&mut draft.program, &mut |expr| match &mut expr.kind {
        ExprKind::Index(base, index) if base.ty == *array => {
            if let ExprKind::Literal(_, value) = &mut index.kind
                && *value >= dropped.end.into()
            {
                *value -= u64::from(count);
            }
        }
        ExprKind::Aggregate(ty, parts) if ty == array => {
            let clamped = |index: u32| parts.len().min(index as usize);
            parts.drain(clamped(dropped.start)..clamped(dropped.end));
        }
        _ => {}
    });
    if dropped.start == 0 {
        draft.first_parts.push((array.clone(), dropped.end as usize));
    }
    let shorter = Type::Array(element.clone(), length - count);
    map_types(&mut draft.program, &|ty| (ty == array).then(|| shorter.clone()));
    Some(())
}
