//! Floats, vectors, unions, bit-fields, jumps and built-in functions: their spelling, their layout
//! and their limits.

use warpsmith_kernel::{Constant, Intrinsic, StmtKind, parse};

#[track_caller]
fn check_refused(body: &str, expected: &str) {
    let source = format!(
        "typedef int V __attribute__((vector_size(8)));
         struct B {{ unsigned f : 3; }};
         union U {{ int i; short s[2]; }};
         struct __attribute__((packed)) P {{ char c; int i; }};
         __global__ void k(int i, int *p, float x, _Float16 h, V v, B b, U u, P q) {{ {body} }}"
    );
    assert_eq!(parse(&source).expect_err(body).problem.to_string(), expected);
}

#[test]
fn a_program_with_all_of_them_prints_as_written() {
    let source = r#"typedef short i16x3e __attribute__((ext_vector_type(3)));
typedef unsigned char u8x4 __attribute__((vector_size(4)));
typedef u8x4 u8x4_align1 __attribute__((aligned(1), may_alias));
typedef signed char i8x4 __attribute__((vector_size(4)));

struct alignas(4) __attribute__((packed)) Record {
  unsigned flags : 3;
  long level : 40;
  const int *link;
};

union Cell {
  alignas(16) i16x3e lanes;
  unsigned _BitInt(70) wide;
  float2 point;
};

alignas(16) __constant__ int targets[2] = {1, 2};
__device__ Record record = {1u, -2, targets + 1};

extern "C" __global__ void k(const char *__restrict__ in, volatile double *out, __int128 big) {
  u8x4 bytes = *(const u8x4_align1 *)(in + 1);
  bytes = bytes < u8x4{1, 2} ? bytes : (u8x4)(i8x4)(bytes == (unsigned char)3);
  __bf16 small = (__bf16)-0.1f;
  again:;
  *out = (double)(__bf16)(small * small) + __dadd_rz(1e300, 2.5) + *record.link;
  if (__builtin_convertvector(bytes, i8x4)[big > 0])
    goto again;
}
"#;
    assert_eq!(parse(source).unwrap().to_string(), source);
}

/// The figures are those of g++ and clang on x86-64, whose ABI CUDA follows.
#[test]
fn aggregates_are_laid_out_as_the_abi_says() {
    for (definition, offsets, size, align) in [
        (
            "struct T { char a; int b : 9; int c : 20; short d : 3; char e; };",
            &[0, 1, 4, 6, 7][..],
            8,
            4,
        ),
        (
            "struct __attribute__((packed)) T { char a : 7; long b : 40; int c; };",
            &[0, 0, 6],
            10,
            1,
        ),
        ("struct T { char a; alignas(8) char b; __int128 c; };", &[0, 8, 16], 32, 16),
        ("union T { char a[5]; short b; };", &[0, 0], 6, 2),
        ("struct T { char a; uchar4 b; short3 c; double2 d; };", &[0, 4, 8, 16], 32, 16),
        (
            "typedef int V __attribute__((ext_vector_type(3))); struct T { V a; _BitInt(17) b; };",
            &[0, 16],
            32,
            16,
        ),
    ] {
        let program = parse(definition).unwrap();
        let laid_out = program.structs.last().unwrap();
        let found: Vec<u32> = laid_out.fields.iter().map(|field| field.offset).collect();
        assert_eq!(
            (&found[..], laid_out.size, laid_out.align),
            (offsets, size, align),
            "{definition}"
        );
    }
}

#[test]
fn results_have_the_types_that_cpp_gives_them() {
    for (expr, expected) in [
        ("s.narrow + 0", "int"),
        ("s.word + 0", "unsigned"),
        ("s.wide + 0", "unsigned long"),
        ("five + five", "_BitInt(5)"),
        ("five + (char)1", "int"),
        ("(unsigned _BitInt(32))1 + 1", "unsigned"),
        ("(_BitInt(40))1 + 1u", "_BitInt(40)"),
        ("(__int128)1 + 1uL", "__int128"),
        ("1.f + 1L", "float"),
        ("1.f + .5", "double"),
        ("min((short)1, 2)", "int"),
        ("__shfl_sync(1, 2.f, 3)", "float"),
    ] {
        let source = format!(
            "struct S {{ unsigned long narrow : 31, word : 32, wide : 33; }};
             __device__ void f(S s, _BitInt(5) five) {{ {expr}; }}"
        );
        let program = parse(&source).unwrap();
        let StmtKind::Expr(typed) = &program.functions[0].body[0].kind else { panic!("{expr}") };
        assert_eq!(program.type_text(&typed.ty), expected, "{expr}");
    }
}

#[test]
fn bit_fields_that_share_a_byte_are_initialized_together() {
    let program = parse("struct S { int a : 3, b : 7; }; __device__ S s = {-1, 33};").unwrap();
    let values = program.initial_values(&program.globals[0]).into_iter();
    let values: Vec<_> = values.map(|each| (each.offset, each.size, each.value)).collect();
    assert_eq!(values, [(0, 1, Constant::Bits(0b1111)), (1, 1, Constant::Bits(1))]);
}

#[test]
fn what_compilers_differ_on_is_refused() {
    let needs_cast = |ty| {
        format!("compilers differ on this result, so the subset needs a cast to `{ty}` around it")
    };
    check_refused("h = h * h;", &needs_cast("_Float16"));
    check_refused("v = v < v;", &needs_cast("i32x2"));
    check_refused("h + x;", "`+` does not apply to `_Float16` and `float` in the subset");
    check_refused("v + 1L;", "`+` does not apply to `i32x2` and `long` in the subset");
    check_refused(
        "i ? b.f : b.f;",
        "`?:` does not apply to `bool` and `unsigned` and `unsigned` in the subset",
    );
    check_refused("i = b.f = 1;", "the subset has no conversion from `void` to `int`");
    check_refused("min(i, 1u);", "`min` does not apply to `int` and `unsigned` in the subset");
    check_refused("fabs(x);", "`fabs` does not apply to `float` in the subset");
}

#[test]
fn a_pointer_that_would_break_an_aliasing_or_alignment_rule_is_refused() {
    check_refused("(float *)p;", "the subset has no conversion from `int *` to `float *`");
    check_refused("(char *)&p;", "the subset has no conversion from `int **` to `char *`");
    check_refused("&u.i;", "the subset has no pointers to a union's member");
    check_refused("u.s + 1;", "the subset has no pointers to a union's member");
    check_refused("&q.i;", "the subset has no pointers to a packed field");
    check_refused("&b.f;", "the subset has no pointers to a bit-field");
    check_refused("&v[0];", "the subset has no pointers to a vector's lane");
}

#[test]
fn a_jump_stays_out_of_blocks_and_clear_of_declarations() {
    check_refused("goto l; int j; l:;", "a `goto` past a declaration is outside the subset");
    check_refused(
        "goto l; { l:; }",
        "a `goto` whose label is not in a block around it is outside the subset",
    );
    check_refused("l:; { l:; }", "`l` is declared twice");
}

#[test]
fn every_overload_is_the_one_that_its_own_parameters_select() {
    for intrinsic in Intrinsic::all().filter(|each| each.signature.is_some()) {
        let spelled = |ty| warpsmith_kernel::Program::default().type_text(ty);
        let named = intrinsic.parameters().iter().zip('a'..);
        let (parameters, arguments): (Vec<_>, Vec<_>) =
            named.map(|(ty, name)| (format!("{} {name}", spelled(ty)), name.to_string())).unzip();
        let source = format!(
            "__device__ void f({}) {{ {intrinsic:?}({}); }}",
            parameters.join(","),
            arguments.join(",")
        );
        let program = parse(&source).unwrap_or_else(|error| panic!("{source}: {error}"));
        let called = &program.functions[0].body[0].exprs().next().unwrap().kind;
        assert!(
            matches!(called, warpsmith_kernel::ExprKind::Intrinsic(each, _) if *each == intrinsic),
            "{source}"
        );
    }
}
