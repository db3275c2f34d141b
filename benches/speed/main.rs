//! Measures every speed target, beside Csmith, C-Vise and C-Reduce, on seeds that come from the clock.
//!
//! `cargo bench --bench speed -- [SECTION...]`. The exit status says whether every target was met.

mod campaign;
mod commands;
mod csmith;
mod figures;
mod folder;
mod reducer;
mod rivals;
mod simulator;
mod startup;
mod timing;
mod triage;

use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Result, ensure};

use figures::Figures;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each is given the first seed that it may use.
type Section = fn(&mut Figures, u64) -> Result<()>;

const SECTIONS: [(&str, Section); 6] = [
    ("campaign", campaign::measure),
    ("startup", startup::measure),
    ("simulator", simulator::measure),
    ("reducer", reducer::measure),
    ("triage", triage::measure),
    ("commands", commands::measure),
];

fn main() -> Result<ExitCode> {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [mode, finding] = &args[..]
        && mode == rivals::TEST_MODE
    {
        return rivals::test(finding.as_ref());
    }
    let names = SECTIONS.map(|(name, _)| name);
    ensure!(
        args.iter().all(|arg| names.contains(&&**arg)),
        "the sections are {}",
        names.join(", ")
    );

    let seed = SystemTime::UNIX_EPOCH.elapsed()?.as_micros() as u64;
    println!("seeds from {seed}");
    let mut figures = Figures::default();
    for (name, measure) in SECTIONS {
        if args.is_empty() || args.iter().any(|arg| arg == name) {
            println!("\n{name}");
            measure(&mut figures, seed)?;
        }
    }
    println!("\n{} of {} targets missed", figures.missed, figures.targets);
    Ok(if figures.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
