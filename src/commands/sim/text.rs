//! A run as text for a terminal or for FileCheck.

use std::io::{self, Write};
use std::path::Path;

use warpsmith_kernel::launch::{Buffers, Difference};
use warpsmith_simulator::{
    Doubt, Outcome, ParseError, Reason, Step, TracedValue, Violation, limits,
};

use super::Report;

/// Lines of PTX are cut to this many characters.
const LINE_WIDTH: usize = 160;

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Report { ptx, run, .. } = report;
    write_trace(out, ptx, &run.trace)?;
    out.write_all(&run.output)?;
    if run.output.last().is_some_and(|&last| last != b'\n') {
        writeln!(out)?;
    }
    match &run.outcome {
        Outcome::Finished(buffers) if report.misses == 0 => write_buffers(out, report, buffers)?,
        Outcome::Finished(_) => write_differences(out, report)?,
        Outcome::Undefined(violation) => write_violation(out, ptx, violation)?,
        Outcome::Inconclusive(reason) => write_reason(out, ptx, reason)?,
    }
    report.on_gpu.iter().try_for_each(|on_gpu| out.write_all(on_gpu.text().as_bytes()))?;
    for race in &run.benign_races {
        eprintln!(
            "note: several threads store the same value at {}, in no fixed order",
            race.place
        );
    }
    if let (Some(place), Outcome::Finished(_)) = (&run.steered_by, &run.outcome) {
        eprintln!("note: the approximate result of {place} decided a branch or an address");
    }
    Ok(())
}

fn write_buffers(out: &mut impl Write, report: &Report, buffers: &Buffers) -> io::Result<()> {
    let mut unsettled = report.run.unsettled.iter().peekable();
    for (arg, buffer) in report.launch.buffers() {
        write!(out, "arg{arg}: [")?;
        for (index, bits) in buffer.element.values(&buffers[arg]).enumerate() {
            while unsettled.next_if(|run| (run.arg, run.elements.end) <= (arg, index)).is_some() {}
            let doubt =
                unsettled.peek().filter(|run| run.arg == arg && run.elements.contains(&index));
            let separator = if index == 0 { "" } else { ", " };
            match doubt.map(|run| run.why) {
                None => write!(out, "{separator}{}", buffer.element.format(bits))?,
                Some(Doubt::Inexact) => write!(out, "{separator}~{}", buffer.element.format(bits))?,
                Some(Doubt::Undefined) => write!(out, "{separator}undefined")?,
            }
        }
        writeln!(out, "]")?;
    }
    Ok(())
}

fn write_differences(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let values = if report.misses == 1 { "value differs" } else { "values differ" };
    writeln!(out, "wrong result: {} {values} from `expect`", report.misses)?;
    for miss in &report.differences {
        writeln!(out, "  {}", difference(miss))?;
    }
    match report.misses - report.differences.len() {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more"),
    }
}

pub fn difference(miss: &Difference) -> String {
    let (actual, expected) = (miss.element.format(miss.actual), miss.expected.format(miss.element));
    format!("arg{}[{}] is {actual}, expected {expected}", miss.arg, miss.index)
}

fn write_violation(out: &mut impl Write, ptx: &str, violation: &Violation) -> io::Result<()> {
    writeln!(out, "{violation}\n")?;
    let mut lines: Vec<_> =
        violation.related.iter().map(|related| related.place.ptx_line).collect();
    lines.push(violation.place.ptx_line);
    lines.sort_unstable();
    lines.dedup();
    lines.into_iter().try_for_each(|line| writeln!(out, "{}", quoted(ptx, line)))
}

fn write_reason(out: &mut impl Write, ptx: &str, reason: &Reason) -> io::Result<()> {
    writeln!(out, "inconclusive: {reason}\n\n{}", quoted(ptx, reason.place().ptx_line))?;
    match reason {
        Reason::StepBudget { .. } => {
            writeln!(out, "\nThe kernel may never end. If it only needs longer, raise --steps.")
        }
        Reason::Inexact { suspected: Some(violation), .. } => {
            write!(out, "\nOn the path taken here, a check fired: ")?;
            write_violation(out, ptx, violation)
        }
        _ => Ok(()),
    }
}

fn write_trace(out: &mut impl Write, ptx: &str, trace: &[Step]) -> io::Result<()> {
    let lines: Vec<_> = if trace.is_empty() { Vec::new() } else { ptx.lines().collect() };
    for step in trace {
        let mut effects: Vec<_> = step.values.iter().map(value).collect();
        effects.extend(step.address.map(|address| format!("at {address:#x}")));
        effects.extend((!step.executed).then(|| "skipped".into()));
        let instruction = tidy(lines.get(step.ptx_line as usize - 1).unwrap_or(&""));
        let line = format!("{:6} | {instruction:<48} {}", step.ptx_line, effects.join(" "));
        writeln!(out, "{}", line.trim_end())?;
    }
    if trace.len() == limits::TRACE_STEPS {
        writeln!(out, "(the trace ends after {} instructions)", trace.len())?;
    }
    Ok(())
}

/// Hexadecimal, with `?` for each digit that has an undefined bit.
pub fn value(value: &TracedValue) -> String {
    let digit = |index: u32| match value.undefined >> (4 * index) & 0xf {
        0 => format!("{:x}", value.bits >> (4 * index) & 0xf),
        _ => "?".into(),
    };
    let digits: String = (0..value.width.div_ceil(4)).rev().map(digit).collect();
    format!(
        "{}{}{digits}",
        if value.inexact { "~" } else { "" },
        if value.width > 1 { "0x" } else { "" }
    )
}

pub fn parse_error(file: &Path, ptx: &str, error: &ParseError) -> String {
    let line_start = ptx[..error.offset].rfind('\n').map_or(0, |newline| newline + 1);
    let column = ptx[line_start..error.offset].chars().count() + 1;
    format!(
        "{}:{}:{column}: {}\n{}",
        file.display(),
        error.line,
        error.message,
        quoted(ptx, error.line)
    )
}

fn quoted(ptx: &str, line: u32) -> String {
    format!("{line:6} | {}", tidy(ptx.lines().nth(line as usize - 1).unwrap_or_default()))
}

/// One line with single spaces, and nothing that a terminal would act on.
fn tidy(line: &str) -> String {
    let spaced =
        line.split_ascii_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    spaced
        .take(LINE_WIDTH)
        .map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c })
        .collect()
}
