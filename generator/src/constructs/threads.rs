//! Threads that cooperate, with one right answer: barriers, warp operations and atomics.

use warpsmith_kernel::BinaryOp::{Add, Lt, Mul, Sub, Xor};
use warpsmith_kernel::{
    Atomic, Axis, Block, Expr, ExprKind, Global, Int, Intrinsic, Local, LocalId, Operation,
    Shuffle, Space, Special, Stmt, StmtKind, Type,
};

use super::place::Use;
use crate::builder::Builder;
use crate::interface::{SCOUTS, Team};
use crate::scope::{Root, Variable};
use crate::syntax::{
    assign, binary, call, cast, constant, convert, index, int, node, wrapped_below,
};

const ACCUMULATORS: u32 = 4;

/// A buffer that all threads update with one atomic function.
#[derive(Clone, Copy)]
pub struct Accumulator(LocalId, Intrinsic);

pub fn team(b: &mut Builder) -> Option<Option<Team>> {
    let grid = b.choices.pick(&[[4, 1, 1], [4, 1, 1], [2, 2, 1], [1, 2, 2]]);
    let block =
        b.choices.pick(&[[64, 1, 1], [64, 1, 1], [8, 8, 1], [32, 2, 1], [4, 4, 4], [16, 1, 4]]);
    Some(Some(Team { grid, block }))
}

impl Builder<'_, '_> {
    pub fn is_team(&self) -> bool {
        self.interface.team.is_some()
    }

    /// Whether all the threads of a team's block are here, and will be each time.
    pub fn is_converged(&self) -> bool {
        self.is_team()
            && !self.scope.is_pure
            && !self.scope.may_diverge
            && self.stepper.active().count() == SCOUTS as u32
    }

    /// A team's kernel works out once which thread it is.
    pub fn name_threads(&mut self) -> Block {
        let mut block = Block::new();
        let names: &[&str] = if self.is_team() { &["tid", "gid"] } else { &[] };
        for (slot, &name) in names.iter().enumerate() {
            let value = if slot == 0 { self.thread_in_block() } else { self.thread_in_grid() };
            let local = self.program[self.scope.function]
                .add_local(Local::new(name.to_owned(), value.ty.clone()));
            block.push(self.stmt(StmtKind::Declare(local, Some(value))));
            self.scope.thread_numbers[slot] = Some(local);
        }
        block
    }

    pub fn thread_in_block(&self) -> Expr {
        match (self.scope.thread_numbers[0], self.interface.team) {
            (Some(local), _) => self.node(ExprKind::Local(local)),
            (_, team) => linear(
                [Special::ThreadIdx, Special::BlockDim],
                team.map_or([2, 1, 1], |team| team.block),
            ),
        }
    }

    pub fn thread_in_grid(&self) -> Expr {
        match (self.scope.thread_numbers[1], self.interface.team) {
            (Some(local), _) => self.node(ExprKind::Local(local)),
            (_, None) => self.thread_in_block(),
            (_, Some(team)) => {
                let block = linear([Special::BlockIdx, Special::GridDim], team.grid);
                binary(Add, binary(Mul, block, int(SCOUTS as u32)), self.thread_in_block())
            }
        }
    }

    pub fn add_accumulator(&mut self) {
        if let Some(atomic) = self.commuting_atomic().filter(|_| self.is_team()) {
            let buffer = self.add_whole_buffer("acc", &atomic.parameters()[1], ACCUMULATORS, true);
            self.accumulator = Some(Accumulator(buffer, atomic));
        }
    }

    fn commuting_atomic(&mut self) -> Option<Intrinsic> {
        self.pick_intrinsic(|each| {
            matches!(each.operation, Operation::Atomic(Atomic::Fold(_) | Atomic::Sub))
                && each.parameters()[1].is_integer()
        })
    }

    /// `atomic(&cells[…], …);`
    fn accumulate(&mut self, atomic: Intrinsic, cells: Expr) -> Option<Block> {
        let cell = index(cells, wrapped_below(self.leaf(), ACCUMULATORS));
        let value = self.at_depth(1, |b| b.exact_operand(&atomic.parameters()[1]));
        self.effect(node(ExprKind::Intrinsic(
            atomic,
            vec![self.node(ExprKind::AddressOf(cell.into())), value],
        )))
    }

    fn add_shared(&mut self, ty: Type) -> Variable {
        let name = format!("sh{}", self.program.globals.len());
        Variable::new(
            Root::Global(self.program.add_global(Global::new(name, ty.clone(), Space::Shared))),
            ty,
            false,
        )
    }

    fn barrier(&self) -> Stmt {
        self.stmt(StmtKind::Expr(call("__syncthreads", vec![])))
    }

    /// A warp operation among the threads in `mask`. With a `leader` they need not be a whole warp.
    fn warp_operation(
        &mut self,
        suits: fn(Operation) -> bool,
        mask: Expr,
        leader: Option<Expr>,
    ) -> Option<Expr> {
        let intrinsic = self.pick_intrinsic(|each| {
            let reads_anyone = matches!(each.operation, Operation::Shuffle(shuffle) if shuffle != Shuffle::Index || each.parameters().len() > 3);
            suits(each.operation) && !(reads_anyone && leader.is_some())
        })?;
        let parameters = intrinsic.parameters();
        let mut arguments = vec![mask];
        arguments.extend(parameters.get(1).map(|ty| match intrinsic.operation {
            Operation::Vote(_) => self.condition(),
            Operation::Match => convert(ty, wrapped_below(self.leaf(), 4)),
            _ => self.at_depth(1, |b| b.exact_operand(ty)),
        }));
        arguments.extend(parameters.get(2).map(|_| match (leader, self.choices.one_in(2)) {
            (Some(leader), _) => leader,
            (_, false) => int(self.choices.pick(&[1, 2, 16, 3, 31, 0])),
            (_, true) => cast(Int::Int, wrapped_below(self.leaf(), 32)),
        }));
        arguments.extend(parameters.get(3).map(|_| int(2 << self.choices.below(5))));
        Some(node(ExprKind::Intrinsic(intrinsic, arguments)))
    }
}

/// The number of a thread in its block, or of a block in its grid.
fn linear([position, lengths]: [Special; 2], shape: [u32; 3]) -> Expr {
    let of = |special, axis| node(ExprKind::Special(special, axis));
    let axes = Axis::ALL.into_iter().rev().filter(|&axis| shape[axis as usize] > 1);
    let add =
        |outer: Option<Expr>, axis| {
            let own = of(position, axis);
            Some(outer.map_or(own.clone(), |outer| {
                binary(Add, binary(Mul, outer, of(lengths, axis)), own)
            }))
        };
    axes.fold(None, add).expect("some axis is longer than one")
}

fn full_mask() -> Expr {
    constant(Int::UInt, u32::MAX.into())
}

pub fn is_shuffle(operation: Operation) -> bool {
    matches!(operation, Operation::Shuffle(_))
}

pub fn is_vote(operation: Operation) -> bool {
    matches!(operation, Operation::Vote(_) | Operation::Match)
}

pub fn is_reduction(operation: Operation) -> bool {
    matches!(operation, Operation::ReduceWarp(_))
}

/// An operation of the whole warp, or of those that take a branch, under the mask of a ballot.
pub fn warp(b: &mut Builder, suits: fn(Operation) -> bool) -> Option<Block> {
    if !b.choices.one_in(3) {
        let result = b.warp_operation(suits, full_mask(), None)?;
        return Some(vec![b.name(result).0]);
    }
    let (split, mut block) = (b.split(|_, _| true)?, Block::new());
    let taken = b.name_now(&mut block, cast(Int::Bool, split.condition))?;
    let mask = b.name_now(&mut block, call("__ballot_sync", vec![full_mask(), taken.clone()]))?;
    let leader = binary(Sub, call("__ffs", vec![mask.clone()]), int(1));
    b.stepper.set_active(split.passing);
    let then = b.scoped(|b| {
        let result = b.warp_operation(suits, mask, Some(leader));
        let declared = result.and_then(|result| b.attempt(|b| Some(vec![b.name(result).0])));
        [declared.unwrap_or_default(), b.statements(1)].concat()
    });
    block.push(b.stmt(StmtKind::If(taken, then, Block::new())));
    Some(block)
}

pub fn block_vote(b: &mut Builder) -> Option<Block> {
    let vote = b.pick_intrinsic(|each| matches!(each.operation, Operation::Barrier(Some(_))))?;
    let result = node(ExprKind::Intrinsic(vote, vec![b.condition()]));
    Some(vec![b.name(result).0])
}

/// Orders nothing that matters here, but stands in the way of the optimizer.
pub fn fence(b: &mut Builder) -> Option<Block> {
    let fence = b.pick_intrinsic(|each| {
        matches!(each.operation, Operation::Fence | Operation::WarpBarrier)
    })?;
    b.effect(node(ExprKind::Intrinsic(
        fence,
        fence.parameters().iter().map(|_| full_mask()).collect(),
    )))
}

/// Each thread publishes a value in shared memory, and between two barriers all may read all.
pub fn exchange(b: &mut Builder) -> Option<Block> {
    let ty = Some(b.value_type()).filter(|ty| b.program.size_of(ty) <= 32)?;
    let shared = b.add_shared(Type::array(ty.clone(), SCOUTS as u32));
    let (cells, me, start) = (b.object(&shared), b.thread_in_block(), b.stepper.checkpoint());
    let publish = assign(None, index(cells.clone(), me.clone()), b.value_of(&ty));
    let mut block = b.commit([b.effect(publish)?, vec![b.barrier()]].concat(), &start)?;
    let other = match b.choices.below(3) {
        0 => binary(Xor, me, int(b.choices.pick(&[1, 32, 63, 33]))),
        1 => wrapped_below(binary(Add, me, int(b.choices.within(1..=40))), SCOUTS as u32),
        _ => wrapped_below(b.leaf(), SCOUTS as u32),
    };
    b.name_now(&mut block, index(cells, other))?;
    let reading = b.scoped(|b| {
        b.scope.variables.push(Variable { is_unread: false, ..shared });
        b.statements(2)
    });
    block.extend([b.stmt(StmtKind::Block(reading)), b.barrier()]);
    Some(block)
}

/// A block-wide sum, minimum or the like, in shared memory.
pub fn shared_atomic(b: &mut Builder) -> Option<Block> {
    let atomic = b.commuting_atomic()?;
    let ty = &atomic.parameters()[1];
    let shared = b.add_shared(Type::array(ty.clone(), ACCUMULATORS));
    let (cells, me) = (b.object(&shared), b.thread_in_block());
    let clear = assign(None, index(cells.clone(), me.clone()), b.constant_of(ty));
    let mut block = vec![
        b.stmt(StmtKind::If(binary(Lt, me, int(ACCUMULATORS)), b.effect(clear)?, Block::new())),
        b.barrier(),
    ];
    let update = b.accumulate(atomic, cells.clone())?;
    match b.split(|_, _| true).filter(|_| b.choices.one_in(2)) {
        Some(split) => block.push(b.stmt(StmtKind::If(split.condition, update, Block::new()))),
        None => block.extend(update),
    }
    let total = index(cells, wrapped_below(b.leaf(), ACCUMULATORS));
    block.extend([b.barrier(), b.name(total).0, b.barrier()]);
    Some(block)
}

pub fn global_atomic(b: &mut Builder) -> Option<Block> {
    let Accumulator(buffer, atomic) = b.accumulator?;
    b.accumulate(atomic, b.node(ExprKind::Local(buffer)))
}

/// Any atomic function of integers, on memory that no other thread uses, so that its result is known.
pub fn own_atomic(b: &mut Builder) -> Option<Block> {
    let takes = |atomic: Intrinsic, ty: &Type| {
        matches!(atomic.operation, Operation::Atomic(_)) && atomic.parameters()[1] == *ty
    };
    let is_cell = |ty: &Type| Intrinsic::named("atomicMin").any(|atomic| takes(atomic, ty));
    let variable = b.pick_variable(Use::PointToWrite, |_, each| is_row(each), &is_cell)?;
    let cell = b.place_in(variable, Use::PointToWrite, &is_cell);
    let (ty, atomic) = (cell.ty.clone(), b.pick_intrinsic(|atomic| takes(atomic, &cell.ty))?);
    let mut arguments = vec![b.node(ExprKind::AddressOf(cell.clone().into()))];
    if atomic.parameters().len() == 3 {
        arguments.push(convert(&ty, binary(Xor, cell, wrapped_below(b.leaf(), 2))));
    }
    arguments.push(b.at_depth(1, |b| b.exact_operand(&ty)));
    Some(vec![b.name(node(ExprKind::Intrinsic(atomic, arguments))).0])
}

pub fn has_row(b: &Builder) -> bool {
    b.scope.variables.iter().any(is_row)
}

fn is_row(variable: &Variable) -> bool {
    variable.is_writable && matches!(variable.root, Root::BufferRow(_) | Root::GlobalRow(_))
}
