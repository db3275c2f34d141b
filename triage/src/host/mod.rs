//! Builds a program's host code against the stand-in runtime, and runs its `main()`.

mod memory;
mod recipe;
mod server;
mod wire;

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::AtomicU64;

use warpsmith_simulator::{Fault, SourceLine};
use warpsmith_toolchains::{self as toolchains, Ending, Finished, HostProgram, Kind, Scratch};

use crate::Error;
use crate::check::Session;
use crate::contender::Contender;
use crate::diagnosis::Diagnosis;
use crate::outcome::Outcome;
use crate::recording::Step;
use crate::tools::Tools;
use crate::workload::{Workload, finished};
use crate::workshop::{Build, Workshop};
use recipe::Recipe;
use server::{Halt, Server};
use wire::Wire;

/// Of all that a program prints, the end is kept.
const OUTPUT_BYTES: usize = 64 << 10;

pub struct Program(HostProgram);

impl Program {
    /// Gives the program, or why there is none. nvcc builds it where clang is missing or refuses.
    pub fn build(workshop: &Workshop) -> Result<Result<Self, String>, Error> {
        let tools = workshop.tools;
        let Some(sdk) = &tools.sdk else {
            return Ok(Err(format!("main() needs the CUDA headers: {}", Kind::Nvcc.remedy(None))));
        };
        if let Some(refusal) = tools.refusal_to_run("main()") {
            return Ok(Err(refusal));
        }
        let mut why = None;
        for spec in
            tools.newest_clang().map(|clang| clang.name()).into_iter().chain(["nvcc".to_owned()])
        {
            let Some(recipe) = Contender::witness(tools, &spec)
                .and_then(|it| Recipe::new(tools, it.outside()?, sdk))
            else {
                continue;
            };
            match recipe.make(workshop.text)? {
                Ok(program) => return Ok(Ok(Self(program))),
                Err(reason) => why = Some(tools.source.in_users_terms(&reason)),
            }
        }
        Ok(Err(why.unwrap_or_else(|| {
            format!("main() needs clang or nvcc: {}", Kind::Clang.remedy(None))
        })))
    }

    /// Runs `main()`, with `build` for its kernels.
    pub fn run(&self, tools: &Tools, build: &Build) -> Result<Session, Error> {
        let cannot_run = |cause| toolchains::Error::Process { program: "main".into(), cause };
        let (ours, theirs) = UnixStream::pair().map_err(cannot_run)?;
        let (closer, scratch, service) =
            (ours.try_clone().map_err(cannot_run)?, Scratch::new()?, AtomicU64::new(0));
        let job = self.0.job().args(&tools.request.arguments).limits(tools.limits());
        let mut server = Server::new(Wire(ours), &build.module, tools.work());
        let ((halt, calls), ended) = std::thread::scope(|scope| {
            let client = scope.spawn(|| {
                let ended = job.run_as_client(&scratch, theirs, &service);
                // Either side may be the first to stop, and it fails only if the other was.
                closer.shutdown(Shutdown::Both).ok();
                ended
            });
            let halt = server.serve(&service);
            closer.shutdown(Shutdown::Both).ok();
            (halt, client.join().expect("running a job does not panic"))
        });
        let ended = ended?;

        let mut printed = [
            server.player.results.printed.concat().as_bytes(),
            &ended.stdout,
            ended.stderr.as_bytes(),
        ]
        .concat();
        let output =
            String::from_utf8_lossy(&printed.split_off(printed.len().saturating_sub(OUTPUT_BYTES)))
                .into_owned();
        let is_launch = matches!(server.recording.steps.last(), Some(Step::Launch(_)));
        let (outcome, mut diagnosis, label) = match halt {
            Halt::Closed => (conclude(&mut server, &ended, build), None, ""),
            Halt::Host(diagnosis) => {
                (Outcome::Unknown(diagnosis.message.clone()), Some(diagnosis), "in the host code")
            }
            Halt::Device(outcome) => {
                (outcome, None, if is_launch { "launched here" } else { "the host gets it here" })
            }
        };
        let is_sanitized =
            matches!(&outcome, Outcome::Fault(it) if matches!(it.fault, Fault::Sanitized(_)));
        if let Outcome::Fault(violation) = &outcome {
            let fault = diagnosis.insert(Diagnosis::of_simulator(violation, &tools.source));
            fault.notes.extend(server.explain(&violation.fault).map(str::to_owned));
        }
        if let Some(diagnosis) = &mut diagnosis {
            self.lines(tools, &calls).iter().any(|at| diagnosis.mark(&tools.source, at, label));
            // So that what the compilers make of the fault can be compared.
            let reads = server.allocations.live().map(|(address, bytes, name)| Step::Read {
                name,
                address,
                bytes,
                pointers: Vec::new(),
            });
            server.recording.steps.extend(reads.filter(|_| is_launch && is_sanitized));
        }
        let workload = Workload::Recording(server.recording.into());
        Ok(Session { workload, outcome, diagnosis, output, notes: server.notes })
    }

    /// The places of the calls that return to `addresses`, if binutils is there to say.
    fn lines(&self, tools: &Tools, addresses: &[u64]) -> Vec<SourceLine> {
        let listed = self.0.lines(addresses.iter().map(|address| address - 1)).unwrap_or_default();
        let places = listed.lines().filter_map(|line| {
            let (file, line) = line.split(" (").next()?.rsplit_once(':')?;
            Some(SourceLine { file: file.to_owned(), line: line.parse().ok()?, column: 0 })
        });
        // A kernel's stub has the line of its definition.
        let is_stub = |at: &SourceLine| {
            let text = tools.source.file(&at.file).map_or("", |(_, text)| text);
            let mut above =
                text.lines().take(at.line as usize).collect::<Vec<_>>().into_iter().rev();
            above
                .find(|line| line.contains("__global__") || line.contains(';'))
                .is_some_and(|line| line.contains("__global__"))
        };
        places.filter(|at| !is_stub(at)).collect()
    }
}

/// The outcome of a program that was served to its end.
fn conclude(server: &mut Server, ended: &Finished, build: &Build) -> Outcome {
    match ended.ending {
        Ending::Exited(0) => {}
        Ending::Exited(_) => server.notes.push(format!("main() {}", ended.ending)),
        Ending::Signalled(_) => return Outcome::Unknown(format!("main() {}", ended.ending)),
        Ending::Stopped(stop) => return Outcome::Unknown(format!("main() was stopped: it {stop}")),
    }
    if server.launches == 0 {
        return Outcome::Unknown("main() launches no kernel".to_owned());
    }
    // A program that reads nothing back still leaves something to compare.
    if server.player.results.outputs.is_empty() {
        for (address, bytes, name) in server.allocations.live().collect::<Vec<_>>() {
            if let Err(Halt::Device(outcome)) = server.read(address, bytes, name) {
                return outcome;
            }
        }
    }
    finished(server.player.results.clone(), build)
}
