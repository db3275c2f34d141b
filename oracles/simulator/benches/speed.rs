//! The simulator against scalar native code, its parser, and its cost in a campaign.
//!
//! Needs clang-22 and g++. An argument picks the rows whose name contains it. The exit status says
//! whether every target was met.

use std::error::Error;
use std::hint::black_box;
use std::process::ExitCode;

use warpsmith_generator::Profile;
use warpsmith_kernel::launch::{Arg, Buffer, Element, Launch};
use warpsmith_simulator::{Module, Options, Outcome, run};
use warpsmith_toolchains::{Compiled, Compiler, Scratch, Toolchains, thread_cpu_time};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SOURCE: &str = include_str!("kernels.cu");

/// Each kernel, its threads, and how many times slower than native code it may be.
const KERNELS: [(&str, u32, f64); 9] = [
    ("integer", 1 << 14, 3.0),
    ("integer64", 1 << 14, 3.0),
    ("stream", 1 << 20, 20.0),
    ("memory", 1 << 20, 20.0),
    ("local", 1 << 14, 20.0),
    ("divergent", 1 << 14, 20.0),
    ("floating", 1 << 14, 20.0),
    ("barrier_scan", 1 << 16, 20.0),
    ("barrier_tiles", 1 << 16, 20.0),
];

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<ExitCode> {
    let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let toolchains = Toolchains::from_environment();
    let clang = toolchains.compiler("clang-22 -O2")?;
    let module = Module::parse(&compile(&clang, SOURCE)?)?;
    let native = toolchains
        .host_compiler()
        .ok_or("g++ is missing")?
        .build(SOURCE, &["-O2", "-fno-tree-vectorize"])?;

    let mut met = true;
    for (name, threads, target) in KERNELS.into_iter().filter(|(name, ..)| name.contains(&filter)) {
        let (launch, input) = launch(name, threads);
        let scratch = Scratch::new()?;
        scratch.write("in", input)?;
        let finished = native.job().args([name, &threads.to_string()]).stdin("in").run(&scratch)?;
        let (seconds, simulated) = best(|| run(&module, &launch, &Options::default()));
        let (simulated, native_seconds) = (simulated?, finished.stderr.parse::<f64>()?);
        assert!(
            matches!(simulated.outcome, Outcome::Finished(buffers) if buffers[1] == finished.stdout),
            "{name}"
        );
        let (ratio, each) = (
            seconds / native_seconds,
            1e9 * seconds / simulated.statistics.warp_instructions as f64,
        );
        println!(
            "{name:<13} {:7.1} ms  {ratio:5.1} times native (target {target})  {each:5.1} ns a warp instruction",
            1e3 * seconds
        );
        met &= ratio <= target;
    }
    if "scaling".contains(&filter) {
        for threads in [1 << 16, 1 << 20, 1 << 24] {
            let (launch, _) = launch("stream", threads);
            let (seconds, _) = best(|| run(&module, &launch, &Options::default()));
            println!(
                "scaling       {threads:8} threads  {:5.1} ns a thread",
                1e9 * seconds / f64::from(threads)
            );
        }
    }
    if "campaign".contains(&filter) {
        met &= campaign(&clang)?;
    }
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A batch of generated kernels in one module: parsed once, and each run once.
fn campaign(clang: &Compiler) -> Fallible<bool> {
    const BATCH: u64 = 32;
    let mut source = String::new();
    let mut launches = Vec::new();
    for seed in 0..BATCH {
        let case = warpsmith_generator::from_seed(seed, &Profile::plain_cuda()).subject.case;
        case.program.print_prefixed(&format!("k{seed}_"), &mut source);
        launches.push(case.launch);
    }
    let ptx = compile(clang, &source)?;
    let (parsing, module) = best(|| Module::parse(&ptx));
    let module = module?;
    for (launch, kernel) in launches.iter_mut().zip(module.kernels()) {
        launch.kernel = Some(kernel.name.into());
    }
    let (running, runs) = best(|| {
        launches
            .iter()
            .map(|launch| run(&module, launch, &Options::default()))
            .collect::<Result<Vec<_>, _>>()
    });
    let runs = runs?;
    assert!(runs.iter().all(|run| matches!(run.outcome, Outcome::Finished(_))));

    let steps: u64 = runs.iter().map(|run| run.statistics.warp_instructions).sum();
    let (speed, each) = (ptx.len() as f64 / parsing / 1e6, 1e3 / BATCH as f64);
    println!("parsing       {speed:5.0} MB/s (target 50)");
    println!(
        "campaign      {:.2} ms to parse and {:.2} ms to run a kernel of {} KB and {} warp instructions",
        parsing * each,
        running * each,
        ptx.len() as u64 / BATCH / 1000,
        steps / BATCH,
    );
    Ok(speed >= 50.0)
}

fn compile(compiler: &Compiler, source: &str) -> Fallible<String> {
    match compiler.compile(source, &Default::default())? {
        Compiled::Ptx(ptx) => Ok(ptx),
        failure => Err(format!("{failure:?}").into()),
    }
}

fn launch(name: &str, threads: u32) -> (Launch, Vec<u8>) {
    let input = Element::U32
        .bytes((1..=u64::from(threads)).map(|i| (i * i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32));
    let buffer = |data| Arg::Buffer(Buffer { element: Element::U32, data, expect: Vec::new() });
    let args = vec![
        buffer(input.clone()),
        buffer(vec![0; input.len()]),
        Arg::Scalar { element: Element::U32, bits: threads.into() },
    ];
    (
        Launch {
            kernel: Some(format!("{name}_kernel")),
            grid: [threads / 256, 1, 1],
            block: [256, 1, 1],
            shared: 0,
            args,
        },
        input,
    )
}

/// The least CPU time, in seconds, of at least five tries and half a second.
fn best<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (begun, mut least) = (thread_cpu_time(), f64::MAX);
    for tries in 1.. {
        let start = thread_cpu_time();
        let result = black_box(work());
        least = least.min((thread_cpu_time() - start).as_secs_f64());
        if tries >= 5 && (start - begun).as_secs_f64() > 0.5 {
            return (least, result);
        }
    }
    unreachable!("time passes")
}
