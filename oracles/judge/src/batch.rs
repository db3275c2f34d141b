//! Compiles many kernels as one file, since starting a compiler costs more than a kernel does.

use std::sync::Arc;

use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::{Module, ParseErrorKind};
use warpsmith_toolchains::{Compiled, Obstacle, PtxasLevel, Stop, Unjudged, is_cancelled};

use crate::execute::{examine, simulate};
use crate::gpu::{self, Hearing, Images};
use crate::{
    Compiler, Doubt, Error, Evidence, Failure, Judge, Outside, Scrutiny, Subject, Verdict,
};

const PARTS_OF_A_FAILED_FILE: usize = 4;
const KERNELS_PER_TIME_LIMIT: usize = 64;
const KERNELS_WHEN_HURRIED: usize = 4;
const HURRIED_FRACTION: u32 = 5;

/// A subject under names that no other member of its batch has.
#[derive(Clone)]
pub struct Member<'a> {
    subject: &'a Subject,
    prefix: String,
}

pub struct Trial<'a> {
    pub judge: &'a Judge,
    pub compiler: &'a dyn Compiler,
}

/// How far a file got.
enum Built {
    Runnable(Box<Runnable>),
    /// No kernel in it can run, and this is what that means for a kernel that is alone.
    Blocked(Verdict),
}

struct Runnable {
    /// It holds a campaign's own kernels, and not those of a probe or a reduction.
    is_sampled: bool,
    source: Arc<str>,
    ptx: Arc<str>,
    module: Module,
    /// Present if it is to run on the GPU too.
    images: Option<Images>,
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
    /// A file that does not build is taken apart until the kernels at fault stand alone, so that
    /// no other is lost.
    pub fn split(&self, members: &[Member], scrutiny: Scrutiny) -> Result<Vec<Verdict>, Error> {
        let source = Arc::from(source_of(members));
        let patient = Outside::of(self.compiler).map(|outside| {
            let mut patient = outside.clone();
            patient.options.limits.time *= members.len().div_ceil(KERNELS_PER_TIME_LIMIT) as u32;
            patient
        });
        let trial = Trial { compiler: patient.as_ref().map_or(self.compiler, |it| it), ..*self };
        let whole = match trial.build(&source, Some(members[0].kernel()), scrutiny)? {
            Built::Runnable(file) => {
                let launch = |member: &Member| {
                    let Subject { case, steps } = member.subject;
                    (Launch { kernel: Some(member.kernel()), ..case.launch.clone() }, *steps)
                };
                return self.run(&file, members.iter().map(launch));
            }
            Built::Blocked(verdict) if members.len() == 1 => return Ok(vec![verdict]),
            Built::Blocked(verdict) => verdict.failure(),
        };
        let scrutiny = whole.as_ref().map_or(scrutiny, |whole| scrutiny.max(whole.scrutiny()));
        let mut verdicts = match (&whole, Outside::of(self.compiler)) {
            (Some(Failure { evidence: Evidence::Timeout, .. }), Some(outside)) => {
                self.split_slow(outside, members, scrutiny)?
            }
            (failure, _) => {
                let (mut rest, mut verdicts) = (members.to_vec(), Vec::new());
                let named = failure.as_ref().and_then(|failure| named_in(failure, members));
                let named = named.map(|at| (at, rest.remove(at)));
                // Where one kernel fails, another often does, and small files lose less to it.
                for part in rest.chunks(
                    members.len().div_ceil(PARTS_OF_A_FAILED_FILE).max(2).min(members.len() - 1),
                ) {
                    verdicts.extend(self.split(part, scrutiny)?);
                }
                if let Some((at, member)) = named {
                    verdicts.insert(at, self.split(&[member], scrutiny)?.remove(0));
                }
                verdicts
            }
        };
        // A failure that needs kernels from several parts is still one. Slowness only adds up.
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

    /// Halving would wait out the whole time limit at each step. So each few kernels get a part of
    /// it, and only those that overrun that get all of it, one by one.
    fn split_slow(
        &self,
        compiler: &Outside,
        members: &[Member],
        scrutiny: Scrutiny,
    ) -> Result<Vec<Verdict>, Error> {
        let mut hurried = compiler.clone();
        hurried.options.limits.time /= HURRIED_FRACTION;
        let mut verdicts = Vec::new();
        for few in members.chunks(KERNELS_WHEN_HURRIED) {
            let is_quick = few.len() < members.len()
                && !matches!(hurried.compile(&source_of(few))?, Compiled::Stopped(_));
            for part in few.chunks(if is_quick { few.len() } else { 1 }) {
                verdicts.extend(self.split(part, scrutiny)?);
            }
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
            Built::Runnable(file) => {
                Ok(self.run(&file, [(launch.clone(), steps)].into_iter())?.remove(0))
            }
            Built::Blocked(verdict) => Ok(verdict),
        }
    }

    pub fn build_only(&self, source: Arc<str>, scrutiny: Scrutiny) -> Result<Verdict, Error> {
        Ok(match self.build(&source, None, scrutiny)? {
            Built::Runnable(_) => Verdict::Pass,
            Built::Blocked(verdict) => verdict,
        })
    }

    fn build(
        &self,
        source: &Arc<str>,
        kernel: Option<String>,
        scrutiny: Scrutiny,
    ) -> Result<Built, Error> {
        let blame = |evidence, ptx, ptxas_level| {
            let failure = Failure {
                evidence,
                source: source.clone(),
                kernel: kernel.clone(),
                ptx,
                ptxas_level,
            };
            Built::Blocked(Verdict::Fail(Box::new(failure)))
        };
        let fail = |evidence, ptx| blame(evidence, ptx, None);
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
        let (module, is_sampled) = (Module::parse(&ptx), scrutiny == Scrutiny::Sampled);
        // Only ptxas can call PTX invalid: our parser may be the one that is wrong.
        let is_suspect = match &module {
            Ok(module) => !module.unsupported_forms().is_empty(),
            Err(error) => error.kind != ParseErrorKind::Limit,
        };
        let scrutiny = if is_suspect { scrutiny.max(Scrutiny::Parse) } else { scrutiny };
        if let Some(objection) =
            self.judge.validator.objection(&ptx, module.as_ref().ok(), scrutiny)?
        {
            return Ok(fail(Evidence::InvalidPtx(objection), Some(ptx)));
        }
        let module = match module {
            Ok(module) => module,
            Err(error) => return Ok(doubt(Doubt::Unreadable(error))),
        };
        let gpu = self.judge.gpu().filter(|_| scrutiny != Scrutiny::Never);
        let images = gpu.map(|gpu| gpu::assemble(gpu, &ptx)).transpose()?;
        match &images {
            Some(Err((level, Obstacle::Unassembled(Unjudged::Crashed(crash))))) => {
                return Ok(blame(Evidence::Crash(crash.clone()), Some(ptx), Some(*level)));
            }
            // It is invalid only if it is so for its own target too.
            Some(Err((_, Obstacle::Rejected(_)))) => {
                if let Some(objection) =
                    self.judge.validator.objection(&ptx, None, Scrutiny::Always)?
                {
                    return Ok(fail(Evidence::InvalidPtx(objection), Some(ptx)));
                }
            }
            _ => {}
        }
        Ok(Built::Runnable(Box::new(Runnable {
            source: source.clone(),
            ptx,
            module,
            images,
            is_sampled,
        })))
    }

    /// Each launch comes with the steps that it takes the reference.
    fn run(
        &self,
        file: &Runnable,
        launches: impl Iterator<Item = (Launch, u64)> + Clone,
    ) -> Result<Vec<Verdict>, Error> {
        let mut verdicts = Vec::new();
        for (ref launch, steps) in launches.clone() {
            stop_if_cancelled()?;
            let run = simulate(&file.module, launch, steps);
            if let (Ok(run), true) = (&run, file.is_sampled) {
                self.judge.note_opcodes(run.opcodes.names(&file.module));
            }
            verdicts.push(match run.and_then(|run| examine(run, launch)) {
                Ok(None) => Verdict::Pass,
                Ok(Some(evidence)) => file.fail(launch, evidence, None),
                Err(doubt) => Verdict::Inconclusive(doubt),
            });
        }
        let (Some(gpu), Some(images)) = (self.judge.gpu(), &file.images) else {
            return Ok(verdicts);
        };
        // Without the simulator's word, the GPU's could not tell the compiler from ptxas.
        let (open, cases): (Vec<_>, Vec<_>) = (verdicts.iter_mut().zip(launches))
            .filter(|(verdict, _)| !matches!(verdict, Verdict::Inconclusive(_)))
            .unzip();
        let exactly_named = |(launch, _): &(Launch, u64)| {
            let entry = file.module.entry(launch.kernel.as_deref()).expect("it has been run");
            Launch { kernel: Some(entry.to_owned()), ..launch.clone() }
        };
        let hearings = gpu::hear(gpu, images, &Vec::from_iter(cases.iter().map(exactly_named)))?;
        for ((verdict, (launch, steps)), hearing) in open.into_iter().zip(cases).zip(hearings) {
            file.revise(verdict, hearing, &launch, steps);
        }
        Ok(verdicts)
    }
}

impl Runnable {
    /// Weighs the simulator's verdict against the GPU's, by the table in [`crate::gpu`].
    fn revise(&self, verdict: &mut Verdict, mut hearing: Hearing, launch: &Launch, steps: u64) {
        if let (Verdict::Pass, Hearing::Wrong(..)) = (&verdict, &hearing) {
            let run = simulate(&self.module, launch, steps).expect("it has passed once");
            hearing = hearing.excused(&self.module, &run);
        }
        *verdict = match (&verdict, hearing) {
            (Verdict::Pass, Hearing::Wrong(level, evidence)) => {
                self.fail(launch, evidence, Some(level))
            }
            (Verdict::Pass, Hearing::Unheard(doubt)) => Verdict::Inconclusive(doubt),
            (Verdict::Fail(failure), Hearing::Right) => {
                Verdict::Inconclusive(Doubt::Suspect(Box::new(failure.evidence.clone())))
            }
            _ => return,
        };
    }

    fn fail(
        &self,
        launch: &Launch,
        evidence: Evidence,
        ptxas_level: Option<PtxasLevel>,
    ) -> Verdict {
        let (source, kernel, ptx) =
            (self.source.clone(), launch.kernel.clone(), Some(self.ptx.clone()));
        Verdict::Fail(Box::new(Failure { evidence, source, kernel, ptx, ptxas_level }))
    }
}

pub fn stop_if_cancelled() -> Result<(), Error> {
    if is_cancelled() { Err(warpsmith_toolchains::Error::Cancelled.into()) } else { Ok(()) }
}

fn source_of(members: &[Member]) -> String {
    let mut source = String::new();
    for Member { subject, prefix } in members {
        subject.case.program.print_prefixed(prefix, &mut source);
    }
    source
}

/// The member that a crash's log names, or in whose PTX ptxas has found fault.
fn named_in(failure: &Failure, members: &[Member]) -> Option<usize> {
    let text = match (&failure.evidence, &failure.ptx) {
        (Evidence::Crash(crash), _) => &crash.log[..],
        (Evidence::InvalidPtx(message), Some(ptx)) => {
            let line = message.split_once(", line ")?.1.split(';').next()?.parse().ok()?;
            &ptx[..ptx.split_inclusive('\n').take(line).map(str::len).sum()]
        }
        _ => return None,
    };
    let last_mention = |(at, member): (usize, &Member)| Some((text.rfind(&member.prefix)?, at));
    members.iter().enumerate().filter_map(last_mention).max().map(|(_, at)| at)
}
