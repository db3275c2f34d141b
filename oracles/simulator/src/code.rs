//! Decoded instructions. Most become one op, and a few a short run of them.

use crate::address::Space;
use crate::isa::{Atomic, Barrier, Collective, Order};
use crate::module::FunctionId;
use crate::registers::Reg;

/// Instrumented code puts this before a branch that is not the program's own, such as a
/// sanitizer's, so that garbage which the program throws away is not reported there.
pub const UNOBSERVED_PRAGMA: &str = "warpsmith_unobserved";

/// In a kernel, this says that its source has no early return. A thread that exits while others
/// wait at a barrier has then gone around that barrier.
pub const NO_EARLY_RETURN_PRAGMA: &str = "warpsmith_no_early_return";

pub struct Op {
    pub action: Action,
    pub guard: Option<Guard>,
    /// The index of the instruction's opcode in the module.
    pub form: u16,
    /// Whether this is the instruction's first op, which counts as its step.
    pub counts: bool,
    /// How many unguarded computations with an exact result follow from here, this op included.
    pub plain_run: u8,
    /// How many ops of the function before this one count as steps.
    pub ordinal: u32,
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub predicate: Reg,
    pub negated: bool,
    /// Whether a flawed predicate is taken as it happens to be. See [`UNOBSERVED_PRAGMA`].
    pub is_unobserved: bool,
}

pub enum Action {
    /// A function of the operands alone: an index into the module's computations.
    Compute(u32, Operands),
    Load(Box<Access>),
    Store(Box<Access>),
    Atomic(Box<AtomicAccess>),
    Branch(u32),
    /// `brx.idx`
    Switch(Reg, Box<[u32]>),
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    Barrier(Box<BarrierOp>),
    Collective(Box<CollectiveOp>),
    ActiveMask(Reg),
    Fence,
    /// Lets other threads run.
    Sleep,
    /// Reads a timer into two rows.
    Clock(Reg),
    Alloca {
        address: Reg,
        size: Reg,
        align: u32,
    },
    StackSave(Reg),
    StackRestore(Reg),
    Nothing,
    /// An instruction that is not modelled.
    Unsupported,
}

#[derive(Clone, Copy)]
pub struct Operands {
    pub result: Reg,
    pub sources: [Reg; 4],
}

#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub base: Reg,
    /// Whether `base` has 64 bits.
    pub wide: bool,
    pub offset: u64,
    /// What the address must be a multiple of.
    pub align: u32,
    /// The declared alignment, where the instruction names a variable.
    pub promised: Option<u32>,
}

pub const MAX_ACCESS_WORDS: usize = 8;

#[derive(Clone, Copy)]
pub struct Access {
    pub address: Address,
    pub bytes: u32,
    /// The rows that hold the data, a word each.
    pub words: [Reg; MAX_ACCESS_WORDS],
    /// Whether a load of less than a word extends the sign.
    pub signed: bool,
    pub order: Order,
}

impl Access {
    pub fn words(&self) -> &[Reg] {
        &self.words[..self.bytes.div_ceil(4) as usize]
    }
}

pub struct AtomicAccess {
    pub address: Address,
    pub atomic: Atomic,
    pub result: Reg,
    pub sources: [Reg; 2],
}

/// The rows of an argument, a parameter or a result.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: Reg,
    /// None for the unsized last parameter of a variadic function, and for a literal argument.
    pub bytes: Option<u32>,
}

impl Span {
    pub fn words(self) -> Option<u32> {
        self.bytes.map(|bytes| bytes.div_ceil(4))
    }
}

#[derive(Clone, Default)]
pub struct Signature {
    pub parameters: Vec<Span>,
    pub results: Vec<Span>,
}

pub struct Call {
    pub callee: Callee,
    pub passed: Signature,
}

pub enum Callee {
    Direct(FunctionId),
    Indirect(Reg, Targets),
}

/// What an indirect call promises of its callee.
#[derive(Clone)]
pub enum Targets {
    Prototype(Signature),
    Listed(Vec<FunctionId>),
    Any,
}

pub struct BarrierOp {
    pub barrier: Barrier,
    pub id: Reg,
    pub threads: Option<Reg>,
    /// The result and the predicate of `bar.red`.
    pub reduction: Option<(Reg, Reg)>,
}

pub struct CollectiveOp {
    pub collective: Collective,
    /// None for the forms from before `.sync`, which take the lanes that happen to be there.
    pub members: Option<Reg>,
    pub result: Reg,
    pub predicate: Reg,
    pub sources: [Reg; 3],
}

/// A row that is filled when a function is entered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    Warp,
    /// The lanes whose number is below, equal to or above one's own.
    LaneMask {
        below: bool,
        equal: bool,
        above: bool,
    },
    DynamicSharedBytes,
}
