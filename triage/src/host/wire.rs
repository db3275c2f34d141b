//! The messages between the stand-in runtime and us.
//!
//! The runtime sends a request. We then read and write its memory as we need to, and end with an
//! answer. All numbers have 64 bits, and the orders here are those in `runtime.cpp`. Nothing that
//! comes over the socket is trusted: the program can send what it likes.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use crate::recording::word;

const MOST_FRAMES: usize = 32;

macro_rules! requests {
    ($($name:ident),*) => {
        #[derive(Clone, Copy)]
        pub enum Request { $($name),* }

        const REQUESTS: &[Request] = &[$(Request::$name),*];
    };
}

requests! {
    RegisterKernel, RegisterVariable, Allocate, AllocateMapped, RegisterMapped, Free, Copy, Fill,
    SymbolAddress, SymbolSize, MemoryType, Launch, Synchronize, Crash
}

enum Command {
    Done,
    Peek,
    Poke,
    Map,
    Trace,
}

/// What a call may find invalid, by its value in `cudaError_t`.
#[derive(Clone, Copy)]
pub enum Invalid {
    Value = 1,
    Configuration = 9,
    Symbol = 13,
}

pub struct Wire(pub UnixStream);

impl Wire {
    pub fn request(&mut self) -> io::Result<(Request, [u64; 9])> {
        let [request, arguments @ ..] = self.words::<10>()?;
        Ok((*REQUESTS.get(request as usize).ok_or(io::ErrorKind::InvalidData)?, arguments))
    }

    pub fn answer(&mut self, answer: Result<u64, Invalid>) -> io::Result<()> {
        self.command(
            Command::Done,
            answer.err().map_or(0, |error| error as u64),
            answer.unwrap_or(0),
        )
    }

    pub fn peek(&mut self, address: u64, bytes: u64) -> io::Result<Vec<u8>> {
        self.command(Command::Peek, address, bytes)?;
        let mut data = Vec::new();
        match (&self.0).take(bytes).read_to_end(&mut data)? as u64 == bytes {
            true => Ok(data),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    pub fn poke(&mut self, address: u64, data: &[u8]) -> io::Result<()> {
        self.command(Command::Poke, address, data.len() as u64)?;
        self.0.write_all(data)
    }

    pub fn map(&mut self, address: u64, bytes: u64) -> io::Result<()> {
        self.command(Command::Map, address, bytes)
    }

    /// The addresses that the calls under way will return to, innermost first.
    pub fn trace(&mut self) -> io::Result<Vec<u64>> {
        self.command(Command::Trace, 0, 0)?;
        Ok(self.words::<MOST_FRAMES>()?.into_iter().filter(|&address| address != 0).collect())
    }

    fn command(&mut self, command: Command, a: u64, b: u64) -> io::Result<()> {
        self.0.write_all([command as u64, a, b].map(u64::to_le_bytes).as_flattened())
    }

    fn words<const N: usize>(&mut self) -> io::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.0.read_exact(words.as_flattened_mut())?;
        Ok(words.map(|bytes| word(&bytes)))
    }
}
