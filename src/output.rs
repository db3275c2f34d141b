//! Writes a command's result to standard output.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

use serde::Serialize;

/// Prints `result` as one JSON object or as text.
pub fn print(result: &(impl Serialize + Display), json: bool) -> anyhow::Result<()> {
    print_text(&if json {
        serde_json::to_string_pretty(result)? + "\n"
    } else {
        result.to_string()
    })
}

pub fn print_text(text: &str) -> anyhow::Result<()> {
    write(|out| out.write_all(text.as_bytes()))
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn write(
    print: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match print(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// "1 kernel", "2 kernels"
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
