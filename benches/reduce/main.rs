//! Measures `warpsmith reduce` on the findings of campaigns that ran with `--no-reduce`.
//!
//! ```text
//! cargo bench --bench reduce -- FINDING...                 time, compiles and size
//! cargo bench --bench reduce -- --cvise SECONDS FINDING... the same against C-Vise
//! ```

mod cvise;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use warpsmith_corpus::{Stored, names};
use warpsmith_judge::{Subject, host};
use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{HostCompiler, Kind, Toolchains};

#[derive(Deserialize)]
struct Measured {
    tokens_before: f64,
    tokens_after: f64,
    compiler_calls: f64,
    cpu_seconds: f64,
}

fn main() -> Result<ExitCode> {
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args[..] {
        [mode, finding] if mode == cvise::TEST_MODE => return cvise::test(Path::new(finding)),
        [mode, seconds, findings @ ..] if mode == "--cvise" => {
            let seconds = seconds.parse()?;
            findings.iter().try_for_each(|each| cvise::compare(Path::new(each), seconds))?;
        }
        [] => println!("name the folders of some findings that are not reduced"),
        findings => measure(&findings.iter().map(PathBuf::from).collect::<Vec<_>>())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn measure(findings: &[PathBuf]) -> Result<()> {
    let (mut all, mut subjects) = (Vec::new(), Vec::new());
    println!("tokens before  after  compiles   CPU s  compiler");
    for folder in findings {
        let spec = Stored::read(folder)?.finding.compiler.spec;
        let out = tempfile::tempdir()?;
        let it = reduce(folder, &["--compiler", &spec], out.path())?;
        let Measured { tokens_before, tokens_after, compiler_calls, cpu_seconds } = it;
        println!(
            "{tokens_before:13} {tokens_after:6} {compiler_calls:9} {cpu_seconds:7.2}  {spec}"
        );
        all.push(it);
        let read = |name| fs::read_to_string(out.path().join(name));
        let launch = Launch::from_yaml(&read(names::LAUNCH)?)?;
        subjects.push(Subject::parse(&read(names::KERNEL)?, launch)?);
    }
    let report = |name: &str, figure: fn(&Measured) -> f64| {
        let mut values: Vec<f64> = all.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        let (median, worst) = (values[values.len() / 2], values[values.len() - 1]);
        println!("{name}: median {median:.1}, worst {worst:.1}");
    };
    report("tokens", |it| it.tokens_after);
    report("compiles", |it| it.compiler_calls);
    report("CPU seconds", |it| it.cpu_seconds);
    let clang = Toolchains::from_environment().find_release(Kind::Clang, 22);
    let compiler = HostCompiler::new(clang.context("there is no clang-22")?);
    host::check(&compiler, &subjects.iter().collect::<Vec<_>>())?;
    println!(
        "all {} results give their `expect` on the host, with the sanitizers silent",
        all.len()
    );
    Ok(())
}

/// Runs the command on a finding's original.
fn reduce(finding: &Path, args: &[&str], out: &Path) -> Result<Measured> {
    let output = Command::new(env!("CARGO_BIN_EXE_warpsmith"))
        .args(["reduce", "--json", "--jobs", "1"])
        .arg(finding.join(names::ORIGINAL))
        .args(["--launch".as_ref(), finding.join(names::ORIGINAL_LAUNCH).as_os_str()])
        .args(["--out".as_ref(), out.as_os_str()])
        .args(args)
        .output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}: {complaint}", finding.display());
    Ok(serde_json::from_slice(&output.stdout)?)
}
