//! The machine's tools, confined to what they need for one file.

use std::path::PathBuf;
use std::sync::OnceLock;

use warpsmith_campaign::Lab;
use warpsmith_campaign::reduction::Format;
use warpsmith_judge::{Outside, Setup};
use warpsmith_toolchains::{
    self as toolchains, Confinement, Kind, Language, Limits, Options, Scratch, Sdk, Tool,
    Toolchains,
};

use crate::render::printable;
use crate::source::Source;
use crate::{Error, Request};

const COMPATIBILITY: &str = "warpsmith_compatibility.h";
/// The names that `compatibility.h` is about.
const COMPATIBILITY_WORDS: &[&str] =
    &["__managed__", "new", "delete", "__dp4a", "__dp2a_lo", "__dp2a_hi"];

const LIBC: &str = "warpsmith_libc.h";
const LIBC_WORDS: &[&str] = &["printf", "malloc", "assert", "new"];

/// Kernels include these out of habit. Without an SDK, the prelude stands in for them.
const HABITUAL_HEADERS: &[&str] = &["cuda.h", "cuda_runtime.h", "device_launch_parameters.h"];

/// The instructions that the simulator gets through in a second, roughly, counted once for a warp.
const WORK_PER_SECOND: f64 = 25e6;

pub struct Tools {
    pub request: Request,
    pub source: Source,
    pub lab: Lab,
    pub sdk: Option<Sdk>,
    /// The `-I`, `-D` and `-std` in the specs, which other compilers need to read the same program.
    pub inherited: Vec<String>,
    /// Why nothing is confined, unless the user asked for that.
    obstacle: Option<toolchains::Error>,
    /// Holds the headers that we add.
    kit: Scratch,
    newest_clang: OnceLock<Option<Tool>>,
}

impl Tools {
    pub fn new(request: Request, mut toolchains: Toolchains) -> Result<Self, Error> {
        let words = request.specs.iter().flat_map(|spec| shlex::split(spec).unwrap_or_default());
        let mut inherited = preprocessor_flags(words);
        inherited.retain(|flag| !request.flags.contains(flag));
        let folders: Vec<PathBuf> = request
            .flags
            .iter()
            .chain(&inherited)
            .filter_map(|flag| Some(flag.strip_prefix("-I")?.into()))
            .collect();
        let sdk = toolchains.sdk();
        let is_sdk =
            |folder: &&PathBuf| sdk.as_ref().is_some_and(|sdk| folder.starts_with(&sdk.root));
        let own_folders: Vec<_> = folders.iter().filter(|it| !is_sdk(it)).cloned().collect();
        let source = Source::new(&request.path, &request.text, &own_folders);

        let kit = Scratch::new()?;
        kit.write(COMPATIBILITY, include_str!("compatibility.h"))?;
        kit.write(LIBC, include_str!("libc.h"))?;
        HABITUAL_HEADERS.iter().try_for_each(|name| kit.write(name, ""))?;
        let mut obstacle = None;
        match Confinement::new() {
            _ if request.is_unconfined => {}
            Ok(confinement) => {
                let readable = folders.iter().chain(source.headers.keys());
                toolchains =
                    toolchains.confined(confinement.reading(readable).reading([kit.path()]));
            }
            Err(error) => obstacle = Some(error),
        }
        let lab = Lab::new(toolchains, Limits::default());
        let lab = if request.uses_gpu { lab.with_gpu()? } else { lab };
        Ok(Self {
            request,
            source,
            lab,
            sdk,
            inherited,
            obstacle,
            kit,
            newest_clang: OnceLock::new(),
        })
    }

    pub fn toolchains(&self) -> &Toolchains {
        &self.lab.toolchains
    }

    pub fn setup(&self) -> Setup {
        Setup { arch: self.request.arch.clone(), limits: self.lab.limits }
    }

    pub fn newest_clang(&self) -> Option<&Tool> {
        self.newest_clang.get_or_init(|| self.toolchains().find(Kind::Clang)).as_ref()
    }

    /// Why the file's own host code and `RUN:` lines must not run, if they must not.
    pub fn refusal_to_run(&self, what: &str) -> Option<String> {
        let obstacle = self.obstacle.as_ref()?;
        Some(format!(
            "{what} did not run, since {obstacle}. If you trust the file, pass --unconfined"
        ))
    }

    pub fn caveat(&self) -> Option<String> {
        self.obstacle.as_ref().map(|obstacle| format!("the compilers ran unconfined: {obstacle}"))
    }

    /// For `main()` and `RUN:` lines.
    pub fn limits(&self) -> Limits {
        Limits { time: self.request.timeout, output: 64 << 20, ..Limits::default() }
    }

    /// The simulator's budget for one build's run of all launches.
    pub fn work(&self) -> u64 {
        (self.request.timeout.as_secs_f64() * WORK_PER_SECOND) as u64
    }

    /// The options under which `compiler` reads the file, with the SDK's headers or without.
    pub fn options(&self, compiler: &Outside, sdk: Option<&Sdk>) -> Options {
        let mut options = compiler.options.clone();
        if self.source.format == Format::LlvmIr {
            options.language = Language::LlvmIr;
            return options;
        }
        options.sdk = sdk.cloned();
        options.flags.extend(self.request.flags.iter().cloned());
        let (tool, kit) = (compiler.compiler.tool(), self.kit.path().display());
        let uses_any = |words: &[&str]| words.iter().any(|word| self.source.uses(word) > 0);
        let mut add = |flags: &[&str]| options.flags.extend(flags.iter().map(|&flag| flag.into()));
        match (tool.kind, sdk) {
            (Kind::Nvcc, Some(_)) => add(&["--extended-lambda", "--expt-relaxed-constexpr"]),
            (Kind::Clang, Some(_)) => {
                // nvcc only warns of these.
                add(&["-Wno-c++11-narrowing", "-Wno-register"]);
                // Thrust and CUB put the architecture into the names of their kernels.
                if tool.version.major < 22 {
                    add(&[&format!("-D__CUDA_ARCH_LIST__={}0", self.request.arch.number())]);
                }
                if uses_any(COMPATIBILITY_WORDS) {
                    add(&["-include", &format!("{kit}/{COMPATIBILITY}")]);
                }
            }
            (Kind::Clang, None) => {
                if HABITUAL_HEADERS.iter().any(|name| self.source.text.contains(name)) {
                    add(&["-idirafter", &kit.to_string()]);
                }
                if self.sdk.is_none() && uses_any(LIBC_WORDS) {
                    add(&["-include", &format!("{kit}/{LIBC}")]);
                }
            }
            _ => {}
        }
        options
    }

    pub fn does_not_compile(&self, spec: &str, message: &str) -> Error {
        let mut message = printable(&self.source.in_users_terms(message));
        if self.source.format == Format::Cuda && self.sdk.is_none() {
            let (missing, kind) = if self.newest_clang().is_some() {
                ("The CUDA headers were", Kind::Nvcc)
            } else {
                ("clang was", Kind::Clang)
            };
            message += &format!("\n{missing} not found; {}", kind.remedy(None));
        }
        Error::DoesNotCompile { file: self.source.name.clone(), spec: spec.to_owned(), message }
    }
}

/// The `-I`, `-D` and `-std` among `words`, each once and in one word.
fn preprocessor_flags(mut words: impl Iterator<Item = String>) -> Vec<String> {
    let mut flags = Vec::new();
    while let Some(mut word) = words.next() {
        if word == "-I" || word == "-D" {
            word += &words.next().unwrap_or_default();
        }
        if ["-I", "-D", "-std="].iter().any(|start| word.starts_with(start))
            && !flags.contains(&word)
        {
            flags.push(word);
        }
    }
    flags
}
