//! A test in LLVM's own style, which needs no Warpsmith and pins today's wrong output.

use warpsmith_corpus::Finding;
use warpsmith_kernel::launch::Launch;

use super::checks::{self, Section};
use super::{DIRECTIVE, comment, description, without_directives};
use crate::text::Anonymizer;

/// A longer launch would bury the test.
const LONGEST_LAUNCH: usize = 600;

/// A command, and what it makes of an input today.
#[derive(Clone, Debug)]
pub struct Pin {
    /// It reads `%s` and prints its output.
    pub command: String,
    /// LLVM IR, or CUDA for [`Output::FrontEndIr`].
    pub input: String,
    pub output: Output,
}

#[derive(Clone, Debug)]
pub enum Output {
    /// `is_valid` is what ptxas says, for a release whose lit can ask it.
    Ptx {
        text: String,
        is_valid: Option<bool>,
    },
    Ir(String),
    FrontEndIr(String),
    /// `is_signal` tells an abort from an exit with an error.
    Crash {
        log: String,
        is_signal: bool,
        is_front_end: bool,
    },
}

impl Output {
    pub fn is_of_front_end(&self) -> bool {
        matches!(self, Self::FrontEndIr(_) | Self::Crash { is_front_end: true, .. })
    }
}

/// `None` if the input holds something that lit would take for a command.
pub fn pinned_test(finding: &Finding, launch: &Launch, pin: &Pin) -> Option<String> {
    let Pin { command, input, output } = pin;
    let (Output::Ptx { text, .. }
    | Output::Ir(text)
    | Output::FrontEndIr(text)
    | Output::Crash { log: text, .. }) = output;
    if [command, input, text].iter().any(|text| DIRECTIVE.is_match(text)) {
        return None;
    }
    let marker = if output.is_of_front_end() { "//" } else { ";" };
    let anonymizer = Anonymizer::new(finding);
    let command = anonymizer.clean(command);
    let mut runs = vec![format!("{command} | FileCheck %s")];
    let sections = match output {
        Output::Ptx { text, is_valid } => {
            runs.extend(is_valid.map(|is_valid| {
                let (not, arch) = (if is_valid { "" } else { "not " }, &finding.compiler.arch);
                format!("%if ptxas %{{ {command} | {not}%ptxas-verify -arch={arch} %}}")
            }));
            checks::of_ptx(text)
        }
        Output::Ir(ir) | Output::FrontEndIr(ir) => checks::of_ir(ir),
        Output::Crash { log, is_signal, .. } => {
            let not = if *is_signal { "not --crash" } else { "not" };
            runs = vec![format!("{not} {command} 2>&1 | FileCheck %s")];
            vec![checks::of_crash(log)?]
        }
    };

    let version = &finding.compiler.version;
    let mut test = format!("{marker} NOTE: The assertions pin the output of LLVM {version}.\n");
    test.extend(runs.iter().map(|run| format!("{marker} RUN: {run}\n")));
    test += &format!("\n{}", comment(marker, &format!("FIXME: {}", description(finding))));
    let launch = without_directives(&launch.to_yaml());
    if finding.kind.is_simulated() && launch.len() <= LONGEST_LAUNCH {
        test += &format!("{marker} The launch, with the right results under `expect`:\n");
        test.extend(launch.lines().map(|line| format!("{marker}   {line}\n")));
    }
    Some(format!("{test}\n{}", with_checks(input, marker, sections)))
}

/// Puts each function's checks below its `define`, and any others in order around them.
fn with_checks(input: &str, marker: &str, sections: Vec<Section>) -> String {
    let write = |section: &Section| -> String {
        section.checks.iter().map(|check| format!("{marker} {check}\n")).collect()
    };
    let (mut test, mut sections) = (String::new(), &sections[..]);
    for line in input.lines() {
        let function = checks::defined_function(line);
        if function.is_some()
            && let Some(data) = sections.first().filter(|first| first.function.is_none())
        {
            test += &(write(data) + "\n");
            sections = &sections[1..];
        }
        test.extend([line, "\n"]);
        let is_its =
            |section: &Section| function.is_some() && section.function.as_deref() == function;
        if let Some(at) = sections.iter().position(is_its) {
            test.extend(sections[..=at].iter().map(write));
            sections = &sections[at + 1..];
        }
    }
    test.extend(sections.iter().map(|section| format!("\n{}", write(section))));
    test
}

/// `source` after those paragraphs of `prelude` that it needs. The first defines the keywords.
pub fn front_end_input(prelude: &str, source: &str) -> String {
    let mentions = |text: &str, word: &str| words(text).any(|other| other == word);
    let (keywords, rest) = prelude.split_once("\n\n").unwrap_or((prelude, ""));
    let is_provided = |word: &&str| {
        (word.starts_with("__") || word.ends_with("Idx") || word.ends_with("Dim"))
            && !mentions(keywords, word)
            || ["size_t", "warpSize"].contains(word)
    };
    let is_needed =
        |paragraph: &&str| words(paragraph).filter(is_provided).any(|word| mentions(source, word));
    let needed = rest.split("\n\n").filter(is_needed).map(str::trim_end);
    let parts: Vec<_> = [keywords].into_iter().chain(needed).chain([source.trim_end()]).collect();
    without_directives(&parts.join("\n\n")) + "\n"
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
