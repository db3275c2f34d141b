//! The constructs, one to a row: its family, its name, its weight and what builds it.

use warpsmith_kernel::{Block, Expr, Float, Int, StructId, Type, Unroll, Vector, Wide as WideInt};

use super::intrinsic::Dialect::{Clang, Gnu};
use super::*;
use crate::builder::Builder;
use crate::interface::Team;
use crate::ports;
use crate::rules::Family::*;
use crate::rules::{Extension, Rows, Table};

#[rustfmt::skip]
pub static TABLES: [&dyn Rows; 17] = [
    &STATEMENTS, &EXPRESSIONS, &CONDITIONS, &FLOAT_EXPRESSIONS, &WIDE_EXPRESSIONS,
    &VECTOR_EXPRESSIONS, &INT_TYPES, &FLOAT_TYPES, &WIDE_TYPES, &VECTOR_TYPES, &VARIABLE_TYPES,
    &FIELD_TYPES, &STRUCT_FORMS, &UNROLLING, &PORTS, &QUALIFIERS, &LAUNCHES,
];

#[rustfmt::skip]
pub static STATEMENTS: Table<Block> = Table { number: 0, rules: &[
    Essential.rule("assignment", 22, assignment::assignment),
    Essential.rule("variable", 10, data::variable),
    Basic.rule("increment", 2, assignment::increment),
    Basic.rule("nested-assignment", 2, assignment::nested),
    Basic.rule("struct-copy", 5, assignment::struct_copy).when(assignment::has_struct_to_write),
    Basic.rule("filled-array", 2, data::filled_array).when(can_loop),
    Basic.rule("global-table", 3, initializer::table),
    Basic.rule("digest", 4, parts::digest).when(parts::has_unread_whole),
    Basic.rule("pointer", 3, |b| pointer::declaration(b, false)),
    Basic.rule("if", 8, branch::if_else).when(can_branch),
    Basic.rule("conditional-store", 2, branch::conditional_store).when(can_split),
    Basic.rule("switch", 2, branch::switch).when(can_branch),
    Basic.rule("break", 6, branch::early_break).when(|b| b.scope.can_break && can_leave(b)),
    Basic.rule("continue", 4, branch::early_continue).when(|b| b.scope.can_continue && can_leave(b)),
    Basic.rule("early-return", 3, branch::early_return).when(|b| b.scope.call_depth > 0 && can_leave(b)),
    Basic.rule("counted-loop", 6, loops::counted).when(can_loop),
    Basic.rule("variable-loop", 2, loops::variable).when(can_loop),
    Basic.rule("while-loop", 2, loops::countdown).when(can_loop),
    Basic.rule("call", 5, call::direct).when(can_call),
    Basic.rule("indirect-call", 3, call::indirect).when(can_call),
    Basic.rule("repeated-call", 3, call::repeated).when(|b| !b.callables.is_empty()),
    Idioms.rule("range-guarded-store", 4, range_idiom::range_guarded_store).when(can_split),
    Idioms.rule("overflow-builtin", 2, |b| intrinsic::overflow(b, false)).needs(OVERFLOW),
    Idioms.rule("mixed-overflow-builtin", 1, |b| intrinsic::overflow(b, true)).needs(CLANG_BUILTINS),
    Wide.rule("wide-assignment", 6, wide::assignment).needs(INT128),
    Floats.rule("float-assignment", 16, float::assignment),
    Vectors.rule("vector-assignment", 18, vector::assignment).when(has_vectors).needs(VECTORS),
    Vectors.rule("vector-view", 4, memory::vector_view).when(has_vectors).needs(VECTORS),
    Memory.rule("vector-copy", 2, memory::vector_copy).needs(VECTORS),
    Memory.rule("view", 3, memory::scalar_view).needs(VIEWS),
    Memory.rule("memcpy", 3, |b| memory::copy(b, "memcpy")),
    Memory.rule("builtin-memcpy", 3, |b| memory::copy(b, "__builtin_memcpy")).needs(BUILTIN_MEMCPY),
    Memory.rule("memmove", 3, |b| memory::copy(b, "__builtin_memmove")).needs(MEMMOVE),
    Memory.rule("memset", 1, |b| memory::fill(b, "memset")),
    Memory.rule("builtin-memset", 1, |b| memory::fill(b, "__builtin_memset")).needs(BUILTIN_MEMCPY),
    Addresses.rule("computed-index", 10, address::computed_index).when(address::has_table),
    Addresses.rule("pointer-loop", 3, address::pointer_loop).when(can_loop),
    Addresses.rule("volatile-pointer", 1, |b| pointer::declaration(b, true)),
    Aggregates.rule("record-update", 5, assignment::record_update).when(assignment::has_struct_to_write),
    Aggregates.rule("pointer-table", 2, initializer::pointer_table),
    Threads.rule("own-atomic", 3, threads::own_atomic).when(threads::has_row),
    Basic.rule("global-atomic", 5, threads::global_atomic).when(|b| b.accumulator.is_some() && b.scope.call_depth == 0),
    Basic.rule("shared-atomic", 4, threads::shared_atomic).when(is_converged),
    Basic.rule("shared-exchange", 8, threads::exchange).when(|b| is_converged(b) && can_nest(b)),
    Basic.rule("shuffle", 10, |b| threads::warp(b, threads::is_shuffle)).when(is_converged),
    Basic.rule("warp-vote", 5, |b| threads::warp(b, threads::is_vote)).when(is_converged),
    Basic.rule("warp-reduction", 4, |b| threads::warp(b, threads::is_reduction)).when(is_converged).needs(WARP_REDUCTION),
    Basic.rule("block-vote", 2, threads::block_vote).when(is_converged),
    Basic.rule("fence", 2, threads::fence).when(is_converged),
    Control.rule("recursion", 2, call::recursive).when(|b| can_call(b) && loops::most_trips(b) >= 4),
    Control.rule("label", 4, control::exit_label).when(can_branch),
    Basic.rule("goto", 12, control::goto).when(|b| !b.scope.exits.is_empty() && can_split(b)),
    Control.rule("goto-loop", 2, control::goto_loop).when(|b| can_branch(b) && loops::most_trips(b) >= 3),
    Control.rule("stencil", 3, loops::stencil).when(|b| can_loop(b) && b.scope.trips == 1),
    Control.rule("recurrence", 2, loops::recurrence).when(can_loop),
    Control.rule("dead-branch", 1, control::dead_branch).when(can_branch),
    Control.rule("assumption", 2, control::assumption).when(|b| !b.is_team() && can_split(b)),
]};

/// Integer expressions. Their operands are drawn from here again, until the depth runs out.
#[rustfmt::skip]
pub static EXPRESSIONS: Table<Expr> = Table { number: 1, rules: &[
    Essential.rule("read", 8, expression::read),
    Essential.rule("add", 14, expression::additive),
    Essential.rule("xor", 5, expression::xor),
    Essential.rule("cast", 4, expression::conversion),
    Basic.rule("mask", 7, expression::mask),
    Basic.rule("multiply", 6, expression::multiply),
    Basic.rule("divide", 3, expression::divide),
    Basic.rule("shift", 8, expression::shift),
    Basic.rule("unary", 3, expression::prefix),
    Basic.rule("comparison", 2, expression::truth).when(can_split),
    Basic.rule("conditional", 4, expression::choice).when(can_split),
    Basic.rule("repeated-expression", 3, expression::repeat).when(|b| !b.scope.expressions.is_empty()),
    Basic.rule("call-in-expression", 2, call::in_expression).when(|b| !b.callables.is_empty()),
    Basic.rule("min-max", 2, idiom::min_max),
    Basic.rule("absolute", 1, idiom::absolute),
    Basic.rule("bit-range", 2, idiom::bit_range),
    Basic.rule("masked-arithmetic", 1, idiom::masked_arithmetic),
    Basic.rule("rotate", 1, idiom::rotate),
    Basic.rule("wide-multiply", 2, idiom::wide_multiply),
    Basic.rule("guarded-operation", 1, idiom::guarded),
    Idioms.rule("clamp", 3, range_idiom::clamp),
    Idioms.rule("range-guard", 2, range_idiom::range_guard),
    Idioms.rule("constant-division", 2, range_idiom::constant_division),
    Idioms.rule("overflow-check", 2, range_idiom::overflow_check),
    Idioms.rule("byte-permutation", 2, bit_idiom::permutation),
    Idioms.rule("bit-insertion", 1, bit_idiom::insertion),
    Idioms.rule("bit-trick", 2, bit_idiom::trick),
    Idioms.rule("integer-intrinsic", 6, intrinsic::on_integers),
    Idioms.rule("integer-builtin", 2, |b| intrinsic::integer_builtin(b, Clang)).needs(CLANG_BUILTINS),
    Idioms.rule("gnu-integer-builtin", 1, |b| intrinsic::integer_builtin(b, Gnu)).needs(GNU_BUILTINS),
    Addresses.rule("read-only-load", 1, intrinsic::read_only_load).when(|b| b.scope.call_depth == 0),
    Wide.rule("from-wide", 2, wide::to_integer).needs(INT128),
    Floats.rule("from-float", 2, float::to_integer),
    Floats.rule("rounded-to-integer", 2, intrinsic::rounded_to_integer),
    Vectors.rule("vector-lane", 3, vector::lane).when(has_vectors).needs(VECTORS),
    Vectors.rule("vector-bits", 1, vector::bits).when(has_vectors).needs(VECTORS),
    Vectors.rule("vector-extreme", 1, |b| vector::reduce(b, &["min", "max"])).when(has_vectors).needs(VECTOR_EXTREMES),
    Vectors.rule("vector-fold", 1, |b| vector::reduce(b, &["add", "xor", "and", "or", "mul"])).when(has_vectors).needs(VECTOR_FOLDS),
]};

#[rustfmt::skip]
pub static CONDITIONS: Table<Expr> = Table { number: 2, rules: &[
    Essential.rule("compare-values", 5, condition::between_values),
    Essential.rule("compare-constant", 8, condition::with_constant),
    Basic.rule("compare-limit", 1, condition::with_limit),
    Basic.rule("bit-test", 3, condition::bit_test),
    Basic.rule("range-test", 1, condition::range_test),
    Basic.rule("logical", 3, condition::logical).when(|b| b.depth > 0),
    Floats.rule("compare-floats", 4, float::comparison),
    Wide.rule("compare-wide", 1, wide::comparison).needs(INT128),
]};

#[rustfmt::skip]
pub static FLOAT_EXPRESSIONS: Table<Expr> = Table { number: 3, rules: &[
    Essential.rule("float-read", 2, wanted::read),
    Essential.rule("float-arithmetic", 8, float::arithmetic),
    Basic.rule("float-negation", 1, float::negation),
    Basic.rule("float-select", 3, float::select),
    Basic.rule("float-conversion", 4, float::conversion),
    Basic.rule("math", 3, intrinsic::math).when(wants_usual_float),
    Basic.rule("math-builtin", 1, |b| intrinsic::math_builtin(b, Clang)).when(wants_usual_float).needs(CLANG_BUILTINS),
    Basic.rule("gnu-math-builtin", 2, |b| intrinsic::math_builtin(b, Gnu)).when(wants_usual_float).needs(GNU_BUILTINS),
    Basic.rule("rounded-arithmetic", 4, intrinsic::rounded_arithmetic).when(wants_usual_float),
    Basic.rule("rounded-to-float", 4, intrinsic::rounded_to_float).when(wants_usual_float),
]};

#[rustfmt::skip]
pub static WIDE_EXPRESSIONS: Table<Expr> = Table { number: 4, rules: &[
    Essential.rule("wide-read", 1, wanted::read),
    Essential.rule("wide-from-halves", 4, wide::from_halves),
    Basic.rule("wide-arithmetic", 8, wide::arithmetic).needs(INT128),
    Basic.rule("wide-shift", 4, wide::shift).needs(INT128),
    Basic.rule("wide-divide", 1, wide::divide).needs(INT128_DIVISION),
]};

#[rustfmt::skip]
pub static VECTOR_EXPRESSIONS: Table<Expr> = Table { number: 5, rules: &[
    Essential.rule("vector-read", 1, vector::read),
    Essential.rule("vector-literal", 2, vector::literal),
    Basic.rule("vector-arithmetic", 8, vector::arithmetic).needs(VECTORS),
    Basic.rule("vector-unary", 1, vector::prefix).needs(VECTORS),
    Basic.rule("vector-compare", 4, vector::compare).needs(VECTORS),
    Basic.rule("vector-select", 3, vector::select).needs(VECTORS),
    Basic.rule("vector-conversion", 4, vector::conversion).needs(VECTORS),
    Basic.rule("vector-shuffle", 3, vector::shuffle).needs(VECTORS),
    Basic.rule("vector-reinterpret", 2, vector::reinterpret).needs(VECTORS),
    Basic.rule("vector-min-max", 2, |b| vector::elementwise(b, &["min", "max", "abs"])).needs(VECTOR_EXTREMES),
    Basic.rule("vector-saturation", 1, |b| vector::elementwise(b, &["add_sat", "sub_sat"])).needs(VECTOR_FOLDS),
    Basic.rule("vector-bit-reversal", 1, |b| vector::elementwise(b, &["bitreverse"])).needs(VECTOR_BIT_REVERSAL),
]};

#[rustfmt::skip]
pub static INT_TYPES: Table<Int> = Table { number: 6, rules: &[
    Essential.rule("int", 10, |b| Some(b.choices.pick(&[Int::UInt, Int::Int]))),
    Basic.rule("long", 5, |b| Some(b.choices.pick(&[Int::ULong, Int::Long, Int::ULongLong, Int::LongLong]))),
    Basic.rule("short", 4, |b| Some(b.choices.pick(&[Int::UShort, Int::Short]))),
    Basic.rule("char", 4, |b| Some(b.choices.pick(&[Int::UChar, Int::SChar, Int::UChar, Int::Char]))),
    Basic.rule("bool", 1, |_| Some(Int::Bool)),
    Wide.rule("bit-int", 4, types::exact_int).needs(BIT_INT),
]};

#[rustfmt::skip]
pub static FLOAT_TYPES: Table<Float> = Table { number: 7, rules: &[
    Essential.rule("f32", 4, |_| Some(Float::Single)),
    Basic.rule("f64", 3, |_| Some(Float::Double)),
    Basic.rule("f16", 2, |_| Some(Float::Half)).needs(HALF),
    Basic.rule("bf16", 2, |_| Some(Float::BFloat)).needs(BFLOAT),
]};

#[rustfmt::skip]
pub static WIDE_TYPES: Table<WideInt> = Table { number: 8, rules: &[
    Essential.rule("int128", 3, |b| Some(b.choices.pick(&[WideInt::UINT128, WideInt::INT128]))),
    Basic.rule("wide-bit-int", 2, |b| Some(WideInt { bits: b.choices.pick(&[65, 70, 96, 127]), is_signed: b.choices.one_in(2) })).needs(WIDE_BIT_INT),
]};

/// The vectors that a kernel keeps to.
#[rustfmt::skip]
pub static VECTOR_TYPES: Table<Option<Vector>> = Table { number: 9, rules: &[
    Essential.rule("no-vector", 1, |_| Some(None)),
    Vectors.rule("int-vector", 10, |b| types::vector(b, |b| b.lane_int_type().into(), false)).needs(VECTORS),
    Vectors.rule("extended-vector", 4, |b| types::vector(b, |b| b.lane_int_type().into(), true)).needs(VECTORS),
    Vectors.rule("float-vector", 4, types::float_vector).needs(VECTORS),
    Vectors.rule("bool-vector", 1, |b| types::vector(b, |_| Type::BOOL, true)).needs(BOOL_VECTORS),
]};

#[rustfmt::skip]
pub static VARIABLE_TYPES: Table<Type> = Table { number: 10, rules: &[
    Essential.rule("scalar", 6, |b| Some(b.int_type().into())),
    Basic.rule("array", 3, |b| Some(types::array(b, 1))),
    Basic.rule("array-2d", 2, |b| Some(types::array(b, 2))),
    Basic.rule("array-3d", 1, |b| Some(types::array(b, 3))),
    Basic.rule("struct", 7, types::structure).when(has_structs),
    Basic.rule("array-of-structs", 1, types::array_of_structs).when(has_structs),
    Floats.rule("float", 6, |b| Some(b.float_type().into())),
    Floats.rule("array-of-floats", 1, |b| types::array_of(b, |b| Some(b.float_type().into()))),
    Wide.rule("wide", 2, |b| Some(Type::Wide(b.wide_type()))).needs(INT128),
    Basic.rule("vector", 14, types::known_vector).when(has_vectors).needs(VECTORS),
    Basic.rule("array-of-vectors", 2, |b| types::array_of(b, types::known_vector)).when(has_vectors).needs(VECTORS),
]};

#[rustfmt::skip]
pub static FIELD_TYPES: Table<Type> = Table { number: 11, rules: &[
    Essential.rule("int-field", 4, |b| Some(b.int_type().into())),
    Essential.rule("any-field", 4, |b| Some(b.variable_type())),
    Aggregates.rule("bit-field", 3, |b| Some(types::bit_field(b))),
]};

#[rustfmt::skip]
pub static STRUCT_FORMS: Table<StructId> = Table { number: 12, rules: &[
    Essential.rule("plain-struct", 4, types::plain_struct),
    Aggregates.rule("packed-struct", 3, types::packed_struct),
    Aggregates.rule("aligned-struct", 1, types::aligned_struct),
    Aggregates.rule("union", 4, types::union),
    Basic.rule("cuda-vector", 2, types::cuda_vector),
]};

#[rustfmt::skip]
pub static UNROLLING: Table<Option<Unroll>> = Table { number: 13, rules: &[
    Essential.rule("no-pragma", 3, |_| Some(None)),
    Basic.rule("unroll", 2, |_| Some(Some(Unroll::Full))),
    Basic.rule("unroll-n", 2, |b| Some(Some(Unroll::By(b.choices.pick(&[2, 3, 4, 2, 8]))))),
    Basic.rule("unroll-1", 2, |_| Some(Some(Unroll::By(1)))),
]};

/// The kernel's parameters, beside its integer inputs and its outputs.
#[rustfmt::skip]
pub static PORTS: Table<()> = Table { number: 14, rules: &[
    Essential.rule("no-port", 2, |_| Some(())),
    Basic.rule("table-parameter", 2, ports::table),
    Addresses.rule("long-table-parameter", 3, ports::table).when(|b| !address::has_table(b)),
    Basic.rule("row-parameter", 3, ports::row),
    Basic.rule("value-parameter", 2, ports::by_value),
    Vectors.rule("vector-parameter", 3, ports::vector).when(has_vectors).needs(VECTORS),
    Aggregates.rule("record-parameter", 3, ports::record).when(has_structs),
    Memory.rule("long-row-parameter", 3, ports::long_row),
]};

/// Whether the kernel's buffers are `__restrict__`.
#[rustfmt::skip]
pub static QUALIFIERS: Table<bool> = Table { number: 15, rules: &[
    Essential.rule("no-restrict", 2, |_| Some(false)),
    Basic.rule("restrict", 1, |_| Some(true)),
]};

#[rustfmt::skip]
pub static LAUNCHES: Table<Option<Team>> = Table { number: 16, rules: &[
    Essential.rule("lone-threads", 3, |_| Some(None)),
    Threads.rule("cooperation", 2, threads::team),
]};

const OVERFLOW: Extension = Extension::recent(
    "unsigned u = p[4]; p[0] = __builtin_mul_overflow(p[1], p[2], &p[3]) + __builtin_mul_overflow(u, u, &u);",
);
const BUILTIN_MEMCPY: Extension = Extension::recent("__builtin_memcpy(p, p + 9, p[1]);");
const WARP_REDUCTION: Extension = Extension::recent("p[0] = __reduce_add_sync(~0u, (int)p[1]);");
const INT128: Extension = Extension::recent("p[0] = (__int128)p[1] * p[2] >> p[3];");
const INT128_DIVISION: Extension = Extension::recent("p[0] = (__int128)p[1] * p[2] / p[3];");
const GNU_BUILTINS: Extension = Extension::recent("p[0] = __builtin_clzll(__builtin_rint(p[1]));");
const CLANG_BUILTINS: Extension = Extension::of_clang("p[0] = __builtin_bitreverse64(p[1]);");
/// nvcc takes the attributes and ignores them, and CUDA does not say otherwise.
const VIEWS: Extension =
    Extension::of_clang("typedef int __attribute__((aligned(1), may_alias)) T; *(T *)p = 1;");
const MEMMOVE: Extension = Extension::of_clang("__builtin_memmove(p, p + 1, p[1]);");
const BIT_INT: Extension = Extension::of_clang("p[0] = (_BitInt(5))p[1];");
const WIDE_BIT_INT: Extension = Extension::of_clang("p[0] = (_BitInt(70))p[1] * p[2] >> 9;");
const HALF: Extension = Extension::of_clang("_Float16 x = p[1]; p[0] = (_Float16)(x * x);");
const BFLOAT: Extension = Extension::of_clang("__bf16 x = p[1]; p[0] = (__bf16)(x * x);");

/// Gives a sample the type `V`, and a value `v` of it.
macro_rules! on_vector {
    ($lane:literal, $sample:literal) => {
        Extension::of_clang(concat!(
            "typedef ",
            $lane,
            " V __attribute__((ext_vector_type(8))); V v = *(V *)p; ",
            $sample
        ))
    };
}

const VECTORS: Extension = on_vector!("int", "*(V *)p = v + v;");
const BOOL_VECTORS: Extension = on_vector!("bool", "*(V *)p = ~v;");
const VECTOR_EXTREMES: Extension =
    on_vector!("int", "p[0] = __builtin_reduce_max(__builtin_elementwise_abs(v));");
const VECTOR_FOLDS: Extension =
    on_vector!("int", "p[0] = __builtin_reduce_mul(__builtin_elementwise_add_sat(v, v));");
const VECTOR_BIT_REVERSAL: Extension =
    on_vector!("int", "*(V *)p = __builtin_elementwise_bitreverse(v);");

/// Blocks inside blocks, counted through calls.
const MAX_NESTING: u32 = 4;
const MAX_CALL_DEPTH: u32 = 2;
/// With fewer threads than this, a branch would hardly be tested.
pub const MIN_THREADS_TO_SPLIT: u32 = 6;

fn has_structs(b: &Builder) -> bool {
    !b.structs.is_empty()
}

fn has_vectors(b: &Builder) -> bool {
    !b.vectors.is_empty()
}

fn wants_usual_float(b: &Builder) -> bool {
    b.wanted.as_float() >= Some(Float::Single)
}

fn is_converged(b: &Builder) -> bool {
    b.is_converged()
}

fn can_split(b: &Builder) -> bool {
    b.stepper.active().count() >= MIN_THREADS_TO_SPLIT
}

/// Threads that leave a team's loop or function would be missed at its barriers.
fn can_leave(b: &Builder) -> bool {
    can_split(b) && (!b.is_team() || b.scope.may_diverge || b.scope.is_pure)
}

fn can_nest(b: &Builder) -> bool {
    b.fuel > 0 && b.scope.nesting < MAX_NESTING
}

fn can_branch(b: &Builder) -> bool {
    can_nest(b) && can_split(b)
}

fn can_loop(b: &Builder) -> bool {
    can_nest(b) && loops::most_trips(b) >= 2
}

fn can_call(b: &Builder) -> bool {
    b.fuel > 0 && b.scope.call_depth < MAX_CALL_DEPTH
}
