//! Steers the generator away from bugs that are known and common, so that rare ones surface.
//!
//! We leave out the construct with which a bug fires most often, and then do the same for the hits
//! that it does not explain, since several constructs may lead to one bug. If we pick the wrong
//! one, the bug soon fires without it.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use warpsmith_corpus::Words;
use warpsmith_generator::optional_constructs;

/// With fewer hits, what they share is mostly chance.
const MIN_HITS: usize = 4;
const MAX_REMEMBERED_HITS: usize = 256;
/// A construct is a cause if nearly all the hits have it, or if a good part do and that is several
/// times its share of all kernels. Some hits only look like the bug.
const NEARLY_ALL: f64 = 0.85;
const A_GOOD_PART: f64 = 0.3;
const SEVERAL_TIMES: f64 = 3.0;
/// Kernels go on getting a construct, since other bugs may need it too, as long as no more than
/// about one in so many of them fails for it.
const TOLERATED_ONE_IN: f64 = 40.0;
/// A kernel that does not build makes all its batch be compiled again.
const COST_OF_A_FAILED_BUILD: f64 = 6.0;
const LEAST_KEPT_ONE_IN: u64 = 16;

/// Of some kernels, how many there are and how many had each construct.
#[derive(Default)]
pub struct Census {
    total: u64,
    with: BTreeMap<&'static str, u64>,
}

/// The kernels that have hit one bug.
#[derive(Default)]
pub struct Victims {
    total: u64,
    /// The optional constructs of each of the first few.
    sample: Vec<Vec<&'static str>>,
}

/// Constructs, each to be kept in one kernel of so many.
#[derive(Default)]
pub struct Steering(Vec<(&'static str, u64)>);

impl Census {
    pub fn add(&mut self, constructs: impl Iterator<Item = &'static str>) {
        self.total += 1;
        constructs.for_each(|name| *self.with.entry(name).or_default() += 1);
    }

    pub fn count(&self, construct: &str) -> u64 {
        self.with.get(construct).copied().unwrap_or(0)
    }

    fn share(&self, construct: &str) -> f64 {
        self.count(construct).max(1) as f64 / self.total.max(1) as f64
    }
}

impl Victims {
    pub fn add(&mut self, constructs: &Words) {
        self.total += 1;
        if self.sample.len() < MAX_REMEMBERED_HITS {
            self.sample
                .push(optional_constructs().filter(|&name| constructs.contains(name)).collect());
        }
    }

    /// The constructs that lead to the bug, each with the share of its kernels that hit it.
    fn causes(&self, kernels: &Census) -> Vec<(&'static str, f64)> {
        let (mut unexplained, mut causes) = (Vec::from_iter(&self.sample), Vec::new());
        while unexplained.len() >= MIN_HITS {
            let mut hits = Census::default();
            unexplained.iter().for_each(|hit| hits.add(hit.iter().copied()));
            let excess = |name: &str| hits.share(name) / kernels.share(name);
            let is_cause = |name: &&str| match hits.share(name) {
                _ if hits.count(name) < MIN_HITS as u64 => false,
                NEARLY_ALL.. => true,
                share => share >= A_GOOD_PART && excess(name) >= SEVERAL_TIMES,
            };
            let candidates = hits.with.keys().copied().filter(is_cause);
            let Some(cause) = candidates.max_by(|a, b| excess(a).total_cmp(&excess(b))) else {
                break;
            };
            let victims = (hits.count(cause) * self.total) as f64 / self.sample.len() as f64;
            causes.push((cause, victims / kernels.count(cause).max(1) as f64));
            unexplained.retain(|hit| !hit.contains(&cause));
        }
        causes
    }
}

impl Steering {
    /// `bugs` has the kernels that hit each bug in this run, and whether it stops their build.
    pub fn new<'a>(bugs: impl Iterator<Item = (&'a Victims, bool)>, kernels: &Census) -> Self {
        let to_avoid = |(victims, stops_build): (&Victims, bool)| {
            let cost = TOLERATED_ONE_IN * if stops_build { COST_OF_A_FAILED_BUILD } else { 1.0 };
            let one_in = move |rate: f64| ((rate * cost).ceil() as u64).clamp(1, LEAST_KEPT_ONE_IN);
            victims.causes(kernels).into_iter().map(move |(name, rate)| (name, one_in(rate)))
        };
        Self(bugs.flat_map(to_avoid).collect())
    }

    pub fn avoided(&self, seed: u64) -> impl Iterator<Item = &'static str> {
        // One draw for each construct, so that two bugs in it do not make it twice as rare.
        let is_left_out =
            move |&&(name, one_in): &&(&str, u64)| lot((seed, name), 1024) * one_in >= 1024;
        self.0.iter().filter(is_left_out).map(|&(name, _)| name)
    }
}

/// A number below `count` that looks random and depends on `key` alone.
pub fn lot(key: impl std::hash::Hash, count: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key) % count
}

#[cfg(test)]
mod tests {
    use super::*;

    type Groups<'a> = &'a [(u64, &'a [&'static str])];

    fn steering(kernels: Groups, hits: Groups) -> Vec<(&'static str, u64)> {
        let (mut census, mut victims) = (Census::default(), Victims::default());
        for (count, constructs) in kernels {
            (0..*count).for_each(|_| census.add(constructs.iter().copied()));
        }
        for (count, constructs) in hits {
            (0..*count)
                .for_each(|_| victims.add(&constructs.iter().map(|&it| it.into()).collect()));
        }
        Steering::new([(&victims, false)].into_iter(), &census).0
    }

    #[test]
    fn the_commoner_a_bug_the_rarer_its_construct() {
        let kernels: Groups = &[(900, &["call"]), (100, &["call", "union"])];
        assert_eq!(
            [3, 5, 20, 90].map(|hits| steering(kernels, &[(hits, &["call", "union"])])),
            [&[][..], &[("union", 2)], &[("union", 8)], &[("union", 16)]]
        );
    }

    #[test]
    fn each_way_to_a_bug_is_avoided_and_a_bystander_is_not() {
        let kernels: Groups =
            &[(500, &["if"]), (300, &[]), (100, &["if", "union"]), (100, &["wide"])];
        let hits: Groups = &[(20, &["if", "union"]), (10, &["wide"])];
        assert_eq!(steering(kernels, hits), [("union", 8), ("wide", 4)]);
    }
}
