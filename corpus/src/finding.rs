//! What `finding.yaml` holds.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Identity;

/// One bug in one family of compilers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub format: u32,
    /// Given once, and never changed. It is made of lower-case letters, digits and hyphens.
    pub id: String,
    pub kind: Kind,
    pub state: State,
    pub is_reduced: bool,
    /// The faults that were planted in `builtin`. If there are any, this is no real bug.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub planted: Vec<String>,
    /// The compiler that the symptom, the commands and the PTX come from.
    pub compiler: Build,
    /// Present if that compiler's PTX is right, and ptxas is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Hardware>,
    pub symptom: Symptom,
    pub blame: Option<Blame>,
    /// Shell commands that show the bug when run in the finding's folder, exactly as we ran them.
    pub commands: Vec<String>,
    /// The same for another machine: tools are called by name, not by path.
    pub portable_commands: Vec<String>,
    /// What other releases and levels made of the smallest kernel.
    pub trials: Vec<Trial>,
    /// Absent if the kernel was not generated.
    pub origin: Option<Origin>,
    pub identity: Identity,
    pub hits: Vec<Hits>,
    /// Every state that it has had, oldest first. The first entry says when it was found.
    pub history: Vec<Event>,
    /// The release of Warpsmith that found it.
    pub warpsmith: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    WrongResult,
    BadAccess,
    Hang,
    InvalidPtx,
    Crash,
    CompileTimeout,
    RejectsValid,
}

impl Kind {
    /// Whether the failure shows only when the PTX is run.
    pub fn is_simulated(self) -> bool {
        matches!(self, Self::WrongResult | Self::BadAccess | Self::Hang)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Open,
    /// The compiler that failed now passes.
    Fixed,
    /// It was fixed, and fails again.
    Regressed,
    /// The failure did not repeat. It is kept, and never filed.
    Flaky,
    /// The campaign's config says to ignore it. It is counted, and never filed.
    Ignored,
}

/// A compiler with its flags and target.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    /// As the user typed it, so it may hold paths on their machine.
    pub spec: String,
    /// The same without paths, as in `clang-16 -O2`.
    pub name: String,
    pub version: String,
    pub arch: String,
}

/// Where a bug in ptxas showed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hardware {
    pub name: String,
    /// The CUDA release that the driver belongs to.
    pub driver: String,
    /// ptxas with its level, and the GPU's architecture.
    pub assembler: Build,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    /// The kernel uses a union through two members, which compilers allow and C++ does not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_rely_on_punning: bool,
    /// One line, such as "`out[0]` is 3 and should be 5".
    pub summary: String,
    /// The compiler's, ptxas's or the simulator's whole message. It may hold paths.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub log: String,
    /// The first few of `wrong_count`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_values: Vec<WrongValue>,
    #[serde(default)]
    pub wrong_count: usize,
    /// The line of the PTX, from 1, with the first wrong store or the access at fault.
    pub ptx_line: Option<u32>,
    /// The lines of the PTX that computed what is wrong.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ptx_slice: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongValue {
    /// Such as `out_v3[17]`.
    pub element: String,
    /// The thread that should have stored it, counted through the whole grid, and on which line
    /// of the kernel. Absent if no thread should have.
    pub thread: Option<u64>,
    pub line: Option<usize>,
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blame {
    pub stage: Stage,
    /// The pass, if one is known. It reads the same across releases.
    pub pass: Option<String>,
    /// If not, the pass only exposes the bug, which may lie after it.
    pub is_confirmed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    FrontEnd,
    Optimizer,
    CodeGenerator,
    Assembler,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    #[serde(flatten)]
    pub compiler: Build,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Fails,
    Passes,
    CouldNotRun,
}

/// What it takes to generate the original kernel again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Absent if a coverage-guided fuzzer made the choices.
    pub seed: Option<u64>,
    /// The constructs that were off, by the config, by probing or by steering.
    pub disabled: BTreeSet<String>,
}

/// The hits of one run under one compiler. Keeping runs apart lets a merge count each once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hits {
    pub run: String,
    pub spec: String,
    pub count: u64,
    /// How many of them were reduced to this finding. The rest only looked like it.
    pub confirmed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub time: String,
    pub state: State,
}

impl Finding {
    /// The tool that is at fault.
    pub fn accused(&self) -> &Build {
        self.gpu.as_ref().map_or(&self.compiler, |gpu| &gpu.assembler)
    }

    pub fn hit_count(&self) -> u64 {
        self.hits.iter().map(|hits| hits.count).sum()
    }

    pub fn confirmed_hits(&self) -> u64 {
        self.hits.iter().map(|hits| hits.confirmed).sum()
    }

    /// The specs of the compilers that it was hit with.
    pub fn specs(&self) -> BTreeSet<&str> {
        self.hits.iter().map(|hits| &*hits.spec).chain([&*self.compiler.spec]).collect()
    }

    /// The counts for `run` and `spec`, which start at zero.
    pub fn hits_mut(&mut self, run: &str, spec: &str) -> &mut Hits {
        let at = self.hits.iter().position(|hits| hits.run == run && hits.spec == spec);
        let at = at.unwrap_or_else(|| {
            self.hits.push(Hits {
                run: run.to_owned(),
                spec: spec.to_owned(),
                count: 0,
                confirmed: 0,
            });
            self.hits.len() - 1
        });
        &mut self.hits[at]
    }

    /// Records a change of state, and says whether it was one.
    pub fn set_state(&mut self, state: State) -> bool {
        let is_change = std::mem::replace(&mut self.state, state) != state;
        self.history.extend(is_change.then(|| Event { time: crate::now(), state }));
        is_change
    }

    /// Whether someone should fix it.
    pub fn is_failing(&self) -> bool {
        matches!(self.state, State::Open | State::Regressed)
    }
}

impl Blame {
    /// The pass, or else the stage.
    pub fn component(&self) -> &str {
        self.pass.as_deref().unwrap_or(match self.stage {
            Stage::FrontEnd => "front end",
            Stage::Optimizer => "optimizer",
            Stage::CodeGenerator => "code generator",
            Stage::Assembler => "ptxas",
        })
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_confirmed { "" } else { "exposed by " }, self.component())
    }
}

/// These are shown as the files spell them.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

display_as_serialized!(Kind, State, Outcome);
