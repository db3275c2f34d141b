//! Memory as bytes: `memcpy` and its kin, and views of it as other types.

use warpsmith_kernel::BinaryOp::{Add, Mul};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, Pointee, StmtKind, Type, Vector};

use super::place::Use;
use super::types::known_vector;
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{assign, binary, int, node, wrapped_below};

/// Some object, by a pointer to its start.
#[derive(Clone)]
struct Bytes {
    variable: usize,
    start: Expr,
    size: u32,
    align: u32,
}

impl Builder<'_, '_> {
    /// An object of at least `least` bytes, in which any bits are a value. Unions count too.
    fn bytes(
        &mut self,
        purpose: Use,
        least: u32,
        eligible: impl Fn(usize) -> bool,
    ) -> Option<Bytes> {
        let sizes: Vec<(Type, u32)> = self
            .scope
            .variables
            .iter()
            .map(|each| each.ty.clone())
            .filter(|ty| self.is_raw(ty))
            .map(|ty| (ty.clone(), self.program.size_of(&ty)))
            .collect();
        let size_of = |variable: &Variable| {
            let element =
                sizes.iter().find(|(ty, _)| *ty == variable.ty).map_or(0, |(_, size)| *size);
            match &variable.root {
                Root::Pointer(_, indices) => element * indices.end as u32,
                _ => element,
            }
        };
        // Most variables are lone integers, and they are the least interesting.
        let is_large = |number, each: &Variable| eligible(number) && size_of(each) >= least;
        let is_rich = |number, each: &Variable| {
            is_large(number, each) && (each.ty.has_parts() || size_of(each) > 8)
        };
        let rich =
            self.pick_variable(purpose, is_rich, &|_| true).filter(|_| !self.choices.one_in(8));
        let number = rich.or_else(|| self.pick_variable(purpose, is_large, &|_| true))?;
        let variable = self.scope.variables[number].clone();
        let start = match variable.root {
            Root::Pointer(pointer, _) => self.node(ExprKind::Local(pointer)),
            _ => {
                let object = self.place_in(number, purpose, &|_| true);
                self.start_of(object)
            }
        };
        self.scope.variables[number].is_unread |= purpose == Use::PointToWrite;
        Some(Bytes {
            variable: number,
            start,
            size: size_of(&variable),
            align: self.program.align_of(&variable.ty),
        })
    }

    fn is_raw(&self, ty: &Type) -> bool {
        let is_picky = |part: &Type| match part {
            Type::Int(int) => matches!(int, Int::Bool | Int::Exact { .. }),
            Type::Wide(wide) => wide.bits < 128,
            other => other.as_float().is_some(),
        };
        self.is_union(ty.innermost()) || !self.mentions(ty, &is_picky)
    }

    /// A multiple of `unit` up to `most`, which is often known only at run time.
    fn amount(&mut self, unit: u32, most: u32) -> Expr {
        let count = most / unit + 1;
        if count == 1 || self.choices.one_in(2) {
            return int(self.choices.below(count) * unit);
        }
        let count = if self.choices.one_in(2) { 1 << count.ilog2() } else { count };
        let units = wrapped_below(self.leaf(), count.min(40));
        if unit == 1 { units } else { binary(Mul, units, int(unit)) }
    }

    /// A pointer to `length` bytes somewhere in `bytes`, aligned to `align`.
    fn somewhere_in(&mut self, bytes: &Bytes, length: u32, align: u32) -> Expr {
        let pointee = bytes.start.ty.as_pointer().expect("it is a pointer").clone();
        let (stride, room) = (self.program.size_of(&pointee.ty), bytes.size - length);
        let (start, offset) = if stride >= align && (stride == 1 || self.choices.one_in(2)) {
            (bytes.start.clone(), self.amount(1, room / stride))
        } else {
            let as_bytes = Type::pointer(Int::UChar.into(), pointee.is_const);
            (
                self.node(ExprKind::Cast(as_bytes, bytes.start.clone().into())),
                self.amount(align, room),
            )
        };
        if offset.int_constant() == Some(0) {
            bytes.start.clone()
        } else {
            binary(Add, start, offset)
        }
    }

    /// A pointer that sees `count` values of type `ty` somewhere in `bytes`.
    fn view_of(&mut self, bytes: &Bytes, ty: &Type, count: u32, is_const: bool) -> Expr {
        let align =
            self.choices.pick(&[1, 16, 16, 2]).min(bytes.align).min(self.program.align_of(ty));
        let pointer = self.somewhere_in(bytes, self.program.size_of(ty) * count, align);
        let pointee = Pointee { ty: ty.clone(), is_const, is_volatile: false, view: Some(align) };
        self.node(ExprKind::Cast(pointee.into(), pointer.into()))
    }

    /// A length of at most `most`, and how long it can be.
    fn length(&mut self, most: u32) -> (Expr, u32) {
        let longest = match self.choices.below(3) {
            0 => most,
            1 => 1 << self.choices.below(most.ilog2() + 1),
            _ => self.choices.within(1..=most),
        };
        let unit = self.choices.pick(&[1, 1, 4]).min(longest);
        (if self.choices.one_in(3) { self.amount(unit, longest) } else { int(longest) }, longest)
    }
}

/// `name(to, from, length)`. Only `memmove` copies within one object.
pub fn copy(b: &mut Builder, name: &str) -> Option<Block> {
    let to = b.bytes(Use::PointToWrite, 2, |_| true)?;
    let from = match name.ends_with("memmove") && !b.choices.one_in(4) {
        true => to.clone(),
        false => b.bytes(Use::Point, 2, |number| number != to.variable)?,
    };
    let (length, longest) =
        b.length(to.size.min(from.size) - u32::from(to.variable == from.variable));
    let arguments =
        vec![b.somewhere_in(&to, longest, 1), b.somewhere_in(&from, longest, 1), length];
    b.effect(b.typer().built_in(name, arguments).ok()?)
}

pub fn fill(b: &mut Builder, name: &str) -> Option<Block> {
    let to = b.bytes(Use::PointToWrite, 2, |_| true)?;
    let (length, longest) = b.length(to.size);
    let byte = if b.choices.one_in(2) {
        int(b.choices.pick(&[0, 255, 0x80, 1, -2, 0x15a]))
    } else {
        b.leaf()
    };
    let arguments = vec![b.somewhere_in(&to, longest, 1), byte, length];
    b.effect(b.typer().built_in(name, arguments).ok()?)
}

/// A pointer variable that sees an object as integers of another size.
pub fn scalar_view(b: &mut Builder) -> Option<Block> {
    let ty = b.lane_int_type().into();
    view(b, ty)
}

pub fn vector_view(b: &mut Builder) -> Option<Block> {
    let ty = match known_vector(b).filter(|ty| ty.lane().is_integer() && *ty.lane() != Type::BOOL) {
        Some(known) if !b.choices.one_in(3) => known,
        _ => {
            let bytes = b.choices.pick(&[16, 8, 16, 4, 32]);
            vector_of_size(b, bytes)
        }
    };
    view(b, ty)
}

/// Loads a vector, often a large one, and stores it elsewhere. The two places may overlap.
pub fn vector_copy(b: &mut Builder) -> Option<Block> {
    let to = b.bytes(Use::PointToWrite, 8, |_| true)?;
    let from = if b.choices.one_in(3) { b.bytes(Use::Point, 8, |_| true)? } else { to.clone() };
    let ty = vector_of_size(b, (1 << (to.size.min(from.size) - 1).ilog2()).min(256));
    let loaded = node(ExprKind::Deref(b.view_of(&from, &ty, 1, true).into()));
    let target = node(ExprKind::Deref(b.view_of(&to, &ty, 1, false).into()));
    // An assignment may not overlap inexactly, so the value goes through a variable.
    let local = b.new_local(ty, None);
    let store = assign(None, target, b.node(ExprKind::Local(local)));
    Some(vec![b.stmt(StmtKind::Declare(local, Some(loaded))), b.stmt(StmtKind::Expr(store))])
}

fn vector_of_size(b: &mut Builder, bytes: u32) -> Type {
    let lane = b.lane_int_type();
    let size = lane.size().clamp(bytes.div_ceil(Vector::MAX_LANES), bytes / 2);
    Vector {
        lane: Int::of_size(size, lane.is_signed()).into(),
        lanes: bytes / size,
        is_extended: false,
    }
    .into()
}

fn view(b: &mut Builder, ty: Type) -> Option<Block> {
    let is_writable = !b.scope.is_pure && b.choices.one_in(2);
    let size = b.program.size_of(&ty);
    let bytes =
        b.bytes(if is_writable { Use::PointToWrite } else { Use::Point }, size, |_| true)?;
    let count = b.choices.pick(&[1, 1, 2, 3]).min(bytes.size / size);
    let pointer = b.view_of(&bytes, &ty, count, !is_writable);
    let local = b.new_local(pointer.ty.clone(), None);
    let variable = Variable::new(Root::Pointer(local, 0..count.into()), ty, is_writable);
    b.scope.variables.push(Variable { is_qualified: true, ..variable });
    Some(vec![b.stmt(StmtKind::Declare(local, Some(pointer)))])
}
