//! The worker's side of the conversation. After any error it is ended, so it cleans up after none.

use std::ffi::CString;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::driver::{Driver, DriverError, Identity, Module};
use crate::worker::{Answers, Greeting, why_unloadable};

/// The files in the worker's folder: a cubin or PTX, and all buffers, one after another.
pub const IMAGE: &str = "image";
pub const BUFFERS: &str = "buffers";

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gives each thread so many bytes of stack.
    Stack(usize),
    /// Puts [`IMAGE`] in the place of the last module. PTX is assembled at this level.
    Load(u8),
    /// Runs a kernel on [`BUFFERS`], and writes them back.
    Launch(Call),
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    /// The size of each buffer.
    pub buffers: Vec<usize>,
    pub arguments: Vec<Argument>,
}

#[derive(Serialize, Deserialize)]
pub enum Argument {
    Value(Vec<u8>),
    Address { buffer: usize, offset: u64 },
}

pub type Answer = Result<(), DriverError>;

/// Runs kernels on the first GPU until standard input ends.
pub fn serve_gpu() -> io::Result<()> {
    let mut answers = Answers::take_stdout()?;
    let (driver, identity) = match start() {
        Ok(started) => started,
        Err(why) => return answers.refuse(why),
    };
    answers.send(&Greeting::Ok(identity))?;
    let mut module = None;
    answers.serve(|request| -> io::Result<Answer> {
        Ok(match request {
            Request::Stack(bytes) => driver.set_stack(bytes),
            Request::Load(level) => load(&driver, &mut module, fs::read(IMAGE)?, level),
            Request::Launch(call) => {
                let module = module.as_ref().expect("a module is loaded first");
                let (kernel, mut memory) = (CString::new(&*call.kernel)?, fs::read(BUFFERS)?);
                let answer = launch(&driver, module, kernel, call, &mut memory);
                fs::write(BUFFERS, memory)?;
                answer
            }
        })
    })
}

fn start() -> Greeting<(Driver, Identity)> {
    let driver = Driver::load().map_err(|error| {
        format!("NVIDIA's driver cannot be loaded ({})", why_unloadable(&error))
    })?;
    let identity = driver.start().map_err(|error| error.to_string())?;
    Ok((driver, identity))
}

fn load(driver: &Driver, module: &mut Option<Module>, image: Vec<u8>, level: u8) -> Answer {
    module.take().map_or(Ok(()), |old| driver.unload_module(old))?;
    *module = Some(driver.load_module(image, level)?);
    Ok(())
}

#[allow(unsafe_code)]
fn launch(
    driver: &Driver,
    module: &Module,
    kernel: CString,
    call: Call,
    mut memory: &mut [u8],
) -> Answer {
    let mut buffers = Vec::new();
    for size in call.buffers {
        let bytes = memory.split_off_mut(..size).expect("the file holds every buffer");
        buffers.push((driver.upload(bytes)?, bytes));
    }
    let bytes = |argument| match argument {
        Argument::Value(bytes) => bytes,
        Argument::Address { buffer, offset } => {
            let (address, _): &(u64, _) = &buffers[buffer];
            address.wrapping_add(offset).to_le_bytes().into()
        }
    };
    let mut arguments: Vec<Vec<u8>> = call.arguments.into_iter().map(bytes).collect();
    // SAFETY: `Gpu::run` takes only launches that fit their kernel. One that did not would harm
    // this process alone, which exists to be harmed.
    unsafe {
        driver.launch(module, &kernel, [call.grid, call.block], call.shared, &mut arguments)
    }?;
    buffers.into_iter().try_for_each(|(address, bytes)| driver.download(address, bytes))
}
