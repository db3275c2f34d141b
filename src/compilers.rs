//! The options that every command which compiles has.

use warpsmith_campaign::{Config, Lab, Target};
use warpsmith_toolchains::{Arch, Toolchains};

#[derive(clap::Args)]
pub struct CompilerArgs {
    /// A compiler with its flags, as you would type it: "clang-21 -O2", nvcc, nvrtc, "builtin -O3".
    /// May be repeated. [default: builtin, the newest clang and nvcc]
    #[arg(long = "compiler", value_name = "SPEC")]
    pub specs: Vec<String>,

    /// The GPU architecture to compile for. [default: sm_80; `fuzz` goes through several]
    #[arg(long)]
    pub arch: Option<Arch>,
}

#[derive(clap::Args)]
pub struct GpuArgs {
    /// Run the PTX on a real GPU too, at ptxas -O0 and -O3.
    #[arg(long)]
    pub gpu: bool,
}

impl GpuArgs {
    /// The machine's tools, with its GPU if that is asked for.
    pub fn lab(&self, config: &Config) -> anyhow::Result<Lab> {
        let lab = if self.gpu { lab(config).with_gpu()? } else { lab(config) };
        lab.judge.gpu().inspect(|gpu| eprintln!("using {gpu}"));
        Ok(lab)
    }
}

impl CompilerArgs {
    /// The machine's tools and the compilers to use. The command line overrides `config`.
    pub fn resolve(&self, config: &Config) -> anyhow::Result<(Lab, Vec<Target>)> {
        self.resolve_in(lab(config), config)
    }

    /// The same with a lab that is set up already.
    pub fn resolve_in(&self, lab: Lab, config: &Config) -> anyhow::Result<(Lab, Vec<Target>)> {
        let specs = if self.specs.is_empty() { &config.compilers } else { &self.specs };
        let levels: Vec<_> = config.levels.iter().map(|level| level.0).collect();
        let archs = match &self.arch {
            Some(arch) => vec![arch.clone()],
            None => config.archs.iter().map(|arch| arch.0.clone()).collect(),
        };
        let targets = lab.targets(specs, &levels, &archs)?;
        Ok((lab, targets))
    }
}

pub fn lab(config: &Config) -> Lab {
    Lab::new(Toolchains::from_environment(), config.limits())
}
