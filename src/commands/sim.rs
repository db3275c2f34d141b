//! `warpsmith sim`: runs one PTX kernel in the simulator.

mod gpu;
mod json;
mod text;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use warpsmith_kernel::launch::{Difference, Launch};
use warpsmith_simulator::{Module, Options, Outcome, ParseErrorKind, Run, Thread};
use warpsmith_toolchains::{Gpu, Toolchains};

use crate::compilers::GpuArgs;
use crate::status::Status;
use crate::{input, output};

#[derive(clap::Args)]
pub struct Args {
    /// The PTX file, or `-` for standard input.
    file: PathBuf,
    /// The launch file [default: launch.yaml beside the PTX].
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Print each instruction of one thread: its number in the grid, or `X,Y,Z` or
    /// `BLOCK_X,Y,Z:THREAD_X,Y,Z` [default: 0].
    #[arg(long, value_name = "THREAD", num_args = 0..=1, default_missing_value = "0", value_parser = Traced::parse)]
    trace: Option<Traced>,
    /// The most instructions that one thread may execute.
    #[arg(long, value_name = "N", default_value_t = Options::default().steps)]
    steps: u64,
    #[command(flatten)]
    gpu: GpuArgs,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

/// How many differences from `expect` are listed.
const DIFFERENCES_SHOWN: usize = 20;

/// A run with all that is needed to show it.
struct Report<'a> {
    ptx: &'a str,
    launch: &'a Launch,
    run: Run,
    /// The first differences, and the number of all.
    differences: Vec<Difference>,
    misses: usize,
    on_gpu: Option<gpu::OnGpu>,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let ptx = input::read_text(if args.file.as_os_str() == "-" {
        "/dev/stdin".as_ref()
    } else {
        &args.file
    })?;
    let gpu = args.gpu.gpu.then(|| Gpu::open(&Toolchains::from_environment())).transpose()?;
    let module = match Module::parse(&ptx) {
        Ok(module) => module,
        Err(error) => {
            let message = text::parse_error(&args.file, &ptx, &error);
            anyhow::ensure!(error.kind == ParseErrorKind::Unsupported, message);
            output::write(|out| match args.json {
                true => json::write_unread(out, &error),
                false => writeln!(out, "inconclusive: {message}"),
            })?;
            return Ok(Status::Inconclusive);
        }
    };
    let launch = input::read_launch(&args.file, args.launch.as_deref())?;
    let trace = args.trace.map(|traced| traced.thread(&launch));
    let run = warpsmith_simulator::run(
        &module,
        &launch,
        &Options { steps: args.steps, trace, ..Options::default() },
    )
    .with_context(|| {
        let launch = input::launch_path(&args.file, args.launch.as_deref());
        format!("{} does not fit {}", launch.display(), args.file.display())
    })?;

    let mut report = Report::new(&ptx, &launch, run);
    report.on_gpu = gpu.map(|gpu| gpu::OnGpu::new(&gpu, &module, &report)).transpose()?;
    output::write(|out| match args.json {
        true => json::write(out, &report),
        false => text::write(out, &report),
    })?;
    Ok(report.on_gpu.as_ref().map_or(report.status(), |on_gpu| on_gpu.status))
}

impl<'a> Report<'a> {
    fn new(ptx: &'a str, launch: &'a Launch, run: Run) -> Self {
        let (mut differences, mut misses) = (Vec::new(), 0);
        if let Outcome::Finished(buffers) = &run.outcome {
            let mut all = launch.differences(buffers);
            differences.extend(all.by_ref().take(DIFFERENCES_SHOWN));
            misses = differences.len() + all.count();
        }
        Self { ptx, launch, run, differences, misses, on_gpu: None }
    }

    fn status(&self) -> Status {
        match self.run.outcome {
            Outcome::Finished(_) if self.misses == 0 => Status::Ok,
            Outcome::Finished(_) => Status::CompilerAtFault,
            Outcome::Undefined(_) => Status::ProgramAtFault,
            Outcome::Inconclusive(_) => Status::Inconclusive,
        }
    }
}

#[derive(Clone, Copy)]
enum Traced {
    Number(u32),
    At(Thread),
}

impl Traced {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let coordinates = |text: &str| {
            let mut numbers: Vec<u32> =
                text.split(',').map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
            numbers.resize(numbers.len().max(3), 0);
            numbers.try_into().ok()
        };
        let (block, thread) = text.split_once(':').unwrap_or(("0", text));
        let at = coordinates(block)
            .zip(coordinates(thread))
            .map(|(block, thread)| Self::At(Thread { block, thread }));
        text.parse()
            .map(Self::Number)
            .ok()
            .or(at)
            .ok_or("expected a thread such as 5, 1,2,0 or 3:1,2")
    }

    fn thread(self, launch: &Launch) -> Thread {
        let mut rest = match self {
            Self::At(thread) => return thread,
            Self::Number(number) => number,
        };
        let mut split = |size: u32| {
            let coordinate = rest % size.max(1);
            rest /= size.max(1);
            coordinate
        };
        let thread = launch.block.map(&mut split);
        Thread { block: [split(launch.grid[0]), split(launch.grid[1]), rest], thread }
    }
}
