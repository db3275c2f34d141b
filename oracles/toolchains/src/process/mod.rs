//! Runs a program under limits that end it together with everything that it started.
//!
//! Each child leads a process group of its own. We sample the group from outside instead of setting
//! resource limits in the child, for three reasons: a limit on address space breaks sanitizers and
//! looks like a crash; the kernel's limits hold per process, not per group; and running our code in
//! the child would need `fork`, whose cost grows with our own size. A process that leaves the group
//! escapes, which a confined one cannot do.

mod child;
mod janitor;
mod scratch;
mod usage;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub(crate) use child::Child;
pub use scratch::Scratch;
pub use usage::{CpuTime, cpu_time, thread_cpu_time};

use crate::{Confinement, Error};

/// A program to run, with its arguments and limits.
#[derive(Clone, Debug)]
pub struct Job {
    program: PathBuf,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    stdin: Option<String>,
    limits: Limits,
    confinement: Option<Confinement>,
}

/// What a program and all that it starts may use together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Time spent computing or asleep. Waiting for a free core does not count.
    pub time: Duration,
    /// Resident bytes.
    pub memory: u64,
    /// Bytes printed or written into the scratch folder.
    pub output: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    Stopped(Stop),
}

/// Why a program was not allowed to finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    TimedOut,
    OutOfMemory,
    TooMuchOutput,
    Cancelled,
}

impl Job {
    /// `program` must be an absolute path, since the job runs in another folder.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        let (program, limits) = (program.into(), Limits::default());
        Self { program, args: Vec::new(), env: Vec::new(), stdin: None, limits, confinement: None }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Takes standard input from this file in the scratch folder. It is otherwise empty.
    pub fn stdin(mut self, name: &str) -> Self {
        self.stdin = Some(name.to_owned());
        self
    }

    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    pub fn confined(mut self, confinement: Option<Confinement>) -> Self {
        self.confinement = confinement.map(|confinement| confinement.running(&self.program));
        self
    }

    /// Runs the program in `scratch`. When this returns, nothing that it started is left.
    pub fn run(&self, scratch: &Scratch) -> Result<Finished, Error> {
        let watch = Cancellation::watch();
        if watch.has_happened() {
            let ending = Ending::Stopped(Stop::Cancelled);
            return Ok(Finished { ending, stdout: Vec::new(), stderr: String::new() });
        }
        let expression = self.expression(scratch);
        let expression = match &self.stdin {
            Some(name) => expression.stdin_path(scratch.path().join(name)),
            None => expression.stdin_null(),
        };
        Child::start(&self.program, expression)?.finish(scratch, self.limits, watch, None)
    }

    /// Runs a program whose standard input is a socket, on which it asks another thread for things.
    /// That thread adds one to `service` as it starts and as it ends each answer, so that the
    /// program's waiting for it hardly counts as the program's time.
    pub fn run_as_client(
        &self,
        scratch: &Scratch,
        socket: UnixStream,
        service: &AtomicU64,
    ) -> Result<Finished, Error> {
        let child = Child::start(&self.program, self.expression(scratch).stdin_file(socket))?;
        child.finish(scratch, self.limits, Cancellation::watch(), Some(service))
    }

    /// Starts a program that answers one request after another, each read from the returned pipe.
    pub(crate) fn start_server(
        &self,
        scratch: &Scratch,
    ) -> Result<(Child, std::io::PipeWriter), Error> {
        let (reader, writer) = std::io::pipe()
            .map_err(|cause| Error::Process { program: self.program.clone(), cause })?;
        Ok((Child::start(&self.program, self.expression(scratch).stdin_file(reader))?, writer))
    }

    fn expression(&self, scratch: &Scratch) -> duct::Expression {
        let ours = [
            ("TMPDIR", scratch.path().as_os_str()),
            // We read the tools' messages.
            ("LC_ALL", "C".as_ref()),
            // The symbolizer triples the cost of a crash, and makes the trace depend on what is
            // installed. Exported functions are named without it.
            ("LLVM_DISABLE_SYMBOLIZATION", "1".as_ref()),
        ];
        let inherited = match self.confinement {
            Some(_) => Confinement::environment(scratch.path()),
            None => std::env::vars_os().filter(|(name, _)| !is_secret(name)).collect(),
        };
        let (confinement, folder) = (self.confinement.clone(), scratch.path().to_owned());
        let env = inherited
            .into_iter()
            .chain(ours.map(|(name, value)| (name.into(), value.to_owned())))
            .chain(self.env.iter().cloned());
        duct::cmd(&self.program, &self.args)
            .dir(scratch.path())
            .full_env(env)
            .unchecked()
            .before_spawn(move |command| {
                command.process_group(0);
                confinement.iter().try_for_each(|confinement| confinement.impose(command, &folder))
            })
    }
}

/// A compiler has no use for the tracker's token, and its crash log may be published.
fn is_secret(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy().to_ascii_uppercase();
    ["TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word))
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(60), memory: 4 << 30, output: 256 << 20 }
    }
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// All that the program printed, or how it ended if it printed nothing, cut to a size that
    /// suits a message. Both ends are kept: a crash comes last.
    pub fn message(&self) -> String {
        const KEPT_AT_EACH_END: usize = 16 << 10;
        let printed = self.stdout_text() + &self.stderr;
        let printed = printed.trim_end();
        if printed.is_empty() {
            format!("it {}", self.ending)
        } else if printed.len() <= 2 * KEPT_AT_EACH_END {
            printed.to_owned()
        } else {
            let head = &printed[..printed.floor_char_boundary(KEPT_AT_EACH_END)];
            let tail = &printed[printed.floor_char_boundary(printed.len() - KEPT_AT_EACH_END)..];
            format!("{head}\n[...]\n{tail}")
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Signalled(signal) => write!(f, "died of signal {signal}"),
            Self::Stopped(stop) => stop.fmt(f),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::TimedOut => "ran out of time",
            Self::OutOfMemory => "ran out of memory",
            Self::TooMuchOutput => "wrote too much output",
            Self::Cancelled => "was interrupted",
        })
    }
}

/// Odd while cancelled. It only grows, so a job notices a cancellation that is already over.
static CANCELLATIONS: AtomicU64 = AtomicU64::new(0);

/// Ends every running job within 50 ms, and starts no more until [`resume`]. They all report
/// [`Stop::Cancelled`]. A signal handler may call this.
pub fn cancel_all() {
    CANCELLATIONS.fetch_or(1, Ordering::SeqCst);
}

/// Lets jobs start again after [`cancel_all`].
pub fn resume() {
    let next = |count| (count % 2 == 1).then_some(count + 1);
    // An error says that there was nothing to resume from.
    let _ = CANCELLATIONS.fetch_update(Ordering::SeqCst, Ordering::SeqCst, next);
}

pub fn is_cancelled() -> bool {
    Cancellation::watch().has_happened()
}

#[derive(Clone, Copy)]
pub(crate) struct Cancellation(u64);

impl Cancellation {
    pub(crate) fn watch() -> Self {
        Self(CANCELLATIONS.load(Ordering::SeqCst))
    }

    fn has_happened(self) -> bool {
        self.0 % 2 == 1 || self.0 != CANCELLATIONS.load(Ordering::SeqCst)
    }
}
