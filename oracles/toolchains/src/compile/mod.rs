//! Turns source text into PTX with an outside compiler.
//!
//! A failure counts against a compiler only if the same command compiles an empty kernel. That one
//! rule keeps unknown flags and architectures, and broken installations, from becoming findings.

mod flags;
mod options;
mod prelude;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

pub use options::{Arch, Language, Options};

use crate::nvrtc::Nvrtc;
use crate::spec::{Spec, shell_line, with_absolute_paths};
use crate::{Crash, Ending, Error, Finished, Job, Kind, Limits, Scratch, Stop, Tool, crash};

const OUTPUT: &str = "kernel.ptx";

/// clang, llc, nvcc or NVRTC, with the user's flags. Threads may share one.
#[derive(Clone, Debug)]
pub struct Compiler {
    spec: Spec,
    tool: Tool,
    nvrtc: Option<Arc<Nvrtc>>,
    /// The flags with which it has compiled an empty kernel.
    known_to_work: Arc<Mutex<HashSet<Vec<String>>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Compiled {
    Ptx(String),
    /// It refused the program, with this message.
    Rejected(String),
    Crashed(Crash),
    /// It passed a limit, or was cancelled.
    Stopped(Stop),
}

/// A file that a command needs beside the source.
#[derive(Clone, Copy, Debug)]
pub struct SupportFile {
    pub name: &'static str,
    /// What it must hold for a given source.
    pub text: fn(&str) -> String,
}

impl Compiler {
    pub fn compile(&self, source: &str, options: &Options) -> Result<Compiled, Error> {
        let compiled = self.attempt(source, options)?;
        if matches!(compiled, Compiled::Ptx(_) | Compiled::Stopped(Stop::Cancelled)) {
            return Ok(compiled);
        }
        match self.check(options) {
            Err(Error::Cancelled) => Ok(Compiled::Stopped(Stop::Cancelled)),
            checked => checked.map(|()| compiled),
        }
    }

    /// Makes sure that the compiler works with these options at all. [`Self::compile`] does this
    /// when it has to; call it to learn of a mistake before any work is done.
    pub fn check(&self, options: &Options) -> Result<(), Error> {
        let known_to_work = || self.known_to_work.lock().expect("no holder panics");
        let flags = self.all_flags(options);
        if known_to_work().contains(&flags) {
            return Ok(());
        }
        let message = match self.attempt(options.language.empty_kernel(), options)? {
            Compiled::Ptx(_) => {
                known_to_work().insert(flags);
                return Ok(());
            }
            Compiled::Stopped(Stop::Cancelled) => return Err(Error::Cancelled),
            Compiled::Stopped(stop) => format!("it {stop}"),
            Compiled::Rejected(message) => message,
            Compiled::Crashed(crash) => format!("it crashed ({crash})"),
        };
        Err(Error::Unusable { spec: self.spec.text.clone(), arch: options.arch.clone(), message })
    }

    /// The compiler and its flags as the user named them.
    pub fn spec(&self) -> &str {
        &self.spec.text
    }

    /// Its family, version and path.
    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// The flags in the spec.
    pub fn flags(&self) -> &[String] {
        &self.spec.flags
    }

    pub fn accepts(&self, language: Language) -> bool {
        match language {
            Language::Cuda => self.tool.kind != Kind::Llc,
            Language::LlvmIr => matches!(self.tool.kind, Kind::Clang | Kind::Llc),
        }
    }

    /// The shell command that writes `kernel.ptx`, in a folder that holds the source, under
    /// [`Language::file_name`], and the [`Self::support_files`].
    pub fn command(&self, options: &Options) -> String {
        self.command_with(&self.tool.path.to_string_lossy(), options)
    }

    /// The same for another machine: the compiler is called by its usual name, not its path.
    pub fn portable_command(&self, options: &Options) -> String {
        self.command_with(&self.tool.name(), options)
    }

    /// For clang without the SDK's headers, this is our prelude.
    pub fn support_files(&self, options: &Options) -> &'static [SupportFile] {
        flags::support_files(&self.tool, options)
    }

    /// For clang and nvcc: a job that compiles host code, once its files are named. It needs the
    /// [`Self::support_files`] too.
    pub fn host_job(&self, options: &Options) -> Job {
        let flags = flags::host_flags(&self.tool, options, &self.their_flags(options));
        self.tool.job().args(flags).limits(options.limits)
    }

    pub(crate) fn new(spec: Spec, tool: Tool, nvrtc: Option<Arc<Nvrtc>>) -> Self {
        Self { spec, tool, nvrtc, known_to_work: Arc::default() }
    }

    fn command_with(&self, program: &str, options: &Options) -> String {
        let (program, input) = ([program.to_owned()], options.language.file_name());
        if self.nvrtc.is_some() {
            let (includes, theirs) = (flags::nvrtc_includes(options), self.their_flags(options));
            let spec = shell_line(&[&program[..], &includes, &theirs].concat());
            let arch = options.arch.to_string();
            shell_line(&[
                "warpsmith",
                "compile",
                input,
                "--compiler",
                &spec,
                "--arch",
                &arch,
                "-o",
                OUTPUT,
            ])
        } else {
            let words = shell_line(&[&program[..], &self.all_flags(options)].concat());
            format!("{words} {input} -o {OUTPUT}")
        }
    }

    fn their_flags(&self, options: &Options) -> Vec<String> {
        [self.spec.flags.clone(), with_absolute_paths(&options.flags)].concat()
    }

    fn all_flags(&self, options: &Options) -> Vec<String> {
        flags::flags(&self.tool, options, &self.their_flags(options))
    }

    fn attempt(&self, source: &str, options: &Options) -> Result<Compiled, Error> {
        if !self.accepts(options.language) {
            let (spec, language) = (self.spec.text.clone(), options.language);
            return Err(Error::WrongLanguage { spec, language });
        }
        let flags = self.all_flags(options);
        if let Some(nvrtc) = &self.nvrtc {
            return nvrtc.compile(source, &flags, options.limits);
        }
        if self.tool.kind == Kind::Nvcc && options.sdk.is_none() && !needs_headers(source) {
            let quick = flags::NVCC_WITHOUT_RUNTIME.iter().map(|&flag| flag.to_owned());
            match self.run(source, &quick.chain(flags.clone()).collect::<Vec<_>>(), options)? {
                Compiled::Rejected(_) | Compiled::Crashed(_) => {}
                compiled => return Ok(compiled),
            }
        }
        self.run(source, &flags, options)
    }

    fn run(&self, source: &str, flags: &[String], options: &Options) -> Result<Compiled, Error> {
        let (scratch, input) = (Scratch::new()?, options.language.file_name());
        scratch.write(input, source)?;
        for file in self.support_files(options) {
            scratch.write(file.name, (file.text)(source))?;
        }
        let job = self.tool.job().args(flags).args([input, "-o", OUTPUT]).limits(options.limits);
        let finished = job.run(&scratch)?;
        if !finished.succeeded() {
            scratch.check_for_full_disk(&finished.stderr)?;
            return Ok(Compiled::of_failure(&finished));
        }
        output(&finished, &scratch, options.limits)
    }
}

impl Compiled {
    /// What it means that a compiler, or a tool such as `opt`, did not succeed.
    pub fn of_failure(finished: &Finished) -> Self {
        if let Ending::Stopped(stop) = finished.ending {
            return Self::Stopped(stop);
        }
        let message = finished.message();
        match crash::outside_cause(finished.ending, &message) {
            Some(stop) => Self::Stopped(stop),
            None => {
                Crash::of(finished.ending, &message).map_or(Self::Rejected(message), Self::Crashed)
            }
        }
    }
}

fn output(finished: &Finished, scratch: &Scratch, limits: Limits) -> Result<Compiled, Error> {
    // LLVM only warns of a GPU or PTX version that it does not know, and writes PTX for another.
    if let Some(line) = finished.stderr.lines().find(|line| line.contains("is not a recognized")) {
        return Ok(Compiled::Rejected(line.to_owned()));
    }
    if scratch.path().join(OUTPUT).metadata().is_ok_and(|file| file.len() > limits.output) {
        return Ok(Compiled::Stopped(Stop::TooMuchOutput));
    }
    Ok(match scratch.read(OUTPUT)?.filter(|ptx| !ptx.is_empty()) {
        Some(ptx) => Compiled::Ptx(scratch.without_path(&ptx)),
        None => {
            scratch.check_for_full_disk(&finished.stderr)?;
            Compiled::Rejected(format!("it wrote no output: {}", finished.message()))
        }
    })
}

/// Whether the source plainly uses the SDK's headers, or could tell which came before it.
fn needs_headers(source: &str) -> bool {
    source.split('#').skip(1).any(|rest| !rest.trim_start().starts_with("pragma"))
        || prelude::definitions_for(source).next().is_some()
}
