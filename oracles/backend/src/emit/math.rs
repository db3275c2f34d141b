//! The PTX for floats and for the pure built-in functions.
//!
//! Every float operation names its rounding, which keeps ptxas from fusing it with another.

use warpsmith_kernel::{BinaryOp, Pure, Rounding};

use super::function::Emitter;
use crate::ir::{Number, Value};

impl Emitter<'_> {
    pub fn math(&mut self, function: Pure, operand: Number, result: Number, value: Value) {
        let (ty, bits, to) = (operand.name(), operand.ty().bits(), result.name());
        let opcode = match function {
            Pure::CountOnes => format!("popc.b{bits}"),
            Pure::LeadingZeros { .. } => format!("clz.b{bits}"),
            Pure::ReverseBits => format!("brev.b{bits}"),
            Pure::PermuteBytes => "prmt.b32".to_owned(),
            Pure::Funnel { is_left, clamps } => {
                let direction = if is_left { "l" } else { "r" };
                format!("shf.{direction}.{}.b32", if clamps { "clamp" } else { "wrap" })
            }
            Pure::MulHigh => format!("mul.hi.{ty}"),
            Pure::Mul24 => format!("mul24.lo.{ty}"),
            Pure::AbsoluteDifference => format!("sad.{ty}"),
            Pure::DotBytes => format!("dp4a.{ty}.{ty}"),
            Pure::Min => format!("min.{ty}"),
            Pure::Max => format!("max.{ty}"),
            Pure::Abs => format!("abs.{ty}"),
            Pure::Rounded(op, rounding) => format!("{}.{}.{ty}", operator(op), mode(rounding)),
            Pure::Fma(rounding) => format!("fma.{}.{ty}", mode(rounding)),
            Pure::Sqrt(rounding) => format!("sqrt.{}.{ty}", mode(rounding)),
            Pure::Reciprocal(rounding) => format!("rcp.{}.{ty}", mode(rounding)),
            Pure::Saturate => format!("cvt.sat.{ty}.{ty}"),
            Pure::Convert(_) if (operand, result) == (Number::F32, Number::F64) => {
                "cvt.f64.f32".to_owned()
            }
            Pure::Convert(rounding) if result.is_float() => {
                format!("cvt.{}.{to}.{ty}", mode(rounding))
            }
            Pure::Convert(rounding) | Pure::ToIntegral(rounding) => {
                format!("cvt.{}i.{to}.{ty}", mode(rounding))
            }
            _ => unreachable!("the front end spells out or refuses {function:?}"),
        };
        self.compute_in_registers(&opcode, value);
    }

    pub fn compare_floats(&mut self, op: BinaryOp, value: Value) {
        let bits = self.body[self.body[value].args[0]].ty.bits();
        self.compute_in_registers(&format!("setp.{}.f{bits}", operator(op)), value);
    }

    /// A float instruction would take an immediate's bits for a number to convert.
    fn compute_in_registers(&mut self, opcode: &str, value: Value) {
        let to = self.register(value);
        put!(self.out, "\t{opcode} {to}");
        for &arg in &self.body[value].args {
            let register = self.register(arg);
            put!(self.out, ", {register}");
        }
        self.out.push_str(";\n");
    }
}

fn operator(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "add",
        BinaryOp::Sub => "sub",
        BinaryOp::Mul => "mul",
        BinaryOp::Div => "div",
        BinaryOp::Lt => "lt",
        BinaryOp::Le => "le",
        BinaryOp::Gt => "gt",
        BinaryOp::Ge => "ge",
        BinaryOp::Eq => "eq",
        // Plain `ne` is false for a NaN.
        BinaryOp::Ne => "neu",
        _ => unreachable!("floats have no `{}`", op.symbol()),
    }
}

fn mode(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Nearest => "rn",
        Rounding::Zero => "rz",
        Rounding::Up => "rp",
        Rounding::Down => "rm",
    }
}
