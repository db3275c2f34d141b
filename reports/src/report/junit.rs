//! `junit.xml`: a test for each finding and for each compiler of the latest run. The compilers
//! keep a clean night's file from being empty, which CI servers take for a failure.

use std::collections::BTreeSet;

use askama::Template;

use super::digest::{Digest, Entry, Standing};
use crate::text::{first_lines, one_line};
use crate::wording;

const LONGEST_LOG: usize = 4_000;

#[derive(Template)]
#[template(path = "junit.xml")]
struct Junit {
    suites: [(&'static str, Vec<Case>); 2],
}

struct Case {
    /// It stays the same from night to night, so that a server can follow the test.
    name: String,
    /// `None` if it passes.
    problem: Option<Problem>,
}

struct Problem {
    /// `failure`, `error` or `skipped`.
    element: &'static str,
    message: String,
    details: String,
}

pub fn render(digest: &Digest) -> String {
    let broken = digest.broken();
    let specs = digest.latest_compilers().into_iter().map(|(build, _)| &*build.spec);
    let specs: BTreeSet<&str> = specs.chain(broken.keys().copied()).collect();
    let compiler = |spec: &str| {
        let problem = broken.get(spec).map(|reason| Problem {
            element: "error",
            message: "It failed on everything and was not tested".to_owned(),
            details: first_lines(reason, LONGEST_LOG).into_owned(),
        });
        Case { name: one_line(spec, 400), problem }
    };
    let findings = digest.entries.iter().map(finding).collect();
    let suites = [("findings", findings), ("compilers", specs.into_iter().map(compiler).collect())];
    super::rendered(&Junit { suites })
}

fn finding(entry: &Entry) -> Case {
    let finding = entry.finding;
    let planted = wording::planted(finding);
    let name = format!("{}{}", finding.id, if planted.is_some() { " (planted fault)" } else { "" });
    let element = match entry.standing {
        Standing::New | Standing::Known => "failure",
        Standing::SetAside => "skipped",
        Standing::Fixed => return Case { name, problem: None },
    };
    let remarks = [&[entry.standing.heading()], &entry.remarks()[..]].concat().join(", ");
    let paragraphs = [
        planted.unwrap_or_default(),
        format!("{remarks}. {}", wording::blame(finding.blame.as_ref())),
        first_lines(finding.symptom.log.trim(), LONGEST_LOG).into_owned(),
        format!("cd findings/{}\n{}", finding.id, finding.commands.join("\n")),
    ];
    let paragraphs: Vec<_> = paragraphs.into_iter().filter(|text| !text.is_empty()).collect();
    let (message, details) = (entry.title.plain(), paragraphs.join("\n\n"));
    Case { name, problem: Some(Problem { element, message, details }) }
}

fn count(cases: &[Case], element: &str) -> usize {
    cases.iter().flat_map(|case| &case.problem).filter(|problem| problem.element == element).count()
}
