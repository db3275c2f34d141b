//! Runs what was just written, and repairs it until all but the odd input get through.

use std::ops::RangeInclusive;

use warpsmith_kernel::{Block, Expr, StmtKind};
use warpsmith_reference::{Checkpoint, Lanes, Violation};

use crate::builder::Builder;
use crate::interface::SCOUTS;

/// Threads leave at their first fault, so a statement shows its bad sites a few at a time.
const MAX_ROUNDS: usize = 10;
/// A site may cost this many of the scouts, and the kernel this many in all. The final inputs are
/// lost at about the same rate, and a quarter of those are spare.
const MAX_LOST_AT_A_SITE: u32 = 2;
const MAX_LOST: u32 = 5;
/// Dropping must leave a branch most of its threads.
const MIN_REACHED_PER_LOSS: u32 = 6;

impl Builder<'_, '_> {
    /// Runs `block` from `start`, and stays at its end.
    pub fn commit(&mut self, mut block: Block, start: &Checkpoint) -> Option<Block> {
        self.sites.place(&mut block);
        for _ in 0..MAX_ROUNDS {
            self.stepper.restore(start);
            self.stepper.execute_all(&self.program, &block);
            if self.is_settled(&mut block)? {
                return Some(block);
            }
        }
        None
    }

    /// `expr`, repaired if need be, and its values here. Its effects are undone.
    pub fn observe(&mut self, expr: Expr) -> Option<(Expr, Lanes)> {
        let start = self.stepper.checkpoint();
        let mut block = vec![self.stmt(StmtKind::Expr(expr))];
        self.sites.place(&mut block);
        for _ in 0..MAX_ROUNDS {
            let expr = block[0].exprs().next().expect("the statement is an expression");
            let values = self.stepper.evaluate(&self.program, expr);
            let is_settled = self.is_settled(&mut block);
            self.stepper.restore(&start);
            if is_settled? {
                let StmtKind::Expr(expr) = block.remove(0).kind else { unreachable!("as above") };
                return Some((expr, values));
            }
        }
        None
    }

    /// The integer `expr`, repaired if need be, and its least and its greatest value here.
    pub fn range_of(&mut self, expr: Expr) -> Option<(Expr, RangeInclusive<i128>)> {
        let (expr, values) = self.observe(expr)?;
        let active = self.stepper.active();
        let numbers = || active.iter().map(|lane| expr.int().number(values.get(lane)));
        let range = numbers().min()?..=numbers().max()?;
        Some((expr, range))
    }

    /// `expr`, of any type, repaired if need be.
    pub fn settle(&mut self, expr: Expr) -> Option<Expr> {
        self.observe(expr).map(|(expr, _)| expr)
    }

    /// The value of `values` in one of the threads that are here.
    pub fn sample(&mut self, values: &Lanes) -> Option<u64> {
        let active = self.stepper.active();
        let lane = active.iter().nth(self.choices.below(active.count().max(1)) as usize)?;
        Some(values.get(lane))
    }

    /// Says whether the last run can stand, and repairs `block` if not. `None` if it is hopeless.
    fn is_settled(&mut self, block: &mut Block) -> Option<bool> {
        if self.stepper.gave_up().is_some() {
            return None;
        }
        let violations = self.stepper.take_violations();
        let is_over_budget =
            self.is_team() || SCOUTS as u32 - self.stepper.alive().count() > MAX_LOST;
        let needs_repair = |violation: &&Violation| {
            let same_site = violations.iter().filter(|other| other.pos == violation.pos);
            let lost: u32 = same_site.map(|other| other.culprits.count()).sum();
            is_over_budget
                || lost > MAX_LOST_AT_A_SITE
                || lost * MIN_REACHED_PER_LOSS > violation.reached
        };
        let broken: Vec<&Violation> = violations.iter().filter(needs_repair).collect();
        self.repair(&broken, block)?;
        Some(broken.is_empty())
    }
}
