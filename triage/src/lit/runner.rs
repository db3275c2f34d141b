//! The real `lit`, confined, with one release's tools under their plain names.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use warpsmith_toolchains::{
    self as toolchains, Compiled, Confinement, Ending, Finished, Job, Kind, Scratch, Stop, Tool,
};

use crate::Error;
use crate::contender::Contender;
use crate::outcome::first_error;
use crate::source::words;
use crate::tools::Tools;

/// A configuration that only tells where lit and its Python are, since `lit` may be any wrapper.
const LOCATE: &str = "import lit, os, sys\n\
    print(sys.executable, os.path.dirname(lit.__path__[0]), sys.prefix, sys.base_prefix, sep='\\n', flush=True)\n\
    os._exit(0)\n";

const MAX_INPUT_FILES: usize = 1000;

pub struct Runner<'a> {
    tools: &'a Tools,
    python: PathBuf,
    /// The folder that holds the package `lit`.
    packages: PathBuf,
    confinement: Option<Confinement>,
    /// The tools that serve every release.
    common: Vec<Tool>,
    /// Newest first.
    pub releases: Vec<Release>,
}

pub struct Release {
    pub name: String,
    tools: Vec<Tool>,
}

#[derive(PartialEq, Eq)]
pub enum Ran {
    Passed,
    /// The line of the check that failed, if FileCheck names it.
    TextDiffers(Option<u32>),
    Refused(String),
    Crashed(String),
    /// What lit says instead of PASS or FAIL.
    Other(String),
    Stopped(Stop),
}

impl<'a> Runner<'a> {
    pub fn new(tools: &'a Tools, commands: &str) -> Result<Self, Error> {
        let toolchains = tools.toolchains();
        let (lit, file_check) =
            (toolchains.require(Kind::Lit)?, toolchains.require(Kind::FileCheck)?);
        let scratch = Scratch::new()?;
        scratch.write("lit.cfg.py", LOCATE)?;
        let located = Job::new(&lit.path).args(["."]).run(&scratch)?;
        let paths: Vec<_> = located.stdout_text().lines().map(PathBuf::from).collect();
        let [python, packages, prefixes @ ..] = &paths[..] else {
            return Err(toolchains::Error::Unrecognised {
                program: lit.path,
                wanted: "lit",
                answer: located.message(),
            }
            .into());
        };
        let confinement = toolchains.confinement().map(|it| {
            prefixes
                .iter()
                .fold(it.clone().reading([packages]), |it, prefix| it.reading_installation(prefix))
        });
        let common = [file_check].into_iter().chain(toolchains.find(Kind::Ptxas)).collect();
        Ok(Self {
            tools,
            python: python.clone(),
            packages: packages.clone(),
            confinement,
            common,
            releases: releases(tools, commands)?,
        })
    }

    pub fn run(&self, release: &Release) -> Result<Ran, Error> {
        let scratch = Scratch::new()?;
        let suffix = self
            .tools
            .request
            .path
            .extension()
            .map_or(".test".into(), |it| format!(".{}", it.display()));
        let test = format!("test{suffix}");
        scratch.write(&test, &self.tools.source.compiled)?;
        scratch.write("lit.cfg.py", include_str!("lit.cfg.py"))?;
        let tools = || release.tools.iter().chain(&self.common);
        let path = self.furnish(scratch.path(), tools());
        let path = path.map_err(|cause| toolchains::Error::Scratch {
            path: scratch.path().to_owned(),
            cause,
        })?;

        let mut job = Job::new(&self.python).args([
            "-c",
            "from lit.main import main; main()",
            "-v",
            "-j1",
            &test,
        ]);
        job = job
            .args([format!("-Dsuffix={suffix}"), format!("-Dpath={path}")])
            .env("PYTHONPATH", &self.packages);
        if self.common.iter().any(|tool| tool.kind == Kind::Ptxas) {
            job = job.args([format!("-Dptxas={}", self.tools.request.arch)]);
        }
        let confinement =
            self.confinement.clone().map(|it| tools().fold(it, |it, tool| it.running(&tool.path)));
        let finished = job.confined(confinement).limits(self.tools.limits()).run(&scratch)?;
        Ok(Ran::of(
            &finished,
            &scratch.path().join(&test).to_string_lossy(),
            &self.tools.source.name,
        ))
    }

    /// Links the tools into `folder` and copies the test's `Inputs` there. Gives the test's PATH.
    fn furnish<'t>(
        &self,
        folder: &Path,
        tools: impl Iterator<Item = &'t Tool>,
    ) -> io::Result<String> {
        let mut path = vec![folder.join("bin")];
        fs::create_dir(&path[0])?;
        for tool in tools {
            symlink(&tool.path, path[0].join(tool.kind.name()))?;
            // `not`, `count`, `llvm-as` and the like lie beside them.
            path.extend(fs::canonicalize(&tool.path)?.parent().map(Path::to_owned));
        }
        copy_inputs(
            &self.tools.request.path.with_file_name("Inputs"),
            &folder.join("Inputs"),
            &mut 0,
        )?;
        Ok(path.iter().map(|folder| format!("{}:", folder.display())).collect::<String>()
            + "/usr/bin:/bin")
    }
}

/// The releases that have every tool that `commands` name. If compilers are named, only theirs.
fn releases(tools: &Tools, commands: &str) -> Result<Vec<Release>, Error> {
    let is_named = |kind: &Kind| {
        words(commands)
            .any(|word| word == kind.name() || *kind == Kind::Clang && word.starts_with("clang"))
    };
    let mut kinds: Vec<_> =
        [Kind::Clang, Kind::Llc, Kind::Opt].into_iter().filter(is_named).collect();
    let is_indifferent = kinds.is_empty();
    kinds.extend(is_indifferent.then_some(Kind::FileCheck));
    let named = tools
        .request
        .specs
        .iter()
        .map(|spec| Contender::named(tools, spec))
        .collect::<Result<Vec<_>, _>>()?;
    let named: Vec<_> = named
        .iter()
        .filter_map(|it| Some(it.outside()?.compiler.tool()))
        .filter(|it| it.kind.is_llvm())
        .collect();

    let mut by_release: BTreeMap<u32, Vec<Tool>> = BTreeMap::new();
    for &kind in &kinds {
        let of_release = |tool: &&Tool| match tool.kind == kind {
            true => Some((*tool).clone()),
            false => tools.toolchains().find_release(kind, tool.version.major),
        };
        for tool in if named.is_empty() {
            tools.toolchains().find_all(kind)
        } else {
            named.iter().filter_map(of_release).collect()
        } {
            let known = by_release.entry(tool.version.major).or_default();
            known.extend(known.iter().all(|it| it.kind != kind).then_some(tool));
        }
    }
    let complete = by_release.into_values().rev().filter(|found| found.len() == kinds.len());
    let release = |found: Vec<Tool>| Release {
        name: found[0].name(),
        tools: found.into_iter().filter(|_| !is_indifferent).collect(),
    };
    let releases: Vec<_> =
        complete.take(if is_indifferent { 1 } else { usize::MAX }).map(release).collect();
    match releases.is_empty() {
        true => Err(tools.toolchains().why_missing(kinds[kinds.len() - 1], None).into()),
        false => Ok(releases),
    }
}

/// Links are left out: they could lead to any of the user's files.
fn copy_inputs(from: &Path, to: &Path, count: &mut usize) -> io::Result<()> {
    let Ok(entry) = from.symlink_metadata() else { return Ok(()) };
    *count += 1;
    if entry.is_file() && *count <= MAX_INPUT_FILES {
        fs::copy(from, to)?;
    } else if entry.is_dir() && *count <= MAX_INPUT_FILES {
        fs::create_dir(to)?;
        for child in fs::read_dir(from)? {
            let name = child?.file_name();
            copy_inputs(&from.join(&name), &to.join(&name), count)?;
        }
    }
    Ok(())
}

impl Ran {
    /// `test` is the path that lit knows the file by, and `name` the user's.
    fn of(finished: &Finished, test: &str, name: &str) -> Self {
        if let Ending::Stopped(stop) = finished.ending {
            return Self::Stopped(stop);
        }
        let log = finished.stdout_text().replace(test, name);
        let status = log
            .lines()
            .find_map(|line| line.split_once(": triage :: "))
            .map_or("", |(status, _)| status);
        match status {
            "PASS" | "XFAIL" => return Self::Passed,
            "FAIL" => {}
            "" => {
                return Self::Other(format!(
                    "lit fails: {}",
                    finished.message().lines().last().unwrap_or_default()
                ));
            }
            other => return Self::Other(format!("lit says {other}")),
        }
        // The first command of a pipeline that fails is the cause of the others' failing.
        let (before, after) =
            log.split_once("error: command failed with exit status: ").unwrap_or((&log, ""));
        let command =
            before.rsplit_once("# executed command: ").map_or(before, |(_, command)| command);
        let said = command.rsplit_once("command stderr").map_or("", |(_, said)| said);
        let said: Vec<_> = said.lines().filter_map(|line| line.strip_prefix("# | ")).collect();
        let said = said.join("\n").replace("<stdin>", name);
        let program = words(command).next().unwrap_or_default();
        if program == Kind::FileCheck.name() {
            return Self::TextDiffers(
                said.strip_prefix(name).and_then(|rest| rest.split(':').nth(1)?.parse().ok()),
            );
        }
        let code: i32 = after.lines().next().and_then(|code| code.parse().ok()).unwrap_or(1);
        let ending = if code < 0 { Ending::Signalled(-code) } else { Ending::Exited(code) };
        let is_compiler =
            [Kind::Clang, Kind::Llc, Kind::Opt].iter().any(|kind| kind.name() == program);
        // A release stops with a fatal error at a GPU or an instruction that it does not have yet.
        let is_too_new = ["is not a recognized", "Cannot select: intrinsic", "does not support"]
            .iter()
            .any(|it| said.contains(it));
        match Compiled::of_failure(&Finished { ending, stdout: Vec::new(), stderr: said.clone() }) {
            Compiled::Crashed(crash) if is_compiler && !is_too_new => {
                Self::Crashed(crash.to_string())
            }
            _ if is_compiler => Self::Refused(said),
            _ => Self::Other(format!(
                "`{:.80}` fails: {}",
                command.lines().next().unwrap_or_default(),
                first_error(&said)
            )),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Passed => f.write_str("the RUN lines pass"),
            Self::TextDiffers(Some(line)) => {
                write!(f, "the text differs: the check on line {line} fails")
            }
            Self::TextDiffers(None) => f.write_str("the text differs: a check fails"),
            Self::Refused(message) => {
                write!(f, "a RUN line's tool refuses the file: {}", first_error(message))
            }
            Self::Crashed(crash) => write!(f, "a RUN line's tool crashes: {crash}"),
            Self::Other(what) => f.write_str(what),
            Self::Stopped(stop) => write!(f, "the RUN lines were stopped: one {stop}"),
        }
    }
}
