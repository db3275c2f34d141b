//! The hidden subcommand by which Warpsmith keeps the GPU's driver in a process of its own.

use crate::status::Status;

pub fn run() -> anyhow::Result<Status> {
    warpsmith_toolchains::serve_gpu()?;
    Ok(Status::Ok)
}
