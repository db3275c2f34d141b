//! What `fuzz` prints at its end, as text or as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use warpsmith_campaign::{Coverage, Summary};
use warpsmith_corpus::{CpuSeconds, Kind, State, Stored};

use crate::output::count;
use crate::progress::headline;

#[derive(Serialize)]
pub struct Report<'a> {
    kernels: u64,
    runs: u64,
    hits: u64,
    inconclusive: u64,
    inconclusive_reasons: &'a BTreeMap<String, u64>,
    first_seed: u64,
    seconds: f64,
    cpu_seconds: CpuSeconds,
    broken: &'a BTreeMap<String, String>,
    pending: usize,
    findings: Vec<Listed<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<&'a Coverage>,
}

#[derive(Serialize)]
struct Listed<'a> {
    id: &'a str,
    kind: Kind,
    compilers: BTreeSet<&'a str>,
    hits: u64,
    dir: String,
    new: bool,
    state: State,
    blame: Option<&'a str>,
    planted: &'a [String],
    summary: &'a str,
    #[serde(skip)]
    stored: &'a Stored,
}

impl<'a> Report<'a> {
    pub fn new(
        Summary { run, findings, new, pending, coverage, .. }: &'a Summary,
        shows_coverage: bool,
    ) -> Self {
        let list = |stored @ Stored { finding, folder }: &'a Stored| Listed {
            id: &finding.id,
            kind: finding.kind,
            compilers: finding.specs(),
            hits: finding.hit_count(),
            dir: folder.display().to_string(),
            new: new.contains(&finding.id),
            state: finding.state,
            blame: finding.blame.as_ref().map(|blame| blame.component()),
            planted: &finding.planted,
            summary: &finding.symptom.summary,
            stored,
        };
        let mut findings: Vec<Listed> = findings.iter().map(list).collect();
        findings.sort_by_key(|listed| listed.id);
        Self {
            kernels: run.kernels,
            runs: run.runs,
            hits: run.hits,
            inconclusive: run.inconclusive_count(),
            inconclusive_reasons: &run.inconclusive,
            first_seed: run.first_seed,
            seconds: run.seconds,
            cpu_seconds: run.cpu_seconds,
            broken: &run.broken,
            pending: *pending,
            findings,
            coverage: shows_coverage.then_some(coverage),
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let CpuSeconds { compilers, total, .. } = self.cpu_seconds;
        let (kernels, runs) = (count(self.kernels, "kernel"), count(self.runs, "run"));
        writeln!(
            f,
            "{kernels} from seed {} in {:.1} s: {runs}, {} failed, {} inconclusive",
            self.first_seed, self.seconds, self.hits, self.inconclusive
        )?;
        for (reason, times) in self.inconclusive_reasons {
            writeln!(f, "  {times:>6}  {reason}")?;
        }
        writeln!(
            f,
            "{total:.1} CPU seconds, {:.0}% of them in the compilers",
            100.0 * compilers / total.max(0.01)
        )?;
        for spec in self.broken.keys() {
            writeln!(f, "`{spec}` is broken, and was not tested")?;
        }
        self.coverage.map_or(Ok(()), |coverage| write_coverage(f, coverage))?;
        let (new, old): (Vec<_>, Vec<_>) = self.findings.iter().partition(|listed| listed.new);
        for listed in &new {
            writeln!(
                f,
                "\n{}\n  {}, in {}",
                headline(listed.stored),
                count(listed.hits, "hit"),
                listed.dir
            )?;
        }
        write!(f, "\n{}", count(new.len() as u64, "new finding"))?;
        for state in [State::Open, State::Regressed, State::Fixed, State::Flaky, State::Ignored] {
            match old.iter().filter(|listed| listed.state == state).count() {
                0 => {}
                number if state == State::Open => write!(f, ", {number} known")?,
                number => write!(f, ", {number} {state}")?,
            }
        }
        match self.pending {
            0 => writeln!(f),
            pending => {
                writeln!(f, "; the next run will reduce {}", count(pending as u64, "waiting hit"))
            }
        }
    }
}

/// The constructs with their counts, and the opcodes by instruction.
fn write_coverage(
    f: &mut fmt::Formatter,
    Coverage { constructs, opcodes }: &Coverage,
) -> fmt::Result {
    let used = constructs.values().filter(|&&kernels| kernels > 0).count();
    writeln!(f, "\n{used} of {} constructs, each with the kernels that had it:", constructs.len())?;
    for (name, kernels) in constructs {
        writeln!(f, "  {kernels:>8}  {name}")?;
    }
    writeln!(f, "\n{} ran:", count(opcodes.len() as u64, "PTX opcode"))?;
    let opcodes = Vec::from_iter(opcodes.iter().map(String::as_str));
    let instruction = |opcode: &str| opcode.split('.').next().map(str::to_owned);
    let mut families = opcodes.chunk_by(|a, b| instruction(a) == instruction(b));
    families.try_for_each(|family| writeln!(f, "  {}", family.join(" ")))
}
