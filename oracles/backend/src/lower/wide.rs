//! `__int128`, computed on its two halves.

use std::sync::LazyLock;

use warpsmith_kernel::{Program, Pure};

use super::{Builder, Unit};
use crate::ir::{Binary, Compare, FunctionId, Number, Op, Type, Value};

/// The low half, and the high.
type Halves = [Value; 2];

/// One function, under a name that no program can have.
static DIVISION: LazyLock<Program> = LazyLock::new(|| {
    let mut program = warpsmith_kernel::parse(include_str!("divide.cu")).expect("it is valid");
    program.functions[0].name.insert_str(0, "__");
    program
});

impl Unit<'_> {
    /// Follows the program's own functions.
    pub(super) fn add_division(&mut self) {
        self.add_function(&DIVISION, &DIVISION.functions[0]);
    }
}

impl Builder<'_, '_> {
    pub(super) fn widen(&mut self, value: Value, is_signed: bool) -> Halves {
        let low = self.resize(value, is_signed, Type::I64);
        [low, if is_signed { self.sign_of(low) } else { self.body.constant(Type::I64, 0) }]
    }

    pub(super) fn negate_wide(&mut self, a: Halves) -> Halves {
        let zero = self.body.constant(Type::I64, 0);
        self.binary_wide(Binary::Sub, [zero; 2], a)
    }

    /// Any operator but a shift.
    pub(super) fn binary_wide(&mut self, op: Binary, a: Halves, b: Halves) -> Halves {
        match op {
            Binary::Add | Binary::Sub => {
                let [low, high] = self.each_half(op, a, b);
                let (less, more) = if op == Binary::Add { (low, a[0]) } else { (a[0], b[0]) };
                let carries = self.compare(Compare::ULt, less, more);
                let carry = self.resize(carries, false, Type::I64);
                [low, self.binary(op, high, carry)]
            }
            Binary::Mul => {
                let carried = self.math(Pure::MulHigh, Number::U64, &[a[0], b[0]]);
                let crossed = self.each_half(op, a, [b[1], b[0]]);
                let high = crossed.into_iter().fold(carried, |x, y| self.binary(Binary::Add, x, y));
                [self.binary(op, a[0], b[0]), high]
            }
            Binary::UDiv => {
                self.unit.calls_division = true;
                let division = FunctionId(self.program.functions.len() as u32);
                let call = self.emit(Op::Call(division), Type::Void, [a, b].as_flattened());
                self.wide_result(call)
            }
            Binary::SDiv => {
                let signs = [a[1], b[1]].map(|high| self.sign_of(high));
                let (a, b) = (self.negate_if(signs[0], a), self.negate_if(signs[1], b));
                let quotient = self.binary_wide(Binary::UDiv, a, b);
                let sign = self.binary(Binary::Xor, signs[0], signs[1]);
                self.negate_if(sign, quotient)
            }
            Binary::URem | Binary::SRem => {
                let division = if op == Binary::URem { Binary::UDiv } else { Binary::SDiv };
                let quotient = self.binary_wide(division, a, b);
                let taken = self.binary_wide(Binary::Mul, quotient, b);
                self.binary_wide(Binary::Sub, a, taken)
            }
            _ => self.each_half(op, a, b),
        }
    }

    /// Relies on a shift by 64 or more, or by a count that has wrapped, leaving no bits.
    pub(super) fn shift_wide(&mut self, op: Binary, [low, high]: Halves, count: Value) -> Halves {
        let (leading, trailing, within, across) = match op {
            Binary::Shl => (high, low, Binary::Shl, Binary::UShr),
            _ => (low, high, Binary::UShr, Binary::Shl),
        };
        let half = self.body.constant(Type::I32, 64);
        let (short, long) =
            (self.binary(Binary::Sub, half, count), self.binary(Binary::Sub, count, half));
        let (kept, entered) =
            (self.binary(within, leading, count), self.binary(across, trailing, short));
        let (near, far) = (self.binary(Binary::Or, kept, entered), self.binary(op, trailing, long));
        let is_near = self.compare(Compare::ULt, count, half);
        let leading = self.emit(Op::Select, Type::I64, &[is_near, near, far]);
        let trailing = self.binary(op, trailing, count);
        if op == Binary::Shl { [trailing, leading] } else { [leading, trailing] }
    }

    pub(super) fn compare_wide(&mut self, op: Compare, a: Halves, b: Halves) -> Value {
        let (strict, on_lows) = match op {
            Compare::Eq | Compare::Ne => {
                let [low, high] = [0, 1].map(|half| self.compare(op, a[half], b[half]));
                let join = if op == Compare::Eq { Binary::And } else { Binary::Or };
                return self.binary(join, low, high);
            }
            Compare::SLt => (Compare::SLt, Compare::ULt),
            Compare::SLe => (Compare::SLt, Compare::ULe),
            Compare::ULt | Compare::ULe => (Compare::ULt, op),
        };
        let (is_tied, by_lows) =
            (self.compare(Compare::Eq, a[1], b[1]), self.compare(on_lows, a[0], b[0]));
        let (by_highs, in_a_tie) =
            (self.compare(strict, a[1], b[1]), self.binary(Binary::And, is_tied, by_lows));
        self.binary(Binary::Or, by_highs, in_a_tie)
    }

    pub(super) fn wide_result(&mut self, call: Value) -> Halves {
        [0, 1].map(|half| self.emit(Op::Result(half), Type::I64, &[call]))
    }

    fn each_half(&mut self, op: Binary, a: Halves, b: Halves) -> Halves {
        [0, 1].map(|half| self.binary(op, a[half], b[half]))
    }

    /// All ones if `half` is negative, and otherwise zero.
    fn sign_of(&mut self, half: Value) -> Value {
        self.binary_with(Binary::SShr, half, 63u8)
    }

    fn negate_if(&mut self, sign: Value, a: Halves) -> Halves {
        let flipped = self.each_half(Binary::Xor, a, [sign; 2]);
        self.binary_wide(Binary::Sub, flipped, [sign; 2])
    }
}
