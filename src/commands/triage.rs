//! `warpsmith triage`: is it the kernel or the compiler?

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Serialize;
use warpsmith_campaign::reduction::Summary;
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{Toolchains, cpu_time};
use warpsmith_triage::{Report, Request, Triage, Verdict};

use crate::compilers::{CompilerArgs, GpuArgs};
use crate::input::{launch_path, read_launch, read_text};
use crate::output::print_text;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// A .cu, .ll or .ptx file, or a lit test. It is never changed.
    file: PathBuf,

    /// How to start the kernel. [default: launch.yaml beside the file, or else its main(), or else
    /// a guess]
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,

    #[command(flatten)]
    compilers: CompilerArgs,

    #[command(flatten)]
    gpu: GpuArgs,

    /// If a compiler is at fault, shrink the file and write the files of a finding.
    #[arg(long)]
    reduce: bool,

    /// A folder of headers. The compilers may read all that is in it.
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,

    /// A macro, as NAME or NAME=VALUE.
    #[arg(short = 'D', value_name = "MACRO")]
    macros: Vec<String>,

    /// The language standard. It may also be written -std=c++20. [default: c++17]
    #[arg(long = "std", short = 's', value_name = "STANDARD")]
    standard: Option<String>,

    /// The folder for a guessed launch, and for what --reduce writes.
    #[arg(long, value_name = "DIR", default_value = "warpsmith-triage")]
    out: PathBuf,

    /// How long main() or the RUN lines may take. The simulator gets about as long for each build.
    #[arg(long, value_name = "TIME", default_value = "20s")]
    timeout: humantime::Duration,

    /// Trust the file: let it, and the compilers that read it, do all that you may do.
    #[arg(long)]
    unconfined: bool,

    /// Print one JSON object.
    #[arg(long)]
    json: bool,

    /// Arguments for the program's main().
    #[arg(last = true)]
    arguments: Vec<String>,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    report: &'a Report,
    guessed_launch: Option<PathBuf>,
    reduction: Option<Reduction<'a>>,
    cpu_seconds: CpuSeconds,
}

#[derive(Serialize)]
struct Reduction<'a> {
    tokens_before: usize,
    tokens_after: usize,
    compiler_calls: u64,
    blame: Option<String>,
    dir: &'a Path,
}

#[derive(Serialize)]
struct CpuSeconds {
    /// Of every other program, the file's own included.
    compilers: f64,
    total: f64,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let triage = Triage::new(request(&args)?, Toolchains::from_environment())?;
    let mut report = triage.examine()?;
    let saved = report.guess.as_ref().map(|launch| save_guess(launch, &args.file, &args.out));
    report.notes.extend(saved.as_ref().map(|saved| match saved {
        Ok(path) => {
            format!("the launch is a guess. Edit {0}, and pass --launch {0}", path.display())
        }
        Err(error) => format!("the launch is a guess, and could not be saved: {error}"),
    }));
    let reduction = args.reduce.then(|| reduce(&triage, &mut report, &args)).flatten();
    if args.json {
        let cpu = cpu_time();
        let cpu_seconds = CpuSeconds {
            compilers: cpu.children.as_secs_f64(),
            total: (cpu.own + cpu.children).as_secs_f64(),
        };
        let json = Json {
            report: &report,
            guessed_launch: saved.and_then(Result::ok),
            reduction,
            cpu_seconds,
        };
        print_text(&(serde_json::to_string_pretty(&json)? + "\n"))?;
    } else {
        let is_coloured = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        print_text(&triage.render(&report, is_coloured))?;
    }
    Ok(match report.verdict {
        Verdict::Ok => Status::Ok,
        Verdict::CompilerBug => Status::CompilerAtFault,
        Verdict::UndefinedBehaviour => Status::ProgramAtFault,
        Verdict::Inconclusive => Status::Inconclusive,
    })
}

/// The verdict stands whatever becomes of the reduction, so that only adds a note.
fn reduce<'a>(triage: &Triage, report: &mut Report, args: &'a Args) -> Option<Reduction<'a>> {
    let launch = launch_path(&args.file, args.launch.as_deref());
    let summary = match triage.reduce(report, &args.out, &[&args.file, &launch]) {
        Some(Ok(summary)) => summary,
        failed => {
            let why = failed.and_then(Result::err).map(|refusal| refusal.to_string());
            let why = why
                .unwrap_or_else(|| "no compiler is convicted of miscompiling the file".to_owned());
            report.notes.push(format!("nothing was reduced: {why}"));
            return None;
        }
    };
    let Summary { tokens_before, tokens_after, calls, finding, .. } = summary;
    let blame = finding.and_then(|finding| finding.blame);
    let culprit =
        blame.as_ref().map(|blame| format!(", and the blame is: {blame}")).unwrap_or_default();
    report.notes.push(format!(
        "reduced from {tokens_before} to {tokens_after} tokens{culprit}. The case, its lit tests and the issue's text are in {}",
        args.out.display()
    ));
    let blame = blame.map(|blame| blame.component().to_owned());
    Some(Reduction { tokens_before, tokens_after, compiler_calls: calls, blame, dir: &args.out })
}

fn request(args: &Args) -> anyhow::Result<Request> {
    let text = read_text(&args.file)?;
    let has_launch = args.launch.is_some() || launch_path(&args.file, None).exists();
    let mut flags: Vec<_> =
        args.macros.iter().map(|definition| format!("-D{definition}")).collect();
    for folder in &args.include_folders {
        let real =
            folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
        flags.push(format!("-I{}", real.display()));
    }
    // To the parser, `-std=c++20` is `-s` with the value `td=c++20`.
    flags.extend(args.standard.iter().map(|it| format!("-std={}", it.trim_start_matches("td="))));
    Ok(Request {
        path: args.file.clone(),
        text,
        launch: has_launch.then(|| read_launch(&args.file, args.launch.as_deref())).transpose()?,
        specs: args.compilers.specs.clone(),
        arch: args.compilers.arch.clone().unwrap_or_default(),
        flags,
        arguments: args.arguments.clone(),
        timeout: args.timeout.into(),
        is_unconfined: args.unconfined,
        uses_gpu: args.gpu.gpu,
    })
}

/// An earlier guess may have been edited, so it is never replaced.
fn save_guess(launch: &Launch, file: &Path, folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let (stem, text) = (file.file_stem().unwrap_or_default().display(), launch.to_yaml());
    let mut path = folder.join(format!("{stem}.launch.yaml"));
    for number in 2.. {
        match fs::File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created?.write_all(text.as_bytes()).map(|()| path),
        }
        if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            break;
        }
        path = folder.join(format!("{stem}.{number}.launch.yaml"));
    }
    Ok(path)
}
