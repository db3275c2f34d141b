//! The tools of this machine, and the compilers that a command is to test.

use warpsmith_corpus::{Build, Hardware};
use warpsmith_judge::{Compiler, Description, Family, Judge, Setup};
use warpsmith_toolchains::{Arch, Gpu, Limits, PtxasLevel, Toolchains};

use crate::{Error, Level};

pub struct Lab {
    pub toolchains: Toolchains,
    pub judge: Judge,
    pub limits: Limits,
}

pub struct Target {
    pub compiler: Box<dyn Compiler>,
    /// If not, it is one that we looked for, and is skipped when it does not work.
    pub is_named: bool,
}

impl Lab {
    pub fn new(toolchains: Toolchains, limits: Limits) -> Self {
        Self { judge: Judge::new(toolchains.ptxas()), toolchains, limits }
    }

    /// Has the judge run kernels on the GPU too. It is an error if there is none.
    pub fn with_gpu(self) -> Result<Self, Error> {
        Ok(Self { judge: self.judge.with_gpu(Gpu::open(&self.toolchains)?), ..self })
    }

    /// Whether PTX for `arch` can be judged in full.
    pub(crate) fn runs(&self, arch: &Arch) -> bool {
        self.judge.gpu().is_none_or(|gpu| gpu.runs(arch))
    }

    /// An architecture in the spec's own flags overrides `arch`.
    pub fn compiler(&self, spec: &str, arch: &Arch) -> Result<Box<dyn Compiler>, Error> {
        let arch = named_arch(spec).unwrap_or_else(|| arch.clone());
        Ok(Setup { arch, limits: self.limits }.compiler(&self.toolchains, spec)?)
    }

    /// The compiler that a finding names, as it is today.
    pub fn compiler_for(&self, build: &Build) -> Result<Box<dyn Compiler>, Error> {
        self.compiler(&build.spec, &build.arch.parse()?)
    }

    /// Each of `specs`, or else of the default compilers, at each level and for each architecture.
    pub fn targets(
        &self,
        specs: &[String],
        levels: &[Level],
        archs: &[Arch],
    ) -> Result<Vec<Target>, Error> {
        let is_named = !specs.is_empty();
        let specs = if is_named { specs.to_vec() } else { Setup::default_specs(&self.toolchains) };
        let older_gpu = self.judge.gpu().filter(|_| !self.runs(&Arch::default()));
        let default = [older_gpu.map(|gpu| gpu.arch.clone()).unwrap_or_default()];
        let archs = if archs.is_empty() { &default } else { archs };
        let mut targets: Vec<Target> = Vec::new();
        for (spec, arch) in specs.iter().flat_map(|spec| archs.iter().map(move |arch| (spec, arch)))
        {
            let plain = Target { compiler: self.compiler(spec, arch)?, is_named };
            let compilers = match levels {
                [_, ..] if !plain.names_level() => {
                    let plain = plain.compiler.description();
                    let at_level = |&level| self.compiler(&at_level(plain, level), arch);
                    levels.iter().map(at_level).collect::<Result<_, _>>()?
                }
                _ => vec![plain.compiler],
            };
            for compiler in compilers {
                if targets
                    .iter()
                    .all(|known| known.compiler.description() != compiler.description())
                {
                    targets.push(Target { compiler, is_named });
                }
            }
        }
        Ok(targets)
    }
}

impl Target {
    /// Whether the user has given it a level.
    pub(crate) fn names_level(&self) -> bool {
        let mut words = self.compiler.description().spec.split_whitespace();
        self.is_named && words.any(|word| word.starts_with("-O") || word == "-G")
    }
}

/// The architecture in a spec's flags, as in `nvcc -arch=sm_90` or `llc -mcpu sm_90`.
pub(crate) fn named_arch(spec: &str) -> Option<Arch> {
    let words = shlex::split(spec)?;
    let mut parts = words.iter().skip(1).flat_map(|word| word.split(['=', ',']));
    parts.find(|part| part.starts_with("sm_") || part.starts_with("compute_"))?.parse().ok()
}

/// NVIDIA's compilers either optimize device code or do not, whatever `-O` says.
pub(crate) fn at_level(compiler: &Description, level: Level) -> String {
    let spec = compiler.spec.strip_suffix(" -O2").unwrap_or(&compiler.spec);
    match (compiler.family, level.0) {
        (Family::Nvcc, 0) => format!("{spec} -G"),
        (Family::Nvcc, _) => spec.to_owned(),
        (_, level) => format!("{spec} -O{level}"),
    }
}

/// How findings name a GPU, and its ptxas at `level`.
pub(crate) fn hardware_of(gpu: &Gpu, level: PtxasLevel) -> Hardware {
    let (name, arch) = (format!("ptxas {level}"), gpu.arch.to_string());
    let version = match gpu.ptxas() {
        Some(ptxas) => ptxas.tool().version.to_string(),
        None => format!("{} in the driver", gpu.driver),
    };
    let assembler = Build { spec: name.clone(), name, version, arch };
    Hardware { name: gpu.name.clone(), driver: gpu.driver.to_string(), assembler }
}

/// How findings name a compiler.
pub fn build_of(compiler: &dyn Compiler) -> Build {
    let Description { spec, name, version, arch, .. } = compiler.description().clone();
    Build { spec, name, version, arch: arch.to_string() }
}
