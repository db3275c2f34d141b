//! A library kept in a process of its own, so that its crashes and hangs are not ours.
//!
//! A worker is our own binary, run again. It loads the library and answers with a greeting. Then
//! each request is a line of JSON, and each answer is JSON and a NUL. Bulk goes through its folder.

use std::error::Error as _;
use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::process::Child;
use crate::{Ending, Error, Finished, Job, Limits, Scratch, Stop};

const END_OF_ANSWER: u8 = 0;

/// The first answer: what the library says of itself, or why it cannot be used.
pub type Greeting<T> = Result<T, String>;

/// Our side of the conversation.
pub struct Worker {
    program: PathBuf,
    child: Child,
    requests: PipeWriter,
    pub scratch: Scratch,
}

/// The worker's side.
pub struct Answers(File);

impl Worker {
    /// Runs `program` as `prepare` sets it up, and waits for its greeting.
    pub fn start<T: DeserializeOwned>(
        program: &Path,
        prepare: impl FnOnce(Job) -> Job,
    ) -> Result<Greeting<(Self, T)>, Error> {
        let scratch = Scratch::new()?;
        // NVIDIA's libraries would fill the user's cache with our programs.
        let job = prepare(Job::new(program).env("CUDA_CACHE_DISABLE", "1"));
        let (child, requests) = job.start_server(&scratch)?;
        let mut worker = Self { program: program.to_owned(), child, requests, scratch };
        match worker.exchange::<Greeting<T>>(&[], Limits::default())? {
            Ok(greeting) => Ok(greeting.map(|greeting| (worker, greeting))),
            Err(end) if end.ending == Ending::Stopped(Stop::Cancelled) => Err(Error::Cancelled),
            Err(end) => Ok(Err(format!("the worker process failed: {}", end.message()))),
        }
    }

    /// Gives the answer, or else the worker's end, after which it must not be asked again.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        limits: Limits,
    ) -> Result<Result<T, Finished>, Error> {
        let line = serde_json::to_string(request).expect("a request is plain data") + "\n";
        self.exchange(line.as_bytes(), limits)
    }

    fn exchange<T: DeserializeOwned>(
        &mut self,
        request: &[u8],
        limits: Limits,
    ) -> Result<Result<T, Finished>, Error> {
        // If the worker is gone the write fails, and the wait then says how it ended.
        let send = || drop(self.requests.write_all(request));
        match self.child.answer(&self.scratch, limits, END_OF_ANSWER, send)? {
            Ok(output) => {
                serde_json::from_slice(&output[..output.len() - 1]).map(Ok).map_err(|cause| {
                    Error::Process { program: self.program.clone(), cause: cause.into() }
                })
            }
            Err(finished) => Ok(Err(finished)),
        }
    }
}

impl Answers {
    /// Keeps standard output for the answers. What the library or a kernel prints goes to standard
    /// error from now on.
    #[allow(unsafe_code)]
    pub fn take_stdout() -> io::Result<Self> {
        let pipe = io::stdout().as_fd().try_clone_to_owned()?;
        // SAFETY: `dup2` touches no memory, and both descriptors stay open.
        match unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(Self(pipe.into())),
        }
    }

    pub fn send(&mut self, answer: &impl Serialize) -> io::Result<()> {
        let mut message = serde_json::to_vec(answer)?;
        message.push(END_OF_ANSWER);
        self.0.write_all(&message)
    }

    /// Says why there will be no answers, and waits to be ended: an exit could overtake the words.
    pub fn refuse(mut self, why: String) -> io::Result<()> {
        self.send(&Greeting::<()>::Err(why))?;
        io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
    }

    /// Answers each request until standard input ends.
    pub fn serve<Request: DeserializeOwned, Answer: Serialize>(
        mut self,
        mut answer: impl FnMut(Request) -> io::Result<Answer>,
    ) -> io::Result<()> {
        io::stdin().lines().try_for_each(|line| self.send(&answer(serde_json::from_str(&line?)?)?))
    }
}

/// The loader's own words on why a library or one of its symbols is not to be had.
pub fn why_unloadable(error: &libloading::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}
