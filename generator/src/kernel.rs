//! The frame of a kernel: the inputs that each thread loads, and the results that it stores.

use std::ops::Range;

use warpsmith_kernel::{BinaryOp, Block, Expr, ExprKind, Global, Int, Local, LocalId, Space, Type};

use crate::builder::{Builder, stem_for};
use crate::interface::{CANDIDATES, Interface, MAX_STEPS, Port, Role, SCOUTS};
use crate::scope::{Root, Variable};
use crate::syntax::{assign, binary, index, int, plus, thread_index};
use crate::{Choices, Generated};

/// A variable whose final value is a result.
struct State {
    name: String,
    ty: Type,
    output: LocalId,
    is_global: bool,
}

impl Builder<'_, '_> {
    /// Writes the whole kernel, or gives up if too few inputs can get through it.
    pub fn kernel(mut self) -> Option<Generated> {
        self.define_structs();
        let mut interface = Interface::default();
        // Bulk data has a source of its own, so that it does not use up a fuzzer's bytes.
        let mut data = Choices::from_seed(self.choices.bits());
        let inputs = self.add_inputs(&mut interface, &mut data);
        self.add_table(&mut interface, &mut data);
        let states = self.add_outputs(&mut interface, &inputs);
        let kernel = self.scope.function;
        self.program[kernel].parameter_count = interface.0.len();
        self.stepper = interface.start(&self.program, SCOUTS, MAX_STEPS).1;

        let (mut body, mut results) = (Block::new(), Vec::new());
        for (number, state) in states.iter().enumerate() {
            body.extend(
                self.attempt(|builder| Some(builder.declare_state(state, inputs.get(number))))?,
            );
            results.push(self.scope.variables.last().expect("it was just declared").clone());
        }
        let first_temporary = self.scope.variables.len();
        body.extend(self.statements(u32::MAX));
        body.extend(self.pass_on_unread(first_temporary));
        for (state, variable) in states.iter().zip(&results) {
            body.extend(self.store_result(state, variable));
        }
        self.sites.place(&mut body);
        (self.program[kernel].body, self.program[kernel].end) = (body, self.sites.next());
        self.audition(&interface)
    }

    fn add_inputs(&mut self, interface: &mut Interface, data: &mut Choices) -> Vec<(LocalId, Int)> {
        let count = self.choices.within(3..=6);
        let add = |number| {
            // One wide input makes sure that the threads can all differ.
            let (ty, spread) = match number {
                0 => (self.choices.pick(&[Int::UInt, Int::Int, Int::ULong, Int::Long]), None),
                _ => (self.int_type(), self.choices.pick(SPREADS).map(|(start, end)| start..end)),
            };
            let values = (0..CANDIDATES).map(|_| input_value(data, ty, spread.as_ref())).collect();
            (self.add_port(interface, format!("in{number}"), ty, Role::Input(values)), ty)
        };
        (0..count).map(add).collect()
    }

    /// A read-only buffer that is long enough for a `char` to index.
    fn add_table(&mut self, interface: &mut Interface, data: &mut Choices) {
        if self.choices.one_in(2) {
            let (ty, length) = (self.int_type(), self.choices.pick(&[256, 16, 300, 61]));
            let values = (0..length).map(|_| data.edge_value(ty)).collect();
            let table = self.add_port(interface, "table".to_owned(), ty, Role::Table(values));
            self.scope.variables.push(Variable::new(
                Root::Pointer(table, 0..length),
                ty.into(),
                false,
            ));
        }
    }

    /// The results: a variable for each input, and a few arrays and structs.
    fn add_outputs(&mut self, interface: &mut Interface, inputs: &[(LocalId, Int)]) -> Vec<State> {
        let mut types: Vec<Type> = inputs.iter().map(|&(_, ty)| ty.into()).collect();
        for _ in 0..self.choices.below(3) {
            types.push(self.variable_type());
        }
        let add = |(number, ty): (usize, Type)| {
            let is_global = number >= inputs.len() && self.choices.one_in(4);
            let name = format!(
                "{}{}",
                if is_global { 'g' } else { stem_for(&ty) },
                self.scope.next_number()
            );
            let (element, count) =
                (ty.innermost().as_int().unwrap_or(Int::Long), self.scalars_in(&ty));
            let output =
                self.add_port(interface, format!("out_{name}"), element, Role::Output(count));
            State { name, ty, output, is_global }
        };
        types.into_iter().enumerate().map(add).collect()
    }

    fn add_port(
        &mut self,
        interface: &mut Interface,
        name: String,
        ty: Int,
        role: Role,
    ) -> LocalId {
        let pointer = Type::pointer(ty.into(), !matches!(role, Role::Output(_)));
        interface.0.push(Port { ty, role });
        self.program[self.scope.function].add_local(Local::new(name, pointer))
    }

    fn declare_state(&mut self, state: &State, input: Option<&(LocalId, Int)>) -> Block {
        let State { name, ty, .. } = state;
        if state.is_global {
            let global = self.program.add_global(Global {
                name: name.clone(),
                ty: Type::array(ty.clone(), CANDIDATES as u32),
                space: Space::Device,
                is_const: false,
                is_static: self.choices.one_in(2),
                align: None,
                init: None,
            });
            self.scope.variables.push(Variable::new(Root::ThreadRow(global), ty.clone(), true));
            return Block::new();
        }
        let init = match input {
            Some(&(buffer, _)) => index(self.node(ExprKind::Local(buffer)), thread_index()),
            None => self.initializer(ty),
        };
        let local = Local::new(name.clone(), ty.clone());
        let local = self.program[self.scope.function].add_local(local);
        vec![self.declare(local, init)]
    }

    /// Stores each scalar of a result by itself, so that a mismatch names it.
    fn store_result(&mut self, state: &State, variable: &Variable) -> Block {
        let slot = match self.scalars_in(&state.ty) {
            1 => thread_index(),
            count => binary(BinaryOp::Mul, thread_index(), int(count)),
        };
        let (output, source) = (self.node(ExprKind::Local(state.output)), self.object(variable));
        let store = |scalar, (slot, offset): (Expr, u32)| {
            assign(None, index(output.clone(), plus(slot, offset.into())), scalar)
        };
        self.for_each_scalar(source, (slot, 0), &store)
    }
}

/// The ranges that an input may keep to. Small ones let plain signed arithmetic, shifts and
/// indexing be defined; `None` is the whole type.
const SPREADS: &[Option<(i64, i64)>] = &[
    None,
    None,
    None,
    None,
    Some((0, 8)),
    Some((0, 32)),
    Some((-130, 260)),
    Some((-40_000, 70_000)),
];

fn input_value(data: &mut Choices, ty: Int, spread: Option<&Range<i64>>) -> u64 {
    match spread {
        Some(range) if ty != Int::Bool => ty.convert(
            (range.start + i64::from(data.below((range.end - range.start) as u32))) as u64,
        ),
        _ => data.edge_value(ty),
    }
}
