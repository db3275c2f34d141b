//! `warpsmith reduce`, as a user runs it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use warpsmith_backend::PLANTED_FAULTS;
use warpsmith_generator::{Profile, from_seed};
use warpsmith_judge::{Builtin, Judge, Scrutiny, Subject, Verdict};
use warpsmith_kernel::launch::Launch;

struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with_subject(subject: &Subject) -> Self {
        let desk = Self::new();
        desk.write("bug.cu", &subject.case.program.to_string());
        desk.write("launch.yaml", &subject.case.launch.to_yaml());
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn script(&self, body: &str) {
        self.write("test.sh", &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path("test.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
        command.current_dir(self.0.path()).arg("reduce").args(args);
        command
    }

    fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    fn reduce(&self, args: &[&str]) -> Value {
        let output = self.run(&[args, &["--json"]].concat());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[track_caller]
    fn refuses(&self, args: &[&str], status: i32, words: &str) {
        let output = self.run(args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{message}");
        assert!(message.contains(words), "{message}");
    }

    fn result(&self, out: &str) -> Subject {
        let launch = Launch::from_yaml(&self.read(&format!("{out}/launch.yaml"))).unwrap();
        let subject = Subject::parse(&self.read(&format!("{out}/kernel.cu")), launch.clone());
        let subject = subject.unwrap();
        assert_eq!(subject.case.launch, launch);
        subject
    }
}

fn spec(faults: &[&str]) -> String {
    faults.iter().fold("builtin -O2".to_owned(), |spec, fault| format!("{spec} --plant={fault}"))
}

fn fails(subject: &Subject, faults: &[&str]) -> bool {
    let flags: Vec<String> = faults.iter().map(|fault| format!("--plant={fault}")).collect();
    let compiler = Builtin::new(&flags, &Default::default()).unwrap();
    let verdicts = Judge::new(None).batch(&compiler, &[subject], Scrutiny::Never).unwrap();
    matches!(verdicts[0], Verdict::Fail(_))
}

fn hits(faults: &[&str]) -> impl Iterator<Item = Subject> {
    let generated = (0..2000).map(|seed| from_seed(seed, &Profile::default()));
    let subjects = generated.map(|each| each.subject);
    subjects.filter(|subject| fails(subject, faults))
}

const FAULT: &str = "extension-merged";

#[test]
fn a_wrong_result_becomes_a_small_finding_whatever_the_jobs() {
    let desk = Desk::with_subject(&hits(&[FAULT]).next().unwrap());
    let (source, spec) = (desk.read("bug.cu"), spec(&[FAULT]));
    let report = desk.reduce(&["bug.cu", "--compiler", &spec, "--out", "one", "--jobs", "1"]);
    desk.reduce(&["bug.cu", "--compiler", &spec, "--out", "four", "--jobs", "4"]);

    assert!(report["tokens_before"].as_u64().unwrap() > 300, "{report}");
    assert!(report["tokens_after"].as_u64().unwrap() <= 40, "{report}");
    assert!((2..100).contains(&report["compiler_calls"].as_u64().unwrap()), "{report}");
    assert_eq!(report["blame"], "simplify");
    assert!(fails(&desk.result("one"), &[FAULT]));
    for name in ["kernel.cu", "launch.yaml"] {
        assert_eq!(desk.read(&format!("one/{name}")), desk.read(&format!("four/{name}")));
    }
    assert!(desk.path("one/finding.yaml").exists() && desk.path("one/issue.md").exists());
    assert_eq!([desk.read("bug.cu"), desk.read("one/original.cu")], [&*source; 2]);
}

#[test]
fn among_many_faults_a_reduction_stays_with_its_pass() {
    let faults = [
        "forward-past-indexed-store",
        "unroll-inclusive-bound",
        "forward-past-call",
        "extension-merged",
        "extension-numbered-alike",
        "mul-wide-mixed-signs",
        "shift-mask-dropped",
        "dead-argument-at-join",
    ];
    let mut reduced = 0;
    for original in hits(&faults).take(10) {
        let desk = Desk::with_subject(&original);
        desk.reduce(&["bug.cu", "--compiler", &spec(&faults), "--out", "out"]);
        let result = desk.result("out");
        let passes = |subject: &Subject| {
            let planted = PLANTED_FAULTS.iter().filter(|fault| faults.contains(&fault.name));
            BTreeSet::from_iter(
                planted.filter(|fault| fails(subject, &[fault.name])).map(|fault| fault.pass),
            )
        };
        assert!(!passes(&result).is_disjoint(&passes(&original)), "{}", result.case.program);
        reduced += 1;
    }
    assert_eq!(reduced, 10);
}

#[test]
fn nothing_of_the_users_is_overwritten() {
    let desk = Desk::with_subject(&hits(&[FAULT]).next().unwrap());
    let spec = spec(&[FAULT]);
    let args = |file, out| [file, "--compiler", &spec, "--out", out];
    desk.refuses(&args("bug.cu", "."), 2, "launch.yaml is an input");
    desk.reduce(&args("bug.cu", "out"));
    desk.reduce(&args("bug.cu", "out"));
    desk.refuses(&args("out/kernel.cu", "out"), 2, "kernel.cu is an input");
    desk.write("bug.cu", &(desk.read("bug.cu") + "\n"));
    desk.refuses(&args("bug.cu", "out"), 2, "would be overwritten");
}

#[test]
fn what_cannot_be_blamed_on_a_compiler_is_refused() {
    let desk = Desk::new();
    desk.write("launch.yaml", "grid: 1\nblock: 1\nargs: [{buffer: i32, len: 1, expect: [7]}]");
    for (body, status, words) in [
        ("*out = 1;", 2, "no failure to reduce"),
        ("\nout[1] = 1;", 3, "undefined behaviour on line 2"),
        ("*out = [] { return 1; }();", 2, "rule out undefined behaviour"),
    ] {
        desk.write("bug.cu", &format!("__global__ void k(int *out) {{ {body} }}"));
        desk.refuses(&["bug.cu", "--compiler", "builtin", "--out", "out"], status, words);
        assert!(!desk.path("out").exists());
    }
}

#[test]
fn a_script_runs_as_under_c_reduce() {
    let desk = Desk::new();
    desk.write(
        "my bug.ll",
        "define void @f() {\r\n  %a = add i32 1, 2 ; sum\r\n  ret void\r\n}\r\n",
    );
    desk.script(
        r#"[ $# = 0 ] && [ "$(ls -A)" = "my bug.ll" ] && [ -z "$LLVM_DISABLE_SYMBOLIZATION" ] &&
           grep -q 'add i32' "my bug.ll""#,
    );
    for jobs in ["1", "3"] {
        let report =
            desk.reduce(&["my bug.ll", "--test", "test.sh", "--out", jobs, "--jobs", jobs]);
        assert_eq!((&report["tokens_after"], &report["blame"]), (&2.into(), &Value::Null));
        assert_eq!(desk.read(&format!("{jobs}/kernel.ll")), "add i32\r\n");
    }
}

#[test]
fn under_a_script_a_kernel_of_the_subset_stays_defined() {
    let desk = Desk::new();
    desk.write("bug.cu", "__global__ void k(int *o, int n) { int d = n + 1; *o = 90 % d * 2; }");
    desk.write(
        "launch.yaml",
        "grid: 1\nblock: 1\nargs: [{buffer: i32, len: 1}, {scalar: i32, value: 3}]",
    );
    desk.script("grep -q % bug.cu && grep -q args launch.yaml");
    let report = desk.reduce(&["bug.cu", "--test", "test.sh", "--out", "out"]);
    assert!(report["tokens_after"].as_u64().unwrap() <= 18, "{report}");
    assert!(desk.result("out").case.program.to_string().contains('%'));
}

#[test]
fn a_script_is_checked_before_it_is_trusted() {
    let desk = Desk::new();
    let args = ["bug.cu", "--test", "test.sh", "--out", "out", "--timeout", "300ms"];
    desk.write("bug.cu", "int x;");
    desk.write("test.sh", "true");
    desk.refuses(&args, 2, "chmod +x");
    for (body, words) in [
        ("true", "an empty program passes"),
        ("echo no luck >&2; exit 3", "no luck"),
        ("sleep 60", "ran out of time"),
    ] {
        desk.script(body);
        desk.refuses(&args, 2, words);
    }
}

#[test]
fn an_interrupt_leaves_the_best_so_far() {
    let desk = Desk::new();
    desk.write("bug.cu", "int a;\nint needle;\nint b;\nint c;\n");
    let stuck = desk.path("stuck");
    desk.script(&format!(
        "grep -q needle bug.cu || exit 1\ngrep -q 'int a' bug.cu && exit\n: >'{}'\nsleep 60",
        stuck.display()
    ));
    let mut command = desk.command(&["bug.cu", "--test", "test.sh", "--out", "out", "-j", "1"]);
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while !stuck.exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(4));
    assert_eq!(desk.read("out/kernel.cu"), "int a;\nint needle;\n");
}

const CRASHES_CLANG_15: &str = "
struct Pair { int a; long b; };
__device__ __noinline__ int sum(Pair pair, int extra) { return pair.a + pair.b + extra; }
__device__ __noinline__ int first(Pair pair, int extra) { return pair.a * extra; }
__device__ int (*table[2])(Pair, int) = {sum, first};
__global__ void k(int *out, int n) {
  Pair pair = {n, 5};
  for (int i = 0; i < 3; i++) out[0] += i * n;
  out[1] = table[n & 1](pair, out[0]);
}";

#[test]
#[ignore = "needs clang 15"]
fn a_real_crash_is_reduced_inside_the_subset_and_outside_it() {
    let desk = Desk::new();
    desk.write(
        "launch.yaml",
        "grid: 1\nblock: 1\nargs: [{buffer: i32, len: 2}, {scalar: i32, value: 3}]",
    );
    for (name, header) in [("typed", ""), ("text", "template <class T> struct Box { T x; };")] {
        desk.write("bug.cu", &format!("{header}{CRASHES_CLANG_15}"));
        let report = desk.reduce(&["bug.cu", "--compiler", "clang-15 -O2", "--out", name]);
        assert_eq!(report["kind"], "crash");
        assert!(report["tokens_after"].as_u64().unwrap() <= 70, "{report}");
    }
    desk.result("typed");
}

#[test]
#[ignore = "needs ptxas"]
fn ptx_shrinks_around_what_ptxas_rejects() {
    let desk = Desk::new();
    desk.write(
        "bug.ptx",
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() {\n.reg .b32 %r<3>;\n\
         mov.u32 %r1, 4;\nfrob.u32 %r2, %r1;\nadd.u32 %r2, %r1, 1;\nret;\n}\n",
    );
    desk.reduce(&["bug.ptx", "--out", "out"]);
    let result = desk.read("out/kernel.ptx");
    assert!(result.contains("frob") && !result.contains("add"), "{result}");
}
