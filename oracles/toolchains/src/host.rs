//! Builds and runs ordinary C++ programs, as a second opinion on what a kernel computes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::{Confinement, Ending, Error, Finished, Job, Limits, Scratch, Stop, Tool};

#[derive(Clone, Debug)]
pub struct HostCompiler {
    tool: Tool,
}

/// A built program, which is removed when this is dropped.
#[derive(Debug)]
pub struct HostProgram {
    folder: Scratch,
    confinement: Option<Confinement>,
}

impl HostCompiler {
    pub fn new(tool: Tool) -> Self {
        Self { tool }
    }

    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// Builds `source` under the same rules as device code, and then `flags`.
    pub fn build(&self, source: &str, flags: &[&str]) -> Result<HostProgram, Error> {
        let folder = Scratch::new()?;
        folder.write("main.cpp", source)?;
        // Sanitizers make a large file slow to compile, and its assembly huge.
        let limits = Limits { time: Duration::from_secs(600), memory: 8 << 30, output: 2 << 30 };
        let rules = ["-std=c++17", "-fsigned-char", "-ffp-contract=off", "-w"];
        let job = self.tool.job().args(rules).args(["main.cpp", "-o", "main"]).args(flags);
        let finished = job.limits(limits).run(&folder)?;
        match finished.ending {
            Ending::Exited(0) => HostProgram::new(folder, &self.tool),
            Ending::Stopped(Stop::Cancelled) => Err(Error::Cancelled),
            _ => Err(Error::HostBuild { message: finished.message() }),
        }
    }
}

impl HostProgram {
    /// The file `main` that `linker` has made in `folder`. If the linker is confined, so is the
    /// program, to the linker's own libraries.
    pub fn new(folder: Scratch, linker: &Tool) -> Result<Self, Error> {
        // A confined linker cannot change a file's mode.
        let path = folder.path().join("main");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700))
            .map_err(|cause| Error::Scratch { path, cause })?;
        let installed = linker.installed_program().unwrap_or_else(|| linker.path.clone());
        let confinement =
            linker.confinement.clone().map(|it| it.reading_nothing().running(&installed));
        Ok(Self { folder, confinement })
    }

    /// The file and the line of each of these addresses of code, as binutils prints them.
    pub fn lines(&self, addresses: impl Iterator<Item = u64>) -> Result<String, Error> {
        let job = Job::new("/usr/bin/addr2line")
            .args(["-e", "main"])
            .args(addresses.map(|it| format!("{it:#x}")));
        Ok(job.confined(self.confinement.clone()).run(&self.folder)?.stdout_text())
    }

    pub fn run(&self, stdin: &[u8], limits: Limits) -> Result<Finished, Error> {
        let scratch = Scratch::new()?;
        scratch.write("stdin", stdin)?;
        self.job().stdin("stdin").limits(limits).run(&scratch)
    }

    /// For a run with arguments or variables.
    pub fn job(&self) -> Job {
        Job::new(self.folder.path().join("main")).confined(self.confinement.clone())
    }
}
