//! The flows that turn kernels into findings: a campaign, one investigation, and a recheck.
//!
//! ```text
//! seed → kernel → judge → hit → looks known? → confirm → reduce → blame → same bug? → finding
//! ```
//!
//! A compiler is accused only of a failure that repeats, from the text that is saved. A fault of
//! the machine or of a compiler's installation is an [`Error`] or a [`Notice`], never a finding.

mod config;
pub mod evidence;
mod features;
mod hunt;
pub mod investigation;
mod lab;
mod probe;
mod recheck;
mod record;
pub mod reduction;

pub use config::{Config, ConfigError, Construct, Level, Shard};
pub use hunt::{Coverage, Notice, Plan, Summary, Watcher, hunt};
pub use lab::{Lab, Target, build_of};
pub use probe::{Health, probe};
pub use recheck::{Rechecked, recheck};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Judge(#[from] warpsmith_judge::Error),
    #[error(transparent)]
    Corpus(#[from] warpsmith_corpus::Error),
    #[error("cannot start the jobs: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// A bug in Warpsmith: the generator, the printer, the parser or the reference.
    #[error("{}", warpsmith_judge::Doubt::Misprint(.0.clone()))]
    Misprint(String),
}

impl From<warpsmith_toolchains::Error> for Error {
    fn from(error: warpsmith_toolchains::Error) -> Self {
        Self::Judge(error.into())
    }
}

impl Error {
    /// Whether this is only the end that an interrupt brings.
    pub fn is_cancellation(&self) -> bool {
        matches!(self, Self::Judge(error) if error.is_cancellation())
    }
}
