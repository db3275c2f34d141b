//! Declarations, and values to initialize them with.

use warpsmith_kernel::BinaryOp::{Add, Mul, Shr, Xor};
use warpsmith_kernel::{Block, Expr, ExprKind, Global, Int, LocalId, Space, Stmt, StmtKind, Type};

use super::place::Use;
use super::types;
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{assign, binary, cast, conditional, constant, index, int};

/// The scalars that a digest may read, over all rounds of the loops around it.
const MAX_DIGEST_WORK: u32 = 64;

impl Builder<'_, '_> {
    /// Declares `local` and brings it into scope.
    pub fn declare(&mut self, local: LocalId, init: Expr) -> Stmt {
        let ty = self.program[self.scope.function][local].ty.clone();
        self.scope.variables.push(Variable::new(Root::Local(local), ty, true));
        self.stmt(StmtKind::Declare(local, Some(init)))
    }

    pub fn initializer(&mut self, ty: &Type) -> Expr {
        match ty {
            Type::Array(..) => self.braces(ty, &mut Self::part),
            _ => self.value_of(ty),
        }
    }

    /// An integer that converts to `ty`, or a struct of that type.
    pub fn value_of(&mut self, ty: &Type) -> Expr {
        if !ty.is_aggregate() {
            let depth = self.choices.within(0..=2);
            return self.expr(depth);
        }
        let existing = |b: &mut Self| b.place(Use::Read, &|other| other == ty);
        let found = match self.choices.below(6) {
            0 | 1 => None,
            2 => {
                existing(self).zip(existing(self)).map(|(a, b)| conditional(self.condition(), a, b))
            }
            _ => existing(self),
        };
        found.unwrap_or_else(|| self.braces(ty, &mut Self::part))
    }

    /// A statement for each scalar in `source`, in loops over its arrays. `visit` also gets the
    /// scalar's number, counted from `first` and split into a computed and a constant part.
    pub fn for_each_scalar(
        &mut self,
        source: Expr,
        first: (Expr, u32),
        visit: &impl Fn(Expr, (Expr, u32)) -> Expr,
    ) -> Block {
        let (computed, mut offset) = first;
        match &source.ty {
            Type::Array(element, length) => {
                let (counter, stride) =
                    (self.new_local(Int::Int.into(), Some('i')), self.scalars_in(element));
                let (at, length) = (self.node(ExprKind::Local(counter)), *length);
                let start =
                    if stride == 1 { at.clone() } else { binary(Mul, at.clone(), int(stride)) };
                let body = self.for_each_scalar(
                    index(source, at),
                    (binary(Add, computed, start), offset),
                    visit,
                );
                vec![self.plain_loop(counter, length, body)]
            }
            &Type::Struct(id) => {
                let mut block = Block::new();
                for field in 0..self.program[id].fields.len() {
                    let member = self.node(ExprKind::Member(source.clone().into(), id, field));
                    let count = self.scalars_in(&member.ty);
                    block.extend(self.for_each_scalar(member, (computed.clone(), offset), visit));
                    offset += count;
                }
                block
            }
            _ => vec![self.stmt(StmtKind::Expr(visit(source, (computed, offset))))],
        }
    }

    /// A value of `ty` in braces. Some lists stop short, which makes the rest zero.
    fn braces(&mut self, ty: &Type, scalar: &mut impl FnMut(&mut Self, Int) -> Expr) -> Expr {
        if let Type::Int(ty) = ty {
            return scalar(self, *ty);
        }
        let mut parts = Vec::new();
        while let Some((part, _)) = self.program.part(ty, parts.len()) {
            if !parts.is_empty() && self.choices.one_in(12) {
                break;
            }
            parts.push(self.braces(&part.clone(), scalar));
        }
        self.node(ExprKind::Aggregate(ty.clone(), parts))
    }

    /// A short value for a place in braces, where C++ allows no implicit narrowing.
    fn part(&mut self, ty: Int) -> Expr {
        if self.choices.one_in(2) {
            return self.constant_part(ty);
        }
        let value = self.expr(0);
        let fits = ty.holds(value.int().lowest()) && ty.holds(value.int().highest());
        if fits { value } else { cast(ty, value) }
    }

    fn constant_part(&mut self, ty: Int) -> Expr {
        constant(ty, self.choices.edge_value(ty))
    }
}

pub fn variable(b: &mut Builder) -> Option<Block> {
    let ty = if b.choices.one_in(2) { b.variable_type() } else { b.int_type().into() };
    let init = if ty.is_aggregate() { b.initializer(&ty) } else { b.lively_expr()? };
    let local = b.new_local(ty, None);
    Some(vec![b.declare(local, init)])
}

/// An array with no initializer, and the loops that fill it.
pub fn filled_array(b: &mut Builder) -> Option<Block> {
    let dimensions = b.choices.pick(&[1, 2, 2, 3]);
    let ty = types::array(b, dimensions);
    let local = b.new_local(ty.clone(), None);
    let declaration = b.stmt(StmtKind::Declare(local, None));
    b.stepper.execute(&b.program, &declaration);
    let filling = fill(b, b.node(ExprKind::Local(local)))?;
    b.scope.variables.push(Variable::new(Root::Local(local), ty, true));
    Some([declaration].into_iter().chain(filling).collect())
}

fn fill(b: &mut Builder, target: Expr) -> Option<Block> {
    let Type::Array(_, length) = target.ty else {
        let value = b.lively_expr()?;
        return b.effect(assign(None, target, value));
    };
    let counter = b.new_local(Int::Int.into(), Some('i'));
    let element = index(target, b.node(ExprKind::Local(counter)));
    let body = b.with_counter(counter, 0..length.into(), 1, |b| fill(b, element))?;
    Some(vec![b.plain_loop(counter, length, body)])
}

/// Reads all of an array or a struct into one value, so that no wrong part goes unseen.
pub fn digest(b: &mut Builder) -> Option<Block> {
    let number = b.pick_variable(Use::Read, |_, each| is_unread_aggregate(each), &|_| true)?;
    digest_of(b, number)
}

fn digest_of(b: &mut Builder, variable: usize) -> Option<Block> {
    let source = b.place_in(variable, Use::Read, &|_| true);
    (b.scalars_in(&source.ty) * b.scope.trips <= MAX_DIGEST_WORK).then_some(())?;
    let local = b.new_local(Int::ULong.into(), Some('h'));
    let hash = b.node(ExprKind::Local(local));
    let mix_in = |scalar, _| {
        assign(None, hash.clone(), binary(Add, binary(Mul, hash.clone(), int(33)), scalar))
    };
    let mut block = vec![b.declare(local, int(0))];
    block.extend(b.for_each_scalar(source, (int(0), 0), &mix_in));
    // It may end up in a narrow result.
    block.extend(b.effect(assign(Some(Xor), hash.clone(), binary(Shr, hash, int(37))))?);
    Some(block)
}

pub fn has_unread_aggregate(b: &Builder) -> bool {
    b.scope.variables.iter().any(is_unread_aggregate)
}

fn is_unread_aggregate(variable: &Variable) -> bool {
    variable.is_unread && variable.ty.is_aggregate()
}

/// Initialized data in global or constant memory. Later statements read it.
pub fn global_table(b: &mut Builder) -> Option<Block> {
    let ty = b.variable_type();
    let init = b.braces(&ty, &mut Builder::constant_part);
    let init = b.typer().global_initializer(init, &ty).expect("it is made of constants");
    let global = b.program.add_global(Global {
        name: format!("c{}", b.program.globals.len()),
        ty: ty.clone(),
        space: b.choices.pick(&[Space::Device, Space::Constant]),
        is_const: b.choices.one_in(2),
        is_static: b.choices.one_in(3),
        align: None,
        init: Some(init),
    });
    b.scope.variables.push(Variable::new(Root::Global(global), ty, false));
    Some(if b.choices.one_in(2) {
        digest_of(b, b.scope.variables.len() - 1).unwrap_or_default()
    } else {
        Block::new()
    })
}
