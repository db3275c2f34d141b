//! One thin file per subcommand.

mod calibrate;
mod compile;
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
    Fuzz(fuzz::Args),
    /// Say whether a file's own code or a compiler is at fault, and show the evidence.
    Triage(triage::Args),
    /// Shrink a failing file to a few lines, and write the files of a finding.
    Reduce(reduce::Args),
    /// Run each finding on today's compilers, and mark it still failing, fixed or back again.
    Recheck(recheck::Args),
    /// Add the findings of several campaigns' folders to one.
    Merge(merge::Args),
    /// Write generated kernels, each with its launch and right results.
    Gen(generate::Args),
    /// Compile one file to PTX.
    Compile(compile::Args),
    /// Write a campaign's report: HTML, JUnit XML and a Markdown summary.
    Report(report::Args),
    /// File, close and reopen issues on GitHub or Gitea, with the token in GITHUB_TOKEN.
    Publish(publish::Args),
    /// List the compilers and tools that were found, and how to get the rest.
    Doctor(doctor::Args),
    /// Run a PTX kernel in the simulator, with all checks on.
    Sim(sim::Args),
    /// Run every instruction form on a GPU and in the simulator, and list the differences.
    Calibrate(calibrate::Args),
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
            Self::GpuWorker => gpu_worker::run(),
            Self::NvrtcWorker(args) => nvrtc_worker::run(args),
        }
    }
}
