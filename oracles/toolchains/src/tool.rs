//! An outside tool, known by what its `--version` says.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Confinement, Ending, Error, Finished, Job, Limits, Scratch, Stop};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub kind: Kind,
    /// Absolute. For NVRTC it is the library.
    pub path: PathBuf,
    pub version: Version,
    /// All that it said when asked for its version.
    pub banner: String,
    /// What holds for its jobs. See [`crate::Toolchains::confined`].
    pub confinement: Option<Confinement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Clang,
    Llc,
    Opt,
    LlvmReduce,
    FileCheck,
    Lit,
    Nvcc,
    Nvrtc,
    Ptxas,
    Nvdisasm,
    HostCompiler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
}

impl Tool {
    /// A job that runs this tool, to which arguments and limits can be added.
    pub fn job(&self) -> Job {
        Job::new(&self.path).confined(self.confinement.clone())
    }

    /// Where clang says that it is installed, which for a wrapper script is not where that lies.
    pub fn installed_program(&self) -> Option<PathBuf> {
        let folder = self.banner.lines().find_map(|line| line.strip_prefix("InstalledDir: "))?;
        Some(Path::new(folder).join(self.kind.name()))
    }

    /// Runs the tool with `text` on its standard input, as in `opt -S -passes=sroa`.
    pub fn run_on(&self, text: &str, args: &[&str], limits: Limits) -> Result<Finished, Error> {
        let scratch = Scratch::new()?;
        scratch.write("stdin", text)?;
        self.job().args(args).stdin("stdin").limits(limits).run(&scratch)
    }

    /// The name that [`crate::Toolchains::compiler`] knows it by, such as `clang-21` or `nvcc`.
    pub fn name(&self) -> String {
        if self.kind.is_llvm() {
            format!("{}-{}", self.kind, self.version.major)
        } else {
            self.kind.to_string()
        }
    }

    /// Asks the program for its version, and takes it for the first of `kinds` that fits.
    pub(crate) fn identify(
        path: &Path,
        kinds: &[Kind],
        wanted: &'static str,
    ) -> Result<Self, Error> {
        let limits = Limits { time: Duration::from_secs(10), output: 1 << 20, ..Limits::default() };
        let finished = Job::new(path).args(["--version"]).limits(limits).run(&Scratch::new()?)?;
        let banner = finished.message();
        let answer = match finished.ending {
            Ending::Stopped(Stop::Cancelled) => return Err(Error::Cancelled),
            Ending::Stopped(stop) => stop.to_string(),
            _ => format!("said {:?}", banner.lines().next().unwrap_or_default()),
        };
        let found = kinds.iter().find_map(|&kind| Some((kind, kind.version_in(&banner)?)));
        match found.filter(|_| finished.succeeded()) {
            Some((kind, version)) => {
                Ok(Self { kind, path: path.to_owned(), version, banner, confinement: None })
            }
            None => Err(Error::Unrecognised { program: path.to_owned(), wanted, answer }),
        }
    }
}

impl Kind {
    pub const ALL: [Self; 11] = [
        Self::Clang,
        Self::Llc,
        Self::Opt,
        Self::LlvmReduce,
        Self::FileCheck,
        Self::Lit,
        Self::Nvcc,
        Self::Nvrtc,
        Self::Ptxas,
        Self::Nvdisasm,
        Self::HostCompiler,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::Llc => "llc",
            Self::Opt => "opt",
            Self::LlvmReduce => "llvm-reduce",
            Self::FileCheck => "FileCheck",
            Self::Lit => "lit",
            Self::Nvcc => "nvcc",
            Self::Nvrtc => "nvrtc",
            Self::Ptxas => "ptxas",
            Self::Nvdisasm => "nvdisasm",
            Self::HostCompiler => "g++",
        }
    }

    /// Whether its releases are LLVM's, of which several are often installed side by side.
    pub fn is_llvm(self) -> bool {
        matches!(self, Self::Clang | Self::Llc | Self::Opt | Self::LlvmReduce | Self::FileCheck)
    }

    /// The releases that the install script has, for the tools that come with LLVM.
    pub fn installable_releases(self) -> Vec<u32> {
        match self {
            Self::Clang => (13..=23).collect(),
            Self::Llc | Self::Opt | Self::LlvmReduce => (13..=22).collect(),
            _ => Vec::new(),
        }
    }

    /// The install script's name for this tool, if it has it.
    pub fn package(self, release: Option<u32>) -> Option<String> {
        let release = release.unwrap_or(22);
        let has_release = self.installable_releases().contains(&release);
        match self {
            Self::Clang => has_release.then(|| format!("clang-{release}")),
            Self::Llc | Self::Opt | Self::LlvmReduce => {
                has_release.then(|| format!("llvm-{release}"))
            }
            Self::FileCheck | Self::Lit => Some(self.name().to_owned()),
            Self::Nvcc | Self::Nvrtc | Self::Ptxas | Self::Nvdisasm => Some("nvcc".to_owned()),
            Self::HostCompiler => None,
        }
    }

    /// How a user gets this tool.
    pub fn remedy(self, release: Option<u32>) -> String {
        match self.package(release) {
            Some(package) => {
                format!("run `scripts/install-toolchains.sh {package}` from Warpsmith's sources")
            }
            None => "install it and put it on PATH".to_owned(),
        }
    }

    fn version_in(self, banner: &str) -> Option<Version> {
        let after = |marker: &str| Version::at_start_of(banner.split_once(marker)?.1);
        let cuda = |title: &str| after(", V").filter(|_| banner.contains(title));
        match self {
            Self::Clang => after("clang version "),
            Self::Llc | Self::Opt | Self::LlvmReduce | Self::FileCheck => after("LLVM version "),
            Self::Lit => after("lit "),
            Self::Nvcc => cuda("Cuda compiler driver"),
            Self::Ptxas => cuda("Ptx optimizing assembler"),
            Self::Nvdisasm => cuda("CUDA disassembler"),
            Self::Nvrtc => None,
            Self::HostCompiler => after(") ").or_else(|| after("clang version ")),
        }
    }
}

impl Version {
    /// Reads `16.0.6` from `16.0.6-15 (...)` and `24.0.0` from `24.0.0git`.
    fn at_start_of(text: &str) -> Option<Self> {
        let digits = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let mut numbers = digits.split('.').map_while(|number| number.parse().ok());
        Some(Self { major: numbers.next()?, minor: numbers.next()?, patch: numbers.next() })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let patch = self.patch.map(|patch| format!(".{patch}")).unwrap_or_default();
        f.pad(&format!("{}.{}{patch}", self.major, self.minor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_from_banners() {
        let ptxas =
            "ptxas: NVIDIA (R) Ptx optimizing assembler\nCuda tools, release 13.5, V13.5.79";
        for (kind, banner, version) in [
            (Kind::Clang, "Debian clang version 13.0.1-11+b2\nTarget: x", Some("13.0.1")),
            (Kind::Clang, "clang version 24.0.0git (a b)", Some("24.0.0")),
            (Kind::Llc, "LLVM (http://llvm.org/):\n  LLVM version 17.0.6\n", Some("17.0.6")),
            (Kind::Lit, "lit 23.1.8dev", Some("23.1.8")),
            (Kind::HostCompiler, "g++ (Debian 12.2.0-14) 12.2.0", Some("12.2.0")),
            (Kind::Ptxas, ptxas, Some("13.5.79")),
            (Kind::Nvcc, ptxas, None),
            (Kind::Clang, "clang version unknown", None),
        ] {
            let found = kind.version_in(banner).map(|version| version.to_string());
            assert_eq!(found.as_deref(), version, "{banner}");
        }
    }
}
