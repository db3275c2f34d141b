//! Branches and early exits. Each arm is written under the threads that take it.

use std::mem::replace;

use warpsmith_kernel::{Block, Int, StmtKind, SwitchCase, Type};
use warpsmith_reference::Mask;

use super::place::{Use, is_int};
use crate::builder::Builder;
use crate::syntax::{assign, cast, wrapped_below};

impl Builder<'_, '_> {
    fn arm(&mut self, lanes: Mask, most: u32) -> Block {
        self.stepper.set_active(lanes);
        self.block(most)
    }

    /// `if (…) jump;`, which a minority takes, so that the code after it is still well tested.
    pub fn early_exit(&mut self, jump: StmtKind) -> Option<Block> {
        let split = self.split(|leaving, staying| leaving <= staying)?;
        let jump = self.stmt(jump);
        Some(vec![self.stmt(StmtKind::If(split.condition, vec![jump], Block::new()))])
    }
}

pub fn if_else(b: &mut Builder) -> Option<Block> {
    let has_else = b.choices.one_in(2);
    let split = b.split(|passing, failing| {
        passing * 5 >= failing && (!has_else || failing * 5 >= passing)
    })?;
    let then = b.arm(split.passing, 3);
    let otherwise = if has_else { b.arm(split.failing, 2) } else { Block::new() };
    Some(vec![b.stmt(StmtKind::If(split.condition, then, otherwise))])
}

/// `if (c) a[1] = v;`, which a compiler may turn into a store that always happens.
pub fn conditional_store(b: &mut Builder) -> Option<Block> {
    let split = b.split(|_, _| true)?;
    let target = b.place_in_memory(&is_int)?;
    let same_type = b.place(Use::Read, &|ty| *ty == target.ty).filter(|_| !b.choices.one_in(3));
    let value = same_type.unwrap_or_else(|| b.literal(target.int()));
    let store = b.effect(assign(None, target, value))?;
    Some(vec![b.stmt(StmtKind::If(split.condition, store, Block::new()))])
}

/// A switch whose labels are values that threads have: dense after a wrap, and sparse without.
pub fn switch(b: &mut Builder) -> Option<Block> {
    let mut value = b.expr(1);
    if !value.int().promoted().is_standard() {
        value = cast(Int::Long, value);
    }
    if !b.choices.one_in(4) {
        value = wrapped_below(value, b.choices.within(3..=9));
    }
    let (value, values) = b.observe(value)?;
    let everyone = b.stepper.active();
    let mut labels = Vec::new();
    for _ in 0..b.choices.within(2..=7) {
        let label = Some(b.sample(&values)?);
        labels.extend((!labels.contains(&label)).then_some(label));
    }
    (labels.len() > 1).then_some(())?;
    let unmatched =
        labels.iter().flatten().fold(everyone, |rest, &label| rest - values.equal_to(label));
    if b.choices.one_in(2) {
        labels.sort_by_key(|label| label.map(|label| Int::Long.number(label)));
    }
    if !unmatched.is_empty() && !b.choices.one_in(3) {
        let at = if b.choices.one_in(4) {
            b.choices.below(labels.len() as u32) as usize
        } else {
            labels.len()
        };
        labels.insert(at, None);
    }
    let could_break = replace(&mut b.scope.can_break, true);
    let (mut cases, mut falling) = (Vec::new(), Mask::NONE);
    for (number, &label) in labels.iter().enumerate() {
        falling |= label.map_or(unmatched, |label| everyone & values.equal_to(label));
        let shares_body = number + 1 < labels.len() && b.choices.one_in(6);
        let mut body = if shares_body { Block::new() } else { b.arm(falling, 1) };
        if !shares_body {
            falling = if b.choices.one_in(4) { b.stepper.active() } else { Mask::NONE };
            body.extend(falling.is_empty().then(|| b.stmt(StmtKind::Break)));
        }
        cases.push(SwitchCase { label, body });
    }
    b.scope.can_break = could_break;
    Some(vec![b.stmt(StmtKind::Switch(value, cases))])
}

pub fn early_break(b: &mut Builder) -> Option<Block> {
    b.early_exit(StmtKind::Break)
}

pub fn early_continue(b: &mut Builder) -> Option<Block> {
    b.early_exit(StmtKind::Continue)
}

pub fn early_return(b: &mut Builder) -> Option<Block> {
    let returns = b.program[b.scope.function].returns.clone();
    let value = (returns != Type::Void).then(|| b.value_of(&returns));
    b.early_exit(StmtKind::Return(value))
}
