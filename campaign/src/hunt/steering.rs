//! Steers the generator away from bugs that are known and common, so that rare ones surface.
//!
//! A bug needs only constructs that nearly all its hits have had, and we leave out the one that most
//! often comes with a hit. If that is the wrong one, the bug soon fires without it.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use warpsmith_generator::optional_constructs;

/// With fewer hits, what they share is mostly chance.
const MIN_HITS: u64 = 4;
/// The share of its hits that a bug's construct is in. Some hits only look like the bug.
const MIN_SHARE: f64 = 0.85;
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
    with: BTreeMap<String, u64>,
}

/// Constructs, each to be kept in one kernel of so many.
#[derive(Default)]
pub struct Steering(Vec<(&'static str, u64)>);

impl Census {
    pub fn add<'a>(&mut self, constructs: impl Iterator<Item = &'a str>) {
        self.total += 1;
        for name in constructs {
            match self.with.get_mut(name) {
                Some(count) => *count += 1,
                None => self.with.extend([(name.to_owned(), 1)]),
            }
        }
    }

    pub fn count(&self, construct: &str) -> u64 {
        self.with.get(construct).copied().unwrap_or(0)
    }
}

impl Steering {
    /// `bugs` has the kernels that hit each bug in this run, and whether it stops their build.
    pub fn new<'a>(bugs: impl Iterator<Item = (&'a Census, bool)>, kernels: &Census) -> Self {
        let optional: Vec<&'static str> = optional_constructs().collect();
        let to_avoid = |(hits, stops_build): (&Census, bool)| {
            let cost = if stops_build { COST_OF_A_FAILED_BUILD } else { 1.0 };
            let needed = optional
                .iter()
                .filter(|name| hits.count(name) as f64 >= hits.total as f64 * MIN_SHARE);
            let excess = |name: &str| {
                hits.count(name) as f64 / kernels.count(name).max(1) as f64
                    * TOLERATED_ONE_IN
                    * cost
            };
            let worst = needed.max_by(|a, b| excess(a).total_cmp(&excess(b)))?;
            Some((*worst, (excess(worst).ceil() as u64).clamp(1, LEAST_KEPT_ONE_IN)))
        };
        Self(bugs.filter(|(hits, _)| hits.total >= MIN_HITS).filter_map(to_avoid).collect())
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

    fn census(groups: &[(u64, &[&str])]) -> Census {
        let mut census = Census::default();
        for (count, constructs) in groups {
            (0..*count).for_each(|_| census.add(constructs.iter().copied()));
        }
        census
    }

    #[test]
    fn the_commoner_a_bug_the_rarer_its_construct() {
        let kernels = census(&[(900, &["call"]), (100, &["call", "union"])]);
        let steering = |hits| {
            Steering::new([(&census(&[(hits, &["call", "union"])]), false)].into_iter(), &kernels).0
        };
        assert_eq!(
            [3, 5, 20, 90].map(steering),
            [&[][..], &[("union", 2)], &[("union", 8)], &[("union", 16)]]
        );
    }
}
