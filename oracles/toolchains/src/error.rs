//! Faults of the machine, of the user's request or of ours. None is a compiler's bug.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the compiler `{spec}`: {reason}")]
    BadSpec { spec: String, reason: &'static str },
    #[error("`{0}` is not a GPU architecture; write one such as sm_80 or sm_90a")]
    BadArch(String),
    #[error("{name} was not found; {remedy}")]
    NotFound { name: String, remedy: String },
    #[error("{} is not {wanted}: asked for its version, it {answer}", .program.display())]
    Unrecognised { program: PathBuf, wanted: &'static str, answer: String },
    #[error("`{spec}` does not compile {language}")]
    WrongLanguage { spec: String, language: crate::Language },
    /// A flag or the architecture is unknown to the compiler, or it is broken.
    #[error("`{spec}` cannot compile even an empty kernel for {arch}: {message}")]
    Unusable { spec: String, arch: crate::Arch, message: String },
    #[error("cannot load {}: {message}", .library.display())]
    Nvrtc { library: PathBuf, message: String },
    #[error("the host's compiler did not build the program: {message}")]
    HostBuild { message: String },
    #[error("there is no GPU to use: {0}")]
    NoGpu(String),
    #[error("cannot run {}: {cause}", .program.display())]
    Process { program: PathBuf, cause: io::Error },
    #[error("cannot use the scratch space at {} (TMPDIR moves it): {cause}", .path.display())]
    Scratch { path: PathBuf, cause: io::Error },
    #[error("programs cannot be confined on this machine: {0}")]
    NoConfinement(&'static str),
    /// [`crate::cancel_all`] ended a step that has no other way to say so.
    #[error("interrupted")]
    Cancelled,
}
