//! Globals and their initializers.

use std::fmt::{self, Display, Formatter};

use warpsmith_kernel::Constant;

use super::{Symbol, space_suffix};
use crate::ir::{Global, GlobalId, Module, Object};

/// One element of the array that a global is written as.
#[derive(Clone, Copy)]
enum Element<'a> {
    Bits(u64),
    /// A pointer, or the byte of it with this number.
    Pointer(Pointer<'a>, Option<u32>),
}

#[derive(Clone, Copy)]
struct Pointer<'a> {
    module: &'a Module,
    target: Object,
    offset: u32,
}

/// A global is written as bytes, or as 64-bit words if it holds pointers that each fill one.
pub fn global(mut out: &mut String, module: &Module, id: GlobalId) {
    let global = module.global(id);
    let pointers = || global.init.iter().filter(|each| pointer(module, &each.value).is_some());
    let (unit, ty) = match pointers().next() {
        None => (1, "b8"),
        Some(_) if pointers().all(|each| (each.offset | global.size).is_multiple_of(8)) => {
            (8, "u64")
        }
        Some(_) => (1, "u8"),
    };
    let (space, name) = (space_suffix(global.space), Symbol(module, Object::Global(id)));
    put!(out, "{space} .align {} .{ty} {name}[{}]", global.align, global.size / unit);
    let elements = elements(module, global, unit);
    for (index, element) in elements.iter().enumerate() {
        out.push_str(if index == 0 { " = {" } else { ", " });
        match *element {
            Element::Bits(bits) => put!(out, "{bits}"),
            Element::Pointer(pointer, None) => put!(out, "{pointer}"),
            Element::Pointer(pointer, Some(byte)) => {
                put!(out, "{:#X}({pointer})", 0xffu64 << (byte * 8));
            }
        }
    }
    out.push_str(if elements.is_empty() { ";\n" } else { "};\n" });
}

/// The initializer in elements of `unit` bytes, as far as it goes.
fn elements<'a>(module: &'a Module, global: &Global, unit: u32) -> Vec<Element<'a>> {
    let mut elements = Vec::new();
    for initial in &global.init {
        let end = (initial.offset + initial.size).div_ceil(unit) as usize;
        elements.resize(end.max(elements.len()), Element::Bits(0));
        for byte in 0..initial.size {
            let at = initial.offset + byte;
            let element = &mut elements[(at / unit) as usize];
            if let Some(pointer) = pointer(module, &initial.value) {
                *element = Element::Pointer(pointer, (unit == 1).then_some(byte));
            } else if let (Element::Bits(word), Constant::Bits(bits)) = (element, &initial.value) {
                *word |= (bits >> (byte * 8) & 0xff) << (at % unit * 8);
            }
        }
    }
    elements
}

fn pointer<'a>(module: &'a Module, value: &Constant) -> Option<Pointer<'a>> {
    Object::pointed_to(value).map(|(target, offset)| Pointer { module, target, offset })
}

impl Display for Pointer<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let symbol = Symbol(self.module, self.target);
        match (self.target, self.offset) {
            (Object::Function(_), _) => symbol.fmt(out),
            (_, 0) => write!(out, "generic({symbol})"),
            (_, offset) => write!(out, "generic({symbol})+{offset}"),
        }
    }
}
