//! Shows a running campaign on standard error.

use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::ProgressBar;
use warpsmith_campaign::{Notice, Watcher};
use warpsmith_corpus::{Run, State, Stored};

use crate::output::count;

/// How often a log, which cannot redraw a line, gets a new one.
const SECONDS_BETWEEN_LINES: f64 = 30.0;

pub struct Progress {
    line: ProgressBar,
    next_plain_line: Mutex<f64>,
}

impl Progress {
    pub fn new() -> Self {
        Self {
            line: ProgressBar::new_spinner(),
            next_plain_line: Mutex::new(SECONDS_BETWEEN_LINES / 6.0),
        }
    }

    /// A campaign goes on when its terminal has gone.
    fn say(&self, text: &str) {
        self.line.suspend(|| drop(writeln!(std::io::stderr(), "{text}")));
    }
}

impl Watcher for Progress {
    fn progress(&self, run: &Run, new_findings: usize) {
        let text = format!(
            "{}  {}, {}, {} inconclusive, {}",
            humantime::format_duration(Duration::from_secs(run.seconds as u64)),
            count(run.kernels, "kernel"),
            count(run.hits, "hit"),
            run.inconclusive_count(),
            count(new_findings as u64, "new finding"),
        );
        let mut next = self.next_plain_line.lock().expect("no holder panics");
        if !self.line.is_hidden() {
            self.line.set_message(text);
            self.line.tick();
        } else if run.seconds >= *next {
            *next = run.seconds + SECONDS_BETWEEN_LINES;
            self.say(&text);
        }
    }

    fn notice(&self, notice: Notice) {
        self.say(&match notice {
            Notice::Found(stored) if stored.finding.state == State::Regressed => {
                format!("back again: {}", headline(stored))
            }
            Notice::Found(stored) => format!("found: {}", headline(stored)),
            Notice::Inconclusive { seed, disabled, compiler, doubt } => format!(
                "inconclusive: seed {seed} with `{}` for {}: {doubt}{}",
                compiler.spec,
                compiler.arch,
                match Vec::from_iter(disabled.iter().copied()).join(",") {
                    names if names.is_empty() => names,
                    names => format!(" (with --disable {names})"),
                }
            ),
            Notice::Broken { spec, why } => {
                format!("warning: `{spec}` is broken and is left out: {why}")
            }
        });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}

/// A finding in one line.
pub fn headline(Stored { finding, .. }: &Stored) -> String {
    let blame = finding.blame.as_ref().map(|blame| format!(" ({blame})")).unwrap_or_default();
    let planted = if finding.planted.is_empty() { "" } else { " [planted fault]" };
    let (id, kind, spec) = (&finding.id, finding.kind, &finding.compiler.spec);
    format!("{id}{planted}: {kind} with {spec}{blame}: {}", finding.symptom.summary)
}
