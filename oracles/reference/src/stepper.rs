//! Runs a program piece by piece while it is being written.

use std::rc::Rc;

use warpsmith_kernel::launch::Launch;
use warpsmith_kernel::{Expr, FunctionId, Program, Stmt};

use crate::arguments::Entry;
use crate::interpreter::{Interpreter, Machine, State};
use crate::{Lanes, LaunchError, Mask, Reason, Results, Violation, arguments};

/// One block of a launch, stopped inside its kernel.
///
/// A thread that breaks a rule drops out, and the others go on. The program may grow between
/// calls, so each one takes it anew.
pub struct Stepper(Machine, Entry);

/// A state to go back to. It shares memory with the stepper, so it is cheap.
pub struct Checkpoint(State);

impl Stepper {
    /// Stops the first block before the kernel's first statement.
    pub fn start(program: &Program, launch: &Launch, max_steps: u64) -> Result<Self, LaunchError> {
        let mut entry = arguments::bind(program, launch)?;
        let mut stepper =
            Self(Machine::new(launch, std::mem::take(&mut entry.buffers), max_steps), entry);
        stepper.0.stops_at_first_violation = false;
        stepper.start_block(program, 0);
        Ok(stepper)
    }

    /// Goes on to another block, which finds global memory as the earlier ones left it.
    pub fn start_block(&mut self, program: &Program, block: u64) {
        Interpreter::new(program, &mut self.0, None).start_block(
            block,
            self.1.kernel,
            &self.1.arguments,
        );
    }

    pub fn execute(&mut self, program: &Program, stmt: &Stmt) {
        self.on(program).stmt(stmt);
    }

    pub fn execute_all(&mut self, program: &Program, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.execute(program, stmt));
    }

    /// Saves the time of looking for races, in a program that cannot have any.
    pub fn ignore_races(&mut self) {
        self.0.checks_races = false;
    }

    /// The same for the buffer that is argument `arg` alone.
    pub fn ignore_races_in(&mut self, arg: usize) {
        Rc::make_mut(&mut self.0.state.memory.commons[arg]).is_shared_out = true;
    }

    /// Evaluates `expr`, with its side effects. Of a vector or a wide integer it gives the first part.
    pub fn evaluate(&mut self, program: &Program, expr: &Expr) -> Lanes {
        self.on(program).scalar(expr)
    }

    /// Evaluates `arguments` and stops before the first statement of `function`. The way back out
    /// is [`Self::restore`].
    pub fn enter(&mut self, program: &Program, function: FunctionId, arguments: &[Expr]) {
        let mut interpreter = self.on(program);
        let arguments = interpreter.unordered_values(arguments);
        interpreter.enter(function, &arguments);
    }

    /// The threads that will run the next statement.
    pub fn active(&self) -> Mask {
        self.0.state.active
    }

    /// The threads that have broken no rule.
    pub fn alive(&self) -> Mask {
        self.0.state.alive
    }

    pub fn set_active(&mut self, lanes: Mask) {
        self.0.resume(lanes);
    }

    /// The violations since the last call, in the order that they happened.
    pub fn take_violations(&mut self) -> Vec<Violation> {
        std::mem::take(&mut self.0.violations)
    }

    /// Why every thread has been stopped, if that is so.
    pub fn gave_up(&self) -> Option<Reason> {
        self.0.gave_up
    }

    pub fn steps(&self) -> u64 {
        self.0.state.steps
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.0.state.clone())
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.0.state.clone_from(&checkpoint.0);
        self.0.violations.clear();
        self.0.gave_up = None;
    }

    pub fn finish(self, program: &Program) -> Results {
        Results::new(program, self.0)
    }

    fn on<'a>(&'a mut self, program: &'a Program) -> Interpreter<'a> {
        Interpreter::new(program, &mut self.0, None)
    }
}
