//! Compiles many kernels as one file, since starting a compiler costs more than a kernel does.

use std::sync::Arc;

use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::{Module, ParseErrorKind};
use warpsmith_toolchains::{Compiled, Stop, is_cancelled};

use crate::execute::execute;
use crate::validity::Validator;
use crate::{Compiler, Doubt, Error, Evidence, Failure, Scrutiny, Subject, Verdict};

/// A subject under names that no other member of its batch has.
pub struct Member<'a> {
    subject: &'a Subject,
    prefix: String,
}

pub struct Trial<'a> {
    pub validator: &'a Validator,
    pub compiler: &'a dyn Compiler,
}

/// How far a file got.
enum Built {
    Runnable(Box<Module>, Arc<str>),
    /// No kernel in it can run, and this is what that means for a kernel that is alone.
    Blocked(Verdict),
}

impl<'a> Member<'a> {
    pub fn new((number, subject): (usize, &&'a Subject)) -> Self {
        Self { subject, prefix: format!("b{number}_") }
    }

    fn kernel(&self) -> String {
        let case = &self.subject.case;
        let kernel =
            case.program.kernel(case.launch.kernel.as_deref()).expect("the reference has run it");
        format!("{}{}", self.prefix, case.program[kernel].name)
    }
}

impl Trial<'_> {
    /// A file that does not build is halved until the kernels at fault stand alone, so that no
    /// other is lost.
    pub fn split(&self, members: &[Member], scrutiny: Scrutiny) -> Result<Vec<Verdict>, Error> {
        let mut source = String::new();
        members.iter().for_each(|member| {
            member.subject.case.program.print_prefixed(&member.prefix, &mut source)
        });
        let source = Arc::from(source);
        let whole = match self.build(&source, Some(members[0].kernel()), scrutiny)? {
            Built::Runnable(module, ptx) => {
                let run = |member: &Member| {
                    let Subject { case, steps } = member.subject;
                    let launch = Launch { kernel: Some(member.kernel()), ..case.launch.clone() };
                    run(&module, &ptx, &source, &launch, *steps)
                };
                return members.iter().map(run).collect();
            }
            Built::Blocked(verdict) if members.len() == 1 => return Ok(vec![verdict]),
            Built::Blocked(verdict) => verdict.failure(),
        };
        let scrutiny = whole.as_ref().map_or(scrutiny, |whole| scrutiny.max(whole.scrutiny()));
        let (first, second) = members.split_at(members.len() / 2);
        let mut verdicts = self.split(first, scrutiny)?;
        verdicts.extend(self.split(second, scrutiny)?);
        // A failure that needs kernels from both halves is still one. Slowness only adds up.
        let is_explained = |whole: &Failure| {
            matches!(whole.evidence, Evidence::Timeout)
                || verdicts.iter().any(
                    |verdict| matches!(verdict, Verdict::Fail(part) if part.kind() == whole.kind()),
                )
        };
        if let Some(whole) = whole.filter(|whole| !is_explained(whole)) {
            verdicts[0] = Verdict::Fail(Box::new(whole));
        }
        Ok(verdicts)
    }

    pub fn single(
        &self,
        source: Arc<str>,
        launch: &Launch,
        steps: u64,
        scrutiny: Scrutiny,
    ) -> Result<Verdict, Error> {
        match self.build(&source, launch.kernel.clone(), scrutiny)? {
            Built::Runnable(module, ptx) => run(&module, &ptx, &source, launch, steps),
            Built::Blocked(verdict) => Ok(verdict),
        }
    }

    pub fn build_only(&self, source: Arc<str>, scrutiny: Scrutiny) -> Result<Verdict, Error> {
        Ok(match self.build(&source, None, scrutiny)? {
            Built::Runnable(..) => Verdict::Pass,
            Built::Blocked(verdict) => verdict,
        })
    }

    fn build(
        &self,
        source: &Arc<str>,
        kernel: Option<String>,
        scrutiny: Scrutiny,
    ) -> Result<Built, Error> {
        let fail = |evidence, ptx| {
            Built::Blocked(Verdict::Fail(Box::new(Failure {
                evidence,
                source: source.clone(),
                kernel,
                ptx,
            })))
        };
        let doubt = |doubt| Built::Blocked(Verdict::Inconclusive(doubt));
        let compiled = self.compiler.compile(source)?;
        stop_if_cancelled()?;
        let ptx: Arc<str> = match compiled {
            Compiled::Ptx(ptx) => ptx.into(),
            Compiled::Rejected(message) if self.compiler.accepts_all_cuda() => {
                return Ok(fail(Evidence::Rejected(message), None));
            }
            Compiled::Rejected(message) => return Ok(doubt(Doubt::CannotCompile(message))),
            Compiled::Crashed(crash) => return Ok(fail(Evidence::Crash(crash), None)),
            Compiled::Stopped(Stop::TimedOut) => return Ok(fail(Evidence::Timeout, None)),
            Compiled::Stopped(stop) => return Ok(doubt(Doubt::Stopped(stop))),
        };
        let module = Module::parse(&ptx);
        // Only ptxas can call PTX invalid: our parser may be the one that is wrong.
        let is_suspect = module.as_ref().is_err_and(|error| error.kind != ParseErrorKind::Limit);
        let scrutiny = if is_suspect { scrutiny.max(Scrutiny::Parse) } else { scrutiny };
        if let Some(objection) = self.validator.objection(&ptx, module.as_ref().ok(), scrutiny)? {
            return Ok(fail(Evidence::InvalidPtx(objection), Some(ptx)));
        }
        Ok(match module {
            Ok(module) => Built::Runnable(Box::new(module), ptx),
            Err(error) => doubt(Doubt::Unreadable(error)),
        })
    }
}

fn run(
    module: &Module,
    ptx: &Arc<str>,
    source: &Arc<str>,
    launch: &Launch,
    steps: u64,
) -> Result<Verdict, Error> {
    stop_if_cancelled()?;
    Ok(match execute(module, launch, steps) {
        Ok(None) => Verdict::Pass,
        Ok(Some(evidence)) => {
            let (source, kernel, ptx) = (source.clone(), launch.kernel.clone(), Some(ptx.clone()));
            Verdict::Fail(Box::new(Failure { evidence, source, kernel, ptx }))
        }
        Err(doubt) => Verdict::Inconclusive(doubt),
    })
}

pub fn stop_if_cancelled() -> Result<(), Error> {
    if is_cancelled() { Err(warpsmith_toolchains::Error::Cancelled.into()) } else { Ok(()) }
}
