//! From a conviction to the files of a finding.
//!
//! What the reference vouches for, and what needs no run, is reduced as `warpsmith reduce` does it.
//! Any other wrong result is reduced as text, and each step must convict the compiler anew.

use std::path::Path;

use warpsmith_campaign::Target;
use warpsmith_campaign::reduction::{
    Folder, Format, Input, Refusal, Summary, reduce_file, reduce_guarded,
};
use warpsmith_judge::Compiler;
use warpsmith_kernel::launch::{Arg, Expected, Launch};
use warpsmith_simulator::Doubt;

use crate::compare::{Comparison, Leeway, compare, first_difference};
use crate::contender::{Contender, Engine};
use crate::outcome::Results;
use crate::tools::Tools;
use crate::trial::Conviction;
use crate::workload::{Purpose, Workload};
use crate::workshop::Workshop;
use crate::{cuda, llvm};

/// `inputs` are the user's files, which must not be overwritten.
pub fn reduce(
    tools: &Tools,
    conviction: &Conviction,
    out: &Path,
    inputs: &[&Path],
) -> Result<Summary, Refusal> {
    let workshop = Workshop::new(tools, &tools.source.compiled);
    let Conviction { contender, witness, workload, .. } = conviction;
    let refuse = |why: &str| Refusal::Inconclusive(vec![(contender.spec.clone(), why.to_owned())]);
    let compiler = configured(&workshop, contender)
        .ok_or_else(|| refuse("a bug that needs opt is reduced with `clang -O2` in its place"))?;
    let input = |launch| Input {
        name: if tools.source.format == Format::LlvmIr { "kernel.ll" } else { "kernel.cu" }
            .to_owned(),
        source: tools.source.compiled.clone(),
        launch,
        jobs: rayon::current_num_threads(),
    };
    let Some(witness) = witness else {
        let input = input(workload.launch().cloned());
        let mut folder = Folder::claim(out, &input, inputs)?;
        return reduce_file(
            &tools.lab,
            &[Target { compiler, is_named: true }],
            &input,
            &mut folder,
        );
    };

    let guard = Guard {
        tools,
        contenders: [contender.clone(), witness.clone()],
        needs_checks: conviction.is_checked,
    };
    let build = workshop.build(witness).map_err(|failure| refuse(&failure.to_string()))?;
    let mut launches = workload
        .launches(&build.module, tools.work())
        .into_iter()
        .filter_map(|it| guard.with_expect(&workshop, it));
    let (launch, steps) = launches
        .find(|(launch, _)| guard.convicts(&workshop, launch))
        .ok_or_else(|| refuse("no single launch shows it"))?;
    let input = input(Some(launch.clone()));
    let mut folder = Folder::claim(out, &input, inputs)?;
    reduce_guarded(
        &tools.lab,
        &*compiler,
        &input,
        steps,
        &|text| guard.convicts(&Workshop::new(tools, text), &launch),
        &mut folder,
    )
}

/// The compiler with the headers and flags that the file needs.
fn configured(workshop: &Workshop, contender: &Contender) -> Option<Box<dyn Compiler>> {
    Some(match contender.engine.clone() {
        Engine::Builtin(builtin) => Box::new(builtin),
        Engine::Outside(mut outside) => {
            outside.options = workshop.compile(&outside, workshop.text).1;
            Box::new(outside)
        }
        Engine::Optimized(..) => return None,
    })
}

struct Guard<'a> {
    tools: &'a Tools,
    /// The guilty one, and one that is right.
    contenders: [Contender; 2],
    /// Whether the original passed every check, so that each step must too.
    needs_checks: bool,
}

impl Guard<'_> {
    /// The launch with the right value of the first element that goes wrong, so that all else may
    /// be cut, and the steps that a right run takes.
    fn with_expect(&self, workshop: &Workshop, mut launch: Launch) -> Option<(Launch, u64)> {
        let workload = Workload::Launch(launch.clone());
        let [wrong, right] = self
            .contenders
            .each_ref()
            .map(|it| workload.run(&workshop.build(it), Purpose::Comparing, self.tools.work()));
        let right = right.results()?;
        let only = match wrong.results() {
            Some(wrong) => Some(first_difference(right, wrong)?),
            None => None,
        };
        let buffers = launch
            .args
            .iter_mut()
            .filter_map(|arg| if let Arg::Buffer(buffer) = arg { Some(buffer) } else { None });
        for (number, (buffer, output)) in buffers.zip(&right.outputs).enumerate() {
            let size = buffer.element.size();
            let expected = |(index, bits)| {
                let is_open = matches!(
                    output.doubt(index * size..(index + 1) * size),
                    Some(Doubt::Undefined | Doubt::Inexact)
                );
                if is_open || only.is_some_and(|only| only != (number, index)) {
                    Expected::Any
                } else {
                    Expected::Bits(bits)
                }
            };
            let expect: Vec<_> =
                buffer.element.values(&output.bytes).enumerate().map(expected).collect();
            buffer.expect =
                if expect.iter().all(|&it| it == Expected::Any) { Vec::new() } else { expect };
        }
        Some((launch, right.longest_thread))
    }

    fn convicts(&self, workshop: &Workshop, launch: &Launch) -> bool {
        let [guilty, witness] = &self.contenders;
        // Garbage that reaches any buffer must show, so the witness runs with no `null` to excuse it.
        let mut bare = launch.clone();
        bare.args.iter_mut().for_each(|arg| {
            if let Arg::Buffer(buffer) = arg {
                buffer.expect.clear()
            }
        });
        let meets_expect = |contender: &Contender| {
            let outcome = Workload::Launch(bare.clone()).run(
                &workshop.build(contender),
                Purpose::Simulating,
                self.tools.work(),
            );
            let pair = Results::stated_by(launch).zip(outcome.results());
            pair.is_some_and(|(stated, results)| {
                compare(&stated, results, Leeway::default()) == Comparison::Same
            })
        };
        if !meets_expect(witness) {
            return false;
        }
        let report = match self.tools.source.format {
            // Nothing checks IR, but garbage shows best where nothing has optimized it away.
            Format::LlvmIr
                if !witness.unoptimized(self.tools).is_some_and(|it| meets_expect(&it)) =>
            {
                return false;
            }
            Format::LlvmIr => llvm::launched(workshop, &self.contenders, launch),
            _ => cuda::launched(workshop, &self.contenders, launch),
        };
        let conviction = report.ok().and_then(|report| report.conviction);
        conviction.is_some_and(|it| {
            it.contender.spec == guilty.spec && (it.is_checked || !self.needs_checks)
        })
    }
}
