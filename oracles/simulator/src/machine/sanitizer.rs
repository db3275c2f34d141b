//! The `__ubsan_handle_*` functions, which clang calls when one of its checks fails.
//!
//! Each gets the address of a record, and the operands. A record starts with the place in the
//! source, and goes on with pointers to descriptions of types. See `ubsan_handlers.h` and
//! `ubsan_value.h` in LLVM's compiler-rt.

use super::{Core, Running};
use crate::code::Signature;
use crate::flaw::Cause;
use crate::lanes::{Mask, lanes};
use crate::report::{Fault, Precondition, Sanitized};

/// The bytes of the place that a record starts with.
const PLACE_BYTES: u64 = 16;

#[derive(Clone, Copy)]
pub enum Handler {
    Arithmetic(char),
    Negation,
    Division,
    Shift,
    Index,
    FloatCast,
    Alignment,
    InvalidValue,
    MissingReturn,
    Unreachable,
    /// One of ours. Its only argument says whether the rule is broken.
    Broken(Precondition),
}

struct Type {
    name: String,
    is_signed: bool,
    bits: u32,
}

impl Handler {
    /// The handler, and how many parameters it takes.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        if let Some(rule) = name.strip_prefix("__warpsmith_broken_") {
            return Some((Self::Broken(Precondition::named(rule)?), 1));
        }
        Some(match name.strip_prefix("__ubsan_handle_")? {
            "add_overflow" => (Self::Arithmetic('+'), 3),
            "sub_overflow" => (Self::Arithmetic('-'), 3),
            "mul_overflow" => (Self::Arithmetic('*'), 3),
            "negate_overflow" => (Self::Negation, 2),
            "divrem_overflow" => (Self::Division, 3),
            "shift_out_of_bounds" => (Self::Shift, 3),
            "out_of_bounds" => (Self::Index, 2),
            "float_cast_overflow" => (Self::FloatCast, 2),
            "type_mismatch_v1" => (Self::Alignment, 2),
            "load_invalid_value" => (Self::InvalidValue, 2),
            "missing_return" => (Self::MissingReturn, 1),
            "builtin_unreachable" => (Self::Unreachable, 1),
            _ => return None,
        })
    }
}

impl Core<'_, '_> {
    /// A check that fails on garbage proves nothing. The garbage is reported if it is ever used.
    pub(super) fn sanitize(&mut self, handler: Handler, passed: &Signature, mask: Mask) -> Running {
        let registers = self.registers();
        let is_garbage = |lane: usize| {
            let words = passed.parameters.iter().flat_map(|span| [span.first, span.first.plus(1)]);
            let mut flaws = words.map(|word| registers.flaw(word, lane));
            flaws.any(|flaw| flaw.bits != 0 && flaw.origin.cause() != Cause::Inexact)
        };
        let is_kept = |lane: usize| {
            matches!(handler, Handler::Broken(_))
                && registers.value(passed.parameters[0].first, true, lane) == 0
        };
        let Some(lane) = lanes(mask).find(|&lane| !is_garbage(lane) && !is_kept(lane)) else {
            return Ok(());
        };
        let mut arguments = [0; 3];
        for (argument, span) in arguments.iter_mut().zip(&passed.parameters) {
            *argument = registers.value(span.first, true, lane);
        }
        let fault = self.decode(handler, arguments, lane)?;
        let mut violation = self.violation(lane, Fault::Sanitized(fault), None);
        if let Handler::Broken(_) = handler {
            return Err(self.stop(lane, violation));
        }
        // The record knows the place better than the line table, which has none for a function's end.
        let (line, column) = (
            self.read_number(arguments[0] + 8, 4, lane)?,
            self.read_number(arguments[0] + 12, 4, lane)?,
        );
        if let Some(source) = violation.place.source.as_mut().filter(|_| line != 0) {
            (source.line, source.column) = (line as u32, column as u32);
        }
        Err(self.stop(lane, violation))
    }

    fn decode(
        &mut self,
        handler: Handler,
        [record, a, b]: [u64; 3],
        lane: usize,
    ) -> Running<Sanitized> {
        let (first, second) =
            (record.wrapping_add(PLACE_BYTES), record.wrapping_add(PLACE_BYTES + 8));
        Ok(match handler {
            Handler::MissingReturn => Sanitized::MissingReturn,
            Handler::Unreachable => Sanitized::Unreachable,
            Handler::Broken(rule) => Sanitized::Broken(rule),
            Handler::Arithmetic(operator) => {
                let ty = self.read_type(first, lane)?;
                let (a, b) = (self.integer(&ty, a, lane)?, self.integer(&ty, b, lane)?);
                Sanitized::Overflow { operation: format!("{a} {operator} {b}"), ty: ty.name }
            }
            Handler::Negation => {
                let ty = self.read_type(first, lane)?;
                let operation = format!("-({})", self.integer(&ty, a, lane)?);
                Sanitized::Overflow { operation, ty: ty.name }
            }
            Handler::Division => {
                let ty = self.read_type(first, lane)?;
                match (self.integer(&ty, a, lane)?, self.integer(&ty, b, lane)?) {
                    (dividend, 0) => Sanitized::DivisionByZero { dividend },
                    (a, b) => Sanitized::Overflow { operation: format!("{a} / {b}"), ty: ty.name },
                }
            }
            Handler::Shift => {
                let (ty, counter) = (self.read_type(first, lane)?, self.read_type(second, lane)?);
                let (value, count) =
                    (self.integer(&ty, a, lane)?, self.integer(&counter, b, lane)?);
                match (0..ty.bits.into()).contains(&count) {
                    true => Sanitized::ShiftedValue { value, count, ty: ty.name },
                    false => Sanitized::ShiftCount { count, ty: ty.name, width: ty.bits },
                }
            }
            Handler::Index => {
                let (array, ty) = (self.read_type(first, lane)?, self.read_type(second, lane)?);
                Sanitized::Index { index: self.integer(&ty, a, lane)?, array: array.name }
            }
            Handler::FloatCast => {
                let value = match self.read_type(first, lane)?.bits {
                    32 => format!("{:?}", f32::from_bits(a as u32)),
                    64 => format!("{:?}", f64::from_bits(a)),
                    _ => "the value".to_owned(),
                };
                Sanitized::FloatCast { value, ty: self.read_type(second, lane)?.name }
            }
            Handler::Alignment => {
                let needed = 1 << (self.read_number(second, 1, lane)? % 64);
                let ty = self.read_type(first, lane)?.name;
                Sanitized::Misaligned { ty, needed, remainder: a % needed }
            }
            Handler::InvalidValue => {
                let ty = self.read_type(first, lane)?;
                Sanitized::InvalidValue { value: self.integer(&ty, a, lane)?, ty: ty.name }
            }
        })
    }

    /// A description is a kind, of which 0 is an integer, a number that gives the size, and a name.
    fn read_type(&mut self, pointer: u64, lane: usize) -> Running<Type> {
        let address = self.read_number(pointer, 8, lane)?;
        let (kind, info) =
            (self.read_number(address, 2, lane)?, self.read_number(address + 2, 2, lane)?);
        let name = self.read_string(address + 4, 1 << 10, lane)?;
        // The name is quoted, and may be followed by what a typedef stands for.
        let name = String::from_utf8_lossy(&name).split('\'').nth(1).unwrap_or("?").to_owned();
        let bits = if kind == 1 { info as u32 } else { 1 << (info >> 1).min(7) };
        Ok(Type { name, is_signed: kind != 1 && info & 1 == 1, bits })
    }

    /// An integer that does not fit into the argument is passed by its address.
    fn integer(&mut self, ty: &Type, handle: u64, lane: usize) -> Running<i128> {
        if ty.bits > 64 {
            let (low, high) =
                (self.read_number(handle, 8, lane)?, self.read_number(handle + 8, 8, lane)?);
            return Ok(i128::from(high as i64) << 64 | i128::from(low));
        }
        let unused = 64 - ty.bits.max(1);
        Ok(if ty.is_signed { ((handle << unused) as i64 >> unused).into() } else { handle.into() })
    }
}
