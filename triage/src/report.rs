//! The verdict and its evidence.

use serde::Serialize;
use warpsmith_kernel::launch::Launch;

use crate::trial::Conviction;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Ok,
    #[default]
    Inconclusive,
    CompilerBug,
    UndefinedBehaviour,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    pub kind: Option<String>,
    /// In the user's file.
    pub line: Option<u32>,
    pub message: String,
    /// The places that the message is about, the main one first.
    pub marks: Vec<Mark>,
    /// The compilers that were to be judged.
    pub compilers: Vec<Row>,
    /// The other compilers and levels that were consulted.
    pub witnesses: Vec<Row>,
    /// What a lit test's `RUN:` lines do on each release of LLVM.
    pub run_lines: Vec<Row>,
    pub notes: Vec<String>,
    /// What the program printed.
    pub output: String,
    /// The launch, if we had to make it up.
    #[serde(skip)]
    pub guess: Option<Launch>,
    #[serde(skip)]
    pub(crate) conviction: Option<Conviction>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mark {
    pub file: String,
    pub line: u32,
    /// In bytes, from 1. It is 0 if only the line is known.
    pub column: u32,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Row {
    pub spec: String,
    pub at_fault: bool,
    /// Reads on from the spec, as in "emits an empty kernel". Rows with one result have one text.
    pub outcome: String,
}

impl Report {
    pub(crate) fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self { verdict, message: message.into(), ..Self::default() }
    }

    pub(crate) fn inconclusive(message: impl Into<String>) -> Self {
        Self::new(Verdict::Inconclusive, message)
    }
}

impl Row {
    pub(crate) fn new(spec: &str, outcome: impl ToString) -> Self {
        Self { spec: spec.to_owned(), at_fault: false, outcome: outcome.to_string() }
    }
}
