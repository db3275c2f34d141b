//! A campaign's folder after many nights.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use warpsmith_corpus::{
    Corpus, CpuSeconds, Event, FORMAT, Latest, Run, Sample, Shelf, State, Stored,
};

const SAMPLES: u64 = 250;

/// Writes so many copies of the finding in `sample`, each as another bug, and a run for every three.
pub fn fill(root: &Path, sample: &Path, findings: u64) -> Result<()> {
    let (corpus, sample, nights) = (Corpus::create(root)?, Stored::read(sample)?, findings / 3);
    let files = sample.files()?;
    let mut latest = Latest { runs: [format!("night-{}", nights - 1)].into(), ..Latest::default() };
    for number in 0..findings {
        let (mut finding, night) = (sample.finding.clone(), (number + 1) * (nights - 1) / findings);
        finding.identity.site = format!("pass-{number}");
        finding.id = finding.identity.id();
        finding.history = vec![Event { time: start_of(night), state: State::Open }];
        if number % 3 == 0 && night + 30 < nights {
            finding.state = State::Fixed;
            finding.history.push(Event { time: start_of(night + 30), state: State::Fixed });
        }
        for night in (night..nights).step_by(10).take(20) {
            finding.hits_mut(&format!("night-{night}"), &sample.finding.compiler.spec).count = 3;
        }
        latest.new_findings.extend((night + 2 >= nights).then(|| finding.id.clone()));
        corpus.add(Shelf::Findings, finding, |_| files.clone())?;
    }
    for night in 0..nights {
        let at = |step: u64| Sample {
            seconds: step as f64 * 100.0,
            kernels: step * 4_000,
            hits: step * 10,
            new_findings: step.ilog(4).into(),
        };
        let Sample { seconds, kernels, hits, .. } = at(SAMPLES);
        corpus.save_run(&Run {
            format: FORMAT,
            id: format!("night-{night}"),
            started: start_of(night),
            compilers: vec![sample.finding.compiler.clone()],
            inconclusive: [("the kernel ran out of steps".to_owned(), 120)].into(),
            cpu_seconds: CpuSeconds { compilers: 4e4, reduction: 6e3, total: 5e4 },
            timeline: (1..=SAMPLES).map(at).collect(),
            runs: kernels,
            seconds,
            kernels,
            hits,
            ..Run::default()
        })?;
    }
    Ok(corpus.save_latest(&latest)?)
}

fn start_of(night: u64) -> String {
    const NEW_YEAR_2026: u64 = 1_767_225_600;
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(NEW_YEAR_2026 + night * 86_400);
    humantime::format_rfc3339_seconds(time).to_string()
}
