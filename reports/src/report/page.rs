//! A finding's page.

use askama::Template;
use warpsmith_corpus::{Error, Files, Finding, names};

use super::digest::Entry;
use super::html;
use crate::ptx::{self, Line, Mark, Stretch};
use crate::text::{self, first_lines};
use crate::wording;

/// A browser is slow with many more, and nobody reads them. The folder has the whole files.
const MOST_LINES: usize = 1_000;
const LONGEST_TEXT: usize = 64 << 10;
const FOLDED_FILES: [&str; 5] =
    [names::LAUNCH, names::ISSUE, names::CUDA_TEST, names::IR_TEST, names::FRONT_END_TEST];

#[derive(Template)]
#[template(path = "finding.html")]
struct Page<'a> {
    entry: &'a Entry<'a>,
    finding: &'a Finding,
    source: Vec<Stretch<'a>>,
    ptx: Vec<Stretch<'a>>,
    legend: Vec<(Mark, &'static str)>,
    sass: Option<String>,
    files: &'a Files,
}

pub fn render(entry: &Entry) -> Result<String, Error> {
    let Entry { stored, finding, .. } = entry;
    let text = |name| stored.text(name).map(Option::unwrap_or_default);
    let (kernel, ptx_text) = (text(names::KERNEL)?, text(names::PTX)?);
    let mut files = Files::new();
    for name in FOLDED_FILES {
        files.extend(stored.text(name)?.map(|text| (name.to_owned(), text)));
    }
    let (source, ptx) = (source_lines(&kernel, finding), ptx::lines(&ptx_text, &finding.symptom));
    Ok(super::rendered(&Page {
        entry,
        finding,
        source: ptx::excerpt(&source, MOST_LINES),
        ptx: ptx::excerpt(&ptx, MOST_LINES),
        legend: ptx::legend(&ptx, finding.kind),
        sass: stored.text(names::SASS)?,
        files: &files,
    }))
}

/// With the lines marked whose stores went wrong.
fn source_lines<'a>(kernel: &'a str, finding: &Finding) -> Vec<Line<'a>> {
    let mut lines = ptx::unmarked(kernel);
    let wrong = &finding.symptom.wrong_values;
    for line in &mut lines {
        let is_wrong = wrong.iter().any(|value| value.line == Some(line.number as usize));
        line.mark = is_wrong.then_some(Mark::Fault);
    }
    lines
}

impl Page<'_> {
    fn clipped(&self, text: &str) -> String {
        first_lines(text.trim_end(), LONGEST_TEXT).into_owned()
    }

    fn values_left_out(&self) -> u64 {
        let symptom = &self.finding.symptom;
        symptom.wrong_count.saturating_sub(symptom.wrong_values.len()) as u64
    }
}
