//! Small programs, and what must happen to them.

mod representation;
mod threads;
mod undefined;
mod values;

use warpsmith_kernel::launch::{Arg, Buffer, Element, Expected, Launch};
use warpsmith_kernel::parse;
use warpsmith_reference::{Outcome, run};

/// Wraps `body` in a kernel, after anything that stands before a line of `---`.
fn source(body: &str) -> String {
    let (items, body) = body.split_once("---").unwrap_or(("", body));
    let head = "__global__ void k(long *out) { int t = blockIdx.x * blockDim.x + threadIdx.x;";
    format!("{items}{head} {body}\n}}")
}

fn launch(blocks: u32, threads: u32) -> Launch {
    let data = vec![0; (blocks * threads * 8) as usize];
    let out = Buffer { element: Element::I64, data, expect: Vec::new() };
    let args = vec![Arg::Buffer(out)];
    Launch { kernel: None, grid: [blocks, 1, 1], block: [threads, 1, 1], shared: 0, args }
}

fn outcome(source: &str, launch: &Launch) -> Outcome {
    run(&parse(source).unwrap_or_else(|error| panic!("{error}")), launch).unwrap()
}

fn expectations(source: &str, mut launch: Launch) -> Vec<Expected> {
    match outcome(source, &launch) {
        Outcome::Finished(results) => results.write_expectations(&mut launch),
        other => panic!("{other:?} in {source}"),
    }
    launch.buffers().flat_map(|(_, buffer)| buffer.expect.clone()).collect()
}

/// Thread `t` leaves `expected(t)` in `out[t]`, in two blocks that are wider than one mask word.
#[track_caller]
fn check(body: &str, expected: impl Fn(i64) -> i64) {
    let expected: Vec<_> = (0..192).map(|t| Expected::Bits(expected(t) as u64)).collect();
    assert_eq!(expectations(&source(body), launch(2, 96)), expected, "{body}");
}

/// The run stops on the line marked `//~ message`, with that message.
#[track_caller]
fn check_stops(body: &str) {
    let source = source(body);
    let marker = source.find("//~ ").expect("a line is marked");
    let expected = source[marker + 4..].lines().next().unwrap();
    match outcome(&source, &launch(2, 96)) {
        Outcome::Undefined(violation) => {
            assert_eq!(violation.to_string(), expected);
            assert_eq!(
                violation.pos.line_and_column(&source).0,
                source[..marker].split('\n').count()
            );
        }
        Outcome::Inconclusive(reason) => assert_eq!(reason.to_string(), expected),
        Outcome::Finished(_) => panic!("finished: {body}"),
    }
}
