//! The kernel's parameters, and the data that the launch passes for them.

use std::ops::Range;

use rustc_hash::FxHashSet;
use warpsmith_kernel::launch::{Arg, Element};
use warpsmith_kernel::{Int, Local, LocalId, Program, Type};

use crate::Choices;
use crate::builder::Builder;
use crate::constructs::{PORTS, known_vector};
use crate::interface::{CANDIDATES, Port};
use crate::scope::{Root, Variable};

/// The ranges that an input may keep to. Small ones let plain signed arithmetic, shifts and
/// indexing be defined; `None` is the whole type.
const SPREADS: &[Option<(i64, i64)>] = &[
    None,
    None,
    None,
    None,
    Some((0, 8)),
    Some((0, 32)),
    Some((-130, 260)),
    Some((-40_000, 70_000)),
];

/// A parameter's bytes are copied into each thread.
const MAX_PARAMETER_BYTES: u32 = 64;
/// Longer data repeats. This is prime, so that no two threads' rows are the same.
const MAX_DRAWN_VALUES: u32 = 641;
/// A team's memory is checked for races, which takes time for each byte.
const MAX_TEAM_ROW_BYTES: u32 = 32;

impl Builder<'_, '_> {
    /// A buffer for each of the integers that a thread starts from.
    pub fn add_inputs(&mut self) -> Vec<(LocalId, Int)> {
        let count = self.choices.within(3..=5);
        let add = |number| {
            let (ty, spread) = match number {
                0 => (self.choices.pick(&[Int::UInt, Int::Int, Int::ULong, Int::Long]), None),
                _ => (
                    self.standard_int_type(),
                    self.choices.pick(SPREADS).map(|(start, end)| start..end),
                ),
            };
            // No two threads have the same first input.
            let mut seen = FxHashSet::default();
            let values =
                std::iter::repeat_with(|| input_value(&mut self.data, ty, spread.as_ref()));
            let values = values.filter(|&value| number > 0 || seen.insert(value)).take(CANDIDATES);
            let port = Port::Shares(ty.element(), ty.element().bytes(values));
            (self.add_buffer(format!("in{number}"), ty.into(), false, port), ty)
        };
        (0..count).map(add).collect()
    }

    pub fn add_other_ports(&mut self) {
        for _ in 0..self.choices.within(1..=4) {
            self.draw(&PORTS);
        }
    }

    /// A buffer in which each thread has `count` values of type `ty` to write.
    pub fn add_output(&mut self, name: String, ty: Type, count: u32) -> LocalId {
        let bytes = vec![0; CANDIDATES * (count * self.program.size_of(&ty)) as usize];
        let port = Port::Shares(element_of(&self.program, &ty), bytes);
        self.add_buffer(name, ty, true, port)
    }

    /// A buffer of `length` values of type `ty` that all threads share.
    pub fn add_whole_buffer(
        &mut self,
        stem: &str,
        ty: &Type,
        length: u32,
        is_writable: bool,
    ) -> LocalId {
        let port = Port::Whole(element_of(&self.program, ty), self.random_bytes(ty, length));
        let name = format!("{stem}{}", self.scope.next_number());
        self.add_buffer(name, ty.clone(), is_writable, port)
    }

    /// A variable of each thread that lives in a buffer, so that all of it is checked at the end.
    fn add_row(&mut self, ty: Type, is_writable: bool) -> Option<()> {
        let is_small = !self.is_team() || self.program.size_of(&ty) <= MAX_TEAM_ROW_BYTES;
        (is_small && self.can_be_passed(&ty)).then_some(())?;
        let port =
            Port::Shares(element_of(&self.program, &ty), self.random_bytes(&ty, CANDIDATES as u32));
        let name =
            format!("{}{}", if is_writable { "io" } else { "row" }, self.scope.next_number());
        let buffer = self.add_buffer(name, ty.clone(), is_writable, port);
        self.scope.variables.push(Variable::new(Root::BufferRow(buffer), ty, is_writable));
        Some(())
    }

    fn add_buffer(&mut self, name: String, ty: Type, is_writable: bool, port: Port) -> LocalId {
        // Other threads reach a whole buffer through pointers of their own.
        let is_restrict = self.restricts && !(is_writable && matches!(port, Port::Whole(..)));
        self.add_parameter(
            Local { is_restrict, ..Local::new(name, Type::pointer(ty, !is_writable)) },
            port,
        )
    }

    fn add_parameter(&mut self, parameter: Local, port: Port) -> LocalId {
        self.interface.ports.push(port);
        let kernel = &mut self.program[self.scope.function];
        kernel.parameter_count += 1;
        kernel.add_local(parameter)
    }

    /// Nobody promises what the spare bits of a `_BitInt` hold, so the host cannot make one. It can
    /// make a union that has one, through the first member.
    pub fn can_be_passed(&self, ty: &Type) -> bool {
        match ty.innermost() {
            Type::Int(int) => !matches!(int, Int::Exact { .. }),
            Type::Wide(wide) => wide.bits == 128,
            Type::Struct(id) if !self.is_union(ty.innermost()) => {
                self.program[*id].fields.iter().all(|field| self.can_be_passed(&field.ty))
            }
            _ => true,
        }
    }

    /// `count` values of type `ty`, biased to the edges.
    fn random_bytes(&mut self, ty: &Type, count: u32) -> Vec<u8> {
        let (size, element) = (self.program.size_of(ty) * count, ty.innermost());
        let drawn = (size / self.program.size_of(element)).min(MAX_DRAWN_VALUES);
        let (ty, data) = (Type::array(element.clone(), drawn), &mut self.data);
        let mut bytes = Vec::with_capacity(size as usize + 8);
        self.program.for_each_scalar(&ty, 0, &mut |scalar, offset| {
            let lanes = scalar
                .as_vector()
                .filter(|vector| !vector.is_of_bools())
                .map(|vector| vector.lanes);
            let lane = if lanes.is_some() { scalar.lane() } else { scalar };
            // What lies between is padding, or another member of a union.
            bytes.resize_with(offset as usize, || data.bits() as u8);
            for _ in 0..lanes.unwrap_or(1) {
                let value = match lane {
                    Type::Float(float) => data.edge_float(*float, true).into(),
                    Type::Int(int) if int.is_standard() => data.edge_value(*int).into(),
                    Type::Vector(bools) => u128::from(data.bits() >> (64 - bools.lanes)),
                    _ => u128::from(data.edge_value(Int::ULong)) << 64 | u128::from(data.bits()),
                };
                bytes.extend_from_slice(
                    &u128::to_le_bytes(value)[..self.program.size_of(lane) as usize],
                );
            }
        });
        bytes.resize_with(self.program.size_of(&ty) as usize, || data.bits() as u8);
        while bytes.len() < size as usize {
            bytes.extend_from_within(..bytes.len().min(size as usize - bytes.len()));
        }
        bytes
    }
}

/// A read-only buffer, often long enough for a `char` to index.
pub fn table(b: &mut Builder) -> Option<()> {
    let (ty, length) =
        (Type::from(b.standard_int_type()), b.choices.pick(&[300, 16, 600, 256, 61]));
    let table = b.add_whole_buffer("table", &ty, length, false);
    b.scope.variables.push(Variable::new(Root::Pointer(table, 0..length.into()), ty, false));
    Some(())
}

/// A buffer with a float, a vector, a struct or an array for each thread.
pub fn row(b: &mut Builder) -> Option<()> {
    let (ty, is_writable) = (b.rich_type(), b.choices.one_in(2));
    b.add_row(ty, is_writable)
}

pub fn record(b: &mut Builder) -> Option<()> {
    let ty = Type::Struct(b.choices.pick(&b.structs));
    b.add_row(ty, true)
}

/// Room for views and copies.
pub fn long_row(b: &mut Builder) -> Option<()> {
    let (element, bytes) = (b.lane_int_type(), b.choices.pick(&[32, 48, 80, 176, 288]));
    b.add_row(Type::array(element.into(), bytes / element.size()), true)
}

pub fn by_value(b: &mut Builder) -> Option<()> {
    let ty = if b.choices.one_in(4) {
        b.standard_int_type().into()
    } else {
        b.rich_type().innermost().clone()
    };
    add_value(b, ty)
}

pub fn vector(b: &mut Builder) -> Option<()> {
    let ty = known_vector(b)?;
    add_value(b, ty)
}

fn add_value(b: &mut Builder, ty: Type) -> Option<()> {
    (b.can_be_passed(&ty) && b.program.size_of(&ty) <= MAX_PARAMETER_BYTES).then_some(())?;
    let (element, bytes) = (element_of(&b.program, &ty), b.random_bytes(&ty, 1));
    let only = element.values(&bytes).next().filter(|_| bytes.len() == element.size());
    let value = match only {
        Some(bits) => Arg::Scalar { element, bits },
        None => Arg::Bytes(bytes),
    };
    let name = format!("arg{}", b.scope.next_number());
    let parameter = b.add_parameter(Local::new(name, ty.clone()), Port::Value(value));
    b.scope.variables.push(Variable::new(Root::Local(parameter), ty, true));
    Some(())
}

/// How a launch file spells a buffer of `ty`: as its numbers if they are all alike, or as bytes.
fn element_of(program: &Program, ty: &Type) -> Element {
    match ty.innermost().lane() {
        Type::Int(int) => int.element(),
        Type::Float(float) => float.element(),
        Type::Wide(_) => Element::U64,
        Type::Struct(id) if program[*id].form.is_built_in => {
            element_of(program, &program[*id].fields[0].ty)
        }
        _ => Element::U8,
    }
}

fn input_value(data: &mut Choices, ty: Int, spread: Option<&Range<i64>>) -> u64 {
    match spread {
        Some(range) if ty != Int::Bool => ty.convert(
            (range.start + i64::from(data.below((range.end - range.start) as u32))) as u64,
        ),
        _ => data.edge_value(ty),
    }
}
