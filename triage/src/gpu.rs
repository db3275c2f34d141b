//! Runs a build on a real GPU, which is the only way to see what ptxas makes of it.

use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::{Gpu, PtxasLevel, Ran};

use crate::compare::{Comparison, Leeway, compare};
use crate::outcome::{Output, Results};
use crate::report::{Report, Row, Verdict};
use crate::workshop::Build;

pub const ONLY_PTX: &str =
    "that holds for these inputs and for PTX: a bug in ptxas shows only on a GPU";
const FUSION: &str = "ptxas may fuse a `mul` with an `add`";

/// The GPU's word at one level of ptxas.
pub enum Word {
    Agrees,
    /// How, and the kind of bug that it would be.
    Differs(String, &'static str),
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
    let may_fuse = build.module.forms().any(|form| {
        matches!(form, "mul.f32" | "mul.f64" | "mul.ftz.f32" | "mul.f16" | "mul.f16x2")
    });
    let leeway = Leeway { floats: leeway.floats.or(may_fuse.then_some(FUSION)), ..leeway };
    PtxasLevel::ALL.map(|level| {
        let ran = gpu.assemble(&build.ptx, level).and_then(|image| match image {
            Ok(image) => Ok(gpu.run(&image, &[&launch])?.remove(0)),
            Err(obstacle) => Ok(Ran::Hindered(obstacle)),
        });
        let buffers = match ran {
            Ok(Ran::Finished(buffers)) => buffers,
            Ok(ran @ Ran::Faulted(_)) => return Word::Differs(ran.to_string(), "bad-access"),
            Ok(ran @ Ran::Endless) => return Word::Differs(ran.to_string(), "hang"),
            Ok(hindered) => return Word::None(hindered.to_string()),
            Err(error) => return Word::None(error.to_string()),
        };
        // What the GPU prints is not at hand, and what is open in the simulator is open there too.
        let mut results =
            Results { printed: standard.printed.clone(), ..simulated.unwrap_or(standard).clone() };
        for (Output { bytes, .. }, (arg, _)) in results.outputs.iter_mut().zip(launch.buffers()) {
            bytes.clone_from(&buffers[arg]);
        }
        match compare(standard, &results, leeway) {
            Comparison::Same | Comparison::Legitimate(..) => Word::Agrees,
            Comparison::Unproven(how, why) => Word::None(format!("{how}, but {why}")),
            Comparison::Different(how) => Word::Differs(how, "wrong-result"),
        }
    })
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
                    (report.verdict, report.kind) = (Verdict::CompilerBug, Some(kind.to_owned()));
                }
                Row { at_fault: true, ..Row::new(&spec, format!("differs on the GPU: {how}")) }
            }
        };
        if !report.compilers.contains(&row) {
            report.compilers.push(row);
        }
    }
}
