//! ptxas, which assembles PTX and is the authority on whether it is valid.

use std::fmt;

use crate::{Arch, Compiled, Crash, Error, Limits, Scratch, Stop, Tool};

pub(crate) const CUBIN: &str = "kernel.cubin";

#[derive(Clone, Debug)]
pub struct Ptxas {
    tool: Tool,
}

/// How hard it optimizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PtxasLevel {
    O0 = 0,
    O3 = 3,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validity {
    Accepted,
    Rejected(String),
    Unjudged(Unjudged),
}

/// Why ptxas's failure says nothing about the PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unjudged {
    /// The PTX version is newer than ptxas.
    TooNew(String),
    /// ptxas has dropped the architecture, or does not know it yet.
    UnknownArch(Arch),
    /// The program needs more of some memory than the GPU has.
    TooLarge(String),
    /// It failed without a word about the PTX.
    Failed(String),
    Crashed(Crash),
    Stopped(Stop),
}

impl Ptxas {
    pub fn new(tool: Tool) -> Self {
        Self { tool }
    }

    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// Assembles a whole program for the architecture in its `.target`.
    pub fn check(&self, ptx: &str, limits: Limits) -> Result<Validity, Error> {
        self.run(ptx, &target(ptx).to_string(), PtxasLevel::O0, limits, &Scratch::new()?)
    }

    /// Only parses and type-checks it, which finds nearly every fault and takes a twentieth of the
    /// time for a batch: assembling is quadratic in the targets of indirect calls.
    pub fn check_text(&self, ptx: &str, limits: Limits) -> Result<Validity, Error> {
        self.run(ptx, &target(ptx).virtual_name(), PtxasLevel::O0, limits, &Scratch::new()?)
    }

    /// Whether it can assemble for `arch` at all.
    pub(crate) fn knows(&self, arch: &Arch) -> Result<bool, Error> {
        let empty = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }\n";
        let (gpu, limits) = (arch.to_string(), Limits::default());
        Ok(self.run(empty, &gpu, PtxasLevel::O0, limits, &Scratch::new()?)? == Validity::Accepted)
    }

    /// What it accepts is left in `scratch`, as [`CUBIN`].
    pub(crate) fn run(
        &self,
        ptx: &str,
        gpu: &str,
        level: PtxasLevel,
        limits: Limits,
        scratch: &Scratch,
    ) -> Result<Validity, Error> {
        scratch.write("kernel.ptx", ptx)?;
        let finished = self.tool.job().args(arguments(gpu, level)).limits(limits).run(scratch)?;
        if finished.succeeded() {
            return Ok(Validity::Accepted);
        }
        scratch.check_for_full_disk(&finished.stderr)?;
        Ok(match Compiled::of_failure(&finished) {
            Compiled::Rejected(message) => refusal(message, target(ptx)),
            Compiled::Crashed(crash) => Validity::Unjudged(Unjudged::Crashed(crash)),
            Compiled::Stopped(stop) => Validity::Unjudged(Unjudged::Stopped(stop)),
            Compiled::Ptx(_) => unreachable!("a failure gives no PTX"),
        })
    }

    /// The shell command that checks `kernel.ptx`, which holds `ptx`. A portable one has no paths.
    pub fn command(&self, ptx: &str, is_portable: bool) -> String {
        self.command_for(&target(ptx).to_string(), PtxasLevel::O0, is_portable)
    }

    pub(crate) fn command_for(&self, gpu: &str, level: PtxasLevel, is_portable: bool) -> String {
        let program =
            [if is_portable { self.tool.name() } else { self.tool.path.display().to_string() }];
        crate::spec::shell_line(&[&program[..], &arguments(gpu, level)].concat())
    }
}

fn arguments(gpu: &str, level: PtxasLevel) -> [String; 6] {
    [&format!("-arch={gpu}"), &level.to_string(), "-w", "kernel.ptx", "-o", CUBIN]
        .map(str::to_owned)
}

/// Without a readable `.target`, any architecture will do for ptxas to say so.
pub(crate) fn target(ptx: &str) -> Arch {
    let targets = ptx.lines().find_map(|line| line.trim_start().strip_prefix(".target"));
    let mut names = targets.unwrap_or_default().split([' ', '\t', ',', '/']);
    names.find_map(|name| name.parse().ok()).unwrap_or_default()
}

fn refusal(message: String, arch: Arch) -> Validity {
    let says = |words: &[&str]| words.iter().any(|words| message.contains(words));
    Validity::Unjudged(if says(&["Unsupported .version"]) {
        Unjudged::TooNew(message)
    } else if says(&["for option 'gpu-name'"]) {
        Unjudged::UnknownArch(arch)
    } else if says(&["uses too much", "Memory allocation failure"]) {
        Unjudged::TooLarge(message)
    } else if says(&["error   :", "fatal   :"]) {
        return Validity::Rejected(message);
    } else {
        Unjudged::Failed(message)
    })
}

impl PtxasLevel {
    pub const ALL: [Self; 2] = [Self::O0, Self::O3];
}

impl fmt::Display for PtxasLevel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "-O{}", *self as u8)
    }
}

impl fmt::Display for Unjudged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooNew(_) => f.write_str("the PTX is newer than ptxas"),
            Self::UnknownArch(arch) => write!(f, "ptxas does not support {arch}"),
            Self::TooLarge(_) => f.write_str("the program is too large for ptxas or the GPU"),
            Self::Failed(message) => write!(f, "ptxas failed: {message}"),
            Self::Crashed(crash) => write!(f, "ptxas crashed: {crash}"),
            Self::Stopped(stop) => write!(f, "ptxas {stop}"),
        }
    }
}
