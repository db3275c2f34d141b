//! The way of LLVM IR: through each release's llc, with and without opt. It is taken to be defined.

use warpsmith_kernel::launch::Launch;
use warpsmith_toolchains::Kind;

use crate::check::Checker;
use crate::contender::{Contender, Engine};
use crate::diagnosis::Diagnosis;
use crate::ir::is_float_extreme;
use crate::outcome::Outcome;
use crate::report::{Report, Verdict};
use crate::source::words;
use crate::tools::Tools;
use crate::trial::{Footing, Trial};
use crate::workload::{Purpose, Workload};
use crate::workshop::Workshop;
use crate::{Error, guess};

/// What LLVM's verifier says, in one release or another.
const INVALID: &[&str] =
    &["cannot be verified", "module is broken", "Broken module", "Broken function"];

/// The flags and functions that let floats be computed in more than one way.
const RELAXING: &[&str] =
    &["fast", "contract", "afn", "arcp", "reassoc", "nsz", "fmuladd", "unsafe"];
const FAST_MATH: &str = "the IR lets floating-point operations be fused, reordered or approximated";

pub fn examine(workshop: &Workshop, launch: Option<&Launch>) -> Result<Report, Error> {
    let tools = workshop.tools;
    let contenders = match tools.request.specs[..] {
        [] => every_release(tools)?,
        _ => Contender::requested(tools)?,
    };
    verify(workshop)?;
    let built = workshop.build_all(&contenders)?;
    let try_launch = |launch: &Launch| launched(workshop, &contenders, launch);
    let mut runnable =
        contenders.iter().zip(built).filter_map(|(it, built)| Some((it.clone(), built.ok()?)));
    let with_kernel = runnable.find(|(_, build)| build.module.kernels().next().is_some());
    let started = match (launch, with_kernel) {
        (Some(launch), _) => Ok(try_launch(launch)?),
        (None, Some((contender, build))) => {
            let checker = Checker { contender, build, is_instrumented: false };
            guess::examine(workshop, &checker, try_launch)?
        }
        (None, None) => Err("the file has no kernel to run".to_owned()),
    };
    let mut report = started.unwrap_or_else(|why| {
        Trial::new(workshop, &contenders, Workload::nothing(), Footing::Open(why)).hold()
    });
    if report.verdict == Verdict::CompilerBug {
        report.notes.push("the IR is taken to be defined: nothing here looks for poison or undefined behaviour in it".to_owned());
    }
    Ok(report)
}

pub fn launched(
    workshop: &Workshop,
    contenders: &[Contender],
    launch: &Launch,
) -> Result<Report, Error> {
    let (tools, workload) = (workshop.tools, Workload::Launch(launch.clone()));
    let mut trial = Trial::new(workshop, contenders, workload.clone(), Footing::Assumed);
    trial.leeway.floats =
        words(workshop.text).any(|word| RELAXING.contains(&word)).then_some(FAST_MATH);
    trial.leeway.compares_zeros = words(workshop.text).any(is_float_extreme);
    let report = trial.hold();
    if report.verdict != Verdict::Inconclusive {
        return Ok(report);
    }
    // A fault that every compiler has, even without optimization, is the IR's own.
    let unoptimized = contenders.iter().filter_map(|it| it.unoptimized(tools));
    let builds = contenders
        .iter()
        .cloned()
        .chain(unoptimized)
        .map(|it| workshop.build(&it))
        .filter(Result::is_ok);
    let mut outcomes = builds.map(|built| workload.run(&built, Purpose::Comparing, tools.work()));
    Ok(match outcomes.next() {
        Some(Outcome::Misfit(why)) => {
            return Err(Error::Launch { file: tools.source.name.clone(), why });
        }
        Some(Outcome::Fault(first))
            if outcomes.all(|it| matches!(it, Outcome::Fault(it) if it.kind() == first.kind())) =>
        {
            let mut diagnosis = Diagnosis::of_simulator(&first, &tools.source);
            diagnosis.notes.push(
                "every compiler's code does this at every level, but all of them are LLVM"
                    .to_owned(),
            );
            trial.blame_the_source(diagnosis)
        }
        _ => report,
    })
}

fn every_release(tools: &Tools) -> Result<Vec<Contender>, Error> {
    let toolchains = tools.toolchains();
    let (llcs, opts) =
        rayon::join(|| toolchains.find_all(Kind::Llc), || toolchains.find_all(Kind::Opt));
    let mut contenders = Vec::new();
    for llc in &llcs {
        let plain = Contender::named(tools, &format!("{} -O2", llc.name()))?;
        let opt = opts.iter().find(|opt| opt.version.major == llc.version.major);
        let optimized = opt.zip(plain.outside()).map(|(opt, llc)| Contender {
            spec: format!("{} -O2 | {}", opt.name(), plain.spec),
            engine: Engine::Optimized(opt.clone(), llc.clone()),
        });
        contenders.extend(optimized.into_iter().chain([plain]));
    }
    for clang in toolchains.find_all(Kind::Clang) {
        if llcs.iter().all(|llc| llc.version.major != clang.version.major) {
            contenders.push(Contender::named(tools, &format!("{} -O2", clang.name()))?);
        }
    }
    if contenders.is_empty() {
        return Err(toolchains.why_missing(Kind::Llc, None).into());
    }
    // The newest has the most to say about a file that none accepts.
    contenders.reverse();
    Ok(contenders)
}

/// Some releases of clang compile IR without verifying it, and then crash or emit nonsense.
fn verify(workshop: &Workshop) -> Result<(), Error> {
    let tools = workshop.tools;
    let Some(opt) = tools.toolchains().find(Kind::Opt) else { return Ok(()) };
    let finished =
        opt.run_on(workshop.text, &["-passes=verify", "-disable-output"], tools.lab.limits)?;
    match INVALID.iter().any(|words| finished.stderr.contains(words)) {
        true => Err(tools.does_not_compile(&opt.name(), &finished.message())),
        false => Ok(()),
    }
}
