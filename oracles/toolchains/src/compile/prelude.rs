//! What plain CUDA needs from the SDK's headers, for a clang that has none.
//!
//! Each function comes down to the builtin or the instruction that the SDK uses for it, so that a
//! bug shows with either. Each definition has a line of its own, and a file gets only those that
//! it names.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use warpsmith_kernel::{
    Atomic, BinaryOp, Float, Fold, Int, Intrinsic, Operation, Program, Pure, Rounding, Shuffle,
    Signature, Struct, Type, Vote,
};

const KEYWORDS: &str = include_str!("prelude.h");

/// Each with the name that it defines.
static DEFINITIONS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let structs = Struct::built_in_names().filter_map(|name| Struct::built_in(&name));
    let structs = structs.map(|definition| (definition.name.clone(), vector_type(&definition)));
    let functions =
        Intrinsic::all().filter_map(|each| Some((each.name().to_owned(), function(each)?)));
    structs.chain(functions).collect()
});

/// As much of the prelude as `source` needs.
pub fn for_source(source: &str) -> String {
    definitions_for(source).fold(KEYWORDS.to_owned(), |text, definition| text + definition + "\n")
}

/// The definitions of those functions and types of the SDK that `source` names.
pub fn definitions_for(source: &str) -> impl Iterator<Item = &'static str> {
    let words: FxHashSet<&str> =
        source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let needed = DEFINITIONS.iter().filter(move |(name, _)| words.contains(&**name));
    needed.map(|(_, definition)| &**definition)
}

fn vector_type(definition: &Struct) -> String {
    let fields: Vec<&str> = definition.fields.iter().map(|field| &*field.name).collect();
    let (lane, name) = (spelled(&definition.fields[0].ty), &definition.name);
    format!("struct alignas({}) {name} {{ {lane} {}; }};", definition.align, fields.join(", "))
}

/// The definition of `intrinsic`, unless clang has it built in. Its parameters are `a` to `d`.
fn function(intrinsic: Intrinsic) -> Option<String> {
    let name = intrinsic.name();
    let (head, body) = match (intrinsic.operation, &intrinsic.signature) {
        _ if name.starts_with("__builtin_") || name == "__syncthreads" => return None,
        (Operation::Copy { .. }, _) => (
            "void *memcpy(void *a, const void *b, size_t c)".to_owned(),
            "return __builtin_memcpy(a, b, c);".to_owned(),
        ),
        (Operation::Fill, _) => (
            "void *memset(void *a, int b, size_t c)".to_owned(),
            "return __builtin_memset(a, b, c);".to_owned(),
        ),
        (Operation::WarpBarrier, _) => {
            (format!("void {name}(unsigned a = ~0u)"), "__nvvm_bar_warp_sync(a);".to_owned())
        }
        (operation, signature) => {
            let signature = signature.as_ref()?;
            let parameter = |(ty, name): (&Type, char)| format!("{} {name}", spelled(ty));
            let parameters: Vec<String> =
                signature.parameters.iter().zip('a'..).map(parameter).collect();
            (
                format!("{} {name}({})", spelled(&signature.returns), parameters.join(", ")),
                body(name, operation, signature),
            )
        }
    };
    Some(format!("static __device__ __forceinline__ {head} {{ {body} }}"))
}

fn body(name: &str, operation: Operation, signature: &Signature) -> String {
    let (ty, first) = (&signature.returns, signature.parameters.first().unwrap_or(&Type::Void));
    let value = match operation {
        Operation::Pure(Pure::Funnel { is_left, clamps }) => {
            let (side, mode) =
                (if is_left { 'l' } else { 'r' }, if clamps { "clamp" } else { "wrap" });
            return instruction(&format!("shf.{side}.{mode}.b32"));
        }
        Operation::Pure(Pure::DotBytes) => {
            return instruction(if is_signed(ty) { "dp4a.s32.s32" } else { "dp4a.u32.u32" });
        }
        Operation::Shuffle(shuffle) => return self::shuffle(shuffle, signature),
        Operation::Pure(pure) if first.is_integer() && ty.is_integer() => on_integers(pure, first),
        Operation::Pure(pure) => on_floats(name, pure, first, ty),
        Operation::LoadReadOnly if *ty == Int::SChar.into() => {
            "__nvvm_ldg_c((const char *)a)".to_owned()
        }
        Operation::LoadReadOnly => format!("__nvvm_ldg_{}(a)", letters(ty)),
        Operation::Atomic(atomic) => self::atomic(atomic, ty),
        Operation::Barrier(Some(Vote::All)) => "__nvvm_bar0_and(a)".to_owned(),
        Operation::Barrier(Some(Vote::Any)) => "__nvvm_bar0_or(a)".to_owned(),
        Operation::Barrier(_) => "__nvvm_bar0_popc(a)".to_owned(),
        Operation::Fence if name.ends_with("block") => "__nvvm_membar_cta()".to_owned(),
        Operation::Fence if name.ends_with("system") => "__nvvm_membar_sys()".to_owned(),
        Operation::Fence => "__nvvm_membar_gl()".to_owned(),
        Operation::Vote(_) => format!("__nvvm_vote_{}(a, b)", name.trim_start_matches('_')),
        Operation::Match => {
            format!("__nvvm_match_any_sync_i{}(a, b)", bits(&signature.parameters[1]))
        }
        Operation::ReduceWarp(fold) => {
            let sign =
                if matches!(fold, Fold::Min | Fold::Max) && !is_signed(ty) { "u" } else { "" };
            format!("__nvvm_redux_sync_{sign}{}(b, a)", fold_name(fold))
        }
        other => unreachable!("clang has {other:?} built in"),
    };
    format!("return {value};")
}

fn on_integers(pure: Pure, ty: &Type) -> String {
    let long = if bits(ty) == 64 { "ll" } else { "" };
    match pure {
        Pure::CountOnes => format!("__builtin_popcount{long}(a)"),
        Pure::LeadingZeros { .. } => format!("a ? __builtin_clz{long}(a) : {}", bits(ty)),
        Pure::FirstSet => format!("__builtin_ffs{long}(a)"),
        Pure::ReverseBits => format!("__builtin_bitreverse{}(a)", bits(ty)),
        Pure::PermuteBytes => "__nvvm_prmt(a, b, c & 0x7777)".to_owned(),
        Pure::MulHigh => format!("__nvvm_mulhi_{}(a, b)", letters(ty)),
        Pure::Mul24 => format!("__nvvm_mul24_{}(a, b)", letters(ty)),
        Pure::AbsoluteDifference => format!("__nvvm_sad_{}(a, b, c)", letters(ty)),
        Pure::Average { rounds_up: false } => "(a & b) + ((a ^ b) >> 1)".to_owned(),
        Pure::Average { rounds_up: true } => "(a | b) - ((a ^ b) >> 1)".to_owned(),
        Pure::Min => "a < b ? a : b".to_owned(),
        Pure::Max => "a > b ? a : b".to_owned(),
        Pure::Abs => "a < 0 ? -a : a".to_owned(),
        other => unreachable!("clang has {other:?} built in"),
    }
}

fn on_floats(name: &str, pure: Pure, from: &Type, to: &Type) -> String {
    let nvvm = |stem: &str, rounding: Rounding, arguments: &str| {
        format!("__nvvm_{stem}_{}_{}({arguments})", mode(rounding), letters(to))
    };
    match pure {
        Pure::Convert(rounding) => {
            format!("__nvvm_{}2{}_{}(a)", letters(from), letters(to), mode(rounding))
        }
        Pure::Reinterpret => format!("__builtin_bit_cast({}, a)", spelled(to)),
        Pure::Rounded(BinaryOp::Add, rounding) => nvvm("add", rounding, "a, b"),
        Pure::Rounded(BinaryOp::Sub, rounding) => nvvm("add", rounding, "a, -b"),
        Pure::Rounded(BinaryOp::Mul, rounding) => nvvm("mul", rounding, "a, b"),
        Pure::Rounded(_, rounding) => nvvm("div", rounding, "a, b"),
        Pure::Fma(rounding) => nvvm("fma", rounding, "a, b, c"),
        Pure::Sqrt(rounding) => nvvm("sqrt", rounding, "a"),
        Pure::Reciprocal(rounding) => nvvm("rcp", rounding, "a"),
        Pure::Saturate => "__nvvm_saturate_f(a)".to_owned(),
        Pure::Min => format!("__nvvm_fmin_{}(a, b)", letters(to)),
        Pure::Max => format!("__nvvm_fmax_{}(a, b)", letters(to)),
        Pure::CopySign => format!("__builtin_{name}(a, b)"),
        _ => format!("__builtin_{name}(a)"),
    }
}

/// Only the comparing ones come in an unsigned form too.
fn atomic(atomic: Atomic, ty: &Type) -> String {
    let (stem, arguments, minds_sign) = match atomic {
        Atomic::Fold(fold) => (fold_name(fold), "b", matches!(fold, Fold::Min | Fold::Max)),
        Atomic::Sub => ("add", "-(unsigned)b", false),
        Atomic::Increment => ("inc", "b", true),
        Atomic::Decrement => ("dec", "b", true),
        Atomic::Exchange => ("xchg", "b", false),
        Atomic::CompareAndSwap => ("cas", "b, c", false),
    };
    let ty = match ty.as_int().filter(|_| !minds_sign) {
        Some(int) => if int.size() == 4 { Int::Int } else { Int::LongLong }.into(),
        None => ty.clone(),
    };
    format!("__nvvm_atom_{stem}_gen_{}(({} *)a, {arguments})", letters(&ty), spelled(&ty))
}

/// The last operand of `shfl.sync` holds the mask that selects a segment, and the furthest lane.
fn shuffle(shuffle: Shuffle, signature: &Signature) -> String {
    let (mode, furthest) = match shuffle {
        Shuffle::Index => ("idx", 31),
        Shuffle::Up => ("up", 0),
        Shuffle::Down => ("down", 31),
        Shuffle::Xor => ("bfly", 31),
    };
    let segment = if signature.parameters.len() == 4 { "(32 - d) << 8 | " } else { "" };
    let word =
        |kind, value| format!("__nvvm_shfl_sync_{mode}_{kind}(a, {value}, c, {segment}{furthest})");
    match &signature.returns {
        Type::Float(Float::Single) => format!("return {};", word("f32", "b")),
        ty if bits(ty) == 32 => format!("return {};", word("i32", "b")),
        ty => format!(
            "long w = __builtin_bit_cast(long, b); unsigned long low = (unsigned){}, high = {}; \
             return __builtin_bit_cast({}, high << 32 | low);",
            word("i32", "w"),
            word("i32", "w >> 32"),
            spelled(ty),
        ),
    }
}

fn instruction(opcode: &str) -> String {
    format!(r#"asm("{opcode} %0, %1, %2, %3;" : "=r"(a) : "r"(a), "r"(b), "r"(c)); return a;"#)
}

/// How the names of NVVM's builtins spell a type.
fn letters(ty: &Type) -> String {
    let stem = match ty.as_int().map(Int::unsigned) {
        Some(Int::UChar) => "c",
        Some(Int::UShort) => "s",
        Some(Int::UInt) => "i",
        Some(Int::ULong) => "l",
        Some(_) => "ll",
        None if bits(ty) == 32 => "f",
        None => "d",
    };
    format!("{}{stem}", if ty.is_integer() && !is_signed(ty) { "u" } else { "" })
}

fn mode(rounding: Rounding) -> &'static str {
    ["rn", "rz", "rp", "rm"][rounding as usize]
}

fn fold_name(fold: Fold) -> &'static str {
    ["add", "mul", "and", "or", "xor", "min", "max"][fold as usize]
}

fn is_signed(ty: &Type) -> bool {
    ty.as_int().is_some_and(Int::is_signed)
}

fn bits(ty: &Type) -> u32 {
    Program::default().size_of(ty) * 8
}

fn spelled(ty: &Type) -> String {
    Program::default().type_text(ty)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gets_only_the_definitions_that_it_names() {
        let added =
            for_source("int2 f(int x) { return {__popc(x), minimum}; }").replace(KEYWORDS, "");
        let expected = "struct alignas(8) int2 { int x, y; };\n\
            static __device__ __forceinline__ int __popc(unsigned a) { return __builtin_popcount(a); }\n";
        assert_eq!(added, expected);
    }
}
