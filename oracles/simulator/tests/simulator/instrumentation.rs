//! What instrumented code can tell the simulator.

use warpsmith_simulator::{Outcome, Reason, UNOBSERVED_PRAGMA, ViolationKind};

use crate::harness::{kernel, near_miss};

/// Makes a local of eight bytes, whose address is in `%d1`, and then runs `body`.
fn with_local(body: &str) -> String {
    format!(
        "mov.b64 %d2, 8; mov.b64 %d3, 4; call (%d1), __warpsmith_local_pair, (%d2, %d3);
        {body}
        ---
        .extern .func (.param .b64 address) __warpsmith_local_pair(.param .b64 a, .param .b64 b);
        .extern .func __warpsmith_begin(.param .b64 a);
        .extern .func __warpsmith_end(.param .b64 a);"
    )
}

#[test]
fn a_local_has_bounds_and_a_lifetime() {
    let overrun =
        near_miss(ViolationKind::OutOfBounds, 1, 1, &with_local("st.u32 [%d1+<<8||4>>], 1;"));
    assert!(overrun.fault.to_string().contains("`pair` (8 bytes)"), "{overrun}");
    let (begin, end) = ("call __warpsmith_begin, (%d1);", "call __warpsmith_end, (%d1);");
    near_miss(
        ViolationKind::DanglingPointer,
        1,
        1,
        &with_local(&format!("{end} <<||{begin}>> st.u32 [%d1], 1;")),
    );
    let reread = format!(
        "st.u32 [%d1], 1; <<{end} {begin}||>> ld.u32 %r1, [%d1]; st.global.u32 [%own], %r1;"
    );
    near_miss(ViolationKind::Uninitialized, 1, 1, &with_local(&reread));
}

#[test]
fn a_branch_on_garbage_passes_where_that_is_asked_for() {
    let branch = "setp.eq.u32 %p1, %r1, 0; @%p1 bra done; done:";
    near_miss(
        ViolationKind::Uninitialized,
        1,
        1,
        &format!("<<||.pragma \"{UNOBSERVED_PRAGMA}\";>> {branch}"),
    );
    let mut lenient = kernel(1, branch);
    lenient.options.lenient_steering = true;
    lenient.gives(&[0]);
}

#[test]
fn work_is_counted_over_all_blocks() {
    let mut many = kernel(32, "").blocks(1000);
    many.options.work = 500;
    assert!(matches!(many.run().outcome, Outcome::Inconclusive(Reason::Limit { .. })));
}
