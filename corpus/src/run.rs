//! What one run of a campaign did.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Build;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    pub id: String,
    pub started: String,
    pub seconds: f64,
    /// It used seeds in `first_seed..end_seed`: all of them, or a shard's share.
    pub first_seed: u64,
    pub end_seed: u64,
    /// Such as `0/4`.
    pub shard: Option<String>,
    /// Each compiler at each level and architecture that it ran at.
    pub compilers: Vec<Build>,
    /// The compilers that were dropped because they failed on everything, and why, by spec.
    pub broken: BTreeMap<String, String>,
    pub kernels: u64,
    /// A run is one kernel under one compiler.
    pub runs: u64,
    /// The runs that failed.
    pub hits: u64,
    /// The runs that proved nothing, by reason.
    pub inconclusive: BTreeMap<String, u64>,
    pub cpu_seconds: CpuSeconds,
    /// Progress over time, thinned to a few hundred samples.
    pub timeline: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CpuSeconds {
    /// In the compilers and ptxas, `builtin` included.
    pub compilers: f64,
    /// In reducing and blaming, by us and by the compilers. It overlaps `compilers`.
    pub reduction: f64,
    pub total: f64,
}

/// The totals of a run, so many seconds after its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    pub kernels: u64,
    pub hits: u64,
    pub new_findings: u64,
}

/// The last run, or all the runs that the last merge brought in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Latest {
    pub runs: BTreeSet<String>,
    /// The ids of the findings that the folder did not have before, or that came back.
    pub new_findings: BTreeSet<String>,
    /// The run has not said what it found, so the next one reports its findings as new too.
    #[serde(default)]
    pub is_untold: bool,
}

impl Run {
    pub fn inconclusive_count(&self) -> u64 {
        self.inconclusive.values().sum()
    }
}
