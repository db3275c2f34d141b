//! The `warpsmith` binary: reads the command line and hands over to a subcommand.

mod commands;
mod compilers;
mod input;
mod output;
mod progress;
mod status;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use status::Status;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Hunts miscompilations in CUDA compilers without a GPU.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let status = Cli::parse().command.run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        Status::BadUsage
    });
    ExitCode::from(status as u8)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_example_in_the_help_is_accepted() {
        let helps = Vec::from_iter(
            Cli::command()
                .get_subcommands()
                .filter_map(|it| Some(it.get_after_help()?.to_string())),
        );
        assert!(helps.len() > 10);
        for example in helps.iter().flat_map(|help| help.lines().skip(1)) {
            let words = shlex::split(example).unwrap().into_iter().take_while(|word| word != ">");
            assert!(Cli::try_parse_from(words).is_ok(), "{example}");
        }
    }
}
