//! A second opinion on the reference: the host's C++ compiler, under its sanitizers.
//!
//! g++ builds what nvcc accepts, and clang all of the subset. The headers here define CUDA's
//! functions anew, and share nothing with the reference or with the prelude that clang gets.

use std::fmt::Write;

use warpsmith_kernel::launch::{Arg, Buffers, Difference};
use warpsmith_kernel::{ExprKind, Program};
use warpsmith_toolchains::{Error, HostCompiler, Kind, Limits};

use crate::Subject;

const FLAGS: [&str; 4] = [
    "-O0",
    "-pthread",
    "-fsanitize=undefined,float-cast-overflow,address",
    "-fno-sanitize-recover=all",
];
/// clang's own sanitizer libraries are a package apart, so it links those of g++.
const CLANG_FLAGS: [&str; 6] = [
    "-fno-sanitize-link-runtime",
    "-fsanitize-trap=function",
    "-lasan",
    "-lubsan",
    "-lstdc++",
    "-lm",
];
pub(crate) const LAUNCHER: &str = include_str!("launch.h");
const CUDA: [&str; 3] =
    [include_str!("language.h"), include_str!("numbers.h"), include_str!("threads.h")];

#[derive(Debug, thiserror::Error)]
pub enum Disagreement {
    #[error(transparent)]
    CannotRun(#[from] Error),
    #[error("the host stopped in kernel {subject}: {message}")]
    Stopped { subject: usize, message: String },
    #[error("the host disagrees on kernel {subject}: {difference}")]
    Differs { subject: usize, difference: Difference },
}

/// Checks that every subject gives its `expect` on the host, with the sanitizers silent.
pub fn check(host: &HostCompiler, subjects: &[&Subject]) -> Result<(), Disagreement> {
    let input: Vec<u8> =
        subjects.iter().flat_map(|subject| &subject.case.launch.args).flat_map(bytes).collect();
    let extra = if host.tool().kind == Kind::Clang { &CLANG_FLAGS[..] } else { &[] };
    let finished =
        host.build(&source(subjects), &[&FLAGS, extra].concat())?.run(&input, Limits::default())?;
    let stopped = |subject| Disagreement::Stopped { subject, message: finished.stderr.clone() };
    let mut output = &finished.stdout[..];
    for (subject, Subject { case, .. }) in subjects.iter().enumerate() {
        let mut results: Buffers = vec![Vec::new(); case.launch.args.len()];
        for (arg, buffer) in case.launch.buffers() {
            results[arg] =
                output.split_off(..buffer.data.len()).ok_or_else(|| stopped(subject))?.to_vec();
        }
        if let Some(difference) = case.launch.differences(&results).next() {
            return Err(Disagreement::Differs { subject, difference });
        }
    }
    if finished.succeeded() { Ok(()) } else { Err(stopped(subjects.len())) }
}

/// What the harness reads for an argument.
pub(crate) fn bytes(arg: &Arg) -> Vec<u8> {
    match arg {
        Arg::Buffer(buffer) => buffer.data.clone(),
        Arg::Scalar { element, bits } => element.bytes([*bits]),
        Arg::Bytes(bytes) => bytes.clone(),
        Arg::Pointer { .. } => Vec::new(),
    }
}

fn source(subjects: &[&Subject]) -> String {
    let (mut source, mut main) = (LAUNCHER.to_owned() + &CUDA.concat(), String::new());
    for (number, Subject { case, .. }) in subjects.iter().enumerate() {
        let (prefix, launch) = (format!("b{number}_"), &case.launch);
        case.program.print_prefixed(&prefix, &mut source);
        let kernel =
            case.program.kernel(launch.kernel.as_deref()).expect("the reference has run it");
        let list = |item: fn((usize, &Arg)) -> String| {
            launch.args.iter().enumerate().map(item).collect::<Vec<_>>().join(", ")
        };
        let sizes =
            list(|(_, arg)| format!("{{{}, {}}}", bytes(arg).len(), matches!(arg, Arg::Buffer(_))));
        let arguments = list(|(number, arg)| match arg {
            Arg::Buffer(_) => format!("address(args[{number}], 0)"),
            Arg::Pointer { arg, offset } => format!("address(args[{arg}], {offset})"),
            _ => format!("Bits{{args[{number}]}}"),
        });
        let [grid, block] =
            [launch.grid, launch.block].map(|[x, y, z]| format!("{{{x}, {y}, {z}}}"));
        let call =
            format!("[](char **args) {{ {prefix}{}({arguments}); }}", case.program[kernel].name);
        let run = if cooperates(&case.program) { "run_together" } else { "run_in_turn" };
        writeln!(main, "  launch({grid}, {block}, {{{sizes}}}, {call}, {run}, allocate_aligned);")
            .expect("a string takes any text");
    }
    format!("{source}int main() {{\n{main}}}\n")
}

fn cooperates(program: &Program) -> bool {
    let mut cooperates = false;
    for stmt in program.functions.iter().flat_map(|function| &function.body) {
        stmt.walk_exprs(&mut |expr| {
            cooperates |=
                matches!(expr.kind, ExprKind::Intrinsic(it, _) if it.operation.is_cooperative());
        });
    }
    cooperates
}
