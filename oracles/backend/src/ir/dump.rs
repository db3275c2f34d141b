//! The text form, for people and for tests. Values are numbered afresh, in order.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;
use warpsmith_kernel::Unroll;

use super::{Body, Edge, Exit, Function, Module, Object, Op, Space, Type, Value};

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for global in &self.globals {
            let (space, name, size) = (lowercase(global.space), &global.name, global.size);
            writeln!(out, "{space} @{name}: {size} bytes")?;
        }
        self.functions.iter().try_for_each(|function| Dump::new(self, function).fmt(out))
    }
}

struct Dump<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Body,
    numbers: FxHashMap<Value, usize>,
}

impl Display for Dump<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let kind = if self.function.is_kernel { "kernel" } else { "function" };
        writeln!(out, "{kind} @{} {{", self.function.name)?;
        for (number, block) in self.body.blocks.iter().enumerate() {
            let typed = |&param: &Value| format!("{}: {}", self.value(param), self.body[param].ty);
            let params: Vec<String> = block.params.iter().map(typed).collect();
            let pragma = match block.unroll {
                None => String::new(),
                Some(Unroll::Full) => " unroll".to_owned(),
                Some(Unroll::By(count)) => format!(" unroll {count}"),
            };
            writeln!(out, "b{number}({}):{pragma}", params.join(", "))?;
            for &value in &block.insts {
                writeln!(out, "  {}", self.inst(value).trim_end())?;
            }
            writeln!(out, "  {}", self.exit(&block.exit).trim_end())?;
        }
        writeln!(out, "}}")
    }
}

impl<'a> Dump<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let body = &function.body;
        let defined = body.blocks.iter().flat_map(|block| block.params.iter().chain(&block.insts));
        let named = defined.copied().filter(|&value| !matches!(body[value].op, Op::Store(_)));
        Self { module, function, body, numbers: named.zip(0..).collect() }
    }

    fn inst(&self, value: Value) -> String {
        let inst = &self.body[value];
        let sign = |is_signed| if is_signed { "s" } else { "u" };
        let op = match inst.op {
            Op::Special(special, axis) => format!("{}.{}", special.name(), axis.name()),
            Op::Binary(op) => lowercase(op),
            Op::Compare(op) => lowercase(op),
            Op::Convert(op) => lowercase(op),
            Op::CompareFloats(op) => format!("f{}", lowercase(op)),
            Op::Math { function, operand, .. } => {
                format!("{}.{}", lowercase(function).replace(' ', ""), operand.name())
            }
            Op::Load(offset) => format!("load{offset:+}"),
            Op::Store(offset) => return format!("store{offset:+} {}", self.list(&inst.args)),
            Op::Call(callee) => format!("call @{}", self.module.function(callee).name),
            Op::CallIndirect(_) => "callindirect".to_owned(),
            Op::Result(number) => format!("result.{number}"),
            Op::Intrinsic(intrinsic) => intrinsic.name().to_owned(),
            Op::MulWide { is_signed } => format!("{}mulwide", sign(is_signed)),
            Op::BitField { start, length, is_signed } => {
                format!("{}bitfield.{start}.{length}", sign(is_signed))
            }
            Op::LoadVector { offset, lanes, .. } => format!("load.v{lanes}{offset:+}"),
            other => lowercase(other),
        };
        format!("{}: {} = {op} {}", self.value(value), inst.ty, self.list(&inst.args))
    }

    fn exit(&self, exit: &Exit) -> String {
        let edge = |edge: &Edge| format!("b{}({})", edge.target.0, self.list(&edge.args));
        match exit {
            Exit::Jump(only) => format!("jump {}", edge(only)),
            Exit::Branch(condition, [then, otherwise]) => {
                format!("branch {}, {}, {}", self.value(*condition), edge(then), edge(otherwise))
            }
            Exit::Return(values) => format!("return {}", self.list(values)),
            Exit::Trap => "trap".to_owned(),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        let ty = self.body[value].ty;
        match self.body[value].op {
            Op::Const(bits) if ty == Type::Bool => (bits != 0).to_string(),
            Op::Const(bits) => ty.signed(bits).to_string(),
            Op::Address(Object::Slot(slot)) => format!("$slot{}", slot.0),
            Op::Address(Object::Global(id)) => format!("@{}", self.module.global(id).name),
            Op::Address(Object::Function(id)) => format!("@{}", self.module.function(id).name),
            _ => self.numbers.get(&value).map_or("%?".to_owned(), |number| format!("%{number}")),
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Ptr(Space::Generic) => out.write_str("ptr"),
            Self::Ptr(space) => write!(out, "ptr.{}", lowercase(space)),
            other => out.write_str(&lowercase(other)),
        }
    }
}

fn lowercase(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
