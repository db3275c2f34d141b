//! `warpsmith calibrate`: the simulator against a GPU, one instruction form at a time.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use indicatif::ProgressBar;
use serde::Serialize;
use warpsmith_calibration::{Calibration, Example, Form, Sample, calibrate, forms, replay};
use warpsmith_corpus::write_atomically;
use warpsmith_toolchains::{Gpu, Toolchains, cancel_all};

use crate::input::read_text;
use crate::output::{self, count};
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// Run only the forms whose opcodes start with these parts, as in `cvt.rn` or `shfl`.
    #[arg(value_name = "OPCODE")]
    opcodes: Vec<String>,

    /// Save a sample of the GPU's answers.
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    /// Compare the simulator with a saved sample, which needs no GPU.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "opcodes"])]
    replay: Option<PathBuf>,

    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    ctrlc::set_handler(cancel_all)?;
    let report = match &args.replay {
        Some(path) => {
            let sample: Sample =
                read_text(path)?.parse().with_context(|| path.display().to_string())?;
            Report::new(&replay(&sample), &sample, 0)
        }
        None => on_gpu(&args)?,
    };
    output::print(&report, args.json)?;
    Ok(match report {
        Report { differences, .. } if !differences.is_empty() => Status::CompilerAtFault,
        Report { not_run, forms, .. } if !not_run.is_empty() || forms == 0 => Status::Inconclusive,
        _ => Status::Ok,
    })
}

fn on_gpu(args: &Args) -> anyhow::Result<Report> {
    for opcode in &args.opcodes {
        ensure!(forms().iter().any(|it| it.starts_with(opcode)), "no form starts with `{opcode}`");
    }
    // A mistake here would else show only when the work is done.
    if let Some(path) = &args.record {
        let is_in_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
        ensure!(is_in_folder && !path.is_dir(), "cannot write a file at {}", path.display());
    }
    let gpu = Gpu::open(&Toolchains::from_environment())?;
    let is_wanted = |form: &&Form| {
        args.opcodes.is_empty() || args.opcodes.iter().any(|opcode| form.starts_with(opcode))
    };
    let (available, too_new): (Vec<&Form>, Vec<&Form>) =
        forms().iter().filter(is_wanted).partition(|form| form.since <= gpu.arch.number());
    eprintln!("running {} on {gpu}", count(available.len() as u64, "form"));
    let bar = ProgressBar::new(available.len() as u64);
    let (calibration, sample) = calibrate(&gpu, &available, |done| bar.inc(done as u64))?;
    bar.finish_and_clear();
    if let Some(path) = args.record.as_ref().filter(|_| calibration.tally.cases() > 0) {
        write_atomically(path, sample.to_string().as_bytes())?;
    }
    Ok(Report::new(&calibration, &sample, too_new.len()))
}

#[derive(Serialize)]
struct Report {
    hardware: String,
    forms: usize,
    /// The forms that only later GPUs have.
    too_new: usize,
    cases: u64,
    same: u64,
    other_nan: u64,
    close: u64,
    open: u64,
    different: u64,
    differences: Vec<Differing>,
    not_run: Vec<NotRun>,
}

#[derive(Serialize)]
struct Differing {
    form: &'static str,
    level: Option<String>,
    different: u64,
    cases: u64,
    examples: Vec<Case>,
}

#[derive(Serialize)]
struct Case {
    operands: Vec<String>,
    simulator: Vec<String>,
    gpu: Vec<String>,
}

#[derive(Serialize)]
struct NotRun {
    form: &'static str,
    reason: String,
}

impl Report {
    fn new(calibration: &Calibration, sample: &Sample, too_new: usize) -> Self {
        let Calibration { forms, tally, differences, problems } = calibration;
        let hex = |values: &[u64]| values.iter().map(|value| format!("{value:#x}")).collect();
        let case = |Example { operands, simulator, gpu }: &Example| Case {
            operands: hex(operands),
            simulator: hex(simulator),
            gpu: hex(gpu),
        };
        let differences = differences.iter().map(|difference| Differing {
            form: &difference.form.name,
            level: difference.level.map(|level| level.to_string()),
            different: difference.tally.different,
            cases: difference.tally.cases(),
            examples: difference.examples.iter().map(case).collect(),
        });
        let not_run = problems
            .iter()
            .map(|(form, reason)| NotRun { form: &form.name, reason: reason.clone() });
        Self {
            hardware: sample.hardware.clone(),
            forms: *forms,
            too_new,
            cases: tally.cases(),
            same: tally.same,
            other_nan: tally.other_nan,
            close: tally.close,
            open: tally.open,
            different: tally.different,
            differences: differences.collect(),
            not_run: not_run.collect(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Differing { form, level, different, cases, examples } in &self.differences {
            let level = level.as_ref().map(|level| format!(" at {level}")).unwrap_or_default();
            writeln!(f, "{form}{level}: {different} of {cases} differ")?;
            for Case { operands, simulator, gpu } in examples {
                let [operands, simulator, gpu] = [operands, simulator, gpu].map(|it| it.join(", "));
                writeln!(f, "  {operands}: the simulator gives {simulator}, and the GPU {gpu}")?;
            }
        }
        for alike in self.not_run.chunk_by(|a, b| a.reason == b.reason) {
            let more = if alike.len() > 1 {
                format!(" and {} more", alike.len() - 1)
            } else {
                String::new()
            };
            writeln!(f, "{}{more} did not run: {}", alike[0].form, alike[0].reason)?;
        }
        let (forms, cases) = (count(self.forms as u64, "form"), count(self.cases, "case"));
        writeln!(f, "{forms} and {cases} on {}", self.hardware)?;
        for (number, what) in [
            (self.same, "the same, bit for bit"),
            (self.other_nan, "both NaN, with other bits"),
            (self.close, "approximate, and close enough"),
            (self.open, "not the same, and left open by the ISA"),
            (self.different, "different"),
        ] {
            writeln!(f, "  {number:>11}  {what}")?;
        }
        match self.too_new {
            0 => Ok(()),
            too_new => {
                writeln!(f, "Left out for want of a later GPU: {}", count(too_new as u64, "form"))
            }
        }
    }
}
