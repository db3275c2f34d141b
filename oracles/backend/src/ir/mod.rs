//! The intermediate form: functions of basic blocks, in static single assignment.
//!
//! Blocks take parameters, which stand for phis. Only scalars are values: an array or a struct
//! lives in memory, and crosses a call as its scalars. Arithmetic wraps, so no pass can exploit
//! undefined behaviour by accident.

mod body;
mod dump;
mod edit;
mod inst;
mod number;
mod pattern;
mod verify;

pub use body::{Block, BlockId, Body, Edge, Exit, Slot, SlotId, Values};
pub use edit::Rewriter;
pub use inst::{Binary, Compare, Convert, Inst, Object, Op, Space, Type, Value};
pub use number::Number;
pub use verify::{Flaw, verify};
pub use warpsmith_kernel::{FunctionId, GlobalId};
use warpsmith_kernel::{InitialValue, Inlining};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    pub signatures: Vec<Signature>,
    /// Whether any function that a pointer could lead to is convergent.
    pub has_convergent_callee: bool,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub space: Space,
    pub size: u32,
    pub align: u32,
    /// No kernel can change it.
    pub is_read_only: bool,
    /// The host cannot change it either, as it can a plain `__constant__`.
    pub is_const: bool,
    /// In address order. All other bytes start as zero.
    pub init: Vec<InitialValue>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub signature: SignatureId,
    pub is_kernel: bool,
    pub inlining: Inlining,
    /// Whether a call may reach a barrier or a warp operation.
    pub is_convergent: bool,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignatureId(pub u32);

/// Where a call's scalars lie in the `.param` space.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Option<Parameter>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub size: u32,
    pub align: u32,
    pub is_aggregate: bool,
    pub pieces: Vec<Piece>,
}

/// One scalar of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub offset: u32,
    pub ty: Type,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id.0 as usize]
    }

    pub fn add_signature(&mut self, signature: Signature) -> SignatureId {
        self.signatures.push(signature);
        SignatureId(self.signatures.len() as u32 - 1)
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }

    /// The signature that `op` calls with, if it is a call.
    pub fn signature_of_call(&self, op: Op) -> Option<&Signature> {
        match op {
            Op::Call(callee) => Some(self.signature(self.function(callee).signature)),
            Op::CallIndirect(signature) => Some(self.signature(signature)),
            _ => None,
        }
    }

    /// Whether `op` is a barrier or a warp operation, or a call that may reach one.
    pub fn is_convergent(&self, op: Op) -> bool {
        match op {
            Op::Intrinsic(intrinsic) => intrinsic.operation.is_cooperative(),
            Op::Call(callee) => self.function(callee).is_convergent,
            Op::CallIndirect(_) => self.has_convergent_callee,
            _ => false,
        }
    }
}

impl Signature {
    /// The scalars of all parameters, in the order of a call's arguments.
    pub fn arguments(&self) -> impl Iterator<Item = &Piece> {
        self.parameters.iter().flat_map(|parameter| &parameter.pieces)
    }

    pub fn results(&self) -> &[Piece] {
        self.result.as_ref().map_or(&[], |result| &result.pieces)
    }
}
