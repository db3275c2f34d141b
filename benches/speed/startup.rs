//! The CPU time that a tool costs before it does any work.

use anyhow::{Context, Result, ensure};
use warpsmith_toolchains::{Compiled, Compiler, Limits, Options, Toolchains, Validity, cpu_time};

use crate::figures::Figures;
use crate::timing::WARPSMITH;

pub const BARE: &str = "__global__ void k(int *out) { *out = 1; }";
pub const WITH_HEADERS: &str = "__global__ void k(int *out) { *out = __popc(*out); }";
const PTX: &str = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n";
const RUNS: u32 = 20;

/// In CPU seconds.
pub struct Startup {
    pub tool: f64,
    ours: f64,
}

pub fn measure(figures: &mut Figures, _seed: u64) -> Result<()> {
    let toolchains = Toolchains::from_environment().with_nvrtc_worker(WARPSMITH);
    let show = |name: &str, Startup { tool, ours }| {
        figures.note(&format!("{name}, ms"), 1e3 * tool);
        figures.note("  and ours", 1e3 * ours);
    };
    for (name, spec, source) in [
        ("clang-22", "clang-22 -O2", WITH_HEADERS),
        ("nvcc", "nvcc", BARE),
        ("nvcc, with its runtime header", "nvcc", WITH_HEADERS),
        ("NVRTC", "nvrtc", WITH_HEADERS),
    ] {
        show(name, of_compiler(&toolchains.compiler(spec)?, source)?);
    }
    show("ptxas", of_ptxas(&toolchains)?);
    Ok(())
}

pub fn of_compiler(compiler: &Compiler, source: &str) -> Result<Startup> {
    mean(|| {
        let compiled = compiler.compile(source, &Options::default())?;
        ensure!(matches!(compiled, Compiled::Ptx(_)), "{compiled:?}");
        Ok(())
    })
}

pub fn of_ptxas(toolchains: &Toolchains) -> Result<Startup> {
    let ptxas = toolchains.ptxas().context("there is no ptxas")?;
    mean(|| {
        let validity = ptxas.check_text(PTX, Limits::default())?;
        ensure!(matches!(validity, Validity::Accepted), "{validity:?}");
        Ok(())
    })
}

fn mean(run: impl Fn() -> Result<()>) -> Result<Startup> {
    let before = cpu_time();
    (0..RUNS).try_for_each(|_| run())?;
    let after = cpu_time();
    let [tool, ours] = [after.children - before.children, after.own - before.own];
    Ok(Startup { tool: (tool / RUNS).as_secs_f64(), ours: (ours / RUNS).as_secs_f64() })
}
