//! Builds one text with any compiler, and never twice with the same.

use std::sync::Arc;

use rayon::prelude::*;
use warpsmith_campaign::reduction::Format;
use warpsmith_judge::{Compiler, Outside};
use warpsmith_simulator::Module;
use warpsmith_toolchains::{Compiled, Language, Options, Stop, Tool, Validity};

use crate::Error;
use crate::cache::Cache;
use crate::contender::{Contender, Engine};
use crate::ir::{self, Facts};
use crate::outcome::Outcome;
use crate::tools::Tools;

/// A file that includes nothing else may do without the SDK's headers, which cost a second.
const PLAIN_HEADERS: &[&str] = &["stdint", "stddef", "limits", "float", "stdbool", "type_traits"];

/// Larger PTX is only parsed by ptxas, not assembled.
const MAX_ASSEMBLED_BYTES: usize = 128 << 10;

/// What ptxas says of an instruction that the target does not have.
const TOO_NEW: &[&str] = &["requires .target", "not supported on .target"];
/// What it says of a file that needs linking, or of the PTX version that we chose.
const NOT_THE_COMPILERS: &[&str] = &["Unresolved extern", "requires PTX ISA"];

pub struct Workshop<'a> {
    pub tools: &'a Tools,
    pub text: &'a str,
    builds: Cache<Built>,
    front_ends: Cache<Result<String, Outcome>>,
}

/// A build, or what kept it from being one.
pub type Built = Result<Arc<Build>, Outcome>;

pub struct Build {
    pub ptx: String,
    pub module: Module,
    /// Known of an instrumented build alone.
    pub facts: Facts,
}

impl<'a> Workshop<'a> {
    pub fn new(tools: &'a Tools, text: &'a str) -> Self {
        Self { tools, text, builds: Cache::new(), front_ends: Cache::new() }
    }

    pub fn build(&self, contender: &Contender) -> Built {
        self.builds.get(&contender.spec, || {
            if self.is_too_new_for(contender) {
                return Err(Outcome::Refused(format!(
                    "`ptr` needs LLVM {}",
                    ir::FIRST_WITH_OPAQUE_POINTERS
                )));
            }
            let ptx = match &contender.engine {
                Engine::Builtin(builtin) => text_of(builtin.compile(self.text))?,
                Engine::Outside(outside) => self.compile(outside, self.text).0?,
                Engine::Optimized(opt, llc) => self.compile(llc, &self.optimize(opt)?).0?,
            };
            self.validate(&ptx)?;
            load(ptx, Facts::default())
        })
    }

    /// Builds with all of them at once. It is an error if none accepts the file.
    pub fn build_all(&self, contenders: &[Contender]) -> Result<Vec<Built>, Error> {
        let built: Vec<Built> =
            contenders.par_iter().with_max_len(1).map(|it| self.build(it)).collect();
        let refusals = contenders.iter().zip(&built).map(|(contender, built)| match built {
            Err(Outcome::Refused(message)) => Some((contender, message)),
            _ => None,
        });
        // `builtin` knows the least of the language, so another's message says more.
        let refusals = refusals.collect::<Option<Vec<_>>>().unwrap_or_default();
        match refusals.iter().min_by_key(|(contender, _)| contender.outside().is_none()) {
            Some((contender, message)) => {
                Err(self.tools.does_not_compile(&contender.spec, message))
            }
            None => Ok(built),
        }
    }

    /// An unoptimized build by `clang` that checks the source as it runs.
    pub fn instrumented(&self, clang: &Contender, logs_accesses: bool) -> Built {
        self.builds.get(&format!("{} instrumented {logs_accesses}", clang.spec), || {
            let outside = clang.outside().expect("clang is an outside compiler");
            let front_end =
                || self.compile(&outside.with_flags(ir::front_end_flags()), self.text).0;
            let ir = self.front_ends.get(&clang.spec, front_end)?;
            let (ir, facts) = ir::instrument(
                &ir,
                &self.tools.source,
                outside.compiler.tool().version.major,
                logs_accesses,
            );
            let options = Options {
                language: Language::LlvmIr,
                flags: Vec::new(),
                ..outside.options.clone()
            };
            match text_of(outside.compiler.compile(&ir, &options)) {
                Ok(ptx) => load(ptx, facts),
                Err(failure) => {
                    Err(Outcome::Unknown(format!("on the instrumented code, it {failure}")))
                }
            }
        })
    }

    /// The output for `text`, and the options that it took.
    pub fn compile(&self, compiler: &Outside, text: &str) -> (Result<String, Outcome>, Options) {
        let sdk = self.tools.sdk.as_ref().filter(|_| self.tools.source.format == Format::Cuda);
        let attempt = |sdk| {
            let options = self.tools.options(compiler, sdk);
            (text_of(compiler.compiler.compile(text, &options)), options)
        };
        match (sdk.is_none() || !needs_sdk(text) && compiler.options.sdk.is_none())
            .then(|| attempt(None))
        {
            Some((Err(Outcome::Refused(_)), _)) if sdk.is_some() => attempt(sdk),
            Some(result) => result,
            None => attempt(sdk),
        }
    }

    /// Older releases read a little of the syntax, and crash on it.
    fn is_too_new_for(&self, contender: &Contender) -> bool {
        let release = contender.outside().map(|outside| outside.compiler.tool().version.major);
        self.tools.source.format == Format::LlvmIr
            && release.is_some_and(|release| release < ir::FIRST_WITH_OPAQUE_POINTERS)
            && self
                .text
                .lines()
                .filter_map(|line| line.split(';').next())
                .any(|code| code.split([' ', '(', ',', ')']).any(|it| it == "ptr"))
    }

    fn optimize(&self, opt: &Tool) -> Result<String, Outcome> {
        let mcpu = format!("-mcpu={}", self.tools.request.arch);
        let flags = ["-O2", "-S", "-mtriple=nvptx64-nvidia-cuda", &mcpu];
        text_of(opt.run_on(self.text, &flags, self.tools.lab.limits).map(|finished| {
            match finished.succeeded() {
                true => Compiled::Ptx(finished.stdout_text()),
                false => Compiled::of_failure(&finished),
            }
        }))
    }

    fn validate(&self, ptx: &str) -> Result<(), Outcome> {
        let (Some(ptxas), limits) = (self.tools.lab.judge.ptxas(), self.tools.lab.limits) else {
            return Ok(());
        };
        let validity = if ptx.len() > MAX_ASSEMBLED_BYTES {
            ptxas.check_text(ptx, limits)
        } else {
            ptxas.check(ptx, limits)
        };
        let Ok(Validity::Rejected(message)) = validity else { return Ok(()) };
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        let is_asked_for = says(TOO_NEW) && self.text.contains("nvvm");
        if says(NOT_THE_COMPILERS) {
            Ok(())
        } else if is_asked_for || self.may_be_the_authors(ptx, &message) {
            Err(Outcome::Refused(message))
        } else {
            Err(Outcome::InvalidPtx(message))
        }
    }

    /// A compiler passes inline assembly on unread, the headers' as well as the author's.
    fn may_be_the_authors(&self, ptx: &str, objection: &str) -> bool {
        let line = objection
            .split_once(", line ")
            .and_then(|(_, rest)| rest.split(';').next()?.parse().ok());
        let before: Vec<&str> = ptx.lines().take(line.unwrap_or(0)).collect();
        let marker = before.iter().rev().find(|line| line.contains(" inline asm"));
        marker.is_some_and(|line| line.contains("begin")) || self.tools.source.has_assembly()
    }
}

/// Whether the text would fail without the SDK's headers, or could mean something else.
pub fn needs_sdk(text: &str) -> bool {
    let mut includes =
        text.lines().filter(|line| line.trim_start().starts_with('#') && line.contains("include"));
    includes.any(|line| !PLAIN_HEADERS.iter().any(|name| line.contains(name)))
        || ["<<<", "__CUDACC", "CUDA_VERSION", "CUDART_VERSION"]
            .iter()
            .any(|sign| text.contains(sign))
}

fn text_of(compiled: Result<Compiled, impl std::fmt::Display>) -> Result<String, Outcome> {
    Err(match compiled {
        Ok(Compiled::Ptx(text)) => return Ok(text),
        Ok(Compiled::Rejected(message)) => Outcome::Refused(message),
        // The source asks for an instruction that the target does not have.
        Ok(Compiled::Crashed(crash)) if crash.log.contains("Cannot select: intrinsic") => {
            Outcome::Refused(crash.to_string())
        }
        Ok(Compiled::Crashed(crash)) => Outcome::Crashed(crash),
        Ok(Compiled::Stopped(Stop::TimedOut)) => Outcome::TimedOut,
        Ok(Compiled::Stopped(stop)) => Outcome::Unknown(format!("it {stop}")),
        Err(error) => Outcome::Refused(error.to_string()),
    })
}

fn load(ptx: String, facts: Facts) -> Built {
    match Module::parse(&ptx) {
        Ok(module) => Ok(Arc::new(Build { ptx, module, facts })),
        Err(error) => Err(Outcome::Unknown(format!("the simulator cannot read the PTX: {error}"))),
    }
}
