//! Everything that uses a GPU, run as a user runs it, against the stand-in driver in `driver/`.

mod calibration;
mod findings;
mod runner;
mod triage;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A folder to work in, on a machine with the stand-in for a GPU and no outside tools.
struct Machine(TempDir);

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Machine {
    fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        ["bin", "lib"].iter().for_each(|name| fs::create_dir(machine.path(name)).unwrap());
        symlink(env!("CARGO_BIN_EXE_warpsmith"), machine.path("bin/warpsmith")).unwrap();
        // Cargo puts a dependency beside the tests that depend on it.
        let driver =
            std::env::current_exe().unwrap().with_file_name("libwarpsmith_stand_in_driver.so");
        assert!(driver.exists(), "{} was not built", driver.display());
        symlink(driver, machine.path("lib/libcuda.so.1")).unwrap();
        // These come first on PATH, and so hide any toolkit that the real machine has.
        machine.install("ptxas", "echo 'Ptx optimizing assembler, V99.0.0'");
        machine
    }

    /// With a ptxas whose cubins the stand-in can run, which runs `script` first, and an nvdisasm.
    fn with_ptxas(script: &str) -> Self {
        let machine = Self::new();
        let version = |title| format!("[ $1 = --version ] && echo '{title}, V13.0.88' && exit");
        let assemble = "{ echo \"// $2\"; cat kernel.ptx; } > kernel.cubin";
        machine.install(
            "ptxas",
            &format!("{}\n{script}\n{assemble}", version("Ptx optimizing assembler")),
        );
        let disassemble = "echo \"SASS from $(head -1 kernel.cubin)\"";
        machine.install("nvdisasm", &format!("{}\n{disassemble}", version("CUDA disassembler")));
        machine
    }

    fn install(&self, name: &str, script: &str) {
        // Written by another process: a file that ours has open for writing may not be executed.
        let text = format!("#!/bin/sh\nPATH=/usr/bin:/bin:$PATH\n{script}\n");
        let mut write = Command::new("/bin/sh");
        write.args(["-c", "printf %s \"$1\" > \"$2\" && chmod +x \"$2\"", "sh", &text]);
        assert!(write.arg(self.path("bin").join(name)).status().unwrap().success());
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn run(&self, line: &str) -> Ran {
        self.write("calls", "");
        let env =
            [("HOME", ""), ("PATH", "bin"), ("LD_LIBRARY_PATH", "lib"), ("STAND_IN_LOG", "calls")];
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).current_dir(self.path("")).env_clear();
        let output =
            command.envs(env.map(|(name, path)| (name, self.path(path)))).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// How often the last command called a function of the driver.
    fn calls(&self, function: &str) -> usize {
        self.read("calls").lines().filter(|line| *line == function).count()
    }
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    fn expect(&self, status: i32, words: &str) {
        let printed = format!("{}{}", self.stdout, self.stderr);
        assert!(self.status == status && printed.contains(words), "{}: {printed}", self.status);
    }
}
