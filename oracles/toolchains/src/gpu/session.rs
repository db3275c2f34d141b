//! One worker, from its start to the first thing that goes wrong in it.

use std::path::Path;
use std::time::Duration;

use warpsmith_kernel::launch::{Arg, Buffers, Launch};

use super::driver::{CUDA_ERROR_LAUNCH_TIMEOUT, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, Identity};
use super::worker::{Answer, Argument, BUFFERS, Call, IMAGE, Request};
use super::{GPU_WORKER_SUBCOMMAND, Image, Obstacle, Ran, read};
use crate::worker::Worker;
use crate::{Ending, Error, Limits, Stop};

/// Unlike our path, this still names our program after an upgrade has replaced the file.
const PROGRAM: &str = "/proc/self/exe";
/// The driver needs room of its own beside the buffers, which may be 2 GiB.
const MEMORY: u64 = 16 << 30;

pub struct Session {
    worker: Worker,
    /// The bytes of stack that each thread has, once that is set.
    stack: Option<usize>,
}

/// What a request gave, or else how the kernel's run ends. The session is then over.
pub type Step<T> = Result<Result<T, Ran>, Error>;

impl Session {
    pub fn start() -> Result<(Self, Identity), Error> {
        let started = Worker::start(Path::new(PROGRAM), |job| job.args([GPU_WORKER_SUBCOMMAND]))?;
        let (worker, identity) = started.map_err(Error::NoGpu)?;
        Ok((Self { worker, stack: None }, identity))
    }

    pub fn load(&mut self, image: &Image) -> Step<()> {
        self.worker.scratch.write(IMAGE, &image.bytes)?;
        self.ask(&Request::Load(image.level as u8), Limits::default().time)
    }

    pub fn launch(&mut self, launch: &Launch, stack: usize, time: Duration) -> Step<Buffers> {
        if self.stack.replace(stack) != Some(stack)
            && let Err(end) = self.ask(&Request::Stack(stack), Limits::default().time)?
        {
            return Ok(Err(end));
        }
        let data: Vec<&[u8]> = launch.buffers().map(|(_, buffer)| &buffer.data[..]).collect();
        self.worker.scratch.write(BUFFERS, data.concat())?;
        if let Err(end) = self.ask(&Request::Launch(call(launch)), time)? {
            return Ok(Err(end));
        }
        let memory = read(&self.worker.scratch, BUFFERS)?;
        let (mut rest, mut buffers) = (&memory[..], vec![Vec::new(); launch.args.len()]);
        for (arg, buffer) in launch.buffers() {
            buffers[arg] = rest.split_off(..buffer.data.len()).expect("it keeps its size").to_vec();
        }
        Ok(Ok(buffers))
    }

    fn ask(&mut self, request: &Request, time: Duration) -> Step<()> {
        let is_launch = matches!(request, Request::Launch(_));
        let limits = Limits { time, memory: MEMORY, ..Limits::default() };
        Ok(Err(match self.worker.ask::<Answer>(request, limits)? {
            Ok(Ok(())) => return Ok(Ok(())),
            Ok(Err(error)) => match error.code {
                CUDA_ERROR_UNSUPPORTED_PTX_VERSION => Ran::Hindered(Obstacle::TooNew),
                // A GPU that drives a display has a watchdog of its own.
                CUDA_ERROR_LAUNCH_TIMEOUT if is_launch => Ran::Endless,
                _ if is_launch && error.is_fault() => Ran::Faulted(error.name),
                _ => Ran::Hindered(Obstacle::Driver(error)),
            },
            Err(end) => match end.ending {
                Ending::Stopped(Stop::Cancelled) => return Err(Error::Cancelled),
                Ending::Stopped(Stop::TimedOut) if is_launch => Ran::Endless,
                ending => Ran::Hindered(Obstacle::WorkerEnded(ending)),
            },
        }))
    }
}

fn call(launch: &Launch) -> Call {
    let address = |arg, offset| {
        let buffer = launch.buffers().position(|(number, _)| number == arg);
        Argument::Address { buffer: buffer.expect("a pointer points into a buffer"), offset }
    };
    let argument = |(number, arg): (usize, &Arg)| match *arg {
        Arg::Buffer(_) => address(number, 0),
        Arg::Pointer { arg, offset } => address(arg, offset),
        Arg::Scalar { element, bits } => Argument::Value(element.bytes([bits])),
        Arg::Bytes(ref bytes) => Argument::Value(bytes.clone()),
    };
    Call {
        kernel: launch.kernel.clone().expect("the launch names its kernel"),
        grid: launch.grid,
        block: launch.block,
        shared: launch.shared,
        buffers: launch.buffers().map(|(_, buffer)| buffer.data.len()).collect(),
        arguments: launch.args.iter().enumerate().map(argument).collect(),
    }
}
