//! Conversions and operators, on values that are already computed.

use warpsmith_kernel::{self as tree, BinaryOp, Int, Pure, Rounding, UnaryOp, arith};

use super::{Builder, Scalar, is_signed, word_type};
use crate::ir::{Binary, Compare, Convert, Number, Op, Type, Value};

impl Builder<'_, '_> {
    /// Converts as C++ does. A value for a bit-field is cut to its width only when it is stored.
    pub(super) fn convert(&mut self, value: Scalar, from: &tree::Type, to: &tree::Type) -> Scalar {
        use tree::Type::{Float, Wide};
        let word = value.word();
        Scalar::Word(match (value, from, to) {
            (Scalar::Wide(_), _, Wide(_)) => return value,
            (_, _, Wide(_)) => return Scalar::Wide(self.widen(word, is_signed(from))),
            (Scalar::Wide([low, high]), _, &tree::Type::BOOL) => {
                let ones = self.binary(Binary::Or, low, high);
                self.resize(ones, false, Type::Bool)
            }
            (_, Float(_), &tree::Type::BOOL) => {
                let zero = self.body.constant(word_type(from), 0);
                self.emit(Op::CompareFloats(BinaryOp::Ne), Type::Bool, &[word, zero])
            }
            (_, Float(_), _) | (_, _, Float(_)) if from != to => {
                let (operand, result) = (Number::of(from), Number::of(to));
                let promoted = self.resize(word, is_signed(from), operand.ty());
                let function = Pure::Convert(arith::default_rounding(to));
                let op = Op::Math { function, operand, result };
                let converted = self.emit(op, result.ty(), &[promoted]);
                self.resize(converted, is_signed(to), word_type(to))
            }
            _ => self.resize(word, is_signed(from), word_type(to)),
        })
    }

    /// Converts an integer, or a pointer to `Bool`. `is_signed` describes the source.
    pub(super) fn resize(&mut self, value: Value, is_signed: bool, to: Type) -> Value {
        let from = self.body[value].ty;
        if from == to {
            return value;
        }
        if let Some(bits) = self.body.as_constant(value) {
            let bits = if is_signed { from.signed(bits) as u64 } else { bits };
            return self
                .body
                .constant(to, if to == Type::Bool { (bits != 0).into() } else { bits });
        }
        if to == Type::Bool {
            let word = if from.bits() < 32 { Type::I32 } else { from };
            let (value, zero) = (self.resize(value, is_signed, word), self.body.constant(word, 0));
            return self.compare(Compare::Ne, value, zero);
        }
        let op =
            if to.bits() < from.bits() { Convert::Truncate } else { Convert::extend(is_signed) };
        self.emit(Op::Convert(op), to, &[value])
    }

    pub(super) fn unary(&mut self, op: UnaryOp, value: Scalar, ty: &tree::Type) -> Scalar {
        match (op, value) {
            (UnaryOp::Plus, _) => value,
            (UnaryOp::Neg, Scalar::Word(word)) => self.negate(word, ty).into(),
            (UnaryOp::Neg, Scalar::Wide(halves)) => Scalar::Wide(self.negate_wide(halves)),
            (_, Scalar::Word(word)) => self.binary_with(Binary::Xor, word, u64::MAX).into(),
            (_, Scalar::Wide(halves)) => {
                Scalar::Wide(halves.map(|half| self.binary_with(Binary::Xor, half, u64::MAX)))
            }
        }
    }

    pub(super) fn negate(&mut self, value: Value, ty: &tree::Type) -> Value {
        match (ty.as_float(), self.body.as_constant(value)) {
            (Some(float), _) => self.binary_with(Binary::Xor, value, float.sign_bit()),
            (None, Some(bits)) => self.body.constant(word_type(ty), bits.wrapping_neg()),
            (None, None) => {
                let zero = self.body.constant(word_type(ty), 0);
                self.binary(Binary::Sub, zero, value)
            }
        }
    }

    /// `a op b`, each with its type in the source.
    pub(super) fn operate(
        &mut self,
        op: BinaryOp,
        (left, a_type): (Scalar, &tree::Type),
        (right, b_type): (Scalar, &tree::Type),
    ) -> Scalar {
        let (a, b) = (left.word(), right.word());
        Scalar::Word(match a_type {
            tree::Type::Pointer(pointee) if !op.is_comparison() => {
                let size = i64::from(self.program.size_of(&pointee.ty));
                let Some(index) = b_type.as_int() else { return self.distance(a, b, size).into() };
                let bytes = self.scale(b, index, if op == BinaryOp::Sub { -size } else { size });
                self.emit(Op::Offset, Type::PTR, &[a, bytes])
            }
            tree::Type::Float(_) if op.is_comparison() => {
                self.emit(Op::CompareFloats(op), Type::Bool, &[a, b])
            }
            tree::Type::Float(_) => {
                self.math(Pure::Rounded(op, Rounding::Nearest), Number::of(a_type), &[a, b])
            }
            _ => return self.operate_on_integers(op, is_signed(a_type), left, right),
        })
    }

    /// Pointers are compared here too.
    pub(super) fn operate_on_integers(
        &mut self,
        op: BinaryOp,
        is_signed: bool,
        a: Scalar,
        mut b: Scalar,
    ) -> Scalar {
        if op.is_shift() {
            b = self.resize(b.word(), false, Type::I32).into();
        }
        let (a, b) = if matches!(op, BinaryOp::Gt | BinaryOp::Ge) { (b, a) } else { (a, b) };
        match (integer_operation(op, is_signed), a, b) {
            (Op::Compare(op), Scalar::Wide(a), Scalar::Wide(b)) => {
                self.compare_wide(op, a, b).into()
            }
            (Op::Binary(op), Scalar::Wide(a), Scalar::Wide(b)) => {
                Scalar::Wide(self.binary_wide(op, a, b))
            }
            (Op::Binary(op), Scalar::Wide(a), Scalar::Word(count)) => {
                Scalar::Wide(self.shift_wide(op, a, count))
            }
            (Op::Binary(op), ..) => self.binary(op, a.word(), b.word()).into(),
            (compare, ..) => self.emit(compare, Type::Bool, &[a.word(), b.word()]).into(),
        }
    }

    /// A function whose arguments and result are all one kind of number.
    pub(super) fn math(&mut self, function: Pure, number: Number, args: &[Value]) -> Value {
        self.emit(Op::Math { function, operand: number, result: number }, number.ty(), args)
    }

    /// The number of bytes in `index` elements of `size` bytes.
    pub(super) fn scale(&mut self, index: Value, int: Int, size: i64) -> Value {
        let index = self.resize(index, int.is_signed(), Type::I64);
        match self.body.as_constant(index) {
            Some(index) => self.body.constant(Type::I64, index.wrapping_mul(size as u64)),
            None => self.binary_with(Binary::Mul, index, size as u64),
        }
    }

    fn distance(&mut self, a: Value, b: Value, size: i64) -> Value {
        let [a, b] = [a, b].map(|pointer| self.recast(pointer, Type::I64));
        let bytes = self.binary(Binary::Sub, a, b);
        self.binary_with(Binary::SDiv, bytes, size as u64)
    }
}

/// `>` and `>=` need their operands swapped.
fn integer_operation(op: BinaryOp, is_signed: bool) -> Op {
    let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
    match op {
        BinaryOp::Add => Op::Binary(Binary::Add),
        BinaryOp::Sub => Op::Binary(Binary::Sub),
        BinaryOp::Mul => Op::Binary(Binary::Mul),
        BinaryOp::Div => by_sign(Op::Binary(Binary::SDiv), Op::Binary(Binary::UDiv)),
        BinaryOp::Rem => by_sign(Op::Binary(Binary::SRem), Op::Binary(Binary::URem)),
        BinaryOp::And => Op::Binary(Binary::And),
        BinaryOp::Or => Op::Binary(Binary::Or),
        BinaryOp::Xor => Op::Binary(Binary::Xor),
        BinaryOp::Shl => Op::Binary(Binary::Shl),
        BinaryOp::Shr => Op::Binary(Binary::shift_right(is_signed)),
        BinaryOp::Eq => Op::Compare(Compare::Eq),
        BinaryOp::Ne => Op::Compare(Compare::Ne),
        BinaryOp::Lt | BinaryOp::Gt => {
            by_sign(Op::Compare(Compare::SLt), Op::Compare(Compare::ULt))
        }
        BinaryOp::Le | BinaryOp::Ge => {
            by_sign(Op::Compare(Compare::SLe), Op::Compare(Compare::ULe))
        }
    }
}
