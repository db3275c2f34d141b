//! Ways to name a variable or a part of one, with indices that are known only at run time.

use std::ops::Range;

use warpsmith_kernel::{BinaryOp, Expr, ExprKind, Int, Space, Type};

use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{binary, cast, index, int, node, plus, wrapped_into};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// To take its address, which a bit-field, a lane or a union's member does not have.
    Point,
    PointToWrite,
}

impl Use {
    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::PointToWrite)
    }

    fn points(self) -> bool {
        matches!(self, Self::Point | Self::PointToWrite)
    }
}

pub fn is_int(ty: &Type) -> bool {
    matches!(ty, Type::Int(_))
}

impl Builder<'_, '_> {
    /// A place whose type is `wanted`, in any variable.
    pub fn place(&mut self, purpose: Use, wanted: &impl Fn(&Type) -> bool) -> Option<Expr> {
        let variable = self.pick_variable(purpose, |_, _| true, wanted)?;
        Some(self.place_in(variable, purpose, wanted))
    }

    /// A place to write that is no plain local, so that a store to it stays a store.
    pub fn place_in_memory(&mut self, wanted: &impl Fn(&Type) -> bool) -> Option<Expr> {
        let is_in_memory =
            |each: &Variable| each.ty.has_parts() || !matches!(each.root, Root::Local(_));
        let variable = self.pick_variable(Use::Write, |_, each| is_in_memory(each), wanted)?;
        Some(self.place_in(variable, Use::Write, wanted))
    }

    /// The number of a variable that is `eligible` and holds a `wanted` type.
    pub fn pick_variable(
        &mut self,
        purpose: Use,
        eligible: impl Fn(usize, &Variable) -> bool,
        wanted: &impl Fn(&Type) -> bool,
    ) -> Option<usize> {
        let weight = |(number, variable): (usize, &Variable)| match purpose.writes() {
            _ if !eligible(number, variable) || (purpose.points() && variable.is_qualified) => 0,
            _ if !self.holds(&variable.ty, purpose, wanted) => 0,
            true => u32::from(variable.is_writable),
            false if variable.is_unread => 4,
            false => 1 + u32::from(variable.counts.is_some()),
        };
        let weights: Vec<u32> = self.scope.variables.iter().enumerate().map(weight).collect();
        self.choices.weighted(&weights)
    }

    /// A place whose type is `wanted`, in the variable with that number.
    pub fn place_in(
        &mut self,
        variable: usize,
        purpose: Use,
        wanted: &impl Fn(&Type) -> bool,
    ) -> Expr {
        self.scope.variables[variable].is_unread = purpose.writes();
        self.scope.variables[variable].is_addressed |= purpose.points();
        let mut place = self.object(&self.scope.variables[variable].clone());
        while !wanted(&place.ty) {
            place = match place.ty {
                Type::Array(_, length) => index(place, self.index_in(0..length.into())),
                Type::Vector(ref vector) => {
                    let at = self.index_in(0..vector.lanes.into());
                    index(place, at)
                }
                Type::Struct(id) => {
                    let fields = self.program[id].fields.iter();
                    let weights: Vec<u32> =
                        fields.map(|field| self.holds(&field.ty, purpose, wanted).into()).collect();
                    let field = self.choices.weighted(&weights).expect("the struct holds the type");
                    self.node(ExprKind::Member(place.into(), id, field))
                }
                _ => unreachable!("the variable holds the type"),
            };
        }
        place
    }

    /// The whole object behind a variable.
    pub fn object(&mut self, variable: &Variable) -> Expr {
        match &variable.root {
            Root::Local(id) => self.node(ExprKind::Local(*id)),
            Root::Global(id) => self.node(ExprKind::Global(*id)),
            Root::GlobalRow(id) => {
                let is_shared = self.program[*id].space == Space::Shared;
                let thread = if is_shared { self.thread_in_block() } else { self.thread_in_grid() };
                index(self.node(ExprKind::Global(*id)), thread)
            }
            Root::BufferRow(id) => index(self.node(ExprKind::Local(*id)), self.thread_in_grid()),
            Root::Pointer(id, Range { start: 0, end: 1 }) => {
                node(ExprKind::Deref(self.node(ExprKind::Local(*id)).into()))
            }
            Root::Pointer(id, range) => {
                let (pointer, at) = (self.node(ExprKind::Local(*id)), self.index_in(range.clone()));
                // A view of a thread's row has the bounds of all the rows, so no run would show
                // an index that strays into another thread's.
                let is_view = pointer.ty.as_pointer().is_some_and(|pointee| pointee.view.is_some());
                let may_stray = is_view && at.int_constant().is_none();
                let at = if may_stray { wrapped_into(at, range) } else { at };
                self.sites.pointer_index(pointer, at, range.clone())
            }
        }
    }

    /// An index that lies in `range`, at least for the values at hand.
    pub fn index_in(&mut self, range: Range<i64>) -> Expr {
        let length = (range.end - range.start) as u32;
        let computed = match self.choices.below(8) {
            _ if length == 1 => None,
            0 | 1 => None,
            2..=4 => self.counter_in(&range),
            _ => self.value_in(&range),
        };
        computed.unwrap_or_else(|| int(range.start + i64::from(self.choices.below(length))))
    }

    /// A loop counter, shifted or reversed to lie in `range`.
    fn counter_in(&mut self, range: &Range<i64>) -> Option<Expr> {
        let counters: Vec<u32> =
            self.scope.variables.iter().map(|each| each.counts.is_some().into()).collect();
        let variable = self.scope.variables[self.choices.weighted(&counters)?].clone();
        let (counter, counts) = (self.object(&variable), variable.counts?);
        let Ok(slack) = u32::try_from((range.end - range.start) - (counts.end - counts.start))
        else {
            return Some(wrapped_into(counter, range));
        };
        let first = range.start + i64::from(self.choices.below(slack + 1));
        let counter = if first < 0 { cast(Int::Int, counter) } else { counter };
        Some(match self.choices.one_in(4) {
            false => plus(counter, first - counts.start),
            true => binary(BinaryOp::Sub, int(first + counts.end - 1), counter),
        })
    }

    /// A computed index. If its values lie close enough, it is only moved, and not wrapped.
    fn value_in(&mut self, range: &Range<i64>) -> Option<Expr> {
        let mut value = match self.depth {
            0 => self.scalar_variable()?,
            _ => self.operand(),
        };
        if range.end - range.start >= 256 && !self.choices.one_in(4) {
            let offset = if self.choices.one_in(2) { self.choices.below(255) } else { 127 };
            value = cast(
                self.choices.pick(&[Int::SChar, Int::UChar]),
                plus(value, i64::from(offset) - 127),
            );
        }
        let (value, values) = self.range_of(value)?;
        let (least, most) = values.into_inner();
        let shift =
            (i128::from(range.start) - least).max(0) + (i128::from(range.end) - 1 - most).min(0);
        let fits = most - least < i128::from(range.end - range.start) && shift.abs() < 1 << 30;
        let stays_signed = range.start >= 0 || value.int().promoted().is_signed();
        Some(if fits && stays_signed {
            plus(value, shift as i64)
        } else {
            wrapped_into(value, range)
        })
    }

    /// A read that needs no index of its own, so that indices do not nest without end.
    fn scalar_variable(&mut self) -> Option<Expr> {
        let is_plain = |_, each: &Variable| is_int(&each.ty) && matches!(each.root, Root::Local(_));
        let variable = self.pick_variable(Use::Read, is_plain, &is_int)?;
        Some(self.place_in(variable, Use::Read, &is_int))
    }

    fn holds(&self, ty: &Type, purpose: Use, wanted: &impl Fn(&Type) -> bool) -> bool {
        match ty {
            _ if wanted(ty) => !(purpose.points() && ty.is_bit_field()),
            Type::Array(element, _) => self.holds(element, purpose, wanted),
            Type::Vector(vector) if vector.is_of_bools() => {
                purpose == Use::Read && wanted(&vector.lane)
            }
            Type::Vector(vector) => !purpose.points() && wanted(&vector.lane),
            Type::Struct(id) => {
                let definition = &self.program[*id];
                !(purpose.points() && (definition.form.is_union || definition.form.is_packed))
                    && definition.fields.iter().any(|field| self.holds(&field.ty, purpose, wanted))
            }
            _ => false,
        }
    }
}
