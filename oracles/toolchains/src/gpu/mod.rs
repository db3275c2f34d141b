//! A real GPU, reached through NVIDIA's driver in a worker process.
//!
//! A fault spoils a CUDA context for good, and an endless kernel can only be ended with its process.
//! So anything but a clean finish costs the worker, and the kernel gets a second try on a new one,
//! with more stack and more time. Threads take turns on one worker: a kernel runs for microseconds,
//! and each further context would reserve its own stacks.

mod driver;
mod session;
mod worker;

use std::fmt;
use std::sync::Mutex;
use std::time::Duration;

pub use driver::DriverError;
use session::Session;
use warpsmith_kernel::launch::{Buffers, Launch};
pub use worker::serve_gpu;

use crate::ptxas::{self, CUBIN};
use crate::{
    Arch, Ending, Error, Kind, Limits, Ptxas, PtxasLevel, Scratch, Stop, Tool, Toolchains,
    Unjudged, Validity, Version,
};

/// The binary must call [`serve_gpu`] for this subcommand.
pub const GPU_WORKER_SUBCOMMAND: &str = "gpu-worker";

/// The bytes of stack for a thread, and the seconds for a kernel, on the first and the second try.
/// The driver cannot size the stack of recursive or indirect calls, and its default is 1 KiB.
const TRIES: [(usize, u64); 2] = [(8 << 10, 1), (64 << 10, 4)];
/// What is added to those seconds for each MiB of buffers.
const TIME_PER_MIB: Duration = Duration::from_millis(20);

/// The first GPU that `CUDA_VISIBLE_DEVICES` leaves. Threads may share one.
pub struct Gpu {
    pub name: String,
    pub arch: Arch,
    /// The CUDA release that the driver belongs to.
    pub driver: Version,
    /// Without one, the driver assembles.
    ptxas: Option<Ptxas>,
    nvdisasm: Option<Tool>,
    session: Mutex<Option<Session>>,
}

/// A module as the driver gets it.
pub struct Image {
    pub level: PtxasLevel,
    bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ran {
    Finished(Buffers),
    /// The driver's name for the fault, such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
    Faulted(String),
    Endless,
    Hindered(Obstacle),
}

/// Why a kernel did not run, which says nothing against it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("the PTX is newer than the GPU's driver")]
    TooNew,
    #[error("PTX for {ptx} does not run on this GPU, which is {gpu}")]
    OtherArch { ptx: Arch, gpu: Arch },
    #[error("ptxas rejects the PTX for this GPU: {0}")]
    Rejected(String),
    #[error("{0}")]
    Unassembled(Unjudged),
    #[error("the GPU's driver failed: {0}")]
    Driver(DriverError),
    #[error("the process that holds the GPU's driver {0}")]
    WorkerEnded(Ending),
}

impl Gpu {
    pub fn open(toolchains: &Toolchains) -> Result<Self, Error> {
        let (session, identity) = Session::start()?;
        let (major, minor) = (identity.version / 1000, identity.version % 1000 / 10);
        let arch: Arch =
            format!("sm_{}{}", identity.capability.0, identity.capability.1).parse()?;
        // A driver loads the cubins of any toolkit up to the end of its own major release.
        let mut ptxas = toolchains.ptxas().filter(|ptxas| ptxas.tool().version.major <= major);
        if let Some(found) = &ptxas
            && !found.knows(&arch)?
        {
            ptxas = None;
        }
        Ok(Self {
            name: identity.name,
            arch,
            driver: Version { major, minor, patch: None },
            nvdisasm: ptxas.as_ref().and_then(|_| toolchains.find(Kind::Nvdisasm)),
            ptxas,
            session: Mutex::new(Some(session)),
        })
    }

    /// The ptxas that assembles for it. Without one, the copy inside the driver does.
    pub fn ptxas(&self) -> Option<&Ptxas> {
        self.ptxas.as_ref()
    }

    /// Whether PTX for `target` can run here. That for `sm_90a` runs on `sm_90` alone.
    pub fn runs(&self, target: &Arch) -> bool {
        let (theirs, ours) = (target.number(), self.arch.number());
        match target.to_string().chars().last() {
            Some('a') => theirs == ours,
            Some('f') => theirs <= ours && theirs / 10 == ours / 10,
            _ => theirs <= ours,
        }
    }

    pub fn assemble(&self, ptx: &str, level: PtxasLevel) -> Result<Result<Image, Obstacle>, Error> {
        let target = ptxas::target(ptx);
        if !self.runs(&target) {
            return Ok(Err(Obstacle::OtherArch { ptx: target, gpu: self.arch.clone() }));
        }
        let Some(ptxas) = &self.ptxas else { return Ok(Ok(Image { level, bytes: ptx.into() })) };
        let scratch = Scratch::new()?;
        match ptxas.run(ptx, &self.machine_for(ptx), level, Limits::default(), &scratch)? {
            Validity::Accepted => Ok(Ok(Image { level, bytes: read(&scratch, CUBIN)? })),
            Validity::Rejected(message) => Ok(Err(Obstacle::Rejected(message))),
            Validity::Unjudged(Unjudged::Stopped(Stop::Cancelled)) => Err(Error::Cancelled),
            Validity::Unjudged(why) => Ok(Err(Obstacle::Unassembled(why))),
        }
    }

    /// Loads `image` once, and runs each launch on allocations of its own. A launch must fit its
    /// kernel, and name it as the PTX does.
    pub fn run(&self, image: &Image, launches: &[&Launch]) -> Result<Vec<Ran>, Error> {
        let mut slot = self.session.lock().expect("no holder panics");
        let (mut results, mut is_loaded, mut failures) = (Vec::new(), false, 0);
        while let Some(launch) = launches.get(results.len()) {
            let mut session = match slot.take() {
                Some(session) => session,
                None => Session::start()?.0,
            };
            let (stack, seconds) = TRIES[failures];
            let mib = launch.buffers().map(|(_, buffer)| buffer.data.len()).sum::<usize>() >> 20;
            let time = Duration::from_secs(seconds) + TIME_PER_MIB * mib as u32;
            let loaded = if is_loaded { Ok(()) } else { session.load(image)? };
            is_loaded = loaded.is_ok();
            let ended = match loaded {
                Ok(()) => session.launch(launch, stack, time)?,
                Err(end) => Err(end),
            };
            match ended {
                Ok(buffers) => {
                    results.push(Ran::Finished(buffers));
                    (*slot, failures) = (Some(session), 0);
                }
                // This one leaves the context as it was, and would come back every time.
                Err(end @ Ran::Hindered(Obstacle::TooNew)) => {
                    results.resize(launches.len(), end);
                    *slot = Some(session);
                }
                Err(_) if failures + 1 < TRIES.len() => {
                    (is_loaded, failures) = (false, failures + 1)
                }
                Err(end) => {
                    results.resize(if is_loaded { results.len() + 1 } else { launches.len() }, end);
                    (is_loaded, failures) = (false, 0);
                }
            }
        }
        Ok(results)
    }

    /// The machine code that ptxas makes of `ptx`, if ptxas and nvdisasm are there to show it.
    pub fn sass(&self, ptx: &str, level: PtxasLevel) -> Result<Option<String>, Error> {
        let (Some(nvdisasm), Ok(image)) = (&self.nvdisasm, self.assemble(ptx, level)?) else {
            return Ok(None);
        };
        let scratch = Scratch::new()?;
        scratch.write(CUBIN, image.bytes)?;
        let finished = nvdisasm.job().args(["--print-code", CUBIN]).run(&scratch)?;
        Ok(finished.succeeded().then(|| finished.stdout_text()))
    }

    /// The shell command that assembles `kernel.ptx`, which holds `ptx`, unless the driver does.
    pub fn command(&self, ptx: &str, level: PtxasLevel, is_portable: bool) -> Option<String> {
        Some(self.ptxas.as_ref()?.command_for(&self.machine_for(ptx), level, is_portable))
    }

    /// A target such as `sm_90a` has instructions that plain `sm_90` lacks.
    fn machine_for(&self, ptx: &str) -> String {
        let target = ptxas::target(ptx).to_string();
        if target.ends_with(['a', 'f']) { target } else { self.arch.to_string() }
    }
}

impl Arch {
    /// 90 for `sm_90` and for `sm_90a`.
    pub fn number(&self) -> u32 {
        self.to_string().trim_matches(|c: char| !c.is_ascii_digit()).parse().expect("it has digits")
    }
}

fn read(scratch: &Scratch, name: &str) -> Result<Vec<u8>, Error> {
    let path = scratch.path().join(name);
    std::fs::read(&path).map_err(|cause| Error::Scratch { path, cause })
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Finished(_) => f.write_str("the kernel finishes"),
            Self::Faulted(fault) => write!(f, "the GPU stops with {fault}"),
            Self::Endless => f.write_str("the kernel does not finish on the GPU"),
            Self::Hindered(obstacle) => obstacle.fmt(f),
        }
    }
}

/// Such as "NVIDIA H100 (sm_90), driver for CUDA 13.0, ptxas 13.0.88".
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({}), driver for CUDA {}, ", self.name, self.arch, self.driver)?;
        match &self.ptxas {
            Some(ptxas) => write!(f, "ptxas {}", ptxas.tool().version),
            None => f.write_str("the driver's own ptxas"),
        }
    }
}
