//! Finds results that depend on the order of evaluation.
//!
//! Where C++ fixes no order between operands, we evaluate them from left to right, record what
//! each one touches, calls included, and refuse if one writes a byte that another uses.

use warpsmith_kernel::{Expr, Pos};

use super::{Interpreter, Value};
use crate::lanes::{Lanes, Mask, Offenders};
use crate::memory::Object;
use crate::{Fault, Reason};

const MAX_FOOTPRINTS: usize = 1 << 20;

#[derive(Default)]
pub struct Footprints {
    log: Vec<Footprint>,
    /// While operands are watched, how many locals there were before the innermost of them began.
    /// Later ones belong to one operand alone.
    outer_locals: Option<usize>,
}

struct Footprint {
    /// With its serial number.
    object: (Object, u64),
    offsets: Lanes,
    size: u32,
    lanes: Mask,
    is_write: bool,
    pos: Pos,
}

impl Interpreter<'_> {
    pub(super) fn unordered<A, B>(
        &mut self,
        a: &Expr,
        b: &Expr,
        evaluate_a: impl FnOnce(&mut Self, &Expr) -> A,
        evaluate_b: impl FnOnce(&mut Self, &Expr) -> B,
    ) -> (A, B) {
        if !a.has_effects && !b.has_effects {
            return (evaluate_a(self, a), evaluate_b(self, b));
        }
        self.watch(|this, start| {
            let first = evaluate_a(this, a);
            (first, this.apart_from(start, |this| evaluate_b(this, b)))
        })
    }

    pub fn unordered_values<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr, IntoIter: Clone>,
    ) -> Vec<Value> {
        let exprs = exprs.into_iter();
        if !exprs.clone().any(|expr| expr.has_effects) {
            return exprs.map(|expr| self.value(expr)).collect();
        }
        self.watch(|this, start| {
            exprs.map(|expr| this.apart_from(start, |this| this.value(expr))).collect()
        })
    }

    #[inline]
    pub(super) fn note_footprint(
        &mut self,
        object: Object,
        offsets: &Lanes,
        size: u32,
        &lanes: &Mask,
        is_write: bool,
        pos: Pos,
    ) {
        let machine = &mut *self.machine;
        match (machine.footprints.outer_locals, object) {
            (None, _) => {}
            (Some(outer), Object::Private(index)) if index as usize >= outer => {}
            _ if machine.footprints.log.len() == MAX_FOOTPRINTS => {
                machine.give_up(Reason::OutOfSteps)
            }
            _ => {
                let object = (object, machine.state.memory.region(object, 0, 0).serial);
                let offsets = offsets.clone();
                machine.footprints.log.push(Footprint {
                    object,
                    offsets,
                    size,
                    lanes,
                    is_write,
                    pos,
                });
            }
        }
    }

    /// Logs accesses during `evaluate`, which is told where in the log they start.
    fn watch<T>(&mut self, evaluate: impl FnOnce(&mut Self, usize) -> T) -> T {
        let footprints = &mut self.machine.footprints;
        let outer = footprints.outer_locals.replace(self.machine.state.memory.privates.len());
        let start = footprints.log.len();
        let result = evaluate(self, start);
        self.machine.footprints.outer_locals = outer;
        if outer.is_none() {
            self.machine.footprints.log.clear();
        }
        result
    }

    /// Evaluates one operand, and checks it against those logged since `start`.
    fn apart_from<T>(&mut self, start: usize, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let middle = self.machine.footprints.log.len();
        let result = evaluate(self);
        let log = std::mem::take(&mut self.machine.footprints.log);
        let (earlier, later) = (&log[start..middle], &log[middle..]);
        for (writers, users) in [(earlier, later), (later, earlier)] {
            for write in writers.iter().filter(|footprint| footprint.is_write) {
                // Charged, since this is quadratic, but at a discount: most pairs differ at once.
                self.machine.spend(users.len() as u64 / 16);
                if self.active().is_empty() {
                    break;
                }
                for other in users.iter().filter(|other| other.object == write.object) {
                    let fault = |_| Fault::Unsequenced { other: other.pos };
                    self.machine.violate(write.overlap(other), write.pos, fault);
                }
            }
        }
        self.machine.footprints.log = log;
        result
    }
}

impl Footprints {
    pub fn is_watching(&self) -> bool {
        self.outer_locals.is_some()
    }
}

impl Footprint {
    fn overlap(&self, other: &Self) -> Offenders {
        let (size, other_size) = (u64::from(self.size), u64::from(other.size));
        let overlaps = |a: u64, b: u64| b.wrapping_sub(a) < size || a.wrapping_sub(b) < other_size;
        let lanes = self.offsets.offenders(&other.offsets, overlaps)?;
        Some(Box::new(*lanes & self.lanes & other.lanes))
    }
}
