//! Answers the stand-in runtime, on the simulator, and records what it is asked.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use warpsmith_simulator::{Fault, Module, limits};

use super::memory::Allocations;
use super::wire::{Invalid, Request, Wire};
use crate::diagnosis::Diagnosis;
use crate::outcome::Outcome;
use crate::recording::{Call, Player, Recording, Step, demangled, word};
use crate::workload::Purpose;

/// Bounds on the recording, which also end a program that calls the runtime for ever.
const MAX_BYTES: u64 = 4 << 30;
const BYTES_PER_REQUEST: u64 = 4 << 10;
const MAX_NAME_BYTES: u64 = 64 << 10;

/// The most dynamic shared memory that any GPU lets a kernel have.
const MAX_SHARED_BYTES: u64 = 227 << 10;

pub struct Server<'m> {
    pub(super) wire: Wire,
    pub player: Player<'m>,
    pub recording: Recording,
    pub(super) allocations: Allocations,
    pub notes: Vec<String>,
    pub launches: usize,
    /// By their addresses in the host.
    kernels: HashMap<u64, String>,
    variables: HashMap<u64, String>,
    bytes: u64,
}

/// Why the program was not served to its end.
pub enum Halt {
    Device(Outcome),
    /// The host code itself is at fault.
    Host(Diagnosis),
    /// The program has gone.
    Closed,
}

pub type Answer = Result<Result<u64, Invalid>, Halt>;

impl<'m> Server<'m> {
    pub fn new(wire: Wire, module: &'m Module, work: u64) -> Self {
        let (recording, allocations, notes, launches, kernels, variables, bytes) =
            Default::default();
        let player = Player::new(module, Purpose::Checking, work);
        Self { wire, player, recording, allocations, notes, launches, kernels, variables, bytes }
    }

    /// Gives the reason why it stopped, and the host's calls that were then under way.
    pub fn serve(&mut self, service: &AtomicU64) -> (Halt, Vec<u64>) {
        while let Ok((request, arguments)) = self.wire.request() {
            service.fetch_add(1, Ordering::Relaxed);
            let answer =
                self.spend(BYTES_PER_REQUEST).and_then(|()| self.answer(request, arguments));
            service.fetch_add(1, Ordering::Relaxed);
            match answer.and_then(|answer| Ok(self.wire.answer(answer)?)) {
                Ok(()) => {}
                Err(Halt::Closed) => break,
                Err(halt) => return (halt, self.wire.trace().unwrap_or_default()),
            }
        }
        (Halt::Closed, Vec::new())
    }

    fn answer(&mut self, request: Request, arguments: [u64; 9]) -> Answer {
        let [a, b, c, d, ..] = arguments;
        match request {
            Request::RegisterKernel => {
                let name = self.name(b, c)?;
                self.kernels.insert(a, name);
            }
            Request::RegisterVariable => {
                let name = self.name(b, c)?;
                self.variables.insert(a, name);
                if let Some((address, bytes)) = self.symbol(a)?.filter(|_| d != 0) {
                    self.manage_variable(a, address, bytes)?;
                }
            }
            Request::Allocate => return Ok(Ok(self.allocate(a)?)),
            Request::AllocateMapped => return Ok(Ok(self.allocate_mapped(a, b)?)),
            Request::RegisterMapped => self.register(a, b)?,
            Request::Free => return self.free(a),
            Request::Copy => self.copy(a, b, c)?,
            Request::Fill => return self.fill(a, b as u8, c),
            Request::SymbolAddress => {
                return Ok(self.symbol(a)?.map(|it| it.0).ok_or(Invalid::Symbol));
            }
            Request::SymbolSize => {
                return Ok(self.symbol(a)?.map(|it| it.1).ok_or(Invalid::Symbol));
            }
            Request::MemoryType => return Ok(Ok(self.allocations.memory_type(a))),
            Request::Launch => return self.launch(arguments),
            Request::Synchronize => self.synchronize()?,
            Request::Crash => self.allocations.check_host_access(a)?,
        }
        Ok(Ok(0))
    }

    /// Records a step and does it.
    pub(super) fn play(&mut self, step: Step) -> Result<(), Halt> {
        if let Step::Write { data, .. } = &step {
            self.spend(data.len() as u64)?;
        }
        let played = self.player.play(&step);
        self.recording.steps.push(step);
        Ok(played?)
    }

    pub(super) fn spend(&mut self, bytes: u64) -> Result<(), Halt> {
        self.bytes = self.bytes.saturating_add(bytes);
        match self.bytes > MAX_BYTES {
            true => Err(Outcome::Unknown(
                "main() was stopped: it makes too many calls, or copies too much".to_owned(),
            )
            .into()),
            false => Ok(()),
        }
    }

    fn name(&mut self, address: u64, bytes: u64) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.wire.peek(address, bytes.min(MAX_NAME_BYTES))?)
            .into_owned())
    }

    /// The address and the size of the variable that the host knows by `shadow`.
    fn symbol(&mut self, shadow: u64) -> Result<Option<(u64, u64)>, Halt> {
        let name = self.variables.get(&shadow).cloned().unwrap_or_default();
        let Some((address, bytes)) = self.player.device.symbol(&name) else { return Ok(None) };
        if self.allocations.add_variable(address, bytes, demangled(&name)) {
            self.play(Step::Symbol { name, address })?;
        }
        Ok(Some((address, bytes)))
    }

    fn launch(&mut self, [stub, gx, gy, gz, bx, by, bz, shared, list]: [u64; 9]) -> Answer {
        let name = self.kernels.get(&stub).cloned().unwrap_or_default();
        let mut kernels = self.player.module.kernels();
        let kernel = kernels.find(|it| it.name == name).or_else(|| {
            self.player.module.kernels().find(|it| demangled(it.name) == demangled(&name))
        });
        let kernel = kernel.ok_or_else(|| {
            Outcome::Unknown(format!("the PTX has no kernel `{:.200}`", demangled(&name)))
        })?;
        let (grid, block) =
            ([gx, gy, gz].map(|size| size as u32), [bx, by, bz].map(|size| size as u32));
        let shape = format!(
            "`{:.200}` is launched with a grid of {grid:?} and a block of {block:?}",
            demangled(&name)
        );
        if grid.contains(&0) || block.contains(&0) {
            self.notes
                .extend(self.notes.is_empty().then(|| format!("{shape}, and so does not run")));
            return Ok(Err(Invalid::Configuration));
        }
        let threads = block.iter().fold(1u64, |threads, &size| threads.saturating_mul(size.into()));
        if threads > limits::BLOCK_THREADS
            || bz > 64
            || gy.max(gz) > 65535
            || shared > MAX_SHARED_BYTES
        {
            let message =
                format!("{shape} and {shared} bytes of shared memory, which no GPU allows");
            return Err(Halt::Host(Diagnosis::new("invalid-launch", message)));
        }
        let pointers = self.wire.peek(list, 8 * kernel.parameters.len() as u64)?;
        let values = pointers
            .chunks(8)
            .zip(&kernel.parameters)
            .map(|(at, &bytes)| self.wire.peek(word(at), bytes.into()));
        let arguments: Vec<_> = values.collect::<Result<_, _>>()?;
        self.recording.shares_an_allocation |=
            self.allocations.has_two_pointers_into_one(&arguments);
        self.prepare_launch()?;
        self.launches += 1;
        self.play(Step::Launch(Call {
            kernel: name,
            grid,
            block,
            shared: shared as u32,
            arguments,
        }))?;
        Ok(Ok(0))
    }

    /// What the host's side adds to the account of a bad access.
    pub fn explain(&self, fault: &Fault) -> Option<&'static str> {
        match fault {
            Fault::OutOfBounds { access } => self.allocations.explain(access.address),
            _ => None,
        }
    }
}

impl From<Outcome> for Halt {
    fn from(outcome: Outcome) -> Self {
        Self::Device(outcome)
    }
}

impl From<io::Error> for Halt {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}
