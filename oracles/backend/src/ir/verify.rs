//! Checks the rules that every pass may rely on and must keep.

use super::{BlockId, Body, Convert, Exit, Function, Inst, Module, Op, Piece, Type, Value};
use crate::analysis::Dominators;

/// A broken rule, and the number of the block where it shows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("b{0} is unreachable, or out of order")]
    Order(u32),
    #[error("b{0} defines a value for the second time")]
    Redefinition(u32),
    #[error("b{0} uses a value whose definition does not dominate the use")]
    Dominance(u32),
    #[error("b{block} has an ill-typed `{op}`")]
    Type { block: u32, op: String },
    #[error("b{0} has a result that is apart from its instruction")]
    StrayResult(u32),
    #[error("the exit of b{0} does not pass what its destination takes")]
    Exit(u32),
    #[error("the entry does not take the function's parameters")]
    Parameters,
}

pub fn verify(module: &Module, function: &Function) -> Result<(), Flaw> {
    let (body, signature) = (&function.body, module.signature(function.signature));
    if !fills(body, &body[BlockId::ENTRY].params, signature.arguments()) {
        return Err(Flaw::Parameters);
    }
    check_order(body)?;
    check_dominance(body)?;
    for (id, block) in body.block_ids().zip(&body.blocks) {
        let mut producer = None;
        for &value in &block.insts {
            let inst = &body[value];
            match inst.op {
                Op::Result(_) if inst.args.first() == producer.as_ref() => {}
                Op::Result(_) => return Err(Flaw::StrayResult(id.0)),
                _ => producer = Some(value),
            }
            if !is_well_typed(module, body, inst) {
                return Err(Flaw::Type { block: id.0, op: format!("{:?}", inst.op) });
            }
        }
        let has_operands = match &block.exit {
            Exit::Branch(condition, _) => body[*condition].ty == Type::Bool,
            Exit::Return(values) => fills(body, values, signature.results().iter()),
            Exit::Jump(_) | Exit::Trap => true,
        };
        let mut edges = block.exit.edges().iter();
        if !has_operands
            || !edges.all(|edge| types(body, &edge.args).eq(types(body, &body[edge.target].params)))
        {
            return Err(Flaw::Exit(id.0));
        }
    }
    Ok(())
}

/// Every block but the entry must be entered from an earlier one.
fn check_order(body: &Body) -> Result<(), Flaw> {
    let mut is_entered = vec![false; body.blocks.len()];
    for id in body.block_ids() {
        if id != BlockId::ENTRY && !is_entered[id.index()] {
            return Err(Flaw::Order(id.0));
        }
        for edge in body[id].exit.edges() {
            match is_entered.get_mut(edge.target.index()) {
                Some(is_entered) if edge.target != BlockId::ENTRY => *is_entered = true,
                _ => return Err(Flaw::Exit(id.0)),
            }
        }
    }
    Ok(())
}

fn check_dominance(body: &Body) -> Result<(), Flaw> {
    let dominators = Dominators::new(body);
    let mut homes: Vec<Option<BlockId>> = vec![None; body.value_count()];
    for (id, block) in body.block_ids().zip(&body.blocks) {
        let is_available = |homes: &[Option<BlockId>], value: Value| match homes[value.index()] {
            Some(home) => dominators.dominates(home, id),
            None => body[value].op.is_constant(),
        };
        let mut is_sound = true;
        for &value in block.params.iter().chain(&block.insts) {
            is_sound &= body[value].args.iter().all(|&arg| is_available(&homes, arg));
            if homes[value.index()].replace(id).is_some() {
                return Err(Flaw::Redefinition(id.0));
            }
        }
        block.exit.for_each_use(|value| is_sound &= is_available(&homes, value));
        if !is_sound {
            return Err(Flaw::Dominance(id.0));
        }
    }
    Ok(())
}

fn is_well_typed(module: &Module, body: &Body, inst: &Inst) -> bool {
    use Type::{Bool, I32, I64, Ptr, Void};
    let args: smallvec::SmallVec<[Type; 8]> = types(body, &inst.args).collect();
    let (ty, is_word) = (inst.ty, matches!(inst.ty, I32 | I64));
    match (inst.op, &args[..]) {
        (Op::Special(..), []) => ty == I32,
        (Op::Binary(op), &[a, b]) if op.is_shift() => is_word && a == ty && b == I32,
        (Op::Binary(op), &[a, b]) => {
            (is_word || (ty == Bool && op.is_bitwise())) && a == ty && b == ty
        }
        (Op::Compare(_), &[a, b]) => ty == Bool && a == b && a.bits() >= 32,
        (Op::Convert(op), &[from]) => match op {
            Convert::ZeroExtend => from.bits() < ty.bits(),
            Convert::SignExtend => from != Bool && from.bits() < ty.bits(),
            Convert::Truncate => ty != Bool && from.bits() > ty.bits(),
            Convert::Reinterpret => from.bits() == ty.bits(),
            Convert::ToSpace => from == Type::PTR && ty.is_pointer(),
        },
        (Op::Select, &[Bool, a, b]) => ty != Bool && a == ty && b == ty,
        (Op::Offset, &[pointer @ Ptr(_), I64]) => pointer == ty,
        (Op::Load(_) | Op::LoadVolatile, [Ptr(_)]) => ty != Void,
        (Op::Store(_) | Op::StoreVolatile, &[Ptr(_), stored]) => ty == Void && stored != Void,
        (Op::LoadVector { lanes, .. }, [Ptr(_)]) => ty == Void && matches!(lanes, 2 | 4),
        (Op::Call(_) | Op::CallIndirect(_), _) => {
            let signature = module.signature_of_call(inst.op).expect("it is a call");
            let callee = matches!(inst.op, Op::CallIndirect(_)).then_some(Type::PTR);
            ty == Void && signature.arguments().map(|piece| piece.ty).chain(callee).eq(args)
        }
        (Op::Result(number), [Void]) => match body[inst.args[0]].op {
            Op::LoadVector { lanes, lane, .. } => number < lanes.into() && ty == lane,
            op => (module.signature_of_call(op))
                .and_then(|signature| signature.results().get(number as usize))
                .is_some_and(|piece| piece.ty == ty),
        },
        (Op::Intrinsic(intrinsic), _) => args.len() == intrinsic.parameters().len(),
        (Op::CompareFloats(op), &[a @ (I32 | I64), b]) => {
            op.is_comparison() && ty == Bool && a == b
        }
        (Op::Math { operand, result, .. }, [_] | [_, _] | [_, _, _]) => {
            ty == result.ty() && args.iter().all(|&arg| arg == operand.ty())
        }
        (Op::Mad, &[a, b, c]) => is_word && [a, b, c] == [ty; 3],
        (Op::MulWide { .. }, [I32, I32]) => ty == I64,
        (Op::BitField { .. }, &[from]) => is_word && from == ty,
        _ => false,
    }
}

fn types(body: &Body, values: &[Value]) -> impl Iterator<Item = Type> {
    values.iter().map(|&value| body[value].ty)
}

fn fills<'a>(body: &Body, values: &[Value], pieces: impl Iterator<Item = &'a Piece>) -> bool {
    types(body, values).eq(pieces.map(|piece| piece.ty))
}
