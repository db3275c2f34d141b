//! `test.cu`: compiles the kernel, runs it in the simulator, and checks the right values.

use warpsmith_corpus::{Build, Finding, Kind};
use warpsmith_kernel::launch::{Arg, Buffer, Expected, Launch};

use super::{comment, description, without_directives};
use crate::text::{Anonymizer, one_line};

/// One file that holds the kernel, its launch and its results. It is plain CUDA, which every
/// compiler reads: `warpsmith compile` brings the prelude for a clang that needs one.
pub fn behaviour_test(finding: &Finding, source: &str, launch: &Launch) -> String {
    let spec = one_line(&Anonymizer::new(finding).clean(&finding.compiler.name), usize::MAX);
    // `%` starts a substitution, and `}` would end ours.
    let spec = without_directives(&spec).replace('%', "%%").replace('}', "");
    let spec = shlex::try_quote(&spec).expect("a printable line has no NUL");
    let arch = &finding.compiler.arch;
    let compile = format!(
        "// RUN: warpsmith compile %s --arch {arch} -o %t.ptx \\\n\
         // RUN:   --compiler %{{compiler or {spec}}}\n"
    );
    let assemble = |arch: &str, level: &str| {
        format!(
            "// REQUIRES: ptxas\n{compile}// RUN: ptxas -arch={arch} {level} %t.ptx -o %t.cubin\n"
        )
    };
    let (commands, results) = match finding.kind {
        Kind::WrongResult | Kind::BadAccess | Kind::Hang => {
            let checks = checks(launch);
            // With no results to check, it is enough that the kernel ends and breaks no rule.
            let file_check = if checks.is_empty() { "" } else { " | FileCheck %s" };
            // This fails if the GPU differs from the simulator, whose values are checked below.
            let gpu = if finding.gpu.is_some() { " --gpu" } else { "" };
            let run = format!(
                "// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml\n\
                 // RUN: warpsmith sim %t.ptx --launch %t.yaml{gpu}{file_check}\n"
            );
            (compile.clone() + &run, format!("\n{}{checks}", launch_lines(launch)))
        }
        _ if finding.gpu.is_some() => {
            let Build { name, arch, .. } = finding.accused();
            let level = if name.ends_with("-O0") { "-O0" } else { "-O3" };
            (assemble(arch, level), String::new())
        }
        Kind::InvalidPtx => (assemble(arch, "-O0"), String::new()),
        Kind::Crash | Kind::CompileTimeout | Kind::RejectsValid => (compile, String::new()),
    };
    let (about, source) = (comment("//", &description(finding)), without_directives(source));
    format!("{about}//\n{commands}\n{}\n{results}", source.trim_end())
}

/// The launch has no `expect`, so that the simulator prints what it got and FileCheck decides.
fn launch_lines(launch: &Launch) -> String {
    let mut bare = launch.clone();
    for arg in &mut bare.args {
        if let Arg::Buffer(buffer) = arg {
            buffer.expect.clear();
        }
    }
    let yaml = without_directives(&bare.to_yaml());
    yaml.lines().map(|line| format!("// LAUNCH: {line}\n")).collect()
}

fn checks(launch: &Launch) -> String {
    let checked = launch.buffers().filter(|(_, buffer)| !buffer.expect.is_empty());
    let lines: String = checked
        .map(|(arg, buffer)| format!("// CHECK: arg{arg}: [{}]\n", values(buffer)))
        .collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

fn values(buffer: &Buffer) -> String {
    let value = |expected: &Expected| match *expected {
        Expected::Bits(bits) => buffer.element.format(bits),
        // Of floats, only a NaN is shown by its bits.
        Expected::AnyNan => "{{0x[0-9a-f]+}}".to_owned(),
        Expected::Any => "{{[^,]+}}".to_owned(),
    };
    buffer.expect.iter().map(value).collect::<Vec<_>>().join(", ")
}
