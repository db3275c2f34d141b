//! Every subcommand as a whole process, on an input of the usual size and on one ten times that.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use warpsmith_generator::{Profile, from_seed};

use crate::figures::Figures;
use crate::folder;
use crate::reducer::hits;
use crate::timing::warpsmith;

const FAULTY: &str = "builtin -O2 --plant=division-as-shift";
const SCALES: [u64; 2] = [1, 10];
/// The system counts CPU time in hundredths of a second, so a short command is repeated.
const LEAST_CPU_SECONDS: f64 = 1.0;

/// What grows, and the command. Each runs in an empty folder, below that of its inputs.
const COMMANDS: [(&str, &str); 13] = [
    ("gen, 200 kernels", "gen --seed SEED --count 2{scale}00 --out out"),
    ("fuzz, 500 kernels", "fuzz --compiler builtin --seed SEED --kernels 5{scale}00"),
    ("compile, a kernel of 4 KB", "compile ../long.cu -o out.ptx"),
    ("compile, a file of 32 kernels", "compile ../many.cu -o out.ptx"),
    ("sim, a kernel of 4 KB", "sim ../long.ptx"),
    ("sim, a file of 32 kernels", "sim ../many.ptx --launch ../many.yaml"),
    ("sim, a grid of 65,536 threads", "sim ../short.ptx --launch ../grid.yaml"),
    ("triage, a kernel of 4 KB", "triage ../long.cu --compiler builtin --out out"),
    ("reduce, a kernel of 4 KB", "reduce ../long.cu --compiler 'FAULTY' --out out"),
    ("recheck, 100 findings", "recheck ../night"),
    ("merge, 100 findings", "merge ../night --out out"),
    ("report, 100 findings", "report ../night"),
    (
        "publish, 100 findings",
        "publish ../night --repo a/b --api API --dry-run --max-new-issues 9999",
    ),
];

pub fn measure(figures: &mut Figures, seed: u64) -> Result<()> {
    let root = tempfile::tempdir()?;
    let hit = hits(root.path(), FAULTY, seed, 320)?.pop().context("the fault was not hit")?;
    let finding = root.path().join("finding");
    crate::reducer::reduce(&hit, &crate::reducer::judge_of(&hit)?, &finding)?;
    let inputs = SCALES.map(|scale| root.path().join(scale.to_string()));
    for (scale, folder) in SCALES.into_iter().zip(&inputs) {
        write_inputs(folder, scale, seed)?;
        folder::fill(&folder.join("night"), &finding, 100 * scale)?;
    }

    let api = empty_tracker()?;
    for (name, command) in COMMANDS {
        let command = command
            .replace("SEED", &seed.to_string())
            .replace("FAULTY", FAULTY)
            .replace("API", &api);
        let small = mean_cost(&inputs[0], &command.replace("{scale}", ""))?;
        let large = mean_cost(&inputs[1], &command.replace("{scale}", "0"))?;
        figures.note(&format!("{name}: CPU ms"), 1e3 * small.cpu_seconds);
        figures.note("  peak MB", small.peak_megabytes);
        figures.at_most(
            "  growth of the time at ten times the size",
            large.cpu_seconds / small.cpu_seconds,
            10.0,
        );
        figures.at_most("  and of the memory", large.peak_megabytes / small.peak_megabytes, 10.0);
        if name.starts_with("report") {
            figures.at_most("report, 1,000 findings: seconds", large.seconds, 5.0);
        }
    }
    figures.note("doctor: CPU ms", 1e3 * mean_cost(root.path(), "doctor")?.cpu_seconds);
    Ok(())
}

#[derive(Default)]
struct Mean {
    seconds: f64,
    cpu_seconds: f64,
    peak_megabytes: f64,
}

fn mean_cost(inputs: &Path, command: &str) -> Result<Mean> {
    let (mut sum, mut runs) = (Mean::default(), 0.0);
    while sum.cpu_seconds < LEAST_CPU_SECONDS {
        let cost = warpsmith(tempfile::tempdir_in(inputs)?.path(), command)?;
        sum.seconds += cost.seconds;
        sum.cpu_seconds += cost.cpu_seconds;
        sum.peak_megabytes = cost.peak_megabytes.max(sum.peak_megabytes);
        runs += 1.0;
    }
    Ok(Mean { seconds: sum.seconds / runs, cpu_seconds: sum.cpu_seconds / runs, ..sum })
}

fn write_inputs(folder: &Path, scale: u64, first_seed: u64) -> Result<()> {
    fs::create_dir(folder)?;
    let write = |name, text: &str| fs::write(folder.join(name), text);
    let launch = |blocks: u64| {
        format!(
            "grid: [{blocks}, 1, 1]\nblock: [256, 1, 1]\nargs: [{{buffer: i32, len: {}}}]",
            blocks * 256
        )
    };
    write("short.cu", &kernel_of(1))?;
    write("long.cu", &kernel_of(25 * scale))?;
    write("launch.yaml", &launch(1))?;
    write("grid.yaml", &launch(256 * scale))?;

    let mut many = String::new();
    for number in 0..32 * scale {
        let mut case = from_seed(first_seed + number, &Profile::plain_cuda()).subject.case;
        case.program.print_prefixed(&format!("k{number}_"), &mut many);
        if number == 0 {
            case.launch.kernel = Some("k0_k".to_owned());
            write("many.yaml", &case.launch.to_yaml())?;
        }
    }
    write("many.cu", &many)?;
    for name in ["short", "long", "many"] {
        warpsmith(folder, &format!("compile {name}.cu -o {name}.ptx"))?;
    }
    Ok(())
}

/// One function with so many rounds of arithmetic, branches, loops and indexing, and then a division.
fn kernel_of(rounds: u64) -> String {
    let mut source = "extern \"C\" __global__ void k(int *out) {
  unsigned t = blockIdx.x * blockDim.x + threadIdx.x, a = t, b = 1, table[8] = {};\n"
        .to_owned();
    for round in 0..rounds {
        let (factor, shift) = (69069 + 2 * round, 1 + round % 29);
        writeln!(
            source,
            "  a = a * {factor} + (b >> {shift});
  if (a >> {shift} & 1) b += table[a % 8]; else table[b % 8] ^= a;
  for (unsigned i = 0; i < a % 3; i++) b = b * 3 + i;"
        )
        .expect("a string takes any text");
    }
    source + "  out[t] = (int)(a + b) / 4;\n}\n"
}

/// Serves, on loopback, a repository that has no issues. Returns the root of its API.
fn empty_tracker() -> Result<String> {
    let server = tiny_http::Server::http("127.0.0.1:0").map_err(anyhow::Error::from_boxed)?;
    let api = format!("http://{}", server.server_addr());
    let answer =
        |request: tiny_http::Request| drop(request.respond(tiny_http::Response::from_string("[]")));
    std::thread::spawn(move || server.incoming_requests().for_each(answer));
    Ok(api)
}
