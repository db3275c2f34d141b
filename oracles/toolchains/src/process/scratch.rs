//! The folder that a tool runs in.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use super::janitor::{self, SCRATCH_PARENT, SCRATCH_PREFIX};
use crate::Error;

/// A private folder that is removed when this is dropped, or else when we die.
#[derive(Debug)]
pub struct Scratch {
    folder: tempfile::TempDir,
    /// The size of the files that we wrote ourselves, which are not a tool's output.
    inputs: AtomicU64,
}

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(&*SCRATCH_PREFIX).permissions(fs::Permissions::from_mode(0o700));
        let folder = janitor::hire()
            .and_then(|()| builder.tempdir_in(&*SCRATCH_PARENT))
            .map_err(|cause| Error::Scratch { path: SCRATCH_PARENT.clone(), cause })?;
        Ok(Self { folder, inputs: AtomicU64::new(0) })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        let path = self.path().join(name);
        let replaced = fs::metadata(&path).map_or(0, |old| old.len());
        fs::write(&path, &contents).map_err(|cause| Error::Scratch { path, cause })?;
        let size = contents.as_ref().len() as u64;
        let update = |inputs: u64| Some(inputs.saturating_sub(replaced) + size);
        self.inputs
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, update)
            .expect("it is `Some`");
        Ok(())
    }

    /// The text of a file, or `None` if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<String>, Error> {
        let path = self.path().join(name);
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::Scratch { path, cause }),
        }
    }

    /// `text` with the files in this folder called by their names alone. Debug information has
    /// whole paths, which would differ from run to run and end up in reports.
    pub(crate) fn without_path(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.path().display()), "")
    }

    /// A tool that fails for want of disk space has done nothing wrong.
    pub(crate) fn check_for_full_disk(&self, message: &str) -> Result<(), Error> {
        if message.contains("No space left on device") || message.contains("Disk quota exceeded") {
            let cause = io::ErrorKind::StorageFull.into();
            return Err(Error::Scratch { path: SCRATCH_PARENT.clone(), cause });
        }
        // Not every tool says why it could not write.
        self.write(".space", [0])
    }

    pub(super) fn written_by_others(&self) -> u64 {
        size_of_folder(self.path()).saturating_sub(self.inputs.load(Ordering::Relaxed))
    }
}

fn size_of_folder(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => size_of_folder(&entry.path()),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size).sum()
}
