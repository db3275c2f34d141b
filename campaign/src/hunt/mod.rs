//! A campaign: jobs that take seeds until the budget ends, and a keeper that saves as they go.

mod coverage;
mod hit;
mod ledger;
mod pending;
mod quarry;
mod seeds;
mod sorting;
mod steering;
mod worker;

use std::collections::BTreeSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use warpsmith_corpus::{Corpus, Run, Stored};
use warpsmith_judge::{Description, Doubt};
use warpsmith_toolchains::{cancel_all, is_cancelled};

use crate::{Error, Lab, Shard, Target};
pub use coverage::Coverage;
use ledger::Ledger;
use quarry::Quarry;
use seeds::Seeds;

const TICK: Duration = Duration::from_millis(200);
/// Findings are saved at once. A `kill -9` can lose this much of the counting.
const SAVE_EVERY: Duration = Duration::from_secs(5);

pub struct Plan {
    pub targets: Vec<Target>,
    /// Whether a compiler whose spec names no level, or no architecture, goes through them all.
    pub varies_levels: bool,
    pub varies_archs: bool,
    /// The campaign ends at the first of these two limits. With neither it runs until interrupted.
    pub time: Option<Duration>,
    pub kernels: Option<u64>,
    /// Without one, it starts from seeds that no earlier run has used.
    pub seed: Option<u64>,
    pub shard: Option<Shard>,
    /// A fuzzer's choices, to use in place of seeds. A "seed" is then an index into these.
    pub replay: Vec<Vec<u8>>,
    pub jobs: usize,
    pub reduces: bool,
    /// Reduce every hit, whatever it looks like and however long that takes.
    pub reduces_all: bool,
    pub steers: bool,
    pub disabled: BTreeSet<&'static str>,
    /// Ids and sites. Without a list, what was ignored stays so.
    pub ignore: Option<BTreeSet<String>>,
}

/// Hears from a campaign while it runs.
pub trait Watcher: Sync {
    fn progress(&self, run: &Run, new_findings: usize);
    fn notice(&self, notice: Notice);
}

pub enum Notice<'a> {
    /// A new finding, or a fixed one that is back.
    Found(&'a Stored),
    /// A compiler fails on everything and is left out.
    Broken { spec: &'a str, why: &'a str },
    /// The first run that proves nothing for some reason, and every run that makes us the suspect.
    Inconclusive {
        seed: u64,
        disabled: &'a BTreeSet<&'static str>,
        compiler: &'a Description,
        doubt: &'a Doubt,
    },
}

pub struct Summary {
    pub run: Run,
    pub coverage: Coverage,
    /// All the findings in the folder.
    pub findings: Vec<Stored>,
    pub new: BTreeSet<String>,
    /// The hits that wait for the next run to reduce them.
    pub pending: usize,
    /// Whether a compiler that the user named is broken, and whether every compiler is.
    pub is_named_broken: bool,
    pub is_all_broken: bool,
}

/// What the jobs share.
struct Hunt<'a> {
    lab: &'a Lab,
    plan: &'a Plan,
    corpus: &'a Corpus,
    watcher: &'a dyn Watcher,
    started: Instant,
    seeds: Seeds,
    quarry: Vec<Quarry<'a>>,
    ledger: Mutex<Ledger>,
}

pub fn hunt(
    lab: &Lab,
    plan: &Plan,
    corpus: &Corpus,
    watcher: &dyn Watcher,
) -> Result<Summary, Error> {
    let seeds = Seeds::new(plan);
    let ledger = Mutex::new(Ledger::open(corpus, plan, seeds.first())?);
    let quarry =
        plan.targets.iter().map(|it| Quarry::new(lab, plan, it)).collect::<Result<_, _>>()?;
    let mut hunt =
        Hunt { lab, plan, corpus, watcher, started: Instant::now(), seeds, quarry, ledger };
    let jobs = rayon::ThreadPoolBuilder::new().num_threads(plan.jobs).build()?;
    let ended = jobs.install(|| hunt.probe()).and_then(|()| hunt.run(&jobs));
    let ended = ended.or_else(|error| if error.is_cancellation() { Ok(()) } else { Err(error) });
    // After an error there is no summary, so the next run must tell of these findings.
    hunt.ledger().latest.is_untold = ended.is_err();
    ended.and(hunt.save(true))?;

    let is_broken = |quarry: &Quarry| quarry.broken.get().is_some();
    let is_named_broken = hunt.quarry.iter().any(|it| it.target.is_named && is_broken(it));
    let is_all_broken = hunt.quarry.iter().all(is_broken);
    let Ledger { run, known, latest, waiting, kernels, .. } =
        hunt.ledger.into_inner().expect("no holder panics");
    let findings = known.into_iter().map(|known| known.stored).collect();
    Ok(Summary {
        run,
        coverage: Coverage::new(&kernels, lab.judge.executed_opcodes()),
        findings,
        new: latest.new_findings,
        pending: waiting.len(),
        is_named_broken,
        is_all_broken,
    })
}

impl Hunt<'_> {
    fn probe(&mut self) -> Result<(), Error> {
        let probes = self.quarry.par_iter_mut().map(|quarry| quarry.probe(self.lab));
        let problems: Vec<Option<String>> = probes.collect::<Result<_, _>>()?;
        for (quarry, problem) in self.quarry.iter().zip(problems) {
            problem.inspect(|why| self.give_up_on(quarry, why));
        }
        Ok(())
    }

    /// Runs the jobs to their end, while this thread reports and saves.
    fn run(&self, jobs: &rayon::ThreadPool) -> Result<(), Error> {
        let (sender, endings) = mpsc::channel();
        jobs.in_place_scope(|scope| {
            scope.spawn_broadcast(move |_, _| drop(sender.send(self.work())));
            let (mut result, mut saved_at) = (Ok(()), Instant::now());
            loop {
                let step = match endings.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Disconnected) => return result,
                    Ok(ending) => ending,
                    Err(RecvTimeoutError::Timeout) if saved_at.elapsed() < SAVE_EVERY => Ok(()),
                    Err(RecvTimeoutError::Timeout) => {
                        saved_at = Instant::now();
                        self.save(false)
                    }
                };
                // The first error is the cause, and those after it come from stopping the rest.
                if step.is_err() && result.is_ok() {
                    result = step;
                    cancel_all();
                }
                let mut ledger = self.ledger();
                ledger.take_stock(self.started.elapsed(), self.seeds.end_so_far(), self.plan.jobs);
                self.watcher.progress(&ledger.run, ledger.latest.new_findings.len());
            }
        })
    }

    fn save(&self, is_last: bool) -> Result<(), Error> {
        let mut ledger = self.ledger();
        ledger.take_stock(self.started.elapsed(), self.seeds.end_so_far(), self.plan.jobs);
        ledger.save(self.corpus, is_last)
    }

    fn give_up_on(&self, quarry: &Quarry, why: &str) {
        if quarry.broken.set(()).is_ok() {
            let spec = quarry.target.compiler.description().spec.clone();
            self.watcher.notice(Notice::Broken { spec: &spec, why });
            self.ledger().run.broken.insert(spec, why.to_owned());
        }
    }

    fn is_over(&self) -> bool {
        is_cancelled()
            || self.plan.time.is_some_and(|time| self.started.elapsed() >= time)
            || self.quarry.iter().all(|quarry| quarry.broken.get().is_some())
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("no holder panics")
    }
}
