//! Tries all the candidate inputs on the finished kernel, and fills the launch with survivors.
//!
//! A lone thread uses its number only to find its own data, so its results stay the same when it
//! moves to another place in the launch. A team's threads must all get through where they are.

use warpsmith_kernel::launch::{Arg, Launch};
use warpsmith_kernel::{Block, Case};
use warpsmith_reference::{Subject, Violation};

use crate::builder::Builder;
use crate::interface::{CANDIDATES, Interface, MAX_STEPS, Port};
use crate::{Generated, THREADS};

const MAX_ROUNDS: usize = 8;

impl Builder<'_, '_> {
    pub fn audition(mut self) -> Option<Generated> {
        let spare = if self.is_team() { 0 } else { (CANDIDATES - THREADS) as u32 };
        for _ in 0..MAX_ROUNDS {
            // More threads take more paths, each of which costs steps.
            let (mut trial, mut stepper) =
                self.interface.start(&self.program, CANDIDATES, 4 * MAX_STEPS);
            for block in 0..trial.blocks() {
                stepper.start_block(&self.program, block);
                stepper.execute_all(&self.program, &self.program[self.scope.function].body);
            }
            if stepper.gave_up().is_some() {
                return None;
            }
            let violations = stepper.take_violations();
            let lost: u32 = violations.iter().map(|violation| violation.culprits.count()).sum();
            if lost > spare {
                self.repair(&costliest(&violations, spare / 2), &mut Block::new())?;
                continue;
            }
            self.tally.dropped_inputs = lost.into();
            self.mix.count_into(&mut self.tally);
            let cast: Vec<usize> = stepper.alive().iter().take(THREADS).collect();
            let results = stepper.finish(&self.program);
            results.write_expectations(&mut trial);
            if !self.is_team() {
                compact(&self.interface, &mut trial, &cast);
            }
            let case = Case { program: self.program, launch: trial };
            return Some(Generated {
                subject: Subject { case, steps: results.steps },
                tally: self.tally,
            });
        }
        None
    }
}

/// The violations that cost the most inputs, until the rest cost no more than `spare`.
fn costliest(violations: &[Violation], mut spare: u32) -> Vec<&Violation> {
    let mut by_cost: Vec<&Violation> = violations.iter().collect();
    by_cost.sort_by_key(|violation| violation.culprits.count());
    let is_affordable = |violation: &&Violation| {
        spare.checked_sub(violation.culprits.count()).map(|less| spare = less).is_some()
    };
    by_cost.into_iter().skip_while(is_affordable).collect()
}

/// Leaves only the threads in `cast`, which is in rising order, in a launch of all candidates.
fn compact(interface: &Interface, launch: &mut Launch, cast: &[usize]) {
    launch.block[0] = cast.len() as u32;
    for (arg, port) in launch.args.iter_mut().zip(&interface.ports) {
        if let (Arg::Buffer(buffer), Port::Shares(..)) = (arg, port) {
            keep_shares(&mut buffer.data, cast);
            keep_shares(&mut buffer.expect, cast);
        }
    }
}

fn keep_shares<T: Copy>(all: &mut Vec<T>, cast: &[usize]) {
    let share = all.len() / CANDIDATES;
    for (place, &thread) in cast.iter().enumerate().filter(|(place, thread)| place != *thread) {
        all.copy_within(thread * share..(thread + 1) * share, place * share);
    }
    all.truncate(cast.len() * share);
}
