//! What a command costs as a whole process, with all that it starts.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use warpsmith_toolchains::{cpu_time, shell_line};

pub const WARPSMITH: &str = env!("CARGO_BIN_EXE_warpsmith");

pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// Of the largest process.
    pub peak_megabytes: f64,
    pub json: Value,
}

impl Cost {
    /// The number at a JSON pointer in the command's output.
    pub fn number(&self, pointer: &str) -> f64 {
        self.json.pointer(pointer).and_then(Value::as_f64).expect("the key is documented")
    }
}

/// Runs `warpsmith` in `folder`, with arguments as a shell would split them.
pub fn warpsmith(folder: &Path, arguments: &str) -> Result<Cost> {
    shell(folder, &format!("{} {arguments} --json", shell_line(&[WARPSMITH])))
}

/// Runs a command that prints JSON, whatever its exit status.
pub fn shell(folder: &Path, command: &str) -> Result<Cost> {
    // A child of ours would start with our own peak as its record, so GNU time stands between.
    let timed = format!("exec /usr/bin/time --quiet --format %M {command}");
    let (started, before) = (Instant::now(), cpu_time().children);
    let output = Command::new("sh").args(["-c", &timed]).current_dir(folder).output()?;
    let (seconds, cpu) = (started.elapsed().as_secs_f64(), cpu_time().children - before);
    let printed = String::from_utf8_lossy(&output.stderr);
    ensure!(!output.stdout.is_empty(), "`{command}` failed: {printed}");
    let kilobytes: f64 = printed.lines().last().context("GNU time is silent")?.parse()?;
    let json = serde_json::from_slice(&output.stdout)?;
    Ok(Cost { seconds, cpu_seconds: cpu.as_secs_f64(), peak_megabytes: kilobytes / 1024.0, json })
}

/// The CPU seconds of the processes that `work` runs.
pub fn children_cpu<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let before = cpu_time().children;
    let result = work()?;
    Ok(((cpu_time().children - before).as_secs_f64(), result))
}
