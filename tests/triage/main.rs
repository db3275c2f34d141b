//! `warpsmith triage`, as a user runs it.

mod compilers;
mod confinement;
mod formats;
mod no_tools;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use warpsmith_toolchains::Toolchains;

/// A home folder to work in.
struct Home {
    folder: TempDir,
    has_tools: bool,
}

struct Ran {
    status: i32,
    printed: String,
    json: Value,
}

impl Home {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), has_tools: true }
    }

    fn without_tools() -> Self {
        Self { has_tools: false, ..Self::new() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn text(&self, file: impl AsRef<Path>, args: &[&str]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
        match self.has_tools {
            true => command.env("WARPSMITH_TOOLCHAINS", Toolchains::install_folder().unwrap()),
            false => command.env_clear(),
        };
        command.env("HOME", self.path("")).env("PRIVATE", "hush").current_dir(self.path(""));
        let output = command.arg("triage").arg(file.as_ref()).args(args).output().unwrap();
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Ran { status: output.status.code().unwrap(), printed, json }
    }

    fn triage(&self, file: impl AsRef<Path>, args: &[&str]) -> Ran {
        self.text(file, &[&["--json"], args].concat())
    }
}

impl Ran {
    #[track_caller]
    fn expect(&self, status: i32, words: &str) -> &Self {
        assert!(
            self.status == status && self.printed.contains(words),
            "{}: {}",
            self.status,
            self.printed
        );
        self
    }

    fn at_fault(&self) -> Vec<&str> {
        let rows = self.json["compilers"].as_array().unwrap().iter();
        rows.filter(|row| row["at_fault"] == true)
            .map(|row| row["spec"].as_str().unwrap())
            .collect()
    }
}

/// The entries of a folder, by name.
fn entries(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// The value of a key in a case's `about.yaml`, split where it is a list.
fn about(case: &Path, key: &str) -> Vec<String> {
    let text = fs::read_to_string(case.join("about.yaml")).unwrap();
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).unwrap();
    value.split(['[', ']', ',', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
