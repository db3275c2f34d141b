//! PTX's types, as far as choosing operands and comparing results needs them.

use std::fmt;

use warpsmith_kernel::launch::Element;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Pred,
    /// Any integer, in a register of so many bits.
    Bits(u32),
    /// One number of a format, or two side by side.
    Float(Format, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Format {
    name: &'static str,
    pub bits: u32,
    pub fraction: u32,
}

const FORMATS: [Format; 6] = [
    Format { name: "f16", bits: 16, fraction: 10 },
    Format { name: "bf16", bits: 16, fraction: 7 },
    Format { name: "f32", bits: 32, fraction: 23 },
    Format { name: "f64", bits: 64, fraction: 52 },
    Format { name: "e4m3", bits: 8, fraction: 3 },
    Format { name: "e5m2", bits: 8, fraction: 2 },
];

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        // A tf32 is an f32 with a short fraction.
        let name = if name == "tf32" { "f32" } else { name };
        let (single, count) = name.strip_suffix("x2").map_or((name, 1), |single| (single, 2));
        if let Some(format) = FORMATS.into_iter().find(|format| format.name == single) {
            return Some(Self::Float(format, count));
        }
        match single.strip_prefix(['b', 's', 'u']).and_then(|bits| bits.parse::<u32>().ok()) {
            Some(bits @ (8 | 16 | 32 | 64)) => Some(Self::Bits((bits * count).max(16))),
            _ => (name == "pred").then_some(Self::Pred),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Pred => 1,
            Self::Bits(bits) => bits,
            Self::Float(format, count) => format.bits * count,
        }
    }

    /// How it is kept in a buffer.
    pub fn element(self) -> Element {
        match self.bits() {
            1 => Element::U8,
            16 => Element::U16,
            32 => Element::U32,
            _ => Element::U64,
        }
    }

    /// The numbers that `bits` hold, low half first. An integer holds none.
    pub fn numbers(self, bits: u64) -> impl Iterator<Item = (Format, u64)> {
        let float =
            if let Self::Float(format, count) = self { Some((format, count)) } else { None };
        float.into_iter().flat_map(move |(format, count)| {
            (0..count).map(move |half| (format, bits >> (half * format.bits) & ones(format.bits)))
        })
    }
}

impl Format {
    pub fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The exponent field of 1.0.
    pub fn bias(self) -> u64 {
        ones(self.bits - self.fraction - 2)
    }

    pub fn infinity(self) -> u64 {
        (self.sign() - 1) & !ones(self.fraction)
    }

    pub fn is_nan(self, bits: u64) -> bool {
        // e4m3 has no infinity, and one NaN of each sign.
        let greatest = if self.name == "e4m3" { self.sign() - 2 } else { self.infinity() };
        bits & !self.sign() > greatest
    }

    /// Right for zero and normal numbers. The rest are only as tiny or as huge as they should be.
    pub fn value(self, bits: u64) -> f64 {
        let exponent = ((bits & !self.sign()) >> self.fraction) as i32;
        let fraction = (bits & ones(self.fraction)) as f64 / (1u64 << self.fraction) as f64;
        let magnitude =
            (f64::from(exponent.min(1)) + fraction) * 2f64.powi(exponent - self.bias() as i32);
        if bits & self.sign() == 0 { magnitude } else { -magnitude }
    }
}

pub fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pred => f.write_str("pred"),
            Self::Bits(bits) => write!(f, "b{bits}"),
            Self::Float(format, 1) => f.write_str(format.name),
            Self::Float(format, count) => write!(f, "{}x{count}", format.name),
        }
    }
}
