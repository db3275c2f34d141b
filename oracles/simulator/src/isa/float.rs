//! Floating-point arithmetic.
//!
//! Plain `f32` and `f64` with rounding to nearest run on the host's vector unit. Every other form
//! goes through exact arithmetic. A `mul` and an `add` are never fused, which is one of the
//! answers that the ISA allows.

use super::compute::{Compute, Rule, Value, approximate, binary, scalar, ternary, unary};
use super::softfloat::{Format, Number, Rounding};
use super::{Flow, Opcode, Type};
use crate::lanes::low_bits;

pub fn decode(op: &mut Opcode) -> Option<Compute> {
    let (ty, narrow) = match op.types[..] {
        [ty] => (ty, ty),
        // Mixed precision: all sources but the last are halves.
        [Type::F32, half @ (Type::F16 | Type::Bf16)]
            if matches!(op.name, "add" | "sub" | "fma") =>
        {
            (Type::F32, half)
        }
        _ => return None,
    };
    let format = Format::of(ty).filter(|format| format.bits() >= 16 && ty != Type::Tf32)?;
    let finish = Finish::take(op, format);
    let name = op.name;
    match name {
        "copysign" => {
            let copy = scalar(ty, &[ty; 2], move |[sign, b, ..]| {
                sign & format.sign() | format.magnitude(b)
            });
            Some(copy.with(Flow::Moves(0b11)))
        }
        "testp" => classify(op, ty, format),
        "abs" | "neg" => Some(change_sign(op.name == "abs", ty, finish)),
        "min" | "max" => {
            let mut compute = extreme(op, ty, finish);
            compute.folds = ty == Type::F32;
            Some(compute)
        }
        _ if op.one_of(&["approx", "full"]).is_some() => approximation(op.name, ty, finish),
        _ => {
            let rounding = Rounding::take(op).unwrap_or(Rounding::NearestEven);
            let is_plain = rounding == Rounding::NearestEven
                && ty == narrow
                && !finish.saturates
                && !finish.rectifies;
            match ty {
                Type::F32 if is_plain => on_host::<f32>(name, finish.flushes),
                Type::F64 if is_plain => on_host::<f64>(name, finish.flushes),
                _ => exact(name, ty, narrow, rounding, finish),
            }
        }
    }
}

/// What is done to a result after rounding.
#[derive(Clone, Copy)]
pub struct Finish {
    pub format: Format,
    /// `.ftz`, which applies to the sources too.
    pub flushes: bool,
    /// `.sat`
    pub saturates: bool,
    /// `.relu`
    pub rectifies: bool,
}

impl Finish {
    pub fn take(op: &mut Opcode, format: Format) -> Self {
        Self {
            format,
            flushes: op.take("ftz"),
            saturates: op.take("sat"),
            rectifies: op.take("relu"),
        }
    }

    pub fn source(self, bits: u64) -> u64 {
        if self.flushes { self.format.flush(bits) } else { bits }
    }

    pub fn result(self, bits: u64) -> u64 {
        let (format, bits) = (self.format, self.source(bits));
        if format.is_nan(bits) {
            return if self.saturates { 0 } else { bits };
        }
        match bits & format.sign() {
            0 if self.saturates => bits.min(format.one()),
            1.. if self.saturates || self.rectifies => 0,
            _ => bits,
        }
    }
}

/// Applies a rule to the one value of a type, or to each half of a pair.
fn each_half(ty: Type, format: Format, sources: [u64; 4], rule: impl Fn([u64; 4]) -> u64) -> u64 {
    let width = format.bits();
    let half = |index: u32| {
        rule(sources.map(|source| source >> (index * width) & low_bits(width))) << (index * width)
    };
    (0..ty.bits() / width).map(half).sum()
}

/// Wraps a rule on single values in `.ftz`, `.sat` and `.relu`.
fn elementwise(
    ty: Type,
    sources: &[Type],
    finish: Finish,
    rule: impl Fn([u64; 4]) -> u64 + Rule,
) -> Compute {
    let rule =
        move |values: [u64; 4]| finish.result(rule(values.map(|value| finish.source(value))));
    scalar(ty, sources, move |values| each_half(ty, finish.format, values, &rule)).with(flow(ty))
}

fn flow(ty: Type) -> Flow {
    if matches!(ty, Type::F16x2 | Type::Bf16x2 | Type::F32x2) {
        Flow::Pairwise
    } else {
        Flow::Opaque
    }
}

fn exact(
    name: &str,
    ty: Type,
    narrow: Type,
    rounding: Rounding,
    finish: Finish,
) -> Option<Compute> {
    type Exact = fn([Number; 3], Rounding) -> Number;
    let (count, rule): (usize, Exact) = match name {
        "add" => (2, |[a, b, _], rounding| a.sum(b, rounding)),
        "sub" => (2, |[a, b, _], rounding| a.sum(b.negated(), rounding)),
        "mul" => (2, |[a, b, _], _| a.product(b)),
        "fma" | "mad" => (3, |[a, b, c], rounding| a.product(b).sum(c, rounding)),
        "div" => (2, |[a, b, _], _| a.quotient(b)),
        "rcp" => (1, |[a, ..], _| Number::integer(1).quotient(a)),
        "sqrt" => (1, |[a, ..], _| a.square_root()),
        _ => return None,
    };
    let types: [_; 3] = std::array::from_fn(|index| if index + 1 < count { narrow } else { ty });
    let formats = [Format::of(types[0])?, Format::of(types[1])?, Format::of(types[2])?];
    Some(elementwise(ty, &types[..count], finish, move |values| {
        let result = rule([0, 1, 2].map(|index| formats[index].unpack(values[index])), rounding);
        // Double precision passes the payload of a NaN on.
        let payload =
            values.into_iter().find(|&value| ty == Type::F64 && finish.format.is_nan(value));
        payload.map_or_else(|| finish.format.round(result, rounding, false), |nan| nan | 1 << 51)
    }))
}

/// The two types that the host has.
pub trait Host:
    Value
    + PartialOrd
    + std::ops::Add<Output = Self>
    + std::ops::Sub<Output = Self>
    + std::ops::Mul<Output = Self>
    + std::ops::Div<Output = Self>
{
    const ONE: Self;
    fn fused(self, b: Self, c: Self) -> Self;
    fn root(self) -> Self;
    fn flushed(self, flushes: bool) -> Self;
    /// With the NaN that a GPU would give.
    fn canonical(self) -> Self;
}

impl Host for f32 {
    const ONE: Self = 1.0;

    #[inline(always)]
    fn fused(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn flushed(self, flushes: bool) -> Self {
        let least = if flushes { Self::MIN_POSITIVE } else { 0.0 };
        if self.abs() < least { 0f32.copysign(self) } else { self }
    }

    #[inline(always)]
    fn canonical(self) -> Self {
        Self::from_bits(if self.is_nan() { 0x7fff_ffff } else { self.to_bits() })
    }
}

impl Host for f64 {
    const ONE: Self = 1.0;

    #[inline(always)]
    fn fused(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    /// Only the approximate forms can flush a double.
    #[inline(always)]
    fn flushed(self, _: bool) -> Self {
        self
    }

    #[inline(always)]
    fn canonical(self) -> Self {
        self
    }
}

fn on_host<T: Host>(name: &str, flushes: bool) -> Option<Compute> {
    let read = move |source: T| source.flushed(flushes);
    let finish = move |result: T| result.flushed(flushes).canonical();
    Some(match name {
        "add" => binary(move |a, b| finish(read(a) + read(b))),
        "sub" => binary(move |a, b| finish(read(a) - read(b))),
        "mul" => binary(move |a, b| finish(read(a) * read(b))),
        "div" => binary(move |a, b| finish(read(a) / read(b))),
        "fma" | "mad" => ternary(move |a, b, c| finish(read(a).fused(read(b), read(c)))),
        "rcp" => unary(move |a| finish(T::ONE / read(a))),
        "sqrt" => unary(move |a| finish(read(a).root())),
        _ => return None,
    })
}

/// Only the sign bit changes, which for a NaN is as good an answer as any.
fn change_sign(clears: bool, ty: Type, finish: Finish) -> Compute {
    let format = finish.format;
    match ty {
        Type::F32 if clears => unary(move |a: f32| a.flushed(finish.flushes).abs()),
        Type::F32 => unary(move |a: f32| -a.flushed(finish.flushes)),
        Type::F64 if clears => unary(|a: f64| if a.is_nan() { a } else { a.abs() }),
        Type::F64 => unary(|a: f64| -a),
        _ => elementwise(ty, &[ty], finish, move |[a, ..]| {
            if clears { format.magnitude(a) } else { a ^ format.sign() }
        }),
    }
}

fn extreme(op: &mut Opcode, ty: Type, finish: Finish) -> Compute {
    let (format, is_max) = (finish.format, op.name == "max");
    let (keeps_nan, joins_signs, drops_signs) =
        (op.take("NaN"), op.take("xorsign"), op.take("abs"));
    if ty == Type::F32 && !keeps_nan && !drops_signs {
        return binary(move |a: f32, b: f32| {
            let (a, b) = (a.flushed(finish.flushes), b.flushed(finish.flushes));
            let takes_a = b.is_nan() | !a.is_nan() & (a.total_cmp(&b).is_gt() == is_max);
            (if takes_a { a } else { b }).canonical()
        });
    }
    elementwise(ty, &[ty; 2], finish, move |[a, b, ..]| {
        let sign = if joins_signs { (a ^ b) & format.sign() } else { 0 };
        let [a, b] = [a, b].map(|value| if drops_signs { format.magnitude(value) } else { value });
        let result = extreme_number(format, is_max, a, b);
        let gives_nan =
            format.is_nan(result) || keeps_nan && (format.is_nan(a) || format.is_nan(b));
        if gives_nan { format.nan() } else { result | sign }
    })
}

fn classify(op: &mut Opcode, ty: Type, format: Format) -> Option<Compute> {
    // Zero counts as normal. The bits stand for: NaN, infinite, subnormal, normal.
    let classes = [
        ("notanumber", 8),
        ("infinite", 4),
        ("subnormal", 2),
        ("normal", 1),
        ("finite", 3),
        ("number", 7),
    ];
    let wanted = op.choose(&classes)?;
    Some(scalar(Type::Pred, &[ty], move |[a, ..]| {
        let class = match format.unpack(a) {
            Number::Nan => 8,
            Number::Infinite { .. } => 4,
            Number::Finite(_) if format.flush(a) != a => 2,
            Number::Finite(_) => 1,
        };
        (class & wanted != 0).into()
    }))
}

/// The nearest value to the true one, which is within every error bound that the ISA states.
fn approximation(name: &str, ty: Type, finish: Finish) -> Option<Compute> {
    let rule: fn(f64, f64) -> f64 = match name {
        "div" => |a, b| a / b,
        "rcp" => |a, _| a.recip(),
        "sqrt" => |a, _| a.sqrt(),
        "rsqrt" => |a, _| a.sqrt().recip(),
        "sin" => |a, _| a.sin(),
        "cos" => |a, _| a.cos(),
        "lg2" => |a, _| a.log2(),
        "ex2" => |a, _| a.exp2(),
        "tanh" => |a, _| a.tanh(),
        _ => return None,
    };
    let (format, nearest) = (finish.format, Rounding::NearestEven);
    let widen = move |bits| {
        f64::from_bits(Format::F64.round(format.unpack(finish.source(bits)), nearest, false))
    };
    let one = move |[a, b, ..]: [u64; 4]| {
        finish.result(format.round(
            Format::F64.unpack(rule(widen(a), widen(b)).to_bits()),
            nearest,
            false,
        ))
    };
    let sources = if name == "div" { 2 } else { 1 };
    Some(approximate(ty, &[ty; 2][..sources], move |values| each_half(ty, format, values, one)))
}

/// The sum that `atom.add` stores.
pub fn atomic_sum(ty: Type, flushes: bool, rounding: Rounding, a: u64, b: u64) -> u64 {
    let format = Format::of(ty).expect("the type is a floating-point one");
    let finish = Finish { format, flushes, saturates: false, rectifies: false };
    each_half(ty, format, [a, b, 0, 0], |values| {
        let [a, b] = [values[0], values[1]].map(|bits| format.unpack(finish.source(bits)));
        finish.result(format.round(a.sum(b, rounding), rounding, false))
    })
}

/// The result of `atom.min`, `atom.max` and `redux.sync`, which pass over a NaN.
pub fn atomic_extreme(ty: Type, is_max: bool, a: u64, b: u64) -> u64 {
    let format = Format::of(ty).expect("the type is a floating-point one");
    each_half(ty, format, [a, b, 0, 0], |[a, b, ..]| extreme_number(format, is_max, a, b))
}

fn extreme_number(format: Format, is_max: bool, a: u64, b: u64) -> u64 {
    match (format.is_nan(a), format.is_nan(b)) {
        (true, true) => format.nan(),
        (false, false) if (format.rank(a) > format.rank(b)) == is_max => a,
        (false, true) => a,
        _ => b,
    }
}
