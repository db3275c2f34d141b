//! Global, constant and shared memory: allocations with their contents and their history.

mod contents;
mod extent;
mod history;
mod knowledge;
mod spread;

pub use contents::Contents;
pub use history::{Actor, Clash, History, Site};
pub use knowledge::{Arrivals, Knowledge, Stamp};
pub use spread::{Pattern, Spread, Target};

use std::fmt;

use crate::address::Space;
use crate::module::{Variable, demangle};

/// Allocations that do not overlap, by rising generic address.
#[derive(Default)]
pub struct Memory {
    starts: Vec<u64>,
    pub allocations: Vec<Allocation>,
    /// The bytes of all live allocations.
    pub bytes: u64,
}

pub struct Allocation {
    pub start: u64,
    pub size: u32,
    pub space: Space,
    pub label: Label,
    pub contents: Contents,
    /// Who accessed it during the current or latest launch.
    pub history: History,
    /// What it held before the current launch first changed it.
    pub saved: Option<Contents>,
    /// Made by `malloc` during the current launch.
    pub is_new: bool,
    pub is_freed: bool,
    /// The host has its address, which to the host is a global one.
    pub is_exposed: bool,
}

#[derive(Clone)]
pub enum Label {
    Variable(Box<str>),
    Argument(usize),
    DynamicShared,
    Host,
    Heap,
}

impl Memory {
    /// The last allocation that starts at or below `address`.
    #[inline]
    pub fn below(&self, address: u64) -> Option<usize> {
        self.starts.partition_point(|&start| start <= address).checked_sub(1)
    }

    /// The allocation that holds `address`.
    #[inline]
    pub fn find(&self, address: u64) -> Option<usize> {
        self.below(address)
            .filter(|&index| address - self.starts[index] < self.allocations[index].size.into())
    }

    /// The allocations on both sides of `address`.
    pub fn around(&self, address: u64) -> &[Allocation] {
        let after = self.below(address).map_or(0, |index| index + 1);
        &self.allocations[after.saturating_sub(1)..self.starts.len().min(after + 1)]
    }

    pub fn insert(&mut self, allocation: Allocation) -> usize {
        let index = self.below(allocation.start).map_or(0, |index| index + 1);
        self.bytes += u64::from(allocation.size);
        self.starts.insert(index, allocation.start);
        self.allocations.insert(index, allocation);
        index
    }

    pub fn remove(&mut self, index: usize) {
        self.starts.remove(index);
        self.bytes -= u64::from(self.allocations.remove(index).size);
    }

    /// Takes back all that the current launch did.
    pub fn roll_back(&mut self) {
        self.allocations.retain(|allocation| !allocation.is_new);
        for allocation in &mut self.allocations {
            if let Some(saved) = allocation.saved.take() {
                (allocation.contents, allocation.is_freed) = (saved, false);
            }
        }
        self.recount();
    }

    /// Ends the current launch.
    pub fn commit(&mut self) {
        self.allocations.retain(|allocation| !allocation.is_freed);
        for allocation in &mut self.allocations {
            (allocation.saved, allocation.is_new) = (None, false);
        }
        self.recount();
    }

    pub fn forget_history(&mut self) {
        self.allocations.iter_mut().for_each(|allocation| allocation.history = History::default());
    }

    fn recount(&mut self) {
        self.starts.clear();
        self.starts.extend(self.allocations.iter().map(|allocation| allocation.start));
        self.bytes = self.allocations.iter().map(|allocation| u64::from(allocation.size)).sum();
    }
}

impl Allocation {
    pub fn new(start: u64, space: Space, label: Label, contents: Contents) -> Self {
        let (size, history) = (contents.bytes.len() as u32, History::new(space == Space::Shared));
        Self {
            start,
            size,
            space,
            label,
            contents,
            history,
            saved: None,
            is_new: false,
            is_freed: false,
            is_exposed: false,
        }
    }

    pub fn of(variable: &Variable) -> Self {
        let contents = if variable.space == Space::Shared {
            Contents::unwritten(variable.bytes as usize)
        } else {
            let mut bytes = vec![0; variable.bytes as usize];
            bytes[..variable.initial.len()].copy_from_slice(&variable.initial);
            Contents::new(bytes)
        };
        Self::new(variable.start, variable.space, Label::Variable(variable.name.clone()), contents)
    }

    /// To be called before a launch changes the contents.
    #[inline]
    pub fn save(&mut self) {
        if self.saved.is_none() && self.space == Space::Global && !self.is_new {
            self.saved = Some(self.contents.clone());
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "`{}`", demangle(name)),
            Self::Argument(number) => write!(f, "argument {number}"),
            Self::DynamicShared => f.write_str("the dynamic shared memory"),
            Self::Host => f.write_str("a device allocation"),
            Self::Heap => f.write_str("a block from `malloc`"),
        }
    }
}
