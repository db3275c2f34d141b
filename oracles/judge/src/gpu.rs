//! A GPU's word on what the simulator has run.
//!
//! | The simulator | The GPU | Verdict |
//! |---|---|---|
//! | right | right | it passes |
//! | right | wrong | ptxas is at fault, unless the PTX has several right answers |
//! | wrong | right | the simulator is the suspect, and nobody is accused |
//! | wrong | wrong, or cannot run it | the compiler is at fault |

use warpsmith_kernel::launch::{Difference, Expected, Launch};
use warpsmith_simulator::{self as simulator, Module, Run};
use warpsmith_toolchains::{Gpu, Image, Obstacle, PtxasLevel, Ran};

use crate::{Doubt, Error, Evidence};

/// At a microsecond each, a thread with more instructions could be slow and not endless.
const MAX_QUICK_STEPS: u64 = 1_000_000;

/// What a run on the GPU shows, held against the launch's `expect`.
#[derive(Clone, Debug)]
pub enum Hearing {
    Right,
    Wrong(PtxasLevel, Evidence),
    Unheard(Doubt),
}

impl Hearing {
    pub fn of(ran: &Ran, level: PtxasLevel, launch: &Launch) -> Self {
        let evidence = match ran {
            Ran::Finished(buffers) => {
                let differences: Vec<Difference> = launch.differences(buffers).collect();
                if differences.is_empty() {
                    return Self::Right;
                }
                Evidence::WrongValues(differences)
            }
            Ran::Faulted(fault) => Evidence::GpuFault(fault.clone()),
            Ran::Endless => Evidence::GpuEndless,
            Ran::Hindered(obstacle) => return Self::Unheard(Doubt::Gpu(obstacle.clone())),
        };
        Self::Wrong(level, evidence)
    }

    /// Takes back the charge if the ISA allows the GPU to differ from the simulator's `run`.
    pub fn excused(self, module: &Module, run: &Run) -> Self {
        let Self::Wrong(_, evidence) = &self else { return self };
        let is_other_nan = |miss: &Difference| {
            matches!(miss.expected, Expected::Bits(bits) if miss.element.is_nan(bits))
                && miss.element.is_nan(miss.actual)
        };
        let is_inexact = |miss: &Difference| {
            let mut parts = run.unsettled.iter().filter(|it| it.why == simulator::Doubt::Inexact);
            parts.any(|part| part.arg == miss.arg && part.elements.contains(&miss.index))
        };
        let reason = match evidence {
            Evidence::GpuEndless
                if may_be_slow(run.statistics.longest_thread, run.opcodes.names(module)) =>
            {
                "the kernel may only be slow"
            }
            _ if run.steered_by.is_some() => "an approximate result decides a branch or an address",
            _ if run.opcodes.names(module).any(may_fuse) => "ptxas may fuse a `mul` with an `add`",
            Evidence::WrongValues(misses)
                if misses.iter().all(|miss| is_other_nan(miss) || is_inexact(miss)) =>
            {
                "only approximate results and the bits of NaNs differ"
            }
            _ => return self,
        };
        Self::Unheard(Doubt::Leeway(reason))
    }
}

/// Whether a kernel that the GPU does not finish in time may yet have an end.
pub fn may_be_slow<'a>(longest_thread: u64, mut opcodes: impl Iterator<Item = &'a str>) -> bool {
    longest_thread > MAX_QUICK_STEPS || opcodes.any(|opcode| opcode.starts_with("nanosleep"))
}

/// A floating-point `mul` without a rounding suffix.
pub fn may_fuse(opcode: &str) -> bool {
    let has = |wanted: &[&str]| opcode.split('.').any(|part| wanted.contains(&part));
    has(&["mul"]) && !has(&["lo", "hi", "wide", "rn", "rz", "rm", "rp"])
}

/// One module at every level, or else what stopped it and at which level.
pub(crate) type Images = Result<Vec<Image>, (PtxasLevel, Obstacle)>;

pub(crate) fn assemble(gpu: &Gpu, ptx: &str) -> Result<Images, Error> {
    let mut images = Vec::new();
    for level in PtxasLevel::ALL {
        match gpu.assemble(ptx, level)? {
            Ok(image) => images.push(image),
            Err(obstacle) => return Ok(Err((level, obstacle))),
        }
    }
    Ok(Ok(images))
}

/// For each launch, the first level at which it is not right.
pub(crate) fn hear(gpu: &Gpu, images: &Images, launches: &[Launch]) -> Result<Vec<Hearing>, Error> {
    let images = match images {
        Ok(images) => images,
        Err((_, why)) => {
            return Ok(vec![Hearing::Unheard(Doubt::Gpu(why.clone())); launches.len()]);
        }
    };
    let mut hearings = vec![Hearing::Right; launches.len()];
    for image in images {
        let (open, launches): (Vec<_>, Vec<_>) = hearings
            .iter_mut()
            .zip(launches)
            .filter(|(it, _)| matches!(it, Hearing::Right))
            .unzip();
        for ((hearing, launch), ran) in
            open.into_iter().zip(&launches).zip(gpu.run(image, &launches)?)
        {
            *hearing = Hearing::of(&ran, image.level, launch);
        }
    }
    Ok(hearings)
}
