//! What floats, wide integers and vectors share: each is drawn for a type that is `wanted`.

use warpsmith_kernel::BinaryOp::{Add, Mul, Sub, Xor};
use warpsmith_kernel::{Block, Expr, Type};

use super::data;
use super::parts::REVERSIBLE;
use super::place::Use;
use crate::builder::Builder;
use crate::syntax::{assign, convert};

impl Builder<'_, '_> {
    /// The type of a variable in scope that is `like`, or else one that `fresh` draws.
    pub fn type_at_hand(&mut self, like: fn(&Type) -> bool, fresh: fn(&mut Self) -> Type) -> Type {
        let mut known = Vec::new();
        for variable in &self.scope.variables {
            known.extend(self.find_in(&variable.ty, &like).cloned());
        }
        match self.choices.below(known.len() as u32 * 3 + 1) as usize {
            0 => fresh(self),
            number => known.swap_remove((number - 1) / 3),
        }
    }

    /// A variable of the wanted type, or else an integer converted to it.
    fn read_wanted(&mut self) -> Expr {
        let wanted = self.wanted.clone();
        let known = self.place(Use::Read, &|ty| *ty == wanted).filter(|_| !self.choices.one_in(5));
        known.unwrap_or_else(|| convert(&wanted, self.leaf()))
    }

    /// An operand of the wanted type.
    pub fn wanted_operand(&mut self) -> Expr {
        self.operand_of(&self.wanted.clone())
    }

    /// Likewise, but sometimes a constant.
    pub fn second_operand(&mut self) -> Expr {
        let wanted = self.wanted.clone();
        if self.choices.one_in(3) { self.constant_of(&wanted) } else { self.operand_of(&wanted) }
    }

    /// Changes a place of type `ty`, or declares one.
    pub fn update_or_declare(&mut self, ty: Type) -> Option<Block> {
        let target = self.at_depth(1, |b| b.place(Use::Write, &|other| *other == ty));
        let Some(target) = target.filter(|_| !self.choices.one_in(3)) else {
            return data::variable_of(self, ty);
        };
        let op = match ty.lane() {
            Type::Float(_) => self.choices.pick(&[Add, Sub, Mul]),
            Type::Int(int) if int.is_signed() || *ty.lane() == Type::BOOL => Xor,
            _ => self.choices.pick(&REVERSIBLE),
        };
        let (op, value) =
            (Some(op).filter(|_| !self.choices.one_in(4)), self.at_depth(2, |b| b.operand_of(&ty)));
        self.effect(assign(op, target, value))
    }
}

pub fn read(b: &mut Builder) -> Option<Expr> {
    Some(b.read_wanted())
}
