//! Fewer threads.

use std::ops::Range;

use warpsmith_kernel::{
    Axis, BinaryOp, Expr, ExprKind, Int, LocalId, Operation, Pos, Space, Special, StmtKind,
};

use super::{Edits, results, values};
use crate::typed::draft::{Draft, Edit};
use crate::typed::survey::Survey;
use crate::typed::syntax::{binary, literal, special};
use crate::typed::value::Value;
use crate::typed::visit::{each_expr, each_expr_mut, root};

const WARP: u64 = 32;

/// All that usually works, in one step: one thread, one result, and nothing unused.
pub fn keep_suspect(survey: &Survey, edits: &mut Edits) {
    if survey.draft.threads() > 1 {
        let (thread, buffers) = (survey.suspect.unwrap_or(0), indexed_by_thread(&survey.draft));
        edits.add(move |draft| {
            draft.pinned.clear();
            if let Some(watched) = draft.watched {
                results::drop_stores(draft, |buffer| buffer != watched);
            }
            keep_threads(draft, thread..thread + 1, &buffers)
        });
    }
}

pub fn fewer(survey: &Survey, edits: &mut Edits) {
    let draft = &survey.draft;
    let (threads, shape) = (draft.threads(), (draft.grid, draft.block));
    if threads == 1 {
        return;
    }
    // An edit here is for this shape only.
    let mut add = |edit: Edit| {
        edits.add(move |draft| ((draft.grid, draft.block) == shape).then(|| edit(draft))?);
    };
    let suspect = survey.suspect.unwrap_or(0);
    let mut choices = vec![indexed_by_thread(draft), draft.buffers().map(|each| each.0).collect()];
    choices.dedup();
    let per_block = u64::from(draft.block.iter().product::<u32>());
    let around = |count: u64| suspect / count * count..threads.min(suspect / count * count + count);
    let mut ranges = vec![around(1), around(2), around(WARP), around(per_block)];
    ranges.extend([0..threads / 2, threads / 2..threads]);
    for (range, buffers) in
        ranges.iter().flat_map(|range| choices.iter().map(move |it| (range, it)))
    {
        let (range, buffers) = (range.clone(), buffers.clone());
        add(Box::new(move |draft| keep_threads(draft, range.clone(), &buffers)));
    }
    for (is_secret, forgets_memory) in [(true, false), (false, false), (true, true), (false, true)]
    {
        let received = received(survey, forgets_memory);
        add(Box::new(move |draft| {
            go_alone(draft, &received)?;
            impersonate(draft, suspect, is_secret, &Special::ALL)?;
            (draft.grid, draft.block) = ([1; 3], [1; 3]);
            Some(())
        }));
    }
    add(Box::new(move |draft| {
        impersonate(draft, suspect, true, &[Special::BlockIdx, Special::GridDim])?;
        draft.grid = [1; 3];
        Some(())
    }));
    let buffers = choices[0].clone();
    add(Box::new(move |draft| {
        halve_bounds(draft, per_block);
        keep_threads(draft, 0..(per_block / 2).max(1), &buffers)
    }));
    for axis in 0..3 {
        add(Box::new(move |draft| halve(&mut draft.grid[axis])));
        add(Box::new(move |draft| halve(&mut draft.block[axis])));
    }
}

/// The number of the running thread across the grid, unless it is the only one.
pub fn number(draft: &Draft) -> Option<Expr> {
    let (mut terms, mut stride) = (Vec::new(), 1);
    for (index, shape) in [(Special::ThreadIdx, draft.block), (Special::BlockIdx, draft.grid)] {
        for (axis, length) in Axis::ALL.into_iter().zip(shape).filter(|each| each.1 > 1) {
            let factor = (stride > 1).then(|| literal(Int::Int, stride));
            let scale = |term, factor| binary(BinaryOp::Mul, term, factor);
            terms.push(factor.into_iter().fold(special(index, axis), scale));
            stride *= u64::from(length);
        }
    }
    terms.into_iter().reduce(|a, b| binary(BinaryOp::Add, a, b))
}

/// What the suspect got from other threads: the results of warp operations and atomics, and if
/// `includes_memory` all that it read from shared memory. A barrier gives no value.
fn received(survey: &Survey, includes_memory: bool) -> Vec<(Pos, Option<Value>)> {
    let program = &survey.draft.program;
    let is_shared = |place: &Expr| matches!(root(place).kind, ExprKind::Global(id) if program[id].space == Space::Shared);
    let mut received = Vec::new();
    for (_, expr) in survey.draft.exprs() {
        let value = survey.values(expr).last().copied().cloned();
        let is_received = match &expr.kind {
            ExprKind::Intrinsic(it, _) if matches!(it.operation, Operation::Atomic(_)) => {
                value.is_some()
            }
            ExprKind::Intrinsic(it, _) => it.operation.is_cooperative(),
            _ => includes_memory && expr.is_place() && value.is_some() && is_shared(expr),
        };
        received.extend(is_received.then_some((expr.pos, value)));
    }
    received
}

fn go_alone(draft: &mut Draft, received: &[(Pos, Option<Value>)]) -> Option<()> {
    for (mark, value) in received {
        // It may have gone with an expression around it.
        if draft.find(*mark).is_some() {
            values::put(draft, &[*mark], |draft, function| match value {
                Some(value) => draft.stand_in(function, value, true),
                None => Some(literal(Int::Int, 0)),
            })?;
        }
    }
    Some(())
}

/// The literals that look like the size of a block, or its last index, are halved with it.
fn halve_bounds(draft: &mut Draft, size: u64) {
    each_expr_mut(&mut draft.program, &mut |expr| {
        if let ExprKind::Literal(_, value) = &mut expr.kind
            && (size - 1..=size).contains(value)
        {
            *value /= 2;
        }
    });
}

fn halve(length: &mut u32) -> Option<()> {
    (*length > 1).then(|| *length /= 2)
}

/// The buffers whose index or offset names a built-in variable, or a local that is made from one.
fn indexed_by_thread(draft: &Draft) -> Vec<LocalId> {
    fn names_thread(expr: &Expr, numbers: &[LocalId]) -> bool {
        match expr.kind {
            ExprKind::Special(..) => true,
            ExprKind::Local(id) => numbers.contains(&id),
            ExprKind::Index(..) | ExprKind::Deref(_) => false,
            _ => expr.kind.operands().any(|operand| names_thread(operand, numbers)),
        }
    }
    let (kernel, mut numbers, mut indexed) = (&draft.program[draft.kernel], Vec::new(), Vec::new());
    for stmt in &kernel.body {
        if let StmtKind::Declare(id, Some(init)) = &stmt.kind {
            numbers.extend(names_thread(init, &numbers).then_some(*id));
        }
    }
    each_expr(kernel, &mut |expr| {
        if let ExprKind::Index(_, index) | ExprKind::Binary(_, _, index) = &expr.kind
            && let ExprKind::Local(id) = root(expr).kind
        {
            indexed.extend(names_thread(index, &numbers).then_some(id));
        }
    });
    draft.buffers().map(|each| each.0).filter(|id| indexed.contains(id)).collect()
}

/// Leaves the source alone, and gives the first threads the shares of `buffers` that `kept` had.
fn keep_threads(draft: &mut Draft, kept: Range<u64>, buffers: &[LocalId]) -> Option<()> {
    let threads = draft.threads() as usize;
    for &id in buffers {
        draft.refill(id, |buffer| {
            let share = buffer.data.len() / threads;
            let is_shared_out = buffer.data.len().is_multiple_of(threads * buffer.element.size());
            let range = kept.start as usize * share..kept.end as usize * share;
            Some(if is_shared_out { buffer.data.get(range)? } else { &buffer.data }.to_vec())
        })?;
    }
    (draft.grid, draft.block) = ([1; 3], [u32::try_from(kept.end - kept.start).ok()?, 1, 1]);
    Some(())
}

/// Gives the built-in `variables` the values that they had in `thread`.
fn impersonate(
    draft: &mut Draft,
    thread: u64,
    is_secret: bool,
    variables: &[Special],
) -> Option<()> {
    let (grid, block) = (draft.grid.map(u64::from), draft.block.map(u64::from));
    let per_block: u64 = block.iter().product();
    let coordinate = |number: u64, shape: [u64; 3], axis: usize| {
        number / shape[..axis].iter().product::<u64>() % shape[axis]
    };
    let mut uses = Vec::new();
    for (function, expr) in draft.exprs() {
        if let (Some(function), ExprKind::Special(special, axis)) = (function, &expr.kind)
            && variables.contains(special)
            && !uses.contains(&(function, *special, *axis))
        {
            uses.push((function, *special, *axis));
        }
    }
    for (function, special, axis) in uses {
        let value = match special {
            Special::ThreadIdx => coordinate(thread % per_block, block, axis as usize),
            Special::BlockIdx => coordinate(thread / per_block, grid, axis as usize),
            Special::BlockDim => block[axis as usize],
            Special::GridDim => grid[axis as usize],
        };
        let stand_in = draft.stand_in(function, &Value::int(Int::UInt, value), is_secret)?;
        draft.each_expr_in_mut(function, &mut |expr| {
            if expr.kind == ExprKind::Special(special, axis) {
                *expr = stand_in.clone();
            }
        });
    }
    Some(())
}
