//! What the benchmarks share.

#[path = "../../tests/compiler/verdict.rs"]
pub mod verdict;

use warpsmith_generator::{Profile, from_seed};
use warpsmith_kernel::Case;
use warpsmith_toolchains::cpu_time;

/// The allocator that `warpsmith` runs on.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The numbers after `--` on the command line, with `defaults` for those left out.
pub fn numbers<const N: usize>(mut defaults: [u64; N]) -> [u64; N] {
    let given = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    for (number, word) in defaults.iter_mut().zip(given) {
        *number = word.parse().unwrap_or_else(|_| panic!("`{word}` is not a number"));
    }
    defaults
}

pub fn generate(seed: u64) -> Case {
    from_seed(seed, &Profile::plain_cuda()).subject.case
}

/// One source for all of `cases`. Their launches then name their kernels in it.
pub fn batch(cases: &mut [Case]) -> String {
    let mut source = String::new();
    for (number, Case { program, launch }) in cases.iter_mut().enumerate() {
        let (prefix, kernel) = (format!("b{number}_"), program.kernel(None).expect("there is one"));
        program.print_prefixed(&prefix, &mut source);
        launch.kernel = Some(prefix + &program[kernel].name);
    }
    source
}

/// Of this process and of the tools that it has run.
pub fn cpu_seconds() -> f64 {
    let time = cpu_time();
    (time.own + time.children).as_secs_f64()
}
