//! Runs every compiler's build, and says which are wrong.
//!
//! A build that differs from the standard is only a suspect. [`grounds`] says what convicts it.

mod alibi;
mod grounds;
mod hardware;

use std::sync::Arc;

use rayon::prelude::*;
use warpsmith_judge::Kind;

use crate::cache::Cache;
use crate::check::Checker;
use crate::compare::{Comparison, Leeway, compare};
use crate::contender::Contender;
use crate::diagnosis::Diagnosis;
use crate::outcome::{Outcome, Results};
use crate::report::{Report, Row, Verdict};
use crate::workload::{Purpose, Workload};
use crate::workshop::Workshop;
pub use grounds::Conviction;

const FAST_FLOATS: &str = "its flags let it fuse, reorder or approximate floating-point operations";

/// What is known of the source.
pub enum Footing {
    /// The reference has run it, and these are its results.
    Reference(Arc<Results>),
    /// It passed every check.
    Checked,
    /// It is IR, which is taken to be defined.
    Assumed,
    /// No fault was found, but the search fell short for this reason.
    Open(String),
}

pub struct Trial<'a> {
    workshop: &'a Workshop<'a>,
    contenders: &'a [Contender],
    workload: Workload,
    pub footing: Footing,
    /// The build that checked the source, and its results.
    pub checker: Option<(Checker, Option<Arc<Results>>)>,
    /// A fault of the source that matters only if a build goes wrong.
    pub suspicion: Option<Diagnosis>,
    pub leeway: Leeway,
    runs: Cache<Outcome>,
}

/// How one build fared.
struct Hearing {
    contender: Contender,
    outcome: Outcome,
    text: String,
    standing: Standing,
}

#[derive(Clone, PartialEq, Eq)]
enum Standing {
    Right,
    /// It differs, for this good reason.
    Excused(&'static str),
    /// It did not get as far as a result.
    Absent,
    /// It differs, and cannot be convicted for this reason.
    Unproven(String),
    Suspect,
    /// With the grounds.
    Guilty(String),
}

impl<'a> Trial<'a> {
    pub fn new(
        workshop: &'a Workshop,
        contenders: &'a [Contender],
        workload: Workload,
        footing: Footing,
    ) -> Self {
        let (checker, suspicion, leeway) = Default::default();
        Self {
            workshop,
            contenders,
            workload,
            footing,
            checker,
            suspicion,
            leeway,
            runs: Cache::new(),
        }
    }

    pub fn hold(&self) -> Report {
        self.run_all();
        let mut hearings: Vec<_> = self.contenders.iter().map(|it| self.hear(it)).collect();
        if let Some(diagnosis) = self.alibi(&mut hearings) {
            return Report {
                compilers: self.rows(&hearings),
                ..diagnosis.report(&self.workshop.tools.source)
            };
        }
        self.doubt_the_prelude(&mut hearings);
        self.doubt_the_simulator(&mut hearings);
        let mut witnesses = Vec::new();
        let conviction = self.convict(&mut hearings, &mut witnesses);
        let mut report = self.verdict(&hearings);
        report.conviction = conviction;
        report.compilers = self.rows(&hearings);
        witnesses.retain(|witness| self.contenders.iter().all(|it| it.spec != witness.spec));
        report.witnesses = self.rows(&witnesses.iter().map(|it| self.hear(it)).collect::<Vec<_>>());
        if let Some((checker, Some(results))) = &self.checker {
            report.witnesses.push(Row::new(&checker.name(), self.assess(results, self.leeway).0));
        }
        for Hearing { contender, standing, .. } in &hearings {
            let note = match standing {
                Standing::Excused(why) => format!("the difference is legitimate: {why}"),
                Standing::Absent if report.verdict == Verdict::Ok => {
                    format!("this says nothing of {}", contender.spec)
                }
                Standing::Unproven(why) if report.verdict == Verdict::CompilerBug => why.clone(),
                _ => continue,
            };
            report.notes.extend((!report.notes.contains(&note)).then_some(note));
        }
        self.mind_expect(&mut report);
        self.explain_fusion(&hearings, &mut report);
        self.try_ptxas(&hearings, &mut report);
        report
    }

    /// The report on a source that is at fault, with what each compiler made of that.
    pub fn blame_the_source(&self, diagnosis: Diagnosis) -> Report {
        let outcomes = self.run_all();
        let is_empty = |it: &Results| {
            it.last_opcodes.iter().all(|it| matches!(&**it, "ret" | "exit" | "trap"))
        };
        let mut finished = self
            .contenders
            .iter()
            .zip(&outcomes)
            .filter_map(|(it, outcome)| Some((it, outcome.results()?)));
        let first = finished.find(|(_, results)| !is_empty(results));
        let rows = self.contenders.iter().zip(&outcomes).map(|(contender, outcome)| {
            let text = match (outcome.results(), first) {
                (Some(_), _) if self.workload.is_nothing() => "compiles it".to_owned(),
                (Some(results), Some((other, theirs))) if !is_empty(results) => {
                    match compare(theirs, results, self.leeway) {
                        Comparison::Different(how) => {
                            format!("emits code with other results than {}: {how}", other.spec)
                        }
                        _ => {
                            "emits code that runs to its end, with no sign of the fault".to_owned()
                        }
                    }
                }
                (Some(_), _) => "emits an empty kernel".to_owned(),
                (None, _) => outcome.to_string(),
            };
            self.row(contender, false, &text)
        });
        Report { compilers: rows.collect(), ..diagnosis.report(&self.workshop.tools.source) }
    }

    fn run_all(&self) -> Vec<Outcome> {
        self.contenders.par_iter().with_max_len(1).map(|contender| self.run(contender)).collect()
    }

    fn run(&self, contender: &Contender) -> Outcome {
        // Where the check never ended, the other builds are unlikely to, and would prove little.
        let is_futile =
            matches!((&self.footing, &self.checker), (Footing::Open(_), Some((_, None))));
        let work = self.workshop.tools.work() / if is_futile { 16 } else { 1 };
        self.runs.get(&contender.spec, || {
            let mut outcome =
                self.workload.run(&self.workshop.build(contender), Purpose::Comparing, work);
            // The reference vouches only for results that no order of the threads changes.
            if let (Footing::Reference(_), Outcome::Finished(results)) =
                (&self.footing, &mut outcome)
            {
                Arc::make_mut(results).depends_on_order = false;
            }
            outcome
        })
    }

    /// The right values, as far as the reference or the launch states them.
    fn stated(&self) -> Option<Arc<Results>> {
        match &self.footing {
            Footing::Reference(results) => Some(results.clone()),
            _ => self.expected().map(Arc::new),
        }
    }

    fn expected(&self) -> Option<Results> {
        Results::stated_by(self.workload.launch()?)
    }

    /// The results that others are set beside. They are not known to be right, only not to be wrong.
    fn baseline(&self) -> Option<Arc<Results>> {
        let checked = self.checker.iter().filter_map(|(_, results)| results.clone());
        let others = self.contenders.iter().filter_map(|it| self.run(it).results().cloned());
        let stated = self.stated();
        let misses = |it: &Results| {
            stated.as_ref().is_some_and(|stated| {
                matches!(compare(stated, it, self.leeway), Comparison::Different(_))
            })
        };
        checked
            .chain(others)
            .find(|results| !misses(results))
            .filter(|_| !matches!(self.footing, Footing::Reference(_)))
    }

    fn leeway_of(&self, contender: &Contender) -> Leeway {
        Leeway {
            floats: contender.relaxes_floats().then_some(FAST_FLOATS).or(self.leeway.floats),
            ..self.leeway
        }
    }

    fn hear(&self, contender: &Contender) -> Hearing {
        let outcome = self.run(contender);
        let is_vouched_for = matches!(self.footing, Footing::Reference(_));
        let is_quicker = |it: &Contender| {
            it.family() == contender.family()
                && !it.is_unoptimized()
                && self.workshop.build(it).is_ok()
        };
        let standing = match &outcome {
            Outcome::Finished(results) => {
                let (text, standing) = self.assess(results, self.leeway_of(contender));
                return Hearing { contender: contender.clone(), outcome, text, standing };
            }
            Outcome::Crashed(_) | Outcome::InvalidPtx(_) => {
                Standing::Guilty("no source excuses that".to_owned())
            }
            Outcome::TimedOut if is_vouched_for => {
                Standing::Guilty("the kernel is small and defined".to_owned())
            }
            Outcome::TimedOut if self.contenders.iter().any(is_quicker) => {
                Standing::Guilty("another release of it optimizes the file in time".to_owned())
            }
            Outcome::TimedOut => Standing::Unproven("a compiler passed its time limit".to_owned()),
            Outcome::Fault(_) | Outcome::Endless(_) => Standing::Suspect,
            Outcome::Refused(_) | Outcome::Unknown(_) | Outcome::Misfit(_) => Standing::Absent,
        };
        Hearing { contender: contender.clone(), text: outcome.to_string(), outcome, standing }
    }

    fn assess(&self, results: &Results, leeway: Leeway) -> (String, Standing) {
        let (stated, baseline) = (self.stated(), self.baseline());
        let mut comparisons =
            stated.iter().chain(&baseline).map(|standard| compare(standard, results, leeway));
        match comparisons.find(|comparison| *comparison != Comparison::Same) {
            Some(Comparison::Legitimate(how, why)) => {
                (format!("differs legitimately: {how}"), Standing::Excused(why))
            }
            Some(Comparison::Unproven(how, why)) => {
                (format!("differs: {how}"), Standing::Unproven(why.to_owned()))
            }
            Some(Comparison::Different(how)) => (format!("differs: {how}"), Standing::Suspect),
            _ if self.workload.is_nothing() => ("compiles it".to_owned(), Standing::Right),
            _ if stated.is_some() && self.expected().is_none() => {
                ("gives the reference's results".to_owned(), Standing::Right)
            }
            _ if stated.is_some() => ("gives the expected results".to_owned(), Standing::Right),
            _ => ("gives the baseline result".to_owned(), Standing::Right),
        }
    }

    fn verdict(&self, hearings: &[Hearing]) -> Report {
        let guilty: Vec<_> =
            hearings.iter().filter(|it| matches!(it.standing, Standing::Guilty(_))).collect();
        if let [
            Hearing { contender, outcome, text, standing: Standing::Guilty(grounds) },
            others @ ..,
        ] = &guilty[..]
        {
            let text = text.replacen("differs:", "gives a wrong result:", 1);
            let mut report =
                Report::new(Verdict::CompilerBug, format!("{} {text}", contender.spec));
            report.kind = Some(kind_of(outcome).name().to_owned());
            report.notes.push(format!("it is at fault because {grounds}"));
            report.notes.extend(
                (!others.is_empty())
                    .then(|| format!("{} of the compilers are at fault", guilty.len())),
            );
            return report;
        }
        let doubt = hearings.iter().find_map(|hearing| match &hearing.standing {
            Standing::Unproven(why) => Some(why.clone()),
            _ => None,
        });
        let has_result = hearings.iter().any(|it| it.standing != Standing::Absent);
        match (&self.footing, doubt) {
            (Footing::Open(why), _) => Report::inconclusive(why),
            (_, Some(why)) => Report::inconclusive(format!("no compiler can be blamed: {why}")),
            _ if !has_result => Report::inconclusive("no compiler's build could be run to its end"),
            (Footing::Assumed, _) => Report::new(
                Verdict::Ok,
                "the kernel behaves the same with every compiler, and the IR is taken to be defined",
            ),
            _ => {
                let mut report = Report::new(
                    Verdict::Ok,
                    "the source passes every check, and no compiler gets it wrong",
                );
                report.notes.push(crate::gpu::ONLY_PTX.to_owned());
                report
            }
        }
    }

    fn rows(&self, hearings: &[Hearing]) -> Vec<Row> {
        let row = |it: &Hearing| {
            self.row(&it.contender, matches!(it.standing, Standing::Guilty(_)), &it.text)
        };
        hearings.iter().map(row).collect()
    }

    fn row(&self, contender: &Contender, at_fault: bool, text: &str) -> Row {
        Row {
            at_fault,
            ..Row::new(&contender.spec, self.workshop.tools.source.in_users_terms(text))
        }
    }
}

/// The kind of compiler bug that `outcome` would be.
fn kind_of(outcome: &Outcome) -> Kind {
    match outcome {
        Outcome::Fault(violation) => Kind::of_violation(violation),
        Outcome::Endless(_) => Kind::Hang,
        Outcome::Crashed(_) => Kind::Crash,
        Outcome::TimedOut => Kind::CompileTimeout,
        Outcome::InvalidPtx(_) => Kind::InvalidPtx,
        _ => Kind::WrongResult,
    }
}
