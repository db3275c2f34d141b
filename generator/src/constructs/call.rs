//! Functions and calls. A function is written at its first call, on that call's arguments.

use std::mem::replace;

use warpsmith_kernel::{
    Block, Expr, ExprKind, Function, FunctionId, GlobalId, Inlining, Int, Local, StmtKind, Type,
};

use super::parts::REVERSIBLE;
use super::place::is_int;
use super::pointer::Reach;
use crate::builder::{Builder, stem_for};
use crate::scope::{Root, Variable};
use crate::syntax::{assign, conditional, index, int, node, plus, summary, wrapped_below};

/// How many calls of a recursive function can be open at once.
const MAX_LEVELS: u32 = 4;

/// Something that can be called again.
#[derive(Clone)]
pub struct Callable {
    callee: Callee,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Callee {
    Function(FunctionId),
    /// `c ? f : g`
    Either([FunctionId; 2]),
    /// An array of so many function pointers.
    Table(GlobalId, u32),
}

#[derive(Clone)]
struct Shape {
    returns: Type,
    parameters: Vec<Parameter>,
    is_pure: bool,
}

#[derive(Clone)]
enum Parameter {
    Value(Type),
    Pointer(Reach),
}

pub fn direct(b: &mut Builder) -> Option<Block> {
    let shape = b.shape();
    let arguments = b.settled_arguments(&shape)?;
    let callee = Callee::Function(b.function(&shape, &arguments, 5)?);
    b.first_call(Callable { callee, shape }, arguments)
}

pub fn indirect(b: &mut Builder) -> Option<Block> {
    let shape = b.shape();
    let arguments = b.settled_arguments(&shape)?;
    let count = b.choices.pick(&[2, 2, 2, 3]);
    let mut functions: Vec<FunctionId> = (0..count)
        .map(|_| b.diverging(|b| b.function(&shape, &arguments, 2)))
        .collect::<Option<_>>()?;
    let callee = if let (&[first, second], true) = (&functions[..], b.choices.one_in(4)) {
        Callee::Either([first, second])
    } else {
        functions.extend(b.choices.one_in(4).then_some(functions[0]));
        Callee::Table(b.table(&functions), functions.len() as u32)
    };
    b.first_call(Callable { callee, shape }, arguments)
}

pub fn repeated(b: &mut Builder) -> Option<Block> {
    let is_pure = b.scope.is_pure;
    let call = b.call_again(|shape| shape.is_pure || !is_pure)?;
    b.keep_result(call)
}

pub fn in_expression(b: &mut Builder) -> Option<Expr> {
    let mut value = b.call_again(|shape| shape.is_pure)?;
    while value.ty.has_parts() {
        value = match value.ty {
            Type::Struct(id) => {
                let field = b.choices.below(b.program[id].fields.len() as u32) as usize;
                b.node(ExprKind::Member(value.into(), id, field))
            }
            _ => index(value, int(0)),
        };
    }
    Some(summary(value))
}

/// A function that calls itself on its result so far, a few levels deep.
pub fn recursive(b: &mut Builder) -> Option<Block> {
    let shape = Some(b.shape()).filter(|shape| shape.returns != Type::Void)?;
    let arguments = b.settled_arguments(&shape)?;
    b.scope.trips *= MAX_LEVELS;
    let id = b.diverging(|b| b.function(&shape, &arguments, 2));
    b.scope.trips /= MAX_LEVELS;

    let (id, at) = (
        id?,
        shape
            .parameters
            .iter()
            .position(|each| matches!(each, Parameter::Value(ty) if is_int(ty)))?,
    );
    let caller = replace(&mut b.scope.function, id);
    b.recurse(at);
    b.scope.function = caller;

    let call = b.call(Callee::Function(id), arguments, true)?;
    b.keep_result(call)
}

impl Builder<'_, '_> {
    /// Makes the current function call itself before it returns. Parameter `counter` counts down.
    fn recurse(&mut self, counter: usize) {
        let id = self.scope.function;
        let parameters = self.program[id].local_ids().take(self.program[id].parameter_count);
        let mut arguments: Vec<Expr> =
            parameters.map(|each| self.node(ExprKind::Local(each))).collect();
        let depth = self.program[id].add_local(Local::new("depth".to_owned(), Int::Int.into()));
        let first =
            StmtKind::Declare(depth, Some(wrapped_below(arguments[counter].clone(), MAX_LEVELS)));
        let (depth, body) = (self.node(ExprKind::Local(depth)), &self.program[id].body);
        let result =
            body.last().and_then(|last| last.exprs().next()).expect("it ends in a return").clone();
        if let Some(alike) = arguments.iter_mut().find(|argument| argument.ty == result.ty) {
            *alike = result.clone();
        }
        arguments[counter] = plus(depth.clone(), -1);
        let again = node(ExprKind::Call(self.node(ExprKind::Function(id)).into(), arguments));
        let op = (result.ty.is_integer() && self.choices.one_in(2))
            .then(|| self.choices.pick(&REVERSIBLE));
        let descent = vec![self.stmt(StmtKind::Expr(assign(op, result, again)))];
        let mut added = [self.stmt(first), self.stmt(StmtKind::If(depth, descent, Block::new()))];
        self.sites.place(&mut added);
        let ([first, last], function) = (added, &mut self.program[id]);
        function.body.insert(function.body.len() - 1, last);
        function.body.insert(0, first);
        function.inlining = self.choices.pick(&[Inlining::Unspecified, Inlining::Never]);
    }

    fn shape(&mut self) -> Shape {
        let is_pure = self.scope.is_pure || !self.choices.one_in(2);
        let mut parameters = vec![Parameter::Value(self.int_type().into())];
        for _ in 0..self.choices.within(0..=3) {
            let reach = if self.choices.one_in(if is_pure { 6 } else { 2 }) {
                self.reach(!is_pure)
            } else {
                None
            };
            let parameter =
                reach.map_or_else(|| Parameter::Value(self.value_type()), Parameter::Pointer);
            parameters.insert(self.choices.below(parameters.len() as u32 + 1) as usize, parameter);
        }
        let writes = parameters
            .iter()
            .any(|each| matches!(each, Parameter::Pointer(reach) if reach.is_writable));
        let returns = if writes && self.choices.one_in(2) { Type::Void } else { self.value_type() };
        Shape { returns, parameters, is_pure }
    }

    fn arguments(&mut self, shape: &Shape) -> Option<Vec<Expr>> {
        let argument = |parameter: &Parameter| match parameter {
            Parameter::Value(ty) if is_int(ty) && self.choices.one_in(8) => {
                Some(self.literal(ty.as_int()?))
            }
            Parameter::Value(ty) if is_int(ty) => Some(self.operand()),
            Parameter::Value(ty) => Some(self.at_depth(0, |b| b.value_of(ty))),
            Parameter::Pointer(reach) => self.at_depth(0, |b| b.pointer(reach)),
        };
        shape.parameters.iter().map(argument).collect()
    }

    /// Arguments that a function can be written on: repaired already, so that threads get in.
    fn settled_arguments(&mut self, shape: &Shape) -> Option<Vec<Expr>> {
        let depth = self.choices.below(2);
        let mut arguments = self.at_depth(depth, |b| b.arguments(shape))?;
        // With constants alone, the function would be written for one input.
        if let Some(first) = arguments.iter_mut().find(|argument| is_int(&argument.ty)) {
            *first = self.lively_expr()?;
        }
        arguments.into_iter().map(|argument| self.settle(argument)).collect()
    }

    /// Writes a function of up to `most` statements while it runs on `arguments`.
    fn function(&mut self, shape: &Shape, arguments: &[Expr], most: u32) -> Option<FunctionId> {
        let name = format!("f{}", self.program.functions.len());
        let id = self.program.add_function(Function {
            is_static: self.choices.one_in(3),
            inlining: self.choices.pick(&[
                Inlining::Unspecified,
                Inlining::Never,
                Inlining::Never,
                Inlining::Always,
            ]),
            ..Function::new(name, shape.returns.clone(), Vec::new())
        });
        let mut scope = self.scope.of_callee(id, shape.is_pure);
        for parameter in &shape.parameters {
            let ty = match parameter {
                Parameter::Value(ty) => ty.clone(),
                Parameter::Pointer(reach) => reach.pointer_type(),
            };
            let name = format!("{}{}", stem_for(&ty), scope.next_number());
            let local = self.program[id].add_local(Local::new(name, ty));
            scope.variables.push(match parameter.clone() {
                Parameter::Value(ty) => Variable::new(Root::Local(local), ty, true),
                Parameter::Pointer(Reach { element, indices, is_writable }) => {
                    Variable::new(Root::Pointer(local, indices), element, is_writable)
                }
            });
        }
        self.program[id].parameter_count = shape.parameters.len();

        let start = self.stepper.checkpoint();
        let call =
            node(ExprKind::Call(self.node(ExprKind::Function(id)).into(), arguments.to_vec()));
        let ExprKind::Call(_, converted) = &call.kind else { unreachable!("it was made a call") };
        self.stepper.enter(&self.program, id, converted);
        let caller = replace(&mut self.scope, scope);
        let body = self.function_body(&shape.returns, most);
        self.scope = caller;
        self.stepper.restore(&start);
        (self.program[id].body, self.program[id].end) = (body?, self.sites.next());
        Some(id)
    }

    /// The result is a variable that stands first in the scope, so that unread work flows into it.
    fn function_body(&mut self, returns: &Type, most: u32) -> Option<Block> {
        let count = self.choices.within(1..=most);
        if *returns == Type::Void {
            return Some(self.scoped(|b| b.statements(count)));
        }
        let result = self.new_local(returns.clone(), Some('r'));
        let mut body = self.attempt(|b| {
            let init = b.value_of(returns);
            Some(vec![b.declare(result, init)])
        })?;
        let is_result = |variable: &Variable| variable.root == Root::Local(result);
        let lives_on =
            |variable: &Variable| !matches!(variable.root, Root::Local(_)) || is_result(variable);
        self.scope.variables.sort_by_key(|variable| !lives_on(variable));
        let first_local = self.scope.variables.partition_point(lives_on);
        body.extend(self.statements(count));
        body.extend(self.pass_on_unread(first_local));
        body.push(self.stmt(StmtKind::Return(Some(self.node(ExprKind::Local(result))))));
        Some(body)
    }

    fn table(&mut self, functions: &[FunctionId]) -> GlobalId {
        let entries: Vec<Expr> =
            functions.iter().map(|&id| self.node(ExprKind::Function(id))).collect();
        let ty = Type::array(entries[0].ty.clone(), entries.len() as u32);
        self.add_constant_data('t', self.node(ExprKind::Aggregate(ty, entries)))
    }

    fn first_call(&mut self, callable: Callable, arguments: Vec<Expr>) -> Option<Block> {
        let call = self.call(callable.callee, arguments, true)?;
        self.callables.push(callable);
        self.keep_result(call)
    }

    fn call_again(&mut self, suits: impl Fn(&Shape) -> bool) -> Option<Expr> {
        let weights: Vec<u32> =
            self.callables.iter().map(|each| suits(&each.shape).into()).collect();
        let Callable { callee, shape } = self.callables[self.choices.weighted(&weights)?].clone();
        let arguments = self.arguments(&shape)?;
        self.call(callee, arguments, false)
    }

    /// A first call picks its target at run time, so that every function in a table runs.
    fn call(&mut self, callee: Callee, arguments: Vec<Expr>, is_first: bool) -> Option<Expr> {
        let function = |b: &Self, id| b.node(ExprKind::Function(id));
        let callee = match callee {
            Callee::Function(id) => function(self, id),
            Callee::Either([first, second]) => {
                let condition =
                    if is_first { self.split(|_, _| true)?.condition } else { self.condition() };
                conditional(condition, function(self, first), function(self, second))
            }
            Callee::Table(table, length) => {
                let at = match is_first {
                    true => wrapped_below(self.lively_expr()?, length),
                    false => self.index_in(0..length.into()),
                };
                index(self.node(ExprKind::Global(table)), at)
            }
        };
        Some(node(ExprKind::Call(callee.into(), arguments)))
    }

    /// The result goes into a new variable, which the call cannot have changed.
    fn keep_result(&mut self, call: Expr) -> Option<Block> {
        if call.ty == Type::Void {
            return self.effect(call);
        }
        let local = self.new_local(call.ty.clone(), None);
        Some(vec![self.declare(local, call)])
    }
}
