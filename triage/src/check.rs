//! Looks for undefined behaviour in a source that the reference cannot vouch for.
//!
//! The instrumented build can itself be miscompiled. So a fault that only the simulator sees is put
//! to a second compiler, and stands only if that does not run clean. One bug can be in several
//! releases, so where an `expect` can tell which build is right, all are asked.

use std::sync::Arc;

use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::{Fault, Place, Role, Undefined, Use, Violation, ViolationKind};
use warpsmith_toolchains::Kind;

use crate::Error;
use crate::compare::{Comparison, Leeway, compare};
use crate::contender::Contender;
use crate::diagnosis::Diagnosis;
use crate::host;
use crate::outcome::{Outcome, Results};
use crate::workload::{Purpose, Workload};
use crate::workshop::{Build, Workshop};

const OLDEST_CLANG: u32 = 13;
const PEERS_OF_A_SANITIZER: usize = 2;

/// What starts the kernels.
pub enum Starter {
    Launch(Launch),
    Main(host::Program),
}

/// A run that settles what all other builds are given to do.
pub struct Session {
    pub workload: Workload,
    pub outcome: Outcome,
    /// What the fault is, if the outcome is one or the host code has one.
    pub diagnosis: Option<Diagnosis>,
    pub output: String,
    pub notes: Vec<String>,
}

pub struct Check {
    pub checker: Checker,
    pub session: Session,
    /// The fault that another build has, if nothing says which of the two is right.
    dispute: Option<String>,
}

#[derive(Clone)]
pub struct Checker {
    pub contender: Contender,
    pub build: Arc<Build>,
    /// If not, it is a plain unoptimized build, in which only the simulator's checks work.
    pub is_instrumented: bool,
}

impl Checker {
    /// The newest clang's build, or else that of whichever compiler takes the file.
    pub fn choose(workshop: &Workshop, contenders: &[Contender]) -> Option<Self> {
        let newest = workshop.tools.newest_clang().map(|clang| clang.path.clone());
        let named = contenders.iter().filter_map(|it| it.outside()).map(|it| it.compiler.tool());
        let clangs = newest
            .into_iter()
            .chain(named.filter(|it| it.kind == Kind::Clang).map(|it| it.path.clone()));
        let instrumented = clangs.filter_map(|path| Self::instrumented(workshop, &path));
        let plain =
            ["nvcc -G", "builtin -O0"].into_iter().filter_map(|spec| Self::plain(workshop, spec));
        instrumented.chain(plain).next()
    }

    pub fn name(&self) -> String {
        let name = self.contender.outside().map(|outside| outside.compiler.tool().name());
        match name.filter(|_| self.is_instrumented) {
            Some(name) => format!("{name} -O0 with checks"),
            None => self.contender.spec.clone(),
        }
    }

    fn instrumented(workshop: &Workshop, clang: &std::path::Path) -> Option<Self> {
        let spec = warpsmith_toolchains::shell_line(&[clang.to_str()?]);
        let contender = Contender::witness(workshop.tools, &spec)?;
        Some(Self {
            build: workshop.instrumented(&contender, false).ok()?,
            contender,
            is_instrumented: true,
        })
    }

    fn plain(workshop: &Workshop, spec: &str) -> Option<Self> {
        let mut contender = Contender::witness(workshop.tools, spec)?;
        contender.spec = spec.to_owned();
        Some(Self { build: workshop.build(&contender).ok()?, contender, is_instrumented: false })
    }

    /// Those who can give a second opinion on `violation`, each built when it is asked: nvcc, and
    /// then the other releases of clang: the oldest, and the rest from the newest down.
    fn peers<'a>(
        &'a self,
        workshop: &'a Workshop,
        violation: &Violation,
    ) -> impl Iterator<Item = Self> + 'a {
        let own = self
            .contender
            .outside()
            .filter(|_| self.is_instrumented)
            .map(|it| it.compiler.tool().version.major);
        let nvcc = own.filter(|_| !self.sees_alone(violation)).map(|_| "nvcc -G");
        let older = own
            .into_iter()
            .flat_map(|own| (OLDEST_CLANG..own).take(1).chain((OLDEST_CLANG + 1..own).rev()));
        let clangs = older
            .filter_map(|release| workshop.tools.toolchains().find_release(Kind::Clang, release));
        let nvcc = nvcc.into_iter().filter_map(|spec| Self::plain(workshop, spec));
        nvcc.chain(clangs.filter_map(|clang| Self::instrumented(workshop, &clang.path)))
    }

    /// Whether the fault needs our instrumentation to show. Even with `-G`, nvcc keeps a function's
    /// locals in one block, and gives a variable that was never written some value.
    fn sees_alone(&self, violation: &Violation) -> bool {
        match &violation.fault {
            Fault::OutOfBounds { access } => access.is_local(),
            Fault::Sanitized(_) | Fault::UseAfterScope { .. } | Fault::SkippedBarrier { .. } => {
                true
            }
            _ => self.reads_unwritten_variable(violation),
        }
    }

    pub fn reads_unwritten_variable(&self, violation: &Violation) -> bool {
        let read = first_read(violation);
        matches!(violation.fault, Fault::UndefinedValue { value: Undefined::Uninitialized, .. })
            && read
                .source
                .as_ref()
                .is_some_and(|at| self.build.facts.scalar_reads.contains(&(at.line, at.column)))
    }
}

impl Starter {
    pub fn start(&self, workshop: &Workshop, build: &Build) -> Result<Session, Error> {
        let tools = workshop.tools;
        let launch = match self {
            Self::Main(program) => return program.run(tools, build),
            Self::Launch(launch) => launch,
        };
        let workload = Workload::Launch(launch.clone());
        let outcome = workload.run_logging(build, Purpose::Checking, tools.work(), &mut |_| {});
        let diagnosis = match &outcome {
            Outcome::Fault(violation) => Some(Diagnosis::of_simulator(violation, &tools.source)),
            _ => None,
        };
        let output = outcome.results().map(|it| it.printed.concat());
        Ok(Session {
            workload,
            outcome,
            diagnosis,
            output: output.unwrap_or_default(),
            notes: Vec::new(),
        })
    }
}

impl Session {
    /// A thread that runs ahead of a missing barrier finds garbage, and stops there before the race
    /// shows. Gives the purpose of the run that shows the fault.
    fn trace_garbage_to_race(&mut self, workshop: &Workshop, build: &Build) -> Purpose {
        let tools = workshop.tools;
        if let Outcome::Fault(garbage) = &self.outcome
            && let Fault::UndefinedValue {
                value: Undefined::Uninitialized,
                used: Use::Branch | Use::Address,
            } = garbage.fault
            && let Outcome::Fault(race) =
                self.workload.run_logging(build, Purpose::SeekingRaces, tools.work(), &mut |_| {})
            && race.kind() == ViolationKind::DataRace
            && race.place == *first_read(garbage)
        {
            (self.diagnosis, self.outcome) =
                (Some(Diagnosis::of_simulator(&race, &tools.source)), Outcome::Fault(race));
            return Purpose::SeekingRaces;
        }
        Purpose::Checking
    }
}

/// Where the garbage that `violation` is about was loaded.
fn first_read(violation: &Violation) -> &Place {
    violation
        .related
        .iter()
        .find(|it| it.role == Role::Source)
        .map_or(&violation.place, |it| &it.place)
}

impl Check {
    pub fn run(workshop: &Workshop, checker: Checker, starter: &Starter) -> Result<Self, Error> {
        let mut session = starter.start(workshop, &checker.build)?;
        let purpose = session.trace_garbage_to_race(workshop, &checker.build);
        let (Outcome::Fault(violation), Some(diagnosis)) =
            (&session.outcome, &mut session.diagnosis)
        else {
            return Ok(Self { checker, session, dispute: None });
        };
        let stated = session.workload.launch().and_then(Results::stated_by);
        let is_sanitized = matches!(violation.fault, Fault::Sanitized(_));
        let mut seconder = None;
        // A sanitizer is seldom wrong, so it takes an `expect` to doubt it, and few are asked.
        let most = match (is_sanitized, &stated) {
            (true, None) => 0,
            (true, Some(_)) => PEERS_OF_A_SANITIZER,
            (false, _) => usize::MAX,
        };
        for peer in checker.peers(workshop, violation).take(most) {
            match session.workload.run_logging(
                &peer.build,
                purpose,
                workshop.tools.work(),
                &mut |_| {},
            ) {
                Outcome::Fault(theirs) if theirs.kind() == violation.kind() => {
                    seconder.get_or_insert(peer.name());
                    if stated.is_none() || !peer.is_instrumented {
                        break;
                    }
                }
                // The peer has garbage too, and only takes it for padding.
                Outcome::Finished(results)
                    if violation.kind() == ViolationKind::Uninitialized
                        && results.has_garbage() => {}
                Outcome::Finished(results) => {
                    let is_right = stated.as_ref().is_some_and(|it| {
                        compare(it, &results, Leeway::default()) == Comparison::Same
                    });
                    if is_right || seconder.is_none() && !is_sanitized {
                        let mut session = starter.start(workshop, &peer.build)?;
                        let (ours, theirs, fault) =
                            (checker.name(), peer.name(), diagnosis.summary());
                        let dispute = format!("under {ours}, but not under {theirs}, {fault}");
                        session.notes.extend(is_right.then(|| dispute.clone()));
                        return Ok(Self {
                            checker: peer,
                            session,
                            dispute: (!is_right).then_some(dispute),
                        });
                    }
                }
                _ => {}
            }
        }
        diagnosis.notes.extend((!is_sanitized).then(|| match seconder {
            Some(seconder) => format!("{} and {seconder} both show it", checker.name()),
            None => format!(
                "this is unconfirmed: only the build by {} could be checked",
                checker.name()
            ),
        }));
        Ok(Self { checker, session, dispute: None })
    }

    /// Why the source cannot be called defined, though no fault was found.
    pub fn gap(&self) -> Option<String> {
        Some(match &self.session.outcome {
            Outcome::Finished(_) if self.checker.is_instrumented || self.dispute.is_some() => {
                return self.dispute.clone();
            }
            Outcome::Finished(_) => format!(
                "no clang could check the source, and {} does not show overflows, shifts or overruns of locals",
                self.checker.name()
            ),
            Outcome::Endless(reason) => format!("the kernel may never end: {reason}"),
            Outcome::Unknown(why) | Outcome::Misfit(why) => why.clone(),
            other => format!("{} {other}", self.checker.name()),
        })
    }
}
