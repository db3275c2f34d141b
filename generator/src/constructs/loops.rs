//! Loops, which end by construction: nothing in a body can write a counter.

use std::mem::replace;
use std::ops::Range;

use warpsmith_kernel::BinaryOp::{Add, Div, Ge, Gt, Le, Lt, Mul, Ne, Rem, Sub};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, LocalId, Loop, LoopForm, Stmt, StmtKind, Type};

use super::parts::REVERSIBLE;
use super::place::Use;
use super::{UNROLLING, data, types};
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{assign, binary, cast, index, int, plus, step, wrapped_below};

/// How often one statement may run for one thread, by all the loops around it.
const MAX_TRIPS: u32 = 36;

pub fn most_trips(b: &Builder) -> u32 {
    MAX_TRIPS / b.scope.trips
}

impl Builder<'_, '_> {
    /// Runs `build` with `counter` in scope. The threads are spread over all its values, so one
    /// pass shows the code every round of the loop.
    pub fn with_counter<T>(
        &mut self,
        counter: LocalId,
        counts: Range<i64>,
        stride: u32,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let trips = ((counts.end - counts.start) as u32).div_ceil(stride);
        let value = plus(binary(Mul, self.scattered_round(trips), int(stride)), counts.start);
        let ty = self.program[self.scope.function][counter].ty.clone();
        let variable =
            Variable { counts: Some(counts), ..Variable::new(Root::Local(counter), ty, false) };
        self.in_rounds(counter, value, variable, trips, build)
    }

    /// A number below `trips` that differs between threads, apart from those of the loops around.
    pub fn scattered_round(&self, trips: u32) -> Expr {
        cast(
            Int::Int,
            binary(Rem, binary(Div, self.thread_in_block(), int(self.scope.trips)), int(trips)),
        )
    }

    /// Runs `build` as the body of a loop, with `local` at `value` and in scope as `variable`.
    pub fn in_rounds<T>(
        &mut self,
        local: LocalId,
        value: Expr,
        variable: Variable,
        trips: u32,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.stepper.execute(&self.program, &self.stmt(StmtKind::Declare(local, Some(value))));
        let (mark, outer) = (self.scope.mark(), self.scope.trips);
        self.scope.variables.push(variable);
        self.scope.trips *= trips;
        let built = build(self);
        self.scope.trips = outer;
        self.scope.release(mark);
        built
    }

    /// `for (int i = 0; i < trips; i++) body`
    pub fn plain_loop(&mut self, counter: LocalId, trips: u32, body: Block) -> Stmt {
        let i = self.node(ExprKind::Local(counter));
        self.for_loop(
            counter,
            int(0),
            binary(Lt, i.clone(), int(trips)),
            Some(step(Add, true, i)),
            body,
        )
    }

    pub fn for_loop(
        &mut self,
        counter: LocalId,
        first: Expr,
        condition: Expr,
        step: Option<Expr>,
        body: Block,
    ) -> Stmt {
        let init = vec![self.stmt(StmtKind::Declare(counter, Some(first)))];
        let (unroll, condition) = (self.draw(&UNROLLING), Some(condition));
        self.stmt(StmtKind::Loop(
            Loop { form: LoopForm::For, unroll, init, condition, step, body }.into(),
        ))
    }

    fn loop_body(&mut self, counter: LocalId, counts: Range<i64>, stride: u32) -> Block {
        self.with_counter(counter, counts, stride, Self::loop_block)
    }

    pub fn loop_block(&mut self) -> Block {
        let outer =
            (replace(&mut self.scope.can_break, true), replace(&mut self.scope.can_continue, true));
        let body = self.block(4);
        (self.scope.can_break, self.scope.can_continue) = outer;
        body
    }

    fn new_counter(&mut self, must_be_signed: bool) -> (LocalId, Expr) {
        let ty = if self.choices.one_in(2) { self.standard_int_type() } else { Int::Int };
        let is_fit = ty != Int::Bool && (ty.is_signed() || !must_be_signed);
        let counter = self.new_local(if is_fit { ty } else { Int::Int }.into(), Some('i'));
        (counter, self.node(ExprKind::Local(counter)))
    }

    /// A number of rounds, often the length of an array in scope.
    fn trip_count(&mut self) -> u32 {
        let lengths = self.scope.variables.iter().filter_map(|variable| match variable.ty {
            Type::Array(_, length) => Some(length),
            _ => None,
        });
        let options: Vec<u32> = [2, 3, 4, 5, 6, 7, 8, 9, 1, 17]
            .into_iter()
            .chain(lengths.flat_map(|n| [n; 3]))
            .collect();
        self.choices.pick(&options).min(most_trips(self))
    }
}

/// A `for` with constant bounds, up or down, in steps of one or more.
pub fn counted(b: &mut Builder) -> Option<Block> {
    let (is_downward, stride) = (b.choices.one_in(4), b.choices.pick(&[1, 1, 1, 1, 2, 3]));
    let low: i64 = b.choices.pick(&[0, 0, 0, 0, 1, 2, -1, -3, 60]);
    let high = low + i64::from((b.trip_count() - 1) * stride);
    let (counter, i) = b.new_counter(is_downward || low < 0);
    let body = b.loop_body(counter, low..high + 1, stride);
    let (first, last, onward, [strict, inclusive], direction) = match is_downward {
        false => (low, high, Add, [Lt, Le], 1),
        true => (high, low, Sub, [Gt, Ge], -1),
    };
    let (test, bound) = match b.choices.below(5) {
        0..=2 => (strict, last + direction),
        3 => (inclusive, last),
        _ => (Ne, last + direction * i64::from(stride)),
    };
    let advance = match stride {
        1 => step(onward, b.choices.one_in(2), i.clone()),
        _ => assign(Some(onward), i.clone(), int(stride)),
    };
    Some(vec![b.for_loop(counter, int(first), binary(test, i, int(bound)), Some(advance), body)])
}

/// A `for` whose bound differs between threads, so that unrolling needs a remainder.
pub fn variable(b: &mut Builder) -> Option<Block> {
    let most = b.trip_count().max(2);
    let bound = wrapped_below(b.expr(1), most + 1);
    let (counter, i) = b.new_counter(false);
    let body = b.diverging(|b| b.loop_body(counter, 0..most.into(), 1));
    Some(vec![b.for_loop(
        counter,
        int(0),
        binary(Lt, i.clone(), bound),
        Some(step(Add, true, i)),
        body,
    )])
}

/// `while (i-- > 0)` or `do … while (--i >= 0)`.
pub fn countdown(b: &mut Builder) -> Option<Block> {
    let most = b.trip_count().max(2);
    let (form, starts) = b.choices.pick(&[(LoopForm::While, most + 1), (LoopForm::DoWhile, most)]);
    let first = wrapped_below(b.expr(1), starts);
    let (counter, i) = b.new_counter(true);
    let body = b.diverging(|b| b.loop_body(counter, 0..most.into(), 1));
    let condition = Some(match form {
        LoopForm::While => binary(Gt, step(Sub, true, i), int(0)),
        _ => binary(Ge, step(Sub, false, i), int(0)),
    });
    let repeat =
        Loop { form, unroll: b.draw(&UNROLLING), init: Block::new(), condition, step: None, body };
    Some(vec![
        b.stmt(StmtKind::Declare(counter, Some(first))),
        b.stmt(StmtKind::Loop(repeat.into())),
    ])
}

/// Two loops over a 2-D array, in which each element is made from its neighbours.
pub fn stencil(b: &mut Builder) -> Option<Block> {
    let is_grid = |ty: &Type| matches!(ty, Type::Array(row, 2..) if matches!(&**row, Type::Array(element, 2..=6) if element.as_int().is_some()));
    let mut block = Block::new();
    if b.pick_variable(Use::Write, |_, _| true, &is_grid).is_none() {
        let ty = types::array(b, 2);
        block = b.attempt(|b| data::variable_of(b, ty))?;
    }
    let grid = b.place(Use::Write, &is_grid)?;
    let Type::Array(row, height) = grid.ty.clone() else { return None };
    let Type::Array(_, width) = *row else { return None };
    let counters = [(); 2].map(|()| b.new_local(Int::Int.into(), Some('i')));
    let [i, j] = counters.map(|counter| b.node(ExprKind::Local(counter)));
    let element = |b: &mut Builder| {
        let [down, right] = [(); 2].map(|()| b.choices.below(2).into());
        index(index(grid.clone(), plus(i.clone(), down)), plus(j.clone(), right))
    };
    let body = b.with_counter(counters[0], 0..i64::from(height) - 1, 1, |b| {
        b.with_counter(counters[1], 0..i64::from(width) - 1, 1, |b| {
            let mixed = binary(b.choices.pick(&REVERSIBLE), element(b), b.expr(1));
            let value = binary(b.choices.pick(&REVERSIBLE), element(b), mixed);
            let update = assign(b.choices.pick(&[None, Some(Add)]), element(b), value);
            b.effect(update)
        })
    })?;
    let mut loops = [(counters[1], width - 1), (counters[0], height - 1)];
    loops.rotate_left(b.choices.pick(&[0, 0, 1]));
    block.extend(
        loops
            .into_iter()
            .fold(body, |body, (counter, trips)| vec![b.plain_loop(counter, trips, body)]),
    );
    Some(block)
}

/// A loop that hands values from variable to variable, each round using those of the last.
pub fn recurrence(b: &mut Builder) -> Option<Block> {
    let (ty, mut block) = (b.int_type(), Block::new());
    let mut chain = Vec::new();
    for _ in 0..b.choices.within(2..=3) {
        let first = cast(ty, b.expr(1));
        chain.push(b.name_now(&mut block, first)?);
    }
    let (most, (counter, i)) = (b.trip_count().max(2), b.new_counter(false));
    let bound = if b.choices.one_in(2) { int(most) } else { wrapped_below(b.leaf(), most + 1) };
    let other = b.with_counter(counter, 0..most.into(), 1, |b| b.expr(1));
    let mixed =
        binary(b.choices.pick(&[Add, Mul, Sub]), chain[0].clone(), chain[chain.len() - 1].clone());
    let next = b.new_local(ty.into(), None);
    let value = binary(b.choices.pick(&REVERSIBLE), mixed, other);
    let mut body = vec![b.stmt(StmtKind::Declare(next, Some(value)))];
    chain.push(b.node(ExprKind::Local(next)));
    for pair in chain.windows(2) {
        body.extend(b.effect(assign(None, pair[0].clone(), pair[1].clone()))?);
    }
    block.push(b.for_loop(
        counter,
        int(0),
        binary(Lt, i.clone(), bound),
        Some(step(Add, true, i)),
        body,
    ));
    Some(block)
}
