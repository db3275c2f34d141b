//! clang's vectors. Each rule builds the type that is `wanted`.

use warpsmith_kernel::BinaryOp::{Add, And, Div, Eq, Gt, Lt, Mul, Ne, Or, Rem, Shl, Shr, Sub, Xor};
use warpsmith_kernel::{Block, Expr, ExprKind, Int, Type, UnaryOp, Vector, arith};

use super::condition::COMPARISONS;
use super::place::Use;
use super::types::known_vector;
use crate::builder::Builder;
use crate::syntax::{
    binary, call, choose_lanes, conditional, convert, float_constant, index, int, node, summary,
    try_call, unary,
};

impl Builder<'_, '_> {
    fn wanted_vector(&self) -> Vector {
        self.wanted.as_vector().expect("this table is drawn for vectors").clone()
    }

    /// A vector of the wanted type, or a number for all its lanes.
    fn vector_or_lane(&mut self) -> Expr {
        let lane = self.wanted.lane().clone();
        match self.choices.below(6) {
            0..=3 => self.wanted_operand(),
            _ if lane == Type::BOOL => self.wanted_operand(),
            _ => convert(&lane, self.part(&lane)),
        }
    }

    /// One of the kernel's vector types that is `suitable`, or else `other`.
    fn known_or(&mut self, other: Vector, suitable: impl Fn(&Vector) -> bool) -> Type {
        let known = self
            .vectors
            .iter()
            .find(|each| Some(*each) != self.wanted.as_vector() && suitable(each))
            .cloned();
        known.filter(|_| !self.choices.one_in(4)).unwrap_or(other).into()
    }
}

pub fn assignment(b: &mut Builder) -> Option<Block> {
    let ty = known_vector(b)?;
    b.update_or_declare(ty)
}

pub fn read(b: &mut Builder) -> Option<Expr> {
    let wanted = b.wanted.clone();
    b.place(Use::Read, &|ty| *ty == wanted).or_else(|| literal(b))
}

/// Some lanes are constants and some are not.
pub fn literal(b: &mut Builder) -> Option<Expr> {
    Some(b.braces(&b.wanted.clone(), &mut Builder::part))
}

pub fn arithmetic(b: &mut Builder) -> Option<Expr> {
    let op = match b.wanted.lane() {
        Type::Float(_) => b.choices.pick(&[Add, Mul, Sub, Div]),
        Type::Int(Int::Bool) => b.choices.pick(&[Xor, And, Or, Eq, Ne]),
        _ => b.choices.pick(&[Add, Sub, Mul, Xor, And, Or, Shl, Shr, Add, Sub, Shr, Div, Rem]),
    };
    Some(binary(op, b.wanted_operand(), b.vector_or_lane()))
}

pub fn prefix(b: &mut Builder) -> Option<Expr> {
    let op = match b.wanted.lane() {
        Type::Float(_) => UnaryOp::Neg,
        Type::Int(Int::Bool) => UnaryOp::BitNot,
        _ => b.choices.pick(&[UnaryOp::Neg, UnaryOp::BitNot]),
    };
    Some(unary(op, b.wanted_operand()))
}

/// The lanes' truths, as the wanted type.
pub fn compare(b: &mut Builder) -> Option<Expr> {
    let (vector, wanted) =
        (Some(b.wanted_vector()).filter(|vector| !vector.is_of_bools())?, b.wanted.clone());
    let truths = binary(b.choices.pick(&COMPARISONS), b.wanted_operand(), b.vector_or_lane());
    Some(match vector.lane {
        Type::Float(_) => node(ExprKind::ConvertLanes(wanted, truths.into())),
        _ => convert(&wanted, truths),
    })
}

pub fn select(b: &mut Builder) -> Option<Expr> {
    if b.wanted_vector().is_of_bools() || b.choices.one_in(4) {
        return Some(conditional(b.condition(), b.wanted_operand(), b.wanted_operand()));
    }
    let (first, second) = b.at_depth(0, |b| (b.wanted_operand(), b.wanted_operand()));
    let truths = binary(b.choices.pick(&COMPARISONS), first.clone(), second.clone());
    Some(choose_lanes(truths, if b.choices.one_in(2) { b.wanted_operand() } else { first }, second))
}

pub fn conversion(b: &mut Builder) -> Option<Expr> {
    let to = b.wanted_vector();
    let other = to.with_lane(b.lane_int_type());
    let from = b.known_or(other, |each| each.lanes == to.lanes);
    let (Type::Float(float), Type::Int(int)) = (from.lane(), &to.lane) else {
        let value = b.operand_of(&from);
        return b.typer().expr(ExprKind::ConvertLanes(to.into(), value.into())).ok();
    };
    // No lane may be out of range.
    let value = b.at_depth(0, |b| b.operand_of(&from));
    let limits = [(Gt, int.lowest().max(-60_000)), (Lt, int.highest().min(60_000) / 2)];
    let clamped = limits.into_iter().fold(value, |value, (op, limit)| {
        let limit = float_constant(*float, arith::float::from_f64(*float, limit as f64));
        let lanes = node(ExprKind::Aggregate(from.clone(), vec![limit.clone(); 2]));
        choose_lanes(binary(op, value.clone(), limit), value, lanes)
    });
    Some(node(ExprKind::ConvertLanes(to.into(), clamped.into())))
}

pub fn shuffle(b: &mut Builder) -> Option<Expr> {
    let to =
        Some(b.wanted_vector()).filter(|vector| !vector.is_of_bools() && vector.lanes <= 16)?;
    let resized = Vector { lanes: b.choices.pick(&[to.lanes, to.lanes, 2, 4, 8]), ..to.clone() };
    let from = b.known_or(resized, |each| each.lane == to.lane);
    let count = from.as_vector()?.lanes * 2;
    let (start, stride) = (b.choices.below(count), b.choices.pick(&[0, 1, 2, count - 1]));
    let mut arguments = vec![b.operand_of(&from), b.at_depth(0, |b| b.operand_of(&from))];
    for lane in 0..to.lanes {
        arguments.push(int(if stride == 0 {
            b.choices.below(count)
        } else {
            (start + lane * stride) % count
        }));
    }
    Some(convert(&to.into(), call("__builtin_shufflevector", arguments)))
}

/// The same bits, cut into other lanes or taken from one integer.
pub fn reinterpret(b: &mut Builder) -> Option<Expr> {
    let to = Some(b.wanted_vector()).filter(|to| to.lane.is_integer() && !to.is_of_bools())?;
    let lane = b.lane_int_type();
    let from = match to.size() / lane.size() {
        1 => lane.into(),
        lanes @ 2..=32 => Vector { lane: lane.into(), lanes, is_extended: to.is_extended }.into(),
        _ => return None,
    };
    let value = b.exact_operand(&from);
    b.typer().expr(ExprKind::Cast(to.into(), value.into())).ok()
}

/// `__builtin_elementwise_` and one of `names`.
pub fn elementwise(b: &mut Builder, names: &[&str]) -> Option<Expr> {
    let name = b.choices.pick(names);
    let arguments =
        (0..if matches!(name, "abs" | "bitreverse") { 1 } else { 2 }).map(|_| b.wanted_operand());
    try_call(&format!("__builtin_elementwise_{name}"), arguments.collect())
}

/// A lane of a computed vector.
pub fn lane(b: &mut Builder) -> Option<Expr> {
    let ty = known_vector(b)?;
    let lanes = ty.as_vector()?.lanes;
    let value = b.at_depth(b.depth.max(1), |b| b.operand_of(&ty));
    let at = b.at_depth(0, |b| b.index_in(0..lanes.into()));
    (!at.has_effects).then(|| summary(index(value, at)))
}

/// `__builtin_reduce_` and one of `names`.
pub fn reduce(b: &mut Builder, names: &[&str]) -> Option<Expr> {
    let ty = known_vector(b)?;
    try_call(&format!("__builtin_reduce_{}", b.choices.pick(names)), vec![b.operand_of(&ty)])
}

/// All the bits of a short vector as one integer.
pub fn bits(b: &mut Builder) -> Option<Expr> {
    let ty = known_vector(b).filter(|ty| ty.lane().is_integer())?;
    let int = Int::of_size(b.program.size_of(&ty), b.choices.one_in(2));
    let value = b.operand_of(&ty);
    b.typer().expr(ExprKind::Cast(int.into(), value.into())).ok()
}
