//! Code that goes through all the parts of an object, so that no wrong one goes unseen.

use warpsmith_kernel::BinaryOp::{self, Add, Mul, Shr, Sub, Xor};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, StmtKind, Type};

use super::place::{Use, is_int};
use crate::builder::Builder;
use crate::scope::Variable;
use crate::syntax::{assign, binary, convert, index, int, summary};

/// These keep all that their target held, so no earlier error is lost.
pub const REVERSIBLE: [BinaryOp; 3] = [Add, Xor, Sub];
/// The scalars that a digest may read, over all rounds of the loops around it.
const MAX_DIGEST_WORK: u32 = 64;

type IsLeaf<'a> = &'a dyn Fn(&Type) -> bool;
type Visit<'a> = &'a dyn Fn(&mut Builder, Expr, (Expr, u32)) -> Expr;

impl Builder<'_, '_> {
    /// A statement for each leaf in `source`, in loops over its arrays. `visit` also gets the leaf's
    /// number, counted from `first` and split into a computed and a constant part.
    pub fn for_each_part(
        &mut self,
        source: Expr,
        first: (Expr, u32),
        is_leaf: IsLeaf,
        visit: Visit,
    ) -> Block {
        let (computed, mut offset) = first;
        if is_leaf(&source.ty) {
            let effect = visit(self, source, (computed, offset));
            return vec![self.stmt(StmtKind::Expr(effect))];
        }
        let (ty, mut block) = (source.ty.clone(), Block::new());
        let length = (0..).take_while(|&at| self.program.part(&ty, at).is_some()).count();
        if matches!(ty, Type::Array(..)) || (ty.as_vector().is_some() && length > 4) {
            let counter = self.new_local(Int::Int.into(), Some('i'));
            let at = self.node(ExprKind::Local(counter));
            let element = index(source, at.clone());
            let stride = self.count_in(&element.ty, is_leaf);
            let start = if stride == 1 { at } else { binary(Mul, at, int(stride)) };
            let body =
                self.for_each_part(element, (binary(Add, computed, start), offset), is_leaf, visit);
            return vec![self.plain_loop(counter, length as u32, body)];
        }
        for at in 0..length {
            let part = match ty {
                Type::Struct(id) => self.node(ExprKind::Member(source.clone().into(), id, at)),
                _ => index(source.clone(), int(at as u32)),
            };
            let count = self.count_in(&part.ty, is_leaf);
            block.extend(self.for_each_part(part, (computed.clone(), offset), is_leaf, visit));
            offset += count;
        }
        block
    }

    /// Gives `target` a value, even if it is an array.
    pub fn assign_all(&mut self, target: Expr) -> Block {
        let give = |b: &mut Builder, part: Expr, _| {
            let value = b.value_of(&part.ty);
            assign(None, part, value)
        };
        self.for_each_part(target, (int(0), 0), &|ty| !matches!(ty, Type::Array(..)), &give)
    }

    /// How many leaves [`Self::for_each_part`] visits in a `ty`.
    pub fn count_in(&self, ty: &Type, is_leaf: IsLeaf) -> u32 {
        let parts = (0..).map_while(|at| self.program.part(ty, at));
        if is_leaf(ty) { 1 } else { parts.map(|(part, _)| self.count_in(part, is_leaf)).sum() }
    }

    pub fn scalars_in(&self, ty: &Type) -> u32 {
        self.count_in(ty, &|ty| !ty.has_parts())
    }

    /// Reads all of `source` into a new variable.
    pub fn digest(&mut self, source: Expr) -> Option<Block> {
        (self.scalars_in(&source.ty) * self.scope.trips <= MAX_DIGEST_WORK).then_some(())?;
        let local = self.new_local(Int::ULong.into(), Some('h'));
        let hash = self.node(ExprKind::Local(local));
        let mix_in = |_: &mut Builder, scalar, _| {
            assign(
                None,
                hash.clone(),
                binary(Add, binary(Mul, hash.clone(), int(33)), summary(scalar)),
            )
        };
        let mut block = vec![self.declare(local, int(0))];
        block.extend(self.for_each_part(source, (int(0), 0), &|ty| !ty.has_parts(), &mix_in));
        // It may end up in a narrow result.
        block.extend(self.effect(assign(Some(Xor), hash.clone(), binary(Shr, hash, int(37))))?);
        Some(block)
    }

    /// Folds what the variables from number `first` on hold unread into earlier variables.
    pub fn pass_on_unread(&mut self, first: usize) -> Block {
        let (mut block, mut source) = (Block::new(), first);
        while source < self.scope.variables.len() {
            block.extend(self.pass_on(source, |number| number < first));
            source += 1;
        }
        block
    }

    /// Likewise for the kernel's first `count` variables, which come from its parameters.
    pub fn pass_on_parameters(&mut self, count: usize) -> Block {
        let results = count..self.scope.variables.len().min(count + 3);
        let first_digest = self.scope.variables.len();
        let mut block: Block = (0..count)
            .flat_map(|source| self.pass_on(source, |number| results.contains(&number)))
            .collect();
        for digest in first_digest..self.scope.variables.len() {
            block.extend(self.pass_on(digest, |number| results.contains(&number)));
        }
        block
    }

    /// Folds variable `source`, if it is unread, into a sink. Or digests it, into a new variable.
    fn pass_on(&mut self, source: usize, is_sink: impl Fn(usize) -> bool) -> Block {
        if !self.scope.variables[source].is_unread || self.stepper.active().is_empty() {
            return Block::new();
        }
        let folded = self.attempt(|b| {
            let is_eligible = |number, _: &Variable| is_sink(number);
            let sink = b
                .pick_variable(Use::Write, is_eligible, &is_int)
                .or_else(|| b.pick_variable(Use::Write, is_eligible, &Type::is_number))?;
            let ty = &b.scope.variables[source].ty;
            if ty.as_vector().is_some()
                || (ty.has_parts() && b.scalars_in(ty) <= 6 && b.choices.one_in(2))
            {
                let whole = b.place_in(source, Use::Read, &|_| true);
                if let Some(digest) = b.digest(whole) {
                    return Some(digest);
                }
            }
            let value = summary(b.place_in(source, Use::Read, &Type::is_number));
            let target = b.place_in(sink, Use::Write, &Type::is_number);
            let (op, value) = match target.ty {
                Type::Float(_) => (
                    Add,
                    convert(
                        &target.ty,
                        convert(&Int::SChar.into(), binary(BinaryOp::Rem, value, int(101))),
                    ),
                ),
                _ => (b.choices.pick(&REVERSIBLE), value),
            };
            b.effect(assign(Some(op), target, value))
        });
        folded.unwrap_or_default()
    }
}

pub fn digest(b: &mut Builder) -> Option<Block> {
    let number = b.pick_variable(Use::Read, |_, each| is_unread_whole(each), &|_| true)?;
    let source = b.place_in(number, Use::Read, &|_| true);
    b.digest(source)
}

pub fn has_unread_whole(b: &Builder) -> bool {
    b.scope.variables.iter().any(is_unread_whole)
}

fn is_unread_whole(variable: &Variable) -> bool {
    variable.is_unread && variable.ty.has_parts()
}
