//! The data behind a kernel's parameters, and the launches made from it.

use warpsmith_kernel::Program;
use warpsmith_kernel::launch::{Arg, Buffer, Element, Launch};
use warpsmith_reference::Stepper;

use crate::THREADS;

/// The inputs that run while the kernel is written. They are the first of the candidates.
pub const SCOUTS: usize = 64;
/// The inputs that try the finished kernel. Those that get through fill the launch.
pub const CANDIDATES: usize = 320;
/// Several times what a kernel usually needs: it stops a pile-up of loops and calls.
pub const MAX_STEPS: u64 = 30_000;

#[derive(Default)]
pub struct Interface {
    pub ports: Vec<Port>,
    /// Present if the threads cooperate. Then none can be dropped, and the scouts are a block.
    pub team: Option<Team>,
}

/// What the launch passes for one parameter.
pub enum Port {
    /// A buffer with an equal share of these bytes for each candidate.
    Shares(Element, Vec<u8>),
    /// A buffer that belongs to all threads.
    Whole(Element, Vec<u8>),
    Value(Arg),
}

/// A grid of [`THREADS`] in blocks of [`SCOUTS`].
#[derive(Clone, Copy)]
pub struct Team {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

impl Interface {
    /// A launch with a thread for each of the first `count` candidates.
    fn launch(&self, count: usize) -> Launch {
        let buffer = |element, data| Arg::Buffer(Buffer { element, data, expect: Vec::new() });
        let argument = |port: &Port| match port {
            Port::Shares(element, bytes) => {
                buffer(*element, bytes[..bytes.len() / CANDIDATES * count].to_vec())
            }
            Port::Whole(element, bytes) => buffer(*element, bytes.clone()),
            Port::Value(value) => value.clone(),
        };
        let lone = Team { grid: [1; 3], block: [count as u32, 1, 1] };
        let Team { grid, block } = self.team.unwrap_or(lone);
        let args = self.ports.iter().map(argument).collect();
        Launch { kernel: Some("k".to_owned()), grid, block, shared: 0, args }
    }

    /// Starts `program` on the first `count` candidates, or on a team's first block.
    pub fn start(&self, program: &Program, count: usize, max_steps: u64) -> (Launch, Stepper) {
        let launch = self.launch(self.team.map_or(count, |_| THREADS));
        let mut stepper =
            Stepper::start(program, &launch, max_steps).expect("the launch fits its kernel");
        // A thread keeps to its own row, which has bounds. Only a team has anything else to write.
        let rows =
            self.ports.iter().enumerate().filter(|(_, port)| matches!(port, Port::Shares(..)));
        match self.team {
            Some(_) => rows.for_each(|(arg, _)| stepper.ignore_races_in(arg)),
            None => stepper.ignore_races(),
        }
        (launch, stepper)
    }
}
