//! Campaigns, run as a user runs them.

mod basics;
mod misbehaving_compilers;
mod nights;
mod real_compilers;
mod survival;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const WARPSMITH: &str = env!("CARGO_BIN_EXE_warpsmith");
/// It fires on about one kernel in eight.
const PLANTED: &str = "builtin -O2 --plant=unroll-without-remainder";

/// A folder to work in, on a machine with no outside tools.
struct Machine(TempDir);

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Machine {
    fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        ["bin", "tmp"].iter().for_each(|name| fs::create_dir(machine.path(name)).unwrap());
        std::os::unix::fs::symlink(WARPSMITH, machine.path("bin/warpsmith")).unwrap();
        machine
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `line` in a shell, in which `warpsmith` is the only command.
    fn command(&self, line: &str) -> Command {
        let env =
            [("HOME", self.path("")), ("PATH", self.path("bin")), ("TMPDIR", self.path("tmp"))];
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).current_dir(self.path("")).env_clear().envs(env);
        command
    }

    fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// The exit status and the report of a campaign.
    fn fuzz(&self, arguments: &str) -> (i32, Value) {
        let ran = self.run(&format!("warpsmith fuzz --json {arguments}"));
        (ran.status, ran.json())
    }

    /// Installs a `clang-16` that runs `script` and then, unless that exits, compiles correctly.
    fn fake_clang(&self, script: &str) {
        let text = format!(
            "#!/bin/sh\nPATH=/usr/bin:/bin\n[ $1 = --version ] && echo clang version 16.0.6 && exit\n\
             {script}\nexec {WARPSMITH} compile kernel.cu --compiler 'builtin -O0' -o kernel.ptx\n"
        );
        // Written by another process: a file that ours has open for writing may not be executed.
        let mut write = Command::new("/bin/sh");
        write.args(["-c", "printf %s \"$1\" > \"$2\"", "sh", &text]).arg(self.path("bin/clang-16"));
        assert!(write.status().unwrap().success());
        fs::set_permissions(self.path("bin/clang-16"), fs::Permissions::from_mode(0o755)).unwrap();
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
