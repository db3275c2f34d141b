//! The PTX for each operation.

use std::fmt::Display;

use warpsmith_kernel::Special;

use super::function::Emitter;
use super::registers::{Class, Operand};
use super::space_suffix;
use crate::ir::{Binary, Body, Compare, Convert, Op, Type, Value};

impl<'a> Emitter<'a> {
    /// Writes `value`, together with its results, which are the first of `following`.
    pub fn inst(&mut self, value: Value, following: &[Value]) {
        let inst = &self.body[value];
        let (args, bits) = (&inst.args[..], inst.ty.bits());
        let plain = Class::of(inst.ty).suffix();
        let sign = |is_signed| if is_signed { 's' } else { 'u' };
        match inst.op {
            Op::Special(special, axis) => {
                let name = match special {
                    Special::ThreadIdx => "tid",
                    Special::BlockIdx => "ctaid",
                    Special::BlockDim => "ntid",
                    Special::GridDim => "nctaid",
                };
                let to = self.register(value);
                ptx!(self.out, "mov.u32 {to}, %{name}.{}", axis.name());
            }
            Op::Binary(op) => self.binary(op, value),
            Op::Compare(op) => {
                let bits = self.body[args[0]].ty.bits();
                self.compute(format_args!("setp.{}{bits}", comparison(op)), value, args);
            }
            Op::Convert(op) => self.convert(op, value, args[0]),
            Op::CompareFloats(op) => self.compare_floats(op, value),
            Op::Math { function, operand, result } => self.math(function, operand, result, value),
            Op::Select => {
                self.compute(format_args!("selp.{plain}"), value, &[args[1], args[2], args[0]]);
            }
            Op::Offset => self.compute("add.s64", value, args),
            Op::Load(offset) => {
                let (space, address) = self.address(args[0], offset);
                self.load(value, space, address);
            }
            Op::Store(offset) => {
                let (space, address) = self.address(args[0], offset);
                self.store(args[1], space, address);
            }
            Op::LoadVolatile => {
                let (space, address) = self.address(args[0], 0);
                self.load(value, &format!(".volatile{space}"), address);
            }
            Op::StoreVolatile => {
                let (space, address) = self.address(args[0], 0);
                self.store(args[1], &format!(".volatile{space}"), address);
            }
            Op::Call(_) | Op::CallIndirect(_) => self.call(inst, following),
            Op::Result(_) => {}
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic, value),
            Op::Mad => self.compute(format_args!("mad.lo.s{bits}"), value, args),
            Op::MulWide { is_signed } => {
                self.compute(format_args!("mul.wide.{}32", sign(is_signed)), value, args);
            }
            Op::BitField { start, length, is_signed } => {
                let (to, from) = (self.register(value), self.operand(args[0]));
                ptx!(self.out, "bfe.{}{bits} {to}, {from}, {start}, {length}", sign(is_signed));
            }
            Op::LoadVector { offset, lanes, lane } => {
                let (space, address) = self.address(args[0], offset);
                let mut targets = vec![None; lanes.into()];
                self.results(following).for_each(|(lane, result)| targets[lane] = Some(result));
                put!(self.out, "\tld{space}.v{lanes}.u{} ", lane.bits());
                for (number, target) in targets.into_iter().enumerate() {
                    let to = match target {
                        Some(result) => self.register(result),
                        None => self.registers.fresh(Class::of(lane)),
                    };
                    put!(self.out, "{}{to}", if number == 0 { "{" } else { ", " });
                }
                put!(self.out, "}}, {address};\n");
            }
            Op::Const(_) | Op::Address(_) | Op::Param | Op::Replaced(_) => {
                unreachable!("the verifier keeps these out of blocks")
            }
        }
    }

    /// The results that stand first in `following`, each with its number.
    pub fn results<'f>(
        &self,
        following: &'f [Value],
    ) -> impl Iterator<Item = (usize, Value)> + use<'a, 'f> {
        let body = self.body;
        following.iter().map_while(move |&value| match body[value].op {
            Op::Result(number) => Some((number as usize, value)),
            _ => None,
        })
    }

    /// Writes `opcode value, args`.
    fn compute(&mut self, opcode: impl Display, value: Value, args: &[Value]) {
        let to = self.register(value);
        put!(self.out, "\t{opcode} {to}");
        for &arg in args {
            let operand = self.operand(arg);
            put!(self.out, ", {operand}");
        }
        self.out.push_str(";\n");
    }

    fn binary(&mut self, op: Binary, value: Value) {
        let (ty, args) = (self.body[value].ty, &self.body[value].args[..]);
        let (bits, plain) = (ty.bits(), Class::of(ty).suffix());
        let (opcode, args) = match op {
            Binary::Xor if self.body.as_constant(args[1]) == Some(ty.mask()) => {
                ("not.", &args[..1])
            }
            Binary::Sub if self.body.as_constant(args[0]) == Some(0) => ("neg.s", &args[1..]),
            Binary::Add => ("add.s", args),
            Binary::Sub => ("sub.s", args),
            Binary::Mul => ("mul.lo.s", args),
            Binary::SDiv => ("div.s", args),
            Binary::UDiv => ("div.u", args),
            Binary::SRem => ("rem.s", args),
            Binary::URem => ("rem.u", args),
            Binary::And => ("and.", args),
            Binary::Or => ("or.", args),
            Binary::Xor => ("xor.", args),
            Binary::Shl => ("shl.b", args),
            Binary::SShr => ("shr.s", args),
            Binary::UShr => ("shr.u", args),
        };
        let suffix: &dyn Display = if op.is_bitwise() { &plain } else { &bits };
        self.compute(format_args!("{opcode}{suffix}"), value, args);
    }

    fn convert(&mut self, op: Convert, value: Value, source: Value) {
        let (to_type, from_type) = (self.body[value].ty, self.body[source].ty);
        let (class, from) = (Class::of(to_type), self.register(source));
        let is_free = reused_source(self.body, value).is_some();
        if is_free && self.homes[value.index()].is_none() {
            self.homes[value.index()] = Some(from);
            return;
        }
        let (to, bits) = (self.register(value), to_type.bits().max(32));
        match (op, to_type) {
            _ if is_free => ptx!(self.out, "mov.{} {to}, {from}", class.suffix()),
            _ if from_type == Type::Bool => ptx!(self.out, "selp.u{bits} {to}, 1, 0, {from}"),
            (Convert::ToSpace, Type::Ptr(space)) => {
                ptx!(self.out, "cvta.to{}.u64 {to}, {from}", space_suffix(space));
            }
            (Convert::SignExtend, _) => {
                ptx!(self.out, "cvt.s{bits}.s{} {to}, {from}", from_type.bits());
            }
            _ => ptx!(self.out, "cvt.u{bits}.u{} {to}, {from}", from_type.bits()),
        }
    }

    pub fn load(&mut self, value: Value, space: &str, address: impl Display) {
        let (ty, to) = (self.body[value].ty, self.register(value));
        if ty != Type::Bool {
            return ptx!(self.out, "ld{space}.u{} {to}, {address}", ty.bits());
        }
        let byte = self.registers.fresh(Class::Word);
        ptx!(self.out, "ld{space}.u8 {byte}, {address}");
        ptx!(self.out, "setp.ne.u32 {to}, {byte}, 0");
    }

    pub fn store(&mut self, value: Value, space: &str, address: impl Display) {
        let ty = self.body[value].ty;
        let from = match self.body.as_constant(value) {
            Some(bits) => Operand::Immediate(bits as i64),
            None if ty == Type::Bool => {
                let (byte, predicate) = (self.registers.fresh(Class::Word), self.register(value));
                ptx!(self.out, "selp.u32 {byte}, 1, 0, {predicate}");
                byte
            }
            None => self.register(value),
        };
        ptx!(self.out, "st{space}.b{} {address}, {from}", ty.size() * 8);
    }
}

/// The source of a conversion that can leave its register as it is.
pub fn reused_source(body: &Body, value: Value) -> Option<Value> {
    let (Op::Convert(op), &[source]) = (body[value].op, &body[value].args[..]) else { return None };
    let keeps_bits = match op {
        Convert::Truncate | Convert::Reinterpret => true,
        // A narrow load clears the rest of its register.
        Convert::ZeroExtend => matches!(body[source].op, Op::Load(_)),
        Convert::SignExtend | Convert::ToSpace => false,
    };
    (keeps_bits && Class::of(body[value].ty) == Class::of(body[source].ty)).then_some(source)
}

/// The comparison, and the first letter of its type.
fn comparison(op: Compare) -> &'static str {
    match op {
        Compare::Eq => "eq.b",
        Compare::Ne => "ne.b",
        Compare::SLt => "lt.s",
        Compare::SLe => "le.s",
        Compare::ULt => "lt.u",
        Compare::ULe => "le.u",
    }
}
