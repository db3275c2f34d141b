//! The way of PTX: through ptxas and the simulator. No compiler that made it is at hand.

use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::{Module, ParseErrorKind};
use warpsmith_toolchains::{Unjudged, Validity};

use crate::check::Checker;
use crate::compare::{Comparison, Leeway, compare};
use crate::contender::Contender;
use crate::diagnosis::Diagnosis;
use crate::outcome::{Outcome, Results};
use crate::report::{Report, Row, Verdict};
use crate::workload::{Purpose, Workload};
use crate::workshop::{Build, Workshop};
use crate::{Error, gpu, guess};

pub fn examine(workshop: &Workshop, launch: Option<&Launch>) -> Result<Report, Error> {
    let tools = workshop.tools;
    let validity = tools
        .lab
        .judge
        .ptxas()
        .map(|ptxas| ptxas.check(workshop.text, tools.lab.limits))
        .transpose()?;
    let assembled = match &validity {
        None => "is not installed".to_owned(),
        Some(Validity::Accepted) => "accepts it".to_owned(),
        Some(Validity::Rejected(message)) if message.contains("Unresolved extern") => {
            "needs another file to link it with".to_owned()
        }
        Some(Validity::Rejected(message)) => return Err(tools.does_not_compile("ptxas", message)),
        Some(Validity::Unjudged(Unjudged::Crashed(crash))) => {
            let outcome = Outcome::Crashed(crash.clone());
            let (kind, compilers) = (
                Some("crash".to_owned()),
                vec![Row { at_fault: true, ..Row::new("ptxas", &outcome) }],
            );
            return Ok(Report {
                kind,
                compilers,
                ..Report::new(Verdict::CompilerBug, format!("ptxas {outcome}"))
            });
        }
        Some(Validity::Unjudged(why)) => format!("cannot be asked: {why}"),
    };
    let mut report = match Module::parse(workshop.text) {
        Ok(module) => {
            let build = Build { ptx: workshop.text.to_owned(), module, facts: Default::default() };
            let checker = Checker {
                contender: Contender::named(tools, "builtin")?,
                build: build.into(),
                is_instrumented: false,
            };
            let try_launch = |launch: &Launch| launched(workshop, &checker.build, launch);
            match launch {
                Some(launch) => try_launch(launch)?,
                None => guess::examine(workshop, &checker, try_launch)?
                    .unwrap_or_else(Report::inconclusive),
            }
        }
        Err(error)
            if error.kind == ParseErrorKind::Unsupported
                || validity == Some(Validity::Accepted) =>
        {
            Report::inconclusive(format!("the simulator cannot read the PTX: {error}"))
        }
        Err(error) => return Err(tools.does_not_compile("the simulator", &error.to_string())),
    };
    report.compilers.insert(0, Row::new("ptxas", assembled));
    Ok(report)
}

fn launched(workshop: &Workshop, build: &Build, launch: &Launch) -> Result<Report, Error> {
    let (source, workload) = (&workshop.tools.source, Workload::Launch(launch.clone()));
    let results = match workload.run_logging(
        build,
        Purpose::Simulating,
        workshop.tools.work(),
        &mut |_| {},
    ) {
        Outcome::Finished(results) => results,
        Outcome::Fault(violation) => {
            return Ok(Diagnosis::of_simulator(&violation, source).report(source));
        }
        Outcome::Misfit(why) => return Err(Error::Launch { file: source.name.clone(), why }),
        Outcome::Endless(reason) => {
            return Ok(Report::inconclusive(format!("the kernel may never end: {reason}")));
        }
        Outcome::Unknown(why) => return Ok(Report::inconclusive(why)),
        other => return Ok(Report::inconclusive(other.to_string())),
    };
    let mut report = Report::new(Verdict::Ok, "the kernel runs clean");
    match Results::stated_by(launch).map(|stated| compare(&stated, &results, Leeway::default())) {
        None | Some(Comparison::Same) => {}
        Some(Comparison::Legitimate(how, why)) => {
            report.notes.push(format!("{how}, which is legitimate: {why}"))
        }
        Some(Comparison::Unproven(how, _) | Comparison::Different(how)) => {
            report = Report::inconclusive(format!(
                "{how}. Only the source of this PTX could say whose fault that is"
            ));
        }
    }
    report.notes.push(gpu::ONLY_PTX.to_owned());
    if let Some(device) = workshop.tools.lab.judge.gpu().filter(|_| report.verdict == Verdict::Ok) {
        gpu::add_to(
            &mut report,
            "this PTX",
            gpu::hear(device, build, launch, &results, Some(&results), Leeway::default()),
        );
    }
    Ok(Report { output: results.printed.concat(), ..report })
}
