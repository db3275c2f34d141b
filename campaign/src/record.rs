//! Writes a failure down: the finding's record, and the files that show it.

use warpsmith_corpus::{
    self as corpus, Event, Files, Finding, Identity, State, Symptom, Traits, WrongValue, names,
};
use warpsmith_judge::blame::shows_when_run;
use warpsmith_judge::{Compiler, Evidence, Failure, Judge, Kind, Subject};
use warpsmith_kernel::Case;
use warpsmith_kernel::launch::{Difference, Launch};
use warpsmith_reference::Outcome;
use warpsmith_simulator::{self as simulator, Fault, Module, Provenance, Use};
use warpsmith_toolchains::shell_line;

use crate::features;
use crate::lab::{build_of, hardware_of};

const MAX_WRONG_VALUES: usize = 8;

/// A failure, and the subject that was parsed from exactly the text that failed.
#[derive(Clone)]
pub struct Exhibit {
    pub subject: Subject,
    pub failure: Failure,
}

impl Exhibit {
    /// The record of a finding that is not yet reduced, blamed or counted, and has no id.
    pub fn finding(&self, judge: &Judge, compiler: &dyn Compiler) -> Finding {
        let description = compiler.description();
        let provenance = provenance(&self.failure, &self.subject.case.launch);
        let family = family(compiler, &self.failure);
        Finding {
            format: corpus::FORMAT,
            id: String::new(),
            kind: kind(&self.failure),
            state: State::Open,
            is_reduced: false,
            planted: description.planted.clone(),
            compiler: build_of(compiler),
            gpu: judge.gpu().zip(self.failure.ptxas_level).map(|(gpu, it)| hardware_of(gpu, it)),
            symptom: self.symptom(provenance),
            blame: None,
            commands: self.commands(judge, compiler, false),
            portable_commands: self.commands(judge, compiler, true),
            trials: Vec::new(),
            origin: None,
            identity: Identity { family, site: symptom_name(&self.failure), ..Identity::default() },
            hits: Vec::new(),
            history: vec![Event { time: corpus::now(), state: State::Open }],
            warpsmith: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }

    /// The files that the finding's commands need, and what they produce.
    pub fn files(&self, compiler: &dyn Compiler, original: &Self) -> Files {
        let ours = [
            (names::KERNEL, self.failure.source.to_string()),
            (names::LAUNCH, self.subject.case.launch.to_yaml()),
            (names::ORIGINAL, original.failure.source.to_string()),
            (names::ORIGINAL_LAUNCH, original.subject.case.launch.to_yaml()),
        ];
        let ptx = self.failure.ptx.iter().map(|ptx| (names::PTX, ptx.to_string()));
        let support = compiler
            .support_files()
            .iter()
            .map(|file| (file.name, (file.text)(&self.failure.source)));
        ours.into_iter()
            .chain(ptx)
            .chain(support)
            .map(|(name, text)| (name.to_owned(), text))
            .collect()
    }

    fn commands(&self, judge: &Judge, compiler: &dyn Compiler, is_portable: bool) -> Vec<String> {
        let mut commands = vec![compiler.command(is_portable)];
        let Failure { evidence, ptx: Some(ptx), ptxas_level, .. } = &self.failure else {
            return commands;
        };
        let sim = shell_line(&["warpsmith", "sim", names::PTX, "--launch", names::LAUNCH]);
        match (evidence, judge.gpu().zip(*ptxas_level)) {
            (_, Some((gpu, level))) => {
                commands.extend(gpu.command(ptx, level, is_portable));
                commands.extend(shows_when_run(&self.failure).then(|| sim + " --gpu"));
            }
            (Evidence::InvalidPtx(_), _) => {
                commands.extend(judge.ptxas().map(|ptxas| ptxas.command(ptx, is_portable)));
            }
            _ => commands.push(sim),
        }
        commands
    }

    fn symptom(&self, provenance: Option<Provenance>) -> Symptom {
        let mut symptom =
            Symptom { summary: self.failure.evidence.to_string(), ..Symptom::default() };
        symptom.may_rely_on_punning = features::may_pun(&self.subject.case.program);
        match &self.failure.evidence {
            Evidence::WrongValues(differences) => {
                symptom.wrong_count = differences.len();
                symptom.wrong_values = self.wrong_values(differences);
                let WrongValue { element, thread, expected, actual, .. } = &symptom.wrong_values[0];
                let is_alone = self.subject.case.launch.blocks()
                    * self.subject.case.launch.threads_per_block()
                    == 1;
                let whose = thread
                    .filter(|_| !is_alone)
                    .map(|thread| format!(" of thread {thread}"))
                    .unwrap_or_default();
                symptom.summary =
                    format!("`{element}`{whose} is {actual} and should be {expected}");
            }
            Evidence::Violation(violation) => {
                (symptom.log, symptom.ptx_line) =
                    (violation.to_string(), Some(violation.place.ptx_line));
                symptom.ptx_slice =
                    violation.related.iter().map(|related| related.place.ptx_line).collect();
            }
            Evidence::Endless { place, .. } => symptom.ptx_line = Some(place.ptx_line),
            Evidence::InvalidPtx(log) | Evidence::Rejected(log) => symptom.log.clone_from(log),
            Evidence::Crash(crash) => symptom.log.clone_from(&crash.log),
            Evidence::Timeout | Evidence::GpuFault(_) | Evidence::GpuEndless => {}
        }
        if let Some(Provenance { store, lines, .. }) = provenance {
            (symptom.ptx_line, symptom.ptx_slice) = (Some(store.ptx_line), lines);
        }
        symptom
    }

    /// Names each value by its parameter, and by the thread and the line that should have stored it.
    fn wrong_values(&self, differences: &[Difference]) -> Vec<WrongValue> {
        let case = &self.subject.case;
        // For a program outside the subset, only the arguments' numbers are known.
        let known = match warpsmith_reference::run(&case.program, &case.launch) {
            Ok(Outcome::Finished(results)) => {
                case.program.kernel(case.launch.kernel.as_deref()).zip(Some(results))
            }
            _ => None,
        };
        let describe = |&Difference { arg, index, element, expected, actual }: &Difference| {
            let store =
                known.as_ref().and_then(|(_, it)| it.last_write(arg, index * element.size()));
            let name = known
                .as_ref()
                .map(|&(kernel, _)| case.program[kernel].parameters()[arg].name.to_string());
            let threads = case.launch.threads_per_block();
            WrongValue {
                element: format!("{}[{index}]", name.unwrap_or_else(|| format!("arg{arg}"))),
                thread: store.map(|store| {
                    u64::from(store.thread.block) * threads + u64::from(store.thread.index)
                }),
                line: store.map(|store| store.pos.line_and_column(&self.failure.source).0),
                expected: expected.format(element),
                actual: element.format(actual),
            }
        };
        differences.iter().take(MAX_WRONG_VALUES).map(describe).collect()
    }
}

/// What a hit shows before any more compiling.
pub fn traits(failure: &Failure, case: &Case) -> Traits {
    let slice = provenance(failure, &case.launch).into_iter();
    Traits {
        symptoms: [symptom_name(failure)].into(),
        words: features::all_words(&case.program),
        opcodes: slice.flat_map(|provenance| provenance.opcodes).collect(),
        ..Traits::default()
    }
}

/// A bug in ptxas is the same bug whichever compiler's PTX shows it.
pub fn family(compiler: &dyn Compiler, failure: &Failure) -> String {
    match failure.ptxas_level {
        Some(_) => "ptxas".to_owned(),
        None => compiler.description().family.to_string(),
    }
}

fn symptom_name(failure: &Failure) -> String {
    failure.signature().unwrap_or_else(|| match &failure.evidence {
        Evidence::Violation(violation) => match &violation.fault {
            Fault::OutOfBounds { access } | Fault::Misaligned { access, .. } => {
                format!("{} in {} memory", violation.kind(), access.space)
            }
            _ => violation.kind().to_string(),
        },
        _ => kind(failure).to_string(),
    })
}

/// How the first wrong value came about.
fn provenance(failure: &Failure, launch: &Launch) -> Option<Provenance> {
    let (arg, index) = match &failure.evidence {
        Evidence::WrongValues(differences) => (differences[0].arg, differences[0].index),
        Evidence::Violation(violation) => match violation.fault {
            Fault::UndefinedValue { used: Use::Element { arg, index }, .. } => (arg, index),
            _ => return None,
        },
        _ => return None,
    };
    let module = Module::parse(failure.ptx.as_ref()?).ok()?;
    let launch = Launch { kernel: failure.kernel.clone(), ..launch.clone() };
    simulator::explain(&module, &launch, &simulator::Options::default(), arg, index).ok()?
}

pub fn kind(failure: &Failure) -> corpus::Kind {
    match failure.kind() {
        Kind::WrongResult => corpus::Kind::WrongResult,
        Kind::BadAccess => corpus::Kind::BadAccess,
        Kind::Hang => corpus::Kind::Hang,
        Kind::InvalidPtx => corpus::Kind::InvalidPtx,
        Kind::Crash => corpus::Kind::Crash,
        Kind::CompileTimeout => corpus::Kind::CompileTimeout,
        Kind::RejectsValid => corpus::Kind::RejectsValid,
    }
}
