//! `--gpu`: the same launch on a GPU, at each level of ptxas.

use std::fmt::Write;

use serde::Serialize;
use warpsmith_judge::{Evidence, Hearing};
use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_simulator::{Module, Outcome, Run};
use warpsmith_toolchains::{Gpu, PtxasLevel, Ran};

use super::{DIFFERENCES_SHOWN, Report, text};
use crate::status::Status;

#[derive(Serialize)]
pub struct OnGpu {
    device: String,
    levels: Vec<Level>,
    /// Who is at fault, if the two runs show it.
    conclusion: Option<&'static str>,
    #[serde(skip)]
    pub status: Status,
}

#[derive(Serialize)]
struct Level {
    level: String,
    /// `right`, `wrong`, `inconclusive`, or `finished` where there is nothing to compare with.
    outcome: &'static str,
    message: String,
    /// The first differences, or with nothing to compare with, the buffers.
    details: Vec<String>,
}

impl OnGpu {
    pub(super) fn new(gpu: &Gpu, module: &Module, report: &Report) -> anyhow::Result<Self> {
        let mut launch = with_expectations(report.launch, &report.run);
        launch.kernel = Some(module.entry(launch.kernel.as_deref())?.to_owned());
        let (mut levels, mut hearings) = (Vec::new(), Vec::new());
        for level in PtxasLevel::ALL {
            let ran = match gpu.assemble(report.ptx, level)? {
                Ok(image) => gpu.run(&image, &[&launch])?.remove(0),
                Err(obstacle) => Ran::Hindered(obstacle),
            };
            let hearing = Hearing::of(&ran, level, &launch).excused(module, &report.run);
            levels.push(Level::new(level, &hearing, &ran, &launch));
            hearings.push(hearing);
        }
        let is_wrong = hearings.iter().any(|it| matches!(it, Hearing::Wrong(..)));
        let is_right = hearings.iter().all(|it| matches!(it, Hearing::Right));
        let (status, conclusion) = match report.status() {
            Status::Ok if is_wrong => (
                Status::CompilerAtFault,
                Some("The GPU differs from the simulator, which points to ptxas."),
            ),
            Status::Ok if !is_right => (Status::Inconclusive, None),
            Status::CompilerAtFault if is_right => (
                Status::Inconclusive,
                Some("The GPU meets `expect`, so Warpsmith's simulator is the suspect."),
            ),
            status => (status, None),
        };
        Ok(Self { device: gpu.to_string(), levels, conclusion, status })
    }

    pub fn text(&self) -> String {
        let mut text = format!("\nOn {}:\n", self.device);
        for Level { level, message, details, .. } in &self.levels {
            _ = writeln!(text, "  {level}: {message}");
            details.iter().for_each(|line| _ = writeln!(text, "    {line}"));
        }
        text + &self.conclusion.map(|sentence| format!("{sentence}\n")).unwrap_or_default()
    }
}

impl Level {
    fn new(level: PtxasLevel, hearing: &Hearing, ran: &Ran, launch: &Launch) -> Self {
        let has_nothing_to_meet = launch.buffers().all(|(_, buffer)| buffer.expect.is_empty());
        let (outcome, message, details) = match (hearing, ran) {
            (_, Ran::Finished(buffers)) if has_nothing_to_meet => {
                let lines = launch.buffers().map(|(arg, buffer)| {
                    let values = buffer.element.values(&buffers[arg]);
                    let values: Vec<_> = values.map(|bits| buffer.element.format(bits)).collect();
                    format!("arg{arg}: [{}]", values.join(", "))
                });
                ("finished", ran.to_string(), lines.collect())
            }
            (Hearing::Right, _) => ("right", "every value is right".to_owned(), Vec::new()),
            (Hearing::Wrong(_, Evidence::WrongValues(misses)), _) => {
                let shown = misses.iter().take(DIFFERENCES_SHOWN).map(text::difference);
                ("wrong", crate::output::count(misses.len() as u64, "wrong value"), shown.collect())
            }
            (Hearing::Wrong(_, evidence), _) => ("wrong", evidence.to_string(), Vec::new()),
            (Hearing::Unheard(doubt), _) => {
                ("inconclusive", format!("inconclusive: {doubt}"), Vec::new())
            }
        };
        Self { level: level.to_string(), outcome, message, details }
    }
}

/// A buffer without `expect` is to hold what the simulator left in it, where that is settled.
fn with_expectations(launch: &Launch, run: &Run) -> Launch {
    let mut launch = launch.clone();
    let Outcome::Finished(results) = &run.outcome else { return launch };
    for (number, arg) in launch.args.iter_mut().enumerate() {
        if let Arg::Buffer(buffer) = arg
            && buffer.expect.is_empty()
        {
            let element = buffer.element;
            let expected =
                |bits| if element.is_nan(bits) { Expected::AnyNan } else { Expected::Bits(bits) };
            buffer.expect = element.values(&results[number]).map(expected).collect();
            for part in run.unsettled.iter().filter(|part| part.arg == number) {
                buffer.expect[part.elements.clone()].fill(Expected::Any);
            }
        }
    }
    launch
}
