//! A running process group, watched by the thread that waits for it.

use std::io::{self, PipeReader, Read};
use std::mem;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group,
    prlimit, waitid,
};

use super::usage::{self, Activity, Usage};
use super::{Cancellation, Ending, Finished, Limits, Scratch, Stop, janitor};
use crate::Error;

/// How often cancellation is looked at.
const TICK: Duration = Duration::from_millis(50);
/// Limits are looked at this seldom if the time allowed is long, since a look takes half a millisecond.
const LONGEST_INTERVAL: Duration = Duration::from_millis(400);

pub struct Child {
    program: PathBuf,
    /// The leader is reaped last, which keeps the group's id from passing to a stranger.
    group: Pid,
    /// `None` once the group is ended.
    handle: Option<duct::Handle>,
    /// Standard output and standard error.
    streams: [Stream; 2],
}

struct Stream {
    /// `None` once it is at its end.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

enum Event {
    Answered,
    Exited,
    Stopped(Stop),
}

impl Child {
    pub(super) fn start(program: &Path, expression: duct::Expression) -> Result<Self, Error> {
        let start = || {
            janitor::hire()?;
            let ((stdout, stdout_writer), (stderr, stderr_writer)) = (io::pipe()?, io::pipe()?);
            let handle =
                expression.stdout_file(stdout_writer).stderr_file(stderr_writer).start()?;
            let group = Pid::from_raw(handle.pids()[0] as i32).expect("a child's id is positive");
            janitor::add(group);
            usage::add_running(group);
            // Dumping a compiler's core takes seconds. If this is refused, that is the only cost.
            let _ =
                prlimit(Some(group), Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
            let streams =
                [stdout, stderr].map(|pipe| Stream { pipe: Some(pipe), bytes: Vec::new() });
            Ok(Self { program: program.to_owned(), group, handle: Some(handle), streams })
        };
        start().map_err(|cause| Error::Process { program: program.to_owned(), cause })
    }

    pub(super) fn finish(
        mut self,
        scratch: &Scratch,
        limits: Limits,
        cancellation: Cancellation,
        service: Option<&AtomicU64>,
    ) -> Result<Finished, Error> {
        let meter = Meter {
            service: service.map(|count| (count, 0)),
            ..Meter::new(Duration::ZERO, limits)
        };
        let event = self.watch(scratch, limits, cancellation, meter, |_| false);
        event.and_then(|event| self.end(event, limits)).map_err(|cause| self.error(cause))
    }

    /// Calls `ask`, then waits until the output ends with `terminator`. The limits hold for this
    /// answer alone. Gives the output, or else the child's end.
    pub fn answer(
        &mut self,
        scratch: &Scratch,
        limits: Limits,
        terminator: u8,
        ask: impl FnOnce(),
    ) -> Result<Result<Vec<u8>, Finished>, Error> {
        let (cancellation, meter) =
            (Cancellation::watch(), Meter::new(usage::cpu_of(self.group), limits));
        ask();
        let is_answered = |stdout: &[u8]| stdout.last() == Some(&terminator);
        let result = match self.watch(scratch, limits, cancellation, meter, is_answered) {
            Ok(Event::Answered) => Ok(Ok(self.take_output().0)),
            event => event.and_then(|event| self.end(event, limits)).map(Err),
        };
        result.map_err(|cause| self.error(cause))
    }

    fn watch(
        &mut self,
        scratch: &Scratch,
        limits: Limits,
        cancellation: Cancellation,
        mut meter: Meter,
        is_answered: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Event> {
        // With both pipes closed nothing wakes us, but the exit is usually a moment away.
        let mut nap = Duration::from_micros(50);
        loop {
            if cancellation.has_happened() {
                return Ok(Event::Stopped(Stop::Cancelled));
            } else if self.printed() > limits.output {
                return Ok(Event::Stopped(Stop::TooMuchOutput));
            } else if is_answered(&self.streams[0].bytes) {
                return Ok(Event::Answered);
            } else if self.leader_has_exited(WaitIdOptions::NOHANG)? {
                return Ok(Event::Exited);
            }
            if meter.is_due() {
                let usage = Usage::of(self.group);
                if usage.memory > limits.memory {
                    return Ok(Event::Stopped(Stop::OutOfMemory));
                } else if meter.charge(&usage) > limits.time {
                    return Ok(Event::Stopped(Stop::TimedOut));
                } else if self.printed() + scratch.written_by_others() > limits.output {
                    return Ok(Event::Stopped(Stop::TooMuchOutput));
                }
            }
            if self.streams.iter().any(|stream| stream.pipe.is_some()) {
                self.read(TICK)?;
            } else {
                std::thread::sleep(nap);
                nap = TICK.min(nap * 2);
            }
        }
    }

    /// Reads what is ready, waiting up to `patience` for it. Says whether there was anything.
    fn read(&mut self, patience: Duration) -> io::Result<bool> {
        let pipes = self.streams.iter().filter_map(|stream| stream.pipe.as_ref());
        let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        let timeout = Timespec::try_from(patience).expect("a tick is short");
        rustix::io::retry_on_intr(|| poll(&mut polled, Some(&timeout)))?;
        let ready: Vec<bool> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();

        let open = self.streams.iter_mut().filter(|stream| stream.pipe.is_some());
        let mut buffer = [0; 1 << 16];
        for (stream, _) in open.zip(&ready).filter(|(_, ready)| **ready) {
            match stream.pipe.as_mut().expect("it is open").read(&mut buffer)? {
                0 => stream.pipe = None,
                count => stream.bytes.extend_from_slice(&buffer[..count]),
            }
        }
        Ok(ready.contains(&true))
    }

    fn end(&mut self, event: Event, limits: Limits) -> io::Result<Finished> {
        if matches!(event, Event::Stopped(_)) {
            usage::add_unwaited(
                Usage::of(self.group).cpu.saturating_sub(usage::cpu_of(self.group)),
            );
        }
        let ending = self.kill_and_reap()?;
        while self.printed() <= limits.output && self.read(Duration::ZERO)? {}
        let ending = match event {
            Event::Stopped(stop) => Ending::Stopped(stop),
            _ if self.printed() > limits.output => Ending::Stopped(Stop::TooMuchOutput),
            _ => ending,
        };
        let (stdout, stderr) = self.take_output();
        Ok(Finished { ending, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() })
    }

    fn kill_and_reap(&mut self) -> io::Result<Ending> {
        let handle = self.handle.take().expect("a child is ended once");
        // Either fails only if there is nothing left to kill. The leader may have left its group.
        let _ = kill_process_group(self.group, Signal::KILL);
        let _ = kill_process(self.group, Signal::KILL);
        janitor::remove(self.group);
        self.leader_has_exited(WaitIdOptions::empty())?;
        let status = usage::remove_running(self.group, || handle.into_output())?.status;
        Ok(match status.code() {
            Some(code) => Ending::Exited(code),
            None => Ending::Signalled(status.signal().expect("no status means a signal")),
        })
    }

    fn leader_has_exited(&self, options: WaitIdOptions) -> io::Result<bool> {
        let options = options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        Ok(rustix::io::retry_on_intr(|| waitid(WaitId::Pid(self.group), options))?.is_some())
    }

    fn printed(&self) -> u64 {
        self.streams.iter().map(|stream| stream.bytes.len() as u64).sum()
    }

    fn take_output(&mut self) -> (Vec<u8>, Vec<u8>) {
        self.streams.each_mut().map(|stream| mem::take(&mut stream.bytes)).into()
    }

    fn error(&self, cause: io::Error) -> Error {
        Error::Process { program: self.program.clone(), cause }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.handle.is_some() {
            // Nobody is left to hear of a failure.
            let _ = self.kill_and_reap();
        }
    }
}

/// Counts the time that a group would have taken on an idle machine.
struct Meter<'a> {
    cpu_at_start: Duration,
    waited: Duration,
    interval: Duration,
    last_sample: Instant,
    /// A count that is odd while we work for the group, and what it was at the last sample.
    service: Option<(&'a AtomicU64, u64)>,
}

impl Meter<'_> {
    fn new(cpu_at_start: Duration, limits: Limits) -> Self {
        let interval = (limits.time / 50).clamp(TICK, LONGEST_INTERVAL);
        Self {
            cpu_at_start,
            waited: Duration::ZERO,
            interval,
            last_sample: Instant::now(),
            service: None,
        }
    }

    fn is_due(&self) -> bool {
        self.last_sample.elapsed() >= self.interval
    }

    /// Adds one interval, however long ago the last was: we may have been suspended ourselves.
    fn charge(&mut self, usage: &Usage) -> Duration {
        self.last_sample = Instant::now();
        let is_served = self.service.as_mut().is_some_and(|(count, last)| {
            mem::replace(last, count.load(Ordering::Relaxed)) != *last || *last % 2 == 1
        });
        self.waited += match usage.activity {
            // Our own slowness is not its fault, but asking must not keep it alive for ever.
            Activity::Asleep if is_served => self.interval / 20,
            Activity::Asleep => self.interval,
            // A slow disk is the machine's fault, but a dead one must not hold us for ever.
            Activity::WaitingForDisk => self.interval / 10,
            Activity::Runnable => Duration::ZERO,
        };
        usage.cpu.saturating_sub(self.cpu_at_start) + self.waited
    }
}
