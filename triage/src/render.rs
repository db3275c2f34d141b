//! The report as text for a terminal.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::report::{Mark, Report, Row, Verdict};
use crate::source::Source;

/// Of the program's output, the end is shown.
const OUTPUT_LINES: usize = 20;

pub fn render(report: &Report, source: &Source, is_coloured: bool) -> String {
    let level = match report.verdict {
        Verdict::Ok => Level::NOTE.with_name("ok"),
        Verdict::Inconclusive => Level::WARNING.with_name("inconclusive"),
        Verdict::CompilerBug => Level::ERROR.with_name("compiler bug"),
        Verdict::UndefinedBehaviour => Level::ERROR.with_name("undefined behaviour"),
    };
    let title = level.primary_title(&report.message);
    let mut group = Group::with_title(match &report.kind {
        Some(kind) => title.id(kind),
        None => title,
    });
    for marks in report.marks.chunk_by(|a, b| a.file == b.file) {
        let Some((_, text)) = source.file(&marks[0].file) else { continue };
        let annotations = marks.iter().filter_map(|mark| {
            let kind = if *mark == report.marks[0] {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            Some(kind.span(span(text, mark)?).label(&mark.label))
        });
        group = group.element(Snippet::source(text).path(&marks[0].file).annotations(annotations));
    }
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };

    let mut sections =
        vec![table(&[&report.compilers[..], &report.witnesses].concat()), table(&report.run_lines)];
    sections.dedup();
    sections.push(report.notes.iter().map(|note| format!("note: {note}\n")).collect());
    let lines: Vec<_> = report.output.lines().collect();
    let shown = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
    if !shown.is_empty() {
        let heading = if shown.len() < lines.len() {
            "The program's output ends with"
        } else {
            "The program prints"
        };
        sections.push(
            shown
                .iter()
                .fold(format!("{heading}:\n"), |text, line| format!("{text}  | {line:.200}\n")),
        );
    }
    sections.retain(|section| !section.is_empty());
    let rest: String = sections.iter().map(|section| format!("\n{section}")).collect();
    format!("{}\n{}", renderer.render(&[group]), printable(&rest))
}

/// The rows grouped by outcome, those at fault first.
fn table(rows: &[Row]) -> String {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        match groups
            .iter_mut()
            .find(|group| (group[0].at_fault, &group[0].outcome) == (row.at_fault, &row.outcome))
        {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups.sort_by_key(|group| !group[0].at_fault);
    let show = |group: &Vec<&Row>| {
        let specs: Vec<_> = group.iter().map(|row| &*row.spec).collect();
        let lines: Vec<_> = specs.chunks(5).map(|specs| specs.join(", ")).collect();
        let flag = if group[0].at_fault { "AT FAULT: " } else { "" };
        format!("  {}\n      {flag}{}\n", lines.join(",\n  "), group[0].outcome)
    };
    groups.iter().map(show).collect()
}

/// The word or the sign at the mark, or else its whole line.
fn span(text: &str, mark: &Mark) -> Option<Range<usize>> {
    let before = text.split_inclusive('\n').take((mark.line as usize).checked_sub(1)?);
    let start: usize = before.map(str::len).sum();
    let line = text[start..].lines().next()?;
    let Some(at) = (mark.column as usize).checked_sub(1).filter(|&at| at < line.len()) else {
        return Some(start + line.len() - line.trim_start().len()..start + line.len());
    };
    let at = line.floor_char_boundary(at);
    let word = line[at..].split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    Some(start + at..start + line.ceil_char_boundary(at + word.len().max(1)))
}

/// With nothing that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}
