//! C-Vise, C-Reduce and Warpsmith on one hit, with one interestingness test: this program.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, ensure};
use warpsmith_corpus::{Stored, names};
use warpsmith_judge::{Judge, Scrutiny, Setup, Subject, Verdict};
use warpsmith_kernel::launch::Launch;
use warpsmith_kernel::{Case, Local, Program, parse};
use warpsmith_reducer::count_tokens;
use warpsmith_toolchains::{Ending, Job, Limits, Scratch, Stop, Toolchains, shell_line};

use crate::figures::Figures;
use crate::reducer::reduce;

pub const TEST_MODE: &str = "--test";
const RIVALS: [(&str, &str); 2] = [("C-Vise", "cvise -n 1"), ("C-Reduce", "creduce --n 1")];
/// A rival is stopped when it has had this many times our CPU time.
const HEAD_START: f64 = 30.0;

/// We are that many times as fast if a rival's result is by then no smaller than ours.
pub fn race(figures: &mut Figures, hit: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let script = folder.path().join("test.sh");
    let [program, finding, test] =
        [&env::current_exe()?, hit, &script].map(|path| path.display().to_string());
    fs::write(
        &script,
        format!("#!/bin/sh\nexec {}\n", shell_line(&[&program, TEST_MODE, &finding])),
    )?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;

    let ours = reduce(hit, &shell_line(&["--test", &test]), &folder.path().join("out"))?;
    let (fault, tokens) =
        (Stored::read(hit)?.finding.planted.concat(), ours.number("/tokens_after"));
    figures.note(&format!("{fault}, with a script: CPU seconds"), ours.cpu_seconds);
    figures.note("  tokens left", tokens);
    for (name, program) in RIVALS {
        let scratch = Scratch::new()?;
        scratch.write(names::ORIGINAL, fs::read(hit.join(names::ORIGINAL))?)?;
        let command = format!("exec {program} --tidy \"$0\" {} >/dev/null", names::ORIGINAL);
        let time = Duration::from_secs_f64(HEAD_START * ours.cpu_seconds);
        let job = Job::new("/bin/sh").args(["-c", &command, &test]);
        let finished = job.limits(Limits { time, ..Limits::default() }).run(&scratch)?;
        let has_run = finished.succeeded() || finished.ending == Ending::Stopped(Stop::TimedOut);
        ensure!(has_run, "{name} failed: {}", finished.message());
        let left = count_tokens(&scratch.read(names::ORIGINAL)?.unwrap_or_default());
        figures.at_least(
            &format!("  and by {name} in {HEAD_START} times that"),
            left as f64,
            tokens,
        );
    }
    Ok(())
}

/// Succeeds if the candidate in this folder is defined and fails in the finding's way.
pub fn test(folder: &Path) -> Result<ExitCode> {
    let source = fs::read_to_string(names::ORIGINAL)?;
    let program = parse(&source)?;
    let launch = match fs::read_to_string(names::LAUNCH) {
        Ok(ours) => Launch::from_yaml(&ours)?,
        Err(_) => fitted_launch(folder, &program)?,
    };
    let Subject { case, steps } = Subject::new(Case { program, launch })?;
    let finding = Stored::read(folder)?.finding;
    let compiler =
        Setup::default().compiler(&Toolchains::from_environment(), &finding.compiler.spec)?;
    Ok(match Judge::new(None).alone(&*compiler, &source, &case.launch, steps, Scrutiny::Never)? {
        Verdict::Fail(failure)
            if format!("{:?}", failure.kind()) == format!("{:?}", finding.kind) =>
        {
            ExitCode::SUCCESS
        }
        _ => ExitCode::FAILURE,
    })
}

/// A rival cannot edit the launch, so the arguments of the parameters that it drops go here.
fn fitted_launch(folder: &Path, program: &Program) -> Result<Launch> {
    let read = |name| fs::read_to_string(folder.join(name));
    let (original, mut launch) =
        (parse(&read(names::ORIGINAL)?)?, Launch::from_yaml(&read(names::ORIGINAL_LAUNCH)?)?);
    let parameters = |program: &Program| -> Vec<Local> {
        program.kernel(None).map(|id| program[id].parameters().to_vec()).unwrap_or_default()
    };
    let old = parameters(&original);
    let argument = |new: &Local| {
        let number = old.iter().position(|old| old.name == new.name && old.ty == new.ty);
        let number = number.or(old.iter().position(|old| old.ty == new.ty));
        launch.args.get(number.unwrap_or(0)).cloned()
    };
    launch.args = parameters(program).iter().filter_map(argument).collect();
    launch.kernel = None;
    Ok(launch)
}
