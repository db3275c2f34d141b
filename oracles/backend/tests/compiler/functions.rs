//! Each pure built-in function and each overflow check, on values known early and known late.

use warpsmith_backend::{Level, Options, compile_program};
use warpsmith_kernel::{Case, Intrinsic, Operation, Program, Pure, Type};
use warpsmith_toolchains::{Limits, Toolchains, Validity};

use crate::around_f;
use crate::verdict::Verdict;

/// A statement that adds what `function` gives for some `x` and `y` to `sum`.
fn call(function: Intrinsic) -> String {
    let name = |ty| Program::default().type_text(ty);
    let Operation::Pure(pure) = function.operation else { unreachable!() };
    let argument = |(ty, seed): (_, &str)| match (ty, pure) {
        (&Type::Float(_), Pure::Sqrt(_) | Pure::Convert(_)) => {
            format!("({})(({seed} & 0xffffff) / 6.0)", name(ty))
        }
        (&Type::Float(_), _) => format!("({})({seed} / 6.0 + 0.5)", name(ty)),
        (_, Pure::Reinterpret) => format!("({})({seed} & 0x3fffffff)", name(ty)),
        (_, Pure::Abs | Pure::LeadingZeros { allows_zero: false }) => {
            format!("({})({seed} | 1)", name(ty))
        }
        _ => format!("({})({seed} * 0x100000001ul)", name(ty)),
    };
    let arguments = function.parameters().iter().zip(["x", "y", "(x ^ y)"]).map(argument);
    let call = format!("{}({})", function.name(), Vec::from_iter(arguments).join(", "));
    match function.signature.as_ref().map(|signature| &signature.returns) {
        Some(Type::Float(_)) => format!("sum = sum * 31 + bits({call});"),
        _ => format!("sum = sum * 31 + {call};"),
    }
}

fn overflow_checks() -> impl Iterator<Item = String> {
    const TYPES: [&str; 4] = ["short", "unsigned", "long", "unsigned long"];
    (0..64).map(|n| {
        let [a, b, result] = [n % 4, n / 4 % 4, n / 16].map(|index| TYPES[index]);
        let check = |op| {
            format!(
                "{{ {result} r; sum += __builtin_{op}_overflow(({a})(x * 0x100000000), ({b})y, &r);
                    sum = sum * 31 + __builtin_{op}_overflow(({a})x, ({b})y, &r); sum ^= r; }}"
            )
        };
        ["add", "sub", "mul"].map(check).concat()
    })
}

/// Each statement is inlined with constants too, so that it is folded.
fn case(statements: &str) -> Case {
    around_f(&format!(
        "__device__ long bits(double d) {{ return d == d ? __double_as_longlong(d) : 1; }}
        __device__ __forceinline__ unsigned long g(int x, int y) {{
            unsigned long sum = 0; {statements} return sum;
        }}
        __device__ long f(int x, int y) {{ return g(x, y) + g(-40000, 33) * 3 + g(12, -5) * 5; }}"
    ))
}

fn statements() -> Vec<String> {
    let is_tested =
        |each: &Intrinsic| matches!(each.operation, Operation::Pure(_)) && !each.is_clang_only;
    Intrinsic::all().filter(is_tested).map(call).chain(overflow_checks()).collect()
}

#[test]
fn they_agree_with_the_reference() {
    for statement in statements() {
        let case = case(&statement);
        for level in [Level::O0, Level::O2] {
            let options = Options { level, verify_each: true, ..Options::default() };
            let verdict = Verdict::of_builtin(&case, &options);
            assert!(verdict.is_right(), "{statement} at {level:?}: {verdict:?}");
        }
    }
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_them() {
    let ptxas = Toolchains::from_environment().ptxas().expect("ptxas is installed");
    let ptx = compile_program(&case(&statements().concat()).program, &Options::default()).unwrap();
    assert_eq!(ptxas.check(&ptx, Limits::default()).unwrap(), Validity::Accepted);
}
