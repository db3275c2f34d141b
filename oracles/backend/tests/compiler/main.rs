//! The compiler as a whole: what its PTX computes, checked against the reference interpreter.

mod examples;
mod functions;
mod generated;
mod interface;
mod planted;
mod run_tests;
mod tangles;
pub mod verdict;

use warpsmith_kernel::launch::{Arg, Buffer, Element, Launch};
use warpsmith_kernel::{Case, parse};
use warpsmith_reference::Outcome;

/// The case, with the reference's results as what its launch expects.
fn refereed(source: &str, mut launch: Launch) -> Case {
    let program = parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    match warpsmith_reference::run(&program, &launch).unwrap() {
        Outcome::Finished(results) => results.write_expectations(&mut launch),
        other => panic!("{other:?}\n{source}"),
    }
    Case { program, launch }
}

/// A case that calls the `long f(int x, int y)` in `source` on each pair of some edge values.
fn around_f(source: &str) -> Case {
    const EDGES: [i32; 16] =
        [0, 1, 2, 3, 7, 33, 126, 255, 0x1234_5678, i32::MAX, -1, -2, -5, -128, -40_000, i32::MIN];
    let kernel = "__global__ void k(const int *in, long *out) {
        out[threadIdx.x] = f(in[threadIdx.x / 16], in[threadIdx.x % 16]);
    }";
    let buffer = |element, data| Arg::Buffer(Buffer { element, data, expect: Vec::new() });
    let args = vec![
        buffer(Element::I32, Element::I32.bytes(EDGES.map(|edge| edge as u64))),
        buffer(Element::I64, vec![0; 256 * 8]),
    ];
    let launch = Launch { kernel: None, grid: [1; 3], block: [256, 1, 1], shared: 0, args };
    refereed(&format!("{source}\n{kernel}"), launch)
}
