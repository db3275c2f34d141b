//! Numbers and vectors as they were at run time, and how the source and the launch spell them.

use warpsmith_kernel::launch::{Arg, Element};
use warpsmith_kernel::{BinaryOp, Expr, ExprKind, Int, Rounding, Type, Wide, arith};

use super::syntax::{binary, braces, cast, float_literal, literal};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    /// In the form that [`arith`] takes. A number has one lane.
    pub lanes: Vec<u128>,
}

impl Value {
    pub fn int(int: Int, bits: u64) -> Self {
        Self { ty: int.into(), lanes: vec![int.number(int.convert(bits)) as u128] }
    }

    /// `number` in every lane of a `ty`, if that is a number or a vector.
    pub fn splat(ty: &Type, number: u128) -> Option<Self> {
        let lane = arith::convert(&Int::Int.into(), ty.lane(), number, Rounding::Nearest);
        let lanes = ty.as_vector().map_or(1, |vector| vector.lanes as usize);
        Some(Self { ty: ty.clone(), lanes: vec![lane.filter(|_| is_numeric(ty))?; lanes] })
    }

    /// The bits of a number of up to 64 of them.
    pub fn bits(&self) -> u64 {
        self.lanes[0] as u64
    }

    /// A constant with this value, unless it is infinite or not a number. An integer that C++
    /// would promote has the promoted type.
    pub fn spelled(&self) -> Option<Expr> {
        let Type::Vector(vector) = &self.ty else { return spell(&self.ty, self.lanes[0]) };
        let used = self.lanes.iter().rposition(|&lane| lane != 0).map_or(0, |last| last + 1);
        let lanes = self.lanes[..used].iter().map(|&lane| spell(&vector.lane, lane));
        Some(braces(&self.ty, lanes.collect::<Option<_>>()?))
    }

    /// The same number in a type that has no padding and no ABI of its own.
    pub fn in_standard_type(&self) -> Self {
        Self { ty: standard(&self.ty), lanes: self.lanes.clone() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let size = match &self.ty {
            Type::Wide(_) => 16,
            ty => element(ty).size(),
        };
        let lanes = self.lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(size));
        let mut bytes: Vec<u8> = lanes.collect();
        bytes.resize(bytes.len().next_power_of_two(), 0);
        bytes
    }
}

pub fn is_numeric(ty: &Type) -> bool {
    ty.lane().is_number()
}

/// Whether every compiler passes a `ty` by value in the one obvious way.
pub fn is_plain(ty: &Type) -> bool {
    match ty {
        Type::Int(int) => int.is_standard(),
        Type::Float(float) => float.size() >= 4,
        _ => false,
    }
}

/// The standard type that holds every value of a bit-field, a `_BitInt` or a vector of `bool`.
pub fn standard(ty: &Type) -> Type {
    match ty {
        Type::Int(int) if !int.is_standard() => {
            Int::of_size(int.bits().next_power_of_two().max(32) / 8, int.is_signed()).into()
        }
        Type::Wide(wide) => Type::Wide(Wide { bits: 128, ..*wide }),
        Type::Vector(vector) if vector.is_of_bools() => vector.with_lane(Int::UChar).into(),
        other => other.clone(),
    }
}

/// How a launch file best shows objects of type `ty`.
pub fn element(ty: &Type) -> Element {
    match ty.innermost().lane() {
        Type::Int(int) => int.element(),
        Type::Float(float) => float.element(),
        Type::Wide(_) => Element::U64,
        _ => Element::U8,
    }
}

/// The argument that passes `bytes` for a parameter of type `ty`.
pub fn by_value(ty: &Type, bytes: Vec<u8>) -> Arg {
    let element = element(ty);
    match element.values(&bytes).next() {
        Some(bits) if bytes.len() == element.size() => Arg::Scalar { element, bits },
        _ => Arg::Bytes(bytes.clone()),
    }
}

fn spell(ty: &Type, number: u128) -> Option<Expr> {
    let low = number as u64;
    Some(match *ty {
        Type::Int(int @ Int::Exact { .. }) => cast(ty, literal(int, low)),
        Type::Int(int) => literal(int, low),
        Type::Float(float) if low & float.infinity() == float.infinity() => return None,
        Type::Float(float) => float_literal(float, low),
        _ if Int::Long.holds(number as i128) => cast(ty, literal(Int::Long, low)),
        _ => {
            let high = cast(&Type::Wide(Wide::UINT128), literal(Int::ULong, (number >> 64) as u64));
            let high = binary(BinaryOp::Shl, high, literal(Int::Int, 64));
            cast(ty, binary(BinaryOp::Or, high, literal(Int::ULong, low)))
        }
    })
}

/// Whether `expr` is a constant as it stands: literals, with operators, casts and braces.
pub fn is_constant(expr: &Expr) -> bool {
    use ExprKind::*;
    match expr.kind {
        Literal(..) | FloatLiteral(..) | Null => true,
        Implicit(_) | Cast(..) | Unary(..) | Binary(..) | Logical(..) | Conditional(..)
        | Aggregate(..) => expr.kind.operands().all(is_constant),
        _ => false,
    }
}
