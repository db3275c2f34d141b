//! Findings against compilers.

use std::collections::{BTreeMap, HashMap};

use warpsmith_corpus::{Build, Outcome};

use super::digest::{Digest, Entry};
use crate::wording;

pub struct Grid<'a> {
    pub columns: Vec<Column>,
    /// `None` where the compiler was not tried.
    pub rows: Vec<(&'a Entry<'a>, Vec<Option<Outcome>>)>,
}

/// Versions share a column, or a year of nightly builds would have a year of columns. So do
/// architectures: each row names its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Column {
    pub name: String,
    /// Whether it is `builtin` with faults, whichever they are.
    pub is_planted: bool,
}

impl<'a> Grid<'a> {
    pub fn new(digest: &'a Digest<'a>) -> Self {
        let builds = digest.snapshot.runs.iter().flat_map(|run| &run.compilers);
        let builds: HashMap<&str, &Build> = builds.map(|build| (&*build.spec, build)).collect();
        let outcomes = |entry: &'a Entry| {
            let finding = entry.finding;
            // A hit says only how things stood then, so a trial of the same compiler replaces it.
            let hits = finding
                .hits
                .iter()
                .filter(|hits| hits.confirmed > 0 && finding.is_failing() && finding.gpu.is_none());
            let hit = hits.filter_map(|hits| builds.get(&*hits.spec).copied());
            let mut tried = wording::results(finding);
            // Of trials for several architectures, the finding's own comes last and so stays.
            tried.sort_by_key(|(build, _)| build.arch == finding.accused().arch);
            let all = hit.map(|build| (build, Outcome::Fails)).chain(tried);
            all.map(|(build, outcome)| (Column::of(build), outcome)).collect::<BTreeMap<_, _>>()
        };
        let outcomes: Vec<_> = digest.entries.iter().map(outcomes).collect();
        let mut columns: Vec<_> = outcomes.iter().flat_map(BTreeMap::keys).collect();
        columns.sort();
        columns.dedup();
        let cells = |row: &BTreeMap<_, _>| columns.iter().map(|&it| row.get(it).copied()).collect();
        let rows = digest.entries.iter().zip(outcomes.iter().map(cells)).collect();
        Self { columns: columns.into_iter().cloned().collect(), rows }
    }
}

impl Column {
    fn of(build: &Build) -> Self {
        let is_planted = build.name.contains(wording::PLANT_FLAG);
        Self { name: wording::short_name(build), is_planted }
    }
}
