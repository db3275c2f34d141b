//! Replaces a load from a known place in `const` data with what its initializer puts there.

use warpsmith_kernel::Constant;

use super::Pass;
use crate::ir::{Body, Global, Module, Object, Op, Rewriter, Type, Value};

pub static PASS: Pass = Pass::on_function("fold-loads", |body, context| {
    body.rewrite(|body, value| {
        let (global, offset) = const_load(body, context.module, value)?;
        let ty = body[value].ty;
        initial_value(body, global, offset, ty)
    })
});

/// The global and the offset, if `value` loads from a constant place inside a `const` one.
pub fn const_load<'a>(body: &Body, module: &'a Module, value: Value) -> Option<(&'a Global, u32)> {
    let Op::Load(offset) = body[value].op else { return None };
    let Op::Address(Object::Global(id)) = body[body[value].args[0]].op else { return None };
    let (global, offset) = (module.global(id), u32::try_from(offset).ok()?);
    (global.is_const && offset + body[value].ty.size() <= global.size).then_some((global, offset))
}

/// The scalar that `global` starts with at `offset`, unless the initializer is cut differently.
pub fn initial_value(body: &mut Rewriter, global: &Global, offset: u32, ty: Type) -> Option<Value> {
    let after = global.init.partition_point(|initial| initial.offset + initial.size <= offset);
    let initial = global.init.get(after).filter(|initial| initial.offset < offset + ty.size());
    let Some(initial) = initial else { return Some(body.constant(ty, 0)) };
    match initial.value {
        _ if (initial.offset, initial.size) != (offset, ty.size()) => None,
        Constant::Bits(bits) => Some(body.constant(ty, bits)),
        Constant::Null => Some(body.constant(ty, 0)),
        ref pointer => {
            let (target, offset) = Object::pointed_to(pointer).filter(|_| ty == Type::PTR)?;
            let args = [body.address(target), body.constant(Type::I64, offset.into())];
            Some(if offset == 0 { args[0] } else { body.emit(Op::Offset, ty, &args) })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::PASS;
    use crate::passes::testing::{after, check};

    #[test]
    fn only_const_data_is_folded() {
        let source = "__device__ const int fixed[2][2] = {{5}, {-6}};
            __constant__ int open[1] = {9};
            __device__ void f(int *p) { p[0] = fixed[1][0]; p[1] = fixed[0][1]; p[2] = open[0]; }";
        check(&after(&[&PASS], source), &[("+0 %0, -6", 1), ("+4 %0, 0", 1), ("load", 1)]);
    }
}
