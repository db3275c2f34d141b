//! What each operation gives for constant arguments.

use warpsmith_kernel::{Float, Int, arith};

use crate::ir::{Binary, Body, Compare, Convert, Op, Type, Value};

/// The result of `value`, if `known` has the arguments that decide it.
pub fn evaluate(body: &Body, value: Value, known: impl Fn(Value) -> Option<u64>) -> Option<u64> {
    let inst = &body[value];
    let arg = |index: usize| known(inst.args[index]);
    let source_type = || body[inst.args[0]].ty;
    let bits = match inst.op {
        Op::Const(bits) => bits,
        Op::Binary(op) => evaluate_binary(op, inst.ty, arg(0)?, arg(1)?)?,
        Op::Compare(op) => holds(op, source_type(), arg(0)?, arg(1)?).into(),
        Op::Convert(Convert::SignExtend) => source_type().signed(arg(0)?) as u64,
        Op::Convert(Convert::ZeroExtend | Convert::Truncate | Convert::Reinterpret) => arg(0)?,
        Op::Select => arg(if arg(0)? != 0 { 1 } else { 2 })?,
        Op::BitField { start, length, is_signed } => {
            Int::Exact { bits: length, is_signed }.convert(arg(0)? >> start)
        }
        Op::CompareFloats(op) => {
            let float = if source_type() == Type::I32 { Float::Single } else { Float::Double };
            arith::float::binary(op, float, arg(0)?, arg(1)?)
        }
        Op::Math { function, operand, result } => {
            let (ty, mut args) = (operand.in_source(), [0; 3]);
            for (index, extended) in args[..inst.args.len()].iter_mut().enumerate() {
                let bits = arg(index)?;
                *extended = ty.as_int().map_or(bits, |int| int.convert(bits));
            }
            arith::call(function, &ty, &result.in_source(), args).ok()?
        }
        _ => return None,
    };
    Some(bits & inst.ty.mask())
}

/// A division by zero has no result.
pub fn evaluate_binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let bits = match op {
        _ if op.is_division() && b == 0 => return None,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SDiv => ty.signed(a).wrapping_div(ty.signed(b)) as u64,
        Binary::SRem => ty.signed(a).wrapping_rem(ty.signed(b)) as u64,
        Binary::UDiv => a / b,
        Binary::URem => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a.unbounded_shl(b as u32),
        Binary::SShr => ty.signed(a).unbounded_shr(b as u32) as u64,
        Binary::UShr => a.unbounded_shr(b as u32),
    };
    Some(bits & ty.mask())
}

fn holds(op: Compare, ty: Type, a: u64, b: u64) -> bool {
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::SLt => ty.signed(a) < ty.signed(b),
        Compare::SLe => ty.signed(a) <= ty.signed(b),
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
    }
}
