//! Statements that change a variable.

use std::mem::take;

use warpsmith_kernel::BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, StmtKind, Type};

use super::parts::REVERSIBLE;
use super::place::{Use, is_int};
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{assign, binary, node, step};

impl Builder<'_, '_> {
    pub fn effect(&self, expr: Expr) -> Option<Block> {
        Some(vec![self.stmt(StmtKind::Expr(expr))])
    }

    /// `target op= value` or `target = value`, for some integer target.
    fn update_with(&mut self, value: Expr) -> Option<Expr> {
        let variable = self.pick_variable(Use::Write, |_, _| true, &is_int)?;
        let Variable { is_unread, ty, .. } = &self.scope.variables[variable];
        let may_overwrite = !is_unread || ty.has_parts();
        let op = match self.choices.below(12) {
            7..=10 if may_overwrite => None,
            11 => Some(self.choices.pick(&[Or, And, Mul])),
            _ => Some(self.choices.pick(&REVERSIBLE)),
        };
        Some(assign(op, self.at_depth(1, |b| b.place_in(variable, Use::Write, &is_int)), value))
    }
}

pub fn assignment(b: &mut Builder) -> Option<Block> {
    if b.choices.one_in(12) {
        let (op, target) =
            (b.choices.pick(&[Shr, Shl, Mul, Div, Rem]), b.place(Use::Write, &is_int)?);
        let value = b.right_operand(op, target.int());
        return b.effect(assign(Some(op), target, value));
    }
    let value = b.lively_expr()?;
    let update = b.update_with(value)?;
    b.effect(update)
}

pub fn increment(b: &mut Builder) -> Option<Block> {
    let target = b.at_depth(1, |b| b.place(Use::Write, &can_step))?;
    let stepped = step(b.choices.pick(&[Add, Sub]), b.choices.one_in(2), target);
    b.effect(stepped)
}

/// An assignment or an increment inside an expression. The rest of the statement does not see its
/// variable, so no order of evaluation matters.
pub fn nested(b: &mut Builder) -> Option<Block> {
    let is_private = |_, each: &Variable| {
        can_step(&each.ty) && matches!(each.root, Root::Local(_)) && !each.is_addressed
    };
    let number = b.pick_variable(Use::Write, is_private, &is_int)?;
    let target = b.place_in(number, Use::Write, &is_int);
    let inner = match b.choices.below(3) {
        0 => step(b.choices.pick(&[Add, Sub]), b.choices.one_in(2), target),
        1 => assign(Some(b.choices.pick(&REVERSIBLE)), target, b.expr(1)),
        _ => {
            let first = assign(Some(b.choices.pick(&REVERSIBLE)), target.clone(), b.leaf());
            node(ExprKind::Comma(first.into(), binary(Xor, target, b.leaf()).into()))
        }
    };
    let (hidden, expressions) = (b.scope.variables.remove(number), take(&mut b.scope.expressions));
    let value = binary(b.choices.pick(&[Add, Sub, Xor, Mul]), inner, b.expr(1));
    let update = b.update_with(value);
    b.scope.variables.insert(number, hidden);
    b.scope.expressions = expressions;
    b.effect(update?)
}

pub fn struct_copy(b: &mut Builder) -> Option<Block> {
    let target = b.at_depth(1, |b| b.place(Use::Write, &is_struct))?;
    let value = b.value_of(&target.ty);
    b.effect(assign(None, target, value))
}

/// Copies a struct to a local, changes parts of that, often under a condition, and copies it back.
pub fn record_update(b: &mut Builder) -> Option<Block> {
    let record = b.at_depth(0, |b| b.place(Use::Write, &is_struct))?;
    let (mut block, mut changes) = (Block::new(), Block::new());
    let (number, copy) = (b.scope.variables.len(), b.name_now(&mut block, record.clone())?);
    for _ in 0..b.choices.within(1..=2) {
        b.pick_variable(Use::Write, |each, _| each == number, &Type::is_number)?;
        let part = b.at_depth(0, |b| b.place_in(number, Use::Write, &Type::is_number));
        let value = b.value_of(&part.ty);
        changes.extend(b.effect(assign(None, part, value))?);
    }
    match b.choices.one_in(3) {
        true => block.extend(changes),
        false => {
            let condition = b.at_depth(0, Builder::condition);
            block.push(b.stmt(StmtKind::If(condition, changes, Block::new())));
        }
    }
    block.extend(b.effect(assign(None, record, copy))?);
    b.scope.variables[number].is_unread = false;
    Some(block)
}

pub fn has_struct_to_write(b: &Builder) -> bool {
    b.scope
        .variables
        .iter()
        .any(|variable| variable.is_writable && is_struct(variable.ty.innermost()))
}

fn is_struct(ty: &Type) -> bool {
    matches!(ty, Type::Struct(_))
}

fn can_step(ty: &Type) -> bool {
    ty.as_int().is_some_and(|int| int != Int::Bool)
}
