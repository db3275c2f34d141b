//! What a campaign exercised.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use warpsmith_generator::optional_constructs;

use super::steering::Census;

#[derive(Serialize)]
pub struct Coverage {
    /// How many kernels had each of the generator's optional constructs.
    pub constructs: BTreeMap<&'static str, u64>,
    /// The PTX opcodes that ran, with their suffixes.
    pub opcodes: BTreeSet<String>,
}

impl Coverage {
    pub(super) fn new(kernels: &Census, opcodes: BTreeSet<String>) -> Self {
        let count = |name| (name, kernels.count(name));
        Self { constructs: optional_constructs().map(count).collect(), opcodes }
    }
}
