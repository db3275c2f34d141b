//! Describes what is left in a reduced kernel, which is part of its bug's identity.
//!
//! What almost every kernel needs in order to show anything has no word: reading inputs, storing
//! results, plain additions, calls, and the routine arithmetic of indices and counters.

mod specialty;

use std::collections::BTreeSet;

use warpsmith_corpus::Words;
use warpsmith_kernel::{
    BinaryOp, Expr, ExprKind, Int, Loop, Operation, Program, Pure, Stmt, StmtKind, Type, UnaryOp,
    Unroll,
};

#[derive(Debug, Default)]
pub struct Features {
    pub operations: Words,
    pub shapes: Words,
    pub specialties: Words,
}

/// The walk over one program.
#[derive(Default)]
struct Survey {
    features: Features,
    compares: bool,
    converts: bool,
}

/// Every word that applies to `program`, however little it tells, or may once it is reduced.
pub fn all_words(program: &Program) -> Words {
    let Features { operations, shapes, .. } = Features::of(program);
    let specialties = Words::from_iter(specialty::specialties(program).into_iter().flatten());
    // The reducer makes a vector's lanes `int` if it can.
    let plainer =
        specialties.iter().filter_map(|word| Some(word[word.find("vector")?..].to_owned()));
    plainer.chain(operations).chain(shapes).chain(specialties.iter().cloned()).collect()
}

pub fn calls_indirectly(program: &Program) -> bool {
    let mut is_found = false;
    let mut note = |expr: &Expr| {
        is_found |= matches!(&expr.kind, ExprKind::Call(callee, _) if !matches!(callee.kind, ExprKind::Function(_)));
    };
    program
        .functions
        .iter()
        .flat_map(|function| &function.body)
        .for_each(|stmt| stmt.walk_exprs(&mut note));
    is_found
}

/// Whether some union is used through two of its members. Braces use the first.
pub fn may_pun(program: &Program) -> bool {
    let mut used = BTreeSet::new();
    let mut note = |expr: &Expr| match expr.kind {
        ExprKind::Member(_, id, member) if program[id].form.is_union => used.extend([(id, member)]),
        ExprKind::Aggregate(Type::Struct(id), _) if program[id].form.is_union => {
            used.extend([(id, 0)])
        }
        _ => {}
    };
    program.globals.iter().flat_map(|global| &global.init).for_each(|init| init.walk(&mut note));
    program
        .functions
        .iter()
        .flat_map(|function| &function.body)
        .for_each(|stmt| stmt.walk_exprs(&mut note));
    used.iter().zip(used.iter().skip(1)).any(|(a, b)| a.0 == b.0)
}

impl Features {
    pub fn of(program: &Program) -> Self {
        let mut survey = Survey::default();
        for stmt in program.functions.iter().flat_map(|function| &function.body) {
            stmt.walk(&mut |stmt| survey.statement(stmt));
            stmt.walk_exprs(&mut |expr| survey.shape_of(expr));
        }
        for global in program.globals.iter().filter(|global| global.init.is_some()) {
            match global.ty.innermost() {
                Type::FunctionPointer(_) => {}
                Type::Struct(_) => survey.shape("struct-initializer"),
                _ => survey.shape("initializer"),
            }
        }
        // A comparison only sets other arithmetic apart, and a conversion only counts alone.
        let Survey { mut features, compares, converts } = survey;
        let is_bare = features.operations.is_empty();
        features.operations.extend((compares && !is_bare).then(|| "compare".to_owned()));
        let is_alone =
            is_bare && features.shapes.iter().all(|shape| shape == "branch" || shape == "loop");
        features.operations.extend((converts && is_alone).then(|| "conversion".to_owned()));
        let [computed, moved, held] = specialty::specialties(program);
        let used = &computed | &moved;
        features.specialties = if used.is_empty() && is_bare { held } else { used };
        features
    }
}

impl Survey {
    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Loop(repeat) => return self.repeat(repeat),
            StmtKind::If(..) => self.shape("branch"),
            StmtKind::Switch(..) => self.shape("switch"),
            _ => {}
        }
        stmt.exprs().for_each(|expr| self.arithmetic(expr));
    }

    /// A loop gets the one word that is most telling, since the others may be chance.
    fn repeat(&mut self, repeat: &Loop) {
        let mut exits = false;
        for stmt in &repeat.body {
            stmt.walk(&mut |stmt| {
                exits |= matches!(stmt.kind, StmtKind::Break | StmtKind::Return(_))
            });
        }
        let (mut is_inclusive, mut is_narrow) = (false, false);
        if let Some(condition) = &repeat.condition {
            condition.walk(&mut |expr| {
                is_inclusive |=
                    matches!(expr.kind, ExprKind::Binary(BinaryOp::Le | BinaryOp::Ge, ..));
                is_narrow |= expr.is_place() && expr.ty.as_int().is_some_and(|int| int.size() < 4);
            });
        }
        self.shape(match repeat.unroll {
            Some(Unroll::By(2..)) => "partly-unrolled-loop",
            _ if is_narrow => "narrow-counter",
            _ if exits => "loop-with-exit",
            _ if is_inclusive => "inclusive-loop",
            _ => "loop",
        });
    }

    fn shape_of(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Conditional(..) if matches!(expr.ty, Type::FunctionPointer(_)) => {
                self.shape("function-choice")
            }
            ExprKind::Conditional(..) | ExprKind::Logical(..) => self.shape("branch"),
            ExprKind::Assign(_, target, _) | ExprKind::Step(_, target)
                if has_computed_index(target) =>
            {
                self.shape("indexed-store");
            }
            ExprKind::Index(..) if matches!(expr.ty, Type::FunctionPointer(_)) => {
                self.shape("function-table")
            }
            ExprKind::Index(_, index) => self.index(index),
            ExprKind::Binary(BinaryOp::Add, start, index) if start.ty.as_pointer().is_some() => {
                self.index(index)
            }
            ExprKind::Call(_, arguments) => {
                let passes =
                    |is_it: fn(&Type) -> bool| arguments.iter().any(|each| is_it(&each.ty));
                // To return a struct, a function often has to be given one.
                if expr.ty.is_aggregate() {
                    self.shape("struct-result");
                } else if passes(Type::is_aggregate) {
                    self.shape("struct-argument");
                }
                if passes(|ty| ty.as_pointer().is_some()) {
                    self.shape("pointer-argument");
                }
            }
            ExprKind::Intrinsic(intrinsic, _)
                if matches!(intrinsic.operation, Operation::Copy { .. } | Operation::Fill) =>
            {
                ["copy", "indexed-store"].into_iter().for_each(|word| self.shape(word));
            }
            _ => {}
        }
    }

    fn index(&mut self, index: &Expr) {
        let mut is_narrowed = false;
        index.walk(&mut |part| {
            is_narrowed |= matches!(part.kind, ExprKind::Cast(Type::Int(int), _) if int.size() < 4)
        });
        match operator(index) {
            _ if !is_computed(index) => {}
            _ if is_narrowed => self.shape("narrowed-index"),
            Some("add") => self.shape("offset-index"),
            _ => self.shape("computed-index"),
        }
    }

    /// Notes each operator, and each that works directly on another's result.
    fn arithmetic(&mut self, expr: &Expr) {
        match (&expr.kind, operator(expr)) {
            (ExprKind::Index(base, index), _) if is_routine(index) => return self.arithmetic(base),
            // These are what a compiler makes of them.
            (ExprKind::Member(..), _) if expr.ty.is_bit_field() => {
                self.operations(match expr.int().is_signed() {
                    true => ["shift-left", "shift-right", "shift-right(shift-left)"],
                    false => ["mask", "shift-right", "mask(shift-right)"],
                })
            }
            (ExprKind::Intrinsic(intrinsic, _), _) if is_rotation(intrinsic.operation) => self
                .operations([
                    "mask",
                    "mask(variable-shift-left)",
                    "mask(variable-shift-right)",
                    "variable-shift-left",
                    "variable-shift-right",
                ]),
            (ExprKind::Implicit(operand), _)
                if expr.ty == Type::BOOL && operator(operand) == Some("add") =>
            {
                self.operations(["compare(add)"]);
                self.compares = true;
            }
            (ExprKind::Implicit(_) | ExprKind::Cast(..), _) => self.converts |= changes_width(expr),
            (_, Some(outer)) => {
                self.compares |= outer == "compare";
                let own = (!matches!(outer, "add" | "compare")).then(|| outer.to_owned());
                let inner = |operand: &Expr| match operator(operand) {
                    None if outer == "compare" && changes_width(operand) => Some("conversion"),
                    Some("add") if outer == "add" => None,
                    inner => inner,
                };
                let pairs =
                    expr.kind.operands().filter_map(inner).map(|inner| format!("{outer}({inner})"));
                self.features.operations.extend(own.into_iter().chain(pairs));
            }
            _ => {}
        }
        expr.kind.operands().for_each(|operand| self.arithmetic(operand));
    }

    fn operations<const N: usize>(&mut self, words: [&str; N]) {
        self.features.operations.extend(words.map(str::to_owned));
    }

    fn shape(&mut self, word: &str) {
        self.features.shapes.insert(word.to_owned());
    }
}

/// The operator that computes `expr`, under any conversions.
fn operator(expr: &Expr) -> Option<&'static str> {
    Some(match &expr.kind {
        ExprKind::Implicit(operand) | ExprKind::Cast(_, operand) => return operator(operand),
        // A negative number is not an operation.
        ExprKind::Unary(_, operand) if operand.int_constant().is_some() => return None,
        ExprKind::Unary(UnaryOp::Neg, _) => "negate",
        ExprKind::Binary(op, _, right) | ExprKind::Assign(Some(op), _, right) => match op {
            BinaryOp::Mul if right.int_constant().is_some_and(u64::is_power_of_two) => "shift-left",
            BinaryOp::Mul => "multiply",
            BinaryOp::Div | BinaryOp::Rem => "divide",
            BinaryOp::Add | BinaryOp::Sub => "add",
            // Compilers have one set of rules for constant counts, and another for the rest.
            BinaryOp::Shl if is_variable_count(right) => "variable-shift-left",
            BinaryOp::Shr if is_variable_count(right) => "variable-shift-right",
            BinaryOp::Shl => "shift-left",
            BinaryOp::Shr => "shift-right",
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => "mask",
            _ => "compare",
        },
        _ => return None,
    })
}

fn is_variable_count(count: &Expr) -> bool {
    count.ty.as_int().is_some() && count.int_constant().is_none()
}

fn is_rotation(operation: Operation) -> bool {
    matches!(operation, Operation::Pure(Pure::Rotate { .. } | Pure::Funnel { .. }))
}

fn changes_width(expr: &Expr) -> bool {
    let (ExprKind::Implicit(operand) | ExprKind::Cast(_, operand)) = &expr.kind else {
        return false;
    };
    let width = |expr: &Expr| expr.ty.as_int().filter(|&int| int != Int::Bool).map(Int::size);
    operand.int_constant().is_none()
        && width(expr).zip(width(operand)).is_some_and(|(to, from)| to != from)
}

fn has_computed_index(place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Index(base, index) => is_computed(index) || has_computed_index(base),
        ExprKind::Member(base, ..) => has_computed_index(base),
        _ => false,
    }
}

/// Whether an index only scales, moves or wraps a value, as in `t * 3 + i`.
fn is_routine(index: &Expr) -> bool {
    let mut is_routine = true;
    index.walk(&mut |part| {
        let ExprKind::Binary(op, ..) = part.kind else { return };
        is_routine &= !op.is_shift() && !op.is_comparison() && op != BinaryOp::Div;
    });
    is_routine
}

fn is_computed(index: &Expr) -> bool {
    !matches!(index.written().kind, ExprKind::Literal(..))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_telling_gets_a_word() {
        for (body, expected) in [
            ("*out = x + 1;", " / "),
            ("*out = -1 / 2;", "divide / "),
            ("*out = (x >> 3) & 7;", "mask mask(shift-right) shift-right / "),
            ("*out = x < 32 ? 1 << x : 0;", "compare variable-shift-left / branch"),
            ("*out = x < 1 ? x << 31 : 0;", "compare shift-left / branch"),
            ("*out = (unsigned char)x < 255;", "compare compare(conversion) / "),
            ("*out = (short)x;", "conversion / "),
            ("int a[3]; a[x % 3] = 1; *out = a[0];", " / computed-index indexed-store"),
            ("*out = out[1 << x];", "variable-shift-left / computed-index"),
            ("*out = out[x / 4];", "divide / computed-index"),
            ("*out = out[(char)(x + 1)];", " / narrowed-index"),
            ("for (int i = 0; i <= x * 2; i++) *out = i;", " / inclusive-loop"),
            ("(x ? f : f)(S{});", " / function-choice struct-argument"),
        ] {
            let source = format!(
                "struct S {{ int m; }}; __device__ void f(S) {{}} __global__ void k(int *out, int x) {{ {body} }}"
            );
            let Features { operations, shapes, .. } =
                Features::of(&warpsmith_kernel::parse(&source).unwrap());
            let [operations, shapes] =
                [operations, shapes].map(|words| Vec::from_iter(words).join(" "));
            assert_eq!(format!("{operations} / {shapes}"), expected, "{body}");
        }
    }

    #[test]
    fn only_the_most_telling_specialties_count() {
        for (body, expected) in [
            ("*out = (*v)[0];", "vector"),
            ("*out = ((V)(*v < *v))[0];", "vector-compare"),
            ("*out = (*v)[*out];", "lane-by-number"),
            ("*out = (*v)[0] >> 3;", ""),
            ("} __global__ void other(V v) {", "vector-parameter"),
            ("*out = __float2int_rz((float)*out);", "call-convert"),
        ] {
            let source = format!(
                "typedef int V __attribute__((vector_size(8))); __global__ void k(int *out, V *v) {{ {body} }}"
            );
            let specialties = Features::of(&warpsmith_kernel::parse(&source).unwrap()).specialties;
            assert_eq!(Vec::from_iter(specialties).join(" "), expected, "{body}");
        }
    }

    #[test]
    fn a_hit_has_the_words_of_its_reduced_form() {
        let source = "typedef char V __attribute__((ext_vector_type(3))); __device__ V g = {1};";
        let words = all_words(&warpsmith_kernel::parse(source).unwrap());
        assert!(words.contains("byte-vector-initializer") && words.contains("vector-initializer"));
    }

    #[test]
    fn a_structs_initializer_is_a_shape_of_its_own() {
        let shapes =
            |source| Vec::from_iter(Features::of(&warpsmith_kernel::parse(source).unwrap()).shapes);
        assert_eq!(shapes("__device__ long g[1] = {1};"), ["initializer"]);
        assert_eq!(shapes("struct S { int m; }; __device__ S g = {1};"), ["struct-initializer"]);
    }
}
