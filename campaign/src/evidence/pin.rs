//! Finds the smallest command and input that show an LLVM bug without Warpsmith.
//!
//! Each candidate is run, and its output judged, so that what a test pins is known to be wrong.

use warpsmith_corpus::{Blame, Stage};
use warpsmith_judge::blame::{Inquiry, Llvm, shows_when_run, tolerate};
use warpsmith_judge::{Compiler, Evidence, Outside, Setup, Verdict};
use warpsmith_reports::lit::{Output, Pin, front_end_input, ir};
use warpsmith_toolchains::{
    Compiled, Ending, Finished, Kind, Language, Options, Tool, Validity, shell_line,
};

use crate::Error;

/// The first release whose lit knows `%if ptxas`.
const FIRST_WITH_PTXAS: u32 = 15;

struct Search<'a> {
    inquiry: &'a Inquiry<'a>,
    accused: &'a Outside,
}

/// Tries the one pass, then the code generator, then all that follows the front end.
pub fn pin(inquiry: &Inquiry, accused: &Outside, blame: &Blame) -> Result<Option<Pin>, Error> {
    let (search, llvm) = (Search { inquiry, accused }, Llvm::new(inquiry, accused));
    if blame.stage == Stage::FrontEnd {
        return search.front_end();
    }
    let optimized = if blame.stage == Stage::CodeGenerator { llvm.optimized_ir()? } else { None };
    if blame.is_confirmed
        && blame.pass.is_some()
        && let Some(opt) = search.tool(Kind::Opt)
        && let Some(culprit) = inquiry.culprit()?.filter(|culprit| culprit.input.is_some())
        && let Some(pass) = culprit.pass.and_then(|pass| pass.argument)
    {
        // Alone, InstCombine insists on having finished in one round.
        let lenient = (pass == "instcombine").then(|| format!("{pass}<no-verify-fixpoint>"));
        for input in optimized.iter().chain(&culprit.input) {
            for pass in lenient.iter().chain([&pass]).rev() {
                if let Some(pin) = minimal(input, |ir| search.one_pass(&opt, pass, ir))? {
                    return Ok(Some(pin));
                }
            }
        }
    }
    if let (Some(input), Some(generator)) = (&optimized, search.code_generator()?)
        && let Some(pin) = minimal(input, |ir| search.lowered(&generator, ir))?
    {
        return Ok(Some(pin));
    }
    let Some(input) = llvm.unoptimized_ir()? else { return Ok(None) };
    minimal(&input, |ir| search.lowered(&search.reading_ir(accused), ir))
}

/// Strips from `input` whatever the failure can do without.
fn minimal(
    input: &str,
    attempt: impl Fn(&str) -> Result<Option<Pin>, Error>,
) -> Result<Option<Pin>, Error> {
    let Some(mut best) = attempt(&ir::bare(input))? else { return Ok(None) };
    let stripped = ir::STEPS.iter().fold(best.input.clone(), |input, step| step(&input));
    if let Some(pin) = attempt(&stripped)? {
        return Ok(Some(pin));
    }
    for step in ir::STEPS {
        let smaller = step(&best.input);
        if smaller != best.input {
            best = attempt(&smaller)?.unwrap_or(best);
        }
    }
    Ok(Some(best))
}

impl Search<'_> {
    fn front_end(&self) -> Result<Option<Pin>, Error> {
        let (clang, options) = (self.accused.compiler.tool(), &self.accused.options);
        let ([prelude], None) = (self.accused.support_files(), &options.sdk) else {
            return Ok(None);
        };
        let input = front_end_input(&(prelude.text)(self.inquiry.source), self.inquiry.source);
        let Some(resources) = self.run(clang, "", &["-print-resource-dir"])? else {
            return Ok(None);
        };
        let include = format!("{}/include", resources.stdout_text().trim());
        let flags = format!(
            "-triple nvptx64-nvidia-cuda -target-cpu {} -target-feature +ptx70 -fcuda-is-device \
             -std=c++17 {} -disable-llvm-passes -emit-llvm -o -",
            options.arch,
            self.level().unwrap_or("-O0"),
        );
        let cc1 = ["-cc1", "-internal-isystem", &include, "-nostdsysteminc", "-x", "cuda"];
        let args: Vec<&str> = cc1.into_iter().chain(flags.split(' ')).collect();
        let Some(finished) = self.run(clang, &input, &args)? else { return Ok(None) };
        let output = match finished.succeeded() {
            true if shows_when_run(self.inquiry.failure) => {
                Some(Output::FrontEndIr(finished.stdout_text()))
            }
            true => None,
            false => self.same_crash(&finished, true),
        };
        Ok(output.map(|output| Pin { command: format!("%clang_cc1 {flags} %s"), input, output }))
    }

    fn one_pass(&self, opt: &Tool, pass: &str, input: &str) -> Result<Option<Pin>, Error> {
        let (passes, cpu) = (format!("-passes={pass}"), format!("-mcpu={}", self.arch()));
        let args = ["-S", &passes, &cpu];
        let Some(finished) = self.run(opt, input, &args)? else { return Ok(None) };
        let output = if finished.succeeded() {
            let (plain, after) = (self.without_optimizing(), finished.stdout_text());
            let is_broken = self.inquiry.recurs(&plain, &after)?
                && matches!(self.inquiry.verdict(&plain, input)?, Some(Verdict::Pass));
            is_broken.then_some(Output::Ir(after))
        } else {
            self.same_crash(&finished, false)
        };
        let command = format!("opt < %s {}", shell_line(&args));
        Ok(output.map(|output| Pin { command, input: input.to_owned(), output }))
    }

    fn lowered(&self, compiler: &Outside, input: &str) -> Result<Option<Pin>, Error> {
        let failure = self.inquiry.verdict(compiler, input)?.and_then(Verdict::failure);
        let Some(failure) = failure.filter(|failure| self.inquiry.is_the_same(failure)) else {
            return Ok(None);
        };
        let is_llc = compiler.compiler.tool().kind == Kind::Llc;
        let output = match (failure.evidence, failure.ptx) {
            (_, Some(ptx)) => Output::Ptx { is_valid: self.is_valid(&ptx)?, text: ptx.to_string() },
            (Evidence::Crash(crash), None) => {
                // clang's driver outlives the crash, and exits.
                let is_signal = is_llc && crash.log.contains("Stack dump");
                Output::Crash { log: crash.log, is_signal, is_front_end: false }
            }
            _ => return Ok(None),
        };
        let command = compiler.command(true).replace('%', "%%");
        let flags = command.split_once(' ').and_then(|it| it.1.rsplit_once(" kernel.ll"));
        let flags = flags.expect("a command names its input").0;
        let command =
            if is_llc { format!("llc < %s {flags}") } else { format!("clang {flags} %s -o -") };
        Ok(Some(Pin { command, input: input.to_owned(), output }))
    }

    fn same_crash(&self, finished: &Finished, is_front_end: bool) -> Option<Output> {
        match (Compiled::of_failure(finished), &self.inquiry.failure.evidence) {
            (Compiled::Crashed(crash), Evidence::Crash(known))
                if crash.signature == known.signature =>
            {
                let is_signal = matches!(finished.ending, Ending::Signalled(_));
                Some(Output::Crash { log: crash.log, is_signal, is_front_end })
            }
            _ => None,
        }
    }

    fn is_valid(&self, ptx: &str) -> Result<Option<bool>, Error> {
        if self.accused.compiler.tool().version.major < FIRST_WITH_PTXAS {
            return Ok(None);
        }
        let Some(ptxas) = self.inquiry.judge.ptxas() else { return Ok(Some(true)) };
        Ok(match tolerate(ptxas.check(ptx, self.accused.options.limits))? {
            Some(Validity::Accepted) => Some(true),
            Some(Validity::Rejected(_)) => Some(false),
            _ => None,
        })
    }

    /// The release's llc, or else its clang with the optimizer off.
    fn code_generator(&self) -> Result<Option<Outside>, Error> {
        if self.accused.compiler.tool().kind == Kind::Llc {
            return Ok(Some(self.accused.clone()));
        }
        let Some(llc) = self.tool(Kind::Llc) else {
            let clang = self.reading_ir(self.accused);
            return Ok(Some(clang.with_flags(["-Xclang", "-disable-llvm-passes"])));
        };
        // llc has no levels for size, and unlike clang it optimizes unless told not to.
        let level =
            Some(self.level().unwrap_or("-O0")).filter(|it| ["-O0", "-O1", "-O3"].contains(it));
        let setup = Setup { arch: self.accused.options.arch.clone(), ..Setup::default() };
        let llc = tolerate(self.inquiry.toolchains.compiler_for(&llc))?;
        Ok(llc.map(|llc| self.reading_ir(&Outside::new(llc, &setup)).with_flags(level)))
    }

    fn without_optimizing(&self) -> Outside {
        self.reading_ir(self.accused).with_flags(["-O0"])
    }

    fn reading_ir(&self, compiler: &Outside) -> Outside {
        let mut compiler = compiler.clone();
        let limits = self.accused.options.limits;
        compiler.options =
            Options { language: Language::LlvmIr, sdk: None, limits, ..compiler.options };
        compiler
    }

    /// The tool of the accused's very release: another's output may differ.
    fn tool(&self, kind: Kind) -> Option<Tool> {
        let version = self.accused.compiler.tool().version;
        let tool = self.inquiry.toolchains.find_release(kind, version.major);
        tool.filter(|tool| tool.version == version)
    }

    fn run(&self, tool: &Tool, input: &str, args: &[&str]) -> Result<Option<Finished>, Error> {
        Ok(tolerate(tool.run_on(input, args, self.accused.options.limits))?)
    }

    fn level(&self) -> Option<&str> {
        let flags = self.accused.compiler.flags();
        flags.iter().map(String::as_str).rfind(|flag| flag.starts_with("-O"))
    }

    fn arch(&self) -> String {
        self.accused.options.arch.to_string()
    }
}
