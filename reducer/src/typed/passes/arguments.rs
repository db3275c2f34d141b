//! A smaller and plainer launch.

use std::rc::Rc;

use warpsmith_kernel::launch::{Arg, Buffer, Element};
use warpsmith_kernel::{ExprKind, Float, LocalId, Type};

use super::{Edits, aggregates, constants};
use crate::search::runs;
use crate::typed::data::object_type;
use crate::typed::draft::{Argument, Draft};
use crate::typed::size::{in_order_of_use, of_element};
use crate::typed::survey::Survey;
use crate::typed::syntax::deref;
use crate::typed::value::is_plain;

/// Into how many stretches an argument is cut, to be made zero one at a time.
const MAX_STRETCHES: usize = 8;
/// Up to this many elements that are not zero are made plainer one by one.
const MAX_SIMPLIFIED: usize = 4;

/// A buffer is cut down to one element that is used, and `p[i]` becomes `*p`.
pub fn one_element(survey: &Survey, edits: &mut Edits) {
    let draft = &survey.draft;
    for (function, expr) in draft.exprs() {
        if let ExprKind::Index(base, index) = &expr.kind
            && let ExprKind::Local(buffer) = base.kind
            && let Some(index) = survey.values(index).last().map(|value| value.bits())
            && base.ty.as_pointer().is_some()
            && function == Some(draft.kernel)
        {
            let size = draft.program.size_of(&expr.ty) as usize;
            edits.add(move |draft| keep_element(draft, buffer, index as usize, size));
        }
    }
}

fn keep_element(draft: &mut Draft, buffer: LocalId, index: usize, size: usize) -> Option<()> {
    draft.refill(buffer, |old| Some(old.data.chunks_exact(size).nth(index)?.to_vec()))?;
    draft.each_expr_in_mut(draft.kernel, &mut |expr| {
        if let ExprKind::Index(base, _) = &expr.kind
            && base.kind == ExprKind::Local(buffer)
        {
            *expr = deref((**base).clone());
        }
    });
    Some(())
}

/// A buffer of arrays becomes one of their elements, and its first array the pointer itself.
pub fn flatten(survey: &Survey, edits: &mut Edits) {
    for (id, _) in survey.draft.buffers() {
        let Type::Array(element, _) = object_type(&survey.draft.arguments[&id].ty) else {
            continue;
        };
        let pointer = Type::pointer(Type::clone(element), false);
        edits.add(move |draft| {
            let kernel = draft.kernel;
            draft.program[kernel][id].ty = pointer.clone();
            draft.set_argument(id, draft.arguments[&id].value.clone());
            let flat = draft.local(kernel, id);
            draft.each_expr_in_mut(kernel, &mut |expr| {
                if let ExprKind::Deref(base) | ExprKind::Index(base, _) = &expr.kind
                    && base.kind == flat.kind
                    && base.ty != pointer
                {
                    *expr = flat.clone();
                }
            });
            Some(())
        });
    }
}

/// A value that is no plain number comes in a buffer instead.
pub fn by_pointer(survey: &Survey, edits: &mut Edits) {
    for (&id, argument) in &survey.draft.arguments {
        if !is_plain(&argument.ty) && argument.ty.as_pointer().is_none() {
            edits.add(move |draft| {
                let kernel = draft.kernel;
                let ty = &mut draft.program[kernel][id].ty;
                *ty = Type::pointer(ty.clone(), false);
                let value = deref(draft.local(kernel, id));
                draft.each_expr_in_mut(kernel, &mut |expr| {
                    if expr.kind == ExprKind::Local(id) {
                        *expr = value.clone();
                    }
                });
                Some(())
            });
        }
    }
}

pub fn reorder(_: &Survey, edits: &mut Edits) {
    edits.add(|draft| {
        let parameters = &mut draft.parameters[draft.kernel.index()];
        *parameters = in_order_of_use(&draft.program[draft.kernel], parameters);
        Some(())
    });
}

pub fn shorten(survey: &Survey, edits: &mut Edits) {
    for (id, buffer) in survey.draft.buffers() {
        let object = object_type(&survey.draft.arguments[&id].ty);
        let size = survey.draft.program.size_of(object) as usize;
        let length = (buffer.data.len() / size) as u32;
        // One less at a time would take a round for each element.
        for kept in aggregates::shorter(length).filter(|n| n.is_power_of_two() || length < 8) {
            edits.add(move |draft| {
                draft.refill(id, |old| Some(old.data.get(..kept as usize * size)?.to_vec()))
            });
        }
    }
}

/// Each number of a short argument becomes plainer, and stretches of a long one zero.
pub fn simplify(survey: &Survey, edits: &mut Edits) {
    for (&id, argument) in &survey.draft.arguments {
        let (element, data) = match &argument.value {
            Arg::Scalar { element, bits } => (*element, element.bytes([*bits])),
            Arg::Buffer(buffer) => (buffer.element, buffer.data.clone()),
            Arg::Bytes(bytes) => (survey.draft.element(&argument.ty), bytes.clone()),
            Arg::Pointer { .. } => continue,
        };
        let nonzero: Vec<_> =
            element.values(&data).enumerate().filter(|each| each.1 != 0).collect();
        let mut set = |first: usize, new: Vec<u64>| {
            let bytes = element.bytes(new);
            edits.add(move |draft| overwrite(draft, id, first * element.size(), &bytes));
        };
        for run in runs(&nonzero, nonzero.len().div_ceil(MAX_STRETCHES).max(1)) {
            set(run[0].0, vec![0; run[run.len() - 1].0 + 1 - run[0].0]);
        }
        for &(at, bits) in nonzero.iter().filter(|_| nonzero.len() <= MAX_SIMPLIFIED) {
            plainer(element, bits).into_iter().for_each(|new| set(at, vec![new]));
        }
    }
}

fn plainer(element: Element, bits: u64) -> Vec<u64> {
    if let Some(float) = Float::ALL.into_iter().find(|float| float.element() == element) {
        return constants::plainer_floats(float, bits).collect();
    }
    let mut values: Vec<u64> = constants::plainer(bits).chain([u64::MAX, u64::MAX - 1]).collect();
    values.retain(|&new| of_element(element, new) < of_element(element, bits));
    values.sort_by_key(|&new| of_element(element, new));
    values
}

/// Changes some bytes of an argument, which still has the type that it was made for.
fn overwrite(draft: &mut Draft, id: LocalId, offset: usize, bytes: &[u8]) -> Option<()> {
    let Argument { value, ty } = &**draft.arguments.get(&id)?;
    let mut value = value.clone();
    match &mut value {
        Arg::Scalar { element, bits } => *bits = element.values(bytes).next()?,
        Arg::Buffer(Buffer { data, .. }) | Arg::Bytes(data) => {
            data.get_mut(offset..offset + bytes.len())?.copy_from_slice(bytes);
        }
        Arg::Pointer { .. } => return None,
    }
    draft.arguments.insert(id, Rc::new(Argument { value, ty: ty.clone() }));
    Some(())
}
