//! Keeps a program that runs or reads a stranger's file away from the rest of the machine.
//!
//! Landlock limits the files that it can open, a system-call filter takes away sockets and what
//! Landlock does not cover, and root loses its capabilities. None of these needs privileges or
//! namespaces, and all pass to whatever the program starts. It can still learn which files exist.

mod filter;

use std::ffi::OsString;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

use crate::Error;

/// The first version of Landlock that keeps a file from being truncated. Linux 6.2 has it.
const OLDEST_LANDLOCK: ABI = ABI::V3;

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/lib",
    "/lib64",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/debian_version",
    "/etc/lsb-release",
    "/etc/redhat-release",
    "/etc/clang",
    "/etc/localtime",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
];

/// The parts of an installation that its programs need. The prefix itself may be a home folder.
const INSTALLED: &[&str] = &[
    "bin",
    "include",
    "lib",
    "lib64",
    "libexec",
    "nvvm",
    "targets",
    "pyvenv.cfg",
    "x86_64-conda-linux-gnu",
    "aarch64-conda-linux-gnu",
];

/// The variables that say where programs and libraries are. No other is passed on.
const SEARCH_PATHS: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

/// What a confined program may read, besides the system's files, its own installation and its
/// scratch folder. That folder is all that it may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    readable: Vec<PathBuf>,
    /// Whether Landlock can keep its signals from other programs. If not, it may send none.
    has_signal_scope: bool,
}

impl Confinement {
    /// Fails if this kernel cannot confine a program.
    pub fn new() -> Result<Self, Error> {
        let required = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let files = required().handle_access(AccessFs::from_all(OLDEST_LANDLOCK));
        if files.and_then(Ruleset::create).is_err() {
            return Err(Error::NoConfinement("it needs Landlock, as of Linux 6.2"));
        } else if !filter::is_supported() {
            return Err(Error::NoConfinement("it needs seccomp, on x86-64 or AArch64"));
        }
        let has_signal_scope = required().scope(Scope::Signal).is_ok();
        Ok(Self { readable: Vec::new(), has_signal_scope })
    }

    /// Lets it read these files, and all that lies in these folders.
    pub fn reading(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.readable.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Takes back all that it was let read.
    pub(crate) fn reading_nothing(self) -> Self {
        Self { readable: Vec::new(), ..self }
    }

    /// Lets it read the programs, libraries and headers that are installed under `prefix`.
    pub fn reading_installation(self, prefix: &Path) -> Self {
        self.reading(INSTALLED.iter().map(|part| prefix.join(part)))
    }

    /// Lets it run `program`, with all that was installed with it.
    pub fn running(mut self, program: &Path) -> Self {
        for path in fs::canonicalize(program).into_iter().chain([program.to_owned()]) {
            if let Some(prefix) = path.parent().filter(|bin| bin.ends_with("bin")) {
                self = self.reading_installation(prefix.parent().unwrap_or(prefix));
            }
            self.readable.push(path);
        }
        self
    }

    pub(crate) fn environment(scratch: &Path) -> Vec<(OsString, OsString)> {
        let inherited = SEARCH_PATHS.map(|name| Some((name.into(), env::var_os(name)?)));
        inherited.into_iter().flatten().chain([("HOME".into(), scratch.into())]).collect()
    }

    /// Makes `command` confine itself just before it starts its program.
    #[allow(unsafe_code)]
    pub(crate) fn impose(&self, command: &mut Command, scratch: &Path) -> io::Result<()> {
        let rules = self.rules(scratch).map_err(io::Error::other)?;
        let rules = rules.ok_or(io::ErrorKind::Unsupported)?;
        let filter = filter::program(self.has_signal_scope);
        // SAFETY: `enter` makes only system calls, so it takes no lock that another thread held.
        unsafe { command.pre_exec(move || enter(&rules, &filter)) };
        Ok(())
    }

    fn rules(&self, scratch: &Path) -> Result<Option<OwnedFd>, RulesetError> {
        let (read, all) = (AccessFs::from_read(ABI::V6), AccessFs::from_all(ABI::V6));
        let libraries = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let libraries = env::split_paths(&libraries)
            .filter(|folder| folder.ends_with("lib") || folder.ends_with("lib64"));
        let rules = Ruleset::default()
            .handle_access(all)?
            .scope(Scope::from_all(ABI::V6))?
            .create()?
            .add_rules(path_beneath_rules(SYSTEM, read))?
            .add_rules(path_beneath_rules(libraries, read))?
            .add_rules(path_beneath_rules(&self.readable, read))?
            .add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], all))?;
        Ok(rules.into())
    }
}

/// Runs between `fork` and `exec`.
#[allow(unsafe_code)]
fn enter(rules: &OwnedFd, filter: &[libc::sock_filter]) -> io::Result<()> {
    /// `_LINUX_CAPABILITY_VERSION_3`, and the calling thread.
    const OWN_CAPABILITIES: [u32; 2] = [0x2008_0522, 0];
    let check = |result| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    let (mut header, none) = (OWN_CAPABILITIES, [0u32; 6]);
    // SAFETY: each pointer is to a live value with the layout that its system call documents.
    unsafe {
        // What the user's shell left open would be a way out.
        check(libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC))?;
        // This also keeps `exec` from giving root its capabilities back.
        check(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64).into())?;
        check(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()))?;
        check(libc::syscall(libc::SYS_landlock_restrict_self, rules.as_raw_fd(), 0))?;
        check(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &program))
    }
}
