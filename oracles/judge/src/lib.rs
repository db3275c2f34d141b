//! Compiles kernels, runs the PTX, and says whether a compiler is at fault.
//!
//! The right answer always comes from the reference interpreter, never from another compiler or a
//! vote. Whatever proves nothing, such as a gap in the simulator, is [`Verdict::Inconclusive`]:
//! never a pass, and never a failure.

mod batch;
pub mod blame;
mod compiler;
mod execute;
mod gpu;
pub mod host;
mod validity;
mod verdict;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use warpsmith_kernel::launch::Launch;
pub use warpsmith_reference::{Subject, Unfit};
use warpsmith_toolchains::{Gpu, Ptxas};

use batch::{Member, Trial};
pub use compiler::{
    Builtin, Compiler, Description, Family, Metered, Outside, Setup, builtin_cpu_time,
};
pub use gpu::{Hearing, may_be_slow, may_fuse};
pub use validity::Scrutiny;
use validity::Validator;
pub use verdict::{Doubt, Evidence, Failure, Kind, Verdict};

/// ptxas takes longer for each kernel in a larger file, since any function whose address is taken
/// may be any indirect call's target: 50 ms for both levels in a file of 8, and 140 ms in one of 32.
const KERNELS_PER_MODULE: usize = 16;

/// Threads may share one.
pub struct Judge {
    validator: Validator,
    gpu: Option<Gpu>,
    opcodes: Mutex<BTreeSet<String>>,
}

/// A fault of the machine, of the user's request or of ours. It is never a compiler's bug.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Toolchain(#[from] warpsmith_toolchains::Error),
    #[error(transparent)]
    Flag(#[from] warpsmith_backend::FlagError),
}

impl Judge {
    /// Without ptxas, nothing is ever called invalid PTX.
    pub fn new(ptxas: Option<Ptxas>) -> Self {
        Self { validator: Validator::new(ptxas), gpu: None, opcodes: Mutex::default() }
    }

    /// From now on, whatever is run with any [`Scrutiny`] also runs on `gpu`.
    pub fn with_gpu(self, gpu: Gpu) -> Self {
        Self { gpu: Some(gpu), ..self }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    /// How many kernels go into one file.
    pub fn batch_size(&self, compiler: &dyn Compiler) -> usize {
        if self.gpu.is_some() { KERNELS_PER_MODULE } else { compiler.batch_size() }
    }

    pub fn ptxas(&self) -> Option<&Ptxas> {
        self.validator.ptxas()
    }

    /// The PTX opcodes, with their suffixes, that runs under [`Scrutiny::Sampled`] have executed.
    pub fn executed_opcodes(&self) -> BTreeSet<String> {
        self.opcodes.lock().expect("no holder panics").clone()
    }

    fn note_opcodes<'a>(&self, executed: impl Iterator<Item = &'a str>) {
        let mut opcodes = self.opcodes.lock().expect("no holder panics");
        for opcode in executed {
            if !opcodes.contains(opcode) {
                opcodes.insert(opcode.to_owned());
            }
        }
    }

    /// One verdict for each subject, from as few compiles as `compiler` allows.
    pub fn batch(
        &self,
        compiler: &dyn Compiler,
        subjects: &[&Subject],
        scrutiny: Scrutiny,
    ) -> Result<Vec<Verdict>, Error> {
        let mut verdicts = Vec::with_capacity(subjects.len());
        for batch in subjects.chunks(self.batch_size(compiler)) {
            verdicts.extend(self.together(compiler, batch, scrutiny)?);
        }
        Ok(verdicts)
    }

    /// The same from one file, however many subjects there are.
    pub fn together(
        &self,
        compiler: &dyn Compiler,
        subjects: &[&Subject],
        scrutiny: Scrutiny,
    ) -> Result<Vec<Verdict>, Error> {
        let members: Vec<Member> = subjects.iter().enumerate().map(Member::new).collect();
        match members.is_empty() {
            true => Ok(Vec::new()),
            false => Trial { judge: self, compiler }.split(&members, scrutiny),
        }
    }

    /// The verdict on compiling `source`, with nothing run.
    pub fn build(
        &self,
        compiler: &dyn Compiler,
        source: &str,
        scrutiny: Scrutiny,
    ) -> Result<Verdict, Error> {
        Trial { judge: self, compiler }.build_only(Arc::from(source), scrutiny)
    }

    /// The verdict on `source` exactly as it stands, for a launch with `expect` that takes the
    /// reference `steps`.
    pub fn alone(
        &self,
        compiler: &dyn Compiler,
        source: &str,
        launch: &Launch,
        steps: u64,
        scrutiny: Scrutiny,
    ) -> Result<Verdict, Error> {
        Trial { judge: self, compiler }.single(Arc::from(source), launch, steps, scrutiny)
    }
}

impl Error {
    /// Whether this is only the end that [`warpsmith_toolchains::cancel_all`] brings.
    pub fn is_cancellation(&self) -> bool {
        matches!(self, Self::Toolchain(warpsmith_toolchains::Error::Cancelled))
    }
}
