//! What functions refer to.

use super::Lists;
use crate::ir::{FunctionId, GlobalId, Module, Object, Op};

/// The part of a module that its kernels can reach. Without a kernel, that is all of it.
pub struct Reach {
    /// Each after those that it refers to, as far as recursion allows.
    pub functions: Vec<FunctionId>,
    pub globals: Vec<GlobalId>,
}

impl Reach {
    pub fn new(module: &Module) -> Self {
        let has_kernel = module.functions.iter().any(|function| function.is_kernel);
        let mut roots: Vec<Object> = (module.function_ids())
            .filter(|&id| module.function(id).is_kernel || !has_kernel)
            .map(Object::Function)
            .collect();
        if !has_kernel {
            roots.extend((0..module.globals.len() as u32).map(GlobalId).map(Object::Global));
        }
        let mut reach = Self { functions: Vec::new(), globals: Vec::new() };
        let mut seen = rustc_hash::FxHashSet::default();
        let mut stack: Vec<(Object, bool)> = roots.into_iter().rev().map(|r| (r, false)).collect();
        while let Some((object, is_finished)) = stack.pop() {
            match (object, is_finished) {
                (Object::Function(id), true) => reach.functions.push(id),
                (Object::Global(id), true) => reach.globals.push(id),
                _ if seen.insert(object) => {
                    stack.push((object, true));
                    for_each_reference(module, object, |other| stack.push((other, false)));
                }
                _ => {}
            }
        }
        reach.globals.sort_unstable();
        reach
    }
}

fn for_each_reference(module: &Module, from: Object, mut visit: impl FnMut(Object)) {
    match from {
        Object::Function(id) => {
            let body = &module.function(id).body;
            let mut visit_op = |op| match op {
                Op::Call(callee) => visit(Object::Function(callee)),
                Op::Address(object @ (Object::Function(_) | Object::Global(_))) => visit(object),
                _ => {}
            };
            body.placed().for_each(|value| visit_op(body[value].op));
            body.for_each_use(|_, value| {
                if body[value].op.is_constant() {
                    visit_op(body[value].op);
                }
            });
        }
        Object::Global(id) => {
            let values = module.global(id).init.iter().map(|initial| &initial.value);
            values.filter_map(Object::pointed_to).for_each(|(target, _)| visit(target));
        }
        Object::Slot(_) => {}
    }
}

/// Finds the functions that may reach a barrier or a warp operation. An indirect call is taken
/// to reach any device function.
pub fn mark_convergent(module: &mut Module) {
    let any_callee = module.functions.len() as u32;
    let (mut calls, mut pending) = (Vec::new(), Vec::new());
    for (caller, function) in (0..).zip(&module.functions) {
        if !function.is_kernel {
            calls.push((caller, any_callee));
        }
        for value in function.body.placed() {
            match function.body[value].op {
                Op::Intrinsic(intrinsic) if intrinsic.operation.is_cooperative() => {
                    pending.push(caller)
                }
                Op::Call(callee) => calls.push((callee.0, caller)),
                Op::CallIndirect(_) => calls.push((any_callee, caller)),
                _ => {}
            }
        }
    }
    let callers = Lists::new(any_callee as usize + 1, &calls);
    while let Some(node) = pending.pop() {
        let mark = match module.functions.get_mut(node as usize) {
            Some(function) => &mut function.is_convergent,
            None => &mut module.has_convergent_callee,
        };
        if !std::mem::replace(mark, true) {
            pending.extend(&callers[node]);
        }
    }
}
