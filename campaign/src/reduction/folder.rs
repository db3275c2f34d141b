//! The folder that `reduce` writes, which always holds the best case so far.

use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_corpus::{Files, names, write_atomically};
use warpsmith_kernel::launch::Launch;

use super::{Input, Refusal};

/// What describes one particular result, and so must not outlive it.
const DESCRIPTIONS: [&str; 8] = [
    names::LIT_CONFIG,
    names::FRONT_END_TEST,
    names::FINDING,
    names::ISSUE,
    names::CUDA_TEST,
    names::IR_TEST,
    names::PTX,
    names::SASS,
];

pub struct Folder {
    path: PathBuf,
    /// `kernel` and `original`, with the input's extension.
    pub(super) kernel: String,
    pub(super) original: String,
    is_started: bool,
    /// The first write of a best case that failed.
    error: Option<Refusal>,
}

impl Folder {
    /// Checks that writing into `path` loses nothing: it holds none of the files in `inputs`, and
    /// no results but those of an earlier reduction of the same text.
    pub fn claim(path: &Path, input: &Input, inputs: &[&Path]) -> Result<Self, Refusal> {
        let named = |stem: &str| match Path::new(&input.name).extension() {
            Some(extension) => format!("{stem}.{}", extension.to_string_lossy()),
            None => stem.to_owned(),
        };
        let (kernel, original) = (named("kernel"), named("original"));
        let is_ours =
            fs::read(path.join(&original)).is_ok_and(|old| old == input.source.as_bytes());
        let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let ours = [&kernel, &original, names::LAUNCH, names::ORIGINAL_LAUNCH];
        for name in ours.into_iter().chain(DESCRIPTIONS) {
            let file = path.join(name);
            if file.canonicalize().is_ok_and(|file| inputs.contains(&file)) {
                return Err(Refusal::OverwritesInput(file));
            }
            if !is_ours && file.symlink_metadata().is_ok() {
                return Err(Refusal::Occupied(file));
            }
        }
        Ok(Self { path: path.to_owned(), kernel, original, is_started: false, error: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn has_case(&self) -> bool {
        self.is_started && self.error.is_none()
    }

    /// Saves a new best case. An error waits for [`Self::read_back`].
    pub(super) fn save(&mut self, input: &Input, source: &str, launch: Option<&Launch>) {
        if self.error.is_none() {
            self.error = self.start(input).and_then(|()| self.replace(source, launch)).err();
        }
    }

    /// The best case's source, and its launch if `has_launch`, as they are on disk.
    pub(super) fn read_back(&mut self, has_launch: bool) -> Result<(String, String), Refusal> {
        self.error.take().map_or(Ok(()), Err)?;
        let read = |name: &str| {
            let path = self.path.join(name);
            fs::read_to_string(&path).map_err(|cause| Refusal::Disk { path, cause })
        };
        Ok((read(&self.kernel)?, if has_launch { read(names::LAUNCH)? } else { String::new() }))
    }

    /// Adds the rest of a finding's files.
    pub(super) fn add(&self, files: &Files) -> Result<(), Refusal> {
        files.iter().try_for_each(|(name, text)| self.write(name, text))
    }

    fn start(&mut self, input: &Input) -> Result<(), Refusal> {
        if std::mem::replace(&mut self.is_started, true) {
            return Ok(());
        }
        fs::create_dir_all(&self.path).map_err(disk(&self.path))?;
        self.write(&self.original, &input.source)?;
        let stale = DESCRIPTIONS.into_iter().chain([names::LAUNCH, names::ORIGINAL_LAUNCH]);
        for path in stale.map(|name| self.path.join(name)).filter(|path| path.exists()) {
            fs::remove_file(&path).map_err(disk(&path))?;
        }
        input.launch.iter().try_for_each(|each| self.write(names::ORIGINAL_LAUNCH, &each.to_yaml()))
    }

    /// The source and its launch belong together, so both are ready before either is replaced.
    fn replace(&self, source: &str, launch: Option<&Launch>) -> Result<(), Refusal> {
        let launch = launch.map(Launch::to_yaml);
        let mut files = vec![(self.kernel.as_str(), source)];
        files.extend(launch.as_deref().map(|text| (names::LAUNCH, text)));
        let staged = |name: &str| format!(".{name}.next");
        files.iter().try_for_each(|(name, text)| self.write(&staged(name), text))?;
        files.iter().try_for_each(|(name, _)| {
            let path = self.path.join(name);
            fs::rename(self.path.join(staged(name)), &path).map_err(disk(&path))
        })
    }

    fn write(&self, name: &str, text: &str) -> Result<(), Refusal> {
        Ok(write_atomically(&self.path.join(name), text.as_bytes()).map_err(crate::Error::from)?)
    }
}

fn disk(path: &Path) -> impl FnOnce(std::io::Error) -> Refusal {
    move |cause| Refusal::Disk { path: path.to_owned(), cause }
}
