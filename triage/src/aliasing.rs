//! Finds the faults that do no harm until an optimizer relies on their absence: a broken
//! `__restrict__`, an object that is used through another type than its own, and the read of a
//! local that was never written, even if its value is then dropped.
//!
//! Every access in the user's code is logged, and the log is read in order. A pointer is followed
//! through locals and into calls, but not through memory, and only a parameter's `__restrict__` is known.

use rustc_hash::FxHashMap;
use warpsmith_simulator::{LoggedAccess, Space, Thread};

use crate::contender::Contender;
use crate::diagnosis::Diagnosis;
use crate::ir::{Base, Facts, Site, Touch};
use crate::source::Source;
use crate::workload::{Purpose, Workload};
use crate::workshop::Workshop;

/// Bounds the memory for one launch's history.
const MAX_BYTES: usize = 1 << 22;

#[derive(Default)]
pub struct Conflicts {
    pub restrict: Option<Diagnosis>,
    pub types: Option<Diagnosis>,
    pub garbage: Option<Diagnosis>,
    /// Whether every launch was read to its end.
    pub is_complete: bool,
}

/// A byte. Local and shared addresses mean another one to each thread or block.
type Byte = (u64, Thread);

/// One call of a function by one thread. A kernel's promise holds for all threads, and is 0.
type Activation = u32;

#[derive(Clone, Copy)]
struct Event<'a> {
    touch: &'a Touch,
    thread: Thread,
    /// In the terms of the call whose promise is looked at.
    base: Option<&'a Base>,
}

/// What a parameter is based on in a call further out.
#[derive(Clone, Copy)]
struct Descent<'a> {
    parameter: usize,
    activation: Activation,
    base: &'a Base,
}

/// One thread's calls.
#[derive(Default)]
struct Stack<'a> {
    calls: Vec<(Activation, Vec<Descent<'a>>)>,
    /// The arguments of the next call, each with its callee.
    passed: Vec<(&'a str, Descent<'a>)>,
}

struct History<'a> {
    facts: &'a Facts,
    source: &'a Source,
    /// The last store to each byte, and the last load since.
    typed: FxHashMap<Byte, [Option<Event<'a>>; 2]>,
    /// One access for each base and direction.
    based: FxHashMap<(Activation, Byte), Vec<Event<'a>>>,
    stacks: FxHashMap<Thread, Stack<'a>>,
    activations: Activation,
}

pub fn search(workshop: &Workshop, clang: &Contender, workload: &Workload) -> Conflicts {
    let Ok(build) = workshop.instrumented(clang, true) else { return Conflicts::default() };
    let mut conflicts = Conflicts { is_complete: true, ..Conflicts::default() };
    let outcome =
        workload.run_logging(&build, Purpose::Comparing, workshop.tools.work(), &mut |accesses| {
            let (typed, based, stacks, activations) = Default::default();
            let mut history = History {
                facts: &build.facts,
                source: &workshop.tools.source,
                typed,
                based,
                stacks,
                activations,
            };
            for access in accesses {
                if conflicts.restrict.is_some()
                    || history.typed.len().max(history.based.len()) > MAX_BYTES
                {
                    return conflicts.is_complete = false;
                }
                history.add(access, &mut conflicts);
            }
        });
    conflicts.is_complete &= outcome.results().is_some();
    conflicts
}

impl<'a> Stack<'a> {
    /// What a pointer of the innermost call is based on, there and in each call that passed it down.
    fn bases(&self, base: Option<&'a Base>) -> Vec<(Activation, &'a Base)> {
        let Some(((activation, descents), base)) = self.calls.last().zip(base) else {
            return Vec::new();
        };
        let index = base.parameter.as_ref().map(|&(index, _)| index);
        let outer = descents
            .iter()
            .filter(|it| Some(it.parameter) == index)
            .map(|it| (it.activation, it.base));
        [(*activation, base)].into_iter().chain(outer).collect()
    }
}

impl<'a> History<'a> {
    fn add(&mut self, access: &LoggedAccess, conflicts: &mut Conflicts) {
        let &LoggedAccess { address, space, bytes, is_unwritten, site, thread } = access;
        let owner = match space {
            Space::Local => thread,
            Space::Shared => Thread { thread: [0; 3], ..thread },
            _ => Thread::default(),
        };
        let bytes = (0..u64::from(bytes).min(MAX_BYTES as u64))
            .map(|offset| (address.wrapping_add(offset), owner));
        let stack = self.stacks.entry(thread).or_default();
        match self.facts.sites.get(site as usize) {
            Some(&Site::Pass { ref callee, index: parameter, ref base }) => {
                let descents = stack
                    .bases(Some(base))
                    .into_iter()
                    .map(|(activation, base)| Descent { parameter, activation, base });
                stack.passed.retain(|&(other, it)| other == callee && it.parameter < parameter);
                stack.passed.extend(descents.map(|descent| (&**callee, descent)));
            }
            Some(Site::Enter { function, is_kernel }) => {
                self.activations += 1;
                let descents = stack
                    .passed
                    .drain(..)
                    .filter(|(callee, _)| callee == function)
                    .map(|(_, it)| it);
                stack
                    .calls
                    .push((if *is_kernel { 0 } else { self.activations }, descents.collect()));
            }
            Some(Site::Leave) => drop(stack.calls.pop()),
            Some(Site::Touch(touch)) => {
                let (bases, event) =
                    (stack.bases(touch.base.as_ref()), Event { touch, thread, base: None });
                let is_number = touch.tag.is_some_and(|tag| !self.facts.metadata.is_raw(tag));
                if is_unwritten && !touch.is_write && is_number && conflicts.garbage.is_none() {
                    conflicts.garbage = Some(self.garbage_diagnosis(event));
                }
                for byte in bytes {
                    if let Some(earlier) =
                        self.clash_of_types(byte, event).filter(|_| conflicts.types.is_none())
                    {
                        conflicts.types = Some(self.type_diagnosis(earlier, event));
                    }
                    for &(activation, base) in &bases {
                        let event = Event { base: Some(base), ..event };
                        if let Some(earlier) = self.clash_of_bases((activation, byte), event) {
                            return conflicts.restrict =
                                Some(self.restrict_diagnosis(earlier, event));
                        }
                    }
                }
            }
            Some(Site::Untyped) | None => bytes.for_each(|byte| _ = self.typed.remove(&byte)),
        }
    }

    /// Only one thread's own accesses can be reordered, and a barrier is not moved over.
    fn clash_of_types(&mut self, byte: Byte, event: Event<'a>) -> Option<Event<'a>> {
        let [store, load] = self.typed.entry(byte).or_default();
        let earlier = [*store, load.filter(|_| event.touch.is_write)];
        match event.touch.is_write {
            true => (*store, *load) = (Some(event), None),
            false => *load = Some(event),
        }
        earlier.into_iter().flatten().find(|earlier| {
            let tags = earlier.touch.tag.zip(event.touch.tag);
            earlier.thread == event.thread
                && tags.is_some_and(|(a, b)| a != b && !self.facts.metadata.may_alias(a, b))
        })
    }

    fn clash_of_bases(&mut self, key: (Activation, Byte), event: Event<'a>) -> Option<Event<'a>> {
        let known = self.based.entry(key).or_default();
        let is_restricted = |it: &Event| it.base.is_some_and(|base| base.is_restricted);
        let clash = known.iter().copied().find(|earlier| {
            earlier.base != event.base
                && (is_restricted(earlier) || is_restricted(&event))
                && (earlier.touch.is_write || event.touch.is_write)
        });
        if !known
            .iter()
            .any(|it| (it.base, it.touch.is_write) == (event.base, event.touch.is_write))
        {
            known.push(event);
        }
        clash
    }

    fn garbage_diagnosis(&self, Event { touch, thread, .. }: Event) -> Diagnosis {
        let mut diagnosis =
            Diagnosis::new("uninitialized", "a variable is read before it is written");
        diagnosis.mark(self.source, &touch.place, format!("in {thread}"));
        diagnosis.notes.push(
            "the value is dropped later, but an optimizer may assume that no thread gets here"
                .to_owned(),
        );
        diagnosis
    }

    fn type_diagnosis(&self, earlier: Event, later: Event) -> Diagnosis {
        let tags = [earlier, later].map(|event| event.touch.tag.expect("types have clashed"));
        let [first, second] =
            tags.map(|tag| self.facts.metadata.type_name(tag, tags[0].has_scalar_of(tags[1])));
        let message = format!(
            "one object is used both as {first} and as {second}, which an optimizer takes to be apart"
        );
        let mut diagnosis =
            self.diagnosis("strict-aliasing", message, [(later, second), (earlier, first)], "as");
        diagnosis
            .notes
            .push("copy the bytes with `memcpy` instead of casting the pointer".to_owned());
        diagnosis
    }

    fn restrict_diagnosis(&self, earlier: Event, later: Event) -> Diagnosis {
        let name = |event: Event| match event.base {
            Some(Base { parameter: Some((_, name)), .. }) => format!("`{name}`"),
            _ => "a global variable".to_owned(),
        };
        let (first, second) = (name(earlier), name(later));
        let message = format!(
            "{first} and {second} reach the same bytes and one writes them, which `__restrict__` rules out"
        );
        self.diagnosis("restrict-alias", message, [(later, second), (earlier, first)], "through")
    }

    fn diagnosis(
        &self,
        kind: &str,
        message: String,
        sides: [(Event, String); 2],
        preposition: &str,
    ) -> Diagnosis {
        let mut diagnosis = Diagnosis::new(kind, message);
        for (Event { touch, thread, .. }, how) in sides {
            let verb = if touch.is_write { "writes" } else { "reads" };
            diagnosis.mark(
                self.source,
                &touch.place,
                format!("{thread} {verb} {preposition} {how}"),
            );
        }
        diagnosis
    }
}
