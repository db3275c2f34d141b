//! The typed reducer, against toy compilers whose faults are rewrites of the tree.

mod constructs;

use std::collections::BTreeMap;

use warpsmith_generator::{Profile, from_seed};
use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_kernel::{BinaryOp, Case, Expr, ExprKind, Int, Type, parse};
use warpsmith_reducer::{
    Answer, Capacity, Clue, Predicate, ReduceError, Stop, count_tokens, reduce_case,
};
use warpsmith_reference::{Outcome, run};

type Fault = fn(&mut Expr);

/// `a ^ b` on `unsigned long` becomes `a | b`.
fn xor_as_or(expr: &mut Expr) {
    if let (ExprKind::Binary(op @ BinaryOp::Xor, ..), Some(Int::ULong)) =
        (&mut expr.kind, expr.ty.as_int())
    {
        *op = BinaryOp::Or;
    }
}

/// `a >> b` becomes `a >> 0`.
fn shift_ignored(expr: &mut Expr) {
    if let ExprKind::Binary(BinaryOp::Shr, _, count) = &mut expr.kind
        && count.ty.is_number()
    {
        count.kind = ExprKind::Literal(Int::Int, 0);
    }
}

/// `a % b` becomes `a / b`.
fn remainder_as_quotient(expr: &mut Expr) {
    if let ExprKind::Binary(op @ BinaryOp::Rem, ..) = &mut expr.kind {
        *op = BinaryOp::Div;
    }
}

fn results(case: &Case) -> Option<Launch> {
    let Ok(Outcome::Finished(results)) = run(&case.program, &case.launch) else { return None };
    let mut launch = case.launch.clone();
    results.write_expectations(&mut launch);
    Some(launch)
}

fn miscompile(case: &Case, faults: &[Fault]) -> Answer {
    let mut compiled = case.clone();
    for stmt in compiled.program.functions.iter_mut().flat_map(|function| &mut function.body) {
        stmt.walk_exprs_mut(&mut |expr| faults.iter().for_each(|fault| fault(expr)));
    }
    let Some(actual) = results(&compiled) else { return Answer::Differs };
    let wrong = case.launch.buffers().zip(actual.buffers()).find_map(|((arg, right), (_, got))| {
        let index = right.expect.iter().zip(&got.expect).position(|(a, b)| a != b)?;
        Some(Clue::Element { arg, index })
    });
    wrong.map_or(Answer::Differs, Answer::Fails)
}

struct Toy<F> {
    answer: F,
    capacity: usize,
    stops_at_first: bool,
    calls: usize,
    max_calls: usize,
    /// The fault that the result must show.
    suspect: Option<Fault>,
}

fn toy<F: Fn(&Case) -> Answer>(answer: F) -> Toy<F> {
    let max_calls = usize::MAX;
    Toy { answer, capacity: 32, stops_at_first: false, calls: 0, max_calls, suspect: None }
}

impl<F: Fn(&Case) -> Answer> Predicate<Case> for Toy<F> {
    fn test(&mut self, candidates: &[&Case]) -> Result<Vec<Answer>, Stop> {
        if self.calls == self.max_calls {
            return Err(Stop);
        }
        self.calls += 1;
        let mut answers = Vec::new();
        for case in candidates {
            assert!(results(case).is_some(), "undefined:\n{}", case.program);
            let owing = case.program.functions.iter().filter(|each| each.returns != Type::Void);
            assert!(owing.into_iter().all(|function| !function.body.is_empty()));
            answers.push((self.answer)(case));
            if self.stops_at_first && answers.last() != Some(&Answer::Differs) {
                break;
            }
        }
        Ok(answers)
    }

    fn capacity(&self) -> Capacity {
        Capacity { candidates: self.capacity, tokens: usize::MAX }
    }

    fn is_same_bug(&mut self, _: &Case, reduced: &Case) -> Result<bool, Stop> {
        Ok(self.suspect.is_none_or(|fault| miscompile(reduced, &[fault]) != Answer::Differs))
    }
}

fn reduce(case: &Case, predicate: &mut dyn Predicate<Case>) -> Case {
    let reduced = reduce_case(case, predicate, &mut |_| {}).unwrap();
    assert!(reduced.is_complete);
    assert_eq!(results(&reduced.best).as_ref(), Some(&reduced.best.launch));
    reduced.best
}

fn hits(faults: &[Fault]) -> impl Iterator<Item = Case> {
    let cases = (0..).map(|seed| from_seed(seed, &Profile::default()).subject.case);
    cases.filter(|case| miscompile(case, faults) != Answer::Differs)
}

fn case(source: &str, args: &str) -> Case {
    let launch = format!("kernel: k\ngrid: [1, 1, 1]\nblock: [1, 1, 1]\nargs: [{args}]");
    let mut case =
        Case { program: parse(source).unwrap(), launch: Launch::from_yaml(&launch).unwrap() };
    case.launch = results(&case).unwrap();
    case
}

fn fails_if(condition: bool) -> Answer {
    if condition { Answer::Fails(Clue::None) } else { Answer::Differs }
}

#[test]
fn different_routes_to_one_fault_end_in_the_same_few_tokens() {
    let mut texts: BTreeMap<String, u32> = BTreeMap::new();
    for case in hits(&[shift_ignored]).take(12) {
        let mut predicate = toy(|case| miscompile(case, &[shift_ignored]));
        let best = reduce(&case, &mut predicate);
        assert_ne!(miscompile(&best, &[shift_ignored]), Answer::Differs);
        assert_eq!(best.launch.threads_per_block(), 1);
        assert!(predicate.calls < 60, "{} calls", predicate.calls);
        *texts.entry(best.program.to_string()).or_default() += 1;
    }
    let canonical = "extern \"C\" __global__ void k(int *out, int x) {\n  *out = x >> 1;\n}\n";
    assert!(texts.get(canonical) >= Some(&10), "{texts:#?}");
    assert!(texts.keys().all(|text| count_tokens(text) < 30), "{texts:#?}");
}

#[test]
fn a_predicate_that_stops_at_the_first_failure_gets_one_result_at_any_capacity() {
    for case in hits(&[xor_as_or]).take(3) {
        let [one, many] = [1, 7].map(|capacity| {
            let answer = |case: &Case| fails_if(miscompile(case, &[xor_as_or]) != Answer::Differs);
            let best = reduce(&case, &mut Toy { capacity, stops_at_first: true, ..toy(answer) });
            (best.program.to_string(), best.launch)
        });
        assert_eq!(one, many);
    }
}

#[test]
fn the_wrong_value_stays_the_one_that_is_wrong() {
    let case = case(
        "__global__ void k(unsigned long *a, int *b, unsigned long x) {
           *a = ((x + 1) ^ (x + 3)) * 3;
           *b = 2 >> 1;
         }",
        "{buffer: u64, len: 1}, {buffer: i32, len: 1}, {scalar: u64, value: 4}",
    );
    let best = reduce(&case, &mut toy(|case| miscompile(case, &[xor_as_or, shift_ignored])));
    assert_ne!(miscompile(&best, &[xor_as_or]), Answer::Differs, "{}", best.program);
}

#[test]
fn a_slip_into_another_bug_is_taken_back() {
    let case = case(
        "__global__ void k(long *out, unsigned long x) { *out = ((x + 1) ^ (x + 3)) + (8 >> 1); }",
        "{buffer: i64, len: 1}, {scalar: u64, value: 4}",
    );
    let both = |case: &Case| miscompile(case, &[xor_as_or, shift_ignored]);
    assert_eq!(miscompile(&reduce(&case, &mut toy(both)), &[shift_ignored]), Answer::Differs);
    let best = reduce(&case, &mut Toy { suspect: Some(shift_ignored), ..toy(both) });
    assert_ne!(miscompile(&best, &[shift_ignored]), Answer::Differs);
    assert!(count_tokens(&best.program.to_string()) < 30, "{}", best.program);
}

#[test]
fn a_failure_that_needs_a_second_kernel_keeps_it() {
    let case = case(
        "__device__ int helper(int a) { return a * 3; }
         __global__ void before(int *p, int n) { p[1] = helper(n) + n % 7; p[2] = n; }
         __global__ void k(int *out, int n) { int m = n + 1; out[0] = m / 3; }
         __global__ void after(int *p) { *p = 1; }",
        "{buffer: i32, len: 1}, {scalar: i32, value: 4}",
    );
    let needs_both = |case: &Case| {
        let source = case.program.to_string();
        let (others, launched) = source.split_once(" k(").unwrap();
        fails_if(others.contains('%') && launched.contains('/'))
    };
    let best = reduce(&case, &mut toy(needs_both));
    assert_eq!(best.program.functions.len(), 2);
    assert!(count_tokens(&best.program.to_string()) <= 40, "{}", best.program);
}

#[test]
fn a_definition_that_fails_to_compile_is_alone_after_one_step() {
    let case = case(
        "static __device__ int f(_BitInt(33) x) { return (int)(x / 3) + 1; }
         __global__ void k(int *out, int n) { for (int i = 0; i < n; i++) *out += f(i); }",
        "{buffer: i32, len: 1}, {scalar: i32, value: 4}",
    );
    let answer = |case: &Case| fails_if(case.program.to_string().contains("f(_BitInt(33)"));
    let reduced = reduce_case(&case, &mut Toy { max_calls: 2, ..toy(answer) }, &mut |_| {});
    assert_eq!(
        reduced.unwrap().best.program.to_string(),
        "__device__ int f(_BitInt(33) x) {\n  return 0;\n}\n\nextern \"C\" __global__ void k() {\n}\n"
    );
}

#[test]
fn an_input_takes_over_from_a_call_that_only_hid_a_constant() {
    let case = case(
        "__device__ int f(int x) { return x % 5; }
         __device__ int (*g)(int) = f;
         __global__ void k(int *out) { *out = g(127); }",
        "{buffer: i32, len: 1}",
    );
    let is_unfolded = |case: &Case| {
        let source = case.program.to_string();
        let is_secret = source.contains("*out = g(") || source.contains("*out, int x)");
        let uses_remainder = miscompile(case, &[remainder_as_quotient]) != Answer::Differs;
        fails_if(uses_remainder && is_secret)
    };
    let best = reduce(&case, &mut toy(is_unfolded));
    assert_eq!(best.program.functions.len(), 1, "{}", best.program);
}

#[test]
fn a_result_is_never_left_uninitialized() {
    let case = case(
        "struct S { int a; int b; };
         __global__ void k(S *out, int n) { S s; s.a = n; s.b = n; *out = s; }",
        "{buffer: i32, len: 2}, {scalar: i32, value: 4}",
    );
    let answer = |case: &Case| {
        assert!(case.launch.buffers().all(|(_, buffer)| !buffer.expect.contains(&Expected::Any)));
        fails_if(case.program.to_string().contains("*out = s;"))
    };
    reduce(&case, &mut toy(answer));
}

#[test]
fn names_stay_if_the_failure_needs_them() {
    let case = case(
        "__global__ void k(int *out, int needle) { int hay = needle + 2; *out = hay * hay; }",
        "{buffer: i32, len: 1}, {scalar: i32, value: 4}",
    );
    let answer = |case: &Case| fails_if(case.program.to_string().contains("needle"));
    let best = reduce(&case, &mut toy(answer));
    assert_eq!(best.program.to_string(), "extern \"C\" __global__ void k(int needle) {\n}\n");
}

#[test]
fn one_thread_of_a_grid_is_found_with_or_without_a_clue() {
    let source = "__global__ void k(const int *in, int *out) {
                    int i = blockIdx.x * blockDim.x + threadIdx.x;
                    out[i] = in[i] >> 1;
                  }";
    let mut data = [0; 24];
    data[17] = 6;
    let launch = format!(
        "grid: [3, 1, 1]\nblock: [8, 1, 1]\nargs: [{{buffer: i32, data: {data:?}}}, \
         {{buffer: i32, len: 24}}]"
    );
    let case =
        Case { program: parse(source).unwrap(), launch: Launch::from_yaml(&launch).unwrap() };
    let with_clue = |case: &Case| miscompile(case, &[shift_ignored]);
    let without = |case: &Case| fails_if(with_clue(case) != Answer::Differs);
    for best in [reduce(&case, &mut toy(with_clue)), reduce(&case, &mut toy(without))] {
        assert_eq!((best.launch.grid, best.launch.block), ([1; 3], [1; 3]));
        assert!(matches!(&best.launch.args[..], [Arg::Buffer(out), _] if out.data.len() == 4));
    }
}

#[test]
fn a_stop_returns_the_last_best_that_was_shown() {
    let case = hits(&[shift_ignored]).next().unwrap();
    let mut predicate = Toy { max_calls: 2, ..toy(|case| miscompile(case, &[shift_ignored])) };
    let mut shown = Vec::new();
    let reduced =
        reduce_case(&case, &mut predicate, &mut |best| shown.push(best.program.to_string()));
    let reduced = reduced.unwrap();
    assert!(!reduced.is_complete);
    assert_eq!(shown.len(), 2);
    assert_eq!(shown[1], reduced.best.program.to_string());
}

#[test]
fn the_predicate_and_the_original_are_checked_first() {
    let mut case = case(
        "__global__ void k(int *out, int n) { *out = 8 / n; }",
        "{buffer: i32, len: 1}, {scalar: i32, value: 4}",
    );
    let error = |case: &Case, fails: bool| {
        reduce_case(case, &mut toy(|_| fails_if(fails)), &mut |_| {}).err().unwrap()
    };
    assert!(matches!(error(&case, true), ReduceError::AcceptsEmpty));
    assert!(matches!(error(&case, false), ReduceError::RejectsOriginal));
    case.launch.args[1] = Arg::Bytes(vec![0; 4]);
    assert!(matches!(error(&case, true), ReduceError::Undefined(_)));
}
