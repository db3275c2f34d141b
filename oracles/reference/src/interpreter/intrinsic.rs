//! The built-in functions that concern one thread, or memory.

use warpsmith_kernel::{
    Atomic, BinaryOp, Expr, Fold, Int, Intrinsic, Operation, Pos, Pure, Type, arith,
};

use super::pointer::pointee;
use super::{Interpreter, Value};
use crate::Fault;
use crate::lanes::{Lanes, Mask};
use crate::memory::{Object, Place, Use, Word};

impl Interpreter<'_> {
    /// `is_used` says whether anything looks at the result.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        call: &Expr,
        is_used: bool,
    ) -> Value {
        let (values, pos) = (self.unordered_values(arguments), call.pos);
        let part =
            |argument: usize, part| values.get(argument).map_or(0.into(), |value| value.part(part));
        let [a, b, c, d] = [0, 1, 2, 3].map(|argument| part(argument, 0));
        let ty = |argument: usize| &arguments[argument].ty;
        let lanes = || 0..values[0].parts().len();
        Value::Scalar(match intrinsic.operation {
            _ if self.active().is_empty() => return Value::nothing(),
            Operation::Pure(pure) => {
                self.pure(intrinsic, pure, [ty(0), &call.ty], [&a, &b, &c], pos)
            }
            Operation::Elementwise(pure) => {
                let lane = |lane| {
                    let arguments = [&part(0, lane), &part(1, lane), &c];
                    self.pure(intrinsic, pure, [call.ty.lane(); 2], arguments, pos)
                };
                return Value::Parts(lanes().map(lane).collect());
            }
            Operation::ReduceLanes(fold) => lanes().skip(1).fold(a, |sum, lane| {
                sum.zip(&part(0, lane), |sum, next| arith::fold(fold, call.int(), sum, next))
            }),
            Operation::PickLanes => {
                let both = [values[0].parts(), values[1].parts()].concat();
                let pick = |index: &Expr| {
                    both[index.int_constant().expect("the typer saw to it") as usize].clone()
                };
                return Value::Parts(arguments[2..].iter().map(pick).collect());
            }
            Operation::Overflow(op) => self.overflow(
                op,
                [(arguments[0].int(), &a), (arguments[1].int(), &b)],
                (ty(2), &c),
                pos,
            ),
            Operation::Copy { may_overlap } => {
                self.each_length(&c, |this, length| {
                    this.copy([(ty(0), &a), (ty(1), &b)], length, may_overlap, pos)
                });
                return Value::nothing();
            }
            Operation::Fill => {
                self.each_length(&c, |this, length| this.fill((ty(0), &a), &b, length, pos));
                return Value::nothing();
            }
            Operation::LoadReadOnly => return self.load_read_only((ty(0), &a), &call.ty, pos),
            Operation::Atomic(atomic) => {
                let place = self.dereference(&a, ty(0), pos);
                self.atomic(atomic, &place, &call.ty, [&b, &c], is_used, pos)
            }
            // With no argument, the condition reads as false.
            Operation::Assume | Operation::Unreachable => {
                self.machine
                    .violate(a.offenders(&a, |holds, _| holds == 0), pos, |_| Fault::Unreachable);
                return Value::nothing();
            }
            operation => {
                let width = if values.len() == 4 { d } else { 32.into() };
                self.cooperate(operation, &call.ty, [&a, &b, &c, &width], pos)
            }
        })
    }

    fn pure(
        &mut self,
        intrinsic: Intrinsic,
        pure: Pure,
        [ty, returns]: [&Type; 2],
        arguments: [&Lanes; 3],
        pos: Pos,
    ) -> Lanes {
        self.each_tuple(pos, arguments, |_, arguments @ [first, ..]| {
            arith::call(pure, ty, returns, arguments).map_err(|trouble| match (pure, ty.as_int()) {
                (Pure::Convert(_), _) => Fault::of_conversion(ty, returns, first),
                (_, int) => {
                    let argument = int.map_or(0, |int| int.number(first));
                    Fault::of(trouble, Fault::BadArgument { function: intrinsic.name(), argument })
                }
            })
        })
    }

    fn overflow(
        &mut self,
        op: BinaryOp,
        [(a_ty, a), (b_ty, b)]: [(Int, &Lanes); 2],
        (pointer, pointers): (&Type, &Lanes),
        pos: Pos,
    ) -> Lanes {
        let ty = &pointee(pointer).ty;
        let int = ty.as_int().expect("it is to an integer");
        let compute = |a, b| arith::overflowing(op, int, a_ty.number(a), b_ty.number(b));
        let place = self.dereference(pointers, pointer, pos);
        self.store(&place, ty, &Value::Scalar(a.zip(b, |a, b| compute(a, b).0)), pos);
        a.zip(b, |a, b| compute(a, b).1.into())
    }

    /// Runs `visit` for each length, with the threads that have it.
    fn each_length(&mut self, lengths: &Lanes, mut visit: impl FnMut(&mut Self, u32)) {
        let everyone = self.active();
        lengths.for_each_group(&everyone, |length, &lanes| {
            self.machine.resume(lanes);
            visit(self, length.min(i32::MAX as u64) as u32);
        });
        self.machine.resume(everyone);
    }

    fn copy(&mut self, pointers: [(&Type, &Lanes); 2], length: u32, may_overlap: bool, pos: Pos) {
        let [to, from] = pointers.map(|(ty, pointers)| self.reach(pointers, ty, length, pos));
        if !may_overlap {
            let size = u64::from(length);
            let overlaps = to.offsets.offenders(&from.offsets, |a, b| a.abs_diff(b) < size);
            let same = to.objects.offenders(&from.objects, |a, b| a == b);
            let both = overlaps.zip(same).map(|(overlaps, same)| Box::new(*overlaps & *same));
            self.machine.violate(both, pos, |_| Fault::OverlappingCopy);
        }
        self.touch(&from, length, Use::Read, pos);
        let words = self.read_words(&from, length);
        self.touch(&to, length, Use::Write, pos);
        self.write_words(&to, length, &words);
    }

    fn fill(&mut self, (ty, pointers): (&Type, &Lanes), bytes: &Lanes, length: u32, pos: Pos) {
        let to = self.reach(pointers, ty, length, pos);
        self.touch(&to, length, Use::Write, pos);
        if !self.active().is_empty() {
            let word = Word::defined(bytes.map(|byte| u64::from_le_bytes([byte as u8; 8])));
            self.write_words(&to, length, &vec![word; length.div_ceil(8) as usize]);
        }
    }

    fn load_read_only(
        &mut self,
        (pointer, pointers): (&Type, &Lanes),
        ty: &Type,
        pos: Pos,
    ) -> Value {
        let place = self.dereference(pointers, pointer, pos);
        self.each_tuple(pos, [&place.objects], |machine, [object]| match Object::decode(object) {
            Object::Common(index)
                if machine.state.memory.commons[index as usize].is_read_only_global() =>
            {
                Ok(0)
            }
            _ => Err(Fault::Unspecified("`__ldg` of anything but global memory that is `const`")),
        });
        self.load(&place, ty, pos)
    }

    fn atomic(
        &mut self,
        atomic: Atomic,
        place: &Place,
        ty: &Type,
        [b, c]: [&Lanes; 2],
        is_used: bool,
        pos: Pos,
    ) -> Lanes {
        self.each_tuple(pos, [&place.objects], |_, [object]| match Object::decode(object) {
            Object::Common(_) => Ok(0),
            Object::Private(_) => Err(Fault::AtomicOnLocal),
        });
        let commutes = match (atomic, ty.as_int()) {
            (Atomic::Fold(fold), Some(int)) if !is_used => Some((fold, int)),
            (Atomic::Sub, Some(int)) if !is_used => Some((Fold::Add, int)),
            _ => None,
        };
        self.touch(place, self.program.size_of(ty), Use::Atomic(commutes), pos);
        let (everyone, mut olds) = (self.active(), Lanes::from(0));
        // Threads that have different addresses can go together.
        let addresses = place.objects.zip(&place.offsets, |object, offset| object << 32 | offset);
        let mut waiting = everyone;
        while !waiting.is_empty() {
            let mut seen = rustc_hash::FxHashSet::default();
            let round: Mask =
                waiting.iter().filter(|&lane| seen.insert(addresses.get(lane))).collect();
            waiting -= round;
            self.machine.resume(round);
            let old = self.load_scalar(place, ty, pos);
            let new = self.each_tuple(pos, [&old, b, c], |_, values| combine(atomic, ty, values));
            self.store_scalar(place, ty, new);
            olds.blend(&old, &round, self.machine.width);
        }
        self.machine.resume(everyone);
        olds
    }
}

/// What an atomic operation leaves in memory.
fn combine(atomic: Atomic, ty: &Type, [old, b, c]: [u64; 3]) -> Result<u64, Fault> {
    Ok(match (atomic, ty) {
        (_, &Type::Float(float)) => {
            let sum = arith::float::binary(BinaryOp::Add, float, old, b);
            if [old, b, sum].into_iter().any(|bits| float.is_subnormal(bits)) {
                return Err(Fault::Unspecified("whether an atomic sum keeps a subnormal number"));
            }
            sum
        }
        (Atomic::Fold(fold), &Type::Int(int)) => arith::fold(fold, int, old, b),
        (Atomic::Sub, _) => old.wrapping_sub(b),
        (Atomic::Increment, _) => {
            if old >= b {
                0
            } else {
                old + 1
            }
        }
        (Atomic::Decrement, _) => {
            if old == 0 || old > b {
                b
            } else {
                old - 1
            }
        }
        (Atomic::CompareAndSwap, _) => {
            if old == b {
                c
            } else {
                old
            }
        }
        _ => b,
    })
}
