//! Fewer calls and functions.

use warpsmith_kernel::{Block, Expr, ExprKind, FunctionId, Int, LocalId, Pos, StmtKind, Type};

use super::Edits;
use crate::typed::draft::Draft;
use crate::typed::survey::Survey;
use crate::typed::syntax::{literal, node, stmt};
use crate::typed::value::Value;
use crate::typed::visit::{direct_callee, locate};

/// A call through a pointer becomes a call to one of the functions that ran and fit.
pub fn make_direct(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        if let (ExprKind::Call(callee, _), None) = (&expr.kind, direct_callee(expr)) {
            let (call, mark) = (expr.pos, callee.pos);
            for id in targets(survey, &callee.ty) {
                edits.add(move |draft| name(draft, mark, id));
                edits.add(move |draft| hide_constants(draft, call).and(name(draft, mark, id)));
            }
        }
    }
}

/// Any other pointer to a function becomes the name of one that ran.
pub fn merge_functions(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        let mark = expr.pos;
        targets(survey, &expr.ty).for_each(|id| edits.add(move |draft| name(draft, mark, id)));
    }
}

fn targets(survey: &Survey, pointer: &Type) -> impl Iterator<Item = FunctionId> {
    let draft = &survey.draft;
    draft.program.function_ids().filter(move |&id| {
        matches!(pointer, Type::FunctionPointer(signature) if draft.signature(id) == **signature)
            && draft.program[id].body.first().is_none_or(|stmt| survey.has_run(stmt))
    })
}

fn name(draft: &mut Draft, mark: Pos, function: FunctionId) -> Option<()> {
    draft.replace(mark, |old| Some(node(ExprKind::Function(function), old.ty.clone())))
}

/// Turns the constants in a call's arguments into inputs. The call may be all that keeps them secret.
fn hide_constants(draft: &mut Draft, call: Pos) -> Option<()> {
    let (caller, _, call) = draft.find(call)?;
    let mut constants = Vec::new();
    find_constants(call, &mut constants);
    constants.first()?;
    constants.into_iter().try_for_each(|(mark, value)| {
        let input = draft.stand_in(caller, &value, true)?;
        draft.replace(mark, |_| Some(input.clone()))
    })
}

fn find_constants(expr: &Expr, found: &mut Vec<(Pos, Value)>) {
    match expr.number_constant() {
        Some(_) if expr.pos == Pos::default() => {}
        Some(number) => found.push((expr.pos, Value { ty: expr.ty.clone(), lanes: vec![number] })),
        None => expr.kind.operands().for_each(|operand| find_constants(operand, found)),
    }
}

/// Puts the callee's body ahead of the statement that calls it.
pub fn inline(survey: &Survey, edits: &mut Edits) {
    for (_, expr) in survey.draft.exprs() {
        if matches!(expr.kind, ExprKind::Call(..)) {
            let mark = expr.pos;
            edits.add(move |draft| inline_call(draft, mark));
            edits.add(move |draft| hide_constants(draft, mark).and(inline_call(draft, mark)));
        }
    }
}

fn inline_call(draft: &mut Draft, mark: Pos) -> Option<()> {
    let (caller, holder, call) = draft.find(mark)?;
    let callee = direct_callee(call).filter(|&callee| callee != caller)?;
    let arguments: Vec<_> = call.kind.operands().skip(1).cloned().collect();
    let (copies, mut body) = copy_body(draft, callee, caller);
    let parameters = draft.parameters[callee.index()].iter().map(|id| copies[id.index()]);
    let declare = |(id, argument)| stmt(StmtKind::Declare(id, Some(argument)));
    let mut block: Block = parameters.zip(arguments).map(declare).collect();
    let mut result = literal(Int::Int, 0);
    if let Some(last) = body.pop_if(|last| matches!(last.kind, StmtKind::Return(_)))
        && let StmtKind::Return(Some(value)) = last.kind
    {
        let id = draft.add_local(caller, draft.program[callee].returns.clone());
        body.push(declare((id, value)));
        result = draft.local(caller, id);
    }
    block.append(&mut body);
    draft.each_expr_in_mut(caller, &mut |expr| {
        if expr.pos == mark {
            *expr = result.clone();
        }
    });
    let (outer, at) = locate(&mut draft.program[caller].body, holder)?;
    outer.splice(at..at, block);
    Some(())
}

/// The body of `from` with new locals in `to`, and those locals by their old numbers.
fn copy_body(draft: &mut Draft, from: FunctionId, to: FunctionId) -> (Vec<LocalId>, Block) {
    let original = draft.program[from].clone();
    let copies: Vec<_> = original.locals.into_iter().map(|l| draft.add_local(to, l.ty)).collect();
    let (mut body, copy) = (original.body, draft.program[to].locals.len());
    for stmt in &mut body {
        stmt.walk_mut(&mut |stmt| match &mut stmt.kind {
            StmtKind::Declare(id, _) => *id = copies[id.index()],
            StmtKind::Goto(label) | StmtKind::Label(label) => {
                *label = format!("{label}_{copy}").into()
            }
            _ => {}
        });
        stmt.walk_exprs_mut(&mut |expr| {
            if let ExprKind::Local(id) = &mut expr.kind {
                *id = copies[id.index()];
            }
        });
    }
    (copies, body)
}
