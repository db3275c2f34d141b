//! The PTX for atomics, fences, barriers and warp operations.
//!
//! A result may share its register with an argument, so a sequence writes it last.

use warpsmith_kernel::{Atomic, Fold, Intrinsic, Operation, Shuffle, Vote};

use super::function::Emitter;
use super::registers::{Class, Operand};
use crate::ir::{Number, Type, Value};

impl Emitter<'_> {
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, value: Value) {
        let args = &self.body[value].args[..];
        let operand = || Number::of(&intrinsic.parameters()[1]);
        match (intrinsic.operation, args) {
            (Operation::Atomic(atomic), _) => self.atomic(atomic, operand(), value, args),
            (Operation::Fence, _) => ptx!(self.out, "membar.sys"),
            (Operation::Barrier(None), _) => ptx!(self.out, "bar.sync 0"),
            (Operation::Barrier(Some(vote)), &[opinion]) => self.vote(vote, value, opinion, None),
            (Operation::Vote(vote), &[mask, opinion]) => {
                self.vote(vote, value, opinion, Some(mask));
            }
            (Operation::WarpBarrier, &[mask]) => {
                let mask = self.operand(mask);
                ptx!(self.out, "bar.warp.sync {mask}");
            }
            (Operation::Shuffle(shuffle), _) => self.shuffle(shuffle, value, args),
            (Operation::Match, &[mask, own]) => {
                let (to, from, mask) =
                    (self.register(value), self.register(own), self.operand(mask));
                ptx!(self.out, "match.any.sync.b{} {to}, {from}, {mask}", operand().ty().bits());
            }
            (Operation::ReduceWarp(fold), &[mask, own]) => {
                let (to, from, mask) =
                    (self.register(value), self.register(own), self.operand(mask));
                ptx!(self.out, "redux.sync.{} {to}, {from}, {mask}", folding(fold, operand()));
            }
            _ => unreachable!("the front end spells out or refuses {intrinsic:?}"),
        }
    }

    fn atomic(&mut self, atomic: Atomic, number: Number, value: Value, args: &[Value]) {
        let (mut operand, bits) = (self.register(args[1]), number.ty().bits());
        let opcode = match atomic {
            Atomic::Fold(fold) => folding(fold, number),
            Atomic::Sub => {
                let negated = self.registers.fresh(Class::of(number.ty()));
                ptx!(self.out, "neg.s{bits} {negated}, {operand}");
                operand = negated;
                folding(Fold::Add, number)
            }
            Atomic::Increment => "inc.u32".to_owned(),
            Atomic::Decrement => "dec.u32".to_owned(),
            Atomic::Exchange => format!("exch.b{bits}"),
            Atomic::CompareAndSwap => format!("cas.b{bits}"),
        };
        let (to, (space, address)) = (self.register(value), self.address(args[0], 0));
        let new = args.get(2).map_or(String::new(), |&new| format!(", {}", self.operand(new)));
        ptx!(self.out, "atom{space}.{opcode} {to}, {address}, {operand}{new}");
    }

    /// Among the lanes in `mask`, or else at a barrier of the whole block.
    fn vote(&mut self, vote: Vote, value: Value, opinion: Value, mask: Option<Value>) {
        let (to, opinion) = (self.register(value), self.register(opinion));
        let truth = self.registers.fresh(Class::Predicate);
        ptx!(self.out, "setp.ne.u32 {truth}, {opinion}, 0");
        let (in_warp, in_block, result) = match vote {
            Vote::Ballot | Vote::Count => ("ballot.b32", "popc.u32", to),
            Vote::All => ("all.pred", "and.pred", truth),
            Vote::Any => ("any.pred", "or.pred", truth),
        };
        match mask.map(|mask| self.operand(mask)) {
            Some(mask) => ptx!(self.out, "vote.sync.{in_warp} {result}, {truth}, {mask}"),
            None => ptx!(self.out, "bar.red.{in_block} {result}, 0, {truth}"),
        }
        if result == truth {
            ptx!(self.out, "selp.u32 {to}, 1, 0, {truth}");
        }
    }

    fn shuffle(&mut self, shuffle: Shuffle, value: Value, args: &[Value]) {
        let (mode, clamp) = match shuffle {
            Shuffle::Index => ("idx", 31),
            Shuffle::Up => ("up", 0),
            Shuffle::Down => ("down", 31),
            Shuffle::Xor => ("bfly", 31),
        };
        // Above the clamp stands `32 - width`: the bits of a lane's number that name its segment.
        let bounds = args.get(3).map_or(Operand::Immediate(clamp), |&width| {
            let (bounds, width) = (self.registers.fresh(Class::Word), self.register(width));
            ptx!(self.out, "mad.lo.s32 {bounds}, {width}, -256, {}", 32 << 8 | clamp);
            bounds
        });
        let (to, from) = (self.register(value), self.register(args[1]));
        let (mask, lane) = (self.operand(args[0]), self.operand(args[2]));
        let exchange = |mut out: &mut String, to, from| {
            ptx!(out, "shfl.sync.{mode}.b32 {to}, {from}, {lane}, {bounds}, {mask}");
        };
        if self.body[value].ty == Type::I32 {
            return exchange(&mut self.out, to, from);
        }
        let [low, high] = [(); 2].map(|()| self.registers.fresh(Class::Word));
        ptx!(self.out, "mov.b64 {{{low}, {high}}}, {from}");
        exchange(&mut self.out, low, low);
        exchange(&mut self.out, high, high);
        ptx!(self.out, "mov.b64 {to}, {{{low}, {high}}}");
    }
}

/// The operation and the type, as `atom` and `redux` take them.
fn folding(fold: Fold, number: Number) -> String {
    let (ty, bits) = (number.name(), number.ty().bits());
    match fold {
        Fold::Add => format!("add.{ty}"),
        Fold::Min => format!("min.{ty}"),
        Fold::Max => format!("max.{ty}"),
        Fold::And => format!("and.b{bits}"),
        Fold::Or => format!("or.b{bits}"),
        Fold::Xor => format!("xor.b{bits}"),
        Fold::Mul => unreachable!("only a vector's lanes are multiplied"),
    }
}
