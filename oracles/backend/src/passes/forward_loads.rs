//! Replaces a load with the value that every path to it has just stored or loaded there.

use super::Pass;
use crate::analysis::{Dominators, Location, Memory, Origin};
use crate::ir::{Body, Op, Value};

pub static PASS: Pass = Pass::on_function("forward-loads", |body, context| {
    let memory = Memory::new(body, context.module);
    forward(body, &memory, |writer, known| may_write(&memory, writer, known))
});

/// How many values are remembered, which keeps a long block linear.
const WINDOW: usize = 32;

/// Whether a store to `writer`, or else a call or a barrier, may change `known`.
pub fn may_write(memory: &Memory, writer: Option<Location>, known: Location) -> bool {
    writer.map_or(memory.is_exposed(known), |writer| memory.may_overlap(writer, known))
}

pub fn forward(
    body: &mut Body,
    memory: &Memory,
    may_write: impl Fn(Option<Location>, Location) -> bool,
) -> bool {
    let dominators = Dominators::new(body);
    let mut at_exits: Vec<Vec<(Location, Value)>> = Vec::with_capacity(body.blocks.len());
    let mut has_changed = false;
    for block in body.block_ids() {
        let sources = &dominators.predecessors[block.0];
        let mut known = sources.first().map_or(Vec::new(), |first| at_exits[first.index()].clone());
        for source in sources.iter().skip(1) {
            match at_exits.get(source.index()) {
                Some(other) => known.retain(|entry| other.contains(entry)),
                // The edge closes a loop, which may store anywhere.
                None if dominators.dominates(block, *source) => {
                    known.retain(|(at, _)| matches!(at.origin, Origin::ReadOnly(_)))
                }
                // That loop has another way in, on which nothing need have been loaded.
                None => known.clear(),
            }
        }
        for index in 0..body[block].insts.len() {
            let value = body[block].insts[index];
            if body[value].op.is_pure() {
                continue;
            }
            body.resolve_args(value);
            let location = memory.location(body, value);
            if body[value].op.has_effects() {
                known.retain(|&(at, _)| !may_write(location, at));
            }
            let Some(location) = location else { continue };
            if let Op::Store(_) = body[value].op {
                known.push((location, body[value].args[1]));
            } else if let Some(&(_, held)) = known.iter().find(|(at, _)| *at == location) {
                body.replace(value, held);
                has_changed = true;
            } else {
                known.push((location, value));
            }
            if known.len() > WINDOW {
                known.remove(0);
            }
        }
        at_exits.push(known);
    }
    if has_changed {
        body.settle();
    }
    has_changed
}

#[cfg(test)]
mod tests {
    use super::PASS;
    use crate::passes::testing::{after, check};

    #[test]
    fn a_value_reaches_past_stores_to_other_places() {
        let source = "__device__ int f(int i, int *p) {
            int a[4] = {};
            *p = 7;
            if (i) a[i] = p[1]; else p[2] = 0;
            return *p; }";
        check(&after(&[&PASS], source), &[("return 7", 1)]);
    }

    #[test]
    fn a_load_does_not_reach_into_a_loop_with_another_way_in() {
        let source = "__constant__ int c; __device__ int f(int n) {
            if (n & 1) goto second; else n += c;
            first: n *= c;
            second: if (--n) goto first;
            return n; }";
        check(&after(&[&PASS], source), &[("load", 2)]);
    }

    #[test]
    fn indexes_barriers_atomics_and_loops_hide_it() {
        for between in ["p[i] = 0;", "__syncthreads();", "atomicAdd(p, i);", "while (i--) ++*p;"] {
            let source =
                format!("__device__ int f(int i, int *p) {{ *p = 7; {between} return *p; }}");
            check(&after(&[&PASS], &source), &[("return 7", 0), ("add 7", 0)]);
        }
    }
}
