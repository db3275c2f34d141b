//! A compiler under test, and the level and architecture that it takes for each seed.
//!
//! Unless its spec or the config pins them, a compiler goes through its levels and architectures,
//! one pair for each stretch of seeds. The pair depends on the seed's distance from the first alone,
//! so neither the jobs nor the shards change it.

use std::sync::{Mutex, OnceLock};

use warpsmith_judge::Compiler;
use warpsmith_toolchains::Arch;

use super::Plan;
use crate::lab::{at_level, named_arch};
use crate::probe::{Constructs, Health, blamed_on_compiler, probe, probe_extensions};
use crate::{Error, Lab, Level, Target};

/// In the order of their turns, so that the shortest campaign gets the commonest pair.
const LEVELS: [u8; 4] = [2, 3, 0, 1];
const ARCHS: [&str; 7] = ["sm_80", "sm_90", "sm_120", "sm_75", "sm_100", "sm_86", "sm_89"];
/// Stretches double in length after so many, so that shards too come to fill their batches.
const STRETCHES_PER_DOUBLING: u64 = 32;

pub struct Quarry<'a> {
    pub target: &'a Target,
    pub batch_size: usize,
    /// By level, and then by architecture.
    pairs: Vec<Vec<Pair>>,
    /// What it refuses at the first pair.
    refused: Constructs,
    pub broken: OnceLock<()>,
}

struct Pair {
    compiler: Box<dyn Compiler>,
    /// Filled in when it first has its turn.
    health: Mutex<Option<Health>>,
}

/// The compiler at one level and architecture, and the constructs that it refuses there.
pub struct Variant<'a> {
    pub compiler: &'a dyn Compiler,
    pub refused: Constructs,
}

impl<'a> Quarry<'a> {
    pub fn new(lab: &Lab, plan: &Plan, target: &'a Target) -> Result<Self, Error> {
        let description = target.compiler.description();
        let specs = match plan.varies_levels && !target.names_level() {
            true => LEVELS.map(|level| at_level(description, Level(level))).into(),
            false => vec![description.spec.clone()],
        };
        let mut archs = vec![description.arch.clone()];
        if plan.varies_archs && named_arch(&description.spec).is_none() {
            let others = ARCHS.map(|arch| arch.parse::<Arch>().expect("it is well formed"));
            archs.extend(others.into_iter().filter(|it| *it != description.arch && lab.runs(it)));
        }
        let pair =
            |spec, arch| Ok(Pair { compiler: lab.compiler(spec, arch)?, health: Mutex::default() });
        let row = |spec| archs.iter().map(|arch| pair(spec, arch)).collect();
        Ok(Self {
            target,
            batch_size: lab.judge.batch_size(&*target.compiler),
            pairs: specs.iter().map(String::as_str).map(row).collect::<Result<_, Error>>()?,
            refused: Constructs::new(),
            broken: OnceLock::new(),
        })
    }

    /// Probes the first pair. Says why the compiler is broken, if it is.
    pub fn probe(&mut self, lab: &Lab) -> Result<Option<String>, Error> {
        Ok(match probe(&lab.judge, &*self.pairs[0][0].compiler).or_else(as_health)? {
            Health::Working { refused } => {
                self.refused = refused;
                None
            }
            Health::Broken(why) => Some(why),
        })
    }

    /// Which pair has its turn at the seed that lies `distance` after the campaign's first.
    pub fn turn(&self, distance: u64) -> (usize, usize) {
        turn(stretch(distance / self.batch_size as u64), self.pairs.len(), self.pairs[0].len())
    }

    /// A level or an architecture that the compiler does not know gives way to the first.
    pub fn variant(&self, lab: &Lab, (level, arch): (usize, usize)) -> Result<Variant<'_>, Error> {
        for (level, arch) in [(level, arch), (level, 0), (0, arch)] {
            if (level, arch) == (0, 0) {
                continue;
            }
            let Pair { compiler, health } = &self.pairs[level][arch];
            let mut health = health.lock().expect("no holder panics");
            if health.is_none() {
                let probed = probe_extensions(&lab.judge, &**compiler, &self.refused);
                *health = Some(probed.or_else(as_health)?);
            }
            if let Some(Health::Working { refused }) = &*health {
                return Ok(Variant { compiler: &**compiler, refused: refused.clone() });
            }
        }
        Ok(Variant { compiler: &*self.pairs[0][0].compiler, refused: self.refused.clone() })
    }
}

fn as_health(error: Error) -> Result<Health, Error> {
    blamed_on_compiler(error).map(Health::Broken)
}

/// The number of the stretch that holds a batch.
fn stretch(batch: u64) -> u64 {
    let doublings = (batch / STRETCHES_PER_DOUBLING).checked_ilog2().unwrap_or(0);
    u64::from(doublings) * STRETCHES_PER_DOUBLING + (batch >> doublings)
}

/// Both change from each stretch to the next, and every pair comes once before any comes twice.
fn turn(stretch: u64, levels: usize, archs: usize) -> (usize, usize) {
    let number = (stretch % (levels * archs) as u64) as usize;
    let level = number % levels;
    (level, (number / levels + level) % archs)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_pair_has_its_turn() {
        for (levels, archs) in [(4, 7), (4, 4), (1, 7), (4, 1)] {
            let turns = (0..(levels * archs) as u64).map(|stretch| turn(stretch, levels, archs));
            assert_eq!(turns.collect::<BTreeSet<_>>().len(), levels * archs);
        }
    }

    #[test]
    fn stretches_follow_each_other_and_grow() {
        assert!((0..5000).all(|batch| stretch(batch + 1) - stretch(batch) <= 1));
        assert_eq!([0, 63, 64, 65, 66, 4096, 4223].map(stretch), [0, 63, 64, 64, 65, 256, 256]);
    }
}
