//! Says whether a file's own code or a compiler is at fault, and shows the evidence.
//!
//! ```text
//! file → launch, main() or a guess → is the source defined? → each compiler's PTX → who is wrong?
//! ```
//!
//! The source is checked first, by the reference or by an instrumented build. A compiler is accused
//! only when something other than a majority says what is right, and whatever falls short of that
//! is [`Verdict::Inconclusive`]. The file is a stranger's: every program that reads or runs it is
//! confined.

mod aliasing;
mod cache;
mod check;
mod compare;
mod contender;
mod cuda;
mod diagnosis;
mod extract;
mod gpu;
mod guess;
mod host;
mod ir;
mod lit;
mod llvm;
mod outcome;
mod ptx;
mod recording;
mod reduce;
mod render;
mod report;
mod source;
mod tools;
mod trial;
mod workload;
mod workshop;

use std::path::{Path, PathBuf};
use std::time::Duration;

use warpsmith_campaign::reduction::{Format, Refusal, Summary};
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{Arch, Toolchains};

pub use report::{Mark, Report, Row, Verdict};
use tools::Tools;
use workshop::Workshop;

pub struct Request {
    /// Headers are looked for beside it, and its extension says what the text is.
    pub path: PathBuf,
    pub text: String,
    pub launch: Option<Launch>,
    /// The compilers to judge. With none, the usual ones are looked for.
    pub specs: Vec<String>,
    pub arch: Arch,
    /// `-I`, `-D` and `-std`, each in one word.
    pub flags: Vec<String>,
    /// For the program's `main()`.
    pub arguments: Vec<String>,
    /// For `main()` and for `RUN:` lines. The simulator's budget grows with it.
    pub timeout: Duration,
    /// Whether the file is trusted with all that the user may do.
    pub is_unconfined: bool,
    pub uses_gpu: bool,
}

/// One file, and the tools to examine it with.
pub struct Triage {
    tools: Tools,
}

/// Why there is no verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{spec}` cannot compile {file}:\n{message}")]
    DoesNotCompile { file: String, spec: String, message: String },
    #[error("the launch does not fit {file}: {why}")]
    Launch { file: String, why: String },
    #[error(transparent)]
    Toolchain(#[from] warpsmith_toolchains::Error),
    #[error(transparent)]
    Judge(#[from] warpsmith_judge::Error),
    #[error(transparent)]
    Campaign(#[from] warpsmith_campaign::Error),
}

impl Triage {
    pub fn new(request: Request, toolchains: Toolchains) -> Result<Self, Error> {
        Ok(Self { tools: Tools::new(request, toolchains)? })
    }

    pub fn examine(&self) -> Result<Report, Error> {
        let workshop = Workshop::new(&self.tools, &self.tools.source.compiled);
        let launch = self.tools.request.launch.as_ref();
        let behaviour = |launch: Option<&Launch>| match self.tools.source.format {
            Format::Cuda => cuda::examine(&workshop, launch),
            Format::LlvmIr => llvm::examine(&workshop, launch),
            Format::Ptx => ptx::examine(&workshop, launch),
        };
        let mut report = match lit::Test::of(&self.tools) {
            Some(test) => test.examine(launch, behaviour)?,
            None => behaviour(launch)?,
        };
        report.notes.extend(self.tools.caveat());
        Ok(report)
    }

    /// Shrinks the bug that `report` shows, and writes a finding's files into `out`, where none of
    /// `inputs` may lie. None if the report has no bug that can be shown again.
    pub fn reduce(
        &self,
        report: &Report,
        out: &Path,
        inputs: &[&Path],
    ) -> Option<Result<Summary, Refusal>> {
        Some(reduce::reduce(&self.tools, report.conviction.as_ref()?, out, inputs))
    }

    /// The report as a compiler would show it.
    pub fn render(&self, report: &Report, is_coloured: bool) -> String {
        render::render(report, &self.tools.source, is_coloured)
    }
}
