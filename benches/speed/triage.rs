//! `warpsmith triage` on each of the test suite's cases, with the newest clang and nvcc.

use std::fs;
use std::path::Path;

use anyhow::Result;
use warpsmith_toolchains::shell_line;

use crate::figures::{Figures, largest, median};
use crate::timing::warpsmith;

pub fn measure(figures: &mut Figures, _seed: u64) -> Result<()> {
    let (mut bare, mut with_headers) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/triage/cases"))? {
        let file = entry?.path();
        if file.extension().is_none_or(|extension| extension != "cu") {
            continue;
        }
        let folder = tempfile::tempdir()?;
        fs::copy(&file, folder.path().join("case.cu"))?;
        let launch = file.with_extension("yaml");
        let launch =
            launch.exists().then(|| shell_line(&["--launch", &launch.display().to_string()]));
        let cost =
            warpsmith(folder.path(), &format!("triage case.cu {}", launch.unwrap_or_default()))?;
        let text = fs::read_to_string(&file)?;
        let has_headers = text.contains("#include") || text.contains("<<<");
        if has_headers { &mut with_headers } else { &mut bare }.push(cost.seconds);
    }
    for (label, seconds, target) in [("without", bare, 1.0), ("with", with_headers, 5.0)] {
        let name = format!("{} files {label} the CUDA headers: median seconds", seconds.len());
        figures.at_most(&name, median(seconds.clone()), target);
        figures.note("  slowest", largest(seconds));
    }
    Ok(())
}
