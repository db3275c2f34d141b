//! What holds for every generated kernel.

use std::collections::{BTreeSet, HashSet};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use warpsmith_generator::{
    Choices, Generated, Profile, THREADS, Tally, from_seed, generate, optional_constructs,
};
use warpsmith_kernel::BinaryOp::{And, Rem};
use warpsmith_kernel::{Expr, ExprKind};
use warpsmith_reference::Subject;

/// Checks the kernel from its text, and returns how many of how many statements ran.
fn check(generated: &Generated) -> (usize, usize) {
    let (source, launch) =
        (generated.subject.case.program.to_string(), &generated.subject.case.launch);
    let read_back =
        Subject::parse(&source, launch.clone()).unwrap_or_else(|why| panic!("{why}\n{source}"));
    let program = &read_back.case.program;
    assert_eq!(program.to_string(), source);
    assert!(read_back.case.launch == *launch, "the results differ from `expect`:\n{source}");
    assert!(read_back.steps <= generated.subject.steps, "{source}");

    let parameters = program[program.kernel(None).unwrap()].parameters();
    let inputs: Vec<Vec<u64>> = launch
        .buffers()
        .filter(|(number, _)| parameters[*number].name.starts_with("in"))
        .map(|(_, buffer)| buffer.element.values(&buffer.data).collect())
        .collect();
    let of_thread = |thread: usize| inputs.iter().map(|values| values[thread]).collect::<Vec<_>>();
    assert_eq!((0..THREADS).map(of_thread).collect::<HashSet<_>>().len(), THREADS);

    read_back.statements_run()
}

#[test]
fn seeded_kernels_are_defined_varied_and_run_nearly_all_their_statements() {
    let (mut tally, mut ran, mut written) = (Tally::default(), 0, 0);
    for seed in 0..300 {
        let generated = from_seed(seed, &Profile::default());
        let counts = check(&generated);
        (ran, written) = (ran + counts.0, written + counts.1);
        tally += &generated.tally;
    }
    assert!(ran * 100 >= written * 95, "{ran} of {written} statements ran");
    assert!(tally.restarts <= 6, "{tally:?}");
    let missing: Vec<_> =
        optional_constructs().filter(|name| !tally.constructs.contains_key(name)).collect();
    assert_eq!(missing, Vec::<&str>::new());
}

/// Races are not looked for while a kernel is written, and a view's bounds may span all threads' rows.
#[test]
fn an_index_into_a_view_cannot_stray() {
    let mut computed = 0;
    for seed in 0..300 {
        let program = from_seed(seed, &Profile::default()).subject.case.program;
        let mut check = |expr: &Expr| {
            let ExprKind::Index(base, index) = &expr.kind else { return };
            let is_view = base.ty.as_pointer().is_some_and(|pointee| pointee.view.is_some());
            if is_view && index.int_constant().is_none() {
                computed += 1;
                let is_wrapped = matches!(index.written().kind, ExprKind::Binary(And | Rem, ..));
                assert!(is_wrapped, "seed {seed}");
            }
        };
        let statements = program.functions.iter().flat_map(|function| &function.body);
        statements.for_each(|stmt| stmt.walk_exprs(&mut check));
    }
    assert!(computed > 20, "{computed}");
}

#[test]
fn any_bytes_give_a_defined_kernel() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let noise = |length| (0..length * 40).map(|_| rng.next_u64() as u8).collect();
    let repeated = [0, 1, 2, 3, 7, 127, 255].map(|byte| vec![byte; 4000]);
    for bytes in (0..60).map(noise).chain(repeated) {
        check(&generate(&mut Choices::from_bytes(&bytes), &Profile::default()));
    }
}

#[test]
fn a_disabled_construct_is_never_written() {
    let disabled: BTreeSet<_> = optional_constructs().collect();
    let profile = Profile { disabled: disabled.clone(), ..Profile::default() };
    for seed in 0..20 {
        let generated = from_seed(seed, &profile);
        check(&generated);
        assert!(generated.tally.constructs.keys().all(|name| !disabled.contains(name)));
    }
}

#[test]
fn a_seed_always_gives_the_same_case() {
    for seed in 0..10 {
        let [first, second] = [(); 2].map(|()| from_seed(seed, &Profile::default()).subject.case);
        assert!(first.program == second.program && first.launch == second.launch);
    }
}
