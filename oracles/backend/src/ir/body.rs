//! A function's code: its blocks, its values and its slots.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_kernel::Unroll;

use super::{Binary, Inst, Object, Op, Type, Value};

pub type Values = SmallVec<[Value; 4]>;

/// Between passes every block is reachable and the blocks are in reverse postorder, so a walk in
/// order meets each definition before its uses. The entry's parameters are the function's.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub blocks: Vec<Block>,
    pub slots: Vec<Slot>,
    /// Every instruction ever made. Those that no block lists are constants, or are gone.
    insts: Vec<Inst>,
    constants: FxHashMap<(Op, Type), Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(pub u32);

/// A piece of the function's local memory.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub size: u32,
    pub align: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// What the source asks for the loop that this block heads.
    pub unroll: Option<Unroll>,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
    Return(Values),
    #[default]
    Trap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: BlockId,
    pub args: Values,
}

impl Body {
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The length of a table with an entry for each value.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// The instructions of all blocks, in order.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| &block.insts).copied()
    }

    /// The number of instructions, exits included.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len() + 1).sum()
    }

    /// The block that defines each value. The entry stands in for a constant's.
    pub fn homes(&self) -> Vec<BlockId> {
        let mut homes = vec![BlockId::ENTRY; self.value_count()];
        for (id, block) in self.block_ids().zip(&self.blocks) {
            block.params.iter().chain(&block.insts).for_each(|value| homes[value.index()] = id);
        }
        homes
    }

    /// Visits each use of a value, with the block that it is in.
    pub fn for_each_use(&self, mut visit: impl FnMut(BlockId, Value)) {
        for (id, block) in self.block_ids().zip(&self.blocks) {
            for &value in &block.insts {
                self[value].args.iter().for_each(|&arg| visit(id, arg));
            }
            block.exit.for_each_use(|arg| visit(id, arg));
        }
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.value_count()];
        self.for_each_use(|_, value| counts[value.index()] += 1);
        counts
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.make(Op::Param, ty, &[]);
        self[block].params.push(param);
        param
    }

    /// Makes a slot and returns its address.
    pub fn add_slot(&mut self, slot: Slot) -> Value {
        self.slots.push(slot);
        self.address(Object::Slot(SlotId(self.slots.len() as u32 - 1)))
    }

    /// Makes an instruction, which the caller puts in a block.
    pub fn make(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.insts.push(Inst { op, ty, args: Values::from_slice(args) });
        Value(self.insts.len() as u32 - 1)
    }

    pub fn append(&mut self, block: BlockId, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.make(op, ty, args);
        self[block].insts.push(value);
        value
    }

    /// The one value for a constant or an address.
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        *self.constants.entry((op, ty)).or_insert_with(|| {
            self.insts.push(Inst { op, ty, args: Values::new() });
            Value(self.insts.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(Op::Const(bits & ty.mask()), ty)
    }

    /// The arguments of `a op constant`.
    pub fn operands_with(&mut self, op: Binary, a: Value, constant: u64) -> [Value; 2] {
        let ty = if op.is_shift() { Type::I32 } else { self[a].ty };
        [a, self.constant(ty, constant)]
    }

    pub fn address(&mut self, object: Object) -> Value {
        self.intern(Op::Address(object), Type::PTR)
    }
}

impl Exit {
    pub fn jump(target: BlockId, args: &[Value]) -> Self {
        Self::Jump(Edge { target, args: Values::from_slice(args) })
    }

    pub fn branch(condition: Value, then: BlockId, otherwise: BlockId) -> Self {
        let edges = [then, otherwise].map(|target| Edge { target, args: Values::new() });
        Self::Branch(condition, edges)
    }

    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Trap => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Trap => &mut [],
        }
    }

    /// The values that it uses, other than those that it passes along its edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(condition, _) => std::slice::from_ref(condition),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Trap => &[],
        }
    }

    pub fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        self.operands().iter().for_each(|&value| visit(value));
        self.edges().iter().for_each(|edge| edge.args.iter().for_each(|&value| visit(value)));
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut update = |value: &mut Value| *value = map(*value);
        match self {
            Self::Branch(condition, _) => update(condition),
            Self::Return(values) => values.iter_mut().for_each(&mut update),
            Self::Jump(_) | Self::Trap => {}
        }
        self.edges_mut().iter_mut().for_each(|edge| edge.args.iter_mut().for_each(&mut update));
    }
}

impl BlockId {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl SlotId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

macro_rules! index {
    ($id:ty => $table:ident of $item:ty) => {
        impl Index<$id> for Body {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for Body {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    };
}

index!(Value => insts of Inst);
index!(BlockId => blocks of Block);
index!(SlotId => slots of Slot);
