//! The generator's speed, how much of its code runs, and whether the host agrees with the reference.
//!
//! `cargo bench --bench generator -- [KERNELS [FIRST_SEED]]`

use std::collections::HashSet;

use anyhow::{Context, ensure};
use warpsmith_generator::{Profile, Tally, from_seed};
use warpsmith_judge::host::Disagreement::{Differs, Stopped};
use warpsmith_judge::{Subject, host};
use warpsmith_kernel::Stmt;
use warpsmith_reference::{Mask, Observer, run_with};
use warpsmith_toolchains::{HostCompiler, Kind, Toolchains, thread_cpu_time};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KERNELS_PER_HOST_PROGRAM: usize = 50;

#[derive(Default)]
struct Coverage(HashSet<*const Stmt>);

impl Observer for Coverage {
    fn statement(&mut self, stmt: &Stmt, _: &Mask) {
        self.0.insert(stmt);
    }
}

fn main() -> anyhow::Result<()> {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let (count, first) = (numbers.next().unwrap_or(2000), numbers.next().unwrap_or(0));
    let mean = |total: f64| total / count as f64;

    let (start, mut tally) = (thread_cpu_time(), Tally::default());
    let generate = |seed| {
        let generated = from_seed(seed, &Profile::default());
        tally += &generated.tally;
        Subject { case: generated.case, steps: generated.steps }
    };
    let subjects: Vec<Subject> = (first..first + count).map(generate).collect();
    let milliseconds = mean((thread_cpu_time() - start).as_secs_f64() * 1e3);
    let bytes = mean(subjects.iter().map(|each| each.case.program.to_string().len() as f64).sum());
    println!("a kernel of {bytes:.0} bytes and its results take {milliseconds:.2} ms of CPU");
    let (repairs, dropped) = (mean(tally.repairs as f64), mean(tally.dropped_inputs as f64));
    println!(
        "it has {repairs:.1} sites repaired and {dropped:.1} inputs dropped; {} kernels were given up",
        tally.restarts
    );

    let (mut coverage, mut statements) = (Coverage::default(), 0);
    for Subject { case, steps } in &subjects {
        run_with(&case.program, &case.launch, *steps, Some(&mut coverage))?;
        let bodies = case.program.functions.iter().flat_map(|function| &function.body);
        bodies.for_each(|stmt| stmt.walk(&mut |_| statements += 1));
    }
    println!(
        "{:.1}% of {statements} statements run",
        100.0 * coverage.0.len() as f64 / f64::from(statements)
    );

    let toolchains = Toolchains::from_environment();
    let gcc = toolchains.host_compiler().context("g++ was not found")?;
    let clang = HostCompiler::new(
        toolchains.find_release(Kind::Clang, 22).context("clang-22 was not found")?,
    );
    let seeds = Vec::from_iter(first..first + count);
    let agree = [(clang, Profile::default()), (gcc, Profile::plain_cuda())]
        .map(|(compiler, profile)| agrees(&compiler, &profile, &seeds));
    ensure!(agree == [true; 2], "the host and the reference disagree");
    println!("g++ and clang agree on {count} kernels each, and UBSan and ASan are silent");
    Ok(())
}

/// Prints each disagreement.
fn agrees(compiler: &HostCompiler, profile: &Profile, mut seeds: &[u64]) -> bool {
    let mut agrees = true;
    while !seeds.is_empty() {
        let generated =
            seeds.iter().take(KERNELS_PER_HOST_PROGRAM).map(|&seed| from_seed(seed, profile));
        let subjects =
            Vec::from_iter(generated.map(|it| Subject { case: it.case, steps: it.steps }));
        let mut checked = subjects.len();
        if let Err(error) = host::check(compiler, &subjects.iter().collect::<Vec<_>>()) {
            println!("{}, counting from seed {}: {error}", compiler.tool().name(), seeds[0]);
            if let Differs { subject, .. } | Stopped { subject, .. } = error {
                checked = checked.min(subject + 1);
            }
            agrees = false;
        }
        seeds = &seeds[checked..];
    }
    agrees
}
