//! A run as one JSON object.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use warpsmith_kernel::launch::Element;
use warpsmith_simulator::{Doubt, Outcome, ParseError, Place, Reason, Thread, Violation};

use super::gpu::OnGpu;
use super::{Report, text};

#[derive(Default, Serialize)]
struct Object<'a> {
    outcome: &'static str,
    kind: Option<String>,
    message: Option<String>,
    place: Option<Value>,
    thread: Option<Value>,
    related: Vec<Value>,
    buffers: Vec<Buffer<'a>>,
    misses: usize,
    differences: Vec<Value>,
    unsettled: Vec<Value>,
    output: String,
    statistics: Option<Value>,
    trace: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu: Option<&'a OnGpu>,
}

#[derive(Serialize)]
struct Buffer<'a> {
    arg: usize,
    element: &'static str,
    #[serde(serialize_with = "values")]
    values: (Element, &'a [u8]),
}

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Report { run, launch, misses, .. } = report;
    let ending = match &run.outcome {
        Outcome::Finished(results) => {
            let buffers = launch.buffers().map(|(arg, buffer)| Buffer {
                arg,
                element: buffer.element.name(),
                values: (buffer.element, &results[arg]),
            });
            let outcome = if *misses == 0 { "finished" } else { "wrong-result" };
            Object { outcome, buffers: buffers.collect(), ..Object::default() }
        }
        Outcome::Undefined(violation) => undefined(violation),
        Outcome::Inconclusive(reason) => inconclusive(reason),
    };
    let differences = report.differences.iter().map(|miss| {
        let (actual, expected) =
            (miss.element.format(miss.actual), miss.expected.format(miss.element));
        json!({"arg": miss.arg, "index": miss.index, "actual": actual, "expected": expected})
    });
    let unsettled = run.unsettled.iter().map(|part| {
        let why = if part.why == Doubt::Inexact { "inexact" } else { "undefined" };
        json!({"arg": part.arg, "start": part.elements.start, "end": part.elements.end, "why": why})
    });
    let trace = run.trace.iter().map(|step| {
        let values: Vec<_> = step.values.iter().map(text::value).collect();
        json!({"ptx_line": step.ptx_line, "executed": step.executed, "address": step.address, "values": values})
    });
    let statistics = json!({
        "thread_instructions": run.statistics.thread_instructions,
        "warp_instructions": run.statistics.warp_instructions,
        "longest_thread": run.statistics.longest_thread,
    });
    let object = Object {
        misses: *misses,
        differences: differences.collect(),
        unsettled: unsettled.collect(),
        output: String::from_utf8_lossy(&run.output).into(),
        statistics: Some(statistics),
        trace: trace.collect(),
        gpu: report.on_gpu.as_ref(),
        ..ending
    };
    print(out, &object)
}

/// For a file that the simulator cannot read through no fault of the file.
pub fn write_unread(out: &mut impl Write, error: &ParseError) -> io::Result<()> {
    let place = Place { ptx_line: error.line, ..Place::default() };
    let ending = inconclusive(&Reason::Unsupported { opcode: String::new(), place });
    print(out, &Object { message: Some(error.to_string()), ..ending })
}

fn print(out: &mut impl Write, object: &Object) -> io::Result<()> {
    serde_json::to_writer(&mut *out, object)?;
    writeln!(out)
}

fn undefined(violation: &Violation) -> Object<'static> {
    let related = violation.related.iter().map(|related| {
        json!({"role": related.role.to_string(), "place": place(&related.place), "thread": related.thread.map(thread)})
    });
    Object {
        outcome: "undefined",
        kind: Some(violation.kind().to_string()),
        message: Some(violation.fault.to_string()),
        place: Some(place(&violation.place)),
        thread: Some(thread(violation.thread)),
        related: related.collect(),
        ..Object::default()
    }
}

fn inconclusive(reason: &Reason) -> Object<'static> {
    let kind = match reason {
        Reason::StepBudget { .. } => "step-budget",
        Reason::Unsupported { .. } => "unsupported",
        Reason::External { .. } => "external",
        Reason::Inexact { .. } => "inexact",
        Reason::Limit { .. } => "limit",
    };
    Object {
        outcome: "inconclusive",
        kind: Some(kind.into()),
        message: Some(reason.to_string()),
        place: Some(place(reason.place())),
        ..Object::default()
    }
}

fn place(place: &Place) -> Value {
    let source = place
        .source
        .as_ref()
        .map(|at| json!({"file": at.file, "line": at.line, "column": at.column}));
    json!({"ptx_line": place.ptx_line, "function": place.function, "source": source})
}

fn thread(thread: Thread) -> Value {
    json!({"block": thread.block, "thread": thread.thread})
}

/// Numbers where JSON has them. Infinities and NaNs are spelled as in a launch file.
fn values<S: serde::Serializer>(
    &(element, bytes): &(Element, &[u8]),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(element.values(bytes).map(|bits| {
        let text = element.format(bits);
        text.parse().map_or(Value::String(text), Value::Number)
    }))
}
