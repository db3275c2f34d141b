//! Shorter and plainer vectors. Each edit changes a type wherever it is used.

use warpsmith_kernel::{Expr, ExprKind, Int, Operation, Type, Vector};

use super::{Edits, values};
use crate::search::runs;
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::{braces, literal};
use crate::typed::value::{Value, is_constant};
use crate::typed::visit::{each_expr_mut, map_types};

/// Of the stretches of one length that a vector is cut to, how many are tried from each end.
const MAX_WINDOWS: u32 = 4;
/// More inputs than this take longer to spell than what they would replace.
const MAX_INPUTS: usize = 2;

/// All vectors of one length keep the same stretch of lanes, since operations tie them together.
/// One lane is a number.
pub fn fewer_lanes(survey: &Survey, edits: &mut Edits) {
    let mut lengths: Vec<u32> = vectors(&survey.draft).map(|vector| vector.lanes).collect();
    lengths.sort_unstable();
    lengths.dedup();
    for &length in &lengths {
        for kept in [1, 2, 3, 4, 8, 16, 32, 64].into_iter().filter(|&kept| kept < length) {
            let windows = length / kept;
            for window in (0..windows).filter(|&at| at.min(windows - 1 - at) < MAX_WINDOWS) {
                let cut = move |lanes| (lanes == length).then_some((window * kept, kept));
                edits.add(move |draft| keep_lanes(draft, cut));
            }
        }
    }
    // A cast ties together vectors of one size instead.
    for half in (0..2).filter(|_| lengths.len() > 1) {
        edits.add(move |draft| keep_lanes(draft, |lanes| Some((half * (lanes / 2), lanes / 2))));
    }
}

/// A computed vector becomes a list in braces: zeros, and an input for each of its few other lanes.
pub fn from_inputs(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs().into_iter().filter(|each| !is_constant(each.1)) {
        let Some(&value) = survey.values(expr).last() else { continue };
        let used = value.lanes.iter().filter(|&&lane| lane != 0).count();
        if expr.ty.as_vector().is_none() || !(1..=MAX_INPUTS).contains(&used) {
            continue;
        }
        let (mark, Value { ty, mut lanes }) = (expr.pos, value.clone());
        while lanes.pop_if(|lane| *lane == 0).is_some() {}
        let list = move |draft: &mut Draft, function| {
            let part = |&lane| {
                let lane = Value { ty: ty.lane().clone(), lanes: vec![lane] };
                draft.stand_in(function, &lane, lane.bits() != 0)
            };
            Some(braces(&ty, lanes.iter().map(part).collect::<Option<_>>()?))
        };
        edits.add(move |draft| values::put(draft, &[mark], &list));
    }
}

/// Extended vectors become plain ones, three lanes four, and the same bytes lanes of `int`.
pub fn plainer_kinds(survey: &Survey, edits: &mut Edits) {
    const CHANGES: [fn(&Vector) -> Vector; 2] = [
        |old| Vector {
            lanes: old.lanes.next_power_of_two(),
            is_extended: old.is_of_bools(),
            ..old.clone()
        },
        |old| Vector { lane: Int::Int.into(), lanes: (old.size() / 4).max(2), is_extended: false },
    ];
    for change in CHANGES {
        let all: Vec<Vector> = vectors(&survey.draft).filter(|old| change(old) != *old).collect();
        for group in runs(&all, 1).map(<[Vector]>::to_vec) {
            edits.add(move |draft| {
                let changed = |ty: &Type| {
                    Some(change(ty.as_vector().filter(|it| group.contains(it))?).into())
                };
                map_types(&mut draft.program, &changed);
                Some(())
            });
        }
    }
}

fn vectors(draft: &Draft) -> impl Iterator<Item = Vector> {
    draft.types().into_iter().filter_map(|ty| ty.as_vector().cloned())
}

/// `cut` gives the first lane that stays of a vector with so many, and how many do.
fn keep_lanes(draft: &mut Draft, cut: impl Fn(u32) -> Option<(u32, u32)>) -> Option<()> {
    let cut_of = |ty: &Type| cut(ty.as_vector()?.lanes);
    for ty in draft.types() {
        draft.first_parts.extend(cut_of(&ty).map(|(first, _)| (ty, first as usize)));
    }
    each_expr_mut(&mut draft.program, &mut |expr| {
        let own_cut = cut_of(&expr.ty);
        match &mut expr.kind {
            ExprKind::Aggregate(_, lanes) => keep(lanes, 0, own_cut),
            ExprKind::Index(base, index) => match (cut_of(&base.ty), &mut index.kind) {
                (Some((_, kept)), ExprKind::Literal(_, lane)) => *lane %= u64::from(kept),
                (Some((_, kept)), ExprKind::Binary(_, _, mask)) => {
                    if let ExprKind::Literal(_, mask) = &mut mask.kind {
                        *mask = (*mask).min(u64::from(kept) - 1);
                    }
                }
                _ => {}
            },
            ExprKind::Intrinsic(pick, arguments) if pick.operation == Operation::PickLanes => {
                keep(arguments, 2, own_cut);
                let source = arguments[0].ty.as_vector().map(|vector| vector.lanes);
                if let Some((old, (_, new))) = source.zip(source.and_then(&cut)) {
                    arguments[2..].iter_mut().for_each(|lane| renumber(lane, old, new));
                }
            }
            _ => {}
        }
    });
    map_types(&mut draft.program, &|ty| {
        let (vector, (_, lanes)) = ty.as_vector().zip(cut_of(ty))?;
        let is_extended = vector.is_extended || !lanes.is_power_of_two();
        let shorter = Vector { lane: vector.lane.clone(), lanes, is_extended };
        Some(if lanes == 1 { shorter.lane } else { shorter.into() })
    });
    Some(())
}

/// Cuts a list that has an entry for each lane from `start` on.
fn keep(list: &mut Vec<Expr>, start: usize, cut: Option<(u32, u32)>) {
    if let Some((first, kept)) = cut {
        list.drain(start..list.len().min(start + first as usize));
        list.truncate(start + kept as usize);
    }
}

/// A shuffle's lane stays with the same one of its two vectors.
fn renumber(lane: &mut Expr, old: u32, new: u32) {
    let at = lane.int_constant().unwrap_or(0) as u32;
    *lane = literal(Int::Int, (at / old * new + at % old % new).into());
}
