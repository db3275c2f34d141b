//! `warpsmith reduce`: one failing file to the few lines that matter.

use std::fmt;
use std::num::NonZeroUsize;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Serialize;
use warpsmith_campaign::Config;
use warpsmith_campaign::reduction::{Folder, Input, Refusal, Script, Summary, reduce_file};
use warpsmith_corpus::Kind;
use warpsmith_toolchains::{cancel_all, cpu_time, is_cancelled};

use crate::compilers::{CompilerArgs, GpuArgs};
use crate::input::{launch_path, read_launch, read_text};
use crate::output::{self, count};
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// A .cu, .ll or .ptx file; with --test, any text. It is never changed.
    file: PathBuf,

    /// How to start the kernel. [default: launch.yaml beside the file, if there is one]
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,

    #[command(flatten)]
    compilers: CompilerArgs,

    #[command(flatten)]
    gpu: GpuArgs,

    /// An interestingness test as for C-Reduce, which exits with 0 while the file still fails.
    #[arg(long, value_name = "SCRIPT", conflicts_with = "gpu")]
    test: Option<PathBuf>,

    /// How long one run of the script may take.
    #[arg(long, value_name = "TIME", default_value = "5m", requires = "test")]
    timeout: humantime::Duration,

    /// How many tests to run at once. The result does not depend on it. [default: the number of
    /// cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// The folder for the result. It holds the best case so far at every moment.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    ctrlc::set_handler(cancel_all)?;
    let launch = launch_path(&args.file, args.launch.as_deref());
    let has_launch = args.launch.is_some() || launch.exists();
    let input = Input {
        source: read_text(&args.file)?,
        name: args.file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        launch: has_launch.then(|| read_launch(&args.file, Some(&launch))).transpose()?,
        jobs: args.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from),
    };
    let mut folder = Folder::claim(&args.out, &input, &[&args.file, &launch])?;
    let outcome = match &args.test {
        Some(script) => {
            Script::new(executable(script)?, args.timeout.into()).reduce(&input, &mut folder)
        }
        None => {
            let config = Config::default();
            let (lab, targets) = args.compilers.resolve_in(args.gpu.lab(&config)?, &config)?;
            reduce_file(&lab, &targets, &input, &mut folder)
        }
    };
    let (status, message) = match outcome {
        Ok(summary) => {
            output::print(&Report::new(&summary, &args), args.json)?;
            return Ok(Status::Ok);
        }
        Err(_) if is_cancelled() && folder.has_case() => (
            Status::Inconclusive,
            format!("interrupted; the best so far is in {}", args.out.display()),
        ),
        Err(_) if is_cancelled() => (Status::Inconclusive, "interrupted".to_owned()),
        Err(refusal @ Refusal::Undefined { .. }) => (Status::ProgramAtFault, refusal.to_string()),
        Err(refusal @ (Refusal::Inconclusive(_) | Refusal::Flaky)) => {
            (Status::Inconclusive, refusal.to_string())
        }
        Err(refusal) => return Err(refusal.into()),
    };
    eprintln!("{}: {message}", args.file.display());
    Ok(status)
}

fn executable(script: &Path) -> anyhow::Result<PathBuf> {
    let name = script.display();
    let metadata = script.metadata().with_context(|| format!("cannot read {name}"))?;
    ensure!(
        metadata.is_file() && metadata.permissions().mode() & 0o111 != 0,
        "{name} is not executable; try `chmod +x`"
    );
    Ok(std::path::absolute(script)?)
}

#[derive(Serialize)]
struct Report<'a> {
    tokens_before: usize,
    tokens_after: usize,
    compiler_calls: u64,
    blame: Option<&'a str>,
    kind: Option<Kind>,
    compiler: Option<&'a str>,
    cpu_seconds: f64,
    dir: &'a Path,
    #[serde(skip)]
    summary: &'a Summary,
    #[serde(skip)]
    has_script: bool,
}

impl<'a> Report<'a> {
    fn new(summary: &'a Summary, args: &'a Args) -> Self {
        let (finding, cpu) = (summary.finding.as_ref(), cpu_time());
        Self {
            tokens_before: summary.tokens_before,
            tokens_after: summary.tokens_after,
            compiler_calls: summary.calls,
            blame: finding.and_then(|finding| Some(finding.blame.as_ref()?.component())),
            kind: finding.map(|finding| finding.kind),
            compiler: finding.map(|finding| finding.compiler.spec.as_str()),
            cpu_seconds: (cpu.own + cpu.children).as_secs_f64(),
            dir: &args.out,
            summary,
            has_script: args.test.is_some(),
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        /// A longer result is better read from its file.
        const MAX_SHOWN_LINES: usize = 60;
        let Summary { source, finding, .. } = self.summary;
        if source.lines().count() <= MAX_SHOWN_LINES {
            writeln!(f, "{}\n", source.trim_end())?;
        }
        if let Some(finding) = finding {
            let blame = finding.blame.as_ref().map(|blame| format!(" ({blame})"));
            let (kind, spec, symptom) =
                (finding.kind, &finding.compiler.spec, &finding.symptom.summary);
            writeln!(f, "{kind} with {spec}{}: {symptom}", blame.unwrap_or_default())?;
        }
        writeln!(
            f,
            "{} to {} in {} and {:.1} CPU seconds; the result is in {}",
            self.tokens_before,
            count(self.tokens_after as u64, "token"),
            count(self.compiler_calls, if self.has_script { "test" } else { "compile" }),
            self.cpu_seconds,
            self.dir.display()
        )
    }
}
