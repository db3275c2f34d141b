//! The worker's side of the conversation.

use std::ffi::CString;
use std::path::Path;
use std::{fs, io};

use super::SOURCE;
use super::library::Library;
use crate::worker::{Answers, Greeting, why_unloadable};

/// Compiles with the NVRTC at `path` until standard input ends.
pub fn serve_nvrtc(path: &Path) -> io::Result<()> {
    let mut answers = Answers::take_stdout()?;
    let library = match Library::open(path) {
        Ok(library) => library,
        Err(error) => return answers.refuse(why_unloadable(&error)),
    };
    answers.send(&Greeting::Ok(library.version()))?;
    answers.serve(|flags: Vec<String>| {
        let flags = flags.into_iter().map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let source = CString::new(fs::read(SOURCE)?)?;
        Ok(library.compile(&CString::new(SOURCE)?, &source, &flags))
    })
}
