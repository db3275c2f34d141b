//! Runs a lit test's `RUN:` lines on each release of LLVM.
//!
//! A `CHECK` line that fails says that the text differs, which it does from release to release for
//! many good reasons. Only running the kernel can say that the behaviour differs.

mod runner;

use rayon::prelude::*;
use warpsmith_campaign::reduction::Format;
use warpsmith_kernel::launch::Launch;

use crate::Error;
use crate::report::{Report, Row, Verdict};
use crate::tools::Tools;
use runner::{Ran, Runner};

const TEXT_ONLY: &str = "a difference in text, which proves no bug";

pub struct Test<'a> {
    tools: &'a Tools,
}

impl<'a> Test<'a> {
    pub fn of(tools: &'a Tools) -> Option<Self> {
        let test = Self { tools };
        (!test.directives("RUN:").is_empty()).then_some(test)
    }

    /// `behaviour` examines the file as it would be without its `RUN:` lines.
    pub fn examine(
        &self,
        launch: Option<&Launch>,
        behaviour: impl Fn(Option<&Launch>) -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        // The tests that Warpsmith writes hold their launch, and their commands are its own.
        if let Ok(own) = Launch::from_yaml(&self.directives("LAUNCH: ").join("\n")) {
            return behaviour(Some(launch.unwrap_or(&own)));
        }
        let runs = match self.run()? {
            Ok(runs) => runs,
            Err(why) => {
                let mut report = behaviour(launch)?;
                report.verdict = report.verdict.max(Verdict::Inconclusive);
                report.notes.push(why);
                return Ok(report);
            }
        };
        let with = |wanted: fn(&Ran) -> bool| runs.iter().find(|(_, ran)| wanted(ran));
        // A test often comes with the fix for a crash, which older releases then still have.
        let is_news = |index: usize| {
            let gets_through =
                |(_, ran): &(String, Ran)| matches!(ran, Ran::Passed | Ran::TextDiffers(_));
            matches!(runs[index].1, Ran::Crashed(_))
                && !(self.tools.request.specs.is_empty() && runs[..index].iter().any(gets_through))
        };
        let mut report = if let Some((release, ran)) =
            (0..runs.len()).find(|&it| is_news(it)).map(|it| &runs[it])
        {
            Report {
                kind: Some("crash".to_owned()),
                ..Report::new(Verdict::CompilerBug, format!("{release}: {ran}"))
            }
        } else if let Some((_, ran)) = with(|ran| matches!(ran, Ran::Stopped(_))) {
            Report::inconclusive(ran.to_string())
        } else if with(|ran| matches!(ran, Ran::TextDiffers(_))).is_some() {
            text_differs(behaviour(launch), launch.is_some())
        } else if launch.is_some() {
            behaviour(launch)?
        } else if let Some(fault) = self.fault_of_the_source(&behaviour) {
            fault
        } else if with(|ran| *ran == Ran::Passed).is_some() {
            Report::new(Verdict::Ok, "the RUN lines pass on every release that can run them")
        } else if let Some((release, Ran::Refused(message))) =
            with(|ran| matches!(ran, Ran::Refused(_)))
        {
            return Err(self.tools.does_not_compile(release, message));
        } else {
            Report::inconclusive("the RUN lines pass on no release")
        };
        let rows = runs.iter().enumerate().rev();
        report.run_lines = rows
            .map(|(index, (release, ran))| Row {
                at_fault: is_news(index),
                ..Row::new(release, ran)
            })
            .collect();
        if report.compilers.is_empty() {
            report.compilers = report.run_lines.clone();
        }
        Ok(report)
    }

    /// Lines that only compile a file say nothing of its own faults.
    fn fault_of_the_source(
        &self,
        behaviour: impl Fn(Option<&Launch>) -> Result<Report, Error>,
    ) -> Option<Report> {
        let report = (self.tools.source.format == Format::Cuda).then(|| behaviour(None).ok())??;
        (report.verdict == Verdict::UndefinedBehaviour).then_some(report)
    }

    /// The result on each release, newest first, or why there is none.
    fn run(&self) -> Result<Result<Vec<(String, Ran)>, String>, Error> {
        if let Some(refusal) = self.tools.refusal_to_run("the RUN lines") {
            return Ok(Err(refusal));
        }
        let runner = match Runner::new(self.tools, &self.directives("RUN:").join(" ")) {
            Ok(runner) => runner,
            Err(error) => return Ok(Err(format!("the RUN lines did not run: {error}"))),
        };
        let run = |release: &runner::Release| Ok((release.name.clone(), runner.run(release)?));
        let (newest, older) = runner.releases.split_first().expect("a runner has a release");
        let mut runs = vec![run(newest)?];
        // Lines that never end would cost their whole time on each release.
        if !matches!(runs[0].1, Ran::Stopped(_)) {
            runs.extend(
                older.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>, Error>>()?,
            );
        }
        Ok(Ok(runs))
    }

    /// What follows `keyword` in each comment that starts with it.
    fn directives(&self, keyword: &str) -> Vec<&'a str> {
        let comments = self
            .tools
            .source
            .text
            .lines()
            .filter(|line| line.trim_start().starts_with(['/', ';', '#']));
        comments
            .filter_map(|line| {
                line.trim_start_matches([' ', '\t', '/', ';', '#']).strip_prefix(keyword)
            })
            .collect()
    }
}

fn text_differs(behaviour: Result<Report, Error>, has_launch: bool) -> Report {
    let Some(mut report) = behaviour.ok().filter(|report| has_launch || report.guess.is_some())
    else {
        return Report::inconclusive(format!(
            "a CHECK line fails: {TEXT_ONLY}. The file has no kernel to run"
        ));
    };
    match report.verdict {
        Verdict::Inconclusive => {
            report.message =
                format!("a CHECK line fails: {TEXT_ONLY}. As to behaviour, {}", report.message)
        }
        _ => report.notes.insert(0, format!("a CHECK line fails: {TEXT_ONLY}")),
    }
    report
}
