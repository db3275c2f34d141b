//! Makes up launches for a kernel that comes without one.
//!
//! Almost any fault can be a guess's: the block may be the wrong size, or an input out of range. So
//! several launches are tried, and a fault is the source's only if it is the same in all of them.

use warpsmith_kernel::launch::{Arg, Buffer, Element, Launch};
use warpsmith_simulator::{Fault, Kernel, Precondition, Sanitized, Violation};

use crate::Error;
use crate::check::{Checker, Starter};
use crate::ir::split;
use crate::outcome::Outcome;
use crate::recording::demangled;
use crate::report::{Report, Verdict};
use crate::source::{code, words};
use crate::workshop::Workshop;

const MAX_KERNELS: usize = 16;
const DYNAMIC_SHARED_BYTES: u32 = 32 << 10;

/// How many blocks, a block, and the value of every number among the arguments.
type Shape = (u32, [u32; 3], u64);

const SQUARE: &[Shape] =
    &[(1, [16, 16, 1], 16), (1, [32, 32, 1], 32), (1, [32, 8, 1], 32), (1, [8, 8, 1], 8)];
const LINEAR: &[Shape] = &[
    (1, [32, 1, 1], 32),
    (1, [256, 1, 1], 256),
    (1, [128, 1, 1], 8),
    (2, [64, 1, 1], 64),
    (1, [1024, 1, 1], 2),
];
const LONE: &[Shape] = &[(1, [1; 3], 32), (2, [1; 3], 2)];
/// It comes last, and only tests a fault: one thread alone would hide every race.
const SINGLE: Shape = (1, [1; 3], 1);

/// A report, or why no kernel could be started.
pub type Guessed = Result<Report, String>;

/// The worst that `examine` says of any of the file's kernels.
pub fn examine(
    workshop: &Workshop,
    checker: &Checker,
    examine: impl Fn(&Launch) -> Result<Report, Error>,
) -> Result<Guessed, Error> {
    // CUB defines a kernel that does nothing, to learn the PTX version.
    let mut kernels =
        checker.build.module.kernels().filter(|kernel| !kernel.name.contains("EmptyKernel"));
    let (mut worst, mut gap) = (None::<Report>, None);
    for kernel in kernels.by_ref().take(MAX_KERNELS) {
        match examine_kernel(workshop, checker, &kernel, &examine)? {
            Ok(report) => {
                worst = worst.filter(|worst| worst.verdict >= report.verdict).or(Some(report))
            }
            Err(why) => gap = Some(why),
        }
    }
    let skipped = kernels.next().map(|next| {
        let name = demangled(next.name);
        format!("only {MAX_KERNELS} kernels get a guessed launch. Give one for `{name}` or those after it")
    });
    Ok(match (worst, skipped.or(gap)) {
        (Some(report), Some(message)) if report.verdict == Verdict::Ok => {
            Ok(Report { verdict: Verdict::Inconclusive, message, ..report })
        }
        (Some(report), _) => Ok(report),
        (None, Some(why)) => Err(why),
        (None, None) => {
            Err("the file has no kernel to run. A template needs an explicit instantiation"
                .to_owned())
        }
    })
}

fn examine_kernel(
    workshop: &Workshop,
    checker: &Checker,
    kernel: &Kernel,
    examine: impl Fn(&Launch) -> Result<Report, Error>,
) -> Result<Guessed, Error> {
    let ptx = &checker.build.ptx;
    let shapes = match (ptx.contains("%tid.y"), ptx.contains("%tid.") || ptx.contains("%laneid")) {
        (true, _) => [SQUARE, LINEAR, &[SINGLE]].concat(),
        (_, true) => [LINEAR, &[SINGLE]].concat(),
        _ => [LONE, &[SINGLE]].concat(),
    };
    let types = parameter_types(kernel, workshop.text);
    let is_unique = checker
        .build
        .module
        .kernels()
        .filter(|it| demangled(it.name) == demangled(kernel.name))
        .count()
        == 1;
    let name = if is_unique { demangled(kernel.name) } else { kernel.name.to_owned() };
    let (mut chosen, mut faults) = (None, Vec::new());
    for (index, &(blocks, block, number)) in shapes.iter().enumerate() {
        let args = kernel
            .parameters
            .iter()
            .enumerate()
            .map(|(index, &bytes)| argument(types.get(index), bytes, block, number));
        let shared = if ptx.contains(".extern .shared") { DYNAMIC_SHARED_BYTES } else { 0 };
        let launch = Launch {
            kernel: Some(name.clone()),
            grid: [blocks, 1, 1],
            block,
            shared,
            args: args.collect(),
        };
        match Starter::Launch(launch.clone()).start(workshop, &checker.build)?.outcome {
            Outcome::Misfit(_) => continue,
            Outcome::Finished(_) if index + 1 < shapes.len() || chosen.is_none() => {
                (chosen, faults) = (Some(launch), Vec::new());
                break;
            }
            Outcome::Fault(violation) => faults.push(Some(violation)),
            _ => faults.push(None),
        }
        chosen.get_or_insert(launch);
    }
    let Some(launch) = chosen else {
        return Ok(Err(format!("no launch could be guessed for `{name}`")));
    };

    let mut report = examine(&launch)?;
    // No guess says what the host would put into a struct or a variable.
    let has_blanks = launch.args.iter().any(|arg| matches!(arg, Arg::Bytes(_)))
        || ptx.lines().any(is_blank_variable);
    let has_no_choice = kernel.parameters.is_empty()
        && !["%tid.", "%nctaid.", "%ntid."].iter().any(|it| ptx.contains(it));
    let is_certain = !has_blanks && (has_no_choice || is_independent(checker, &faults));
    if report.verdict == Verdict::UndefinedBehaviour && !is_certain {
        report.verdict = Verdict::Inconclusive;
        report.message =
            format!("with a guessed launch, which may itself be the cause, {}", report.message);
    }
    Ok(Ok(Report { guess: Some(launch), ..report }))
}

/// Whether a line of PTX declares a variable with no value. One of one byte is an empty object,
/// such as `threadIdx`.
fn is_blank_variable(line: &str) -> bool {
    let line = line.trim_start_matches(".visible ");
    [".global ", ".const "].iter().any(|space| line.starts_with(space))
        && !line.contains('=')
        && !(line.contains(".b8") && line.contains("[1];"))
}

/// Whether every launch ends in one fault with the same values, of a kind that is about the code.
fn is_independent(checker: &Checker, faults: &[Option<Box<Violation>>]) -> bool {
    let [Some(first), others @ ..] = faults else { return false };
    let is_about_the_code = match &first.fault {
        Fault::Sanitized(
            Sanitized::Misaligned { .. }
            | Sanitized::Unreachable
            | Sanitized::Broken(Precondition::Assumption),
        ) => false,
        Fault::Sanitized(_) | Fault::UseAfterScope { .. } => true,
        Fault::OutOfBounds { access } => access.is_local(),
        _ => checker.reads_unwritten_variable(first),
    };
    let is_same = |other: &Violation| (&other.fault, &other.place) == (&first.fault, &first.place);
    is_about_the_code
        && !others.is_empty()
        && others.iter().all(|other| other.as_deref().is_some_and(is_same))
}

/// From the mangled name if there is one, and else from the declaration.
fn parameter_types(kernel: &Kernel, text: &str) -> Vec<String> {
    let symbol =
        cpp_demangle::Symbol::new(kernel.name).ok().filter(|_| kernel.name.starts_with("_Z"));
    let (declaration, name) = (
        symbol.and_then(|it| it.demangle().ok()).unwrap_or_else(|| code(text)),
        demangled(kernel.name),
    );
    let mut lists = declaration
        .match_indices(&name)
        .filter_map(|(at, _)| declaration[at + name.len()..].trim_start().strip_prefix('('));
    let fits = |list| Some(split(list, ',')).filter(|types| types.len() == kernel.parameters.len());
    lists.find_map(fits).unwrap_or_default().into_iter().map(str::to_owned).collect()
}

fn argument(ty: Option<&String>, bytes: u32, block: [u32; 3], number: u64) -> Arg {
    let is_pointer = bytes == 8
        && ty.is_none_or(|ty| ty.contains(['*', '[']) || words(ty).any(|word| word == "ptr"));
    let element = ty.and_then(|ty| element(ty));
    if is_pointer {
        // Enough for a square matrix, and for a few elements a thread.
        let length = (number * number).max(16 * u64::from(block[0] * block[1]));
        let element = element.unwrap_or(Element::U32);
        let values =
            (0..length).map(|index| bits(element, (index + number % 7) % number.min(7) + 1));
        return Arg::Buffer(Buffer { element, data: element.bytes(values), expect: Vec::new() });
    }
    let integer = [Element::U8, Element::U16, Element::U32, Element::U64].into_iter();
    match element.into_iter().chain(integer).find(|element| element.size() == bytes as usize) {
        Some(element) if element.is_float() => {
            Arg::Scalar { element, bits: bits(element, number % 7 + 1) }
        }
        Some(element) => {
            Arg::Scalar { element, bits: if bytes == 1 { (number > 2).into() } else { number } }
        }
        None => Arg::Bytes(vec![0; bytes as usize]),
    }
}

fn element(ty: &str) -> Option<Element> {
    let is_unsigned = ty.contains("unsigned") || ty.contains("uint") || ty.contains("size_t");
    let sized = |signed, unsigned| Some(if is_unsigned { unsigned } else { signed });
    words(ty).find_map(|word| match word.trim_start_matches(['_', 'u']) {
        word if word.starts_with("float") => Some(Element::F32),
        word if word.starts_with("double") => Some(Element::F64),
        word if word.starts_with("half") => Some(Element::F16),
        word if word.starts_with("nv_bfloat") => Some(Element::Bf16),
        "bool" => Some(Element::U8),
        "char" | "int8_t" | "i8" => sized(Element::I8, Element::U8),
        "short" | "int16_t" | "i16" => sized(Element::I16, Element::U16),
        "long" | "int64_t" | "size_t" | "i64" => sized(Element::I64, Element::U64),
        "int" | "int32_t" | "i32" => sized(Element::I32, Element::U32),
        _ => None,
    })
}

/// A small whole number as `element` holds it.
fn bits(element: Element, number: u64) -> u64 {
    let single = u64::from((number as f32).to_bits());
    match element {
        Element::F64 => (number as f64).to_bits(),
        Element::F32 => single,
        Element::Bf16 => single >> 16,
        // The exponent's bias is 15 instead of 127.
        Element::F16 => (single >> 13) - ((127 - 15) << 10),
        _ => number,
    }
}
