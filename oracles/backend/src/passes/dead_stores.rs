//! Removes stores that nothing can read: those to a slot that is never loaded or whose function is
//! about to return, and those that their block overwrites.

use super::Pass;
use crate::analysis::{Location, Memory, Origin};
use crate::ir::{Body, Exit, Op, Value};

pub static PASS: Pass = Pass::on_function("dead-stores", |body, context| {
    let memory = Memory::new(body, context.module);
    remove(body, &memory, |reader, stored| may_read(&memory, reader, stored))
});

/// How many later stores are remembered, which keeps a long block linear.
const WINDOW: usize = 32;

/// Whether a load from `reader`, or else a call or a barrier, may read `stored`.
pub fn may_read(memory: &Memory, reader: Option<Location>, stored: Location) -> bool {
    reader.map_or(memory.is_exposed(stored), |reader| memory.may_overlap(reader, stored))
}

pub fn remove(
    body: &mut Body,
    memory: &Memory,
    may_read: impl Fn(Option<Location>, Location) -> bool,
) -> bool {
    let mut is_loaded = vec![false; body.slots.len()];
    for load in body.placed().filter(|&value| matches!(body[value].op, Op::Load(_))) {
        if let Some(Location { origin: Origin::Slot(slot), .. }) = memory.location(body, load) {
            is_loaded[slot.index()] = true;
        }
    }
    let mut is_dead = vec![false; body.value_count()];
    let mut overwritten: Vec<Location> = Vec::new();
    for block in &body.blocks {
        overwritten.clear();
        let mut is_leaving = matches!(block.exit, Exit::Return(_));
        for &value in block.insts.iter().rev().filter(|&&value| !body[value].op.is_pure()) {
            match (body[value].op, memory.location(body, value)) {
                (Op::Store(_), Some(stored)) => {
                    let is_unread = matches!(stored.origin, Origin::Slot(slot)
                        if is_leaving || !(is_loaded[slot.index()] || memory.is_exposed(stored)));
                    is_dead[value.index()] = is_unread || overwritten.contains(&stored);
                    if overwritten.len() == WINDOW {
                        overwritten.remove(0);
                    }
                    overwritten.push(stored);
                }
                (Op::Result(_), _) => {}
                (_, reader) => {
                    overwritten.retain(|&stored| !may_read(reader, stored));
                    is_leaving = false;
                }
            }
        }
    }
    body.retain(|_, value: Value| !is_dead[value.index()])
}

#[cfg(test)]
mod tests {
    use super::PASS;
    use crate::passes::testing::{after, check};

    #[test]
    fn unread_and_overwritten_stores_go() {
        let source = "__device__ void f(int i, int *p) { int a[4]; a[i] = 1; *p = 2; *p = 3; }";
        check(&after(&[&PASS], source), &[("store", 1), (", 3", 1)]);
    }

    #[test]
    fn volatile_accesses_stay() {
        let source = "__device__ void f(volatile int *p) { *p = 2; int unused = *p; *p = 3; }";
        check(&after(&[&PASS], source), &[("storevolatile", 2), ("loadvolatile", 1)]);
    }

    #[test]
    fn a_store_that_a_load_or_another_thread_may_see_stays() {
        let source =
            "__device__ void f(int *p, int *q) { *p = 1; __syncthreads(); *p = 2; *p = *q; }";
        check(&after(&[&PASS], source), &[("store", 3)]);
    }
}
