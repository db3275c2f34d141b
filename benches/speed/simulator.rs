//! The simulator against scalar native code, its parser, and its cost in a campaign.

use std::hint::black_box;

use anyhow::{Context, Result, bail, ensure};
use warpsmith_generator::Profile;
use warpsmith_kernel::launch::{Arg, Buffer, Element, Launch};
use warpsmith_simulator::{Module, Options, Outcome, run};
use warpsmith_toolchains::{Compiled, Compiler, Scratch, Toolchains, thread_cpu_time};

use crate::figures::Figures;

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

pub fn measure(figures: &mut Figures, seed: u64) -> Result<()> {
    let toolchains = Toolchains::from_environment();
    let clang = toolchains.compiler("clang-22 -O2")?;
    let module = Module::parse(&compile(&clang, SOURCE)?)?;
    let host = toolchains.host_compiler().context("there is no g++")?;
    let native = host.build(SOURCE, &["-O2", "-fno-tree-vectorize"])?;
    for (name, threads, target) in KERNELS {
        let (launch, input) = launch(name, threads);
        let scratch = Scratch::new()?;
        scratch.write("in", input)?;
        let finished = native.job().args([name, &threads.to_string()]).stdin("in").run(&scratch)?;
        let (seconds, simulated) = best(|| run(&module, &launch, &Options::default()));
        let outcome = simulated?.outcome;
        ensure!(
            matches!(outcome, Outcome::Finished(buffers) if buffers[1] == finished.stdout),
            "{name} differs"
        );
        figures.at_most(
            &format!("{name}: times native"),
            seconds / finished.stderr.parse::<f64>()?,
            target,
        );
    }
    generated(figures, &clang, seed)
}

/// A batch of generated kernels in one module: parsed once, and each run once.
fn generated(figures: &mut Figures, clang: &Compiler, first_seed: u64) -> Result<()> {
    const BATCH: u64 = 32;
    let mut source = String::new();
    let mut launches = Vec::new();
    for seed in first_seed..first_seed + BATCH {
        let case = warpsmith_generator::from_seed(seed, &Profile::plain_cuda()).subject.case;
        case.program.print_prefixed(&format!("k{seed}_"), &mut source);
        launches.push(Launch { kernel: Some(format!("k{seed}_k")), ..case.launch });
    }
    let ptx = compile(clang, &source)?;
    let (parsing, module) = best(|| Module::parse(&ptx));
    let module = module?;
    let (running, runs) = best(|| {
        launches
            .iter()
            .map(|launch| run(&module, launch, &Options::default()))
            .collect::<Result<Vec<_>, _>>()
    });
    runs?;
    figures.at_least("parsing, MB a second", ptx.len() as f64 / parsing / 1e6, 50.0);
    figures.note("a generated kernel: ms to parse", 1e3 * parsing / BATCH as f64);
    figures.note("  and to run on 256 threads", 1e3 * running / BATCH as f64);
    Ok(())
}

fn compile(compiler: &Compiler, source: &str) -> Result<String> {
    match compiler.compile(source, &Default::default())? {
        Compiled::Ptx(ptx) => Ok(ptx),
        failure => bail!("{failure:?}"),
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
