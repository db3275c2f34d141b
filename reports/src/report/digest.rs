//! A folder sorted and summed up, as every form of the report needs it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use warpsmith_corpus::{Build, CpuSeconds, Finding, Run, Snapshot, State, Stored};

use crate::text::{counted, duration, minute};
use crate::wording::Title;

pub struct Digest<'a> {
    pub snapshot: &'a Snapshot,
    /// By standing, and then with the most hits first.
    pub entries: Vec<Entry<'a>>,
    /// The last run, or the shards of the last merge. Oldest first.
    pub latest_runs: Vec<&'a Run>,
    pub latest: Totals<'a>,
    pub all: Totals<'a>,
}

pub struct Entry<'a> {
    pub stored: &'a Stored,
    pub finding: &'a Finding,
    pub title: Title,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It was first seen, or came back, in the latest run.
    New,
    Known,
    Fixed,
    /// Flaky or ignored.
    SetAside,
}

#[derive(Default)]
pub struct Totals<'a> {
    pub kernels: u64,
    pub runs: u64,
    pub hits: u64,
    pub inconclusive: BTreeMap<&'a str, u64>,
    pub cpu: CpuSeconds,
}

impl<'a> Digest<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let entry = |stored: &'a Stored| {
            let finding = &stored.finding;
            let standing = match finding.state {
                State::Fixed => Standing::Fixed,
                State::Flaky | State::Ignored => Standing::SetAside,
                _ if snapshot.latest.new_findings.contains(&finding.id) => Standing::New,
                State::Open | State::Regressed => Standing::Known,
            };
            Entry { stored, finding, title: Title::of(finding), standing }
        };
        let mut entries: Vec<_> = snapshot.findings.par_iter().map(entry).collect();
        entries.sort_by_cached_key(|entry| (entry.standing, Reverse(entry.finding.hit_count())));

        let is_latest = |run: &&Run| snapshot.latest.runs.contains(&run.id);
        let mut latest_runs: Vec<_> = snapshot.runs.iter().filter(is_latest).collect();
        if latest_runs.is_empty() {
            latest_runs.extend(snapshot.runs.last());
        }
        let (latest, all) = (Totals::of(latest_runs.iter().copied()), Totals::of(&snapshot.runs));
        Self { snapshot, entries, latest_runs, latest, all }
    }

    pub fn with(&self, standing: Standing) -> &[Entry<'a>] {
        let start = self.entries.partition_point(|entry| entry.standing < standing);
        &self.entries[start..self.entries.partition_point(|entry| entry.standing <= standing)]
    }

    /// Such as "2 new, 5 known and 1 fixed".
    pub fn counts(&self) -> String {
        let [new, known, fixed, _] = Standing::ALL.map(|standing| self.with(standing).len());
        format!("{new} new, {known} known and {fixed} fixed")
    }

    /// A sentence on the latest run.
    pub fn latest_in_words(&self) -> String {
        let Some(first) = self.latest_runs.first() else {
            return "No run has been recorded.".to_owned();
        };
        let seconds = self.latest_runs.iter().map(|run| run.seconds).fold(0.0, f64::max);
        let parts = match self.latest_runs.len() {
            1 => String::new(),
            count => format!(" on {count} shards"),
        };
        format!(
            "The latest run started on {} and tested {} in {}{parts}.",
            minute(&first.started),
            counted(self.latest.kernels, "kernel"),
            duration(seconds),
        )
    }

    /// Sentences on what a reader must know before trusting the numbers.
    pub fn caveats(&self) -> Vec<String> {
        let planted = self.entries.iter().filter(|entry| !entry.finding.planted.is_empty()).count();
        let planted = (planted > 0).then(|| {
            format!(
                "Planted faults, which are not real bugs, caused {}.",
                counted(planted as u64, "finding")
            )
        });
        let pending = self.snapshot.pending.len() as u64;
        let pending = (pending > 0).then(|| {
            format!("The next run has {} left to reduce, not listed here.", counted(pending, "hit"))
        });
        planted.into_iter().chain(pending).collect()
    }

    /// Each compiler of the latest run, with the architectures that it compiled for.
    pub fn latest_compilers(&self) -> Vec<(&'a Build, Vec<&'a str>)> {
        let builds: BTreeSet<_> = self.latest_runs.iter().flat_map(|run| &run.compilers).collect();
        let builds = Vec::from_iter(builds);
        let groups = builds.chunk_by(|a, b| (&a.spec, &a.version) == (&b.spec, &b.version));
        groups.map(|group| (group[0], group.iter().map(|build| &*build.arch).collect())).collect()
    }

    /// The compilers that the latest run had to drop, and why, by spec.
    pub fn broken(&self) -> BTreeMap<&'a str, &'a str> {
        let broken = self.latest_runs.iter().flat_map(|run| &run.broken);
        broken.map(|(spec, reason)| (spec.as_str(), reason.as_str())).collect()
    }

    /// Each reason with its count in the latest run and in all, the most frequent first.
    pub fn inconclusive(&self) -> Vec<(&'a str, u64, u64)> {
        let latest = |reason| self.latest.inconclusive.get(reason).copied().unwrap_or(0);
        let reasons =
            self.all.inconclusive.iter().map(|(&reason, &all)| (reason, latest(reason), all));
        let mut reasons: Vec<_> = reasons.collect();
        reasons.sort_by_key(|&(_, latest, all)| Reverse((latest, all)));
        reasons
    }
}

impl Entry<'_> {
    /// What sets it apart from others of its standing. A planted fault is named in the title.
    pub fn remarks(&self) -> Vec<&'static str> {
        let state = match self.finding.state {
            State::Regressed => Some("regressed"),
            State::Flaky => Some("flaky"),
            State::Ignored => Some("ignored"),
            State::Open | State::Fixed => None,
        };
        state.into_iter().chain((!self.finding.is_reduced).then_some("not reduced")).collect()
    }

    pub fn found(&self) -> &str {
        self.finding.history.first().map_or("", |event| &event.time)
    }
}

impl Standing {
    pub const ALL: [Self; 4] = [Self::New, Self::Known, Self::Fixed, Self::SetAside];

    pub fn heading(self) -> &'static str {
        ["New", "Known", "Fixed", "Flaky or ignored"][self as usize]
    }

    /// Its class and anchor in the pages.
    pub fn name(self) -> &'static str {
        ["new", "known", "fixed", "aside"][self as usize]
    }
}

impl<'a> Totals<'a> {
    fn of(runs: impl IntoIterator<Item = &'a Run>) -> Self {
        let mut totals = Self::default();
        for run in runs {
            totals.kernels += run.kernels;
            totals.runs += run.runs;
            totals.hits += run.hits;
            for (reason, count) in &run.inconclusive {
                *totals.inconclusive.entry(reason).or_default() += count;
            }
            totals.cpu.compilers += run.cpu_seconds.compilers;
            totals.cpu.reduction += run.cpu_seconds.reduction;
            totals.cpu.total += run.cpu_seconds.total;
        }
        totals
    }

    pub fn inconclusive_count(&self) -> u64 {
        self.inconclusive.values().sum()
    }

    /// The uses of the CPU and their seconds. The first two make up the whole.
    pub fn cpu_uses(&self) -> [(&'static str, f64); 3] {
        [
            ("Compilers and ptxas", self.cpu.compilers),
            ("Generator, reference and simulator", (self.cpu.total - self.cpu.compilers).max(0.0)),
            ("Of both, reducing and blaming", self.cpu.reduction),
        ]
    }
}
