//! Decides how much a hit is worth: a count, a bisection, or a reduction.
//!
//! A common bug fires on one kernel in twenty, and reducing each hit would eat the night. So a hit
//! that looks like a known finding is only counted, but for a sample. The look is learned from the
//! reduced hits, and the time that is saved goes to those that look least like anything known.

use warpsmith_corpus::{Finding, Kind, State, Stored, Traits};

use super::ledger::{Accused, Allowance, KnownId, Ledger};
use super::steering::lot;

/// With no time left, only so many hits with one symptom may wait.
const MAX_WAITING_ALIKE: usize = 12;
/// One bug that corrupts memory crashes in many places, so a failed build with no message of its
/// own waits as if it were this familiar.
const MUTE_HANDICAP: u64 = 4;
/// How many hits with one symptom are kept when they are flaky, or not to be reduced.
const MAX_UNREDUCED: usize = 10;

/// A hit that has not been stored.
pub struct Sighting<'a> {
    pub accused: Accused<'a>,
    pub traits: Traits,
    pub seed: u64,
    pub is_bisected: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worth {
    Nothing,
    Bisection,
    Reduction,
}

impl Ledger {
    /// Decides on a hit, and counts it if that is all that it is worth.
    pub fn sort(&mut self, hit: &Sighting, allowance: Allowance) -> Worth {
        let Sighting { accused, traits, .. } = hit;
        let Some(id) = self.lookalike(accused, traits) else {
            let is_dropped = allowance == Allowance::Spent && self.is_crowded_out(accused, traits);
            return if is_dropped { Worth::Nothing } else { Worth::Reduction };
        };
        let finding = self.finding(id);
        // The sample thins as the finding is confirmed, and sooner when time is short.
        let confirmed = finding.confirmed_hits();
        let thinning =
            if allowance == Allowance::Ample { confirmed / 4 } else { confirmed * confirmed };
        let worth = match allowance {
            // While strangers wait, time is better spent on them.
            _ if finding.identity.is_told_by_site || !self.waiting.is_empty() => Worth::Nothing,
            Allowance::Spent => Worth::Nothing,
            // A bug with nothing telling about it looks like many a hit, until that is bisected.
            _ if !hit.is_bisected && !finding.identity.traits.is_telling => Worth::Bisection,
            _ if lot(hit.seed, 1 + thinning) == 0 => Worth::Reduction,
            _ => Worth::Nothing,
        };
        if worth == Worth::Nothing {
            self.count_hit(id, accused.spec, traits, false);
        }
        worth
    }

    /// Takes the waiting hit to deal with next: one that has come to look known, which costs nothing,
    /// or else the one that is likeliest to be a new bug, of those whose turn it is.
    pub fn next_waiting(&mut self, may_reduce: bool) -> Option<Stored> {
        let cost = |hit: &Stored| {
            let (accused, identity) = (Accused::of(&hit.finding), &hit.finding.identity);
            let traits = &identity.traits;
            let is_explained = self.waiting.len() > 1 && self.lookalike(&accused, traits).is_some();
            // A compile that never ends takes minutes to reduce.
            let is_slow = hit.finding.kind == Kind::CompileTimeout;
            (!is_explained).then(|| {
                let is_mute = !hit.finding.kind.is_simulated() && !identity.is_told_by_site;
                let handicap = if is_mute { MUTE_HANDICAP } else { 0 };
                let is_out_of_turn = is_slow || !self.is_turn_of(hit.finding.kind);
                (is_out_of_turn, self.familiarity(&accused, traits) + handicap, traits.words.len())
            })
        };
        let (cost, index) = self.waiting.iter().map(cost).zip(0..).min()?;
        (may_reduce || cost.is_none()).then(|| self.waiting.remove(index))?
    }

    /// Counts a waiting hit that has come to look known. With no backlog it is worth reducing
    /// anyway, and may have been let in as a sample.
    pub fn count_if_explained(&mut self, hit: &Finding) -> bool {
        let (accused, traits) = (Accused::of(hit), &hit.identity.traits);
        let known = self.lookalike(&accused, traits).filter(|_| !self.waiting.is_empty());
        known.map(|known| self.count_hit(known, accused.spec, traits, false)).is_some()
    }

    /// Counts a hit that will not be reduced, if enough with its symptom are kept already.
    pub fn count_if_plenty(&mut self, accused: &Accused, hit: &Traits, is_flaky: bool) -> bool {
        let is_alike = |finding: &Finding| {
            let stands_alike = if is_flaky {
                finding.state == State::Flaky
            } else {
                !finding.is_reduced && finding.is_failing()
            };
            stands_alike && finding.identity.traits.symptoms == hit.symptoms
        };
        let alike = self.of_family(accused).filter(|(_, finding)| is_alike(finding));
        // A crash that comes and goes says the same each time.
        let is_enough = |(number, (_, finding)): &(usize, (KnownId, &Finding))| {
            *number == MAX_UNREDUCED - 1 || (is_flaky && finding.kind == Kind::Crash)
        };
        let last = alike.enumerate().find(is_enough).map(|(_, found)| found);
        last.map(|(id, _)| id).map(|id| self.count_hit(id, accused.spec, hit, false)).is_some()
    }

    /// Zero for a hit that no known bug can explain. It grows as reducing hits with the symptom
    /// brings up known bugs again, and with each known bug whose specialty the hit has.
    fn familiarity(&self, accused: &Accused, hit: &Traits) -> u64 {
        let (mut bugs, mut repeats, mut suspects) = (0, 0, 0);
        for (_, known) in self.of_family(accused) {
            let has_signs = known.identity.traits.has_signs_of(hit);
            if has_signs {
                bugs += 1;
                repeats += known.confirmed_hits().saturating_sub(1);
            }
            // A type that is lowered wrongly has any number of symptoms.
            let may_explain = has_signs || known.identity.is_moved_wrongly();
            suspects +=
                u64::from(may_explain && !known.identity.specialties.is_disjoint(&hit.words));
        }
        suspects + (2 * repeats).checked_div(bugs).map_or(0, |repeats| 1 + repeats)
    }

    /// Whether enough hits like this one wait already, none less likely to be new. It then counts
    /// only in the run's total.
    fn is_crowded_out(&self, accused: &Accused, hit: &Traits) -> bool {
        let familiarity = self.familiarity(accused, hit);
        let is_alike = |waiting: &&Stored| {
            let identity = &waiting.finding.identity;
            identity.family == accused.family
                && identity.traits.has_signs_of(hit)
                && self.familiarity(accused, &identity.traits) <= familiarity
        };
        self.waiting.iter().filter(is_alike).count() >= MAX_WAITING_ALIKE
    }

    /// The reduced finding that a hit is most likely to be, if it looks like any.
    fn lookalike(&self, accused: &Accused, hit: &Traits) -> Option<KnownId> {
        let is_candidate = |finding: &Finding| {
            finding.is_reduced
                && !matches!(finding.state, State::Fixed | State::Flaky)
                && finding.identity.is_recognizable()
                && finding.identity.traits.fit(hit)
        };
        let candidates = self.of_family(accused).filter(|(_, finding)| is_candidate(finding));
        let likelihood =
            |finding: &Finding| (finding.identity.traits.is_telling, finding.confirmed_hits());
        candidates.max_by_key(|(_, finding)| likelihood(finding)).map(|(id, _)| id)
    }
}
