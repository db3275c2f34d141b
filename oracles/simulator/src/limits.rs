//! Sizes past which input is refused. Each is well above what real programs use.

/// Bytes of PTX in one module.
pub const FILE_BYTES: usize = 64 << 20;
/// Depth of braces and of parentheses.
pub const NESTING: usize = 256;
/// Distinct opcodes, counted with their suffixes, in one module.
pub const FORMS: usize = 60_000;
/// 32-bit words of registers, parameters and local memory in one function.
pub const FRAME_WORDS: u32 = 1 << 21;
/// Threads in one block, as on the hardware.
pub const BLOCK_THREADS: u64 = 1024;
/// Threads in one grid, with each block rounded up to whole warps.
pub const GRID_THREADS: u64 = 1 << 29;
/// Threads that run at once when blocks wait for each other.
pub const RESIDENT_THREADS: usize = 1 << 18;
/// Bytes of global memory, all allocations together.
pub const GLOBAL_BYTES: u64 = 2 << 30;
/// Bytes of one shared or constant variable, and of dynamic shared memory.
pub const SHARED_BYTES: u64 = 1 << 20;
/// Bytes that device code may hold from `malloc`, which returns null past this.
pub const HEAP_BYTES: u64 = 256 << 20;
/// Bytes of host memory for the registers and stacks of all running threads.
pub const STACK_BYTES: usize = 2 << 30;
/// Depth of calls.
pub const CALL_DEPTH: u32 = 4096;
/// Bytes that one launch may print.
pub const OUTPUT_BYTES: usize = 64 << 20;
/// How [`Reason::Limit`](crate::Reason::Limit) names [`Options::work`](crate::Options::work).
pub const WORK: &str = "the work of a launch";
/// Accesses that instrumented code may log in one launch.
pub const LOGGED_ACCESSES: usize = 1 << 24;
/// Instructions in a trace.
pub const TRACE_STEPS: usize = 1_000_000;
