//! `warpsmith reduce` on fresh hits: some of clang, and one each of some planted faults.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use warpsmith_backend::PLANTED_FAULTS;
use warpsmith_corpus::{Stored, names};
use warpsmith_judge::{Subject, host};
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{HostCompiler, Kind, Toolchains, shell_line};

use crate::figures::{Figures, largest, median};
use crate::rivals;
use crate::timing::{Cost, warpsmith};

const REAL_HITS: usize = 10;
const PLANTED_HITS: usize = 20;
const RACES: usize = 5;

pub fn measure(figures: &mut Figures, seed: u64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut real = hits(folder.path(), "clang-22 -O2", seed, 512)?;
    real.truncate(REAL_HITS);
    let faults = PLANTED_FAULTS
        .iter()
        .cycle()
        .skip(seed as usize % PLANTED_FAULTS.len())
        .take(PLANTED_FAULTS.len());
    let first_hit = |name| hits(folder.path(), &format!("builtin -O2 --plant={name}"), seed, 160);
    let planted =
        faults.filter_map(|fault| first_hit(fault.name).map(|mut all| all.pop()).transpose());
    let planted: Vec<PathBuf> = planted.take(PLANTED_HITS).collect::<Result<_>>()?;

    let mut subjects = Vec::new();
    for (label, hits) in [("clang-22", &real), ("planted faults", &planted)] {
        let mut costs = Vec::new();
        for hit in hits {
            let out = tempfile::tempdir()?;
            costs.push(reduce(hit, &judge_of(hit)?, out.path())?);
            let read = |name| fs::read_to_string(out.path().join(name));
            subjects.push(Subject::parse(
                &read(names::KERNEL)?,
                Launch::from_yaml(&read(names::LAUNCH)?)?,
            )?);
        }
        let numbers = |pointer| costs.iter().map(move |cost| cost.number(pointer));
        let cpu_seconds = || costs.iter().map(|cost| cost.cpu_seconds);
        figures.note(
            &format!("{} hits of {label}: median tokens before", hits.len()),
            median(numbers("/tokens_before")),
        );
        figures.at_most("  after", median(numbers("/tokens_after")), 90.0);
        figures.at_most("  median compiles", median(numbers("/compiler_calls")), 200.0);
        figures.at_most("  median CPU seconds", median(cpu_seconds()), 10.0);
        figures.at_most("  worst", largest(cpu_seconds()), 60.0);
    }
    // A result counts only if the host agrees with it, with the sanitizers silent.
    let clang = Toolchains::from_environment().find_release(Kind::Clang, 22);
    let compiler = HostCompiler::new(clang.context("there is no clang-22")?);
    host::check(&compiler, &Vec::from_iter(&subjects))?;
    planted.iter().take(RACES).try_for_each(|hit| rivals::race(figures, hit))
}

/// The folders of a campaign's hits, as they were found.
pub fn hits(parent: &Path, spec: &str, seed: u64, kernels: u64) -> Result<Vec<PathBuf>> {
    let folder = tempfile::tempdir_in(parent)?.keep();
    let options = format!("--arch sm_80 --no-reduce --seed {seed} --kernels {kernels}");
    let json = warpsmith(&folder, &format!("fuzz --compiler '{spec}' {options}"))?.json;
    let findings = json["findings"].as_array().into_iter().flatten();
    let open = findings.filter(|finding| finding["state"] == "open");
    Ok(open.filter_map(|finding| Some(folder.join(finding["dir"].as_str()?))).collect())
}

/// The option that makes the hit's own compiler the test.
pub fn judge_of(hit: &Path) -> Result<String> {
    Ok(shell_line(&["--compiler", &Stored::read(hit)?.finding.compiler.spec]))
}

pub fn reduce(hit: &Path, test: &str, out: &Path) -> Result<Cost> {
    let (source, launch) = (names::ORIGINAL, names::ORIGINAL_LAUNCH);
    let out = shell_line(&[&out.display().to_string()]);
    warpsmith(hit, &format!("reduce {source} --launch {launch} {test} --jobs 1 --out {out}"))
}
