//! `warpsmith recheck`: which findings still fail today.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use warpsmith_campaign::{Config, Rechecked, recheck};
use warpsmith_corpus::{Corpus, Outcome, State};
use warpsmith_toolchains::{Arch, cancel_all};

use crate::compilers::GpuArgs;
use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// A campaign's folder.
    dir: PathBuf,

    /// A compiler to check the findings of its family on. May be repeated.
    /// [default: those that each finding was hit with]
    #[arg(long = "compiler", value_name = "SPEC")]
    specs: Vec<String>,

    /// The GPU architecture to compile for. [default: that of each finding]
    #[arg(long)]
    arch: Option<Arch>,

    #[command(flatten)]
    gpu: GpuArgs,

    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    ctrlc::set_handler(cancel_all)?;
    let corpus = Corpus::open(&args.dir)?;
    let results =
        recheck(&args.gpu.lab(&Config::default())?, &corpus, &args.specs, args.arch.as_ref())?;
    output::print(&Report { findings: results.iter().map(Line::new).collect() }, args.json)?;
    let counted =
        || results.iter().filter(|each| !matches!(each.before, State::Flaky | State::Ignored));
    Ok(if counted().any(|each| each.outcome == Outcome::Fails) {
        Status::CompilerAtFault
    } else if counted().any(|each| each.outcome == Outcome::CouldNotRun) {
        Status::Inconclusive
    } else {
        Status::Ok
    })
}

#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    outcome: Outcome,
    state: State,
    state_before: State,
    problem: Option<&'a str>,
    planted: &'a [String],
}

impl<'a> Line<'a> {
    fn new(Rechecked { stored, before, outcome, problem }: &'a Rechecked) -> Self {
        let (finding, problem) = (&stored.finding, problem.as_deref());
        Self {
            id: &finding.id,
            outcome: *outcome,
            state: finding.state,
            state_before: *before,
            problem,
            planted: &finding.planted,
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Line { id, outcome, state, state_before, problem, planted } in &self.findings {
            write!(f, "{id}{}: ", if planted.is_empty() { "" } else { " [planted fault]" })?;
            match (outcome, state_before) {
                (Outcome::CouldNotRun, _) => writeln!(
                    f,
                    "could not run, so it stays {state}: {}",
                    problem.unwrap_or_default()
                ),
                (_, State::Flaky | State::Ignored) => writeln!(f, "{outcome}, and stays {state}"),
                (Outcome::Fails, State::Fixed) => writeln!(f, "back again"),
                (Outcome::Fails, _) => writeln!(f, "still failing"),
                (Outcome::Passes, State::Fixed) => writeln!(f, "still fixed"),
                (Outcome::Passes, _) => writeln!(f, "fixed"),
            }?;
        }
        writeln!(f, "{} rechecked", output::count(self.findings.len() as u64, "finding"))
    }
}
