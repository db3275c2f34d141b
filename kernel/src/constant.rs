//! Constant expressions: array lengths, case labels and the initializers of globals.

use std::ops::Range;

use crate::{
    BinaryOp, Expr, ExprKind, FunctionId, Global, GlobalId, Int, LogicalOp, Program, Space, Type,
    UnaryOp, arith,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// An integer, a float or a piece of something else. Only the low bytes count.
    Bits(u64),
    Null,
    Function(FunctionId),
    Address(Address),
}

/// A pointer into a global.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub global: GlobalId,
    /// From the start of the global.
    pub offset: u32,
    /// The bytes of the global that it may move over.
    pub bounds: Range<u32>,
}

/// Up to eight bytes that a global's initializer spells out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InitialValue {
    pub offset: u32,
    pub size: u32,
    pub value: Constant,
}

impl Program {
    /// The values in a global's initializer, in address order. All other bytes start as zero.
    pub fn initial_values(&self, global: &Global) -> Vec<InitialValue> {
        let mut values = Vec::new();
        if let Some(init) = &global.init {
            self.flatten(init, 0, &mut values).expect("the typer allows only constants here");
        }
        values
    }

    /// Appends the values of `init`, if it is a constant.
    pub(crate) fn flatten(
        &self,
        init: &Expr,
        offset: u32,
        values: &mut Vec<InitialValue>,
    ) -> Option<()> {
        let mut push = |offset, size, value| values.push(InitialValue { offset, size, value });
        match (&init.kind, &init.ty) {
            (ExprKind::Aggregate(_, lanes), Type::Vector(vector)) if vector.is_of_bools() => {
                let pack = |bits, lane: &Expr| Some(bits << 1 | lane.int_constant()?);
                push(offset, vector.size(), Constant::Bits(lanes.iter().rev().try_fold(0, pack)?));
            }
            (ExprKind::Aggregate(ty, parts), _) => {
                for (index, part) in parts.iter().enumerate() {
                    let (_, start) = self.part(ty, index).expect("the typer counted the parts");
                    self.flatten(part, offset + start, values)?;
                }
            }
            (_, Type::Wide(_)) => {
                let value = init.number_constant()?;
                push(offset, 8, Constant::Bits(value as u64));
                push(offset + 8, 8, Constant::Bits((value >> 64) as u64));
            }
            (_, Type::Int(int @ Int::Field(field))) => {
                let bits = init.int_constant()? & u64::MAX >> (64 - field.bits);
                let bytes = (bits << field.first_bit).to_le_bytes();
                for (offset, &byte) in (offset..).zip(&bytes[..int.size() as usize]) {
                    match values.last_mut().filter(|last| last.offset == offset) {
                        Some(InitialValue { value: Constant::Bits(shared), .. }) => {
                            *shared |= u64::from(byte);
                        }
                        _ => values.push(InitialValue {
                            offset,
                            size: 1,
                            value: Constant::Bits(byte.into()),
                        }),
                    }
                }
            }
            (_, ty) => push(offset, self.size_of(ty), self.constant(init)?),
        }
        Some(())
    }

    fn constant(&self, expr: &Expr) -> Option<Constant> {
        if expr.ty.is_number() {
            return expr.number_constant().map(|value| Constant::Bits(value as u64));
        }
        match &expr.written().kind {
            ExprKind::Null => Some(Constant::Null),
            ExprKind::Function(id) => Some(Constant::Function(*id)),
            _ => self.address(expr).map(Constant::Address),
        }
    }

    fn address(&self, pointer: &Expr) -> Option<Address> {
        match &pointer.kind {
            ExprKind::Implicit(array) if array.ty.is_aggregate() => self.address_of_whole(array),
            ExprKind::Implicit(operand) => self.address(operand),
            ExprKind::AddressOf(object) => match &object.kind {
                ExprKind::Index(array, index) => {
                    self.moved(self.address_of_whole(array)?, index, self.size_of(&object.ty))
                }
                _ => self.address_of_whole(object),
            },
            ExprKind::Binary(BinaryOp::Add, start, count) => {
                self.moved(self.address(start)?, count, self.size_of(&start.ty.as_pointer()?.ty))
            }
            _ => None,
        }
    }

    /// A pointer to the start of `object` that may move over all of it and no further.
    fn address_of_whole(&self, object: &Expr) -> Option<Address> {
        let (outer, start) = match &object.kind {
            // Each block has its own shared memory, so no one address is right.
            &ExprKind::Global(global) if self[global].space != Space::Shared => {
                (Address { global, offset: 0, bounds: 0..self.size_of(&object.ty) }, 0)
            }
            ExprKind::Member(base, id, field) => {
                (self.address_of_whole(base)?, self[*id].fields[*field].offset)
            }
            ExprKind::Index(array, index) => {
                let index = usize::try_from(index.int_constant()?).ok()?;
                (self.address_of_whole(array)?, self.part(&array.ty, index)?.1)
            }
            _ => return None,
        };
        let offset = outer.offset + start;
        Some(Address { offset, bounds: offset..offset + self.size_of(&object.ty), ..outer })
    }

    fn moved(&self, start: Address, count: &Expr, stride: u32) -> Option<Address> {
        let count = count.ty.as_int()?.number(count.int_constant()?);
        let offset = u32::try_from(i128::from(start.offset) + count * i128::from(stride)).ok()?;
        (start.bounds.start..=start.bounds.end)
            .contains(&offset)
            .then_some(Address { offset, ..start })
    }
}

impl Expr {
    /// The value of an integer of up to 64 bits that is made of literals alone, and is defined.
    pub fn int_constant(&self) -> Option<u64> {
        self.ty.as_int().and(self.number_constant()).map(|value| value as u64)
    }

    /// Likewise for any number, in the form that [`arith`] takes.
    pub fn number_constant(&self) -> Option<u128> {
        let ty = Some(&self.ty).filter(|ty| ty.is_number())?;
        let value = match &self.kind {
            ExprKind::Literal(_, bits) | ExprKind::FloatLiteral(_, bits) => (*bits).into(),
            ExprKind::Implicit(a) | ExprKind::Cast(_, a) => {
                arith::convert(&a.ty, ty, a.number_constant()?, arith::default_rounding(ty))?
            }
            ExprKind::Unary(UnaryOp::Not, a) => a.number_constant()? ^ 1,
            ExprKind::Unary(op, a) => arith::negate_or_invert(*op, ty, a.number_constant()?)?,
            ExprKind::Binary(op, a, b) => {
                arith::operate(*op, &a.ty, a.number_constant()?, b.number_constant()?)?
            }
            ExprKind::Logical(op, a, b) => {
                let decided = u128::from(*op == LogicalOp::Or);
                if a.number_constant()? == decided { decided } else { b.number_constant()? }
            }
            ExprKind::Conditional(condition, a, b) => {
                if condition.number_constant()? != 0 { a } else { b }.number_constant()?
            }
            _ => return None,
        };
        // C++ has no constant that overflowed, or that is not a number.
        let is_special = |float: crate::Float| value as u64 & float.infinity() == float.infinity();
        (!ty.as_float().is_some_and(is_special)).then_some(value)
    }
}
