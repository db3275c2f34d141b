//! What must hold for any input. The fuzz targets and the test suite both call these.
//!
//! Each panics if its property fails. Those on a parser say whether it accepted the text.

use warpsmith_generator::{Choices, Profile, generate};
use warpsmith_judge::{Builtin, Judge, Scrutiny, Subject, Verdict};
use warpsmith_kernel::launch::{Arg, Buffer, Element, Launch};
use warpsmith_kernel::{Case, Program, Type, parse};
use warpsmith_reference::{Outcome, run_with};
use warpsmith_simulator::{self as simulator, Module};

/// Keeps an input that loops for ever down to a few milliseconds.
const MAX_STEPS: u64 = 5_000;
/// Larger objects are legal, and only slow the fuzzer down.
const MAX_OBJECT_BYTES: u32 = 4096;

/// A generated kernel gives the reference's results through `builtin` and the simulator.
pub fn generator(choices: &[u8], flags: &str) {
    let generated = generate(&mut Choices::from_bytes(choices), &Profile::plain_cuda());
    require_agreement(&generated.subject, flags);
}

/// A text that parses prints as one that parses to the same, and if its kernel is defined on some
/// plain arguments, `builtin` compiles it correctly.
pub fn cuda(text: &str) -> bool {
    let Ok(program) = parse(text) else { return false };
    let printed = program.to_string();
    let again = parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    assert_eq!(again.to_string(), printed);

    let Some(mut launch) = plain_launch(&program) else { return true };
    if let Ok(Outcome::Finished(results)) = run_with(&program, &launch, MAX_STEPS, None) {
        results.write_expectations(&mut launch);
        require_agreement(&Subject { case: Case { program, launch }, steps: results.steps }, "");
    }
    true
}

/// No text makes the PTX parser panic, and no module that it accepts makes the simulator.
pub fn ptx(text: &str) -> bool {
    let Ok(module) = Module::parse(text) else { return false };
    for kernel in module.kernels().take(2) {
        let args =
            kernel.parameters.iter().map(|&bytes| plain_argument(bytes == 8, bytes)).collect();
        let options = simulator::Options { steps: MAX_STEPS / 10, ..Default::default() };
        drop(simulator::run(&module, &launch_of(kernel.name, args), &options));
    }
    true
}

/// A launch file that is accepted is written as one that means the same.
pub fn launch(text: &str) -> bool {
    let Ok(launch) = Launch::from_yaml(text) else { return false };
    if launch.buffers().all(|(_, buffer)| buffer.data.len() <= MAX_OBJECT_BYTES as usize) {
        assert_eq!(Launch::from_yaml(&launch.to_yaml()).as_ref(), Ok(&launch));
    }
    true
}

fn require_agreement(subject: &Subject, flags: &str) {
    for level in ["-O0", "-O1", "-O2", "-O3"] {
        let flags: Vec<String> = [level, "--verify-each"]
            .into_iter()
            .chain(flags.split_whitespace())
            .map(String::from)
            .collect();
        let compiler = Builtin::new(&flags, &Default::default()).expect("the flags are builtin's");
        let verdicts =
            Judge::new(None).batch(&compiler, &[subject], Scrutiny::Never).expect("no tool is run");
        let verdict = &verdicts[0];
        assert!(
            matches!(verdict, Verdict::Pass),
            "at {level}, {verdict}\n{}",
            subject.case.program
        );
    }
}

fn plain_launch(program: &Program) -> Option<Launch> {
    let locals =
        program.functions.iter().flat_map(|function| &function.locals).map(|local| &local.ty);
    let mut types = locals.chain(program.globals.iter().map(|global| &global.ty));
    let is_small = types.all(|ty| program.size_of(ty) <= MAX_OBJECT_BYTES)
        && program.structs.iter().all(|definition| definition.size <= MAX_OBJECT_BYTES);
    let kernel = &program[program.kernel(None).filter(|_| is_small)?];
    let argument = |ty: &Type| plain_argument(ty.as_pointer().is_some(), program.size_of(ty));
    Some(launch_of(
        &kernel.name,
        kernel.parameters().iter().map(|local| argument(&local.ty)).collect(),
    ))
}

fn plain_argument(is_pointer: bool, bytes: u32) -> Arg {
    let pattern = |count: u32| (0..count).map(|at| (at * at / 7 + 1) as u8).collect();
    match is_pointer {
        true => {
            Arg::Buffer(Buffer { element: Element::U8, data: pattern(1024), expect: Vec::new() })
        }
        false => Arg::Bytes(pattern(bytes.min(MAX_OBJECT_BYTES))),
    }
}

/// One whole warp and a part of another.
fn launch_of(kernel: &str, args: Vec<Arg>) -> Launch {
    Launch { kernel: Some(kernel.to_owned()), grid: [1, 1, 1], block: [40, 1, 1], shared: 0, args }
}
