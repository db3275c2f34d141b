//! The flags that make each compiler turn one file into PTX, all under the same rules: C++17,
//! signed `char`, no contraction of floats, and no warnings.

use super::{Language, Options, SupportFile, prelude};
use crate::{Kind, Sdk, Tool};

const PRELUDE: SupportFile = SupportFile { name: "warpsmith_prelude.h", text: prelude::for_source };

/// clang's wrapper includes these, and not every toolkit has them.
const SDK_STAND_INS: &[SupportFile] = &[
    SupportFile { name: "curand_mtgp32_kernel.h", text: |_| String::new() },
    SupportFile { name: "texture_fetch_functions.h", text: |_| String::new() },
];

/// Spares nvcc its runtime header, whose parsing is most of its start-up, and keeps the keywords
/// and built-in variables. No function is declared, so a call either is the user's own or fails.
pub const NVCC_WITHOUT_RUNTIME: &[&str] = &[
    "-D__CUDA_RUNTIME_H__",
    "-include",
    "crt/host_defines.h",
    "-include",
    "device_launch_parameters.h",
];

/// The names under which clang, nvcc and NVRTC take the architecture.
const ARCH_FLAGS: &[&str] =
    &["arch", "gpu-architecture", "gencode", "cuda-gpu-arch", "offload-arch", "march"];

/// Ours come first, so that `theirs`, the user's, override them.
pub fn flags(tool: &Tool, options: &Options, theirs: &[String]) -> Vec<String> {
    let mut flags = Flags { ours: Vec::new(), theirs };
    match (tool.kind, options.language) {
        (Kind::Clang, Language::Cuda) => flags.clang_cuda(tool, options),
        (Kind::Clang, Language::LlvmIr) => flags.clang_ir(tool, options),
        (Kind::Llc, _) => flags.llc(tool, options),
        (Kind::Nvcc, _) => flags.nvcc(options),
        _ => flags.nvrtc(tool, options),
    }
    [&flags.ours, theirs].concat()
}

/// What it takes to compile the host's side of a program against the SDK. clang also links with them.
pub fn host_flags(tool: &Tool, options: &Options, theirs: &[String]) -> Vec<String> {
    let mut flags = Flags { ours: Vec::new(), theirs };
    if tool.kind == Kind::Nvcc {
        // It cannot leave the device's side out, but it can leave that unassembled.
        flags.add(&["-w", "-Xcompiler=-ffp-contract=off"]);
        flags.setting("-arch", options.arch.virtual_name());
        flags.setting("-std", "c++17");
    } else {
        flags.add(&["--driver-mode=g++", "--cuda-host-only", "-w", "-fno-crash-diagnostics"]);
        flags.clang_language(tool, options);
    }
    [&flags.ours, theirs].concat()
}

pub fn support_files(tool: &Tool, options: &Options) -> &'static [SupportFile] {
    match (tool.kind, options.language, &options.sdk) {
        (Kind::Clang, Language::Cuda, None) => &[PRELUDE],
        (Kind::Clang, Language::Cuda, Some(_)) => SDK_STAND_INS,
        _ => &[],
    }
}

pub fn nvrtc_includes(options: &Options) -> Vec<String> {
    let flags =
        |sdk: &Sdk| ["", "/cccl"].map(|sub| format!("-I{}/include{sub}", sdk.root.display()));
    options.sdk.iter().flat_map(flags).collect()
}

/// The newest PTX that an LLVM release supports throughout, as a feature's name. Left alone, clang
/// goes by whichever toolkit it finds, and with none it picks one too old for its own output.
fn ptx_feature(llvm_release: u32) -> &'static str {
    match llvm_release {
        ..=12 => "+ptx70",
        13 => "+ptx72",
        14 | 15 => "+ptx75",
        16 => "+ptx78",
        17 => "+ptx81",
        18 => "+ptx83",
        19 => "+ptx85",
        // The code generator of 21 knows 8.8, but the front end then refuses its own builtins.
        20 | 21 => "+ptx87",
        22.. => "+ptx90",
    }
}

struct Flags<'a> {
    ours: Vec<String>,
    theirs: &'a [String],
}

impl Flags<'_> {
    fn clang_cuda(&mut self, tool: &Tool, options: &Options) {
        self.add(&["-x", "cuda", "--cuda-device-only"]);
        self.clang_language(tool, options);
        self.clang_common(tool);
    }

    fn clang_language(&mut self, tool: &Tool, options: &Options) {
        self.setting("--cuda-gpu-arch", &options.arch);
        match &options.sdk {
            Some(sdk) => self.clang_sdk(tool, sdk),
            None => {
                self.add(&["-nocudainc", "-include", PRELUDE.name]);
                self.clang_no_toolkit();
            }
        }
        // conda's clang looks for the C++ library in its own prefix, and before 20 finds none.
        if tool.banner.contains("-conda-") && tool.version.major < 20 {
            self.setting("--sysroot", "/");
            self.setting("--gcc-toolchain", "/usr");
        }
        self.setting("-std", "c++17");
        self.add(&["-fsigned-char", "-ffp-contract=off"]);
    }

    fn clang_ir(&mut self, tool: &Tool, options: &Options) {
        self.add(&["-x", "ir", "--target=nvptx64-nvidia-cuda", "-ffp-contract=off"]);
        self.setting("-march", &options.arch);
        self.clang_no_toolkit();
        self.clang_common(tool);
    }

    /// A toolkit that clang comes across would change the PTX version.
    fn clang_no_toolkit(&mut self) {
        self.add(&["-nocudalib"]);
        self.setting("--cuda-path", "/nonexistent");
    }

    fn clang_sdk(&mut self, tool: &Tool, sdk: &Sdk) {
        self.setting("--cuda-path", sdk.root.display());
        let cccl = sdk.root.join("include/cccl").display().to_string();
        self.add(&["-isystem", &cccl, "-idirafter", "."]);
        // Each of these makes up for a change in the toolkit that came after the release.
        if tool.version.major <= 21 {
            self.add(&["-D_NV_RSQRT_SPECIFIER="]);
        }
        if tool.version.major <= 15 && sdk.version.major >= 12 {
            self.add(&["-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__"]);
        }
        if tool.version.major <= 14 && sdk.version.major >= 12 {
            self.add(&["-D__noinline__=__attribute__((noinline))"]);
        }
    }

    fn clang_common(&mut self, tool: &Tool) {
        if !self.has_ptx_version() {
            self.add(&["-Xclang", "-target-feature", "-Xclang", ptx_feature(tool.version.major)]);
        }
        self.add(&["-w", "-fno-crash-diagnostics", "-S"]);
    }

    fn llc(&mut self, tool: &Tool, options: &Options) {
        self.setting("-mtriple", "nvptx64-nvidia-cuda");
        // To llc, -march is the instruction set and not the GPU.
        if !self.has_any(&["mcpu"]) {
            self.add(&[&format!("-mcpu={}", options.arch)]);
        }
        if !self.has_ptx_version() {
            self.add(&[&format!("-mattr={}", ptx_feature(tool.version.major))]);
        }
    }

    fn nvcc(&mut self, options: &Options) {
        self.add(&["-ptx", "-w"]);
        self.setting("-arch", &options.arch);
        self.setting("-std", "c++17");
        self.setting("--fmad", "false");
        // nvcc takes the sign of `char` from the host, and on x86 it is signed already.
        if !cfg!(target_arch = "x86_64") {
            self.add(&["-Xcompiler", "-fsigned-char"]);
        }
    }

    fn nvrtc(&mut self, tool: &Tool, options: &Options) {
        self.add(&["-w"]);
        self.setting("-arch", options.arch.virtual_name());
        self.setting("-std", "c++17");
        self.setting("--fmad", "false");
        if (tool.version.major, tool.version.minor) >= (11, 5) && !self.has_any(&["device-int128"])
        {
            self.add(&["--device-int128"]);
        }
        self.ours.extend(nvrtc_includes(options));
    }

    fn add(&mut self, flags: &[&str]) {
        self.ours.extend(flags.iter().map(|&flag| flag.to_owned()));
    }

    /// Left out if the user sets it: given twice, some are errors and some add up.
    fn setting(&mut self, flag: &str, value: impl std::fmt::Display) {
        let name = [flag.trim_start_matches('-')];
        let names = if ARCH_FLAGS.contains(&name[0]) { ARCH_FLAGS } else { &name };
        if !self.has_any(names) {
            self.ours.push(format!("{flag}={value}"));
        }
    }

    fn has_any(&self, names: &[&str]) -> bool {
        self.theirs.iter().filter(|flag| flag.starts_with('-')).any(|flag| {
            let name = flag.split_once('=').map_or(flag.as_str(), |(name, _)| name);
            names.contains(&name.trim_start_matches('-'))
        })
    }

    fn has_ptx_version(&self) -> bool {
        self.theirs.iter().any(|flag| flag.contains("+ptx"))
    }
}
