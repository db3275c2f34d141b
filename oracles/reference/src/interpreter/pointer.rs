//! Making, moving, comparing and following pointers.

use std::rc::Rc;

use warpsmith_kernel::{BinaryOp, Expr, ExprKind, Int, Pointee, Pos, Type, arith};

use super::{Interpreter, Machine};
use crate::Fault;
use crate::lanes::{Lanes, Mask};
use crate::memory::{Object, Place, Pointer};

impl Interpreter<'_> {
    /// `&object`. An element's address is pointer arithmetic, so it may be one past the end.
    pub(super) fn address_of(&mut self, object: &Expr) -> Lanes {
        match &object.kind {
            ExprKind::Deref(pointer) => self.scalar(pointer),
            ExprKind::Index(base, index) => {
                let start =
                    if base.ty.is_aggregate() { self.pointer_to(base) } else { self.scalar(base) };
                let (indices, size) = (self.scalar(index), self.program.size_of(&object.ty));
                self.advance(&start, (index.int(), &indices), size.into(), object.pos)
            }
            _ => self.pointer_to(object),
        }
    }

    /// `pointer[index]`. A pointer that all threads share is checked once, and then indexed as an
    /// array is.
    pub(super) fn pointee_at(&mut self, pointer: &Expr, index: &Expr, element: &Expr) -> Place {
        let (pointers, indices) = (self.scalar(pointer), self.scalar(index));
        let (size, align) =
            (self.program.size_of(&element.ty), self.program.align_behind(pointee(&pointer.ty)));
        let shared = pointers
            .common(&self.machine.state.active)
            .and_then(|packed| self.machine.unpack(packed).ok());
        let Some(shared) =
            shared.filter(|&shared| size % align == 0 && self.machine.is_aligned(shared, align))
        else {
            let moved = self.advance(&pointers, (index.int(), &indices), size.into(), element.pos);
            return self.dereference(&moved, &pointer.ty, element.pos);
        };
        let start = Place::start_of(shared.region.object).advanced(shared.address());
        let (before, after) = (shared.offset / size, (shared.region.size - shared.offset) / size);
        self.element_of(&start, (index.int(), &indices), -i64::from(before)..after.into(), element)
    }

    /// A pointer to the start of `object` that may move over all of it and no further.
    pub(super) fn pointer_to(&mut self, object: &Expr) -> Lanes {
        let Place { objects, offsets, .. } = self.place(object);
        if !object.ty.is_aggregate() {
            objects.for_each_group(&self.active(), |object, _| {
                if let Object::Private(index) = Object::decode(object) {
                    Rc::make_mut(&mut self.machine.state.memory.privates[index as usize])
                        .is_scalar = false;
                }
            });
        }
        let (size, active, machine) =
            (self.program.size_of(&object.ty), self.active(), &mut *self.machine);
        let mut pointer = |lane| {
            let (object, start) = (Object::decode(objects.get(lane)), offsets.get(lane) as u32);
            machine.regions.pointer_to(machine.state.memory.region(object, start, size))
        };
        match (objects.common(&active), offsets.common(&active)) {
            (Some(_), Some(_)) => active.first().map_or(0, pointer).into(),
            _ => Lanes::from_fn(machine.width, &active, &mut pointer),
        }
    }

    /// `pointers + counts` or `pointers - counts`.
    pub(super) fn move_pointers(
        &mut self,
        op: BinaryOp,
        (ty, pointers): (&Type, &Lanes),
        counts: (Int, &Lanes),
        pos: Pos,
    ) -> Lanes {
        let size = i64::from(self.pointee_size(ty));
        self.advance(pointers, counts, if op == BinaryOp::Sub { -size } else { size }, pos)
    }

    fn advance(
        &mut self,
        pointers: &Lanes,
        (ty, counts): (Int, &Lanes),
        stride: i64,
        pos: Pos,
    ) -> Lanes {
        self.each_tuple(pos, [pointers, counts], |machine, [packed, count]| {
            if packed == 0 && count == 0 {
                return Ok(0);
            }
            let Pointer { region, offset } = machine.unpack(packed)?;
            let moved = i128::from(offset) + ty.number(count) * i128::from(stride);
            if !(0..=region.size.into()).contains(&moved) {
                let length = region.size / stride.unsigned_abs() as u32;
                return Err(Fault::OutOfBounds { index: moved / i128::from(stride.abs()), length });
            }
            Ok(packed - u64::from(offset) + moved as u64)
        })
    }

    /// Follows pointers of type `ty`.
    pub(super) fn dereference(&mut self, pointers: &Lanes, ty: &Type, pos: Pos) -> Place {
        self.reach(pointers, ty, self.pointee_size(ty), pos)
    }

    /// The `length` bytes behind pointers of type `ty`.
    pub(super) fn reach(&mut self, pointers: &Lanes, ty: &Type, length: u32, pos: Pos) -> Place {
        let (size, align) = (self.pointee_size(ty), self.program.align_behind(pointee(ty)));
        let both = self.each_tuple(pos, [pointers], |machine, [packed]| {
            let pointer = machine.unpack(packed)?;
            if pointer.offset + length > pointer.region.size {
                let index = ((pointer.offset + length - 1) / size).into();
                return Err(Fault::OutOfBounds { index, length: pointer.region.size / size });
            }
            if !machine.is_aligned(pointer, align) {
                return Err(Fault::Misaligned { align });
            }
            Ok(pointer.region.object.encode() << 32 | u64::from(pointer.address()))
        });
        Place::new(both.map(|both| both >> 32), both.map(|both| both & 0xffff_ffff))
    }

    /// Compares or subtracts two pointers of type `ty`.
    pub(super) fn relate_pointers(
        &mut self,
        op: BinaryOp,
        ty: &Type,
        pair: [&Lanes; 2],
        pos: Pos,
    ) -> Lanes {
        let size = i64::from(self.pointee_size(ty));
        let compare = |a: u64, b: u64| Ok(arith::binary(op, Int::ULong, a, b).value);
        self.each_tuple(pos, pair, |machine, [a, b]| {
            if a == 0 || b == 0 {
                (a | b != 0).then(|| machine.unpack(a | b)).transpose()?;
                return if op.is_equality() || a == b {
                    compare(a, b)
                } else {
                    Err(Fault::UnrelatedPointers)
                };
            }
            let (a, b) = (machine.unpack(a)?, machine.unpack(b)?);
            // What lies just past one object may or may not be the start of another: [expr.eq]/2.
            let may_touch = |end: Pointer, start: Pointer| {
                end.address() == machine.state.memory.size_of(end.region.object)
                    && start.address() == 0
            };
            match op {
                BinaryOp::Sub
                    if a.region == b.region && a.offset.abs_diff(b.offset) % size as u32 == 0 =>
                {
                    Ok(((i64::from(a.offset) - i64::from(b.offset)) / size) as u64)
                }
                BinaryOp::Sub => Err(Fault::UnrelatedPointers),
                _ if a.region.object == b.region.object => {
                    compare(a.address().into(), b.address().into())
                }
                _ if op.is_equality() && !may_touch(a, b) && !may_touch(b, a) => compare(0, 1),
                _ => Err(Fault::UnrelatedPointers),
            }
        })
    }

    /// Whether any of `lanes` could be a pointer to a local.
    pub(super) fn any_is_private(&self, values: &Lanes, lanes: &Mask) -> bool {
        let mut pointers =
            lanes.iter().filter_map(|lane| self.machine.regions.get(values.get(lane)));
        pointers.any(|pointer| matches!(pointer.region.object, Object::Private(_)))
    }

    fn pointee_size(&self, ty: &Type) -> u32 {
        self.program.size_of(&pointee(ty).ty)
    }
}

pub(super) fn pointee(pointer: &Type) -> &Pointee {
    pointer.as_pointer().expect("the typer allows only a pointer here")
}

impl Machine {
    /// Whether it must be, wherever the compiler puts the object.
    #[inline]
    fn is_aligned(&self, pointer: Pointer, align: u32) -> bool {
        (pointer.address() | self.state.memory.align_of(pointer.region.object)) & (align - 1) == 0
    }

    #[inline]
    fn unpack(&self, packed: u64) -> Result<Pointer, Fault> {
        let pointer = self.regions.get(packed).ok_or(Fault::NullPointer)?;
        if self.state.memory.is_alive(pointer.region) {
            Ok(pointer)
        } else {
            Err(Fault::DanglingPointer)
        }
    }
}
