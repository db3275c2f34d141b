//! Takes a hit that waits on disk through reduction and blame, to a finding.

use std::time::Instant;

use warpsmith_corpus::{Blame, Files, Finding, Hits, Stage, State, Stored, names};
use warpsmith_judge::Compiler;

use super::ledger::{Accused, Allowance, Ledger};
use super::{Hunt, Notice};
use crate::investigation::{
    Exhibit, Repetition, identify, needs_our_prelude, repeat_from_text, with_issue,
};
use crate::probe::{blamed_on_compiler, why_broken};
use crate::{Error, evidence, record, reduction};

impl Hunt<'_> {
    /// Reduces waiting hits while their share of the time allows, or else until none is left.
    pub(super) fn reduce_waiting(&self, is_draining: bool) -> Result<(), Error> {
        if !self.plan.reduces {
            return Ok(());
        }
        loop {
            let mut ledger = self.ledger();
            // A campaign that has hit something does not end with nothing to show.
            let is_in_time = !self.is_over() || ledger.known.is_empty();
            let may_start =
                is_in_time && (is_draining || self.allowance(&ledger) != Allowance::Spent);
            let Some(hit) = ledger.next_waiting(may_start) else { break };
            drop(ledger);
            let started = Instant::now();
            let resolved = self.resolve(&hit);
            self.ledger().charge_reduction(hit.finding.kind, started.elapsed());
            match resolved {
                Ok(true) => self.corpus.remove(hit)?,
                Ok(false) => {}
                Err(error) => {
                    self.ledger().waiting.push_front(hit);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    pub(super) fn allowance(&self, ledger: &Ledger) -> Allowance {
        match self.plan.reduces_all {
            true => Allowance::Ample,
            false => ledger.allowance(self.started.elapsed() * self.plan.jobs as u32),
        }
    }

    /// Says whether the hit is dealt with. One whose compiler or GPU is gone waits for another night.
    fn resolve(&self, hit: &Stored) -> Result<bool, Error> {
        let Ok(compiler) = self.lab.compiler_for(&hit.finding.compiler) else { return Ok(false) };
        if hit.finding.gpu.is_some() && self.lab.judge.gpu().is_none() {
            return Ok(false);
        }
        if !self.plan.reduces_all && self.ledger().count_if_explained(&hit.finding) {
            return Ok(true);
        }
        self.investigate(&*compiler, hit).or_else(|error| blamed_on_compiler(error).map(|_| false))
    }

    fn investigate(&self, compiler: &dyn Compiler, hit: &Stored) -> Result<bool, Error> {
        let lab = self.lab;
        let text = |name| Ok::<_, Error>(hit.text(name)?.unwrap_or_default());
        let Some(original) = repeat_from_text(
            lab,
            compiler,
            &text(names::ORIGINAL)?,
            &text(names::ORIGINAL_LAUNCH)?,
        )?
        else {
            return Ok(false);
        };
        let exhibits = match original {
            Repetition::Repeats(original) => {
                self.reduce(compiler, &original)?.map(|reduced| (original, reduced))
            }
            Repetition::Differs(_) => None,
        };
        if why_broken(&lab.judge, compiler)?.is_some() {
            return Ok(false);
        }
        let Some((original, reduced)) = exhibits else {
            let mut finding = hit.finding.clone();
            finding.set_state(State::Flaky);
            return self.file(finding, hit.files()?).map(|()| true);
        };

        let mut finding = identify(lab, compiler, &reduced)?;
        let essence = record::traits(&reduced.failure, &reduced.subject.case);
        finding.identity.learn_traits(&hit.finding.identity.traits, &essence.opcodes);
        // A kernel with two bugs may be bisected to one and reduced to the other.
        if let Some(Blame { stage: Stage::Optimizer, pass: Some(pass), is_confirmed: true }) =
            &finding.blame
        {
            finding.identity.traits.suspects = [pass.clone()].into();
        } else if finding.identity.traits.suspects.is_empty() {
            let suspect = evidence::suspect(lab, compiler, &reduced.subject, &reduced.failure)?;
            finding.identity.traits.suspects.extend(suspect);
        }
        finding.origin = hit.finding.origin.clone();
        finding.hits =
            hit.finding.hits.iter().map(|hits| Hits { confirmed: 1, ..hits.clone() }).collect();
        let mut files = reduced.files(compiler, &original);
        if self.ledger().would_keep_files_of(&finding) {
            evidence::document(lab, compiler, &reduced, &mut finding, &mut files)?;
            if needs_our_prelude(lab, compiler, &reduced)? {
                finding.symptom.summary += ", but not with the CUDA SDK's headers";
                finding.set_state(State::Flaky);
            }
        }
        self.file(finding, files).map(|()| true)
    }

    /// The reduced failure, if it repeats from the text that will be saved.
    fn reduce(
        &self,
        compiler: &dyn Compiler,
        original: &Exhibit,
    ) -> Result<Option<Exhibit>, Error> {
        let case = reduction::reduce(self.lab, compiler, original)?;
        Ok(
            match repeat_from_text(
                self.lab,
                compiler,
                &case.program.to_string(),
                &case.launch.to_yaml(),
            )? {
                Some(Repetition::Repeats(reduced)) => Some(*reduced),
                _ => None,
            },
        )
    }

    /// Stores `finding`, or counts it towards the one for the same bug.
    pub(super) fn file(&self, mut finding: Finding, files: Files) -> Result<(), Error> {
        let mut ledger = self.ledger();
        let is_flaky = finding.state == State::Flaky;
        if is_flaky
            && ledger.count_if_plenty(&Accused::of(&finding), &finding.identity.traits, true)
        {
            return Ok(());
        }
        let news = match ledger.same_bug(&finding) {
            Some(known) => {
                ledger.improve(known, &finding, |finding| with_issue(finding, files))?;
                ledger.confirm(known, &finding, self.corpus)?
            }
            None => {
                super::ledger::apply_ignore_list(&mut finding, self.plan);
                ledger.add(finding, self.corpus, |finding| with_issue(finding, files))?
            }
        };
        news.into_iter().for_each(|stored| self.watcher.notice(Notice::Found(stored)));
        Ok(())
    }
}
