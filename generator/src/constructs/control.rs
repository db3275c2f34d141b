//! Control flow that is not nested: `goto`, code that never runs, and promises to the compiler.

use warpsmith_kernel::BinaryOp::{Add, Div, Eq, Ge, Gt, Lt, Shl, Sub};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, Label, Stmt, StmtKind, Type};
use warpsmith_reference::Mask;

use super::place::{Use, is_int};
use crate::builder::Builder;
use crate::syntax::{
    assign, binary, call, constant, index, int, node, step, try_call, wrapped_below,
};

impl Builder<'_, '_> {
    fn new_label(&mut self) -> Label {
        format!("L{}", self.scope.next_number()).into()
    }

    fn jump_if(&self, condition: Expr, label: &Label) -> Stmt {
        self.stmt(StmtKind::If(
            condition,
            vec![self.stmt(StmtKind::Goto(label.clone()))],
            Block::new(),
        ))
    }

    /// A few statements that a jump may pass, since they declare nothing outside themselves.
    fn passable(&mut self, most: u32) -> Block {
        let block = self.block(most);
        let declares = block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(..)));
        if declares { vec![self.stmt(StmtKind::Block(block))] } else { block }
    }
}

/// Statements from any depth of which a `goto` may leave.
pub fn exit_label(b: &mut Builder) -> Option<Block> {
    let label = b.new_label();
    b.scope.exits.push(label.clone());
    let mut block = b.passable(4);
    b.scope.exits.pop();
    let mut is_used = false;
    block.iter().for_each(|stmt| {
        stmt.walk(&mut |stmt| is_used |= stmt.kind == StmtKind::Goto(label.clone()))
    });
    block.extend(is_used.then(|| b.stmt(StmtKind::Label(label))));
    Some(vec![b.stmt(StmtKind::Block(block))])
}

pub fn goto(b: &mut Builder) -> Option<Block> {
    let label = b.scope.exits[b.choices.below(b.scope.exits.len() as u32) as usize].clone();
    b.early_exit(StmtKind::Goto(label))
}

/// A loop made of jumps, which some threads enter in the middle: it is irreducible.
pub fn goto_loop(b: &mut Builder) -> Option<Block> {
    let (top, middle, rounds) = (b.new_label(), b.new_label(), b.choices.within(2..=3));
    let (first, split) = (wrapped_below(b.expr(1), rounds), b.split(|_, _| true)?);
    let counter = b.new_local(Int::Int.into(), Some('i'));
    let [upper, lower] = b.with_counter(counter, 0..rounds.into(), 1, |b| {
        b.diverging(|b| [b.passable(2), b.passable(2)])
    });
    let again = binary(Ge, step(Sub, false, b.node(ExprKind::Local(counter))), int(0));
    let block = [
        vec![
            b.stmt(StmtKind::Declare(counter, Some(first))),
            b.jump_if(split.condition, &middle),
            b.stmt(StmtKind::Label(top.clone())),
        ],
        upper,
        vec![b.stmt(StmtKind::Label(middle))],
        lower,
        vec![b.jump_if(again, &top)],
    ];
    Some(vec![b.stmt(StmtKind::Block(block.concat()))])
}

/// A branch that no input takes. Nothing in it is repaired, and some of it is plainly undefined.
pub fn dead_branch(b: &mut Builder) -> Option<Block> {
    let value = b.expr(1);
    let (value, range) = b.range_of(value)?;
    let ty = value.int().promoted();
    let never = match range.end().checked_add(b.choices.pick(&[1, 100]) + range.end().abs()) {
        Some(beyond) if beyond < ty.highest() => binary(Gt, value, constant(ty, beyond as u64)),
        _ => binary(Eq, value, constant(ty, ty.convert(b.choices.bits()))),
    };
    let (never, taken) = b.observe(never)?;
    b.stepper.active().is_subset(&taken.equal_to(0)).then_some(())?;
    b.stepper.set_active(Mask::NONE);
    let mut body = b.block(2);
    let target = b.place(Use::Write, &is_int)?;
    let array = b.place(Use::Read, &|ty| matches!(ty, Type::Array(element, _) if is_int(element)));
    let undefined = match (b.choices.below(6), array) {
        (0, _) => call("__builtin_unreachable", vec![]),
        (1, Some(array)) => {
            assign(Some(Add), target, index(array, int(b.choices.pick(&[-1, 1000]))))
        }
        (2, _) => assign(Some(Div), target, binary(Sub, int(1), int(1))),
        (3, _) => assign(None, target, binary(Shl, b.leaf(), int(b.choices.pick(&[64, 70, -1])))),
        (4, _) => {
            let null = node(ExprKind::Cast(
                Type::pointer(Int::Int.into(), false),
                node(ExprKind::Null).into(),
            ));
            assign(None, node(ExprKind::Deref(null.into())), target)
        }
        _ => assign(None, target, binary(Add, int(i32::MAX), b.leaf())),
    };
    body.extend(b.effect(undefined)?);
    Some(vec![b.stmt(StmtKind::If(never, body, Block::new()))])
}

/// Tells the compiler a bound that all inputs keep to.
pub fn assumption(b: &mut Builder) -> Option<Block> {
    let value = b.leaf();
    let (value, range) = b.range_of(value)?;
    let (ty, above) = (value.int(), (*range.end().max(&0) as u128 + 1).next_power_of_two() as i128);
    let promise = match b.choices.one_in(2) {
        true if *range.start() >= 0 && ty.is_signed() => binary(Ge, value, int(0)),
        _ => binary(Lt, value, constant(ty, ty.holds(above).then_some(above as u64)?)),
    };
    b.effect(try_call("__builtin_assume", vec![promise])?)
}
