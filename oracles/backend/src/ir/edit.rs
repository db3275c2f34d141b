//! The edits that passes share. There are no lists of uses: a replaced value points to its
//! replacement, and one walk in order brings every use up to date.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;

use super::{Binary, BlockId, Body, Inst, Op, Type, Value, Values};

/// A body in the middle of [`Body::rewrite`].
pub struct Rewriter<'a> {
    body: &'a mut Body,
    /// The block that is being rewritten. So far it lists only the instructions before this one.
    pub block: BlockId,
}

impl Body {
    /// Offers each instruction to `rule`, in order, and says whether it changed any.
    ///
    /// The rule returns a value to take the instruction's place, or the instruction itself after
    /// changing it, or none. Everything before the instruction is up to date.
    pub fn rewrite(&mut self, mut rule: impl FnMut(&mut Rewriter, Value) -> Option<Value>) -> bool {
        let (mut has_changed, mut old) = (false, Vec::new());
        for block in self.block_ids() {
            old.append(&mut self[block].insts);
            for value in old.drain(..) {
                if matches!(self[value].op, Op::Replaced(_)) {
                    continue;
                }
                self.resolve_args(value);
                let new = rule(&mut Rewriter { body: self, block }, value);
                has_changed |= new.is_some();
                match new {
                    Some(new) if new != value => self.replace(value, new),
                    _ => self[block].insts.push(value),
                }
            }
            let mut exit = std::mem::take(&mut self[block].exit);
            exit.map_uses(|value| self.resolve(value));
            self[block].exit = exit;
        }
        has_changed
    }

    /// Removes the replaced instructions and brings their uses up to date.
    pub fn settle(&mut self) {
        self.rewrite(|_, _| None);
    }

    /// Lets `new`, which must dominate it, stand for `old`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self[old].op = Op::Replaced(self.resolve(new));
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Op::Replaced(new) = self[value].op {
            value = new;
        }
        value
    }

    pub fn resolve_args(&mut self, value: Value) {
        for index in 0..self[value].args.len() {
            let arg = self[value].args[index];
            if let Op::Replaced(new) = self[arg].op {
                self[value].args[index] = self.resolve(new);
            }
        }
    }

    /// Removes the instructions that `keep` refuses, and says whether there were any.
    pub fn retain(&mut self, mut keep: impl FnMut(&Self, Value) -> bool) -> bool {
        let mut has_changed = false;
        for block in self.block_ids() {
            let mut insts = std::mem::take(&mut self[block].insts);
            let before = insts.len();
            insts.retain(|&value| keep(self, value));
            has_changed |= insts.len() < before;
            self[block].insts = insts;
        }
        has_changed
    }

    /// Removes the block parameters that `keep` refuses, with their arguments, and says whether
    /// there were any. The entry's parameters stay.
    pub fn retain_params(&mut self, keep: impl Fn(&Self, Value) -> bool) -> bool {
        if self.blocks[1..].iter().flat_map(|block| &block.params).all(|&param| keep(self, param)) {
            return false;
        }
        let kept = |body: &Self, values: &Values, block: BlockId| {
            let pairs = values.iter().zip(&body[block].params);
            pairs.filter(|&(_, &param)| keep(body, param)).map(|(&value, _)| value).collect()
        };
        for block in self.block_ids() {
            let mut exit = std::mem::take(&mut self[block].exit);
            exit.edges_mut().iter_mut().for_each(|e| e.args = kept(self, &e.args, e.target));
            self[block].exit = exit;
        }
        for block in self.block_ids().skip(1) {
            self[block].params = kept(self, &self[block].params, block);
        }
        true
    }

    /// Appends copies of the sorted `blocks` of `source`, and returns the first. A value that they
    /// do not define goes through `outside`; an edge that leaves them keeps its target.
    pub fn import(
        &mut self,
        source: &Self,
        blocks: &[BlockId],
        mut outside: impl FnMut(&mut Self, Value) -> Value,
    ) -> BlockId {
        let first = self.blocks.len() as u32;
        let mut copies = FxHashMap::default();
        for &original in blocks {
            let (original, block) = (&source[original], self.add_block());
            self[block].unroll = original.unroll;
            for &param in &original.params {
                copies.insert(param, self.add_param(block, source[param].ty));
            }
            let mut map = |body: &mut Self, copies: &FxHashMap<Value, Value>, value| {
                copies.get(&value).copied().unwrap_or_else(|| outside(body, value))
            };
            self[block].insts.reserve(original.insts.len());
            for &value in &original.insts {
                let Inst { op, ty, args } = &source[value];
                let args: Values = args.iter().map(|&arg| map(self, &copies, arg)).collect();
                copies.insert(value, self.append(block, *op, *ty, &args));
            }
            let mut exit = original.exit.clone();
            exit.map_uses(|value| map(self, &copies, value));
            for edge in exit.edges_mut() {
                if let Ok(position) = blocks.binary_search(&edge.target) {
                    edge.target = BlockId(first + position as u32);
                }
            }
            self[block].exit = exit;
        }
        BlockId(first)
    }

    /// Drops the blocks that cannot be reached, and puts the rest in reverse postorder.
    pub fn reorder(&mut self) {
        let mut numbers = vec![None; self.blocks.len()];
        let mut postorder = Vec::with_capacity(self.blocks.len());
        let mut stack = vec![(BlockId::ENTRY, self[BlockId::ENTRY].exit.edges())];
        // The last edge is followed first, which keeps a branch's first target next to it.
        while let Some((block, edges)) = stack.pop() {
            let Some((edge, rest)) = edges.split_last() else {
                postorder.push(block);
                continue;
            };
            stack.push((block, rest));
            if numbers[edge.target.index()].replace(BlockId::ENTRY).is_none() {
                stack.push((edge.target, self[edge.target].exit.edges()));
            }
        }
        for (number, block) in postorder.iter().rev().enumerate() {
            numbers[block.index()] = Some(BlockId(number as u32));
        }
        self.blocks = postorder.iter().rev().map(|&id| std::mem::take(&mut self[id])).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
            edge.target = numbers[edge.target.index()].expect("its source is reachable");
        }
    }
}

impl Rewriter<'_> {
    /// Puts a new instruction before the current one.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.body.append(self.block, op, ty, args)
    }

    /// Emits `a op constant`.
    pub fn emit_with(&mut self, op: Binary, a: Value, constant: u64) -> Value {
        let args = self.operands_with(op, a, constant);
        self.emit(Op::Binary(op), self[a].ty, &args)
    }

    /// Makes `value` compute something else, and returns what a rule does after that.
    pub fn change(&mut self, value: Value, op: Op, args: &[Value]) -> Option<Value> {
        self[value] = Inst { op, ty: self[value].ty, args: Values::from_slice(args) };
        Some(value)
    }

    /// Changes `value` to `a op constant`.
    pub fn change_with(
        &mut self,
        value: Value,
        op: Binary,
        a: Value,
        constant: u64,
    ) -> Option<Value> {
        let args = self.operands_with(op, a, constant);
        self.change(value, Op::Binary(op), &args)
    }
}

impl Deref for Rewriter<'_> {
    type Target = Body;

    fn deref(&self) -> &Body {
        self.body
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Body {
        self.body
    }
}
