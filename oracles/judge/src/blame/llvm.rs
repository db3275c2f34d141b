//! Blame in clang and llc, through `-opt-bisect-limit`.

use warpsmith_toolchains::{Compiled, Kind, Language, Scratch};

use super::witness::{Testimony, Witnesses};
use super::{Culprit, Inquiry, NO_PASS, Pass, Stage, bisect, shows_when_run, tolerate};
use crate::batch::stop_if_cancelled;
use crate::{Compiler, Error, Evidence, Outside};

const RUNNING: &str = "BISECT: running pass (";
const MODULE_START: &str = "; ModuleID = ";

/// A failing LLVM compiler, and ways to look inside it.
pub struct Llvm<'a> {
    inquiry: &'a Inquiry<'a>,
    compiler: &'a Outside,
}

/// One run of an optional pass. They count from 1.
struct Run {
    number: usize,
    pass: Pass,
    stage: Stage,
}

impl<'a> Llvm<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, compiler: &'a Outside) -> Self {
        Self { inquiry, compiler }
    }

    pub(super) fn suspect(&self) -> Result<Option<String>, Error> {
        if self.fails_at(0)? {
            return Ok(Some(NO_PASS.to_owned()));
        }
        Ok(self.first_failing_run()?.map(|run| run.pass.name))
    }

    pub(super) fn culprit(&self) -> Result<Option<Culprit>, Error> {
        match &self.inquiry.failure.evidence {
            // No IR excuses that.
            Evidence::InvalidPtx(_) => Ok(Some(Culprit::stage(Stage::CodeGenerator, true))),
            _ if !shows_when_run(self.inquiry.failure) => self.where_it_stops().map(Some),
            _ if self.fails_at(0)? => self.first_or_last().map(Some),
            _ => self.first_failing_run()?.map(|run| self.confirm(run)).transpose(),
        }
    }

    /// The IR that the front end makes.
    pub fn unoptimized_ir(&self) -> Result<Option<String>, Error> {
        self.emit_ir(&self.compiler.with_flags(["-Xclang", "-disable-llvm-passes"]))
    }

    /// The IR that the code generator is given.
    pub fn optimized_ir(&self) -> Result<Option<String>, Error> {
        self.emit_ir(self.compiler)
    }

    /// For a crash, a refusal or a timeout: the first stage that does not finish.
    fn where_it_stops(&self) -> Result<Culprit, Error> {
        if self.unoptimized_ir()?.is_none() {
            return Ok(Culprit::stage(Stage::FrontEnd, true));
        }
        let stage = match self.optimized_ir()? {
            Some(_) => Stage::CodeGenerator,
            None => Stage::Optimizer,
        };
        let mut culprit = Culprit::stage(stage, true);
        let Evidence::Crash(crash) = &self.inquiry.failure.evidence else { return Ok(culprit) };
        culprit.pass = crash.pass.as_deref().map(Pass::named);
        // The crash ends the list of runs, so the last one led to it.
        if let (Stage::Optimizer, Some(last)) = (stage, self.runs()?.pop()) {
            culprit.input = self.emit_ir(&self.limited(last.number - 1))?;
            culprit.pass = Some(last.pass);
        }
        Ok(culprit)
    }

    /// With no optional pass, only the front end and the code generator are left.
    fn first_or_last(&self) -> Result<Culprit, Error> {
        if self.compiler.options.language == Language::LlvmIr {
            return Ok(Culprit::stage(Stage::CodeGenerator, true));
        }
        let Some(ir) = self.unoptimized_ir()? else {
            return Ok(Culprit::stage(Stage::CodeGenerator, false));
        };
        Ok(match Witnesses::new(self.inquiry, self.compiler).on_front_end(&ir)? {
            Testimony::Guilty => Culprit::stage(Stage::FrontEnd, true),
            Testimony::Innocent => Culprit::stage(Stage::CodeGenerator, true),
            Testimony::Unsure => Culprit::stage(Stage::CodeGenerator, false),
        })
    }

    fn confirm(&self, run: Run) -> Result<Culprit, Error> {
        let Run { number, pass, stage } = run;
        let (before, after) = match stage {
            Stage::CodeGenerator => self.dumps_around(number, &pass)?,
            _ => (self.emit_ir(&self.limited(number - 1))?, self.emit_ir(&self.limited(number))?),
        };
        let suspect =
            |is_confirmed, input| Culprit { stage, pass: Some(pass.clone()), is_confirmed, input };
        let (Some(before), Some(after)) = (before, after) else {
            // Machine code cannot be lowered another way. Little comes after selection, which the
            // limit does not skip but only keeps from optimizing.
            return Ok(suspect(pass.is_selection(), None));
        };
        Ok(match Witnesses::new(self.inquiry, self.compiler).on_pass(&before, &after)? {
            Testimony::Guilty => suspect(true, Some(before)),
            Testimony::Unsure => suspect(false, Some(before)),
            Testimony::Innocent => Culprit::stage(Stage::CodeGenerator, true),
        })
    }

    fn first_failing_run(&self) -> Result<Option<Run>, Error> {
        let mut runs = self.runs()?;
        let first = bisect(runs.len(), |limit| self.fails_at(limit))?;
        Ok(first.map(|number| runs.swap_remove(number - 1)))
    }

    fn fails_at(&self, limit: usize) -> Result<bool, Error> {
        self.inquiry.recurs(&self.limited(limit), self.inquiry.source)
    }

    fn runs(&self) -> Result<Vec<Run>, Error> {
        let log = self.log(&self.with_llvm_flags(self.compiler, &["-opt-bisect-limit=-1"]))?;
        Ok(runs_in(&log))
    }

    /// `-emit-llvm` stops before the code generator, so its IR can only be had from a log.
    fn dumps_around(
        &self,
        number: usize,
        pass: &Pass,
    ) -> Result<(Option<String>, Option<String>), Error> {
        // Printing after every pass takes seconds, but needs no name that this release knows.
        if let Some(name) = &pass.argument
            && let dumps @ (Some(_), Some(_)) = self.dumps(
                number,
                &[&format!("-print-before={name}"), &format!("-print-after={name}")],
            )?
        {
            return Ok(dumps);
        }
        if pass.is_selection() {
            Ok((None, None))
        } else {
            self.dumps(number, &["-print-after-all"])
        }
    }

    fn dumps(
        &self,
        number: usize,
        flags: &[&str],
    ) -> Result<(Option<String>, Option<String>), Error> {
        let flags = [flags, &["-print-module-scope"]].concat();
        let log = self.log(&self.with_llvm_flags(&self.limited(number), &flags))?;
        let Some((before, after)) = log.split_once(&format!("{RUNNING}{number})")) else {
            return Ok((None, None));
        };
        let before = before.rfind(MODULE_START).map(|start| module_at(&before[start..]));
        let after = after.splitn(3, '\n').nth(2).filter(|dump| dump.starts_with(MODULE_START));
        Ok((before, after.map(module_at)))
    }

    fn emit_ir(&self, compiler: &Outside) -> Result<Option<String>, Error> {
        if self.is_llc() {
            return Ok(Some(self.inquiry.source.to_owned()));
        }
        let compiler = compiler.with_flags(["-emit-llvm", "-fno-discard-value-names"]);
        let compiled = tolerate(compiler.compile(self.inquiry.source))?;
        stop_if_cancelled()?;
        Ok(match compiled {
            Some(Compiled::Ptx(ir)) => Some(ir),
            _ => None,
        })
    }

    /// What the compiler prints while it works.
    fn log(&self, compiler: &Outside) -> Result<String, Error> {
        let scratch = Scratch::new()?;
        scratch.write(compiler.options.language.file_name(), self.inquiry.source)?;
        for file in compiler.support_files() {
            scratch.write(file.name, (file.text)(self.inquiry.source))?;
        }
        let words = shlex::split(&compiler.command(false)).expect("we quoted it");
        let job = compiler.compiler.tool().job().args(&words[1..]).limits(compiler.options.limits);
        let finished = job.run(&scratch)?;
        stop_if_cancelled().map(|()| finished.stderr)
    }

    fn limited(&self, limit: usize) -> Outside {
        self.with_llvm_flags(self.compiler, &[&format!("-opt-bisect-limit={limit}")])
    }

    fn with_llvm_flags(&self, compiler: &Outside, flags: &[&str]) -> Outside {
        if self.is_llc() {
            return compiler.with_flags(flags.iter().copied());
        }
        let flags = flags.iter().flat_map(|&flag| ["-mllvm", flag]);
        compiler.with_flags(flags.chain(["-fno-discard-value-names"]))
    }

    fn is_llc(&self) -> bool {
        self.compiler.compiler.tool().kind == Kind::Llc
    }
}

/// Reads the lines `BISECT: running pass (7) NAME on WHAT`. The code generator runs last, and only
/// its pass manager says `function (k)` or `module (m)`.
fn runs_in(log: &str) -> Vec<Run> {
    let mut stage = Stage::Optimizer;
    let read = |line: &str| {
        let (number, rest) = line.strip_prefix(RUNNING)?.split_once(") ")?;
        let (name, target) = rest.split_once(" on ")?;
        if target.starts_with("function (") || target.starts_with("module (") {
            stage = Stage::CodeGenerator;
        }
        Some(Run { number: number.parse().ok()?, pass: Pass::named(name), stage })
    };
    log.lines().filter_map(read).collect()
}

/// The module with which `log` starts.
fn module_at(log: &str) -> String {
    let is_ir = |line: &&str| !line.starts_with("BISECT: ") && !line.contains("*** IR ");
    log.split_inclusive('\n').take_while(is_ir).collect()
}
