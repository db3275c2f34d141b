//! What the passes know: the best case as a draft, and what happens when it runs.

use std::rc::Rc;

use warpsmith_kernel::launch::Arg;
use warpsmith_kernel::{Case, Expr, ExprKind, LocalId, Pos, Program, Stmt};
use warpsmith_reference::{Lanes, Mask, Observer, Outcome, run_with};

use super::draft::{Argument, Draft, Rules};
use super::visit::each_expr_mut;
use crate::Clue;

/// How many different values of one expression are remembered.
const MAX_VALUES: usize = 32;

pub struct Survey {
    pub draft: Draft,
    /// The thread that goes wrong, counted across the grid.
    pub suspect: Option<u64>,
    trace: Trace,
}

/// By mark.
struct Trace {
    has_run: Vec<bool>,
    values: Vec<Vec<u64>>,
}

impl Survey {
    /// `case` must be defined.
    pub fn new(case: &Case, clue: Clue, rules: Rules) -> Self {
        let (mut program, launch) = (case.program.clone(), &case.launch);
        let marks = mark(&mut program);
        let mut trace = Trace { has_run: vec![false; marks], values: vec![Vec::new(); marks] };
        let Ok(Outcome::Finished(results)) =
            run_with(&program, launch, rules.max_steps, Some(&mut trace))
        else {
            unreachable!("only defined cases are kept")
        };
        let suspect = match clue {
            Clue::None => None,
            Clue::Thread(thread) => Some(thread),
            Clue::Element { arg, index } => {
                let buffer = launch.buffers().find(|each| each.0 == arg);
                let write =
                    buffer.and_then(|b| results.last_write(arg, index * b.1.element.size()));
                write.map(|write| {
                    u64::from(write.thread.block) * launch.threads_per_block()
                        + u64::from(write.thread.index)
                })
            }
        };
        each_expr_mut(&mut program, &mut |expr| {
            if matches!(expr.kind, ExprKind::Implicit(_)) {
                *expr =
                    std::mem::replace(expr, super::syntax::node(ExprKind::Null, expr.ty.clone()))
                        .into_written();
            }
        });
        Self { draft: draft(program, case, rules), suspect, trace }
    }

    pub fn has_run(&self, stmt: &Stmt) -> bool {
        self.trace.has_run[stmt.pos.0 as usize]
    }

    /// The values that an integer expression had in the first thread to reach it, in order.
    /// There are none for one that is never evaluated, or is only written to.
    pub fn values(&self, expr: &Expr) -> &[u64] {
        &self.trace.values[expr.pos.0 as usize]
    }
}

fn draft(program: Program, case: &Case, rules: Rules) -> Draft {
    let launch = &case.launch;
    let kernel = program.kernel(launch.kernel.as_deref()).expect("the launch has run");
    let argument = |(id, arg): (LocalId, &Arg)| {
        let mut value = arg.clone();
        if let Arg::Buffer(buffer) = &mut value {
            buffer.expect = Vec::new();
        }
        (id, Rc::new(Argument { value, ty: program[kernel][id].ty.clone() }))
    };
    let expecting = launch.buffers().find(|(_, buffer)| rules.watches && !buffer.expect.is_empty());
    let mut draft = Draft {
        kernel,
        parameters: (program.functions.iter())
            .map(|function| function.local_ids().take(function.parameter_count).collect())
            .collect(),
        arguments: program[kernel].local_ids().zip(&launch.args).map(argument).collect(),
        grid: launch.grid,
        block: launch.block,
        shared: launch.shared,
        watched: expecting.map(|(number, _)| LocalId(number as u32)),
        pinned: Default::default(),
        rules,
        program,
    };
    draft.pin_unused();
    draft
}

/// Numbers the nodes from 1, and returns a bound on the numbers.
fn mark(program: &mut Program) -> usize {
    let mut last = 0;
    let mut next = || {
        last += 1;
        Pos(last)
    };
    each_expr_mut(program, &mut |expr| expr.pos = next());
    for stmt in program.functions.iter_mut().flat_map(|function| &mut function.body) {
        stmt.walk_mut(&mut |stmt| stmt.pos = next());
    }
    next().0 as usize
}

impl Observer for Trace {
    fn statement(&mut self, stmt: &Stmt, _: &Mask) {
        self.has_run[stmt.pos.0 as usize] = true;
    }

    fn value(&mut self, expr: &Expr, parts: &[Lanes], lanes: &Mask) {
        let seen = &mut self.values[expr.pos.0 as usize];
        if let Some(value) = lanes.first().map(|lane| parts[0].get(lane))
            && expr.ty.as_int().is_some()
            && seen.len() < MAX_VALUES
            && !seen.contains(&value)
        {
            seen.push(value);
        }
    }
}
