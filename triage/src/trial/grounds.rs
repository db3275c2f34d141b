//! What convicts a compiler of a wrong result. A majority never does.
//!
//! 1. The reference.
//! 2. An `expect` that another compiler or level meets.
//! 3. For a source that passed every check: the compiler contradicts its own `-O0`, and another
//!    family sides with that `-O0`.

use std::sync::Arc;

use warpsmith_campaign::reduction::Format;
use warpsmith_judge::Family;
use warpsmith_simulator::Reason;
use warpsmith_toolchains::Kind;

use super::{Footing, Hearing, Standing, Trial};
use crate::compare::{Comparison, compare};
use crate::contender::Contender;
use crate::outcome::{Outcome, Results};
use crate::workload::Workload;

/// A thread hangs if it takes this many times the steps that it takes in a build which finishes.
const HANG_FACTOR: u64 = 100;

/// What it takes to show the first guilty compiler's fault again.
pub struct Conviction {
    pub contender: Contender,
    pub workload: Workload,
    /// A compiler that is right. There is none where none was needed.
    pub witness: Option<Contender>,
    /// Whether the source is known to be defined.
    pub is_checked: bool,
}

impl Trial<'_> {
    /// Settles each suspect, and adds the compilers that were asked to `witnesses`.
    pub(super) fn convict(
        &self,
        hearings: &mut [Hearing],
        witnesses: &mut Vec<Contender>,
    ) -> Option<Conviction> {
        let mut first = None;
        let is_checked = matches!(self.footing, Footing::Reference(_) | Footing::Checked);
        for hearing in hearings {
            let mut witness = None;
            if hearing.standing == Standing::Suspect {
                hearing.standing = match self.grounds(hearing, witnesses) {
                    Ok((grounds, right)) => {
                        witness = right;
                        Standing::Guilty(grounds)
                    }
                    Err(doubt) => Standing::Unproven(doubt.to_owned()),
                };
            }
            if matches!(hearing.standing, Standing::Guilty(_)) && first.is_none() {
                let contender = hearing.contender.clone();
                first = Some(Conviction {
                    contender,
                    workload: self.workload.clone(),
                    witness,
                    is_checked,
                });
            }
        }
        first
    }

    fn grounds(
        &self,
        suspect: &Hearing,
        asked: &mut Vec<Contender>,
    ) -> Result<(String, Option<Contender>), &'static str> {
        if suspect.contender.redefines_the_language() {
            return Err("a compiler's flags change what the source means");
        }
        let unoptimized = suspect.contender.unoptimized(self.workshop.tools);
        let stated = self.stated().filter(|stated| self.contradicts(suspect, stated));
        if let Footing::Reference(_) = self.footing {
            let is_slow = |results: &Arc<Results>| !self.contradicts(suspect, results);
            let mut finished = self
                .contenders
                .iter()
                .chain(&unoptimized)
                .filter_map(|it| self.run(it).results().cloned());
            return match suspect.outcome {
                Outcome::Endless(_) if finished.all(|it| is_slow(&it)) => Err("the kernel needs more steps than the simulator was given"),
                _ => Ok(("the reference interpreter finds the source defined, and gives the right results".to_owned(), None)),
            };
        }
        if let Some(stated) = &stated {
            let candidates =
                self.contenders.iter().cloned().chain(unoptimized).chain(self.bystanders());
            let witness = self.agreeing(suspect, stated, candidates, asked);
            let witness = witness
                .ok_or("no compiler meets the launch's `expect`, which may itself be wrong")?;
            return Ok((format!("{} meets the launch's `expect`", witness.spec), Some(witness)));
        }

        let unoptimized =
            unoptimized.ok_or("the builds differ, and nothing says which is right")?;
        let own = self.ask(&unoptimized, asked).filter(|own| self.contradicts(suspect, own));
        let own = own.ok_or("the builds differ without optimization too, and nothing says which is right. An `expect` would")?;
        if !matches!(self.footing, Footing::Checked) {
            return Err(
                "the builds differ, and the source is not known to be defined. An `expect` would say which is right",
            );
        }
        // If another family's optimizer goes wrong too, the two have likelier found the same leeway
        // in the source than the same bug, so its unoptimized build is no witness.
        let is_other_family = |it: &Contender| {
            ![suspect.contender.family(), Family::Builtin].contains(&it.family())
                && !it.is_unoptimized()
        };
        let candidates =
            self.contenders.iter().cloned().chain(self.bystanders()).filter(is_other_family);
        let witness = self.agreeing(suspect, &own, candidates, asked);
        let witness = witness.ok_or(
            "a compiler contradicts its own -O0, but no other family of compilers sides with that",
        )?;
        Ok((
            format!("it contradicts {}, with which {} agrees", unoptimized.spec, witness.spec),
            Some(witness),
        ))
    }

    fn contradicts(&self, suspect: &Hearing, right: &Results) -> bool {
        match &suspect.outcome {
            Outcome::Finished(results) => matches!(
                compare(right, results, self.leeway_of(&suspect.contender)),
                Comparison::Different(_)
            ),
            Outcome::Endless(reason) => {
                matches!(**reason, Reason::StepBudget { steps, .. } if steps > right.longest_thread * HANG_FACTOR)
            }
            _ => true,
        }
    }

    /// The first of `candidates` that gives exactly the results `right`.
    fn agreeing(
        &self,
        suspect: &Hearing,
        right: &Results,
        candidates: impl Iterator<Item = Contender>,
        asked: &mut Vec<Contender>,
    ) -> Option<Contender> {
        let mut plain =
            candidates.filter(|it| !it.relaxes_floats() && !it.redefines_the_language());
        plain.find(|candidate| {
            self.ask(candidate, asked).is_some_and(|theirs| {
                compare(right, &theirs, self.leeway) == Comparison::Same
                    && (suspect.outcome.results().is_some() || self.contradicts(suspect, &theirs))
            })
        })
    }

    pub(super) fn ask(
        &self,
        witness: &Contender,
        asked: &mut Vec<Contender>,
    ) -> Option<Arc<Results>> {
        if asked.iter().all(|known| known.spec != witness.spec) {
            asked.push(witness.clone());
        }
        self.run(witness).results().cloned()
    }

    /// The installed compilers that may know better, each looked for when it is needed.
    fn bystanders(&self) -> impl Iterator<Item = Contender> {
        let tools = self.workshop.tools;
        let newest = tools.newest_clang().map(|clang| clang.name());
        let mut specs: Vec<_> = newest
            .iter()
            .flat_map(|name| ["-O2", "-O0"].map(|level| format!("{name} {level}")))
            .collect();
        let kind = match tools.source.format {
            Format::LlvmIr => Kind::Llc,
            _ => {
                specs.splice(0..0, ["nvcc".to_owned(), "nvcc -G".to_owned()]);
                Kind::Clang
            }
        };
        // Some bugs are new, so the oldest release is asked too.
        let oldest = std::iter::once_with(move || {
            Some(format!("{} -O0", tools.toolchains().find_all(kind).first()?.name()))
        });
        specs
            .into_iter()
            .chain(oldest.flatten())
            .filter_map(move |spec| Contender::witness(tools, &spec))
    }
}
