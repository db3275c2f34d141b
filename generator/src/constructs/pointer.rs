//! Pointers to variables and into the middle of arrays, in any kind of memory.

use std::ops::Range;

use warpsmith_kernel::{Block, Expr, ExprKind, Pointee, StmtKind, Type};

use super::place::Use;
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{conditional, plus};

/// What a pointer variable or parameter may be used for.
#[derive(Clone)]
pub struct Reach {
    pub element: Type,
    pub indices: Range<i64>,
    pub is_writable: bool,
}

impl Reach {
    pub fn pointer_type(&self) -> Type {
        Type::pointer(self.element.clone(), !self.is_writable)
    }
}

impl Builder<'_, '_> {
    /// A reach that some variable in scope can give.
    pub fn reach(&mut self, may_write: bool) -> Option<Reach> {
        let purpose =
            if may_write && !self.choices.one_in(3) { Use::PointToWrite } else { Use::Point };
        let has_arrays = self.scope.variables.iter().any(|each| length_behind(each) > 1);
        let least = if has_arrays && !self.choices.one_in(4) { 2 } else { 1 };
        let number =
            self.pick_variable(purpose, |_, each| length_behind(each) >= least, &|_| true)?;
        let variable = &self.scope.variables[number];
        let (mut element, mut length) = (&variable.ty, length_behind(variable));
        while let Type::Array(inner, count) = element {
            (element, length) = (inner, *count);
        }
        let before = if self.choices.one_in(2) {
            self.choices.pick(&[length / 2, 1, length - 1])
        } else {
            0
        };
        let start = -i64::from(before.min(length - 1));
        let indices = start..start + i64::from(length);
        Some(Reach { element: element.clone(), indices, is_writable: purpose == Use::PointToWrite })
    }

    /// A pointer with that reach, if some variable can give it. It may choose between two.
    pub fn pointer(&mut self, reach: &Reach) -> Option<Expr> {
        let first = self.pointer_into_one(reach)?;
        if !self.choices.one_in(2) {
            return Some(first);
        }
        let second = self.pointer_into_one(reach)?;
        Some(if first == second { first } else { conditional(self.condition(), first, second) })
    }

    fn pointer_into_one(&mut self, reach: &Reach) -> Option<Expr> {
        let needed = reach.indices.end - reach.indices.start;
        let wanted = |ty: &Type| match ty {
            Type::Array(element, length) if needed > 1 => {
                **element == reach.element && i64::from(*length) >= needed
            }
            _ => needed == 1 && *ty == reach.element,
        };
        let purpose = if reach.is_writable { Use::PointToWrite } else { Use::Point };
        let Some(number) = self.pick_variable(purpose, |_, _| true, &wanted) else {
            return self.pointer_from_pointer(reach);
        };
        let object = self.place_in(number, purpose, &wanted);
        Some(match needed {
            1 => self.node(ExprKind::AddressOf(object.into())),
            _ => plus(self.decayed(object), -reach.indices.start),
        })
    }

    fn pointer_from_pointer(&self, reach: &Reach) -> Option<Expr> {
        self.scope.variables.iter().rev().find_map(|variable| match &variable.root {
            Root::Pointer(id, indices)
                if variable.ty == reach.element
                    && !variable.is_qualified
                    && variable.is_writable >= reach.is_writable
                    && indices.end - indices.start >= reach.indices.end - reach.indices.start =>
            {
                Some(plus(self.node(ExprKind::Local(*id)), indices.start - reach.indices.start))
            }
            _ => None,
        })
    }
}

pub fn declaration(b: &mut Builder, is_volatile: bool) -> Option<Block> {
    let reach = b.reach(true).filter(|reach| !is_volatile || reach.element.lane().is_number())?;
    let init = b.pointer(&reach)?;
    let Reach { element, indices, is_writable } = reach;
    let pointee = Pointee { ty: element.clone(), is_const: !is_writable, is_volatile, view: None };
    let local = b.new_local(pointee.into(), None);
    let variable = Variable::new(Root::Pointer(local, indices), element, is_writable);
    b.scope.variables.push(Variable { is_qualified: is_volatile, ..variable });
    Some(vec![b.stmt(StmtKind::Declare(local, Some(init)))])
}

/// How many elements a variable's outermost array or pointer has.
fn length_behind(variable: &Variable) -> u32 {
    match (&variable.root, &variable.ty) {
        (Root::Pointer(_, indices), _) => (indices.end - indices.start) as u32,
        (_, Type::Array(_, length)) => *length,
        _ => 1,
    }
}
