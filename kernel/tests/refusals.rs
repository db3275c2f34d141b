//! What the parser refuses, and how it says so.

use warpsmith_kernel::{Problem, TypeError, parse};

#[track_caller]
fn check(body: &str, expected: &str) {
    let source =
        format!("struct S {{ int a[2]; }};\n__global__ void k(int i, int *p) {{\n{body}\n}}");
    let error = parse(&source).expect_err(body);
    assert_eq!(format!("{}:{} {}", error.line, error.column, error.problem), expected);
}

#[test]
fn what_is_outside_the_subset_is_named() {
    check("auto x = 1;", "3:1 `auto` is outside the subset");
    check("i = 1.5L;", "3:5 the number `1.5L` is outside the subset");
    check("i = 'a';", "3:5 the character '\\'' is outside the subset");
    check("#define N 4", "3:1 `#define N 4` is outside the subset");
    check(
        "int *__restrict__ q;",
        "3:19 `__restrict__` on anything but a parameter is outside the subset",
    );
    check("printf(\"\");", "3:1 `printf` is not declared, or is outside the subset");
    check("(long *)p;", "3:1 the subset has no conversion from `int *` to `long *`");
    check(
        "switch (i) { case 0: int j; }",
        "3:26 a declaration in a case with no braces is outside the subset",
    );
}

#[test]
fn what_cpp_forbids_is_refused() {
    check("char c[1] = {i};", "3:13 braces do not allow narrowing `int` to `char`; add a cast");
    check("char c[1] = {200};", "3:13 braces do not allow narrowing `int` to `char`; add a cast");
    check("const int c = 1; c++;", "3:19 this cannot be changed, because it is constant");
    check("int i;", "3:5 `i` is declared twice");
    check("for (int j;;) { int j; }", "3:21 `j` is declared twice");
    check("p * 2;", "3:3 `*` does not apply to `int *` and `int` in the subset");
    check("p == true;", "3:3 `==` does not apply to `int *` and `bool` in the subset");
    check("S s = {{1, 2, 3}};", "3:15 too many initializers for `int[2]`");
    check("int a[i];", "3:7 this is not a constant");
    check("int a[0];", "3:5 there are no objects of type `int[0]` in the subset");
    check("break;", "3:1 `break` with no loop around it is outside the subset");
    check("switch (i) { case 1: case 2 - 1:; }", "3:1 this `switch` has a label twice");
    check(
        "p = S{}.a;",
        "3:3 the subset cannot take the address of a temporary, or index one with side effects",
    );
    check("i = 1", "4:1 expected `;` and found `}`");
}

#[test]
fn deep_nesting_is_refused_before_the_stack_ends() {
    let many = |text: &str| text.repeat(100_000);
    let structs: String = (1..300).map(|n| format!("struct S{n} {{ S{} s; }};", n - 1)).collect();
    let typedefs: String = (1..60).map(|n| format!("typedef T{0} (*T{n})(T{0});", n - 1)).collect();
    let in_kernel = |body: String| format!("__global__ void k(int i, int *p) {{ {body}; }}");
    for source in [
        in_kernel(many("(")),
        in_kernel(many("{")),
        in_kernel(many("-~")),
        in_kernel(many("i + ")),
        in_kernel(many("i = ")),
        in_kernel(many("p[")),
        in_kernel(many("i ? i : ")),
        in_kernel(many("if (i) ; else ")),
        in_kernel(many("for (;;) ")),
        in_kernel(many("sizeof(int[")),
        in_kernel(format!("int {}q", many("*"))),
        in_kernel(format!("int {}q", many("(*"))),
        format!("struct S0 {{ int i; }}; {structs}"),
        format!("typedef int T0; {typedefs}"),
    ] {
        let error = parse(&source).unwrap_err();
        assert_eq!(*error.problem, Problem::Type(TypeError::TooDeep), "{}", &source[..60]);
    }
}
