//! A few neighbouring operations as a kernel of their own.
//!
//! Small cuts stall where each one alone changes the value that the bug needs, or where that value
//! comes up in one iteration only. Here all the operands become inputs at once, with the values that
//! they had together.

use rustc_hash::FxHashSet;
use warpsmith_kernel::{Expr, ExprKind, FunctionId, Pos};

use super::{Edits, results};
use crate::typed::draft::Draft;
use crate::typed::survey::{Moment, Survey};
use crate::typed::syntax::{assignment, deref};
use crate::typed::value::{Value, is_constant, is_numeric};

/// How many operations deep an extract goes. Casts are not counted.
const MAX_DEPTH: u32 = 3;
/// Each extract is a kernel to compile, so they wait until the program is small enough for this many.
const MAX_EXTRACTS: usize = 400;
/// Of the evaluations of one expression, how many are tried while there is room for no more.
const EVALUATIONS: [usize; 3] = [usize::MAX, 8, 2];

/// The expressions that one input stands for, which are spelled alike, and its value.
type Inputs = Vec<(Vec<Pos>, Value)>;

pub fn operations(survey: &Survey, edits: &mut Edits) {
    let mut fitting = EVALUATIONS.into_iter().filter_map(|most| extracts(survey, most));
    for (expr, inputs) in fitting.next().unwrap_or_default() {
        let expr = expr.clone();
        edits.add(move |draft| make_kernel(draft, expr.clone(), &inputs));
    }
}

fn extracts(survey: &Survey, evaluations: usize) -> Option<Vec<(&Expr, Inputs)>> {
    let (mut extracts, mut seen) = (Vec::new(), FxHashSet::default());
    for depth in 1..=MAX_DEPTH {
        for (function, expr) in survey.draft.exprs() {
            let Some(function) = function.filter(|_| is_operation(expr)) else { continue };
            let mut leaves = Vec::new();
            find_leaves(expr, depth, &mut leaves);
            let moments = survey.evaluations(expr).iter().take(evaluations);
            for inputs in moments.filter_map(|each| inputs(survey, function, &leaves, each.0)) {
                if !inputs.is_empty() && seen.insert((expr.pos.0, key(&inputs))) {
                    extracts.push((expr, inputs));
                }
            }
            if extracts.len() > MAX_EXTRACTS {
                return None;
            }
        }
    }
    Some(extracts)
}

fn key(inputs: &Inputs) -> Vec<(u32, Value)> {
    inputs.iter().map(|(marks, value)| (marks[0].0, value.clone())).collect()
}

/// Whether `expr` computes numbers from numbers, and does nothing else.
fn is_operation(expr: &Expr) -> bool {
    use ExprKind::*;
    let computes = match &expr.kind {
        Cast(..) | ConvertLanes(..) | Unary(..) | Binary(..) | Logical(..) | Conditional(..)
        | Index(..) | Aggregate(..) => true,
        Intrinsic(intrinsic, _) => !intrinsic.operation.has_effects(),
        _ => false,
    };
    computes && is_numeric(&expr.ty) && expr.kind.operands().all(|each| is_numeric(&each.ty))
}

fn find_leaves<'a>(expr: &'a Expr, depth: u32, leaves: &mut Vec<&'a Expr>) {
    if is_constant(expr) {
        return;
    }
    if depth == 0 || !is_operation(expr) {
        return leaves.push(expr);
    }
    let depth = depth - u32::from(!matches!(expr.kind, ExprKind::Cast(..)));
    expr.kind.operands().for_each(|operand| find_leaves(operand, depth, leaves));
}

fn inputs(
    survey: &Survey,
    function: FunctionId,
    leaves: &[&Expr],
    moment: Moment,
) -> Option<Inputs> {
    let (mut texts, mut inputs) = (Vec::new(), Inputs::new());
    for leaf in leaves {
        let text = survey.draft.program.expr_text(function, leaf);
        let value = survey.value_at(leaf, moment).cloned();
        match texts.iter().position(|other| *other == text) {
            Some(same) => inputs[same].0.push(leaf.pos),
            None => {
                inputs.push((vec![leaf.pos], value.or_else(|| Value::splat(&leaf.ty, 0))?));
                texts.push(text);
            }
        }
    }
    Some(inputs)
}

fn make_kernel(draft: &mut Draft, mut expr: Expr, inputs: &Inputs) -> Option<()> {
    (draft.grid, draft.block, draft.shared) = ([1; 3], [1; 3], 0);
    draft.pinned.clear();
    for (marks, value) in inputs {
        let input = draft.stand_in(draft.kernel, value, true)?;
        expr.walk_mut(&mut |each| {
            if marks.contains(&each.pos) {
                *each = input.clone();
            }
        });
    }
    let output = draft.add_output(&results::result_type(&expr.ty))?;
    let store = assignment(deref(draft.local(draft.kernel, output)), expr);
    draft.program[draft.kernel].body = vec![store];
    Some(())
}
