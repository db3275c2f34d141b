//! `warpsmith doctor`: the outside tools that were found, and how to get the rest.

use std::fmt;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use warpsmith_backend::PLANTED_FAULTS;
use warpsmith_judge::Setup;
use warpsmith_toolchains::{Error, Gpu, Kind, Options, Tool, Toolchains};

use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let report = Report::new(&Toolchains::from_environment());
    output::print(&report, args.json)?;
    Ok(Status::Ok)
}

#[derive(Serialize)]
struct Report {
    found: Vec<Found>,
    missing: Vec<Missing>,
    /// The GPU, its driver and its ptxas, or else why there is none.
    gpu: Option<String>,
    gpu_problem: Option<String>,
    default_compilers: Vec<String>,
    install_folder: Option<String>,
    planted_faults: Vec<&'static str>,
}

#[derive(Serialize)]
struct Found {
    name: String,
    version: String,
    path: String,
    /// Why a compiler that is there cannot be used.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Missing {
    name: String,
    needed_for: &'static str,
    /// The install script's name for it.
    package: Option<String>,
    /// What is wrong with a file of that name, if there is one.
    problem: Option<String>,
}

impl Report {
    fn new(toolchains: &Toolchains) -> Self {
        let by_kind: Vec<_> = Kind::ALL.par_iter().map(|&kind| toolchains.find_all(kind)).collect();
        let mut found: Vec<_> =
            by_kind.par_iter().flatten().map(|tool| Found::new(toolchains, tool)).collect();
        let mut missing: Vec<_> = (Kind::ALL.into_iter().zip(&by_kind))
            .flat_map(|(kind, tools)| Missing::all(toolchains, kind, tools))
            .collect();

        let name = "CUDA headers".to_owned();
        match toolchains.sdk() {
            Some(sdk) => {
                let (version, path) = (sdk.version.to_string(), shown(sdk.root.join("include")));
                found.push(Found { name, version, path, problem: None });
            }
            None => {
                let (needed_for, package) = ("files that include them", Kind::Nvcc.package(None));
                missing.push(Missing { name, needed_for, package, problem: None });
            }
        }

        let install_folder = Toolchains::install_folder().map(shown);
        let gpu = Gpu::open(toolchains);
        Self {
            gpu: gpu.as_ref().ok().map(Gpu::to_string),
            gpu_problem: gpu.err().map(|error| error.to_string()),
            found,
            missing,
            default_compilers: Setup::default_specs(toolchains),
            install_folder,
            planted_faults: PLANTED_FAULTS.iter().map(|fault| fault.name).collect(),
        }
    }
}

impl Found {
    fn new(toolchains: &Toolchains, tool: &Tool) -> Self {
        let compiles_cuda = matches!(tool.kind, Kind::Clang | Kind::Nvcc | Kind::Nvrtc);
        let check = || toolchains.compiler_for(tool)?.check(&Options::default());
        Self {
            name: tool.name(),
            version: tool.version.to_string(),
            path: shown(tool.path.clone()),
            problem: compiles_cuda.then(check).and_then(Result::err).map(|error| error.to_string()),
        }
    }
}

impl Missing {
    /// Of clang every release is worth having. Of the other tools, one is enough to start with.
    fn all(toolchains: &Toolchains, kind: Kind, found: &[Tool]) -> Vec<Self> {
        let mut releases = vec![None];
        if kind == Kind::Clang {
            releases = kind.installable_releases().into_iter().map(Some).collect();
        }
        releases.retain(|release| {
            !found.iter().any(|tool| release.is_none_or(|release| tool.version.major == release))
        });
        let missing = |release: Option<u32>| Self {
            name: release.map_or_else(|| kind.to_string(), |release| format!("{kind}-{release}")),
            needed_for: purpose(kind),
            package: kind.package(release),
            problem: match toolchains.why_missing(kind, release) {
                Error::NotFound { .. } => None,
                error => Some(error.to_string()),
            },
        };
        releases.into_iter().map(missing).collect()
    }
}

fn purpose(kind: Kind) -> &'static str {
    match kind {
        Kind::Clang | Kind::Nvcc | Kind::Nvrtc => "testing that compiler",
        Kind::Llc | Kind::Opt | Kind::LlvmReduce => "working on LLVM IR",
        Kind::FileCheck | Kind::Lit => "running lit tests",
        Kind::Ptxas => "telling whether PTX is valid",
        Kind::Nvdisasm => "reading SASS",
        Kind::HostCompiler => "nvcc, and checking kernels on the host",
    }
}

fn shown(path: PathBuf) -> String {
    path.display().to_string()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Found")?;
        writeln!(f, "  {:<16}{:<10}part of Warpsmith", "builtin", env!("CARGO_PKG_VERSION"))?;
        for Found { name, version, path, problem } in &self.found {
            writeln!(f, "  {name:<16}{version:<10}{path}")?;
            write_problem(f, problem.as_deref())?;
        }

        if !self.missing.is_empty() {
            writeln!(f, "\nMissing (all are optional)")?;
        }
        let mut packages = Vec::new();
        for Missing { name, needed_for, package, problem } in &self.missing {
            let remedy = if package.is_none() { "; install it from your distribution" } else { "" };
            writeln!(f, "  {name:<16}for {needed_for}{remedy}")?;
            write_problem(f, problem.as_deref())?;
            packages.extend(package.as_deref().filter(|package| !packages.contains(package)));
        }
        if !packages.is_empty() {
            writeln!(f, "\nTo get them, run this in Warpsmith's sources, or name only some:")?;
            writeln!(f, "  scripts/install-toolchains.sh {}", packages.join(" "))?;
        }
        writeln!(
            f,
            "\nFor --gpu: {}",
            self.gpu.as_ref().or(self.gpu_problem.as_ref()).map_or("", |it| it)
        )?;
        let faults = self.planted_faults.len();
        writeln!(
            f,
            "\nbuiltin has {faults} faults to plant with --plant=NAME; --json lists them."
        )?;
        writeln!(f, "Used when no --compiler is given: {}", self.default_compilers.join(", "))
    }
}

fn write_problem(f: &mut fmt::Formatter, problem: Option<&str>) -> fmt::Result {
    problem
        .into_iter()
        .flat_map(str::lines)
        .take(5)
        .try_for_each(|line| writeln!(f, "    ! {line}"))
}
