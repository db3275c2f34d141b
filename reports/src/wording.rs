//! What issues and reports say of a finding, so that they all say the same.

use warpsmith_corpus::{Blame, Build, Finding, Hardware, Kind, Outcome, Stage};

use crate::text::{Anonymizer, markdown, one_line};

/// How a spec names a fault to plant in `builtin`.
pub const PLANT_FLAG: &str = "--plant";
/// GitHub takes 256 characters and Gitea 255, but nobody reads that far.
const LONGEST_TITLE: usize = 160;

/// Such as "[InstCombine] Wrong result with clang-16 -O2 (add): `out[0]` is 3 and should be 5".
pub struct Title {
    /// The component, after a warning if the fault was planted.
    pub tags: Vec<String>,
    pub text: String,
}

impl Title {
    pub fn of(finding: &Finding) -> Self {
        let planted = (!finding.planted.is_empty()).then(|| "planted fault".to_owned());
        let tags = planted.into_iter().chain([component(finding)]).collect();
        let compiler = short_name(finding.accused());
        let (kind, operations) = (kind(finding.kind), operations(finding).unwrap_or_default());
        let text = format!("{kind} with {compiler}{operations}: {}", finding.symptom.summary);
        Self { tags, text: Anonymizer::new(finding).clean_line(&text, LONGEST_TITLE) }
    }

    pub fn plain(&self) -> String {
        format!("[{}] {}", self.tags.join("]["), self.text)
    }

    pub fn markdown(&self) -> String {
        // Escaped, or the second tag would be read as the label of a link.
        format!("\\[{}\\] {}", self.tags.join("\\]\\["), markdown::prose(&self.text))
    }
}

/// What is left in the kernel, if that is little. Wrong values alone all read alike.
fn operations(finding: &Finding) -> Option<String> {
    // A pair of operations, such as `mask(shift-right)`, repeats words that are there already.
    let words = finding.identity.words().map(String::as_str);
    let words: Vec<_> = words.filter(|word| !word.contains('(')).collect();
    let is_few = matches!(words.len(), 1..=4);
    (is_few && finding.is_reduced && finding.kind.is_simulated())
        .then(|| format!(" ({})", words.join(", ")))
}

/// The part of the compiler whose maintainers should look first. It has no markup in it.
fn component(finding: &Finding) -> String {
    let family = &*finding.identity.family;
    let name = match &finding.blame {
        Some(Blame { pass: Some(pass), is_confirmed: true, .. }) => pass,
        Some(Blame { stage: Stage::CodeGenerator, .. }) if family == "clang" => "NVPTX",
        _ => family,
    };
    one_line(&name.replace(|c: char| !c.is_alphanumeric() && !"->".contains(c), " "), 60)
}

pub fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::WrongResult => "Wrong result",
        Kind::BadAccess => "Bad memory access",
        Kind::Hang => "Kernel hangs",
        Kind::InvalidPtx => "Invalid PTX",
        Kind::Crash => "Compiler crash",
        Kind::CompileTimeout => "Compiler hangs",
        Kind::RejectsValid => "Valid code rejected",
    }
}

/// A sentence, in which backticks set code apart.
pub fn blame(blame: Option<&Blame>) -> String {
    let Some(blame) = blame else {
        return "No pass or stage could be blamed.".to_owned();
    };
    let stage = Blame { pass: None, ..*blame };
    let stage = stage.component();
    match (&blame.pass, blame.is_confirmed) {
        (Some(pass), true) => format!("The pass at fault is `{pass}`, in the {stage}."),
        (Some(pass), false) => format!(
            "The failure first shows with the pass `{pass}`, in the {stage}. That pass may only \
             expose a bug that lies after it."
        ),
        (None, _) if blame.stage == Stage::Assembler => {
            "The PTX is right, so the fault is in ptxas or below it.".to_owned()
        }
        (None, true) => format!("The fault is in the {stage}."),
        (None, false) => format!("The failure is exposed by the {stage}, and may lie after it."),
    }
}

/// A sentence, in which backticks set code apart, if this is no real bug.
pub fn planted(finding: &Finding) -> Option<String> {
    (!finding.planted.is_empty()).then(|| {
        format!(
            "This is not a real bug. Faults were planted in Warpsmith's own compiler to test the \
             fuzzer: `{}`.",
            finding.planted.join("`, `")
        )
    })
}

/// A sentence, in which backticks set code apart, if ptxas is at fault.
pub fn hardware(finding: &Finding) -> Option<String> {
    let Hardware { name, driver, .. } = finding.gpu.as_ref()?;
    let compiler = build(&finding.compiler);
    Some(format!(
        "The GPU is {name}, with the driver for CUDA {driver}. The PTX is from {compiler}."
    ))
}

/// Such as "clang-16 -O2 (16.0.6, sm_80)".
pub fn build(build: &Build) -> String {
    format!("`{}` ({}, `{}`)", build.name, build.version, build.arch)
}

/// What the compilers that were tried made of it. The one that it was found with is always there.
pub fn results(finding: &Finding) -> Vec<(&Build, Outcome)> {
    let mut results: Vec<_> = finding.trials.iter().map(|it| (&it.compiler, it.outcome)).collect();
    let is_own =
        |build: &Build| *build == Build { spec: build.spec.clone(), ..finding.accused().clone() };
    if !results.iter().any(|(build, _)| is_own(build)) {
        results.insert(0, (finding.accused(), Outcome::Fails));
    }
    results
}

/// The compiler and its flags, less the names of planted faults, which would fill a line.
pub fn short_name(build: &Build) -> String {
    let words: Vec<_> =
        build.name.split(' ').filter(|word| !word.starts_with(PLANT_FLAG)).collect();
    one_line(&words.join(" "), LONGEST_TITLE / 3)
}
