//! Every built-in function of the subset, by name and signature.

use std::sync::LazyLock;

use super::intrinsic::Definition;
use super::{
    Atomic, BinaryOp, Float, Fold, Int, Intrinsic, Operation, Pure, Rounding, Shuffle, Signature,
    Type, Vote,
};

const VOID: Type = Type::Void;
const I32: Type = Type::Int(Int::Int);
const U32: Type = Type::Int(Int::UInt);
const I64: Type = Type::Int(Int::LongLong);
const U64: Type = Type::Int(Int::ULongLong);
const LONG: Type = Type::Int(Int::Long);
const ULONG: Type = Type::Int(Int::ULong);
const F32: Type = Type::Float(Float::Single);
const F64: Type = Type::Float(Float::Double);

const FOLDS: [(&str, Fold); 6] = [
    ("Add", Fold::Add),
    ("And", Fold::And),
    ("Or", Fold::Or),
    ("Xor", Fold::Xor),
    ("Min", Fold::Min),
    ("Max", Fold::Max),
];

/// Sorted by name, with overloads in the order that they were added.
static CATALOGUE: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let mut catalogue = Catalogue { definitions: Vec::new(), is_clang_only: false };
    catalogue.integers();
    catalogue.floats();
    catalogue.conversions();
    catalogue.memory();
    catalogue.threads();
    catalogue.hints();
    catalogue.is_clang_only = true;
    catalogue.clang_scalars();
    catalogue.clang_vectors();
    catalogue.definitions.sort_by(|a, b| a.name.cmp(&b.name));
    catalogue.definitions
});

impl Intrinsic {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        CATALOGUE.iter().map(Self)
    }

    /// The overloads of `name`.
    pub fn named(name: &str) -> impl Iterator<Item = Self> + Clone {
        let first = CATALOGUE.partition_point(|each| *each.name < *name);
        CATALOGUE[first..].iter().take_while(move |each| each.name == name).map(Self)
    }
}

struct Catalogue {
    definitions: Vec<Definition>,
    is_clang_only: bool,
}

impl Catalogue {
    fn integers(&mut self) {
        use Pure::*;
        for (suffix, signed, unsigned) in [("", I32, U32), ("ll", I64, U64)] {
            let mut count = |stem: &str, pure, parameter: &Type| {
                self.pure(format!("{stem}{suffix}"), pure, I32, [parameter.clone()]);
            };
            count("__popc", CountOnes, &unsigned);
            count("__clz", LeadingZeros { allows_zero: true }, &signed);
            count("__ffs", FirstSet, &signed);
            count("__builtin_popcount", CountOnes, &unsigned);
            count("__builtin_clz", LeadingZeros { allows_zero: false }, &unsigned);
            self.uniform(format!("__brev{suffix}"), ReverseBits, &unsigned, 1);
        }
        for (u, narrow, wide) in [("", I32, I64), ("u", U32, U64)] {
            self.uniform(format!("__{u}mulhi"), MulHigh, &narrow, 2);
            self.uniform(format!("__{u}mul64hi"), MulHigh, &wide, 2);
            self.uniform(format!("__{u}mul24"), Mul24, &narrow, 2);
            self.uniform(format!("__{u}hadd"), Average { rounds_up: false }, &narrow, 2);
            self.uniform(format!("__{u}rhadd"), Average { rounds_up: true }, &narrow, 2);
            self.uniform("__dp4a", DotBytes, &narrow, 3);
            self.pure(format!("__{u}sad"), AbsoluteDifference, U32, [narrow.clone(), narrow, U32]);
        }
        for suffix in ["l", "lc", "r", "rc"] {
            let funnel = Funnel { is_left: suffix.starts_with('l'), clamps: suffix.ends_with('c') };
            self.uniform(format!("__funnelshift_{suffix}"), funnel, &U32, 3);
        }
        self.uniform("__byte_perm", PermuteBytes, &U32, 3);
        for ty in [I32, U32, LONG, ULONG, I64, U64] {
            self.uniform("min", Min, &ty, 2);
            self.uniform("max", Max, &ty, 2);
        }
        self.uniform("abs", Abs, &I32, 1);
        self.uniform("llabs", Abs, &I64, 1);
        for (name, op) in [("add", BinaryOp::Add), ("sub", BinaryOp::Sub), ("mul", BinaryOp::Mul)] {
            self.generic(format!("__builtin_{name}_overflow"), Operation::Overflow(op));
        }
    }

    fn floats(&mut self) {
        use Pure::*;
        let library = [
            ("fabs", Abs, 1),
            ("fmin", Min, 2),
            ("fmax", Max, 2),
            ("copysign", CopySign, 2),
            ("fma", Fma(Rounding::Nearest), 3),
            ("rint", ToIntegral(Rounding::Nearest), 1),
            ("trunc", ToIntegral(Rounding::Zero), 1),
            ("ceil", ToIntegral(Rounding::Up), 1),
            ("floor", ToIntegral(Rounding::Down), 1),
        ];
        let operators = [
            ("add", BinaryOp::Add),
            ("sub", BinaryOp::Sub),
            ("mul", BinaryOp::Mul),
            ("div", BinaryOp::Div),
        ];
        for (ty, suffix, letter) in [(F32, "f", 'f'), (F64, "", 'd')] {
            for (name, pure, arity) in library {
                self.uniform(format!("{name}{suffix}"), pure, &ty, arity);
                self.uniform(format!("__builtin_{name}{suffix}"), pure, &ty, arity);
            }
            self.uniform(format!("round{suffix}"), RoundAway, &ty, 1);
            for rounding in Rounding::ALL {
                let mode = rounding.suffix();
                for (name, op) in operators {
                    self.uniform(format!("__{letter}{name}_{mode}"), Rounded(op, rounding), &ty, 2);
                }
                self.uniform(format!("__{letter}sqrt_{mode}"), Sqrt(rounding), &ty, 1);
                self.uniform(format!("__{letter}rcp_{mode}"), Reciprocal(rounding), &ty, 1);
                self.uniform(format!("__fma{suffix}_{mode}"), Fma(rounding), &ty, 3);
            }
        }
        self.uniform("__saturatef", Saturate, &F32, 1);
    }

    fn conversions(&mut self) {
        for rounding in Rounding::ALL {
            let mut convert = |(from_name, from): &(&str, Type), (to_name, to): &(&str, Type)| {
                let name = format!("__{from_name}2{to_name}_{}", rounding.suffix());
                self.pure(name, Pure::Convert(rounding), to.clone(), [from.clone()]);
            };
            let (single, double) = (("float", F32), ("double", F64));
            convert(&double, &single);
            for int in [("int", I32), ("uint", U32), ("ll", I64), ("ull", U64)] {
                convert(&single, &int);
                convert(&double, &int);
                convert(&int, &single);
                // A `double` holds every 32-bit integer, so there is nothing to round.
                if rounding == Rounding::Nearest || int.0.ends_with("ll") {
                    convert(&int, &double);
                }
            }
        }
        for (float_name, float, int_name, int) in [
            ("float", F32, "int", I32),
            ("float", F32, "uint", U32),
            ("double", F64, "longlong", I64),
        ] {
            let (there, back) = ([float.clone()], [int.clone()]);
            self.pure(format!("__{float_name}_as_{int_name}"), Pure::Reinterpret, int, there);
            self.pure(format!("__{int_name}_as_{float_name}"), Pure::Reinterpret, float, back);
        }
    }

    fn memory(&mut self) {
        for prefix in ["", "__builtin_"] {
            self.generic(format!("{prefix}memcpy"), Operation::Copy { may_overlap: false });
            self.generic(format!("{prefix}memset"), Operation::Fill);
        }
        let narrow = [Int::SChar, Int::UChar, Int::Short, Int::UShort].map(Type::Int);
        for ty in narrow.into_iter().chain([I32, U32, LONG, ULONG, I64, U64, F32, F64]) {
            self.add("__ldg", Operation::LoadReadOnly, ty.clone(), [Type::pointer(ty, true)]);
        }
        let mut atomic = |name: &str, atomic, types: &[Type]| {
            for ty in types {
                let operands = vec![ty.clone(); 1 + usize::from(atomic == Atomic::CompareAndSwap)];
                let parameters = [Type::pointer(ty.clone(), false)].into_iter().chain(operands);
                self.add(
                    format!("atomic{name}"),
                    Operation::Atomic(atomic),
                    ty.clone(),
                    parameters,
                );
            }
        };
        for (name, fold) in FOLDS {
            let more: &[Type] = match fold {
                Fold::Add => &[F32, F64],
                Fold::Min | Fold::Max => &[I64],
                _ => &[],
            };
            atomic(name, Atomic::Fold(fold), &[&[I32, U32, U64], more].concat());
        }
        atomic("Sub", Atomic::Sub, &[I32, U32]);
        atomic("Inc", Atomic::Increment, &[U32]);
        atomic("Dec", Atomic::Decrement, &[U32]);
        atomic("Exch", Atomic::Exchange, &[I32, U32, U64]);
        atomic("CAS", Atomic::CompareAndSwap, &[I32, U32, U64]);
    }

    fn threads(&mut self) {
        self.add("__syncthreads", Operation::Barrier(None), VOID, []);
        for (name, vote) in [("count", Vote::Count), ("and", Vote::All), ("or", Vote::Any)] {
            self.add(format!("__syncthreads_{name}"), Operation::Barrier(Some(vote)), I32, [I32]);
        }
        self.add("__syncwarp", Operation::WarpBarrier, VOID, [U32]);
        for scope in ["", "_block", "_system"] {
            self.add(format!("__threadfence{scope}"), Operation::Fence, VOID, []);
        }
        self.add("__ballot_sync", Operation::Vote(Vote::Ballot), U32, [U32, I32]);
        self.add("__all_sync", Operation::Vote(Vote::All), I32, [U32, I32]);
        self.add("__any_sync", Operation::Vote(Vote::Any), I32, [U32, I32]);
        for (infix, shuffle, selector) in [
            ("", Shuffle::Index, I32),
            ("_up", Shuffle::Up, U32),
            ("_down", Shuffle::Down, U32),
            ("_xor", Shuffle::Xor, I32),
        ] {
            for ty in [I32, U32, LONG, ULONG, I64, U64, F32, F64] {
                for count in [3, 4] {
                    let parameters =
                        [U32, ty.clone(), selector.clone(), I32].into_iter().take(count);
                    let name = format!("__shfl{infix}_sync");
                    self.add(name, Operation::Shuffle(shuffle), ty.clone(), parameters);
                }
            }
        }
        for ty in [I32, U32, I64, U64] {
            self.add("__match_any_sync", Operation::Match, U32, [U32, ty]);
        }
        for (name, fold) in FOLDS {
            let has_sign = matches!(fold, Fold::Add | Fold::Min | Fold::Max);
            for ty in [U32].into_iter().chain(has_sign.then_some(I32)) {
                let name = format!("__reduce_{}_sync", name.to_lowercase());
                self.add(name, Operation::ReduceWarp(fold), ty.clone(), [U32, ty]);
            }
        }
    }

    fn hints(&mut self) {
        self.add("__builtin_assume", Operation::Assume, VOID, [Type::BOOL]);
        self.add("__builtin_unreachable", Operation::Unreachable, VOID, []);
        self.uniform("__builtin_expect", Pure::Expect, &LONG, 2);
    }

    fn clang_scalars(&mut self) {
        for size in [1, 2, 4, 8] {
            let (ty, bits) = (Type::Int(Int::of_size(size, false)), size * 8);
            self.uniform(format!("__builtin_bitreverse{bits}"), Pure::ReverseBits, &ty, 1);
            for (name, is_left) in [("left", true), ("right", false)] {
                let name = format!("__builtin_rotate{name}{bits}");
                self.uniform(name, Pure::Rotate { is_left }, &ty, 2);
            }
            if size > 1 {
                self.uniform(format!("__builtin_bswap{bits}"), Pure::ReverseBytes, &ty, 1);
            }
        }
        self.pure("__builtin_ctz", Pure::TrailingZeros, I32, [U32]);
        self.pure("__builtin_ctzll", Pure::TrailingZeros, I32, [U64]);
        for (ty, suffix) in [(F32, "f"), (F64, "")] {
            self.uniform(format!("__builtin_round{suffix}"), Pure::RoundAway, &ty, 1);
        }
        self.generic("__builtin_memmove", Operation::Copy { may_overlap: true });
    }

    fn clang_vectors(&mut self) {
        self.generic("__builtin_shufflevector", Operation::PickLanes);
        for (name, pure) in [
            ("min", Pure::Min),
            ("max", Pure::Max),
            ("abs", Pure::Abs),
            ("add_sat", Pure::Saturating(BinaryOp::Add)),
            ("sub_sat", Pure::Saturating(BinaryOp::Sub)),
            ("bitreverse", Pure::ReverseBits),
        ] {
            self.generic(format!("__builtin_elementwise_{name}"), Operation::Elementwise(pure));
        }
        for (name, fold) in FOLDS.into_iter().chain([("Mul", Fold::Mul)]) {
            let name = format!("__builtin_reduce_{}", name.to_lowercase());
            self.generic(name, Operation::ReduceLanes(fold));
        }
    }

    /// A pure function whose arguments and result all have type `ty`.
    fn uniform(&mut self, name: impl Into<String>, pure: Pure, ty: &Type, arity: usize) {
        self.pure(name, pure, ty.clone(), vec![ty.clone(); arity]);
    }

    fn pure(
        &mut self,
        name: impl Into<String>,
        pure: Pure,
        returns: Type,
        parameters: impl IntoIterator<Item = Type>,
    ) {
        self.add(name, Operation::Pure(pure), returns, parameters);
    }

    fn add(
        &mut self,
        name: impl Into<String>,
        operation: Operation,
        returns: Type,
        parameters: impl IntoIterator<Item = Type>,
    ) {
        let parameters = parameters.into_iter().collect();
        self.define(name.into(), operation, Some(Signature { returns, parameters }));
    }

    fn generic(&mut self, name: impl Into<String>, operation: Operation) {
        self.define(name.into(), operation, None);
    }

    fn define(&mut self, name: String, operation: Operation, signature: Option<Signature>) {
        let is_clang_only = self.is_clang_only;
        self.definitions.push(Definition { name, operation, signature, is_clang_only });
    }
}
