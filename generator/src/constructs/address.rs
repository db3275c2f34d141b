//! Address arithmetic, which GPU compilers rearrange more than any others do.

use warpsmith_kernel::BinaryOp::{Add, And, Lt, Mul, Ne, Or, Shl, Sub};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, StmtKind};

use super::loops::most_trips;
use super::place::Use;
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{assign, binary, cast, index, int, plus, step};

/// The shortest array that the terms of an index can fit.
const MIN_TABLE: i64 = 61;

impl Builder<'_, '_> {
    /// A small value of type `ty`, whose range the compiler may or may not be able to work out.
    fn term(&mut self, block: &mut Block, ty: Int) -> Option<Expr> {
        let leaf = cast(ty, self.leaf());
        let (mut term, range) = self.range_of(leaf)?;
        if *range.start() < -140 || *range.end() > 270 || self.choices.one_in(3) {
            term = binary(And, term, int((2 << self.choices.below(6)) - 1));
        }
        for _ in 0..self.choices.within(1..=2) {
            term = match self.choices.below(8) {
                0..=3 => plus(term, self.choices.pick(&[1, 2, 3, 5, 10, 37, 100, -1, -4])),
                4 | 5 => binary(Or, term, int(8 << self.choices.below(4))),
                6 => binary(self.choices.pick(&[Mul, Shl]), term, int(self.choices.within(1..=3))),
                _ => term,
            };
        }
        self.perhaps_named(block, cast(ty, term))
    }

    /// A variable is passed on to a result, which gives its value a second use.
    fn perhaps_named(&mut self, block: &mut Block, value: Expr) -> Option<Expr> {
        if self.choices.one_in(3) { Some(value) } else { self.name_now(block, value) }
    }
}

/// Reads a table at a sum, a difference or a narrowing of terms, and perhaps next to that.
pub fn computed_index(b: &mut Builder) -> Option<Block> {
    let table = b.pick_variable(Use::Point, |_, each| is_table(each), &|_| true)?;
    let Root::Pointer(pointer, indices) = b.scope.variables[table].root.clone() else {
        return None;
    };
    let (mut block, ty) = (
        Block::new(),
        b.choices.pick(&[Int::Int, Int::UInt, Int::Int, Int::UInt, Int::Long, Int::Short]),
    );
    let mut at = b.term(&mut block, ty)?;
    if b.choices.one_in(2) {
        let both = binary(b.choices.pick(&[Sub, Sub, Add]), at, b.term(&mut block, ty)?);
        at = if b.choices.one_in(3) { b.name_now(&mut block, both)? } else { both };
    }
    if b.choices.one_in(3) {
        let narrowed = cast(b.choices.pick(&[Int::SChar, Int::UChar, Int::SChar, Int::Short]), at);
        at = b.perhaps_named(&mut block, narrowed)?;
    }
    let (at, range) = b.range_of(at)?;
    // The pointer moves and the index stays, so that it may be negative.
    let (reads, least) = (b.choices.pick(&[1, 1, 2, 3]), i64::try_from(*range.start()).ok()?);
    let shift = (indices.start - least + 8).clamp(0, indices.end / 2);
    (least + shift >= indices.start
        && range.end() + i128::from(shift + reads) <= indices.end.into())
    .then_some(())?;
    let shift = if least >= 0 && b.choices.one_in(2) { 0 } else { shift };
    let base = plus(b.node(ExprKind::Local(pointer)), shift);
    for offset in 0..reads {
        let element = b.sites.pointer_index(
            base.clone(),
            plus(at.clone(), offset),
            indices.start - shift..indices.end - shift,
        );
        block.push(b.name(element).0);
    }
    Some(block)
}

pub fn has_table(b: &Builder) -> bool {
    b.scope.variables.iter().any(is_table)
}

fn is_table(variable: &Variable) -> bool {
    !variable.is_qualified
        && matches!(&variable.root, Root::Pointer(_, indices) if indices.end >= MIN_TABLE)
}

/// `for (T *p = start; p != end; p++)`, or backwards.
pub fn pointer_loop(b: &mut Builder) -> Option<Block> {
    let mut reach = b.reach(true).filter(|reach| reach.indices.end - reach.indices.start > 1)?;
    let trips = ((reach.indices.end - reach.indices.start) as u32).min(most_trips(b)).min(9);
    reach.indices = 0..trips.into();
    let mut block = Block::new();
    let start = b.pointer(&reach)?;
    let first = b.new_local(reach.pointer_type(), None);
    let (pointer, checkpoint) = (b.new_local(reach.pointer_type(), None), b.stepper.checkpoint());
    block.extend(b.commit(vec![b.stmt(StmtKind::Declare(first, Some(start)))], &checkpoint)?);
    let (first, p) = (b.node(ExprKind::Local(first)), b.node(ExprKind::Local(pointer)));

    let somewhere =
        b.node(ExprKind::AddressOf(index(first.clone(), b.scattered_round(trips)).into()));
    let variable = Variable::new(Root::Pointer(pointer, 0..1), reach.element, reach.is_writable);
    let body = b.in_rounds(pointer, somewhere, variable, trips, |b| {
        let mut body = b.loop_block();
        let unread = b.scope.variables.len() - 1;
        body.extend(b.scoped(|b| b.pass_on_unread(unread)));
        body
    });
    let end = plus(first.clone(), trips.into());
    block.push(match b.choices.one_in(3) {
        false => {
            let condition = binary(b.choices.pick(&[Ne, Lt]), p.clone(), end);
            b.for_loop(pointer, first, condition, Some(step(Add, true, p)), body)
        }
        true => {
            let back = b.stmt(StmtKind::Expr(assign(Some(Sub), p.clone(), int(1))));
            b.for_loop(pointer, end, binary(Ne, p, first), None, [vec![back], body].concat())
        }
    });
    Some(block)
}
