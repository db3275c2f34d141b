//! The address map.
//!
//! Shared, constant and local addresses come from three separate ranges below 2^31, and each space
//! has a window of its own among the generic addresses. So a missing or wrong `cvta` never lands
//! on valid memory. Variables lie far apart, each at an odd multiple of its declared alignment:
//! an overrun hits nothing, and no access is aligned better than it was promised.

use std::fmt;
use std::ops::Range;

/// A state space of PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Const,
    Local,
    Param,
}

/// The addresses that the simulator keeps for variables, code and the device's heap.
pub const RESERVED_ADDRESSES: Range<u64> = 0x0f00_0000_0000..0x2000_0000_0000;

pub(crate) const FUNCTIONS: u64 = 0x0f80_0000_0000;
pub(crate) const FUNCTION_STRIDE: u64 = 16;
pub(crate) const HEAP: u64 = 0x1f00_0000_0000;

/// Where all `.extern .shared` arrays start.
pub(crate) const DYNAMIC_SHARED: u64 = 0x0080_0400;

/// The shared memory that the system sets aside, where cooperative groups keep their state.
pub(crate) const RESERVED_SHARED: u64 = 0x0040_0400;
pub(crate) const RESERVED_SHARED_BYTES: u64 = 288;

/// Where the driver keeps the barrier of a whole grid, for cooperative groups.
pub(crate) const GRID_WORKSPACE: u64 = 0x0f90_0000_0000;
pub(crate) const GRID_WORKSPACE_BYTES: u64 = 8;

/// The unused bytes after each variable.
const GAP: u64 = 0x4400;

impl Space {
    /// What `cvta` adds to an address of this space. Parameters are kept with local memory.
    pub(crate) fn window(self) -> u64 {
        match self {
            Self::Generic | Self::Global => 0,
            Self::Shared => 0x0f10_0000_0000,
            Self::Const => 0x0f20_0000_0000,
            Self::Local | Self::Param => 0x0f30_0000_0000,
        }
    }

    /// Where variables are placed, as addresses of this space.
    pub(crate) fn variables(self) -> Range<u64> {
        match self {
            Self::Generic | Self::Global => 0x1000_0000_0000..HEAP,
            Self::Shared => 0x0100_0000..0x3000_0000,
            Self::Const => 0x3000_0000..0x4000_0000,
            Self::Local | Self::Param => 0x4000_0000..0x7f00_0000,
        }
    }

    /// The space whose window holds a generic address.
    #[inline]
    pub(crate) fn of(generic: u64) -> Self {
        let inside = |space: &Self| generic >> 32 == space.window() >> 32;
        [Self::Local, Self::Shared, Self::Const].into_iter().find(inside).unwrap_or(Self::Global)
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Generic => "generic",
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Const => "const",
            Self::Local => "local",
            Self::Param => "param",
        })
    }
}

/// Whether a number looks like the address of a variable, a function or a block from `malloc`.
/// These differ from one module to the next.
pub fn is_module_address(number: u64) -> bool {
    let starts = [FUNCTIONS, HEAP, Space::Global.variables().start];
    Space::of(number) != Space::Global || starts.iter().any(|start| start >> 32 == number >> 32)
}

/// Picks the address of a variable at or after `next`, and moves `next` past it.
pub(crate) fn place(next: &mut u64, size: u64, align: u64) -> u64 {
    let start = (*next + GAP).next_multiple_of(2 * align) + align;
    *next = start + size + GAP;
    start
}
