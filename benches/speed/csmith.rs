//! Csmith's usual loop: write a program, build it at two levels, run both, and compare the checksums.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use warpsmith_toolchains::{Kind, Toolchains};

use crate::timing::children_cpu;

const PROGRAMS: u64 = 60;

/// Prints a line if the program was checked. One that runs for over a second is given up.
const ONE_ROUND: &str = r#"
csmith --seed "$2" >p.c || exit
for level in 0 2; do
    "$1" -w -O$level -I/usr/include/csmith p.c -o p || exit
    timeout 1 ./p >$level.txt || exit 0
done
cmp 0.txt 2.txt
echo checked"#;

pub fn checked_per_cpu_second(toolchains: &Toolchains, first_seed: u64) -> Result<f64> {
    let clang = toolchains.find_release(Kind::Clang, 22).context("there is no clang-22")?;
    let folder = tempfile::tempdir()?;
    let round = |seed: u64| {
        let mut command = Command::new("sh");
        command.args(["-c", ONE_ROUND, "sh"]).arg(&clang.path).arg((seed as u32).to_string());
        let output = command.current_dir(&folder).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(f64::from(!output.stdout.is_empty()))
    };
    let (cpu_seconds, checked): (_, f64) =
        children_cpu(|| (first_seed..first_seed + PROGRAMS).map(round).sum())?;
    Ok(checked / cpu_seconds)
}
