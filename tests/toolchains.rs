//! The real tools. These tests live here because NVRTC's worker is the `warpsmith` binary.

use std::time::Duration;

use warpsmith_toolchains::{
    Compiled, Compiler, Error, Job, Kind, Language, Limits, Options, Scratch, Stop, Toolchains,
    Unjudged, Validity, cpu_time,
};

/// Uses all that the prelude offers, and an indirect call.
const KERNEL: &str = r#"
struct Pair { int a; long long b; };
__constant__ int scale[2] = {3, 5};
__device__ __noinline__ Pair twice(int x) { return {x * 2, x}; }
__device__ __noinline__ Pair negate(int x) { return {-x, x}; }
__device__ Pair (*table[2])(int) = {twice, negate};
__host__ __device__ __forceinline__ int next(int x) { return x + 1; }
static_assert((char)-1 < 0 && __cplusplus == 201703L && sizeof(__int128) == 16);

extern "C" __global__ void __launch_bounds__(32) k(const int *in, unsigned *out, float *f) {
  __shared__ __align__(16) int tile[32];
  int unused;
  unsigned id = blockIdx.x * blockDim.x + threadIdx.x + gridDim.y * warpSize;
  tile[threadIdx.x] = table[in[id] & 1](in[0]).a * scale[id & 1];
  __syncthreads();
  int v = next(tile[31 - threadIdx.x]);
  out[id] = __ballot_sync(~0u, v) + __shfl_sync(~0u, v, 3) + __shfl_sync(~0u, id, 1, 16) +
            __shfl_xor_sync(~0u, v, 1) + __shfl_xor_sync(~0u, id, 2);
  f[(size_t)id] = f[0] * f[1] + f[2] + v;
}
"#;

fn toolchains() -> Toolchains {
    Toolchains::from_environment().with_nvrtc_worker(env!("CARGO_BIN_EXE_warpsmith"))
}

fn compiler(spec: &str) -> Compiler {
    toolchains().compiler(spec).unwrap()
}

/// Every clang that is installed, of which there must be one.
fn clangs() -> Vec<Compiler> {
    let toolchains = toolchains();
    toolchains.require(Kind::Clang).unwrap();
    let specs = toolchains.find_all(Kind::Clang).into_iter().map(|tool| tool.name() + " -O2");
    specs.map(|spec| toolchains.compiler(&spec).unwrap()).collect()
}

fn cuda_compilers() -> Vec<Compiler> {
    clangs().into_iter().chain(["nvcc", "nvrtc"].map(compiler)).collect()
}

#[track_caller]
fn ptx(compiler: &Compiler, source: &str, options: &Options) -> String {
    match compiler.compile(source, options) {
        Ok(Compiled::Ptx(ptx)) => ptx,
        other => panic!("{}: {other:?}", compiler.command(options)),
    }
}

fn validity(ptx: &str) -> Validity {
    toolchains().ptxas().expect("ptxas is installed").check(ptx, Limits::default()).unwrap()
}

fn for_arch(arch: &str) -> Options {
    Options { arch: arch.parse().unwrap(), ..Options::default() }
}

#[test]
#[ignore = "needs clang, nvcc, NVRTC and ptxas"]
fn every_compiler_gives_valid_ptx_for_every_architecture_it_knows() {
    for compiler in cuda_compilers() {
        let tool = compiler.tool();
        for (arch, since) in [("sm_75", 13), ("sm_80", 13), ("sm_90", 16), ("sm_120", 20)] {
            if tool.kind == Kind::Clang && tool.version.major < since {
                let result = compiler.compile(KERNEL, &for_arch(arch));
                assert!(matches!(result, Err(Error::Unusable { .. })), "{result:?}");
                continue;
            }
            let ptx = ptx(&compiler, KERNEL, &for_arch(arch));
            for wanted in [&format!(".target {arch}"), ".callprototype", "shfl.sync.bfly", "mul.rn"]
            {
                assert!(ptx.contains(wanted), "{} left out {wanted}", compiler.spec());
            }
            assert_eq!(validity(&ptx), Validity::Accepted, "{} for {arch}", compiler.spec());
        }
    }
}

#[test]
#[ignore = "needs clang, nvcc and NVRTC"]
fn a_refusal_keeps_its_line_and_a_bad_request_is_an_error() {
    for compiler in cuda_compilers() {
        let compiled = compiler.compile("\n\nint x = y;", &Options::default()).unwrap();
        let Compiled::Rejected(message) = compiled else { panic!("{compiled:?}") };
        assert!(message.starts_with("kernel.cu:3:") || message.starts_with("kernel.cu(3)"));
        for options in [for_arch("sm_99"), Options::default().with_flags(["--no-such-flag"])] {
            let result = compiler.compile(KERNEL, &options);
            assert!(matches!(result, Err(Error::Unusable { .. })), "{result:?}");
        }
    }
}

#[test]
#[ignore = "needs clang, nvcc, NVRTC and the CUDA headers"]
fn the_sdks_headers_can_replace_the_prelude() {
    let sdk = toolchains().sdk().expect("the headers are installed");
    let options = Options { sdk: Some(sdk), ..Options::default() };
    let source = format!("#include <cuComplex.h>\n{KERNEL}");
    for compiler in cuda_compilers() {
        assert_eq!(validity(&ptx(&compiler, &source, &options)), Validity::Accepted);
    }
}

#[test]
#[ignore = "needs clang and g++'s headers"]
fn every_clang_finds_the_standard_library() {
    for clang in clangs() {
        let source = "#include <cstdint>\n__global__ void k(std::uint8_t *out) { *out = 1; }";
        assert!(ptx(&clang, source, &Options::default()).contains(".entry _Z1kPh"));
    }
}

/// For nvcc this also shows that leaving out its runtime header changes nothing.
#[test]
#[ignore = "needs clang-22 and nvcc"]
fn the_command_gives_the_same_ptx_when_pasted() {
    let source: String = KERNEL.lines().filter(|line| !line.contains("_sync(")).collect();
    for compiler in ["clang-22 -O2 '-DNOTE=$a b'", "nvcc"].map(compiler) {
        let (options, folder) = (Options::default(), Scratch::new().unwrap());
        folder.write("kernel.cu", &source).unwrap();
        for file in compiler.support_files(&options) {
            folder.write(file.name, (file.text)(&source)).unwrap();
        }
        let shell = Job::new("/bin/sh").args(["-c", &compiler.command(&options)]);
        assert!(shell.run(&folder).unwrap().succeeded());
        assert_eq!(folder.read("kernel.ptx").unwrap(), Some(ptx(&compiler, &source, &options)));
    }
}

#[test]
#[ignore = "needs clang"]
fn a_crash_has_one_signature_in_every_release() {
    for clang in clangs() {
        let compiled = clang.compile("#pragma clang __debug crash", &Options::default()).unwrap();
        let Compiled::Crashed(crash) = compiled else { panic!("{compiled:?}") };
        let signature = "crash in clang::Preprocessor::HandlePragmaDirective";
        assert_eq!(crash.signature, signature, "{}", crash.log);
    }
}

#[test]
#[ignore = "needs clang-22, llc-22, opt-22 and ptxas"]
fn ir_goes_through_opt_and_then_llc_or_clang() {
    let ir = ptx(&compiler("clang-22 -O1"), KERNEL, &Options::default().with_flags(["-emit-llvm"]));
    let opt = toolchains().find_release(Kind::Opt, 22).expect("opt-22 is installed");
    let ir = opt.run_on(&ir, &["-S", "-passes=gvn"], Limits::default()).unwrap().stdout_text();
    let options = |arch| Options { language: Language::LlvmIr, ..for_arch(arch) };
    for compiler in ["llc-22 -O0", "clang-22 -O2"].map(compiler) {
        let ptx = ptx(&compiler, &ir, &options("sm_80"));
        assert!(ptx.contains(".entry k"));
        assert_eq!(validity(&ptx), Validity::Accepted);
        assert!(matches!(
            compiler.compile("nonsense", &options("sm_80")),
            Ok(Compiled::Rejected(_))
        ));
        assert!(matches!(compiler.compile(&ir, &options("sm_99")), Err(Error::Unusable { .. })));
    }
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_judges_only_what_it_can() {
    let module = |version: &str, arch: &str, body: &str| {
        let head = format!(".version {version}\n.target {arch}\n.address_size 64");
        validity(&format!("{head}\n.visible .entry k() {{ {body}; }}"))
    };
    assert_eq!(module("7.0", "sm_80", "ret"), Validity::Accepted);
    assert!(
        matches!(module("7.0", "sm_80", "rat"), Validity::Rejected(why) if why.contains("rat"))
    );
    assert!(matches!(module("99.0", "sm_80", "ret"), Validity::Unjudged(Unjudged::TooNew(_))));
    assert!(matches!(module("7.0", "sm_20", "ret"), Validity::Unjudged(Unjudged::UnknownArch(_))));
    let huge = ".shared .b8 a[900000]; st.volatile.shared.b8 [a], 1";
    assert!(matches!(module("7.0", "sm_80", huge), Validity::Unjudged(Unjudged::TooLarge(_))));
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_serves_many_threads_and_outlives_a_time_out() {
    let nvrtc = compiler("nvrtc");
    let first = ptx(&nvrtc, KERNEL, &Options::default());
    let limits = Limits { time: Duration::from_millis(500), ..Limits::default() };
    // Each macro doubles the one before it.
    let macros: String = (1..40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let endless = format!("#define M0 ;\n{macros}M39");
    let compiled = nvrtc.compile(&endless, &Options { limits, ..Options::default() });
    assert_eq!(compiled.unwrap(), Compiled::Stopped(Stop::TimedOut));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(ptx(&nvrtc, KERNEL, &Options::default()), first));
        }
    });
}

/// A library that calls itself NVRTC, counts its compiles, and does as the source says.
const FAKE_NVRTC: &str = r#"
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
static std::string source;
static int compiles;
extern "C" {
int nvrtcVersion(int *major, int *minor) { *major = 12; *minor = 1; return 0; }
int nvrtcCreateProgram(void **, const char *text) { source = text; return 0; }
int nvrtcDestroyProgram(void **) { return 0; }
int nvrtcCompileProgram(void *) {
  printf("noise"); fflush(stdout);
  if (source == "crash" || (source == "crash if used" && compiles)) abort();
  if (source == "exit") exit(0);
  if (source == "work") for (auto end = clock() + CLOCKS_PER_SEC / 4; clock() < end;) {}
  compiles++;
  return 0;
}
int nvrtcGetPTXSize(void *, size_t *size) { *size = 16; return 0; }
int nvrtcGetPTX(void *, char *ptx) { sprintf(ptx, "%d", compiles); return 0; }
int nvrtcGetProgramLogSize(void *, size_t *size) { *size = 1; return 0; }
int nvrtcGetProgramLog(void *, char *log) { *log = 0; return 0; }
}"#;

#[test]
#[ignore = "needs g++"]
fn a_crash_of_nvrtc_costs_one_worker() {
    let folder = Scratch::new().unwrap();
    folder.write("fake.cpp", FAKE_NVRTC).unwrap();
    let build = toolchains().require(Kind::HostCompiler).unwrap().job();
    let build = build.args(["-shared", "-fPIC", "fake.cpp", "-o", "libnvrtc.so"]);
    assert!(build.run(&folder).unwrap().succeeded());
    let nvrtc = compiler(&format!("{}/libnvrtc.so", folder.path().display()));
    assert_eq!(nvrtc.tool().version.to_string(), "12.1");

    let (options, before) = (Options::default(), cpu_time().children);
    assert_eq!([(); 2].map(|()| ptx(&nvrtc, "work", &options)), ["1", "2"]);
    assert!(cpu_time().children - before >= Duration::from_millis(400));
    assert_eq!(ptx(&nvrtc, "crash if used", &options), "1");
    for (source, signature) in [("crash", "abort"), ("exit", "the library ended its process")] {
        let compiled = nvrtc.compile(source, &options).unwrap();
        assert!(matches!(compiled, Compiled::Crashed(crash) if crash.signature == signature));
    }
    assert_eq!(ptx(&nvrtc, "", &options), "1");
}

#[test]
#[ignore = "needs g++"]
fn a_host_program_runs_under_the_sanitizers() {
    let host = toolchains().host_compiler().expect("g++ is installed");
    let source = r#"#include <cstdio>
        int main() { int n; scanf("%d", &n); printf("%d", 1 << n); }"#;
    let flags = ["-fsanitize=undefined,address", "-fno-sanitize-recover=all"];
    let program = host.build(source, &flags).unwrap();
    assert_eq!(program.run(b"4", Limits::default()).unwrap().stdout_text(), "16");
    let undefined = program.run(b"40", Limits::default()).unwrap();
    assert!(!undefined.succeeded() && undefined.stderr.contains("shift exponent 40"));
    assert!(matches!(host.build("int main(", &[]), Err(Error::HostBuild { .. })));
}
