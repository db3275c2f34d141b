//! Runs a build on a real GPU, which is the only way to see what ptxas makes of it.

use warpsmith_judge::{Kind, may_be_slow, may_fuse};
use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::{Doubt, is_buffer_address};
use warpsmith_toolchains::{Gpu, PtxasLevel, Ran};

use crate::compare::{Comparison, Leeway, STEERED, compare};
use crate::outcome::{Output, Results};
use crate::recording::word;
use crate::report::{Report, Row, Verdict};
use crate::workshop::Build;

pub const ONLY_PTX: &str =
    "that holds for these inputs and for PTX: a bug in ptxas shows only on a GPU";
const FUSION: &str = "ptxas may fuse a `mul` with an `add`";

/// The GPU's word at one level of ptxas.
pub enum Word {
    Agrees,
    /// How, and the kind of bug that it would be.
    Differs(String, Kind),
    None(String),
}

/// Holds the GPU to `standard`, at each level. `simulated` are the simulator's results, if any.
pub fn hear(
    gpu: &Gpu,
    build: &Build,
    launch: &Launch,
    standard: &Results,
    simulated: Option<&Results>,
    leeway: Leeway,
) -> [Word; 2] {
    let launch = Launch {
        kernel: build.module.entry(launch.kernel.as_deref()).ok().map(str::to_owned),
        ..launch.clone()
    };
    let fusion = build.module.forms().any(may_fuse).then_some(FUSION);
    let leeway = Leeway { floats: leeway.floats.or(fusion), ..leeway };
    let (standard, simulated) =
        (&without_addresses(standard, &launch), simulated.unwrap_or(standard));
    let is_slow =
        may_be_slow(simulated.longest_thread, simulated.opcodes.iter().map(String::as_str));
    PtxasLevel::ALL.map(|level| {
        // The driver sets these registers only for a cooperative launch.
        if build.ptx.contains("%envreg") {
            return Word::None(
                "a kernel that synchronizes its grid is not run on the GPU".to_owned(),
            );
        }
        let ran = gpu.assemble(&build.ptx, level).and_then(|image| match image {
            Ok(image) => Ok(gpu.run(&image, &[&launch])?.remove(0)),
            Err(obstacle) => Ok(Ran::Hindered(obstacle)),
        });
        let buffers = match ran {
            Ok(Ran::Finished(buffers)) => buffers,
            Ok(ran @ Ran::Endless) if is_slow => {
                return Word::None(format!("{ran}, but the kernel may only be slow"));
            }
            Ok(ran @ (Ran::Faulted(_) | Ran::Endless)) if simulated.is_steered => {
                return Word::None(format!("{ran}, but {STEERED}"));
            }
            Ok(ran @ Ran::Faulted(_)) => return Word::Differs(ran.to_string(), Kind::BadAccess),
            Ok(ran @ Ran::Endless) => return Word::Differs(ran.to_string(), Kind::Hang),
            Ok(hindered) => return Word::None(hindered.to_string()),
            Err(error) => return Word::None(error.to_string()),
        };
        // What the GPU prints is not at hand, and what is open in the simulator is open there too.
        let mut results = Results { printed: standard.printed.clone(), ..simulated.clone() };
        for (Output { bytes, .. }, (arg, _)) in results.outputs.iter_mut().zip(launch.buffers()) {
            bytes.clone_from(&buffers[arg]);
        }
        match compare(standard, &results, leeway) {
            Comparison::Same | Comparison::Legitimate(..) => Word::Agrees,
            Comparison::Unproven(how, why) => Word::None(format!("{how}, but {why}")),
            Comparison::Different(how) => Word::Differs(how, Kind::WrongResult),
        }
    })
}

/// Leaves open the pointers that a kernel has stored, since the GPU's buffers lie elsewhere.
fn without_addresses(results: &Results, launch: &Launch) -> Results {
    let mut results = results.clone();
    for Output { bytes, doubts, .. } in &mut results.outputs {
        let words = (0..).step_by(8).zip(bytes.chunks_exact(8).map(word));
        let pointers = words.filter(|&(_, word)| is_buffer_address(launch, word));
        doubts.extend(pointers.map(|(offset, _)| (offset..offset + 8, Doubt::Undefined)));
        doubts.sort_by_key(|(bytes, _)| bytes.start);
    }
    results
}

/// Adds the GPU's word on PTX that `spec` made, and that the simulator found right.
pub fn add_to(report: &mut Report, spec: &str, words: [Word; 2]) {
    report.notes.retain(|note| note != ONLY_PTX);
    for (level, word) in PtxasLevel::ALL.into_iter().zip(words) {
        let spec = format!("ptxas {level} after {spec}");
        let row = match word {
            Word::Agrees => Row::new(&spec, "gives the simulator's results on the GPU"),
            Word::None(why) => {
                if report.verdict == Verdict::Ok {
                    (report.verdict, report.message) =
                        (Verdict::Inconclusive, format!("the GPU proves nothing: {why}"));
                }
                Row::new(&spec, format!("cannot be judged: {why}"))
            }
            Word::Differs(how, kind) => {
                if report.verdict != Verdict::CompilerBug {
                    report.message =
                        format!("ptxas {level} gets correct PTX wrong: on the GPU, {how}");
                    (report.verdict, report.kind) =
                        (Verdict::CompilerBug, Some(kind.name().to_owned()));
                }
                Row { at_fault: true, ..Row::new(&spec, format!("differs on the GPU: {how}")) }
            }
        };
        if !report.compilers.contains(&row) {
            report.compilers.push(row);
        }
    }
}
