//! What the passes know: the best case as a draft, and what happens when it runs.

use std::rc::Rc;

use warpsmith_kernel::launch::Arg;
use warpsmith_kernel::{Case, Expr, ExprKind, LocalId, Pos, Program, Stmt, Type, arith};
use warpsmith_reference::{Lanes, Mask, Observer, Outcome, Thread, run_with};

use super::draft::{Argument, Draft, Rules};
use super::value::Value;
use super::visit::each_expr_mut;
use crate::Clue;

/// How many evaluations of one expression are remembered.
const MAX_EVALUATIONS: usize = 48;

pub struct Survey {
    pub draft: Draft,
    /// The thread that goes wrong, counted across the grid.
    pub suspect: Option<u64>,
    /// Whether the failure is known to show when the kernel runs.
    pub shows_when_run: bool,
    trace: Trace,
}

/// Counts the evaluations of a run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

struct Trace {
    /// The block and the thread whose values are kept. Otherwise it is the first at each node.
    followed: Option<Thread>,
    /// The kernel's first statement, by which the blocks are counted.
    entry: Option<Pos>,
    blocks_begun: u32,
    now: Moment,
    /// By mark.
    has_run: Vec<bool>,
    evaluations: Vec<Vec<(Moment, Value)>>,
}

impl Survey {
    /// `case` must be defined.
    pub fn new(case: &Case, clue: Clue, rules: Rules) -> Self {
        let (mut program, launch) = (case.program.clone(), &case.launch);
        let marks = mark(&mut program);
        let run = |observer: Option<&mut dyn Observer>| match run_with(
            &program,
            launch,
            rules.max_steps,
            observer,
        ) {
            Ok(Outcome::Finished(results)) => results,
            _ => unreachable!("only defined cases are kept"),
        };
        let per_block = launch.threads_per_block();
        let followed = match clue {
            _ if per_block * launch.blocks() == 1 => None,
            Clue::None => None,
            Clue::Thread(thread) => Some(Thread {
                block: (thread / per_block) as u32,
                index: (thread % per_block) as u32,
            }),
            Clue::Element { arg, index } => (launch.buffers().find(|each| each.0 == arg))
                .and_then(|(_, buffer)| run(None).last_write(arg, index * buffer.element.size()))
                .map(|write| write.thread),
        };
        let suspect = followed.map(|it| u64::from(it.block) * per_block + u64::from(it.index));
        let kernel = program.kernel(launch.kernel.as_deref()).expect("the launch has run");
        let mut trace = Trace {
            followed,
            entry: program[kernel].body.first().map(|stmt| stmt.pos),
            blocks_begun: 0,
            now: Moment(0),
            has_run: vec![false; marks],
            evaluations: vec![Vec::new(); marks],
        };
        run(Some(&mut trace));
        each_expr_mut(&mut program, &mut |expr| {
            if matches!(expr.kind, ExprKind::Implicit(_)) {
                *expr =
                    std::mem::replace(expr, super::syntax::node(ExprKind::Null, expr.ty.clone()))
                        .into_written();
            }
        });
        Self {
            draft: draft(program, case, rules),
            suspect,
            shows_when_run: clue != Clue::None,
            trace,
        }
    }

    pub fn has_run(&self, stmt: &Stmt) -> bool {
        self.trace.has_run[stmt.pos.0 as usize]
    }

    /// The different values that a number or a vector had in the suspect, in order. There are none
    /// for one that is never evaluated, or is only written to.
    pub fn values(&self, expr: &Expr) -> Vec<&Value> {
        let mut values = Vec::new();
        for (_, value) in self.evaluations(expr) {
            values.extend((!values.contains(&value)).then_some(value));
        }
        values
    }

    pub fn evaluations(&self, expr: &Expr) -> &[(Moment, Value)] {
        &self.trace.evaluations[expr.pos.0 as usize]
    }

    /// The last value that `expr` had by `moment`.
    pub fn value_at(&self, expr: &Expr, moment: Moment) -> Option<&Value> {
        self.evaluations(expr).iter().rfind(|each| each.0 <= moment).map(|each| &each.1)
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
        old_types: Rc::new(Program { structs: program.structs.clone(), ..Program::default() }),
        first_parts: Vec::new(),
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
        self.blocks_begun += u32::from(Some(stmt.pos) == self.entry);
    }

    fn value(&mut self, expr: &Expr, parts: &[Lanes], threads: &Mask) {
        let seen = &mut self.evaluations[expr.pos.0 as usize];
        let thread = match self.followed {
            Some(Thread { block, .. }) if block + 1 != self.blocks_begun => None,
            Some(Thread { index, .. }) => Some(index as usize).filter(|&it| threads.contains(it)),
            None => threads.first(),
        };
        let Some(thread) = thread.filter(|_| seen.len() < MAX_EVALUATIONS) else { return };
        let lanes = match (&expr.ty, parts) {
            (Type::Wide(_), [low, high]) => {
                vec![u128::from(high.get(thread)) << 64 | u128::from(low.get(thread))]
            }
            (_, []) => return,
            (ty, _) => parts.iter().map(|part| arith::widen(ty.lane(), part.get(thread))).collect(),
        };
        self.now.0 += 1;
        seen.push((self.now, Value { ty: expr.ty.clone(), lanes }));
    }
}
