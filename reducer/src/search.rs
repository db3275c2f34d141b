//! The one place that decides what is tried and what is kept.
//!
//! Passes propose edits against one base. An edit finds its target by a mark that other edits
//! leave alone, so edits can be stacked. Each batch holds single edits, and ahead of them ever
//! longer stacks of the edits that worked singly in the batch before.

use rustc_hash::FxHashSet;

use crate::{Answer, Clue, Predicate, Stop};

/// After a slip into another bug, so many steps are checked one by one. By then the way to it is
/// usually cut off, and the checks are too dear to make for the whole search.
const FIRST_WARY_STEPS: u32 = 3;

/// What "smaller" means: the fields are compared in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub threads: u64,
    /// In a program, what a reader has to think about counts as a few more.
    pub tokens: usize,
    /// How far the spelling is from the plainest one.
    pub intricacy: u64,
    /// The same for the launch's arguments.
    pub data: u64,
}

/// A subject in the form that edits work on.
pub trait Draft: Sized {
    type Subject: Clone;
    type Edit;

    /// The result of `edit`, if it applies, is fit to be tested and is smaller than `limit`.
    fn edited(&self, edit: &Self::Edit, limit: Size) -> Option<(Self, Candidate<Self::Subject>)>;
}

#[derive(Clone)]
pub struct Candidate<T> {
    pub subject: T,
    pub size: Size,
    /// A hash of the subject.
    pub key: u64,
}

/// Whether a round goes through all its edits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    Exhausted,
    /// It ends once a third of the tokens are gone, since the edits' order is then out of date.
    Outdated,
}

pub struct Search<'a, T> {
    predicate: &'a mut dyn Predicate<T>,
    on_best: &'a mut dyn FnMut(&T),
    /// The original, and then every step taken.
    history: Vec<(Candidate<T>, Clue)>,
    rejected: FxHashSet<u64>,
    /// The last step that is known to show the original's bug.
    good: usize,
    /// How many of the next steps need [`Predicate::is_same_bug`].
    wary_steps: u32,
}

struct Trial<D: Draft> {
    draft: D,
    candidate: Candidate<D::Subject>,
    /// The number of the last edit that went into it.
    edit: usize,
}

impl<'a, T: Clone> Search<'a, T> {
    pub fn new(
        original: Candidate<T>,
        clue: Clue,
        predicate: &'a mut dyn Predicate<T>,
        on_best: &'a mut dyn FnMut(&T),
    ) -> Self {
        let history = vec![(original, clue)];
        Self { predicate, on_best, history, rejected: FxHashSet::default(), good: 0, wary_steps: 0 }
    }

    pub fn best(&self) -> &Candidate<T> {
        &self.latest().0
    }

    pub fn clue(&self) -> Clue {
        self.latest().1
    }

    fn latest(&self) -> &(Candidate<T>, Clue) {
        self.history.last().expect("the original is never dropped")
    }

    /// Runs `shrink`, and runs it again from the last good step if it slipped into another bug.
    pub fn run(&mut self, shrink: impl Fn(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        let mut caution = FIRST_WARY_STEPS;
        loop {
            shrink(self)?;
            let mut bad = self.history.len() - 1;
            let verdict = if bad == self.good { Ok(true) } else { self.keeps_bug(bad) };
            let has_slipped_before = caution > FIRST_WARY_STEPS;
            if verdict == Ok(true) || (verdict.is_err() && !has_slipped_before) {
                return verdict.map(drop);
            }
            let bisected = verdict.and_then(|_| {
                while bad - self.good > 1 {
                    let middle = self.good.midpoint(bad);
                    *if self.keeps_bug(middle)? { &mut self.good } else { &mut bad } = middle;
                }
                Ok(())
            });
            self.rejected.insert(self.history[bad].0.key);
            self.history.truncate(self.good + 1);
            (self.on_best)(&self.history[self.good].0.subject);
            (self.wary_steps, caution) = (caution, caution * 4);
            bisected?;
        }
    }

    fn keeps_bug(&mut self, step: usize) -> Result<bool, Stop> {
        self.predicate.is_same_bug(&self.history[0].0.subject, &self.history[step].0.subject)
    }

    /// Tries `edits` in order on `draft`, which is the best so far. Returns whether any worked.
    pub fn round<D: Draft<Subject = T>>(
        &mut self,
        mut draft: D,
        edits: &[D::Edit],
        until: Until,
    ) -> Result<bool, Stop> {
        let start = self.best().size;
        let (mut next, mut promising) = (0, Vec::new());
        loop {
            let is_outdated =
                until == Until::Outdated && self.best().size.tokens * 3 < start.tokens * 2;
            let mut trials = self.stacks(&draft, edits, &promising);
            let stacked = trials.len();
            if !is_outdated {
                self.fill(&mut trials, &draft, edits, next);
            }
            if trials.is_empty() {
                return Ok(self.best().size < start);
            }
            let subjects: Vec<&T> = trials.iter().map(|trial| &trial.candidate.subject).collect();
            let answers = self.predicate.test(&subjects)?;
            assert!((1..=trials.len()).contains(&answers.len()), "one answer for each candidate");
            if answers.len() > stacked {
                next = trials[answers.len() - 1].edit + 1;
            }
            // Of the stacks that do not work, only the lowest says which edit is to blame.
            let culprit = answers.iter().take(stacked).position(|each| *each == Answer::Differs);
            promising = (0..stacked)
                .filter(|&height| Some(height) != culprit)
                .chain((stacked..answers.len()).filter(|&each| answers[each] != Answer::Differs))
                .map(|each| trials[each].edit)
                .collect();
            match self.keep_smallest(trials, answers)? {
                Some(kept) => {
                    promising.retain(|&edit| edit != kept.1);
                    draft = kept.0;
                }
                None if culprit.is_none() => promising.clear(),
                None => {}
            }
        }
    }

    /// The first of `promising` on `draft`, the first two, and so on.
    fn stacks<D: Draft<Subject = T>>(
        &self,
        draft: &D,
        edits: &[D::Edit],
        promising: &[usize],
    ) -> Vec<Trial<D>> {
        let mut stacks: Vec<Trial<D>> = Vec::new();
        for &edit in promising {
            let (below, limit) = match stacks.last() {
                Some(top) => (&top.draft, top.candidate.size),
                None => (draft, self.best().size),
            };
            stacks.extend(self.trial(below, edits, edit, limit));
        }
        stacks
    }

    /// Adds single edits, from number `next` on, until the batch is full.
    fn fill<D: Draft<Subject = T>>(
        &self,
        trials: &mut Vec<Trial<D>>,
        draft: &D,
        edits: &[D::Edit],
        next: usize,
    ) {
        let capacity = self.predicate.capacity();
        let mut tokens: usize = trials.iter().map(|trial| trial.candidate.size.tokens).sum();
        for edit in next..edits.len() {
            if !trials.is_empty()
                && (trials.len() >= capacity.candidates || tokens >= capacity.tokens)
            {
                break;
            }
            if let Some(trial) = self.trial(draft, edits, edit, self.best().size)
                && trials.iter().all(|other| other.candidate.key != trial.candidate.key)
            {
                tokens += trial.candidate.size.tokens;
                trials.push(trial);
            }
        }
    }

    fn trial<D: Draft<Subject = T>>(
        &self,
        draft: &D,
        edits: &[D::Edit],
        edit: usize,
        limit: Size,
    ) -> Option<Trial<D>> {
        let (draft, candidate) = draft.edited(&edits[edit], limit)?;
        (!self.rejected.contains(&candidate.key)).then_some(Trial { draft, candidate, edit })
    }

    /// Takes the smallest trial that fails as the new best. Returns its draft and its last edit.
    fn keep_smallest<D: Draft<Subject = T>>(
        &mut self,
        trials: Vec<Trial<D>>,
        answers: Vec<Answer>,
    ) -> Result<Option<(D, usize)>, Stop> {
        let mut failing = Vec::new();
        for (trial, answer) in trials.into_iter().zip(answers) {
            match answer {
                Answer::Fails(clue) => failing.push((trial, clue)),
                Answer::Differs => drop(self.rejected.insert(trial.candidate.key)),
            }
        }
        failing.sort_by_key(|(trial, _)| trial.candidate.size);
        for (Trial { draft, candidate, edit }, clue) in failing {
            let original = &self.history[0].0.subject;
            if self.wary_steps == 0 || self.predicate.is_same_bug(original, &candidate.subject)? {
                (self.on_best)(&candidate.subject);
                self.history.push((candidate, clue));
                if self.wary_steps > 0 {
                    (self.good, self.wary_steps) = (self.history.len() - 1, self.wary_steps - 1);
                }
                return Ok(Some((draft, edit)));
            }
            self.rejected.insert(candidate.key);
        }
        Ok(None)
    }
}

/// The whole of `items`, then its halves, their halves, and so on down to `shortest` items.
pub fn runs<T>(items: &[T], shortest: usize) -> impl Iterator<Item = &[T]> {
    let lengths = std::iter::successors(Some(items.len()), |&n| (n > 1).then(|| n.div_ceil(2)));
    // Later parts go first, since they tend to use the earlier ones.
    lengths.take_while(move |&length| length >= shortest).flat_map(|length| items.rchunks(length))
}
