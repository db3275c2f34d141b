//! Looks for undefined behaviour in a source that the reference cannot vouch for.
//!
//! The instrumented build can itself be miscompiled. So a fault that only the simulator sees is put
//! to a second compiler, and stands only if that does not run clean.

use std::sync::Arc;

use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::{Fault, Role, Undefined, Violation, ViolationKind};
use warpsmith_toolchains::Kind;

use crate::Error;
use crate::contender::Contender;
use crate::diagnosis::Diagnosis;
use crate::host;
use crate::outcome::Outcome;
use crate::workload::{Purpose, Workload};
use crate::workshop::{Build, Workshop};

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

    /// Those who can give a second opinion on `violation`, each built when it is asked.
    fn peers<'a>(
        &'a self,
        workshop: &'a Workshop,
        violation: &Violation,
    ) -> impl Iterator<Item = Self> + 'a {
        let own = self.contender.outside().map(|outside| outside.compiler.tool().version.major);
        let nvcc = (self.is_instrumented && !self.sees_alone(violation)).then_some("nvcc -G");
        let other_release = std::iter::once_with(move || {
            let older = (own? - 10..own?)
                .rev()
                .find_map(|it| workshop.tools.toolchains().find_release(Kind::Clang, it));
            Self::instrumented(workshop, &older.filter(|_| self.is_instrumented)?.path)
        });
        nvcc.into_iter()
            .filter_map(|spec| Self::plain(workshop, spec))
            .chain(other_release.flatten())
    }

    /// Whether the fault needs our instrumentation to show. Even with `-G`, nvcc keeps a function's
    /// locals in one block, and gives a variable that was never written some value.
    fn sees_alone(&self, violation: &Violation) -> bool {
        match &violation.fault {
            Fault::OutOfBounds { access } => access.is_local(),
            Fault::UseAfterScope { .. } => true,
            _ => self.reads_unwritten_variable(violation),
        }
    }

    pub fn reads_unwritten_variable(&self, violation: &Violation) -> bool {
        let read = violation
            .related
            .iter()
            .find(|it| it.role == Role::Source)
            .map_or(&violation.place, |it| &it.place);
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
        let output = outcome.results().map(|it| String::from_utf8_lossy(&it.printed).into_owned());
        Ok(Session {
            workload,
            outcome,
            diagnosis,
            output: output.unwrap_or_default(),
            notes: Vec::new(),
        })
    }
}

impl Check {
    pub fn run(workshop: &Workshop, checker: Checker, starter: &Starter) -> Result<Self, Error> {
        let mut session = starter.start(workshop, &checker.build)?;
        let (Outcome::Fault(violation), Some(diagnosis)) =
            (&session.outcome, &mut session.diagnosis)
        else {
            return Ok(Self { checker, session });
        };
        if matches!(violation.fault, Fault::Sanitized(_)) {
            return Ok(Self { checker, session });
        }
        let mut confirmation =
            format!("this is unconfirmed: only the build by {} could be checked", checker.name());
        for peer in checker.peers(workshop, violation) {
            match session.workload.run_logging(
                &peer.build,
                Purpose::Checking,
                workshop.tools.work(),
                &mut |_| {},
            ) {
                Outcome::Fault(theirs) if theirs.kind() == violation.kind() => {
                    confirmation = format!("{} and {} both show it", checker.name(), peer.name());
                    break;
                }
                // The peer has garbage too, and only takes it for padding.
                Outcome::Finished(results)
                    if violation.kind() == ViolationKind::Uninitialized
                        && results.has_garbage() => {}
                Outcome::Finished(_) => {
                    let mut second = starter.start(workshop, &peer.build)?;
                    let (ours, theirs, fault) = (checker.name(), peer.name(), diagnosis.summary());
                    second.notes.push(format!("under {ours}, but not under {theirs}, {fault}"));
                    return Ok(Self { checker: peer, session: second });
                }
                _ => {}
            }
        }
        diagnosis.notes.push(confirmation);
        Ok(Self { checker, session })
    }

    /// Why the source cannot be called defined, though no fault was found.
    pub fn gap(&self) -> Option<String> {
        Some(match &self.session.outcome {
            Outcome::Finished(_) if self.checker.is_instrumented => return None,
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
