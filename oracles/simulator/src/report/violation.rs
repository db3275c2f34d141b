//! The checks that can fire, with their evidence.

use std::fmt;

use thiserror::Error;

use super::{Place, Sanitized, Thread};
use crate::address::Space;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub fault: Fault,
    pub place: Place,
    pub thread: Thread,
    /// The other instructions involved, such as the other side of a race.
    pub related: Vec<Related>,
    /// The calls that led to `place`, innermost first.
    pub callers: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ViolationKind {
    OutOfBounds,
    Misaligned,
    WrongSpace,
    WriteToReadOnly,
    UseAfterFree,
    BadFree,
    Uninitialized,
    /// The result of an instruction that has none, such as a division by zero, was used.
    UnspecifiedValue,
    /// `ld.global.nc` read bytes that the launch writes.
    NonCoherentWrite,
    DataRace,
    BarrierDivergence,
    BadWarpMask,
    Deadlock,
    BadCall,
    BadBranch,
    Trap,
    AssertionFailed,
    DanglingPointer,
    /// A rule of C++ that PTX does not have, by its name.
    Language(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Fault {
    #[error("{access} is out of bounds")]
    OutOfBounds { access: MemoryAccess },
    #[error("{access} is misaligned: the address is only sure to be a multiple of {alignment}")]
    Misaligned { access: MemoryAccess, alignment: u64 },
    #[error("{access} uses a {actual} address as a {} one", .access.space)]
    WrongSpace { access: MemoryAccess, actual: Space },
    #[error("{access} is an atomic, which needs global or shared memory")]
    LocalAtomic { access: MemoryAccess },
    #[error("{access} writes to read-only memory")]
    WriteToReadOnly { access: MemoryAccess },
    #[error("{access} comes after the memory was freed")]
    UseAfterFree { access: MemoryAccess },
    #[error("{access} comes after the variable's scope has ended")]
    UseAfterScope { access: MemoryAccess },
    #[error(transparent)]
    Sanitized(Sanitized),
    #[error("`free` of {address:#x}, which is not a live result of `malloc`")]
    BadFree { address: u64 },
    #[error("{used} depends on {value}")]
    UndefinedValue { value: Undefined, used: Use },
    #[error("{access} goes through `ld.global.nc`, but this launch writes those bytes")]
    NonCoherentWrite { access: MemoryAccess },
    #[error("{access} races with another thread: no barrier or fence orders the two")]
    DataRace { access: MemoryAccess },
    #[error("threads wait for barrier {barrier} at instructions that do not go together")]
    BarrierDivergence { barrier: u32 },
    #[error("only {arrived} of the block's {threads} threads reach this barrier")]
    SkippedBarrier { arrived: u32, threads: u32 },
    #[error("barrier {barrier} for {threads} threads: barriers are 0 to 15, and count whole warps")]
    BadBarrier { barrier: u32, threads: u32 },
    #[error("lane {lane} is not in its own member mask {mask:#010x}")]
    NotInMask { lane: u32, mask: u32 },
    #[error(
        "deadlock: lanes {missing:#010x} of the member mask {mask:#010x} never join this operation"
    )]
    MissingLanes { mask: u32, missing: u32 },
    #[error("deadlock: barrier {barrier} waits for threads that never arrive")]
    BarrierDeadlock { barrier: u32 },
    #[error("deadlock: every thread that can run polls memory that nothing will change")]
    PollingDeadlock,
    #[error("call of {address:#x}, which is not the address of a device function")]
    NotAFunction { address: u64 },
    #[error("the call does not match the parameters and results of `{callee}`")]
    SignatureMismatch { callee: String },
    #[error("`{callee}` is not among the targets that the call lists")]
    UnlistedTarget { callee: String },
    #[error("`brx.idx` has {targets} targets, and the index is {index}")]
    BadBranchIndex { index: u32, targets: usize },
    #[error("`trap` was executed")]
    Trap,
    #[error("assertion `{condition}` failed at {file}:{line}")]
    AssertionFailed { condition: String, file: String, line: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    pub is_write: bool,
    pub bytes: u32,
    /// The space that the instruction names.
    pub space: Space,
    pub address: u64,
    /// The nearest variable or allocation: its name, its size, and the offset from its start.
    pub object: Option<(String, u64, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Undefined {
    #[error("a value that was never written")]
    Uninitialized,
    #[error("a result that the ISA leaves unspecified, such as that of a division by zero")]
    Unspecified,
    #[error("a shuffle from a lane that took no part in it")]
    IdleLane,
    #[error("bytes that were loaded from out of bounds")]
    OutOfBounds,
}

/// How a value became observable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Use {
    #[error("a branch")]
    Branch,
    #[error("an address")]
    Address,
    #[error("an operand of a barrier or warp operation")]
    Synchronization,
    #[error("the result of a load")]
    Load,
    #[error("an argument of a runtime call")]
    Argument,
    #[error("element {index} of argument {arg}")]
    Element { arg: usize, index: usize },
    #[error("the byte at {0:#x}")]
    Byte(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Related {
    pub role: Role,
    pub place: Place,
    pub thread: Option<Thread>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Role {
    #[error("the conflicting store")]
    ConflictingStore,
    #[error("the value comes from")]
    Source,
    #[error("the loaded value decides {0}")]
    Observed(Use),
    #[error("others wait")]
    Waiting,
}

impl Violation {
    pub fn kind(&self) -> ViolationKind {
        use ViolationKind as Kind;
        match self.fault {
            Fault::OutOfBounds { .. } => Kind::OutOfBounds,
            Fault::Misaligned { .. } => Kind::Misaligned,
            Fault::WrongSpace { .. } | Fault::LocalAtomic { .. } => Kind::WrongSpace,
            Fault::WriteToReadOnly { .. } => Kind::WriteToReadOnly,
            Fault::UseAfterFree { .. } => Kind::UseAfterFree,
            Fault::UseAfterScope { .. } => Kind::DanglingPointer,
            Fault::Sanitized(ref fault) => fault.kind(),
            Fault::BadFree { .. } => Kind::BadFree,
            Fault::UndefinedValue { value, .. } => match value {
                Undefined::Uninitialized => Kind::Uninitialized,
                Undefined::Unspecified => Kind::UnspecifiedValue,
                Undefined::IdleLane => Kind::BadWarpMask,
                Undefined::OutOfBounds => Kind::OutOfBounds,
            },
            Fault::NonCoherentWrite { .. } => Kind::NonCoherentWrite,
            Fault::DataRace { .. } => Kind::DataRace,
            Fault::BarrierDivergence { .. }
            | Fault::SkippedBarrier { .. }
            | Fault::BadBarrier { .. } => Kind::BarrierDivergence,
            Fault::NotInMask { .. } | Fault::MissingLanes { .. } => Kind::BadWarpMask,
            Fault::BarrierDeadlock { .. } | Fault::PollingDeadlock => Kind::Deadlock,
            Fault::NotAFunction { .. }
            | Fault::SignatureMismatch { .. }
            | Fault::UnlistedTarget { .. } => Kind::BadCall,
            Fault::BadBranchIndex { .. } => Kind::BadBranch,
            Fault::Trap => Kind::Trap,
            Fault::AssertionFailed { .. } => Kind::AssertionFailed,
        }
    }
}

impl fmt::Display for ViolationKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::Misaligned => "misaligned",
            Self::WrongSpace => "wrong-space",
            Self::WriteToReadOnly => "write-to-read-only",
            Self::UseAfterFree => "use-after-free",
            Self::BadFree => "bad-free",
            Self::Uninitialized => "uninitialized",
            Self::UnspecifiedValue => "unspecified-value",
            Self::NonCoherentWrite => "non-coherent-write",
            Self::DataRace => "data-race",
            Self::BarrierDivergence => "barrier-divergence",
            Self::BadWarpMask => "bad-warp-mask",
            Self::Deadlock => "deadlock",
            Self::BadCall => "bad-call",
            Self::BadBranch => "bad-branch",
            Self::Trap => "trap",
            Self::AssertionFailed => "assertion-failed",
            Self::DanglingPointer => "dangling-pointer",
            Self::Language(name) => name,
        })
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}\n  at {}, in {}", self.kind(), self.fault, self.place, self.thread)?;
        for caller in &self.callers {
            write!(f, "\n  called from {caller}")?;
        }
        for Related { role, place, thread } in &self.related {
            write!(f, "\n  {role}: {place}")?;
            if let Some(thread) = thread {
                write!(f, ", in {thread}")?;
            }
        }
        Ok(())
    }
}

impl MemoryAccess {
    /// Whether it goes to a thread's own variables, or near them.
    pub fn is_local(&self) -> bool {
        Space::of(self.address.wrapping_add(self.space.window())) == Space::Local
    }
}

impl fmt::Display for MemoryAccess {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = if self.is_write { "store" } else { "load" };
        write!(f, "the {}-byte {} {verb} at ", self.bytes, self.space)?;
        match &self.object {
            Some((name, 1, offset)) => write!(f, "offset {offset} of {name} (1 byte)"),
            Some((name, size, offset)) => write!(f, "offset {offset} of {name} ({size} bytes)"),
            None => write!(f, "{:#x}", self.address),
        }
    }
}
