//! Errors, names, and what blame is given.

use warpsmith_backend::{
    CompileError, Level, Options, compile, compile_program, dump_ir, pass_runs,
};
use warpsmith_kernel::parse;
use warpsmith_simulator::Module;

use crate::verdict::Verdict;

#[test]
fn source_that_cannot_be_compiled_is_not_a_crash() {
    let error =
        compile("__global__ void k() {\n  auto x = 1;\n}", &Options::default()).unwrap_err();
    assert_eq!(error.to_string(), "line 2, column 3: `auto` is outside the subset");
    assert!(!error.is_crash());

    let source = "struct S { int a[9000]; }; __global__ void k(char c, S s) {}";
    let error = compile(source, &Options::default()).unwrap_err();
    assert_eq!(error, CompileError::ParametersTooLarge { kernel: "k".into(), bytes: 36_004 });
    assert!(!error.is_crash());
}

#[test]
fn what_nvcc_lacks_is_refused_wherever_it_stands() {
    for (source, what, owner) in [
        ("struct S { _BitInt(7) b[2]; };", "_BitInt(7)", "S"),
        ("__device__ int g = (int)(_Float16)2;", "_Float16", "g"),
        ("__device__ void (*g)(__bf16 *);", "__bf16", "g"),
        ("__device__ void f(int x) { if (x) x = (_BitInt(99))x; }", "_BitInt(99)", "f"),
        ("__device__ int f(int x) { return __builtin_ctz(x); }", "__builtin_ctz", "f"),
    ] {
        let expected = CompileError::ClangOnly { what: what.into(), owner: owner.into() };
        assert_eq!(compile(source, &Options::default()), Err(expected));
    }
    let source = "typedef int V __attribute__((vector_size(8))); __device__ void f(V *p) {}";
    assert!(matches!(compile(source, &Options::default()), Err(CompileError::ClangOnly { .. })));

    let source = "__device__ int f(int x) { return __reduce_add_sync(1, x); }";
    let error = compile(source, &Options { arch: "sm_75".into(), ..Options::default() });
    let expected = "`__reduce_add_sync` needs sm_80 or later, and the target is sm_75";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn a_kernel_with_a_reserved_name_is_mangled_and_still_found() {
    let mut case = crate::around_f("__device__ long f(int x, int y) { return x; }");
    case.program.functions[1].name = "WARP_SZ".into();
    case.launch.kernel = Some("WARP_SZ".into());
    let ptx = compile_program(&case.program, &Options::default()).unwrap();
    assert!(ptx.contains(".entry _Z7WARP_SZv("));
    assert!(Verdict::of_ptx(&Module::parse(&ptx).unwrap(), &case.launch).is_right());
}

#[test]
fn a_bisect_limit_keeps_the_first_runs() {
    let program = parse("__global__ void k(int *p) { int x = 2; *p = x * 3; }").unwrap();
    let limited = |limit| Options { bisect_limit: Some(limit), ..Options::default() };
    let runs = pass_runs(&program, &Options::default()).unwrap();
    assert_eq!(pass_runs(&program, &limited(3)).unwrap(), runs[..3]);
    assert_eq!(runs[2].to_string(), "simplify on k");
    assert!(dump_ir(&program, &limited(2)).unwrap().contains("mul 2, 3"));
    let expected = "kernel @k {\nb0(%0: ptr):\n  store+0 %0, 6\n  return\n}\n";
    assert_eq!(dump_ir(&program, &limited(3)).unwrap(), expected);
    let unoptimized = Options { level: Level::O0, ..Options::default() };
    assert_eq!(compile_program(&program, &limited(0)), compile_program(&program, &unoptimized));
}

#[test]
fn the_deepest_nesting_compiles() {
    let loops = "for (int i = 0; i < 2; i++)".repeat(120);
    let source = format!("__global__ void k(int *p) {{ {loops} *p = {}1; }}", "*p + ".repeat(250));
    for level in Level::ALL {
        compile(&source, &Options { level, verify_each: true, ..Options::default() }).unwrap();
    }
}

#[test]
fn many_variables_and_many_exits_give_ptx_of_linear_size() {
    let size = |count: usize| {
        let each = |text: &str| (0..count).map(|n| text.replace('#', &n.to_string())).collect();
        let [declare, change, read]: [String; 3] =
            ["int v# = 0;", "v#++; if (p[#]) break;", "p[#] = v#;"].map(each);
        let source =
            format!("__global__ void k(int *p) {{ {declare} for (;;) {{ {change} }} {read} }}");
        compile(&source, &Options::default()).unwrap().len()
    };
    assert!(size(1200) < 5 * size(300));
}
