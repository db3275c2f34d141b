//! Names that depend only on the shape of the program.

use rustc_hash::FxHashMap;
use warpsmith_kernel::{Expr, ExprKind, Function, FunctionId, Program, StmtKind, Type};

use super::visit::{each_expr, root};

type Series = &'static [&'static str];

const NUMBERS: Series = &["x", "y", "z", "w", "u", "v"];
const COUNTERS: Series = &["i", "j"];
const POINTERS: Series = &["p", "q"];
const ARRAYS: Series = &["a", "b", "c"];
const RECORDS: Series = &["s", "t"];

pub fn canonicalize(program: &mut Program, kernel: FunctionId) {
    let mut names = Names::default();
    program[kernel].name = names.next(&["k"]);
    for definition in program.structs.iter_mut().filter(|each| !each.form.is_built_in) {
        definition.name = names.next(if definition.form.is_union { &["U"] } else { &["S", "T"] });
        for (number, field) in definition.fields.iter_mut().enumerate() {
            field.name = format!("m{number}");
        }
    }
    program.globals.iter_mut().for_each(|global| global.name = names.next(&["g"]));
    for id in program.function_ids() {
        let function = &mut program[id];
        if id != kernel {
            function.name = names.next(if function.is_kernel { &["k"] } else { &["f"] });
        }
        name_locals(function);
        name_labels(function);
    }
}

fn name_locals(function: &mut Function) {
    let mut counters = Vec::new();
    for stmt in &function.body {
        stmt.walk(&mut |stmt| {
            if let StmtKind::Loop(repeat) = &stmt.kind
                && let Some(StmtKind::Declare(id, _)) = repeat.init.first().map(|init| &init.kind)
            {
                counters.push(id.index());
            }
        });
    }
    let only_read = only_read(function);
    let mut names = Names::default();
    for (number, local) in function.locals.iter_mut().enumerate() {
        let is_argument = function.is_kernel && number < function.parameter_count;
        local.name = names.next(match &local.ty {
            Type::Pointer(pointee) if is_argument && (pointee.is_const || only_read[number]) => {
                &["in"]
            }
            Type::Pointer(_) if is_argument && number == 0 => &["out"],
            Type::Pointer(_) | Type::FunctionPointer(_) => POINTERS,
            Type::Array(..) => ARRAYS,
            Type::Struct(_) => RECORDS,
            _ if counters.contains(&number) => COUNTERS,
            _ => NUMBERS,
        });
    }
}

/// For each local, whether nothing is done with it but to read what it points to.
fn only_read(function: &Function) -> Vec<bool> {
    let mut other_uses = vec![0; function.locals.len()];
    let mut count = |expr: &Expr, change: i32| {
        if let ExprKind::Local(id) = expr.kind {
            other_uses[id.index()] += change;
        }
    };
    each_expr(function, &mut |expr| match &expr.kind {
        ExprKind::Index(base, _) | ExprKind::Deref(base) => count(base, -1),
        ExprKind::Assign(_, place, _) | ExprKind::Step(_, place) | ExprKind::AddressOf(place) => {
            count(root(place), 1);
        }
        _ => count(expr, 1),
    });
    other_uses.into_iter().map(|uses| uses == 0).collect()
}

fn name_labels(function: &mut Function) {
    let (mut names, mut renamed) = (Names::default(), FxHashMap::default());
    for stmt in &mut function.body {
        stmt.walk_mut(&mut |stmt| {
            if let StmtKind::Goto(label) | StmtKind::Label(label) = &mut stmt.kind {
                let name = renamed.entry(label.clone()).or_insert_with(|| names.next(&["label"]));
                *label = name.as_str().into();
            }
        });
    }
}

/// How many names of each series are taken.
#[derive(Default)]
struct Names(FxHashMap<Series, usize>);

impl Names {
    /// The names in `series`, and after them its last one with a number.
    fn next(&mut self, series: Series) -> String {
        let taken = self.0.entry(series).or_default();
        *taken += 1;
        match series.get(*taken - 1) {
            Some(name) => (*name).to_owned(),
            None => format!("{}{}", series[series.len() - 1], *taken - series.len() + 1),
        }
    }
}
