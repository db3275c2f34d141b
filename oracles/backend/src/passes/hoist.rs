//! Loop-invariant code motion: moves what every iteration computes alike to before the loop.

use super::Pass;
use super::forward_loads::may_write;
use crate::analysis::{Dominators, Location, Memory, loops};
use crate::ir::{Body, Module, Object, Op, Value};

pub static PASS: Pass =
    Pass::on_function("hoist-invariants", |body, context| hoist(body, context.module, may_write));

/// A loop with more stores and calls than this keeps its loads, which keeps the pass linear.
const MAX_WRITERS: usize = 64;

pub fn hoist(
    body: &mut Body,
    module: &Module,
    may_write: impl Fn(&Memory, Option<Location>, Location) -> bool,
) -> bool {
    let loops = loops(body, &Dominators::new(body));
    if loops.is_empty() {
        return false;
    }
    let (memory, mut homes) = (Memory::new(body, module), body.homes());
    let mut has_changed = false;
    for repeat in loops {
        let Some(preheader) = repeat.preheader else { continue };
        let effects = repeat.insts(body).filter(|&value| body[value].op.has_effects());
        let writers: Vec<_> = effects.map(|value| memory.location(body, value)).collect();
        let is_steady_load = |body: &Body, value: Value| {
            matches!(body[value].op, Op::Load(_))
                && writers.len() <= MAX_WRITERS
                && memory.location(body, value).is_some_and(|at| {
                    is_safe_to_load(body, module, at)
                        && !writers.iter().any(|&writer| may_write(&memory, writer, at))
                })
        };
        for &block in &repeat.blocks {
            let mut insts = std::mem::take(&mut body[block].insts);
            insts.retain(|&value| {
                // What the loop uses from outside dominates its header, and so comes before it.
                let moves = body[value].args.iter().all(|arg| homes[arg.index()] <= preheader)
                    && (body.is_speculatable(value) || is_steady_load(body, value));
                if moves {
                    homes[value.index()] = preheader;
                    body[preheader].insts.push(value);
                    has_changed = true;
                }
                !moves
            });
            body[block].insts = insts;
        }
    }
    has_changed
}

/// Whether loading from `at` is safe even if the loop would not have done it.
fn is_safe_to_load(body: &Body, module: &Module, at: Location) -> bool {
    let (size, align) = match body[at.pointer].op {
        Op::Address(Object::Slot(slot)) => (body[slot].size, body[slot].align),
        Op::Address(Object::Global(id)) => (module.global(id).size, module.global(id).align),
        _ => return false,
    };
    u32::try_from(at.offset).is_ok_and(|offset| {
        offset + at.ty.size() <= size && (offset | align).is_multiple_of(at.ty.size())
    })
}

#[cfg(test)]
mod tests {
    use super::PASS;
    use crate::passes::testing::{after, check};

    /// What stands before the loop around `statement`.
    fn hoisted(statement: &str) -> String {
        let source = format!(
            "__device__ int g[2];
            __device__ int f(int n, int a, int *p) {{ int s = 0; while (n--) {statement}; return s; }}"
        );
        after(&[&PASS], &source).split("b1(").next().unwrap().to_owned()
    }

    #[test]
    fn arithmetic_and_safe_loads_move() {
        check(&hoisted("s += a * a / 3 + g[1]"), &[("mul", 1), ("sdiv", 1), ("load", 1)]);
    }

    #[test]
    fn what_may_trap_change_or_synchronize_stays() {
        for statement in ["s += 9 / a + *p", "g[n] = g[1]", "s += g[1] + __ballot_sync(1, 1)"] {
            check(&hoisted(statement), &[("=", 0)]);
        }
    }
}
