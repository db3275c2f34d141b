//! Where a campaign's CPU time goes, and how many kernels it buys.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use warpsmith_toolchains::{Kind, Tool, Toolchains, shell_line};

use crate::csmith;
use crate::figures::Figures;
use crate::startup;
use crate::timing::{Cost, WARPSMITH, children_cpu, shell, warpsmith};

const OUTSIDE_KERNELS: u64 = 3072;
const BUILTIN_KERNELS: u64 = 10_000;
const KERNELS_ONE_BY_ONE: u64 = 48;

pub fn measure(figures: &mut Figures, seed: u64) -> Result<()> {
    let toolchains = Toolchains::from_environment();
    let per_cpu_second = |cost: &Cost| cost.number("/kernels") / cost.cpu_seconds;

    let clang = shares(figures, &toolchains, "clang-22 -O2", seed)?;
    let rival = csmith::checked_per_cpu_second(&toolchains, seed)?;
    figures.note("Csmith: checked programs per CPU second", rival);
    figures.at_least("clang-22 -O2: times that", per_cpu_second(&clang) / rival, 20.0);
    let two_jobs = fuzz("clang-22 -O2", OUTSIDE_KERNELS, seed, 2)?;
    figures.at_least("clang-22 -O2: two jobs against one", clang.seconds / two_jobs.seconds, 1.85);

    let nvcc = shares(figures, &toolchains, "nvcc", seed)?;
    let (instructions, cpu_seconds) = nvcc_one_by_one(&toolchains, seed)?;
    let batched = instructions * per_cpu_second(&nvcc);
    figures.note("nvcc: PTX instructions compiled and checked per CPU second", batched);
    figures.note("one nvcc process a kernel: those only compiled", instructions / cpu_seconds);
    figures.at_least("nvcc: times that", batched * cpu_seconds / instructions, 8.0);

    let [one, two] = [1, 2].map(|jobs| fuzz("builtin -O2", BUILTIN_KERNELS, seed, jobs));
    let (one, two) = (one?, two?);
    figures.at_least("builtin -O2: kernels per CPU second", per_cpu_second(&one), 200.0);
    figures.at_least("builtin -O2: two jobs against one", one.seconds / two.seconds, 1.85);
    Ok(())
}

fn arguments(spec: &str, kernels: u64, seed: u64, jobs: u32) -> String {
    format!(
        "fuzz --compiler '{spec}' --arch sm_80 --no-reduce --kernels {kernels} --seed {seed} --jobs {jobs}"
    )
}

fn fuzz(spec: &str, kernels: u64, seed: u64, jobs: u32) -> Result<Cost> {
    warpsmith(tempfile::tempdir()?.path(), &arguments(spec, kernels, seed, jobs))
}

/// Runs a campaign with one job, through wrappers that count how often each tool starts.
fn shares(figures: &mut Figures, toolchains: &Toolchains, spec: &str, seed: u64) -> Result<Cost> {
    let folder = tempfile::tempdir()?;
    let compiler = toolchains.compiler(spec)?;
    let ptxas = toolchains.find(Kind::Ptxas).context("there is no ptxas")?;
    let wrap = |name: &str, tool: &Tool| {
        let wrapper = folder.path().join(name);
        let tool = shell_line(&[&tool.path.display().to_string()]);
        fs::write(
            &wrapper,
            format!("#!/bin/sh\necho \"$*\" >>\"$0.starts\"\nexec {tool} \"$@\"\n"),
        )?;
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755))
    };
    let name = spec.split(' ').next().unwrap_or(spec);
    wrap(name, compiler.tool())?;
    wrap("ptxas", &ptxas)?;
    let (program, arguments) =
        (shell_line(&[WARPSMITH]), arguments(spec, OUTSIDE_KERNELS, seed, 1));
    let cost =
        shell(folder.path(), &format!("env PATH=\"$PWD:$PATH\" {program} {arguments} --json"))?;

    let log = |name| fs::read_to_string(folder.path().join(format!("{name}.starts")));
    let [bare, full] =
        [startup::BARE, startup::WITH_HEADERS].map(|it| startup::of_compiler(&compiler, it));
    let (bare, full) = (bare?.tool, full?.tool);
    // That macro keeps nvcc from reading its runtime header.
    let cost_of = |command: &str| if command.contains("__CUDA_RUNTIME_H__") { bare } else { full };
    let starting = log(name)?.lines().map(cost_of).sum::<f64>()
        + log("ptxas")?.lines().count() as f64 * startup::of_ptxas(toolchains)?.tool;
    let compilers = cost.number("/cpu_seconds/compilers");
    figures.note(
        &format!("{spec}: kernels per CPU second"),
        cost.number("/kernels") / cost.cpu_seconds,
    );
    let share = 100.0 * compilers / cost.number("/cpu_seconds/total");
    figures.at_least(&format!("{spec}: the compilers' share of the CPU, %"), share, 90.0);
    figures.at_most(
        &format!("{spec}: start-up's share of that, %"),
        100.0 * starting / compilers,
        10.0,
    );
    Ok(cost)
}

/// The mean PTX instructions and CPU seconds of the campaign's first kernels, each in a file of its own.
fn nvcc_one_by_one(toolchains: &Toolchains, first: u64) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    let arguments =
        format!("gen --compiler nvcc --seed {first} --count {KERNELS_ONE_BY_ONE} --out .");
    warpsmith(folder.path(), &arguments)?;
    let nvcc = toolchains.require(Kind::Nvcc)?;
    let compile = |seed: u64| {
        let folder = folder.path().join(seed.to_string());
        let mut command = Command::new(&nvcc.path);
        command.args(["-ptx", "-w", "-arch=sm_80", "kernel.cu"]).current_dir(&folder);
        ensure!(command.status()?.success(), "nvcc failed on seed {seed}");
        Ok(instructions_in(&fs::read_to_string(folder.join("kernel.ptx"))?))
    };
    let (cpu_seconds, instructions): (_, usize) =
        children_cpu(|| (first..first + KERNELS_ONE_BY_ONE).map(compile).sum())?;
    Ok((instructions as f64 / KERNELS_ONE_BY_ONE as f64, cpu_seconds / KERNELS_ONE_BY_ONE as f64))
}

/// nvcc ends each instruction's last line with a semicolon, and starts declarations with a dot.
fn instructions_in(ptx: &str) -> usize {
    ptx.lines().map(str::trim).filter(|line| line.ends_with(';') && !line.starts_with('.')).count()
}
