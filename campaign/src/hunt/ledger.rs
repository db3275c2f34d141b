//! What a campaign knows and has counted, and its copy on disk.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use warpsmith_corpus::{
    self as corpus, Corpus, CpuSeconds, Files, Finding, Kind, Latest, Run, Sample, Shelf, Snapshot,
    State, Stored, Traits,
};
use warpsmith_judge::{Compiler, Doubt, Verdict, builtin_cpu_time};
use warpsmith_toolchains::cpu_time;

use super::Plan;
use super::steering::{Census, Steering, Victims};
use super::worker::Specimen;
use crate::{Error, build_of};

/// The shares of the jobs' time up to which hits that look known are sampled freely, and any hits
/// are looked into.
const SHARE_FOR_KNOWN: f64 = 0.1;
const SHARE_FOR_NEW: f64 = 0.25;
/// The part of that time that failed builds get while wrong code waits too.
const SHARE_FOR_BUILDS: f64 = 0.4;
/// A short campaign is not held to the second share.
const HEAD_START: Duration = Duration::from_secs(45);
/// Each sample of the timeline is this much later than the last, so a long run keeps few enough.
const SAMPLE_SPACING: f64 = 1.02;

pub struct Ledger {
    pub run: Run,
    pub latest: Latest,
    pub known: Vec<Known>,
    pub waiting: VecDeque<Stored>,
    /// The jobs' time that has gone into hits.
    spent: Duration,
    /// The part of it that has gone into reducing failed builds.
    spent_on_builds: Duration,
    pub kernels: Census,
}

pub struct Known {
    pub stored: Stored,
    /// This run found it, so nobody has yet been told of its example.
    is_fresh: bool,
    hits_in_run: Victims,
    is_unsaved: bool,
}

/// Whose findings a hit is matched with, and the spec that it is counted under.
pub struct Accused<'a> {
    pub family: String,
    pub spec: &'a str,
}

/// A finding's place in the ledger.
#[derive(Clone, Copy)]
pub struct KnownId(usize);

/// What is left of the time for hits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allowance {
    Ample,
    OnlyForNew,
    Spent,
}

impl<'a> Accused<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self { family: finding.identity.family.clone(), spec: &finding.compiler.spec }
    }
}

impl Known {
    fn is_improved_by(&self, case: &Finding) -> bool {
        self.is_fresh && case.identity.is_plainer_than(&self.stored.finding.identity)
    }
}

impl Ledger {
    pub fn open(corpus: &Corpus, plan: &Plan, first_seed: u64) -> Result<Self, Error> {
        let Snapshot { findings, pending, latest: before, .. } = corpus.snapshot()?;
        let started = corpus::now();
        let stamp: String = started.chars().filter(char::is_ascii_digit).collect();
        let run = Run {
            format: corpus::FORMAT,
            // The random part tells apart shards that start in the same second.
            id: format!(
                "{}-{}-{:06x}",
                &stamp[..8],
                &stamp[8..],
                RandomState::new().hash_one(()) >> 40
            ),
            started,
            first_seed,
            shard: plan.shard.map(|shard| shard.to_string()),
            ..Run::default()
        };
        let know = |mut stored: Stored| {
            let is_unsaved = apply_ignore_list(&mut stored.finding, plan);
            Known { stored, is_fresh: false, hits_in_run: Victims::default(), is_unsaved }
        };
        let known: Vec<Known> = findings.into_iter().map(know).collect();
        let failing =
            known.iter().map(|known| &known.stored.finding).filter(|finding| finding.is_failing());
        let untold = failing
            .map(|finding| &finding.id)
            .filter(|&id| before.is_untold && before.new_findings.contains(id));
        let latest = Latest {
            runs: [run.id.clone()].into(),
            new_findings: untold.cloned().collect(),
            is_untold: true,
        };
        Ok(Self {
            run,
            latest,
            known,
            waiting: pending.into(),
            spent: Duration::ZERO,
            spent_on_builds: Duration::ZERO,
            kernels: Census::default(),
        })
    }

    pub fn count_kernels<'a>(&mut self, specimens: impl Iterator<Item = &'a Specimen>) {
        for specimen in specimens {
            self.run.kernels += 1;
            self.kernels.add(specimen.tally.constructs.keys().copied());
        }
    }

    pub fn count_runs(&mut self, compiler: &dyn Compiler, verdicts: &[Verdict]) {
        let build = build_of(compiler);
        if !self.run.compilers.contains(&build) {
            self.run.compilers.push(build);
            self.run.compilers.sort();
        }
        self.run.runs += verdicts.len() as u64;
        self.run.hits += verdicts.iter().filter(|it| matches!(it, Verdict::Fail(_))).count() as u64;
    }

    /// Returns how many runs have now had a doubt like it.
    pub fn count_doubt(&mut self, doubt: &Doubt) -> u64 {
        let count = self.run.inconclusive.entry(doubt.label()).or_default();
        *count += 1;
        *count
    }

    pub fn charge(&mut self, time: Duration) {
        self.spent += time;
    }

    pub fn charge_reduction(&mut self, kind: Kind, time: Duration) {
        self.charge(time);
        self.spent_on_builds += if kind.is_simulated() { Duration::ZERO } else { time };
    }

    /// Each crash looks new by its message, so crashes would keep wrong code waiting for ever.
    pub fn is_turn_of(&self, kind: Kind) -> bool {
        kind.is_simulated() == (self.spent_on_builds > self.spent.mul_f64(SHARE_FOR_BUILDS))
    }

    /// `total` is the time that all jobs together have had.
    pub fn allowance(&self, total: Duration) -> Allowance {
        if self.spent <= total.mul_f64(SHARE_FOR_KNOWN) {
            Allowance::Ample
        } else if self.spent <= total.mul_f64(SHARE_FOR_NEW) + HEAD_START {
            Allowance::OnlyForNew
        } else {
            Allowance::Spent
        }
    }

    pub fn steering(&self) -> Steering {
        let bugs = self
            .known
            .iter()
            .map(|known| (&known.hits_in_run, !known.stored.finding.kind.is_simulated()));
        Steering::new(bugs, &self.kernels)
    }

    pub fn finding(&self, id: KnownId) -> &Finding {
        &self.known[id.0].stored.finding
    }

    pub fn count_hit(&mut self, id: KnownId, spec: &str, traits: &Traits, is_confirmed: bool) {
        let known = &mut self.known[id.0];
        let hits = known.stored.finding.hits_mut(&self.run.id, spec);
        (hits.count, hits.confirmed) = (hits.count + 1, hits.confirmed + u64::from(is_confirmed));
        known.hits_in_run.add(&traits.constructs);
        known.is_unsaved = true;
    }

    pub fn same_bug(&self, finding: &Finding) -> Option<KnownId> {
        self.known.iter().position(|known| known.stored.finding.is_same_bug(finding)).map(KnownId)
    }

    /// Whether `case` is a new bug, or a better example of a known one.
    pub fn would_keep_files_of(&self, case: &Finding) -> bool {
        self.same_bug(case).is_none_or(|id| self.known[id.0].is_improved_by(case))
    }

    /// Makes `case` the finding's example, if it is a better one.
    pub fn improve(
        &mut self,
        id: KnownId,
        case: &Finding,
        files: impl FnOnce(&Finding) -> Files,
    ) -> Result<(), Error> {
        let known = &mut self.known[id.0];
        if known.is_improved_by(case) {
            let Finding { id, state, identity, hits, history, .. } = known.stored.finding.clone();
            let improved = Finding { id, state, identity, hits, history, ..case.clone() };
            let files = files(&improved);
            known.stored.replace(improved, files)?;
        }
        Ok(())
    }

    /// Learns from another case of a known bug. Returns the finding if that is news.
    pub fn confirm(
        &mut self,
        id: KnownId,
        case: &Finding,
        corpus: &Corpus,
    ) -> Result<Option<&Stored>, Error> {
        self.count_hit(id, &case.compiler.spec, &case.identity.traits, case.is_reduced);
        let Known { stored, is_unsaved, .. } = &mut self.known[id.0];
        stored.finding.identity.absorb(&case.identity);
        let is_back = stored.finding.state == State::Fixed;
        if is_back {
            stored.finding.set_state(State::Regressed);
            self.latest.new_findings.insert(stored.finding.id.clone());
            corpus.save_latest(&self.latest)?;
        }
        stored.save()?;
        *is_unsaved = false;
        Ok(is_back.then_some(stored))
    }

    /// Stores a new finding. Returns it if that is news.
    pub fn add(
        &mut self,
        finding: Finding,
        corpus: &Corpus,
        files: impl FnOnce(&Finding) -> Files,
    ) -> Result<Option<&Stored>, Error> {
        let is_news = finding.is_failing();
        let stored = corpus.add(Shelf::Findings, finding, files)?;
        self.latest.new_findings.extend(is_news.then(|| stored.finding.id.clone()));
        let mut hits_in_run = Victims::default();
        hits_in_run.add(&stored.finding.identity.traits.constructs);
        self.known.push(Known { stored, is_fresh: true, hits_in_run, is_unsaved: false });
        corpus.save_latest(&self.latest)?;
        Ok(self.known.last().map(|known| &known.stored).filter(|_| is_news))
    }

    /// Brings the run's times up to date.
    pub fn take_stock(&mut self, elapsed: Duration, end_seed: u64, jobs: usize) {
        let (cpu, run) = (cpu_time(), &mut self.run);
        let total = (cpu.own + cpu.children).as_secs_f64();
        let compilers = (cpu.children + builtin_cpu_time()).as_secs_f64().min(total);
        (run.seconds, run.end_seed) = (elapsed.as_secs_f64(), end_seed);
        let share = (self.spent.as_secs_f64() / (run.seconds * jobs as f64)).min(1.0);
        run.cpu_seconds = CpuSeconds { compilers, reduction: total * share, total };
    }

    pub fn save(&mut self, corpus: &Corpus, is_last: bool) -> Result<(), Error> {
        let Run { seconds, kernels, hits, ref mut timeline, .. } = self.run;
        if is_last || timeline.last().is_none_or(|last| seconds >= last.seconds * SAMPLE_SPACING) {
            timeline.push(Sample {
                seconds,
                kernels,
                hits,
                new_findings: self.latest.new_findings.len() as u64,
            });
        }
        for known in self.known.iter_mut().filter(|known| known.is_unsaved) {
            known.stored.save()?;
            known.is_unsaved = false;
        }
        corpus.save_run(&self.run)?;
        Ok(corpus.save_latest(&self.latest)?)
    }

    pub fn of_family(
        &self,
        compiler: &Accused,
    ) -> impl Iterator<Item = (KnownId, &Finding)> + use<'_> {
        let family = compiler.family.clone();
        let findings = self
            .known
            .iter()
            .enumerate()
            .map(|(index, known)| (KnownId(index), &known.stored.finding));
        findings.filter(move |(_, finding)| finding.identity.family == family)
    }
}

/// Makes a finding ignored if the plan lists it and open again if not. Says whether it changed.
pub fn apply_ignore_list(finding: &mut Finding, plan: &Plan) -> bool {
    let Some(list) = &plan.ignore else { return false };
    match (finding.state, list.contains(&finding.id) || list.contains(&finding.identity.site)) {
        (State::Open | State::Regressed, true) => finding.set_state(State::Ignored),
        (State::Ignored, false) => finding.set_state(State::Open),
        _ => false,
    }
}
