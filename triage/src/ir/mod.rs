//! Turns the IR from clang's front end into a program that checks itself in the simulator.
//!
//! clang adds its sanitizers' checks. What they miss is added here, by rewriting the text:
//!
//! - A local that a pointer can reach becomes an allocation of its own, with a lifetime. Otherwise
//!   an overrun would stay inside the function's one block of local memory.
//! - Libraries lose their checks and their line numbers. They are taken to be right, and a fault in
//!   them is shown at the user's call.
//! - The arguments of `abs`, `__builtin_assume` and the like are checked.
//! - A kernel with no `return` says so, and all its threads must then reach each barrier.
//! - On request, each access is logged with its type and with what its pointer is based on.

mod accesses;
mod locals;
mod metadata;
mod preconditions;
mod syntax;

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashSet;
use warpsmith_simulator::{NO_EARLY_RETURN_PRAGMA, UNOBSERVED_PRAGMA};

use crate::source::{Source, code, words};
pub use accesses::{Base, Site, Touch};
use locals::Locals;
pub use metadata::{Metadata, Tag};
pub use syntax::split;
use syntax::{Access, Function, Instruction, attachment, number, value, without_attachment};

pub const FIRST_WITH_OPAQUE_POINTERS: u32 = 15;

const RECOVERABLE_CHECKS: &str = "alignment,array-bounds,bool,float-cast-overflow,\
    integer-divide-by-zero,shift-base,shift-exponent,signed-integer-overflow";

/// The starts of the names of the library functions that have no one right result. A compiler may
/// compute them itself, or rewrite them.
const INEXACT_FUNCTIONS: &[&str] = &[
    "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "pow", "cbrt", "rcbrt", "hypot",
    "erf", "lgamma", "tgamma", "fast_", "rsqrt", "norm",
];

/// A library's function of up to so many lines is inlined, so that it has the user's line.
const MAX_INLINED_LINES: usize = 80;

/// What the IR tells of the user's code.
#[derive(Default)]
pub struct Facts {
    /// The lines and columns at which a local that is no aggregate is read.
    pub scalar_reads: FxHashSet<(u32, u32)>,
    pub calls_inexact_functions: bool,
    pub takes_float_extremes: bool,
    pub copies_padding: bool,
    /// The parameters of kernels that are `__restrict__`.
    pub restricted_in_kernels: usize,
    /// By the numbers that are logged.
    pub sites: Vec<Site>,
    pub metadata: Metadata,
}

struct Rewriter<'a> {
    out: String,
    facts: Facts,
    declarations: BTreeSet<String>,
    has_typed_pointers: bool,
    logs_accesses: bool,
    temporaries: u32,
    /// Those that metadata names. Newer releases say so in the header.
    kernels: FxHashSet<&'a str>,
    has_hidden_exits: bool,
}

/// With `-O1` clang says what it would let the optimizer assume: types and lifetimes. Plain
/// `-fsanitize` is ignored for device code.
pub fn front_end_flags() -> Vec<String> {
    let flags = format!(
        "-emit-llvm -O1 -Xclang -disable-llvm-passes -gline-tables-only -fdebug-compilation-dir=. \
         -fno-discard-value-names -Xclang -fsanitize={RECOVERABLE_CHECKS},return,unreachable \
         -Xclang -fsanitize-recover={RECOVERABLE_CHECKS}"
    );
    flags.split_whitespace().map(str::to_owned).collect()
}

pub fn instrument(ir: &str, source: &Source, release: u32, logs_accesses: bool) -> (String, Facts) {
    let facts = Facts { metadata: Metadata::of(ir), ..Facts::default() };
    let has_typed_pointers = release < FIRST_WITH_OPAQUE_POINTERS;
    let (out, declarations, temporaries) = Default::default();
    let annotated =
        ir.lines().filter_map(|line| line.split_once(", !\"kernel\"")?.0.rsplit_once('@'));
    let (kernels, has_hidden_exits) =
        (annotated.map(|(_, name)| name).collect(), has_hidden_exits(source));
    let mut rewriter = Rewriter {
        out,
        facts,
        declarations,
        has_typed_pointers,
        logs_accesses,
        temporaries,
        kernels,
        has_hidden_exits,
    };
    let groups_with = |attribute: &str| -> Vec<u32> {
        let groups = ir.lines().filter_map(|line| line.strip_prefix("attributes #"));
        groups.filter(|group| group.contains(attribute)).filter_map(number).collect()
    };
    let (inlined, kept_apart) = (groups_with(" alwaysinline "), groups_with(" noinline "));
    let is_inlined = |function: &Function, group: u32| {
        inlined.contains(&group)
            || function.lines.len() <= MAX_INLINED_LINES && !kept_apart.contains(&group)
    };

    let mut lines = ir.lines();
    while let Some(line) = lines.next() {
        if line.starts_with("define ") {
            let function = Function {
                header: line,
                lines: lines.by_ref().take_while(|&line| line != "}").collect(),
            };
            match rewriter.facts.metadata.file(line).is_none_or(|file| source.is_library(file)) {
                true => rewriter.library_function(&function, is_inlined),
                false => rewriter.users_function(&function, source),
            }
            rewriter.emit("}");
        } else if line.starts_with("attributes #") {
            // The user's functions stay apart, so that a local ends with its call.
            rewriter.emit(&line.replace(" alwaysinline ", " nounwind "));
        } else {
            rewriter.emit(line);
        }
    }
    let Rewriter { mut out, facts, declarations, .. } = rewriter;
    out.extend(declarations);
    (out, facts)
}

impl Rewriter<'_> {
    fn users_function(&mut self, function: &Function, source: &Source) {
        let locals = Locals::of(function);
        self.emit(function.header);
        if self.is_kernel(function) {
            self.facts.restricted_in_kernels +=
                function.parameters().iter().filter(|it| accesses::is_restricted(it)).count();
        }
        for (index, (line, instruction)) in
            function.lines.iter().zip(function.instructions()).enumerate()
        {
            // The first line is the entry's label.
            if index == 1 && self.is_kernel(function) && !self.may_return_early(function, source) {
                self.pragma(NO_EARLY_RETURN_PRAGMA);
            }
            self.note(line, &instruction, &locals);
            self.check_precondition(line, &instruction, source);
            self.log(function, index, &instruction, &locals);
            match (instruction.result, locals.lifetime(&instruction)) {
                (Some(name), _) if locals.needs_allocation(name) => {
                    self.allocate(name, &instruction)
                }
                (_, Some((name, starts))) if locals.needs_allocation(name) => {
                    let hook = if starts { "__warpsmith_begin" } else { "__warpsmith_end" };
                    self.call("void", hook, &[&address_of(name)]);
                }
                (_, Some(_)) => {}
                _ if is_conditional(&instruction) && line.contains("!nosanitize") => {
                    self.unobserved(line)
                }
                _ => {
                    let line = self.as_computed(line, &instruction, &locals);
                    self.emit(&line);
                }
            }
        }
    }

    /// Libraries branch on garbage, as CUB does in the unused part of a tile.
    fn library_function(
        &mut self,
        function: &Function,
        is_inlined: impl Fn(&Function, u32) -> bool,
    ) {
        let mut header = without_attachment(function.header, "!dbg");
        if let Some(at) = header
            .rfind(" #")
            .filter(|&at| number(&header[at + 2..]).is_some_and(|it| is_inlined(function, it)))
        {
            header.insert_str(at, " alwaysinline");
        }
        self.emit(&header);
        for (line, instruction) in function.lines.iter().zip(function.instructions()) {
            let line = without_attachment(&without_attachment(line, "!dbg"), "!llvm.loop");
            self.note_calls(&instruction);
            match instruction.operands()[..] {
                // A check goes to its first label when it passes.
                [_, passed, failed, ..]
                    if is_conditional(&instruction)
                        && failed.contains("%handler.")
                        && attachment(&line, "!nosanitize").is_some() =>
                {
                    self.emit(&format!("  br i1 true, {passed}, {failed}"));
                }
                _ if is_conditional(&instruction) => self.unobserved(&line),
                _ => self.emit(&line),
            }
        }
    }

    fn note(&mut self, line: &str, instruction: &Instruction, locals: &Locals) {
        self.note_calls(instruction);
        let facts = &mut self.facts;
        if instruction
            .access()
            .is_some_and(|it| it.stored.is_none() && locals.is_scalar(value(it.pointer)))
        {
            facts.scalar_reads.extend(facts.metadata.place(line).map(|at| (at.line, at.column)));
        } else if let Some(&[_, _, bytes, ..]) = instruction.call_of("llvm.memcpy").as_deref() {
            facts.copies_padding |=
                facts.metadata.copies_padding(line, number(value(bytes)).unwrap_or(0));
        }
    }

    fn note_calls(&mut self, instruction: &Instruction) {
        let callee = instruction.callee().unwrap_or_default();
        let name = ["__nv_", "llvm."].iter().find_map(|start| callee.strip_prefix(start));
        self.facts.takes_float_extremes |=
            name.is_some_and(|name| name.split('.').any(is_float_extreme));
        self.facts.calls_inexact_functions |= name.is_some_and(|name| {
            !name.starts_with("expect")
                && !name.starts_with("experimental")
                && INEXACT_FUNCTIONS.iter().any(|it| name.starts_with(it))
        });
    }

    fn allocate(&mut self, name: &str, alloca: &Instruction) {
        let operands = alloca.operands();
        let (ty, align) = (operands[0], value(operands[1]));
        let shown = words(name).next().filter(|word| word.is_ascii()).unwrap_or("variable");
        let (address, bytes, pointer) = (address_of(name), self.size_of(ty), self.pointer_to(ty));
        write!(self.out, "  {address} =").expect("a string takes any text");
        self.call("i64", &format!("__warpsmith_local_{shown}"), &[&bytes, align]);
        self.emit(&format!("  {name} = inttoptr i64 {address} to {pointer}"));
        self.log_untyped(&address, &bytes);
    }

    /// The simulator lets a plain copy of garbage pass as a struct's padding. A number that is
    /// stored on its own is no padding, so it goes through an addition first.
    fn as_computed(&mut self, line: &str, instruction: &Instruction, locals: &Locals) -> String {
        let store = instruction.access().filter(|it| {
            !locals.is_direct(value(it.pointer)) && attachment(line, "!tbaa").is_some()
        });
        let Some(Access { ty, stored: Some(stored), .. }) = store else { return line.to_owned() };
        let (bits, register) = match ty {
            "i16" => (16, 'h'),
            "i32" | "float" => (32, 'r'),
            "i64" | "double" => (64, 'l'),
            _ => return line.to_owned(),
        };
        let [raw, sum, result] = [(); 3].map(|()| self.temporary());
        self.emit(&format!("  {raw} = bitcast {ty} {stored} to i{bits}"));
        self.emit(&format!(r#"  {sum} = call i{bits} asm "add.u{bits} $0, $1, 0;", "={register},{register}"(i{bits} {raw})"#));
        self.emit(&format!("  {result} = bitcast i{bits} {sum} to {ty}"));
        line.replacen(&format!("{ty} {stored}"), &format!("{ty} {result}"), 1)
    }

    fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("%\"temporary {}\"", self.temporaries)
    }

    fn unobserved(&mut self, branch: &str) {
        self.pragma(UNOBSERVED_PRAGMA);
        self.emit(branch);
    }

    fn pragma(&mut self, name: &str) {
        self.emit(&format!(r#"  call void asm sideeffect ".pragma \22{name}\22;", ""()"#));
    }

    /// Calls a function of the simulator's, all of whose arguments have 64 bits.
    fn call(&mut self, result: &str, hook: &str, arguments: &[&str]) {
        let parameters = vec!["i64"; arguments.len()].join(", ");
        self.declarations.insert(format!("declare {result} @{hook}({parameters})\n"));
        self.emit(&format!("  call {result} @{hook}(i64 {})", arguments.join(", i64 ")));
    }

    /// CUDA forbids a barrier that only some threads reach, but kernels everywhere return before
    /// one, and the hardware allows it. The IR does not tell the two apart, so the source has to.
    fn may_return_early(&self, function: &Function, source: &Source) -> bool {
        let places: Vec<_> =
            function.lines.iter().filter_map(|line| self.facts.metadata.place(line)).collect();
        let lines = || places.iter().map(|place| place.line as usize);
        let file = places.first().and_then(|place| source.file(&place.file));
        let (Some((_, text)), Some(first), Some(last)) = (file, lines().min(), lines().max())
        else {
            return true;
        };
        self.has_hidden_exits || text.lines().take(last).skip(first.saturating_sub(1)).any(has_exit)
    }

    fn is_kernel(&self, function: &Function) -> bool {
        function.header.contains(" ptx_kernel ") || self.kernels.contains(function.name())
    }

    fn pointer_to(&self, ty: &str) -> String {
        if self.has_typed_pointers { format!("{ty}*") } else { "ptr".to_owned() }
    }

    fn size_of(&self, ty: &str) -> String {
        let pointer = self.pointer_to(ty);
        format!("ptrtoint ({pointer} getelementptr ({ty}, {pointer} null, i32 1) to i64)")
    }

    fn emit(&mut self, line: &str) {
        self.out.extend([line, "\n"]);
    }
}

/// Whether `name` starts as those of the functions and intrinsics behind `fmin` and `fmax` do.
pub fn is_float_extreme(name: &str) -> bool {
    ["fmin", "fmax", "minnum", "maxnum"].iter().any(|start| name.starts_with(start))
}

/// Whether a macro or assembly may leave a function.
fn has_hidden_exits(source: &Source) -> bool {
    let has_one = |text: &String| {
        text.replace("\\\n", " ")
            .lines()
            .filter(|line| line.trim_start().starts_with('#'))
            .any(has_exit)
    };
    source.has_assembly() || source.texts().any(has_one)
}

fn has_exit(line: &str) -> bool {
    words(&code(line)).any(|word| word == "return" || word == "goto")
}

fn is_conditional(instruction: &Instruction) -> bool {
    instruction.opcode == "br" && instruction.rest.starts_with("i1 %")
}

/// The name for a variable's address as a number.
fn address_of(variable: &str) -> String {
    format!("%\"address of {}\"", variable.trim_matches(['%', '"']))
}
