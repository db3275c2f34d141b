//! Floats, vectors, wide integers, and memory seen as bytes.

use crate::{check, check_stops};

const BYTES: &str = "typedef signed char B __attribute__((vector_size(4)));\n";

#[test]
fn floats_round_as_they_are_told() {
    check("out[t] = (long)(float)(16777216 + t);", |t| (16_777_216 + t) as f32 as i64);
    check("out[t] = (long)__int2float_rz(16777216 + t);", |t| 16_777_216 + t / 2 * 2);
    check("out[t] = __float2int_rn(t * .5f);", |t| (t as f64 / 2.0).round_ties_even() as i64);
    check("out[t] = __float_as_int(__fadd_ru(1.f, t * 1e-20f));", |t| {
        0x3f80_0000 + i64::from(t > 0)
    });
    check("_Float16 h = (_Float16)(2048 + t); out[t] = (int)(_Float16)(h + h);", |t| {
        4096 + (t as f64 / 2.0).round_ties_even() as i64 * 4
    });
    check("float nan = 0.f / (t & 0); out[t] = (nan != nan) + (int)fminf(nan, 4.f);", |_| 5);
}

#[test]
fn what_is_open_about_floats_reaches_no_result() {
    check_stops(
        "(int)(t * 3e7f); //~ float-cast-overflow in thread 72 of block 0: 2.16e9 does not fit `int`",
    );
    check_stops(
        "(__bf16)(0x1010000 + t); //~ the result may depend on whether an integer is rounded once or twice",
    );
    check_stops("__float_as_int(0.f / t); //~ the result may depend on the bits of a NaN");
    check_stops(
        "fmaxf(0.f, t * -0.f); //~ the result may depend on which of two zeros is the lesser",
    );
    check_stops(
        "__int_as_float(0x7f800000 + t); //~ the result may depend on what becomes of a signalling NaN",
    );
    check_stops(
        "union U { float f; char c[4]; }; --- U u = {0.f / t}; out[t] = u.c[2];
         //~ the result may depend on bits that are a NaN's, or are uninitialized",
    );
}

#[test]
fn lanes_are_not_promoted() {
    check(
        &format!("{BYTES}--- B v = {{(signed char)t, -1}}; out[t] = (int)(B)(v < B{{}});"),
        |t| 0xff00 | if t >= 128 { 0xff } else { 0 },
    );
    check(
        &format!(
            "{BYTES}--- B v = {{1, 2, 3, 4}}; v[t & 3] = 9; out[t] = __builtin_reduce_add(v);"
        ),
        |t| 18 - t % 4,
    );
    check_stops(&format!(
        "{BYTES}--- B v = {{100}}; v + (signed char)t; //~ signed-overflow in thread 28 of block 0: 100 + 28 overflows `signed char`"
    ));
}

#[test]
fn integers_have_any_width() {
    check("out[t] = (unsigned __int128)~0uL * t >> 64;", |t| (t - 1).max(0));
    check("unsigned _BitInt(5) x = t; out[t] = x * x;", |t| t * t % 32);
    check(
        "struct S { int a : 3; unsigned b : 9; }; --- S s; s.a = t; s.b = 511; s.b += t; out[t] = s.a * 1000 + s.b;",
        |t| (t << 61 >> 61) * 1000 + (511 + t) % 512,
    );
}

#[test]
fn memory_can_be_read_as_bytes() {
    check(
        "char c[12] = {}; memcpy(c + 5, &t, 4); memset(c + 6, 1, t & 1); memcpy(out + t, c + 4, 8);",
        |t| t << 8 | (t & 1) << 16,
    );
    check("char c[4] = {1, 2, 3}; __builtin_memmove(c + 1, c, 3); out[t] = c[t & 3];", |t| {
        [1, 1, 2, 3][t as usize % 4]
    });
    check(
        "struct __attribute__((packed)) P { char c[7]; int i; }; --- P p[2] = {}; p[t & 1].i = -t; out[t] = p[1].i;",
        |t| -t * (t & 1),
    );
    check(
        "__device__ int a[3] = {5, 6, 7}; __constant__ int *p[2] = {a + 1, &a[2]}; --- out[t] = p[t & 1][-1];",
        |t| 5 + t % 2,
    );
}

#[test]
fn bytes_have_rules_too() {
    check_stops(
        "char c[4] = {}; memcpy(c + 1, c, t & 3); //~ overlapping-copy in thread 2 of block 0: the source and the destination overlap",
    );
    check_stops(
        "char c[4]; memset(c, 0, t & 7); //~ out-of-bounds in thread 5 of block 0: element 4 is outside an array of 4",
    );
    check_stops(
        "typedef int I __attribute__((may_alias)); --- char c[8] = {}; *(I *)c = 1; //~ misaligned in thread 0 of block 0: the address is not a multiple of 4",
    );
    check_stops(
        "struct S { char c; short s; }; union U { char raw[4]; S s; }; --- U u = {}; u.s = S{}; out[t] = u.raw[1]; //~ uninitialized in thread 0 of block 0: the value is uninitialized",
    );
    check_stops(
        "__builtin_clz(t); //~ bad-argument in thread 0 of block 0: `__builtin_clz` is not defined for 0",
    );
    check_stops(
        "__builtin_assume(t < 9); //~ unreachable in thread 9 of block 0: this was promised not to happen",
    );
}
