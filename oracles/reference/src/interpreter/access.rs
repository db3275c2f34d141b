//! Finds the place that an expression names, and reaches the bytes there.

use std::ops::Range;
use std::rc::Rc;

use warpsmith_kernel::{Expr, ExprKind, Int, LocalId, Pos, Type};

use super::{Culprits, Interpreter, Value};
use crate::lanes::Lanes;
use crate::memory::{Conflict, Moment, Object, Place, Use, Word};
use crate::{Access, Fault, Reason, Thread};

impl Interpreter<'_> {
    /// What is only a value gets a temporary, which lives until the current scope ends.
    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        let place = self.step(|this| match &expr.kind {
            ExprKind::Local(id) => {
                Place::start_of(Object::Private(this.machine.frame().slots[id.index()]))
            }
            ExprKind::Global(id) => Place::start_of(this.global(*id)),
            ExprKind::Member(base, id, field) => {
                let (whole, definition) = (this.place(base), &this.program[*id]);
                let place = whole.advanced(definition.fields[*field].offset);
                match expr.ty.is_bit_field() {
                    true => place.within(&whole, definition.run_of_bit_fields(*field)),
                    false => place,
                }
            }
            ExprKind::Index(base, index) => this.element(base, index, expr),
            ExprKind::Deref(pointer) => {
                let pointers = this.scalar(pointer);
                this.dereference(&pointers, &pointer.ty, expr.pos)
            }
            _ => {
                let temporary = this.allocate(&expr.ty, None);
                this.initialize(&temporary, expr);
                temporary
            }
        });
        place.unwrap_or_else(|| Place::start_of(Object::Private(0)))
    }

    /// Each dimension has bounds of its own: `a[0][5]` is outside an `int a[2][5]`.
    fn element(&mut self, base: &Expr, index: &Expr, element: &Expr) -> Place {
        let length = match &base.ty {
            Type::Array(_, length) => *length,
            Type::Vector(vector) => vector.lanes,
            _ => return self.pointee_at(base, index, element),
        };
        let (start, indices) = (self.place(base), self.scalar(index));
        let place = self.element_of(&start, (index.int(), &indices), 0..length.into(), element);
        match &base.ty {
            // Compilers reach a lane by reading, and perhaps writing, the whole vector.
            Type::Vector(vector) => place.within(&start, 0..vector.size()),
            _ => place,
        }
    }

    /// The elements at `indices` from `start`, where those in `bounds` exist.
    pub(super) fn element_of(
        &mut self,
        start: &Place,
        (ty, indices): (Int, &Lanes),
        bounds: Range<i64>,
        element: &Expr,
    ) -> Place {
        self.check_bounds((ty, indices), bounds, element.pos);
        let size = i64::from(self.program.size_of(&element.ty) as i32);
        let offsets = start
            .offsets
            .zip(indices, |start, index| start.wrapping_add_signed(i64::from(index as i32) * size));
        Place::new(start.objects.clone(), offsets)
    }

    pub(super) fn check_bounds(
        &mut self,
        (ty, indices): (Int, &Lanes),
        bounds: Range<i64>,
        pos: Pos,
    ) {
        // An unsigned index is never negative, however large it is.
        let least = if ty.is_signed() { bounds.start } else { 0 };
        let outside = indices.offenders(&((bounds.end - least) as u64).into(), |index, count| {
            index.wrapping_sub(least as u64) >= count
        });
        self.machine.violate(outside, pos, |lane| Fault::OutOfBounds {
            index: ty.number(indices.get(lane)) - i128::from(bounds.start),
            length: (bounds.end - bounds.start) as u32,
        });
    }

    pub(super) fn initialize(&mut self, place: &Place, init: &Expr) {
        let program = self.program;
        let (ExprKind::Aggregate(ty, parts), true) = (&init.kind, init.ty.is_aggregate()) else {
            let value = self.value(init);
            return self.store(place, &init.ty, &value, init.pos);
        };
        for index in 0.. {
            let Some((part_ty, offset)) = program.part(ty, index) else { break };
            self.step(|this| match parts.get(index) {
                Some(part) => this.initialize(&place.advanced(offset), part),
                None => program.for_each_scalar(part_ty, offset, &mut |scalar, offset| {
                    this.store(&place.advanced(offset), scalar, &Value::nothing(), init.pos);
                }),
            });
        }
    }

    /// Reads a scalar variable, if there is nothing to check. Most reads are of this kind.
    #[inline]
    pub(super) fn plain_variable(&mut self, id: LocalId, ty: &Type) -> Option<Lanes> {
        let slot = self.machine.frame().slots[id.index()];
        let is_checked = self.machine.footprints.is_watching() || *ty == Type::BOOL;
        self.machine.state.memory.privates[slot as usize]
            .whole_scalar()
            .filter(|_| !is_checked)
            .cloned()
    }

    /// The `size` bytes at `place`, and whether they are a scalar variable's, already extended.
    pub(super) fn read(&self, place: &Place, size: u32) -> (Word, bool) {
        let (memory, width) = (&self.machine.state.memory, self.machine.width);
        let (mut merged, mut is_extended) = (None, true);
        place.objects.for_each_group(&self.machine.state.active, |object, lanes| {
            let word = match Object::decode(object) {
                Object::Common(index) => {
                    is_extended = false;
                    memory.commons[index as usize].read(&place.offsets, lanes, width)
                }
                Object::Private(index) => {
                    let variable = &memory.privates[index as usize];
                    is_extended &= variable.is_scalar;
                    variable.read(&place.offsets, size, lanes, width)
                }
            };
            match &mut merged {
                None => merged = Some(word),
                Some(merged) => merged.blend(&word, lanes, width),
            }
        });
        (merged.unwrap_or_else(Word::undefined), is_extended)
    }

    pub(super) fn write(&mut self, place: &Place, size: u32, word: &Word) {
        place.objects.for_each_group(&self.active(), |object, lanes| {
            let (memory, width) = (&mut self.machine.state.memory, self.machine.width);
            match Object::decode(object) {
                Object::Common(index) => {
                    let object = Rc::make_mut(&mut memory.commons[index as usize]);
                    object.write(&place.offsets, size, word, lanes);
                }
                Object::Private(index) => {
                    let variable = Rc::make_mut(&mut memory.privates[index as usize]);
                    variable.write(&place.offsets, size, word, lanes, width);
                }
            }
        });
    }

    /// In another thread, a local's address would name that thread's own variable.
    pub(super) fn refuse_published_locals(&mut self, place: &Place, ty: &Type) {
        place.objects.for_each_group(&self.active(), |object, lanes| {
            let Object::Common(_) = Object::decode(object) else { return };
            self.program.for_each_scalar(ty, 0, &mut |scalar, offset| {
                if scalar.as_pointer().is_some()
                    && self.any_is_private(&self.read(&place.advanced(offset), 8).0.bits, lanes)
                {
                    self.machine.give_up(Reason::NotModelled("publishing a local's address"));
                }
            });
        });
    }

    /// Records an access, for the checks on races and on the order of evaluation.
    pub(super) fn touch(&mut self, place: &Place, size: u32, how: Use, pos: Pos) {
        let is_write = how != Use::Read;
        let (offsets, size) = place.location().unwrap_or((&place.offsets, size));
        place.objects.for_each_group(&self.active(), |object, lanes| {
            let object = Object::decode(object);
            self.note_footprint(object, offsets, size, lanes, is_write, pos);
            let (Object::Common(index), machine) = (object, &mut *self.machine) else { return };
            let common = &mut machine.state.memory.commons[index as usize];
            if common.ownership.is_none() || common.is_shared_out || !machine.checks_races {
                return;
            }
            let ownership = Rc::make_mut(common).ownership.as_mut().expect("seen just above");
            let mut culprits = Culprits::default();
            lanes.iter().for_each(|lane| {
                let thread = Thread { block: machine.block, index: lane as u32 };
                let now =
                    Moment { access: Access { thread, pos, is_write }, phase: machine.state.phase };
                culprits.extend(
                    lane,
                    ownership.touch(offsets.get(lane), size, how, now).map(
                        |conflict| match conflict {
                            Conflict::Order => Fault::Unspecified("the order of atomic operations"),
                            Conflict::Race(_) if machine.has_fences => {
                                Fault::Unspecified("an order that rests on `__syncwarp` or a fence")
                            }
                            Conflict::Race(other) => Fault::DataRace { other },
                        },
                    ),
                );
            });
            culprits.stop(machine, pos);
        });
    }
}
