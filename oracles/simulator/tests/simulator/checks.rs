//! The checks on one thread: each fires, and stays silent on the nearest correct kernel.

use warpsmith_kernel::launch::{Arg, Expected};
use warpsmith_simulator::ViolationKind::{self, *};
use warpsmith_simulator::{Doubt, Garbage, Outcome, Reason, Unsettled};

use crate::harness::{Kernel, kernel, near_miss, sample};

#[track_caller]
fn alone(kind: ViolationKind, text: &str) -> String {
    near_miss(kind, 1, 1, text).to_string()
}

fn expecting(mut kernel: Kernel, start: &[Expected]) -> Kernel {
    let Arg::Buffer(buffer) = &mut kernel.launch.args[0] else { unreachable!() };
    buffer.expect = start
        .iter()
        .copied()
        .chain(std::iter::repeat(Expected::Any))
        .take(buffer.data.len() / 4)
        .collect();
    kernel
}

#[test]
fn out_of_bounds() {
    alone(OutOfBounds, "st.global.u8 [%out+<<1024||1023>>], 1; //~");
    alone(OutOfBounds, "ld.global.u32 %r1, [%out+<<-4||0>>]; //~");
    alone(OutOfBounds, "ld.u32 %r1, [%out+<<0x100000000||0>>]; //~");
    alone(OutOfBounds, "ld.u32 %r1, [<<0||%out>>]; //~");
    alone(OutOfBounds, ".shared .u32 a[4], b[4]; st.shared.u32 [a+<<16||12>>], 1;");
    alone(OutOfBounds, ".local .u32 a[4], b[4]; mov.u64 %d1, b; st.local.u32 [a+<<16||12>>], 1;");
    alone(OutOfBounds, "ld.const.u32 %r1, [c+<<8||4>>]; --- .const .u32 c[2] = {1, 2}, next = 3;");
    alone(OutOfBounds, "ld.param.u32 %r1, [buffer+<<8||4>>];");
    alone(OutOfBounds, "st.v2.u32 [g+<<8||0>>], {1, 2}; --- .global .align 8 .u32 g[3];");
}

#[test]
fn a_report_names_the_thread_the_variable_and_the_source() {
    let violation = near_miss(
        OutOfBounds,
        3,
        40,
        "mad.lo.u32 %r1, %b, 40, %t; mad.wide.u32 %d1, %r1, 4, table;
         .loc 1 20 3
         .loc 2 7 9, function_name $name, inlined_at 1 20 3
         ld.global.u32 %r1, [%d1]; //~
         --- .file 1 \"main.cu\" .file 2 \"lib.h\" .global .u32 table[<<117||120>>];",
    );
    assert_eq!(
        violation.to_string(),
        "out-of-bounds: the 4-byte global load at offset 468 of `table` (468 bytes) is out of bounds
  at PTX line 12 in `k` (lib.h:7, inlined at main.cu:20), in thread (37, 0, 0) of block (2, 0, 0)"
    );
}

#[test]
fn a_widened_load_may_hang_over_the_end_until_that_part_is_used() {
    alone(
        OutOfBounds,
        "ld.v4.u32 {%r0, %r1, %r2, %r3}, [g]; st.u32 [%out], <<%r3||%r2>>; --- .global .align 16 .u32 g[3];",
    );
}

#[test]
fn masked_off_bytes_hold_their_values_and_may_hang_over_the_end() {
    let code = ".pragma \"used_bytes_mask 0xf0\"; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [g];
                add.u32 %r1, %r1, %r2; st.u32 [%out], %r1;
                --- .global .align 16 .u32 g[3] = {1, 2, 4};";
    kernel(1, code).gives(&[6]);
}

#[test]
fn a_local_variable_ends_with_its_call_or_its_stack() {
    alone(
        OutOfBounds,
        "call (%d1), f; <<st.u32 [%d1], 1;||>> //~
         --- .func (.reg .b64 p) f() { .local .u32 x; cvta.local.u64 p, x; st.u32 [p], 1; }",
    );
    alone(OutOfBounds, "alloca.u64 %d1, 12, 4; st.local.u32 [%d1+<<12||8>>], 1;");
    alone(
        OutOfBounds,
        "alloca.u64 %d1, 4; stacksave.u64 %d2; alloca.u64 %d3, 4; stackrestore.u64 %d2; st.local.u32 [<<%d3||%d1>>], 1;",
    );
}

#[test]
fn misaligned() {
    alone(Misaligned, "ld.u32 %r1, [%out+<<2||4>>]; //~");
    alone(Misaligned, "st.v4.u32 [%out+<<8||16>>], {1, 2, 3, 4};");
    alone(Misaligned, "atom.add.u64 %d1, [%out+<<4||8>>], 1;");
    alone(Misaligned, ".local .align <<4||8>> .b8 x[16]; mov.u64 %d1, x; st.local.u64 [%d1], 1;");
    alone(Misaligned, ".shared .align <<1||4>> .b8 x[16]; st.shared.u32 [x+<<3||4>>], 1;");
    alone(Misaligned, ".param .align 4 .b8 p[8]; st.param.b32 [p+<<1||4>>], 1;");
}

#[test]
fn wrong_space() {
    let message = alone(
        WrongSpace,
        ".shared .u32 s; mov.u64 %d1, s; <<||cvta.shared.u64 %d1, %d1;>> st.u32 [%d1], 1;",
    );
    assert!(message.contains("uses a shared address as a generic one"), "{message}");
    alone(
        WrongSpace,
        ".local .u32 x; cvta.local.u64 %d1, x; <<||cvta.to.local.u64 %d1, %d1;>> st.local.u32 [%d1], 1;",
    );
    alone(
        WrongSpace,
        ".shared .u32 s; cvta.shared.u64 %d1, s; cvta.to.global.u64 %d2, %d1; <<st.global.u32 [%d2], 1;||>>",
    );
    alone(WrongSpace, "cvta.to.shared.u64 %d1, %out; <<ld.shared.u32 %r1, [%d1];||>>");
    alone(
        WrongSpace,
        "mov.u64 %d1, c; <<||cvta.const.u64 %d1, %d1; cvta.to.global.u64 %d1, %d1;>> ld.global.u32 %r1, [%d1]; --- .const .u32 c;",
    );
    alone(WrongSpace, "ld.<<global||const>>.u32 %r1, [c]; --- .const .u32 c;");
    alone(WrongSpace, ".<<local||shared>> .u32 x; st.u32 [x], 0; atom.add.u32 %r1, [x], 1;");
}

#[test]
fn read_only_memory() {
    alone(
        WriteToReadOnly,
        "cvta.const.u64 %d1, c; <<st.u32 [%d1], 1||ld.u32 %r1, [%d1]>>; --- .const .u32 c;",
    );
    alone(WriteToReadOnly, "cvta.param.u64 %d1, buffer; <<st.u32 [%d1], 1||ld.u32 %r1, [%d1]>>;");
}

#[test]
fn an_undefined_value_is_reported_where_it_is_observed() {
    alone(Uninitialized, "add.u32 %r1, %r2, 1; <<st.u32 [%out], %r1;||>> //~");
    alone(Uninitialized, "setp.eq.u32 %p1, <<%r1||%t>>, 0;\n @%p1 bra end; //~\n end:");
    alone(Uninitialized, "mad.wide.u32 %d1, <<%r1||%t>>, 4, %out;\n ld.u32 %r1, [%d1]; //~");
    alone(
        Uninitialized,
        "setp.eq.u32 %p1, %t, <<1||0>>; selp.u32 %r1, 5, %r2, %p1; st.u32 [%out], %r1;",
    );
    alone(Uninitialized, "mov.u32 %r1, 0; @%p1 mov.u32 %r1, 1; st.u32 [%out], <<%r1||%t>>;");
    alone(
        Uninitialized,
        ".shared .u32 s[2]; st.u32 [s], 1; ld.u32 %r1, [s+<<4||0>>]; mul.lo.u32 %r1, %r1, 3; st.u32 [%out], %r1;",
    );
    alone(
        Uninitialized,
        "call (%r1), f; st.u32 [%out], %r1; --- .func (.reg .b32 r) f() { <<||mov.u32 r, 1;>> }",
    );
    alone(
        Uninitialized,
        "mov.b64 %d1, {%t, %r2}; add.rn.f32x2 %d1, %d1, %d1; mov.b64 {<<_, %r1||%r1, _>>}, %d1; st.u32 [%out], %r1;",
    );
    alone(UnspecifiedValue, "div.u32 %r1, 1, %t; <<st.u32 [%out], %r1;||>>");
    kernel(1, "st.u32 [%out], %r1; st.u32 [%out], 7;").gives(&[7]);
}

#[test]
fn each_block_and_each_call_starts_undefined() {
    near_miss(
        Uninitialized,
        2,
        1,
        ".shared .u32 s; setp.le.u32 %p1, %b, <<0||1>>; @%p1 st.u32 [s], 1; ld.u32 %r1, [s]; red.add.u32 [%out], %r1;",
    );
    alone(
        Uninitialized,
        "call (%r1), f, (1); call (%r1), f, (<<0||1>>); st.u32 [%out], %r1;
         --- .func (.reg .b32 r) f(.reg .b32 a) { .local .u32 x; .reg .pred p; setp.ne.u32 p, a, 0; @p st.u32 [x], a; ld.u32 r, [x]; }",
    );
}

#[test]
fn definedness_is_tracked_by_the_bit() {
    let field = ".local .u32 x; ld.u32 %r1, [x]; and.b32 %r1, %r1, ~0xf0; or.b32 %r1, %r1, 0x50; st.u32 [x], %r1; ld.u8 %r1, [x];";
    for use_of_it in [
        "bfe.u32 %r2, %r1, 4, <<5||4>>; bfe.u32 %r3, %r1, <<3||4>>, 4; add.u32 %r2, %r2, %r3;",
        "shr.u32 %r2, %r1, <<3||4>>;",
        "mul.lo.u32 %r2, %r1, 256; shr.u32 %r2, %r2, <<11||12>>;",
        "add.u32 %r2, %r1, <<1||16>>; shr.u32 %r2, %r2, 4;",
        "sub.cc.u32 %r3, 1, 0; subc.u32 %r2, %r1, <<1||16>>; shr.u32 %r2, %r2, 4;",
        "add.cc.u32 %r3, %r1, <<~0x52||~0x42>>; addc.u32 %r2, 0, 0;",
        "set.eq.u32.u32 %r2, %r1, <<0x53||0x63>>;",
        "set.lt.u32.u32 %r2, %r1, <<0x5f||0x60>>;",
        "prmt.b32 %r2, %r1, 0, <<0x1230||0x1238>>;",
        "and.b32 %r2, %r9, ~31; shf.l.<<clamp||wrap>>.b32 %r2, 1, 2, %r2;",
        "lop3.b32 %r2, <<1||16>>, %r1, 0, 0xca;",
    ] {
        alone(
            Uninitialized,
            &format!(
                "{field} {use_of_it} setp.eq.u32 %p1, %r2, 99; @%p1 ret; mul.lo.u32 %r2, %r2, 3; st.u32 [%out], %r2;"
            ),
        );
    }
    alone(
        Uninitialized,
        ".local .u32 x[2]; st.u8 [x+5], 1; ld.u16 %h1, [x+4]; <<||shr.u16 %h1, %h1, 8;>> add.u16 %h1, %h1, 1; st.u16 [%out], %h1;",
    );
}

#[test]
fn garbage_takes_the_place_of_what_was_never_written() {
    let littered = |garbage| {
        let mut kernel = kernel(
            1,
            ".local .u32 x; .shared .u32 s; ld.u32 %r2, [x]; ld.u32 %r3, [s]; st.v4.u32 [%out], {%r1, %r2, %r3, %t};",
        );
        kernel.options.garbage = Some(garbage);
        kernel.words()[..4].to_vec()
    };
    assert_eq!(littered(Garbage::Ones), [!0, !0, !0, 0]);
    let (first, second) = (littered(Garbage::Noise(1)), littered(Garbage::Noise(2)));
    assert!((0..3).all(|index| first[index] != second[index]));
}

/// Whatever a rule calls defined must not change with the undefined bits.
#[test]
fn defined_bits_never_depend_on_undefined_ones() {
    use warpsmith_simulator::Thread;
    let codes = [
        "add.s32 %r3, %r1, %r2",
        "sub.s32 %r3, %r1, %r2",
        "neg.s32 %r3, %r1",
        "add.cc.u32 %r3, %r1, %r2; addc.u32 %r3, %r2, 5",
        "add.cc.u32 %r3, %r1, 3; addc.cc.u32 %r3, %r1, %r2; addc.u32 %r3, 0, 0",
        "sub.cc.s32 %r3, %r1, %r2; subc.s32 %r3, 8, 0",
        "sub.cc.u32 %r3, 7, %r2; subc.cc.u32 %r3, %r1, %r2; subc.u32 %r3, %r1, 1",
        "mul.lo.s32 %r3, %r1, %r2",
        "mad.lo.s32 %r3, %r1, 48, %r2",
        "mul.wide.s32 %d1, %r1, %r2",
        "and.b32 %r3, %r1, %r2",
        "or.b32 %r3, %r1, %r2",
        "lop3.b32 %r3, %r1, %r2, 0xff00, 0xb4",
        "shr.s32 %r3, %r1, %r2",
        "setp.le.s32 %p1, %r1, %r2",
        "setp.lt.u32 %p1, %r1, %r2",
        "setp.ne.b32 %p1, %r1, %r2",
        "min.s32 %r3, %r1, %r2",
        "max.u32 %r3, %r1, %r2",
        "cvt.s64.s8 %d1, %r1",
    ];
    let mut partly_defined = 0;
    for code in codes {
        for [a, b, a_open, b_open] in sample(&[0, 3, 0xf0, 1 << 31], 20) {
            // `%r9` and `%r10` are unwritten, and still hold what the first call left in them.
            let result = |noise: u32| {
                let mut kernel = kernel(1, &format!(
                    "call f, (1); call f, (0); --- .func f(.reg .b32 fill) {{ .reg .b32 %r<11>; .reg .b64 %d1; .reg .pred %p1;
                     setp.ne.u32 %p1, fill, 0; @%p1 mov.u32 %r9, {noise}; @%p1 mov.u32 %r10, {}; @%p1 ret;
                     lop3.b32 %r1, {a_open}, %r9, {a}, 0xca; lop3.b32 %r2, {b_open}, %r10, {b}, 0xca;
                     {code}; }}",
                    noise.rotate_left(7) ^ noise << 1,
                ));
                kernel.options.trace = Some(Thread::default());
                kernel.run().trace.pop().unwrap().values[0]
            };
            let results = [0, !0, 0x5555_5555, 0x1234_abcd].map(result);
            assert!(
                results
                    .iter()
                    .all(|other| (other.bits ^ results[0].bits) & !results[0].undefined == 0),
                "{code}: {results:x?}"
            );
            partly_defined += usize::from(
                results[0].undefined != 0 && results[0].undefined.count_ones() < results[0].width,
            );
        }
    }
    assert!(partly_defined > 100, "{partly_defined}");
}

#[test]
fn padding_is_no_result_unless_it_is_expected() {
    let copy = || {
        kernel(
            1,
            ".local .align 8 .b8 s[8]; st.u8 [s], 1; st.u32 [s+4], 2; ld.u64 %d1, [s]; st.u64 [%out], %d1;",
        )
    };
    assert_eq!(
        copy().run().unsettled,
        [Unsettled { arg: 0, elements: 0..1, why: Doubt::Undefined }]
    );
    expecting(copy(), &[Expected::Any, Expected::Bits(2)]).words();
    expecting(copy(), &[Expected::Bits(1)]).fires(Uninitialized);
}

#[test]
fn a_write_under_a_non_coherent_load() {
    let load = "ld.global.nc.u32 %r1, [%out]; //~\n";
    let store = "st.global.u32 [%out+<<0||4>>], 1;";
    alone(NonCoherentWrite, &format!("{store} {load} st.u32 [%out+8], %r1;"));
    alone(NonCoherentWrite, &format!("{load} {store} st.u32 [%out+8], %r1;"));
    alone(
        NonCoherentWrite,
        "st.u32 [%out+4], 1; ld.global.nc.v2.u32 {%r0, %r1}, [%out]; st.u32 [%out+8], <<%r1||%r0>>;",
    );
}

#[test]
fn calls_and_jumps() {
    let call = "mov.u64 %d1, f; .param .b32 x; st.param.b32 [x], 1;";
    let f = "--- .func f(.param .b32 a) {} .func g(.param .b32 a) {}";
    alone(
        BadCall,
        &format!("{call} p: .callprototype _ (.param .<<b64||b32>> _); call %d1, (x), p; {f}"),
    );
    alone(
        BadCall,
        &format!(
            "{call} add.u64 %d1, %d1, <<1||0>>; p: .callprototype _ (.param .b32 _); call %d1, (x), p; {f}"
        ),
    );
    alone(BadCall, &format!("{call} p: .calltargets <<g||g, f>>; call %d1, (x), p; {f}"));
    alone(BadBranch, "list: .branchtargets one, two; brx.idx <<2||1>>, list; one: two:");
    alone(Trap, "setp.eq.u32 %p1, %t, <<0||1>>; @%p1 trap;");
}

#[test]
fn the_heap() {
    let heap =
        "--- .extern .func (.reg .b64 p) malloc(.reg .b64 n); .extern .func free(.reg .b64 p);";
    let with = |kind, text: &str| alone(kind, &format!("call (%d1), malloc, (16); {text} {heap}"));
    with(OutOfBounds, "st.u32 [%d1+<<16||12>>], 1;");
    with(Uninitialized, "<<||st.u32 [%d1], 1;>> ld.u32 %r1, [%d1]; st.u32 [%out], %r1;");
    with(UseAfterFree, "<<call free, (%d1);||>> st.u32 [%d1], 1;");
    with(BadFree, "call free, (%d1); call free, (<<%d1||0>>);");
    kernel(1, &format!("call (%d1), malloc, (0x10000000000); set.eq.u32.u64 %r1, %d1, 0; st.u32 [%out], %r1; {heap}")).gives(&[!0]);
}

#[test]
fn a_failed_assertion_shows_its_text() {
    let message = alone(
        AssertionFailed,
        "setp.eq.u32 %p1, %t, <<0||1>>; mov.u64 %d1, text; @%p1 call __assertfail, (%d1, %d1, 12, %d1, 1);
         --- .global .b8 text[2] = {120};
         .extern .func __assertfail(.reg .b64 a, .reg .b64 b, .reg .b32 c, .reg .b64 d, .reg .b64 e);",
    );
    assert!(message.contains("assertion `x` failed at x:12"), "{message}");
}

#[test]
fn the_step_budget_is_per_thread() {
    let mut counting = kernel(
        64,
        "mov.u32 %r1, 0; again: add.u32 %r1, %r1, 1; setp.le.u32 %p1, %r1, %t; @%p1 bra again;",
    );
    let longest = 5 + 3 * 64;
    counting.options.steps = longest;
    let statistics = counting.run().statistics;
    assert_eq!(
        (statistics.longest_thread, statistics.thread_instructions),
        (longest, 64 * 5 + 3 * 64 * 65 / 2)
    );
    assert_eq!(statistics.warp_instructions, 2 * 5 + 3 * (32 + 64));
    counting.words();
    counting.options.steps -= 1;
    assert!(
        matches!(counting.run().outcome, Outcome::Inconclusive(Reason::StepBudget { thread, .. }) if thread.thread[0] == 63)
    );

    for endless in ["again: bra again;", "list: .branchtargets again; again: brx.idx 0, list;"] {
        assert!(matches!(
            kernel(1, endless).run().outcome,
            Outcome::Inconclusive(Reason::StepBudget { .. })
        ));
    }
    let recursion = kernel(1, "call f; --- .func f() { call f; }").run().outcome;
    assert!(matches!(recursion, Outcome::Inconclusive(Reason::Limit { .. })));
}

#[test]
fn what_is_not_modelled_matters_only_if_it_is_executed() {
    let guarded = |thread| {
        kernel(
            1,
            &format!(
                "setp.eq.u32 %p1, %t, {thread}; @%p1 cp.async.ca.shared.global [%r1], [%out], 4; st.u32 [%out], 1;"
            ),
        )
    };
    guarded(1).gives(&[1]);
    assert!(
        matches!(guarded(0).run().outcome, Outcome::Inconclusive(Reason::Unsupported { opcode, .. }) if opcode == "cp.async.ca.shared.global")
    );
    let external =
        kernel(1, "ld.u32 %r1, [elsewhere]; --- .extern .global .u32 elsewhere;").run().outcome;
    assert!(
        matches!(external, Outcome::Inconclusive(Reason::External { name, .. }) if name == "elsewhere")
    );
}

#[test]
fn an_approximation_accuses_nobody() {
    let is_inexact = |kernel: Kernel| {
        matches!(kernel.run().outcome, Outcome::Inconclusive(Reason::Inexact { .. }))
    };
    let root = "sqrt.approx.f32 %r1, 4.0;";
    let stored =
        || kernel(1, &format!("{root} add.f32 %r1, %r1, 1.0; st.v2.b32 [%out], {{%r1, 5}};"));
    let three = Expected::Bits(3f32.to_bits().into());
    assert_eq!(
        expecting(stored(), &[three]).run().unsettled,
        [Unsettled { arg: 0, elements: 0..1, why: Doubt::Inexact }]
    );
    assert!(is_inexact(expecting(stored(), &[Expected::Bits(1)])));
    expecting(stored(), &[three, Expected::Bits(6)]).words();

    let branch = format!("{root} setp.eq.f32 %p1, %r1, 2.0;");
    assert!(is_inexact(kernel(1, &format!("{branch} @%p1 trap;"))));
    assert!(is_inexact(expecting(
        kernel(1, &format!("{branch} @%p1 st.u32 [%out], 1;")),
        &[Expected::Bits(0)]
    )));
}
