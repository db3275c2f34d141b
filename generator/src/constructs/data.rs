//! Declarations, and values of any type to initialize them with.

use warpsmith_kernel::{Block, Expr, ExprKind, Int, LocalId, Stmt, StmtKind, Type};

use super::place::Use;
use super::{FLOAT_EXPRESSIONS, VECTOR_EXPRESSIONS, WIDE_EXPRESSIONS, types};
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{
    assign, cast, conditional, constant, convert, float_constant, index, wide_constant,
};

impl Builder<'_, '_> {
    /// Declares `local` and brings it into scope.
    pub fn declare(&mut self, local: LocalId, init: Expr) -> Stmt {
        let ty = self.program[self.scope.function][local].ty.clone();
        self.scope.variables.push(Variable::new(Root::Local(local), ty, true));
        self.stmt(StmtKind::Declare(local, Some(init)))
    }

    /// Puts `value` in a new variable. Returns its declaration, and its name.
    pub fn name(&mut self, value: Expr) -> (Stmt, Expr) {
        let ty = value.ty.as_int().map_or_else(|| value.ty.clone(), |int| int.declared().into());
        let local = self.new_local(ty, None);
        (self.declare(local, value), self.node(ExprKind::Local(local)))
    }

    /// Like [`Self::name`], but runs the declaration now, so that what follows can see the values.
    pub fn name_now(&mut self, block: &mut Block, value: Expr) -> Option<Expr> {
        let start = self.stepper.checkpoint();
        let (declaration, name) = self.name(value);
        block.extend(self.commit(vec![declaration], &start)?);
        Some(name)
    }

    pub fn initializer(&mut self, ty: &Type) -> Expr {
        match ty {
            Type::Array(..) => self.braces(ty, &mut Self::part),
            _ => self.value_of(ty),
        }
    }

    /// A value of `ty`, or some integer if that is one.
    pub fn value_of(&mut self, ty: &Type) -> Expr {
        if !ty.is_aggregate() {
            let depth = self.choices.within(0..=2);
            return self.at_depth(depth, |b| b.operand_of(ty));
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

    /// A number or a vector one level below the current one. If `ty` is an integer, any will do.
    pub fn operand_of(&mut self, ty: &Type) -> Expr {
        let table = match ty {
            Type::Float(_) => &FLOAT_EXPRESSIONS,
            Type::Wide(_) => &WIDE_EXPRESSIONS,
            Type::Vector(_) => &VECTOR_EXPRESSIONS,
            _ => return self.operand(),
        };
        let outer = std::mem::replace(&mut self.wanted, ty.clone());
        let value = match self.depth.checked_sub(1) {
            Some(depth) => self.at_depth(depth, |b| b.draw(table)),
            None => (table.rules[0].build)(self).expect("the first rule is never given up"),
        };
        self.wanted = outer;
        value
    }

    /// An operand of exactly the type `ty`.
    pub fn exact_operand(&mut self, ty: &Type) -> Expr {
        convert(ty, self.operand_of(ty))
    }

    /// A value of `ty` in braces. Some lists stop short, which makes the rest zero.
    pub fn braces(&mut self, ty: &Type, scalar: &mut impl FnMut(&mut Self, &Type) -> Expr) -> Expr {
        if !ty.has_parts() {
            return scalar(self, ty);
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
    pub fn part(&mut self, ty: &Type) -> Expr {
        if self.choices.one_in(2) {
            return self.constant_of(ty);
        }
        let value = self.at_depth(0, |b| b.operand_of(ty));
        let Some((to, from)) = ty.as_int().zip(value.ty.as_int()) else { return value };
        let (to, from) = (to.declared(), from.declared());
        if to.holds(from.lowest()) && to.holds(from.highest()) { value } else { cast(to, value) }
    }

    /// A constant that `ty`, a number, holds.
    pub fn constant_of(&mut self, ty: &Type) -> Expr {
        match *ty {
            Type::Float(float) => float_constant(float, self.choices.edge_float(float, false)),
            Type::Wide(wide) => {
                wide_constant(wide, [(); 2].map(|()| self.choices.edge_value(Int::ULong)))
            }
            _ => {
                let int = ty.as_int().expect("it is a number");
                constant(int, self.choices.edge_value(int))
            }
        }
    }
}

pub fn variable(b: &mut Builder) -> Option<Block> {
    let ty = if b.choices.one_in(2) { b.variable_type() } else { b.int_type().into() };
    variable_of(b, ty)
}

pub fn variable_of(b: &mut Builder, ty: Type) -> Option<Block> {
    let init = if ty.as_int().is_some() { b.lively_expr()? } else { b.initializer(&ty) };
    let local = b.new_local(ty, None);
    Some(vec![b.declare(local, init)])
}

/// An array with no initializer, and the loops that fill it.
pub fn filled_array(b: &mut Builder) -> Option<Block> {
    let dimensions = b.choices.pick(&[1, 2, 2, 3]);
    let ty = types::array(b, dimensions);
    let (local, align) = (b.new_local(ty.clone(), None), b.choices.one_in(4).then_some(16));
    b.program[b.scope.function][local].align = align;
    let declaration = b.stmt(StmtKind::Declare(local, None));
    b.stepper.execute(&b.program, &declaration);
    let filling = fill(b, b.node(ExprKind::Local(local)))?;
    b.scope.variables.push(Variable::new(Root::Local(local), ty, true));
    Some([declaration].into_iter().chain(filling).collect())
}

fn fill(b: &mut Builder, target: Expr) -> Option<Block> {
    let Type::Array(_, length) = target.ty else {
        let value =
            if target.ty.as_int().is_some() { b.lively_expr()? } else { b.value_of(&target.ty) };
        return b.effect(assign(None, target, value));
    };
    let counter = b.new_local(Int::Int.into(), Some('i'));
    let element = index(target, b.node(ExprKind::Local(counter)));
    let body = b.with_counter(counter, 0..length.into(), 1, |b| fill(b, element))?;
    Some(vec![b.plain_loop(counter, length, body)])
}
