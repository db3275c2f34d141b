//! The frame of a kernel: the variables that each thread starts with, and how it stores them.

use warpsmith_kernel::{BinaryOp, Block, Expr, ExprKind, Global, Int, Local, LocalId, Space, Type};

use crate::Generated;
use crate::builder::{Builder, stem_for};
use crate::constructs::{LAUNCHES, QUALIFIERS};
use crate::interface::{CANDIDATES, MAX_STEPS, SCOUTS};
use crate::scope::{Root, Variable};
use crate::syntax::{assign, binary, index, int, plus, summary};

/// CUDA allows 48 KiB, and a team needs some more.
const MAX_SHARED_ROW_BYTES: u32 = 40;

/// A variable whose final value is a result.
struct State {
    name: String,
    ty: Type,
    output: LocalId,
    /// It is stored in one piece, and not scalar by scalar.
    is_stored_whole: bool,
    /// If it is not a local.
    space: Option<Space>,
}

impl Builder<'_, '_> {
    /// Writes the whole kernel, or gives up if too few inputs can get through it.
    pub fn kernel(mut self) -> Option<Generated> {
        self.interface.team = self.draw(&LAUNCHES);
        self.restricts = self.draw(&QUALIFIERS);
        self.define_types();
        let inputs = self.add_inputs();
        self.add_other_ports();
        self.add_accumulator();
        let states = self.add_outputs(&inputs);
        self.stepper = self.interface.start(&self.program, SCOUTS, MAX_STEPS).1;

        let (mut body, mut results) = (self.attempt(|b| Some(b.name_threads()))?, Vec::new());
        for (number, state) in states.iter().enumerate() {
            body.extend(self.attempt(|b| Some(b.declare_state(state, inputs.get(number))))?);
            results.push(self.scope.variables.last().expect("it was just declared").clone());
        }
        let first_temporary = self.scope.variables.len();
        body.extend(self.statements(u32::MAX));
        body.extend(self.pass_on_unread(first_temporary));
        body.extend(self.pass_on_parameters(first_temporary - states.len()));
        for (state, variable) in states.iter().zip(&results) {
            body.extend(self.store_result(state, variable));
        }
        self.sites.place(&mut body);
        let kernel = self.scope.function;
        (self.program[kernel].body, self.program[kernel].end) = (body, self.sites.next());
        self.audition()
    }

    /// The results: a variable for each input, and a few of any type.
    fn add_outputs(&mut self, inputs: &[(LocalId, Int)]) -> Vec<State> {
        let mut types: Vec<Type> = inputs.iter().map(|&(_, ty)| ty.into()).collect();
        for _ in 0..self.choices.below(4) {
            types.push(self.rich_type());
        }
        let add = |(number, ty): (usize, Type)| {
            let is_small = self.program.size_of(&ty) <= MAX_SHARED_ROW_BYTES;
            let space = match self.choices.below(6) {
                4 if number >= inputs.len() => Some(Space::Device),
                5 if number >= inputs.len() && is_small => Some(Space::Shared),
                _ => None,
            };
            let stem = space.map_or(stem_for(&ty), |_| 'g');
            let name = format!("{stem}{}", self.scope.next_number());
            // A union's bytes need not all be initialized.
            let has_union = self.mentions(&ty, &|part| self.is_union(part));
            let is_stored_whole = has_union
                || matches!(ty, Type::Float(_))
                || (!matches!(ty, Type::Array(..))
                    && self.can_be_passed(&ty)
                    && !self.choices.one_in(2));
            let (element, count) = match ty.innermost().lane() {
                _ if is_stored_whole => (
                    ty.innermost().clone(),
                    self.program.size_of(&ty) / self.program.size_of(ty.innermost()),
                ),
                Type::Int(int) if int.is_standard() => ((*int).into(), self.scalars_in(&ty)),
                _ => (Int::Long.into(), self.scalars_in(&ty)),
            };
            let output = self.add_output(format!("out_{name}"), element, count);
            State { name, ty, output, is_stored_whole, space }
        };
        types.into_iter().enumerate().map(add).collect()
    }

    fn declare_state(&mut self, state: &State, input: Option<&(LocalId, Int)>) -> Block {
        let State { name, ty, .. } = state;
        let Some(space) = state.space else {
            let init = match input {
                Some(&(buffer, _)) => {
                    index(self.node(ExprKind::Local(buffer)), self.thread_in_grid())
                }
                None => self.initializer(ty),
            };
            let local =
                self.program[self.scope.function].add_local(Local::new(name.clone(), ty.clone()));
            return vec![self.declare(local, init)];
        };
        let rows = if space == Space::Shared && self.is_team() { SCOUTS } else { CANDIDATES };
        let global = Global::new(name.clone(), Type::array(ty.clone(), rows as u32), space);
        let is_static = self.choices.one_in(2);
        let global = self.program.add_global(Global { is_static, ..global });
        let variable = Variable::new(Root::GlobalRow(global), ty.clone(), true);
        let row = self.object(&variable);
        let filling = if space == Space::Shared { self.assign_all(row) } else { Block::new() };
        self.scope.variables.push(variable);
        filling
    }

    /// Storing each scalar by itself lets a mismatch name it.
    fn store_result(&mut self, state: &State, variable: &Variable) -> Block {
        let is_leaf = |ty: &Type| {
            if state.is_stored_whole { ty == state.ty.innermost() } else { ty.is_number() }
        };
        let slot = match self.count_in(&state.ty, &is_leaf) {
            1 => self.thread_in_grid(),
            count => binary(BinaryOp::Mul, self.thread_in_grid(), int(count)),
        };
        let (output, source) = (self.node(ExprKind::Local(state.output)), self.object(variable));
        let store = |_: &mut Builder, part, (slot, offset): (Expr, u32)| {
            let value = if state.is_stored_whole { part } else { summary(part) };
            assign(None, index(output.clone(), plus(slot, offset.into())), value)
        };
        self.for_each_part(source, (slot, 0), &is_leaf, &store)
    }
}
