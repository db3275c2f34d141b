//! `warpsmith completions`: a script that makes a shell complete our subcommands and options.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "warpsmith", &mut script);
    output::write(|out| out.write_all(&script))?;
    Ok(Status::Ok)
}
