//! Objects in memory: finding and initializing them.

use warpsmith_kernel::{self as tree, Expr, ExprKind};

use super::{Builder, layout};
use crate::ir::{Object, Op, Type, Value, Values};

#[derive(Clone, Copy)]
pub struct Place {
    pub base: Value,
    pub offset: i32,
    /// A power of two that is known to divide the address.
    pub align: u32,
    pub is_volatile: bool,
}

impl Place {
    /// The part that starts `offset` bytes into this object.
    pub fn part(self, offset: u32) -> Self {
        Self { offset: self.offset + offset as i32, align: align_at(self.align, offset), ..self }
    }
}

/// What is left of the alignment `align` after any number of steps of `step` bytes.
pub fn align_at(align: u32, step: u32) -> u32 {
    1 << (align | step).trailing_zeros()
}

impl<'a> Builder<'a, '_> {
    /// Where the object that `expr` names is. An aggregate that is a value gets a temporary.
    pub(super) fn place(&mut self, expr: &'a Expr) -> Place {
        match &expr.kind {
            ExprKind::Local(id) => self.locals[id.index()],
            ExprKind::Global(id) => {
                let address = self.body.address(Object::Global(*id));
                self.object_at(address, &expr.ty)
            }
            ExprKind::Deref(pointer) => self.pointee(pointer),
            ExprKind::Member(base, id, field) => {
                self.place(base).part(self.program[*id].fields[*field].offset)
            }
            ExprKind::Index(base, index) => self.element(base, index, &expr.ty),
            ExprKind::Comma(a, b) => {
                self.discard(a);
                self.place(b)
            }
            ExprKind::Assign(_, target, value) => {
                let (from, to) = (self.place(value), self.place(target));
                self.copy(to, from, &expr.ty);
                to
            }
            _ => {
                let temporary = self.temporary(&expr.ty);
                self.initialize(temporary, expr);
                temporary
            }
        }
    }

    pub(super) fn object_at(&self, base: Value, ty: &tree::Type) -> Place {
        Place { base, offset: 0, align: self.program.align_of(ty), is_volatile: false }
    }

    pub(super) fn pointee(&mut self, pointer: &'a Expr) -> Place {
        let pointee = pointer.ty.as_pointer().expect("only pointers are followed");
        let (base, align) = (self.word(pointer), self.program.align_behind(pointee));
        Place { base, offset: 0, align, is_volatile: pointee.is_volatile }
    }

    fn element(&mut self, base: &'a Expr, index: &'a Expr, element: &tree::Type) -> Place {
        let size = self.program.size_of(element);
        let array = match base.ty {
            tree::Type::Array(..) => self.place(base),
            _ => self.pointee(base),
        };
        let number = self.word(index);
        if let (tree::Type::Array(_, length), Some(known)) =
            (&base.ty, self.body.as_constant(number))
            && known < u64::from(*length)
        {
            return array.part(known as u32 * size);
        }
        let bytes = self.scale(number, index.int(), size.into());
        self.moved(array, bytes, size)
    }

    /// The place that lies `bytes` further on, which are a multiple of `step`.
    pub(super) fn moved(&mut self, place: Place, bytes: Value, step: u32) -> Place {
        let base = self.emit(Op::Offset, Type::PTR, &[place.base, bytes]);
        Place { base, align: align_at(place.align, step), ..place }
    }

    pub(super) fn address_of(&mut self, object: &'a Expr) -> Value {
        let place = self.place(object);
        self.pointer_to(place)
    }

    pub(super) fn pointer_to(&mut self, place: Place) -> Value {
        if place.offset == 0 {
            return place.base;
        }
        let offset = self.body.constant(Type::I64, place.offset as u64);
        self.emit(Op::Offset, Type::PTR, &[place.base, offset])
    }

    pub(super) fn slot(&mut self, ty: &tree::Type, align: Option<u32>) -> Place {
        let address = self.body.add_slot(layout(self.program, ty, align));
        self.object_at(address, ty)
    }

    pub(super) fn temporary(&mut self, ty: &tree::Type) -> Place {
        self.slot(ty, None)
    }

    /// Gives a new object at `to` the value of `expr`.
    pub(super) fn initialize(&mut self, to: Place, expr: &'a Expr) {
        match &expr.kind {
            _ if !expr.ty.is_aggregate() => {
                let value = self.value(expr);
                self.write(to, &expr.ty, value);
            }
            ExprKind::Aggregate(ty, parts) => self.initialize_parts(to, ty, parts),
            ExprKind::Call(callee, arguments) => _ = self.call(callee, arguments, Some(to)),
            ExprKind::Conditional(condition, a, b) => {
                self.choose(condition, |builder, holds| {
                    builder.initialize(to, if holds { a } else { b });
                    Values::new()
                });
            }
            _ => {
                let from = self.place(expr);
                self.copy(to, from, &expr.ty);
            }
        }
    }

    fn initialize_parts(&mut self, to: Place, ty: &tree::Type, parts: &'a [Expr]) {
        let program = self.program;
        let places = (0..).map_while(|index| program.part(ty, index));
        for (part, (_, offset)) in parts.iter().zip(places.clone()) {
            self.initialize(to.part(offset), part);
        }
        match ty {
            tree::Type::Array(element, length) => {
                let given = parts.len() as u32;
                let rest = tree::Type::Array(element.clone(), length - given);
                self.clear(to.part(given * program.size_of(element)), &rest);
            }
            _ => places.skip(parts.len()).for_each(|(ty, offset)| self.clear(to.part(offset), ty)),
        }
    }
}
