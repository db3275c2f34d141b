//! The text of `issue.md`, written for the maintainers of the compiler.

mod explorer;
mod ptx;
mod script;

use std::io::Read;

use warpsmith_corpus::{Files, Finding, Outcome, names};

use crate::text::markdown::{LONGEST_LINE, block, code, folded, prose, table};
use crate::text::{Anonymizer, counted, first_lines};
use crate::wording::{self, Title};

/// GitHub refuses a body of more than 65,536 characters. The rest is left for the tracker's marker.
const LONGEST_BODY: usize = 64_000;
const LONGEST_SOURCE: usize = 12_000;
const LONGEST_LOG: usize = 4_000;
const MOST_VALUES: usize = 8;

/// The whole of `issue.md`, with the title as its first line. Of `files`, those in the finding's
/// folder, any but the kernel may be absent.
pub fn issue_markdown(finding: &Finding, files: &Files) -> String {
    format!("# {}\n\n{}", Title::of(finding).markdown(), body(finding, files))
}

/// What follows the title. It is never too long for a tracker.
pub fn body(finding: &Finding, files: &Files) -> String {
    let issue = Issue::new(finding, files);
    let origin = issue.origin();
    let sections = [
        Some(issue.opening()),
        Some(issue.source()),
        issue.values(),
        issue.log(),
        ptx::section(&issue),
        issue.sass(),
        Some(format!("### Blame\n\n{}\n", issue.prose(&wording::blame(finding.blame.as_ref())))),
        Some(format!("### Versions\n\n{}", issue.versions())),
        script::section(&issue),
        explorer::section(&issue),
        issue.lit_test(),
    ];
    // Each section limits itself, so only the last few can find the room gone.
    let mut body = String::new();
    for section in sections.into_iter().flatten() {
        if body.len() + section.len() + origin.len() < LONGEST_BODY {
            body += &section;
            body.push('\n');
        }
    }
    body + &origin
}

/// The table of the compilers that fail and pass.
pub fn versions(finding: &Finding) -> String {
    Issue::new(finding, &Files::new()).versions()
}

struct Issue<'a> {
    finding: &'a Finding,
    files: &'a Files,
    anonymizer: Anonymizer,
}

impl<'a> Issue<'a> {
    fn new(finding: &'a Finding, files: &'a Files) -> Self {
        Self { finding, files, anonymizer: Anonymizer::new(finding) }
    }

    fn opening(&self) -> String {
        let finding = self.finding;
        let planted = wording::planted(finding).map(|text| format!("> **{}**\n\n", prose(&text)));
        let (kind, build) = (wording::kind(finding.kind), wording::build(finding.accused()));
        let summary = finding.symptom.summary.trim_end_matches('.');
        let (what, summary) = (self.prose(&format!("{kind} with {build}")), self.prose(summary));
        let hardware = wording::hardware(finding).map(|text| format!("\n{}\n", self.prose(&text)));
        format!(
            "{}{what}: {summary}.\n{}",
            planted.unwrap_or_default(),
            hardware.unwrap_or_default()
        )
    }

    fn source(&self) -> String {
        let heading =
            if self.finding.is_reduced { "Reduced kernel" } else { "Kernel, not reduced" };
        let source = block("cuda", &first_lines(self.kernel(), LONGEST_SOURCE));
        let launch = self.files.get(names::LAUNCH).filter(|_| self.is_simulated());
        let launch = launch.filter(|launch| launch.len() <= LONGEST_LOG).map(|launch| {
            format!(
                "\nIts launch, with the right values under `expect`:\n\n{}",
                block("yaml", launch)
            )
        });
        format!("### {heading}\n\n{source}{}", launch.unwrap_or_default())
    }

    fn values(&self) -> Option<String> {
        let symptom = &self.finding.symptom;
        let shown = &symptom.wrong_values[..symptom.wrong_values.len().min(MOST_VALUES)];
        let rows = shown.iter().map(|value| {
            let thread = value.thread.map_or("none".to_owned(), |thread| thread.to_string());
            let line = value.line.map(|line| line.to_string()).unwrap_or_default();
            [code(&value.element), code(&value.expected), code(&value.actual), thread, line]
        });
        let table = table(["Element", "Expected", "Actual", "Thread", "Source line"], rows);
        let rest = match symptom.wrong_count.saturating_sub(shown.len()) {
            0 => String::new(),
            rest => format!("\nAnd {}.\n", counted(rest as u64, "more wrong value")),
        };
        (!shown.is_empty()).then(|| format!("### Expected and actual\n\n{table}{rest}"))
    }

    fn log(&self) -> Option<String> {
        let log = self.anonymizer.clean_log(first_lines(&self.finding.symptom.log, 1 << 16).trim());
        let text = block("text", &first_lines(&log, LONGEST_LOG));
        (!log.is_empty()).then(|| format!("### Output\n\n{text}"))
    }

    fn sass(&self) -> Option<String> {
        let sass = first_lines(self.files.get(names::SASS)?.trim(), LONGEST_SOURCE);
        Some(format!("### SASS\n\n{}", block("text", &self.anonymizer.clean(&sass))))
    }

    fn versions(&self) -> String {
        let mut results = wording::results(self.finding);
        // That a compiler would not start on our machine tells a maintainer nothing.
        results.retain(|(_, outcome)| *outcome != Outcome::CouldNotRun);
        let rows = results.into_iter().map(|(build, outcome)| {
            let result = if outcome == Outcome::Fails { "**fails**" } else { "passes" };
            let name = code(&self.anonymizer.clean(&build.name));
            [name, self.prose(&build.version), code(&build.arch), result.to_owned()]
        });
        table(["Compiler", "Version", "Target", "Result"], rows)
    }

    fn lit_test(&self) -> Option<String> {
        let text = self.files.get(names::IR_TEST).filter(|text| text.len() <= LONGEST_SOURCE)?;
        Some(folded(
            "The same in LLVM IR, as a lit test",
            &block("llvm", &self.anonymizer.clean(text)),
        ))
    }

    fn origin(&self) -> String {
        let Finding { id, origin, warpsmith, .. } = self.finding;
        let release = self.prose(warpsmith);
        let found = match origin {
            Some(_) => format!("A fuzzer, Warpsmith {release}, found this bug"),
            None => {
                format!("The fuzzer Warpsmith {release} found this in a kernel that it was given")
            }
        };
        let how = if self.is_simulated() && self.finding.gpu.is_some() {
            "The expected behaviour comes from its interpreter, which runs the source and saw no \
             undefined behaviour. Its simulator gets the same from the PTX, and the GPU does not."
        } else if self.is_simulated() {
            "The PTX was run on its simulator, not on a GPU. The expected behaviour comes from its \
             interpreter, which runs the source and saw no undefined behaviour."
        } else {
            "Nothing was run on a GPU or on its simulator. Its interpreter runs the source and saw \
             no undefined behaviour."
        };
        let punning = match self.finding.symptom.may_rely_on_punning {
            true => {
                " The source may read a union through another member than the one last written, which GCC and clang allow."
            }
            false => "",
        };
        format!("---\n\n{found} and wrote this report (finding {}). {how}{punning}\n", code(id))
    }

    fn kernel(&self) -> &str {
        self.files.get(names::KERNEL).map_or("", String::as_str)
    }

    fn is_simulated(&self) -> bool {
        self.finding.kind.is_simulated()
    }

    fn prose(&self, line: &str) -> String {
        prose(&self.anonymizer.clean_line(line, LONGEST_LINE))
    }
}

fn packed(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).expect("it reads from memory");
    bytes
}
