//! `warpsmith fuzz`: a campaign.

mod report;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use warpsmith_campaign::{Config, Plan, Shard, Summary, hunt};
use warpsmith_corpus::Corpus;
use warpsmith_reports::{Token, publish};
use warpsmith_toolchains::{cancel_all, is_cancelled};

use crate::compilers::{CompilerArgs, GpuArgs};
use crate::input::{read_bytes, read_text};
use crate::output;
use crate::progress::Progress;
use crate::status::Status;
use report::Report;

const MAX_REPLAY_BYTES: u64 = 1 << 20;
const DEFAULT_TIME: Duration = Duration::from_secs(600);

static IS_PUBLISHING: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Args {
    /// A campaign's config file. The options here override it.
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    compilers: CompilerArgs,

    #[command(flatten)]
    gpu: GpuArgs,

    /// Stop after this long, as in 90s, 10m or 8h. [default: 10m, unless --kernels is given]
    #[arg(long)]
    time: Option<humantime::Duration>,

    /// Stop after this many seeds, counted over all shards.
    #[arg(long, value_name = "N")]
    kernels: Option<u64>,

    /// The first seed. [default: one that no earlier run has used]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// How many kernels to work on at once. [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Take only the seeds that leave I when divided by N.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Save the first hits of each kind as they are.
    #[arg(long)]
    no_reduce: bool,

    /// Reduce every hit, even of a bug that is known.
    #[arg(long, conflicts_with = "no_reduce")]
    reduce_all: bool,

    /// Keep writing the constructs that known bugs need.
    #[arg(long)]
    no_steering: bool,

    /// Test these inputs of the `generator` fuzz target, in place of seeds.
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["config", "seed", "kernels", "shard"])]
    replay: Vec<PathBuf>,

    /// The folder of findings, which may hold those of earlier runs. [default: warpsmith-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Also print the constructs that were generated, and the PTX opcodes that ran.
    #[arg(long)]
    coverage: bool,

    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    ctrlc::set_handler(interrupt)?;
    let config = match &args.config {
        Some(path) => read_config(path)?,
        None if !args.replay.is_empty() => Config::for_replay(args.replay.len()),
        None => Config::default(),
    };
    // Shards that run at once would each find the tracker empty, and each file the same bug.
    let tracker = config.tracker.as_ref().filter(|_| args.shard.is_none());
    let token = tracker.map(|_| Token::from_environment()).transpose()?;
    let (lab, targets) = args.compilers.resolve_in(args.gpu.lab(&config)?, &config)?;
    let time = args.time.or(config.time.as_ref().map(|time| time.0));
    let kernels = args.kernels.or(config.kernels.map(|kernels| kernels.0));
    let cores = std::thread::available_parallelism().ok();
    let plan = Plan {
        targets,
        varies_levels: config.levels.is_empty(),
        varies_archs: config.archs.is_empty() && args.compilers.arch.is_none(),
        time: time.map(Duration::from).or(kernels.is_none().then_some(DEFAULT_TIME)),
        kernels,
        seed: args.seed.or(config.seed.map(|seed| seed.0)),
        shard: args.shard,
        replay: args
            .replay
            .iter()
            .map(|path| read_bytes(path, MAX_REPLAY_BYTES))
            .collect::<Result<_, _>>()?,
        jobs: args.jobs.or(config.jobs.map(|jobs| jobs.0)).or(cores).map_or(1, usize::from),
        reduces: args.reduce_all || (!args.no_reduce && config.reduce != Some(false)),
        reduces_all: args.reduce_all,
        steers: !args.no_steering && config.steering != Some(false),
        disabled: config.generator.disable.iter().map(|construct| construct.0.0).collect(),
        ignore: args.config.is_some().then(|| config.ignore.clone()),
    };
    let out = args.out.as_deref().or(config.out.as_deref()).unwrap_or(Path::new("warpsmith-out"));
    let corpus = Corpus::create(out)?;
    let summary = hunt(&lab, &plan, &corpus, &Progress::new())?;
    output::print(&Report::new(&summary, args.coverage), args.json)?;
    ensure!(!summary.is_all_broken, "no compiler works");
    if let Some(tracker) = tracker.filter(|_| !is_cancelled()) {
        IS_PUBLISHING.store(true, Ordering::SeqCst);
        let published = publish(&corpus.snapshot()?, tracker, token.as_ref(), false)?;
        eprintln!("{published}");
        ensure!(
            published.is_complete(),
            "not all findings were published; `warpsmith publish` tries again"
        );
    }
    Ok(match summary {
        Summary { new, .. } if !new.is_empty() => Status::CompilerAtFault,
        Summary { is_named_broken: true, .. } => Status::Inconclusive,
        _ => Status::Ok,
    })
}

/// Publishing may be waiting out a rate limit. It can stop anywhere, and be run again.
fn interrupt() {
    if IS_PUBLISHING.load(Ordering::SeqCst) {
        std::process::exit(Status::Inconclusive as i32);
    }
    cancel_all();
}

fn read_config(path: &Path) -> anyhow::Result<Config> {
    Config::from_yaml(&read_text(path)?).with_context(|| path.display().to_string())
}
