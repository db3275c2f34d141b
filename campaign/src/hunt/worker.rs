//! One job: generate a round of kernels, put it through every compiler, and pass on the hits.

use std::collections::BTreeMap;

use warpsmith_generator::{Choices, Profile, Tally, from_seed, generate};
use warpsmith_judge::{Compiler, Doubt, Scrutiny, Subject, Verdict};
use warpsmith_toolchains::is_cancelled;

use super::quarry::Variant;
use super::{Hunt, Notice, Quarry};
use crate::Error;
use crate::probe::{Constructs, blamed_on_compiler, why_broken};

/// The size does not depend on the number of jobs, so neither do the batches.
const MIN_ROUND: usize = 32;

/// A generated kernel, and how it came about.
pub struct Specimen {
    pub seed: u64,
    pub profile: Profile,
    pub subject: Subject,
    pub tally: Tally,
}

impl Hunt<'_> {
    pub(super) fn work(&self) -> Result<(), Error> {
        let round = self.quarry.iter().map(|quarry| quarry.batch_size).fold(MIN_ROUND, usize::max);
        while !self.is_over() {
            self.reduce_waiting(false)?;
            match &self.seeds.claim(round as u64)[..] {
                [] => return self.reduce_waiting(true),
                seeds => self.round(seeds)?,
            }
        }
        Ok(())
    }

    /// Compilers that accept the same constructs get the same kernels.
    fn round(&self, seeds: &[u64]) -> Result<(), Error> {
        let mut generated: BTreeMap<Constructs, Vec<Specimen>> = BTreeMap::new();
        let mut is_counted = vec![false; seeds.len()];
        for quarry in &self.quarry {
            let mut stretches: BTreeMap<_, Vec<usize>> = BTreeMap::new();
            for (index, seed) in seeds.iter().enumerate() {
                stretches.entry(quarry.turn(seed - self.seeds.first())).or_default().push(index);
            }
            if is_counted.contains(&true) && self.is_over() {
                break;
            }
            for (turn, indices) in stretches {
                if is_cancelled() || quarry.broken.get().is_some() {
                    break;
                }
                let Variant { compiler, refused } = quarry.variant(self.lab, turn)?;
                let all =
                    generated.entry(refused).or_insert_with_key(|it| self.generate(seeds, it));
                let specimens: Vec<&Specimen> = indices.iter().map(|&index| &all[index]).collect();
                let count = || {
                    let is_new =
                        |&&index: &&usize| !std::mem::replace(&mut is_counted[index], true);
                    let new = indices.iter().filter(is_new).map(|&index| &all[index]);
                    self.ledger().count_kernels(new);
                };
                self.test(quarry, compiler, &specimens, count).or_else(|error| {
                    blamed_on_compiler(error).map(|why| self.give_up_on(quarry, &why))
                })?;
            }
        }
        Ok(())
    }

    fn generate(&self, seeds: &[u64], refused: &Constructs) -> Vec<Specimen> {
        let steering = if self.plan.steers { self.ledger().steering() } else { Default::default() };
        let specimen = |&seed: &u64| {
            let disabled =
                refused.iter().chain(&self.plan.disabled).copied().chain(steering.avoided(seed));
            let profile = Profile { disabled: disabled.collect(), is_probe: false };
            let generated = match self.plan.replay.get(seed as usize) {
                Some(bytes) => generate(&mut Choices::from_bytes(bytes), &profile),
                None => from_seed(seed, &profile),
            };
            let subject = generated.subject;
            Specimen { seed, profile, subject, tally: generated.tally }
        };
        seeds.iter().map(specimen).collect()
    }

    /// Calls `count_kernels` once the runs are known to count.
    fn test(
        &self,
        quarry: &Quarry,
        compiler: &dyn Compiler,
        specimens: &[&Specimen],
        count_kernels: impl FnOnce(),
    ) -> Result<(), Error> {
        let subjects: Vec<&Subject> = specimens.iter().map(|specimen| &specimen.subject).collect();
        let verdicts = self.lab.judge.batch(compiler, &subjects, Scrutiny::Sampled)?;
        // A compiler can break in the night, when it is rebuilt or its licence runs out.
        if !verdicts.iter().any(|verdict| matches!(verdict, Verdict::Pass))
            && let Some(why) = why_broken(&self.lab.judge, compiler)?
        {
            self.give_up_on(quarry, &why);
            return Ok(());
        }
        count_kernels();
        for (specimen, verdict) in specimens.iter().zip(&verdicts) {
            if let Verdict::Inconclusive(doubt) = verdict {
                self.doubt(compiler, specimen, doubt);
            }
        }
        self.ledger().count_runs(compiler, &verdicts);
        let mut hits = specimens
            .iter()
            .zip(verdicts)
            .filter_map(|(specimen, verdict)| Some((specimen, verdict.failure()?)));
        hits.try_for_each(|(specimen, failure)| self.hit(quarry, compiler, specimen, &failure))
    }

    /// Counts a run that proves nothing.
    pub(super) fn doubt(&self, compiler: &dyn Compiler, specimen: &Specimen, doubt: &Doubt) {
        let is_first = self.ledger().count_doubt(doubt) == 1;
        if is_first || matches!(doubt, Doubt::Suspect(_) | Doubt::Misprint(_)) {
            let (seed, disabled) = (specimen.seed, &specimen.profile.disabled);
            let compiler = compiler.description();
            self.watcher.notice(Notice::Inconclusive { seed, disabled, compiler, doubt });
        }
    }
}
