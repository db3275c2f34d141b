//! What a `main()` asked of the GPU. It runs once, and each other build is asked the same, so that
//! a program which draws random numbers still gives them all one input.

use std::ops::Range;

use rustc_hash::FxHashMap;
use warpsmith_simulator::{
    Device, KernelCall, LaunchError, LoggedAccess, MemoryError, Module, is_module_address,
};

use crate::outcome::{Outcome, Output, Results};
use crate::workload::Purpose;

/// What a launch costs at least, so that the budget also ends an endless loop of launches.
const WORK_PER_LAUNCH: u64 = 4096;

#[derive(Default)]
pub struct Recording {
    pub steps: Vec<Step>,
    pub shares_an_allocation: bool,
}

/// Addresses are those of the build that was recorded.
pub enum Step {
    Allocate {
        address: u64,
        bytes: u64,
    },
    Free {
        address: u64,
    },
    /// The host has learnt where a variable lies.
    Symbol {
        name: String,
        address: u64,
    },
    Write {
        address: u64,
        data: Vec<u8>,
    },
    Fill {
        address: u64,
        byte: u8,
        bytes: u64,
    },
    Copy {
        to: u64,
        from: u64,
        bytes: u64,
    },
    /// `pointers` are the addresses of functions and the like that were read, by their offsets.
    Read {
        name: String,
        address: u64,
        bytes: u64,
        pointers: Vec<(usize, u64)>,
    },
    Launch(Call),
}

pub struct Call {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    pub arguments: Vec<Vec<u8>>,
}

/// One build's GPU.
pub struct Player<'m> {
    pub module: &'m Module,
    pub device: Device<'m>,
    pub results: Results,
    /// What the latest launch logged.
    accesses: Vec<LoggedAccess>,
    purpose: Purpose,
    work: u64,
    work_left: u64,
    /// Where this build has what the recorded one had elsewhere: variables, and single pointers.
    variables: Vec<(Range<u64>, u64)>,
    pointers: FxHashMap<u64, u64>,
}

impl Recording {
    pub fn replay(
        &self,
        module: &Module,
        purpose: Purpose,
        work: u64,
        on_launch: &mut dyn FnMut(&[LoggedAccess]),
    ) -> Result<Results, Outcome> {
        let mut player = Player::new(module, purpose, work);
        for step in &self.steps {
            let played = player.play(step);
            if let Step::Launch(_) = step {
                on_launch(&player.accesses);
            }
            played?;
        }
        Ok(player.results)
    }
}

impl<'m> Player<'m> {
    pub fn new(module: &'m Module, purpose: Purpose, work: u64) -> Self {
        let (results, accesses, variables, pointers) = Default::default();
        let device = Device::new(module);
        Self {
            module,
            device,
            results,
            accesses,
            purpose,
            work,
            work_left: work,
            variables,
            pointers,
        }
    }

    pub fn play(&mut self, step: &Step) -> Result<(), Outcome> {
        match *step {
            Step::Allocate { address, bytes } => self.device.allocate(address, bytes)?,
            Step::Free { address } => self.device.free(address)?,
            Step::Symbol { ref name, address } => {
                let missing = || Outcome::Unknown(format!("its PTX has no variable `{name}`"));
                let (own, bytes) = self.device.symbol(name).ok_or_else(missing)?;
                self.device.expose(own)?;
                self.variables.push((address..address + bytes, own));
            }
            Step::Write { address, ref data } => {
                self.device.write(self.own(address), &self.own_data(data))?
            }
            Step::Fill { address, byte, bytes } => {
                self.device.write(self.own(address), &vec![byte; bytes as usize])?
            }
            Step::Copy { to, from, bytes } => {
                self.device.copy(self.own(to), self.own(from), bytes)?
            }
            Step::Read { ref name, address, bytes, ref pointers } => {
                let output = self.read(name, self.own(address), bytes)?;
                self.pointers.extend(
                    pointers.iter().map(|&(at, theirs)| (theirs, word(&output.bytes[at..]))),
                );
                self.results.outputs.push(output);
            }
            Step::Launch(ref call) => self.launch(call)?,
        }
        Ok(())
    }

    fn read(&mut self, name: &str, address: u64, bytes: u64) -> Result<Output, Outcome> {
        if self.purpose == Purpose::Checking
            && let Some(violation) = self.device.violation(address, bytes)?
        {
            return Err(Outcome::Fault(violation.into()));
        }
        let offsets =
            |run: Range<u64>| (run.start - address) as usize..(run.end - address) as usize;
        let doubts =
            self.device.doubts(address, bytes)?.into_iter().map(|(run, why)| (offsets(run), why));
        let bytes = self.device.read(address, bytes)?.to_vec();
        Ok(Output { name: name.to_owned(), element: None, bytes, doubts: doubts.collect() })
    }

    fn launch(&mut self, call: &Call) -> Result<(), Outcome> {
        if self.work_left == 0 {
            return Err(Outcome::out_of_work());
        }
        let &Call { ref kernel, grid, block, shared, .. } = call;
        let arguments: Vec<_> =
            call.arguments.iter().map(|argument| self.own_data(argument)).collect();
        let options = warpsmith_simulator::Options {
            work: self.work_left,
            ..self.purpose.options(self.work)
        };
        let mut start = |name: &str| {
            let call =
                KernelCall { kernel: Some(name), grid, block, shared, arguments: &arguments };
            self.device.launch(&call, &options)
        };
        // Compilers spell an unnamed namespace each in its own way.
        let run = match start(kernel) {
            Err(LaunchError::UnknownKernel { .. }) => start(&demangled(kernel)),
            run => run,
        };
        let run = run.map_err(|error| match error {
            LaunchError::UnknownKernel { .. } | LaunchError::AmbiguousKernel { .. } => {
                Outcome::Unknown(
                    "it gives a kernel another name than the host code does".to_owned(),
                )
            }
            error => Outcome::Unknown(error.to_string()),
        })?;
        self.work_left =
            self.work_left.saturating_sub(run.statistics.warp_instructions + WORK_PER_LAUNCH);
        self.results.add_launch(self.module, &run);
        self.accesses = run.accesses;
        Outcome::of_launch(run.outcome)
    }

    fn own(&self, address: u64) -> u64 {
        let variable = self.variables.iter().find(|(theirs, _)| theirs.contains(&address));
        let inside = variable.map(|(theirs, own)| own + (address - theirs.start));
        inside.or_else(|| self.pointers.get(&address).copied()).unwrap_or(address)
    }

    fn own_data(&self, data: &[u8]) -> Vec<u8> {
        let mut data = data.to_vec();
        if !self.variables.is_empty() || !self.pointers.is_empty() {
            for chunk in data.chunks_exact_mut(8).filter(|chunk| is_module_address(word(chunk))) {
                chunk.copy_from_slice(&self.own(word(chunk)).to_le_bytes());
            }
        }
        data
    }
}

impl From<MemoryError> for Outcome {
    fn from(error: MemoryError) -> Self {
        Self::Unknown(error.to_string())
    }
}

/// The number in the first eight bytes, or in all if they are fewer.
pub fn word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A kernel's name as the source spells it.
pub fn demangled(name: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    symbol
        .and_then(|symbol| symbol.demangle_with_options(&options).ok())
        .unwrap_or_else(|| name.to_owned())
}
