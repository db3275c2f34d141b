//! The built-in functions. Those that PTX has no instruction for are spelled out here.

use warpsmith_kernel::{
    self as tree, BinaryOp, Expr, Intrinsic, Operation, Pure, Rounding, Wide, arith,
};

use super::{Builder, is_signed, word_type};
use crate::ir::{Binary, Exit, Number, Op, Type, Value, Values};

impl<'a> Builder<'a, '_> {
    /// Gives the result, unless `returns` is `void`.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &'a [Expr],
        returns: &tree::Type,
    ) -> Option<Value> {
        match (intrinsic.operation, arguments) {
            (Operation::Pure(function), [first, ..]) => {
                let args = self.words(arguments);
                return Some(self.pure(function, &args, &first.ty, returns));
            }
            (Operation::Overflow(op), [a, b, result]) => {
                return Some(self.overflow(op, [a, b], result));
            }
            (Operation::LoadReadOnly, [pointer]) => {
                let place = self.pointee(pointer);
                return Some(self.load(place, word_type(returns)));
            }
            (Operation::Copy { .. }, [to, from, length]) => {
                let (to, from, length) =
                    (self.pointee(to), self.pointee(from), self.length(length));
                self.copy_bytes(to, from, length);
            }
            (Operation::Fill, [to, byte, length]) => {
                let (to, byte, length) = (self.pointee(to), self.word(byte), self.length(length));
                self.fill_bytes(to, byte, length);
            }
            (Operation::Assume, _) => {}
            (Operation::Unreachable, _) => self.leave(Exit::Trap),
            _ => {
                let args = self.words(arguments);
                return Some(self.emit(Op::Intrinsic(intrinsic), word_type(returns), &args));
            }
        }
        None
    }

    fn words(&mut self, arguments: &'a [Expr]) -> Values {
        arguments.iter().map(|argument| self.word(argument)).collect()
    }

    fn length(&mut self, length: &'a Expr) -> Value {
        match length.int_constant() {
            Some(bytes) => self.body.constant(Type::I64, bytes),
            None => self.word(length),
        }
    }

    /// `ty` is the type of the first argument.
    fn pure(
        &mut self,
        function: Pure,
        args: &[Value],
        ty: &tree::Type,
        returns: &tree::Type,
    ) -> Value {
        let (operand, result) = (Number::of(ty), Number::of(returns));
        let math = |builder: &mut Self, function, args: &[Value]| {
            builder.emit(Op::Math { function, operand, result }, result.ty(), args)
        };
        match (function, args, ty) {
            (Pure::Expect | Pure::Reinterpret, ..) => args[0],
            (Pure::FirstSet, &[a], _) => {
                let negated = self.negate(a, ty);
                let lowest = self.binary(Binary::And, a, negated);
                let zeros = math(self, Pure::LeadingZeros { allows_zero: true }, &[lowest]);
                let width = self.body.constant(Type::I32, operand.ty().bits().into());
                self.binary(Binary::Sub, width, zeros)
            }
            // To `prmt`, a nibble's top bit asks for the byte's sign.
            (Pure::PermuteBytes, &[low, high, selector], _) => {
                let selector = self.binary_with(Binary::And, selector, 0x7777u32);
                math(self, function, &[low, high, selector])
            }
            (Pure::Average { rounds_up }, &[a, b], _) => {
                let (start, step) =
                    if rounds_up { (Binary::Or, Binary::Sub) } else { (Binary::And, Binary::Add) };
                let (start, unshared) = (self.binary(start, a, b), self.binary(Binary::Xor, a, b));
                let half = self.binary_with(Binary::shift_right(is_signed(ty)), unshared, 1u8);
                self.binary(step, start, half)
            }
            (Pure::Abs, &[a], tree::Type::Float(float)) => {
                self.binary_with(Binary::And, a, !float.sign_bit())
            }
            (Pure::CopySign, &[a, b], tree::Type::Float(float)) => {
                let magnitude = self.binary_with(Binary::And, a, !float.sign_bit());
                let sign = self.binary_with(Binary::And, b, float.sign_bit());
                self.binary(Binary::Or, magnitude, sign)
            }
            // Rounded to nearest, the sum could reach the next integer from just below a half.
            (Pure::RoundAway, &[a], tree::Type::Float(float)) => {
                let half = self.body.constant(operand.ty(), arith::float::from_f64(*float, 0.5));
                let half = self.pure(Pure::CopySign, &[half, a], ty, ty);
                let sum = math(self, Pure::Rounded(BinaryOp::Add, Rounding::Zero), &[a, half]);
                math(self, Pure::ToIntegral(Rounding::Zero), &[sum])
            }
            _ => math(self, function, args),
        }
    }

    /// Computes in 128 bits. A product that wraps even there is still too large for 64.
    fn overflow(&mut self, op: BinaryOp, operands: [&'a Expr; 2], result: &'a Expr) -> Value {
        let wide = tree::Type::Wide(Wide::INT128);
        let [a, b] = operands.map(|operand| {
            let value = self.value(operand);
            self.convert(value, &operand.ty, &wide)
        });
        let (to, ty) = (self.pointee(result), &result.ty.as_pointer().expect("it is typed").ty);
        let exact = self.operate_on_integers(op, true, a, b);
        let wrapped = self.convert(exact, &wide, ty);
        self.write(to, ty, wrapped);
        let kept = self.convert(wrapped, ty, &wide);
        self.operate_on_integers(BinaryOp::Ne, true, kept, exact).word()
    }
}
