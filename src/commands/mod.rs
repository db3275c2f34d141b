//! One thin file per subcommand.

mod calibrate;
mod compile;
mod completions;
mod doctor;
mod fuzz;
mod generate;
mod gpu_worker;
mod merge;
mod nvrtc_worker;
mod publish;
mod recheck;
mod reduce;
mod report;
mod sim;
mod triage;

use crate::status::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a campaign: generate kernels, compile them, and save each bug that shows.
    #[command(after_help = examples(&["fuzz --time 10m", r#"fuzz --compiler "clang-22 -O2" --compiler nvcc --kernels 5000"#, "fuzz --config nightly.yaml"]))]
    Fuzz(fuzz::Args),
    /// Say whether a file's own code or a compiler is at fault, and show the evidence.
    #[command(after_help = examples(&["triage program.cu", r#"triage kernel.cu --launch launch.yaml --compiler "clang-21 -O2" --reduce"#]))]
    Triage(triage::Args),
    /// Shrink a failing file to a few lines, and write the files of a finding.
    #[command(after_help = examples(&[r#"reduce kernel.cu --compiler "clang-21 -O2" --out small"#, "reduce crash.ll --test ./crashes.sh --out small"]))]
    Reduce(reduce::Args),
    /// Run each finding on today's compilers, and mark it still failing, fixed or back again.
    #[command(after_help = examples(&[r#"recheck warpsmith-out --compiler "clang-23 -O2""#]))]
    Recheck(recheck::Args),
    /// Add the findings of several campaigns' folders to one.
    #[command(after_help = examples(&["merge shard-0 shard-1 --out night"]))]
    Merge(merge::Args),
    /// Write generated kernels, each with its launch and right results.
    #[command(after_help = examples(&["gen --seed 7 --count 3 --out kernels"]))]
    Gen(generate::Args),
    /// Compile one file to PTX.
    #[command(after_help = examples(&["compile kernel.cu --compiler nvcc -o kernel.ptx"]))]
    Compile(compile::Args),
    /// Write a campaign's report: HTML, JUnit XML and a Markdown summary.
    #[command(after_help = examples(&["report warpsmith-out"]))]
    Report(report::Args),
    /// File, close and reopen issues on GitHub or Gitea, with the token in GITHUB_TOKEN.
    #[command(after_help = examples(&["publish warpsmith-out --repo OWNER/NAME --dry-run"]))]
    Publish(publish::Args),
    /// List the compilers and tools that were found, and how to get the rest.
    Doctor(doctor::Args),
    /// Run a PTX kernel in the simulator, with all checks on.
    #[command(after_help = examples(&["sim kernel.ptx --launch launch.yaml", "sim kernel.ptx --trace 0"]))]
    Sim(sim::Args),
    /// Run every instruction form on a GPU and in the simulator, and list the differences.
    #[command(after_help = examples(&["calibrate --record gpu.txt"]))]
    Calibrate(calibrate::Args),
    /// Print a script that makes a shell complete subcommands and options.
    #[command(after_help = examples(&["completions bash > ~/.local/share/bash-completion/completions/warpsmith"]))]
    Completions(completions::Args),
    #[command(hide = true, name = warpsmith_toolchains::GPU_WORKER_SUBCOMMAND)]
    GpuWorker,
    #[command(hide = true, name = warpsmith_toolchains::NVRTC_WORKER_SUBCOMMAND)]
    NvrtcWorker(nvrtc_worker::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Fuzz(args) => fuzz::run(args),
            Self::Triage(args) => triage::run(args),
            Self::Reduce(args) => reduce::run(args),
            Self::Recheck(args) => recheck::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Gen(args) => generate::run(args),
            Self::Compile(args) => compile::run(args),
            Self::Report(args) => report::run(args),
            Self::Publish(args) => publish::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Sim(args) => sim::run(args),
            Self::Calibrate(args) => calibrate::run(args),
            Self::Completions(args) => completions::run(args),
            Self::GpuWorker => gpu_worker::run(),
            Self::NvrtcWorker(args) => nvrtc_worker::run(args),
        }
    }
}

fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".to_owned(), |text, line| format!("{text}\n  warpsmith {line}"))
}
