//! The generator's speed, how much of its code runs, and whether the host agrees with the reference.
//!
//! `cargo bench --bench generator -- [KERNELS [FIRST_SEED]]`

use anyhow::{Context, ensure};
use warpsmith_generator::{Profile, Tally, from_seed};
use warpsmith_judge::host::Disagreement::{Differs, Stopped};
use warpsmith_judge::{Subject, host};
use warpsmith_toolchains::{HostCompiler, Kind, Toolchains, thread_cpu_time};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KERNELS_PER_HOST_PROGRAM: usize = 50;

fn main() -> anyhow::Result<()> {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let (count, first) = (numbers.next().unwrap_or(2000), numbers.next().unwrap_or(0));
    let mean = |total: f64| total / count as f64;

    let (start, mut tally) = (thread_cpu_time(), Tally::default());
    let generate = |seed| {
        let generated = from_seed(seed, &Profile::default());
        tally += &generated.tally;
        generated.subject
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

    let (run, written): (Vec<_>, Vec<_>) = subjects.iter().map(Subject::statements_run).unzip();
    let [run, written] = [run, written].map(|counts| counts.iter().sum::<usize>() as f64);
    println!("{:.1}% of {written} statements run", 100.0 * run / written);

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
        let subjects = Vec::from_iter(generated.map(|it| it.subject));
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
