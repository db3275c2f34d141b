//! Whatever stands around a fault goes, construct by construct, and what the fault needs stays.

use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_kernel::{BinaryOp, Case, Expr, ExprKind, Float, Int, Type, parse};

use crate::{Fault, case, fails_if, miscompile, reduce, shift_ignored, toy};

const LONE_SHIFT: &str = "k(int *out, int x) { *out = x >> 1; }";
const SHORTS: &str = "typedef short V __attribute__((ext_vector_type(8)));";

/// The source on one line, without the words that every kernel starts with.
fn text(case: &Case) -> String {
    let source = case.program.to_string().replace("extern \"C\" __global__ void ", "");
    source.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(case: &Case, fault: Fault, expected: &str) -> Launch {
    let best = reduce(case, &mut toy(|case| miscompile(case, &[fault])));
    assert_eq!(text(&best), expected);
    best.launch
}

/// Reduces while the source has all of `words`.
#[track_caller]
fn check_keeping(case: &Case, words: &[&str], expected: &str) {
    let has_words = |case: &Case| fails_if(words.iter().all(|word| text(case).contains(word)));
    assert_eq!(text(&reduce(case, &mut toy(has_words))), expected);
}

fn team(source: &str) -> Case {
    let inputs = Vec::from_iter((0..128).map(|thread| u32::from(thread == 77) * 600));
    let launch = format!(
        "grid: [1, 2, 1]\nblock: [16, 2, 2]\n\
         args: [{{buffer: i32, data: {inputs:?}}}, {{buffer: i32, len: 128}}]"
    );
    let source = format!(
        "__global__ void k(const int *in, int *out) {{
           unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
           unsigned i = blockIdx.y * 64 + t;
           {source}
         }}"
    );
    Case { program: parse(&source).unwrap(), launch: Launch::from_yaml(&launch).unwrap() }
}

#[test]
fn vectors_become_numbers_if_the_fault_allows() {
    let source = format!(
        "{SHORTS} __global__ void k(V *out, V v) {{
           V w = (V)__builtin_shufflevector(v, v, 7, 6, 5, 4, 3, 2, 1, 0);
           *out = (V)(w > v) + (w >> V{{0, 0, 0, 0, 0, 2}});
         }}"
    );
    let args = r#"{buffer: i16, len: 8}, {bytes: "00000000400000000000000000000000"}"#;
    let vector_shift_ignored: Fault = |expr| {
        if let ExprKind::Binary(BinaryOp::Shr, value, _) = &expr.kind {
            *expr = Expr::clone(value);
        }
    };
    check(&case(&source, args), vector_shift_ignored, LONE_SHIFT);
}

#[test]
fn a_fault_of_vectors_keeps_two_plain_lanes_with_the_data_that_matters() {
    let source = format!(
        "{SHORTS} __global__ void k(V *out, const V *in) {{ V v = in[0] + in[1]; *out = v * v; }}"
    );
    let args = "{buffer: i16, len: 8}, \
                {buffer: i16, data: [0, 0, 0, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 4, 0]}";
    let product_as_sum: Fault = |expr| {
        if let (ExprKind::Binary(op @ BinaryOp::Mul, ..), Type::Vector(_)) =
            (&mut expr.kind, &expr.ty)
        {
            *op = BinaryOp::Add;
        }
    };
    check(
        &case(&source, args),
        product_as_sum,
        "typedef int i32x2 __attribute__((vector_size(8))); \
         k(i32x2 *out, i32x2 *in) { *out = *in * *in; }",
    );
}

#[test]
fn floats_become_inputs_and_small() {
    let case = case(
        "__global__ void k(int *out, double d) {
           _Float16 h = (_Float16)fma(d, 3.25, 0.125);
           *out = (int)(__fmul_rz((float)h, 7.5f) / 1.375f) + 4;
         }",
        "{buffer: i32, len: 1}, {scalar: f64, value: 17.3}",
    );
    let quotient_as_product: Fault = |expr| {
        if let (ExprKind::Binary(op @ BinaryOp::Div, ..), Type::Float(Float::Single)) =
            (&mut expr.kind, &expr.ty)
        {
            *op = BinaryOp::Mul;
        }
    };
    let launch = check(&case, quotient_as_product, "k(float *out, float x) { *out = x / 2; }");
    assert!(matches!(launch.args[1], Arg::Scalar { bits, .. } if bits == 1f32.to_bits().into()));
}

#[test]
fn wide_integers_and_bit_fields_become_plain() {
    let case = case(
        "struct __attribute__((packed)) S { char tag; unsigned long bits : 37; };
         __global__ void k(long *out, S s) {
           unsigned _BitInt(70) w = s.bits;
           unsigned __int128 product = (unsigned __int128)w * w;
           *out = (long)(product >> 3);
         }",
        r#"{buffer: i64, len: 1}, {bytes: "017700000000"}"#,
    );
    check(&case, shift_ignored, LONE_SHIFT);
}

#[test]
fn unions_views_and_qualifiers_go() {
    let case = case(
        "typedef int View __attribute__((aligned(1), may_alias));
         struct alignas(16) P { char c; alignas(8) int i; };
         union U { P p; unsigned char raw[16]; };
         __global__ void k(int4 *__restrict__ out, const unsigned char *__restrict__ in, int n) {
           alignas(32) U u;
           memcpy(u.raw, in, n);
           const volatile View *view = (const volatile View *)(in + 1);
           *out = int4{1, u.p.i, min(*view, 900) >> u.p.c, 4};
         }",
        "{buffer: i32, len: 4}, {buffer: u8, data: [2, 99, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]}, \
         {scalar: i32, value: 12}",
    );
    check(&case, shift_ignored, LONE_SHIFT);
}

#[test]
fn only_the_members_and_attributes_that_matter_stay() {
    let case = case(
        "struct alignas(8) __attribute__((packed)) P { char c; long i : 40; short s; };
         union U { double d; P p; float2 f; };
         __global__ void k(int *out, U u) { *out = u.p.i + u.p.s; }",
        r#"{buffer: i32, len: 1}, {bytes: "0102030400000506"}"#,
    );
    check_keeping(
        &case,
        &["union", "packed", "*out = s."],
        "struct __attribute__((packed)) S { int m0; }; union U { S m0; }; \
         k(S *out, U s) { *out = s.m0; }",
    );
}

#[test]
fn a_struct_argument_keeps_its_values_while_its_fields_go() {
    let case = case(
        "struct S { char a; long b[2]; short c; };
         __global__ void k(int *out, S s) { *out = s.c; }",
        r#"{buffer: i32, len: 1},
           {bytes: "0100000000000000020000000000000003000000000000003930000000000000"}"#,
    );
    let has_value = |case: &Case| {
        let is_stored =
            |arg: &Arg| matches!(arg, Arg::Buffer(out) if out.expect == [Expected::Bits(12345)]);
        fails_if(case.launch.args.iter().any(is_stored) && text(case).contains("S s"))
    };
    assert_eq!(
        text(&reduce(&case, &mut toy(has_value))),
        "struct S { int m0; }; k(S *out, S s) { *out = s; }"
    );
}

#[test]
fn a_goto_becomes_a_loop_or_a_branch() {
    let case = case(
        "__global__ void k(int *out, int n) {
           again:;
           if (n == 3) goto skip;
           *out += 2;
           skip:;
           if (--n) goto again;
         }",
        "{buffer: i32, len: 1}, {scalar: i32, value: 5}",
    );
    let repeats = |case: &Case| {
        let source = text(case);
        let is_eight =
            |arg: &Arg| matches!(arg, Arg::Buffer(out) if out.expect == [Expected::Bits(8)]);
        fails_if(
            case.launch.args.iter().any(is_eight)
                && source.contains("*out += 2;")
                && source.contains("== 3")
                && case.launch.buffers().all(|it| it.1.data == [0; 4]),
        )
    };
    let best = text(&reduce(&case, &mut toy(repeats)));
    assert!(!best.contains("label"), "{best}");
}

#[test]
fn a_pointer_in_an_initializer_keeps_only_its_target() {
    let case = case(
        "struct R { long tag; const short *p; int *q; };
         __device__ int other = 3;
         __constant__ short table[3][2] = {{1, 2}, {3, 4}};
         __device__ R records[2] = {{1, &table[1][1], &other}, {2, table[0] + 1, nullptr}};
         __global__ void k(int *out, int i) { *out = *records[i].p + *records[0].q; }",
        "{buffer: i32, len: 1}, {scalar: i32, value: 1}",
    );
    check_keeping(
        &case,
        &["{1, &g"],
        "struct S { int m0; int *m1; }; k() { } __device__ int g; __device__ S g2 = {1, &g};",
    );
}

#[test]
fn an_operation_is_lifted_out_of_the_one_iteration_in_which_it_fails() {
    let case = case(
        "__global__ void k(int *out, unsigned n) {
           unsigned sum = 0;
           for (unsigned v = n; v < 3000; v += v / 3 + 1) sum += (unsigned char)(v * 5 >> 2) < 255;
           *out = sum;
         }",
        "{buffer: i32, len: 1}, {scalar: u32, value: 128}",
    );
    let always_below: Fault = |expr| {
        if let ExprKind::Binary(op @ BinaryOp::Lt, a, b) = &mut expr.kind
            && a.written().ty == Int::UChar.into()
            && a.int_constant().is_none()
            && b.int_constant() == Some(255)
        {
            *op = BinaryOp::Le;
        }
    };
    check(&case, always_below, "k(int *out, unsigned char x) { *out = x < 255; }");
}

#[test]
fn a_buffer_that_is_read_again_takes_over_from_the_result() {
    let case = case(
        "__global__ void k(int *count, int *memory, int n) {
           memory[n & 1] = n >> 1;
           for (int i = 0; i < 2; i++) if (memory[i] == 7) ++*count;
         }",
        "{buffer: i32, len: 1}, {buffer: i32, len: 2}, {scalar: i32, value: 15}",
    );
    let stored_shift_ignored: Fault = |expr| {
        if let ExprKind::Assign(_, place, value) = &mut expr.kind
            && matches!(place.kind, ExprKind::Index(..))
        {
            shift_ignored(value);
        }
    };
    check(&case, stored_shift_ignored, "k(int *out, int x) { out[0] = x >> 1; }");
}

#[test]
fn one_thread_is_enough_once_it_has_what_the_others_gave_it() {
    let case = team(
        "__shared__ int tile[64];
         tile[t] = __shfl_xor_sync(0xffffffffu, in[i], 5);
         __syncthreads();
         out[i] = tile[63 - t] >> 2;",
    );
    let launch = check(&case, shift_ignored, LONE_SHIFT);
    assert_eq!((launch.grid, launch.block), ([1; 3], [1; 3]));
}

#[test]
fn a_fault_between_threads_keeps_two_of_them_in_a_row() {
    let case = team("out[i] = __shfl_xor_sync(0xffffffffu, in[i] * 3, 1) + 7;");
    let keeps_own_value: Fault = |expr| {
        if let ExprKind::Intrinsic(_, arguments) = &expr.kind {
            *expr = arguments[1].clone();
        }
    };
    let launch = check(
        &case,
        keeps_own_value,
        "k(int *out) { out[threadIdx.x] = __shfl_sync(3, threadIdx.x, 0); }",
    );
    assert_eq!((launch.grid, launch.block), ([1; 3], [2, 1, 1]));
}
