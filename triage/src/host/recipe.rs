//! The commands that make a program of the host code and the stand-in runtime.

use std::collections::BTreeSet;

use warpsmith_judge::Outside;
use warpsmith_toolchains::{
    Error, Finished, HostProgram, Job, Kind, Language, Options, Scratch, Sdk, SupportFile, Tool,
};

use crate::outcome::first_error;
use crate::tools::Tools;

/// clang registers the kernels only if it has some GPU code to embed.
const NO_GPU_CODE: SupportFile = SupportFile { name: "no.fatbin", text: |_| "\0".to_owned() };
const RUNTIME: SupportFile =
    SupportFile { name: "runtime.cpp", text: |_| include_str!("runtime.cpp").to_owned() };

pub struct Recipe {
    jobs: [Job; 3],
    support: &'static [SupportFile],
    linker: Tool,
}

impl Recipe {
    /// None for an nvcc that has no C++ compiler to go with it.
    pub fn new(tools: &Tools, outside: &Outside, sdk: &Sdk) -> Option<Self> {
        let (compiler, options) = (&outside.compiler, tools.options(outside, Some(sdk)));
        let cuda = compiler.host_job(&options);
        let (cuda, plain, linker) = if compiler.tool().kind == Kind::Clang {
            let cuda =
                cuda.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", NO_GPU_CODE.name]);
            let plain = compiler.host_job(&Options { flags: Vec::new(), ..options.clone() });
            (
                cuda.args(["-gline-tables-only", "-gdwarf-4", "-x", "cuda"]),
                plain,
                compiler.tool().clone(),
            )
        } else {
            let linker = tools.toolchains().find(Kind::HostCompiler)?;
            (cuda.args(["-Xcompiler=-g1"]), linker.job(), linker)
        };
        let settings = [
            format!("-I{}/include", sdk.root.display()),
            format!("-DWARPSMITH_ARCH={}", options.arch.number()),
        ];
        let jobs = [
            cuda.args(["-c", Language::Cuda.file_name(), "-o", "main.o"]),
            plain.clone().args(settings).args(["-c", RUNTIME.name, "-o", "runtime.o"]),
            plain.args(["main.o", "runtime.o", "-no-pie", "-pthread", "-ldl", "-o", "main"]),
        ];
        Some(Self { jobs, support: compiler.support_files(&options), linker })
    }

    /// Gives the program, or why there is none.
    pub fn make(&self, source: &str) -> Result<Result<HostProgram, String>, Error> {
        let folder = Scratch::new()?;
        folder.write(Language::Cuda.file_name(), source)?;
        self.support
            .iter()
            .chain(&[NO_GPU_CODE, RUNTIME])
            .try_for_each(|file| folder.write(file.name, (file.text)(source)))?;
        for job in &self.jobs {
            let finished = job.run(&folder)?;
            if !finished.succeeded() {
                return Ok(Err(why_not(&finished)));
            }
        }
        HostProgram::new(folder, &self.linker).map(Ok)
    }
}

fn why_not(finished: &Finished) -> String {
    let message = finished.message();
    let missing = message
        .split("undefined reference to `")
        .skip(1)
        .filter_map(|rest| rest.split('\'').next());
    let missing: Vec<_> = missing.collect::<BTreeSet<_>>().into_iter().take(8).collect();
    match missing[..] {
        [] => format!("main() cannot be built: {}", first_error(&message)),
        _ => format!(
            "main() needs `{}`, which neither the file nor the stand-in CUDA runtime has",
            missing.join("`, `")
        ),
    }
}
