//! Takes a hit from the judge to the queue on disk, unless it is only to be counted.

use std::time::Instant;

use warpsmith_corpus::{Origin, Shelf, State, Traits};
use warpsmith_judge::{Compiler, Doubt, Failure, Subject};
use warpsmith_kernel::launch::Launch;

use super::ledger::{Accused, Allowance};
use super::sorting::{Sighting, Worth};
use super::steering::lot;
use super::worker::Specimen;
use super::{Hunt, Plan, Quarry};
use crate::investigation::{Exhibit, Repetition, Tries, repeat};
use crate::probe::why_broken;
use crate::{Error, evidence, record};

impl Hunt<'_> {
    pub(super) fn hit(
        &self,
        quarry: &Quarry,
        compiler: &dyn Compiler,
        specimen: &Specimen,
        failure: &Failure,
    ) -> Result<(), Error> {
        let started = Instant::now();
        let admitted = self.admit(quarry, compiler, specimen, failure);
        self.ledger().charge(started.elapsed());
        if let Err(Error::Misprint(why)) = admitted {
            self.ledger().run.hits -= 1;
            self.doubt(compiler, specimen, &Doubt::Misprint(why));
            return Ok(());
        }
        admitted.and_then(|()| self.reduce_waiting(false))
    }

    fn admit(
        &self,
        quarry: &Quarry,
        compiler: &dyn Compiler,
        specimen: &Specimen,
        failure: &Failure,
    ) -> Result<(), Error> {
        let spec = &compiler.description().spec;
        let constructs = specimen.tally.constructs.keys().map(|&name| name.to_owned()).collect();
        let mut hit = Sighting {
            accused: Accused { family: record::family(compiler, failure), spec },
            traits: Traits { constructs, ..record::traits(failure, &specimen.subject.case) },
            seed: specimen.seed,
            is_bisected: false,
        };
        loop {
            match self.sort(&hit) {
                Worth::Nothing => return Ok(()),
                Worth::Reduction => break,
                Worth::Bisection => {
                    let suspect =
                        evidence::suspect(self.lab, compiler, &specimen.subject, failure)?;
                    (hit.traits.suspects, hit.is_bisected) = (suspect.into_iter().collect(), true);
                }
            }
        }

        let (exhibit, repeats) = self.confirm(compiler, specimen, failure)?;
        let will_wait = repeats && self.plan.reduces;
        if !will_wait && let Some(why) = why_broken(&self.lab.judge, compiler)? {
            self.give_up_on(quarry, &why);
            return Ok(());
        }
        let mut finding = exhibit.finding(&self.lab.judge, compiler);
        let disabled = specimen.profile.disabled.iter().map(|&name| name.to_owned()).collect();
        finding.origin =
            Some(Origin { seed: self.plan.replay.is_empty().then_some(specimen.seed), disabled });
        finding.identity.traits = hit.traits;
        // Until it is reduced, a hit is the same as another only if it is the same kernel.
        finding.identity.shapes =
            [format!("kernel {:x}", lot(&exhibit.failure.source, u64::MAX))].into();
        finding.id = finding.identity.id();
        finding.hits_mut(&self.ledger().run.id, spec).count = 1;
        let files = exhibit.files(compiler, &exhibit);
        if will_wait {
            finding.identity.is_told_by_site = failure.has_specific_signature();
            let stored = self.corpus.add(Shelf::Pending, finding, |_| files)?;
            self.ledger().waiting.push_back(stored);
            return Ok(());
        }
        if !repeats {
            finding.set_state(State::Flaky);
        }
        self.file(finding, files)
    }

    fn sort(&self, hit: &Sighting) -> Worth {
        let mut ledger = self.ledger();
        let allowance = self.allowance(&ledger);
        match self.plan {
            Plan { reduces_all: true, .. } => Worth::Reduction,
            Plan { reduces: true, .. } => ledger.sort(hit, allowance),
            _ => match ledger.sort(hit, Allowance::Spent) {
                Worth::Reduction if ledger.count_if_plenty(&hit.accused, &hit.traits, false) => {
                    Worth::Nothing
                }
                worth => worth,
            },
        }
    }

    /// Sees the failure again from the kernel's text: alone, or else with the rest of its batch.
    /// Says too whether it repeated.
    fn confirm(
        &self,
        compiler: &dyn Compiler,
        specimen: &Specimen,
        failure: &Failure,
    ) -> Result<(Exhibit, bool), Error> {
        let case = &specimen.subject.case;
        let read_back = |source: &str, launch: Launch| {
            let subject = Subject::parse(source, launch.clone())
                .map_err(|unfit| Error::Misprint(unfit.to_string()))?;
            if subject.case.launch == launch {
                Ok(subject)
            } else {
                Err(Error::Misprint("its results differ".to_owned()))
            }
        };
        // A hit that goes on to be reduced is tried in earnest then.
        let tries = if self.plan.reduces { Tries::once(failure) } else { Tries::IN_EARNEST };
        let alone = case.program.to_string();
        let subject = read_back(&alone, case.launch.clone())?;
        if let Repetition::Repeats(exhibit) = repeat(self.lab, compiler, &alone, subject, tries)? {
            return Ok((*exhibit, true));
        }
        let subject = read_back(
            &failure.source,
            Launch { kernel: failure.kernel.clone(), ..case.launch.clone() },
        )?;
        Ok(match repeat(self.lab, compiler, &failure.source, subject.clone(), tries)? {
            Repetition::Repeats(exhibit) => (*exhibit, true),
            Repetition::Differs(_) => (Exhibit { subject, failure: failure.clone() }, false),
        })
    }
}
