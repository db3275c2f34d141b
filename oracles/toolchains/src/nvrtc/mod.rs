//! NVRTC, kept in worker processes so that its crashes and hangs are not ours.
//!
//! A worker greets with the version. For each list of flags, it then compiles the file in its folder.

mod library;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fmt};

use serde::{Deserialize, Serialize};
pub use worker::serve_nvrtc;

use crate::{Compiled, Confinement, Crash, Ending, Error, Kind, Limits, Stop, Tool, Version};

/// The binary must pass this subcommand's one argument to [`serve_nvrtc`].
pub const NVRTC_WORKER_SUBCOMMAND: &str = "nvrtc-worker";

const SOURCE: &str = "kernel.cu";
/// Whatever the library leaks is given back this often.
const COMPILES_PER_WORKER: u32 = 200;

#[derive(Serialize, Deserialize)]
enum Answer {
    Ptx(String),
    Rejected(String),
    InternalError(String),
    OutOfMemory,
}

/// One NVRTC library, with as many workers as threads have needed at once.
pub struct Nvrtc {
    pub tool: Tool,
    worker_program: PathBuf,
    idle: Mutex<Vec<Worker>>,
}

struct Worker {
    process: crate::worker::Worker,
    compiles: u32,
}

impl Nvrtc {
    pub fn load(
        worker_program: &Path,
        library: &Path,
        confinement: Option<Confinement>,
    ) -> Result<Self, Error> {
        let (worker, version) = Worker::start(worker_program, library, confinement.clone())?;
        let banner = format!("NVRTC {version}");
        let tool =
            Tool { kind: Kind::Nvrtc, path: library.to_owned(), version, banner, confinement };
        Ok(Self { tool, worker_program: worker_program.to_owned(), idle: Mutex::new(vec![worker]) })
    }

    pub fn compile(
        &self,
        source: &str,
        flags: &[String],
        limits: Limits,
    ) -> Result<Compiled, Error> {
        let idle = self.idle.lock().expect("no holder panics").pop();
        if let Some(worker) = idle {
            // A worker that dies may have been harmed by an earlier program, or while it was idle.
            match self.compile_on(worker, source, flags, limits)? {
                Compiled::Crashed(_) | Compiled::Stopped(Stop::OutOfMemory | Stop::Cancelled) => {}
                compiled => return Ok(compiled),
            }
        }
        match Worker::start(&self.worker_program, &self.tool.path, self.tool.confinement.clone()) {
            Err(Error::Cancelled) => Ok(Compiled::Stopped(Stop::Cancelled)),
            started => self.compile_on(started?.0, source, flags, limits),
        }
    }

    fn compile_on(
        &self,
        mut worker: Worker,
        source: &str,
        flags: &[String],
        limits: Limits,
    ) -> Result<Compiled, Error> {
        // The library takes a C string, and would stop at a NUL without a word.
        worker.process.scratch.write(SOURCE, source.replace('\0', " "))?;
        let compiled = match worker.process.ask(&flags, limits)? {
            Ok(Answer::Ptx(ptx)) => Compiled::Ptx(worker.process.scratch.without_path(&ptx)),
            Ok(Answer::Rejected(log)) => match Crash::of(Ending::Exited(1), &log) {
                Some(crash) => return Ok(Compiled::Crashed(crash)),
                None => Compiled::Rejected(log),
            },
            Ok(Answer::InternalError(log)) => return Ok(crashed("internal error", log)),
            Ok(Answer::OutOfMemory) => return Ok(Compiled::Stopped(Stop::OutOfMemory)),
            Err(finished) => {
                return Ok(match Compiled::of_failure(&finished) {
                    Compiled::Rejected(log) => crashed("the library ended its process", log),
                    compiled => compiled,
                });
            }
        };
        worker.compiles += 1;
        if worker.compiles < COMPILES_PER_WORKER {
            self.idle.lock().expect("no holder panics").push(worker);
        }
        Ok(compiled)
    }
}

fn crashed(otherwise: &str, log: String) -> Compiled {
    let unexplained = || Crash { signature: otherwise.to_owned(), pass: None, log: log.clone() };
    Compiled::Crashed(Crash::of(Ending::Exited(1), &log).unwrap_or_else(unexplained))
}

impl Worker {
    fn start(
        program: &Path,
        library: &Path,
        confinement: Option<Confinement>,
    ) -> Result<(Self, Version), Error> {
        // Some releases open their builtins library by name alone.
        let mut search_path = library.parent().unwrap_or(library).as_os_str().to_owned();
        if let Some(inherited) = env::var_os("LD_LIBRARY_PATH") {
            search_path.extend([":".as_ref(), inherited.as_os_str()]);
        }
        let started = crate::worker::Worker::start(program, |job| {
            job.args([NVRTC_WORKER_SUBCOMMAND.as_ref(), library])
                .env("LD_LIBRARY_PATH", search_path)
                .confined(confinement)
        })?;
        let (process, (major, minor)) =
            started.map_err(|message| Error::Nvrtc { library: library.to_owned(), message })?;
        Ok((Self { process, compiles: 0 }, Version { major, minor, patch: None }))
    }
}

impl fmt::Debug for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Nvrtc").field("tool", &self.tool).finish_non_exhaustive()
    }
}
