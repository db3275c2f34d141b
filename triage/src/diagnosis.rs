//! A fault of the source, in the source's own terms.

use warpsmith_kernel::Pos;
use warpsmith_kernel::launch::Launch;
use warpsmith_reference as reference;
use warpsmith_simulator::{Fault, Place, Role, SourceLine, Thread, Undefined, Use, Violation};

use crate::report::{Mark, Report, Verdict};
use crate::source::Source;

#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub kind: String,
    pub message: String,
    pub marks: Vec<Mark>,
    pub notes: Vec<String>,
}

impl Diagnosis {
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self {
            kind: kind.to_owned(),
            message: message.into(),
            marks: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Marks a place, if it lies in one of the user's files.
    pub fn mark(&mut self, source: &Source, at: &SourceLine, label: impl Into<String>) -> bool {
        let Some((file, _)) = source.file(&at.file) else { return false };
        self.marks.push(Mark { file, line: at.line, column: at.column, label: label.into() });
        true
    }

    pub fn of_simulator(violation: &Violation, source: &Source) -> Self {
        let Violation { fault, place, thread, related, callers } = violation;
        let mut diagnosis = Self::new(&violation.kind().to_string(), message(fault));
        let mut mark = |place: &Place, label: String| {
            lines(place, source).iter().any(|at| diagnosis.mark(source, at, &label))
        };
        // The read of garbage is the cause, and where it is put to use only a symptom.
        let cause = related.iter().find(|related| related.role == Role::Source);
        let has_cause = cause.is_some_and(|cause| mark(&cause.place, origin(fault).to_owned()));
        let label = match fault {
            Fault::UndefinedValue { used, .. } => format!("{} here, in {thread}", effect(*used)),
            Fault::DataRace { access } | Fault::NonCoherentWrite { access } => {
                format!("{thread} {} here", if access.is_write { "writes" } else { "reads" })
            }
            _ => format!("in {thread}"),
        };
        let mut stack = [place].into_iter().chain(callers);
        let is_marked = stack.any(|place| mark(place, label.clone()));
        for related in related.iter().filter(|related| related.role != Role::Source) {
            let who =
                related.thread.map_or_else(|| "another thread".to_owned(), |it| it.to_string());
            mark(
                &related.place,
                match related.role {
                    Role::Waiting => format!("{who} waits here"),
                    Role::Observed(Use::Load) => continue,
                    Role::Observed(used) => format!("{} here", effect(used)),
                    _ => format!("{who} writes here"),
                },
            );
        }
        // A recursion names the same call over and over.
        stack.take(4).for_each(|caller| _ = mark(caller, "called from here".to_owned()));
        if !is_marked && !has_cause {
            diagnosis.notes.push(format!("it happens in `{:.200}`, in {thread}", place.function));
        }
        diagnosis.marks.dedup();
        diagnosis
    }

    pub fn of_reference(
        violation: &reference::Violation,
        launch: &Launch,
        source: &Source,
    ) -> Self {
        let mut diagnosis = Self::new(violation.fault.kind(), violation.fault.to_string());
        let mut mark = |pos: Pos, label: String| {
            let (line, column) = pos.line_and_column(&source.text);
            diagnosis.mark(
                source,
                &SourceLine { file: source.name.clone(), line: line as u32, column: column as u32 },
                label,
            );
        };
        let thread = |reference::Thread { block, index }| {
            let coordinates =
                |number: u32, [x, y, _]: [u32; 3]| [number % x, number / x % y, number / x / y];
            Thread {
                block: coordinates(block, launch.grid),
                thread: coordinates(index, launch.block),
            }
        };
        mark(violation.pos, format!("in {}", thread(violation.thread)));
        match &violation.fault {
            reference::Fault::DataRace { other } => {
                mark(
                    other.pos,
                    format!(
                        "{} {} here",
                        thread(other.thread),
                        if other.is_write { "writes" } else { "reads" }
                    ),
                );
                diagnosis.message =
                    "two threads use one place, one of them writes, and no barrier lies between"
                        .to_owned();
            }
            reference::Fault::Unsequenced { other } => mark(*other, "the other operand".to_owned()),
            _ => {}
        }
        diagnosis
    }

    /// The line in the user's file itself.
    pub fn line(&self, source: &Source) -> Option<u32> {
        self.marks.iter().find(|mark| mark.file == source.name).map(|mark| mark.line)
    }

    /// In one line, with its place.
    pub fn summary(&self) -> String {
        let place = self.marks.first().map(|mark| format!(" at {}:{}", mark.file, mark.line));
        format!("{}{}", self.message, place.unwrap_or_default())
    }

    pub fn report(self, source: &Source) -> Report {
        let line = self.line(source);
        let Self { kind, message, marks, notes } = self;
        Report {
            kind: Some(kind),
            line,
            marks,
            notes,
            ..Report::new(Verdict::UndefinedBehaviour, message)
        }
    }
}

/// Where a place lies, innermost first. PTX is its own source.
fn lines(place: &Place, source: &Source) -> Vec<SourceLine> {
    if source.format == warpsmith_campaign::reduction::Format::Ptx {
        return vec![SourceLine { file: source.name.clone(), line: place.ptx_line, column: 0 }];
    }
    place.source.iter().chain(&place.inlined_at).cloned().collect()
}

fn message(fault: &Fault) -> String {
    let text = match fault {
        Fault::UndefinedValue { value: Undefined::Uninitialized, .. } => {
            "a value is used that was never written".to_owned()
        }
        Fault::UndefinedValue { value, .. } => format!("the program uses {value}"),
        Fault::OutOfBounds { access } if access.address < 1 << 12 && access.object.is_none() => {
            format!("{fault}: the pointer is null")
        }
        // Every variable that a pointer can reach has a name of its own.
        Fault::OutOfBounds { access }
            if access.object.as_ref().is_some_and(|(name, ..)| name.contains("__local_depot")) =>
        {
            "the access reaches no live variable: the function that had it may have returned"
                .to_owned()
        }
        Fault::BarrierDivergence { .. } => {
            "threads of one block wait at different barriers".to_owned()
        }
        _ => fault.to_string(),
    };
    // A shared variable's name starts with its function's, parameters and all.
    let parts: Vec<_> = text
        .split('`')
        .map(|part| part.rsplit_once(")::").map_or(part, |(_, name)| name))
        .collect();
    parts.join("`").replace("-byte generic ", "-byte ")
}

fn origin(fault: &Fault) -> &'static str {
    match fault {
        Fault::UndefinedValue { value: Undefined::Uninitialized, .. } => "it is read here",
        _ => "the value comes from here",
    }
}

fn effect(used: Use) -> String {
    match used {
        Use::Element { arg, index } => format!("it is stored into arg{arg}[{index}]"),
        Use::Byte(_) => "it is stored for the host to read".to_owned(),
        used => format!("it decides {used}"),
    }
}
