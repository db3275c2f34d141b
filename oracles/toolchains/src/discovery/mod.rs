//! Finds the tools that are installed. A program is asked for its version only when it is about to
//! be used or its name does not tell its release, and then only once.

mod places;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::nvrtc::Nvrtc;
use crate::spec::Spec;
use crate::{Compiler, Confinement, Error, HostCompiler, Kind, Ptxas, Tool, Version};

/// The oldest LLVM that is picked without being named.
const OLDEST_LLVM: u32 = 13;

/// The outside tools of this machine.
pub struct Toolchains {
    folders: Vec<PathBuf>,
    nvrtc_worker: PathBuf,
    confinement: Option<Confinement>,
    identified: Mutex<HashMap<PathBuf, Tool>>,
    nvrtcs: Mutex<HashMap<PathBuf, Arc<Nvrtc>>>,
}

/// The headers of a CUDA toolkit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sdk {
    /// The folder that holds `include`.
    pub root: PathBuf,
    pub version: Version,
}

/// A file whose name says that it may be the tool.
struct Candidate {
    path: PathBuf,
    /// The 21 of `clang-21`.
    release: Option<u32>,
}

impl Toolchains {
    /// Looks on PATH, in the install script's folder, and where CUDA toolkits, conda and pip go.
    pub fn from_environment() -> Self {
        Self::in_folders(places::program_folders())
    }

    /// Looks for programs in these folders alone, and for libraries and headers beside them.
    pub fn in_folders(mut folders: Vec<PathBuf>) -> Self {
        let mut seen = HashSet::new();
        folders.retain(|folder| seen.insert(folder.clone()));
        // Unlike our path, this still names our program after an upgrade has replaced the file.
        let nvrtc_worker = PathBuf::from("/proc/self/exe");
        let (identified, nvrtcs) = Default::default();
        Self { folders, nvrtc_worker, confinement: None, identified, nvrtcs }
    }

    /// The same tools, each of which runs confined. They may also read the SDK, and run each other
    /// as far as they need to.
    pub fn confined(self, confinement: Confinement) -> Self {
        let mut confinement = confinement.reading(places::toolchains_folder());
        if let Some(sdk) = self.sdk() {
            confinement = confinement.reading_installation(&sdk.root);
        }
        if let Some(host_compiler) = self.candidates(Kind::HostCompiler).first() {
            confinement = confinement.running(&host_compiler.path);
        }
        let (identified, nvrtcs) = Default::default();
        Self { confinement: Some(confinement), identified, nvrtcs, ..self }
    }

    pub fn confinement(&self) -> Option<&Confinement> {
        self.confinement.as_ref()
    }

    /// Names the `warpsmith` binary, for a caller that is not it and wants NVRTC.
    pub fn with_nvrtc_worker(mut self, program: impl Into<PathBuf>) -> Self {
        self.nvrtc_worker = program.into();
        self
    }

    /// The folder that the install script fills.
    pub fn install_folder() -> Option<PathBuf> {
        places::toolchains_folder()
    }

    /// The compiler that the user named, as in `clang-21 -O2`, `/opt/bin/clang -O3` or `nvrtc`.
    pub fn compiler(&self, spec: &str) -> Result<Compiler, Error> {
        let spec = Spec::parse(spec)?;
        self.assemble(self.named(&spec.program)?, spec)
    }

    /// A clang, llc, nvcc or NVRTC that was found, as a compiler with no flags of its own.
    pub fn compiler_for(&self, tool: &Tool) -> Result<Compiler, Error> {
        self.assemble(tool.clone(), Spec::parse(&tool.name())?)
    }

    /// The newest clang, at `-O2`, and nvcc: those of them that are there.
    pub fn default_compilers(&self) -> Vec<Compiler> {
        let compiler = |(kind, flags): (Kind, &str)| {
            let tool = self.find(kind)?;
            let spec = Spec::parse(&format!("{} {flags}", tool.name())).expect("it is well formed");
            Some(Compiler::new(spec, tool, None))
        };
        [(Kind::Clang, "-O2"), (Kind::Nvcc, "")].into_iter().filter_map(compiler).collect()
    }

    pub fn ptxas(&self) -> Option<Ptxas> {
        self.find(Kind::Ptxas).map(Ptxas::new)
    }

    pub fn host_compiler(&self) -> Option<HostCompiler> {
        self.find(Kind::HostCompiler).map(HostCompiler::new)
    }

    pub fn sdk(&self) -> Option<Sdk> {
        places::roots(&self.folders).find_map(|root| {
            let header = fs::read_to_string(root.join("include/cuda_runtime_api.h")).ok()?;
            let number =
                header.lines().find_map(|line| line.strip_prefix("#define CUDART_VERSION"))?;
            let number: u32 = number.trim().parse().ok()?;
            let version = Version { major: number / 1000, minor: number % 1000 / 10, patch: None };
            root.join("include/crt/host_defines.h").is_file().then_some(Sdk { root, version })
        })
    }

    /// The newest release of an LLVM tool, and of any other tool the first that is found.
    pub fn find(&self, kind: Kind) -> Option<Tool> {
        let mut candidates = self.candidates(kind);
        if kind.is_llvm() {
            candidates = self.newest_first(kind, candidates);
        }
        candidates.iter().find_map(|candidate| self.identify(kind, &candidate.path).ok())
    }

    /// The tool of one major release, such as the `opt` that goes with a clang.
    pub fn find_release(&self, kind: Kind, release: u32) -> Option<Tool> {
        let mut candidates = self.candidates(kind);
        candidates.retain(|candidate| candidate.release.is_none_or(|named| named == release));
        candidates.sort_by_key(|candidate| candidate.release.is_none());
        let mut tools =
            candidates.iter().flat_map(|candidate| self.identify(kind, &candidate.path));
        tools.find(|tool| tool.version.major == release)
    }

    /// Like [`Self::find`], for a tool that the caller cannot do without.
    pub fn require(&self, kind: Kind) -> Result<Tool, Error> {
        self.find(kind).ok_or_else(|| self.why_missing(kind, None))
    }

    /// One tool for each major release, oldest first.
    pub fn find_all(&self, kind: Kind) -> Vec<Tool> {
        if !kind.is_llvm() {
            return self.find(kind).into_iter().collect();
        }
        let mut tools: Vec<Tool> = Vec::new();
        for candidate in self.newest_first(kind, self.candidates(kind)) {
            if tools.iter().all(|tool| Some(tool.version.major) != candidate.release) {
                tools.extend(self.identify(kind, &candidate.path));
            }
        }
        tools.reverse();
        tools
    }

    /// Why a tool was not found: it is not there, or it is there and does not work.
    pub fn why_missing(&self, kind: Kind, release: Option<u32>) -> Error {
        let mut candidates = self.candidates(kind);
        candidates.retain(|candidate| release.is_none() || candidate.release == release);
        let broken =
            candidates.iter().find_map(|candidate| self.identify(kind, &candidate.path).err());
        broken.unwrap_or_else(|| Error::NotFound {
            name: release.map_or_else(|| kind.to_string(), |release| format!("{kind}-{release}")),
            remedy: kind.remedy(release),
        })
    }

    fn assemble(&self, tool: Tool, spec: Spec) -> Result<Compiler, Error> {
        let nvrtc = (tool.kind == Kind::Nvrtc).then(|| self.nvrtc(&tool.path)).transpose()?;
        Ok(Compiler::new(spec, tool, nvrtc))
    }

    fn named(&self, program: &str) -> Result<Tool, Error> {
        let path = if program.contains('/') {
            std::path::absolute(program).ok().filter(|path| path.exists())
        } else {
            self.folders.iter().map(|folder| folder.join(program)).find(|path| is_program(path))
        };
        match path {
            Some(path) if is_nvrtc_library(&path) => Ok(self.nvrtc(&path)?.tool.clone()),
            Some(path) => self.identify_compiler(&path),
            None => self.by_kind_and_release(program),
        }
    }

    /// For a name that no file has: `nvrtc`, or `clang-21` where that is installed as `clang`.
    fn by_kind_and_release(&self, program: &str) -> Result<Tool, Error> {
        let name = program.replacen("clang++", "clang", 1);
        let known = [Kind::Clang, Kind::Llc, Kind::Nvcc, Kind::Nvrtc]
            .into_iter()
            .find_map(|kind| Some((kind, release_in(&name, kind)?)));
        match known {
            Some((kind, None)) => self.require(kind),
            Some((kind, Some(release))) => self
                .find_release(kind, release)
                .ok_or_else(|| self.why_missing(kind, Some(release))),
            None => Err(Error::NotFound {
                name: program.to_owned(),
                remedy: "name clang-N, llc-N, nvcc, nvrtc or builtin, or give a path".to_owned(),
            }),
        }
    }

    /// In the order of the folders.
    fn candidates(&self, kind: Kind) -> Vec<Candidate> {
        let unnumbered = |path| Candidate { path, release: None };
        if kind == Kind::Nvrtc {
            let folders = places::library_folders(&self.folders);
            let libraries = folders.flat_map(|folder| places::children(&folder, NVRTC_LIBRARY));
            return libraries.map(unnumbered).collect();
        }
        let paths = self.folders.iter().flat_map(|folder| places::children(folder, kind.name()));
        let mut candidates: Vec<_> = paths
            .filter_map(|path| {
                let release = release_in(path.file_name()?.to_str()?, kind)?;
                is_program(&path).then_some(Candidate { path, release })
            })
            .collect();
        if !kind.is_llvm() {
            candidates.sort_by_key(|candidate| candidate.release.is_some());
        }
        candidates
    }

    /// Also gives each its release, and drops further names for the same file.
    fn newest_first(&self, kind: Kind, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        candidates.sort_by_key(|candidate| candidate.release.is_none());
        let mut seen = HashSet::new();
        candidates.retain_mut(|Candidate { path, release }| {
            let is_new = seen.insert(fs::canonicalize(&path).ok());
            if release.is_none() && is_new {
                *release = self.identify(kind, path).ok().map(|tool| tool.version.major);
            }
            *release >= Some(OLDEST_LLVM)
        });
        candidates.sort_by_key(|candidate| Reverse(candidate.release));
        candidates
    }

    fn identify(&self, kind: Kind, path: &Path) -> Result<Tool, Error> {
        match kind {
            Kind::Nvrtc => Ok(self.nvrtc(path)?.tool.clone()),
            _ => self.identify_among(path, &[kind], kind.name()),
        }
    }

    fn identify_compiler(&self, path: &Path) -> Result<Tool, Error> {
        // LLVM's tools all give the same answer, so only the name tells opt from llc.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_other_tool = [Kind::Opt, Kind::LlvmReduce, Kind::FileCheck]
            .into_iter()
            .any(|kind| release_in(&name, kind).is_some());
        let kinds = [Kind::Clang, Kind::Nvcc, Kind::Llc];
        self.identify_among(path, if is_other_tool { &[] } else { &kinds }, "clang, llc or nvcc")
    }

    fn identify_among(
        &self,
        path: &Path,
        kinds: &[Kind],
        wanted: &'static str,
    ) -> Result<Tool, Error> {
        let identified = || self.identified.lock().expect("no holder panics");
        if let Some(tool) = identified().get(path).filter(|tool| kinds.contains(&tool.kind)) {
            return Ok(tool.clone());
        }
        let mut tool = Tool::identify(path, kinds, wanted)?;
        // nvcc looks for its parts beside the name that it was started by.
        if let Some(real) = fs::canonicalize(path).ok().filter(|real| real.ends_with("nvcc")) {
            tool.path = real;
        }
        tool.confinement = self.confinement.clone().map(|confinement| {
            let programs = tool.installed_program().into_iter().chain([tool.path.clone()]);
            programs.fold(confinement, |confinement, program| confinement.running(&program))
        });
        identified().insert(path.to_owned(), tool.clone());
        Ok(tool)
    }

    fn nvrtc(&self, library: &Path) -> Result<Arc<Nvrtc>, Error> {
        let mut nvrtcs = self.nvrtcs.lock().expect("no holder panics");
        if !nvrtcs.contains_key(library) {
            let confinement = self.confinement.clone().map(|it| it.reading(library.parent()));
            let nvrtc = Nvrtc::load(&self.nvrtc_worker, library, confinement)?;
            nvrtcs.insert(library.to_owned(), Arc::new(nvrtc));
        }
        Ok(Arc::clone(&nvrtcs[library]))
    }
}

const NVRTC_LIBRARY: &str = "libnvrtc.so";

fn is_nvrtc_library(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(NVRTC_LIBRARY))
}

/// `Some(Some(21))` for `clang-21`, `Some(None)` for `clang` and `None` for `clang-tidy`.
fn release_in(name: &str, kind: Kind) -> Option<Option<u32>> {
    match name.strip_prefix(kind.name())? {
        "" => Some(None),
        suffix => suffix.strip_prefix('-')?.parse().ok().map(Some),
    }
}

fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
