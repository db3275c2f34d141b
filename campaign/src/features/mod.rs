//! Describes what is left in a reduced kernel, which is part of its bug's identity.
//!
//! What almost every kernel needs in order to show anything has no word: reading inputs, storing
//! results, plain additions, calls, and the routine arithmetic of indices and counters.

mod specialty;

use warpsmith_corpus::Words;
use warpsmith_kernel::{
    BinaryOp, Expr, ExprKind, Int, Loop, Program, Stmt, StmtKind, Type, UnaryOp, Unroll,
};

#[derive(Debug, Default)]
pub struct Features {
    pub operations: Words,
    pub shapes: Words,
}

/// The walk over one program.
#[derive(Default)]
struct Survey {
    features: Features,
    compares: bool,
    converts: bool,
}

/// Every word that applies to `program`, and whether any is a specialty.
pub fn all_words(program: &Program) -> (Words, bool) {
    let Features { operations, shapes } = Features::ordinary(program);
    let specialties = specialty::specialties(program);
    let is_telling = specialties.iter().any(|words| !words.is_empty());
    (specialties.into_iter().chain([operations, shapes]).flatten().collect(), is_telling)
}

impl Features {
    pub fn of(program: &Program) -> Self {
        match specialty::specialties(program).into_iter().find(|words| !words.is_empty()) {
            Some(operations) => Self { operations, shapes: Words::new() },
            None => Self::ordinary(program),
        }
    }

    fn ordinary(program: &Program) -> Self {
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
        features.operations.extend((converts && is_bare).then(|| "conversion".to_owned()));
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
            ExprKind::Index(_, index) if is_computed(index) => {
                let mut is_narrowed = false;
                index.walk(&mut |part| {
                    is_narrowed |=
                        matches!(part.kind, ExprKind::Cast(Type::Int(int), _) if int.size() < 4)
                });
                self.shape(match operator(index) {
                    _ if is_narrowed => "narrowed-index",
                    Some("add") => "offset-index",
                    _ => "computed-index",
                });
            }
            ExprKind::Call(_, arguments) => {
                for (ty, word) in arguments
                    .iter()
                    .map(|each| (&each.ty, "argument"))
                    .chain([(&expr.ty, "result")])
                {
                    match ty {
                        Type::Struct(_) => self.shape(&format!("struct-{word}")),
                        Type::Pointer(_) => self.shape(&format!("pointer-{word}")),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// Notes each operator, and each that works directly on another's result.
    fn arithmetic(&mut self, expr: &Expr) {
        match (&expr.kind, operator(expr)) {
            (ExprKind::Index(base, index), _) if is_routine(index) => return self.arithmetic(base),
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
        ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) => match op {
            BinaryOp::Mul => "multiply",
            BinaryOp::Div | BinaryOp::Rem => "divide",
            BinaryOp::Add | BinaryOp::Sub => "add",
            BinaryOp::Shl => "shift-left",
            BinaryOp::Shr => "shift-right",
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => "mask",
            _ => "compare",
        },
        _ => return None,
    })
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
        is_routine &= !matches!(operator(part), Some("shift-left" | "shift-right" | "compare"))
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
            ("*out = x < 32 ? 1 << x : 0;", "compare shift-left / branch"),
            ("*out = (unsigned char)x < 255;", "compare compare(conversion) / "),
            ("*out = (short)x;", "conversion / "),
            ("int a[3]; a[x % 3] = 1; *out = a[0];", " / computed-index indexed-store"),
            ("*out = out[1 << x];", "shift-left / computed-index"),
            ("*out = out[(char)(x + 1)];", " / narrowed-index"),
            ("for (int i = 0; i <= x * 2; i++) *out = i;", " / inclusive-loop"),
            ("(x ? f : f)(S{});", " / function-choice struct-argument"),
        ] {
            let source = format!(
                "struct S {{ int m; }}; __device__ void f(S) {{}} __global__ void k(int *out, int x) {{ {body} }}"
            );
            let Features { operations, shapes } =
                Features::of(&warpsmith_kernel::parse(&source).unwrap());
            let [operations, shapes] =
                [operations, shapes].map(|words| Vec::from_iter(words).join(" "));
            assert_eq!(format!("{operations} / {shapes}"), expected, "{body}");
        }
    }

    #[test]
    fn a_structs_initializer_is_a_shape_of_its_own() {
        let shapes =
            |source| Vec::from_iter(Features::of(&warpsmith_kernel::parse(source).unwrap()).shapes);
        assert_eq!(shapes("__device__ long g[1] = {1};"), ["initializer"]);
        assert_eq!(shapes("struct S { int m; }; __device__ S g = {1};"), ["struct-initializer"]);
    }
}
