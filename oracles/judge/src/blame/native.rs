//! Runs a kernel's LLVM IR on the host, through a code generator that is not NVPTX.
//!
//! Threads run one after another. Of the GPU's intrinsics only the special registers are supplied,
//! so IR that needs any other does not link, and gets no answer.

use std::time::Duration;

use warpsmith_kernel::launch::{Arg, Buffers, Launch};
use warpsmith_toolchains::{Ending, Error, Finished, HostCompiler, Limits, Scratch, Stop, Tool};

use crate::host::{LAUNCHER, bytes};

const FENCES: &str = include_str!("fenced.h");
/// Goes before each of the IR's symbols, so that none is the C library's.
const PREFIX: &str = "device.";
const REGISTERS: [(&str, &str); 4] =
    [("tid", "threadIdx"), ("ctaid", "blockIdx"), ("ntid", "blockDim"), ("nctaid", "gridDim")];
/// Far more than anything takes that the simulator can finish.
const TIME: Duration = Duration::from_secs(2);

/// Whether `ir` gives the launch's `expect`. `None` if it cannot be built for the host.
pub fn is_right(
    clang: &Tool,
    linker: &HostCompiler,
    ir: &str,
    launch: &Launch,
) -> Result<Option<bool>, Error> {
    let Some(ir) = for_host(ir, launch) else { return Ok(None) };
    let scratch = Scratch::new()?;
    scratch.write("kernel.ll", ir)?;
    let flags = ["-O0", "-Xclang", "-disable-llvm-passes", "-ffp-contract=off", "-fPIC", "-w"];
    let compiled = clang.job().args(flags).args(["-c", "kernel.ll"]).run(&scratch)?;
    match compiled.ending {
        Ending::Exited(0) => {}
        Ending::Stopped(Stop::Cancelled) => return Err(Error::Cancelled),
        _ => return Ok(None),
    }
    let object = scratch.path().join("kernel.o").display().to_string();
    let input: Vec<u8> = launch.args.iter().flat_map(bytes).collect();
    let program = linker.build(&harness(launch), &[&object])?;
    scratch.write("input", input)?;
    let run = |args: &[&str]| {
        let job = program.job().args(args).stdin("input");
        verdict(&job.limits(Limits { time: TIME, ..Limits::default() }).run(&scratch)?, launch)
    };
    match run(&[])? {
        Some(true) => run(&["at-end"]),
        other => Ok(other),
    }
}

fn verdict(finished: &Finished, launch: &Launch) -> Result<Option<bool>, Error> {
    match finished.ending {
        Ending::Exited(0) => {}
        Ending::Signalled(_) | Ending::Stopped(Stop::TimedOut) => return Ok(Some(false)),
        Ending::Stopped(Stop::Cancelled) => return Err(Error::Cancelled),
        _ => return Ok(None),
    }
    let mut output = &finished.stdout[..];
    let mut results: Buffers = vec![Vec::new(); launch.args.len()];
    for (arg, buffer) in launch.buffers() {
        let Some(data) = output.split_off(..buffer.data.len()) else { return Ok(None) };
        results[arg] = data.to_vec();
    }
    Ok(Some(launch.differences(&results).next().is_none()))
}

/// The module without its target, and with a function `enter` that calls the kernel.
fn for_host(ir: &str, launch: &Launch) -> Option<String> {
    let enter = entry(kernel_header(ir, launch.kernel.as_deref())?, launch.args.len())?;
    let mut host = String::new();
    for line in ir.lines().filter(|line| !line.starts_with("target ")) {
        let words = line.split(' ').filter(|word| {
            !word.starts_with("\"target-") && !["ptx_kernel", "ptx_device"].contains(word)
        });
        host += &words.collect::<Vec<_>>().join(" ");
        host.push('\n');
    }
    let host = (host + &enter).replace('@', &format!("@{PREFIX}"));
    let intrinsic = format!("@{PREFIX}llvm.");
    let host = host.replace(&format!("{intrinsic}nvvm."), "@nvvm.");
    Some(host.replace(&intrinsic, "@llvm."))
}

/// The `define` line of the kernel, from its `@` on.
fn kernel_header<'a>(ir: &'a str, wanted: Option<&str>) -> Option<&'a str> {
    let header = |line: &'a str| {
        let header = &line.strip_prefix("define ").and(Some(line))?[line.find('@')?..];
        let name = &header[1..header.find('(')?];
        let is_kernel =
            line.contains(" ptx_kernel ") || ir.contains(&format!("@{name}, !\"kernel\""));
        let is_wanted = wanted.is_none_or(|wanted| {
            name == wanted || name.contains(&format!("{}{wanted}", wanted.len()))
        });
        (is_kernel && is_wanted).then_some(header)
    };
    ir.lines().find_map(header)
}

/// `enter` takes an array with a word for each parameter: a pointer's value, or else the address
/// of the value.
fn entry(header: &str, count: usize) -> Option<String> {
    let (kernel, rest) = header.split_once('(')?;
    let parameters = parameters(rest).filter(|parameters| parameters.len() == count)?;
    let (mut body, mut arguments) = (String::new(), Vec::new());
    for (number, parameter) in parameters.into_iter().enumerate() {
        let declaration = parameter.rsplit_once(' ')?.0;
        let end = if declaration.starts_with('<') { '>' } else { ' ' };
        let ty = declaration.split_inclusive(end).next()?.trim_end();
        body += &format!("  %slot{number} = getelementptr ptr, ptr %words, i64 {number}\n");
        body += &format!("  %word{number} = load ptr, ptr %slot{number}\n");
        if ty == "ptr" || declaration.contains('*') {
            arguments.push(format!("{declaration} %word{number}"));
        } else {
            body += &format!("  %value{number} = load {ty}, ptr %word{number}, align 1\n");
            arguments.push(format!("{declaration} %value{number}"));
        }
    }
    // Even unoptimized, a direct call to a kernel that only reads is left out, loads and all.
    body += &format!("  %kernel = freeze ptr {kernel}\n");
    let call = format!("call void %kernel({})", arguments.join(", "));
    Some(format!("define void @enter(ptr %words) {{\n{body}  {call}\n  ret void\n}}\n"))
}

/// Splits a list at its own commas, up to the bracket that closes it.
fn parameters(list: &str) -> Option<Vec<&str>> {
    let (mut parameters, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in list.char_indices() {
        match letter {
            ',' | ')' if depth == 0 => {
                parameters.extend(Some(list[start..at].trim()).filter(|text| !text.is_empty()));
                start = at + 1;
                if letter == ')' {
                    return Some(parameters);
                }
            }
            '(' | '{' => depth += 1,
            ')' | '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn harness(launch: &Launch) -> String {
    let mut source = format!("{LAUNCHER}{FENCES}void enter(char **) asm(\"{PREFIX}enter\");\n");
    for ((register, variable), axis) in
        REGISTERS.into_iter().flat_map(|register| ["x", "y", "z"].map(|axis| (register, axis)))
    {
        let function = format!("unsigned {register}_{axis}()");
        source += &format!("{function} asm(\"nvvm.read.ptx.sreg.{register}.{axis}\");\n");
        source += &format!("{function} {{ return {variable}.{axis}; }}\n");
    }
    let (mut sizes, mut words) = (String::new(), String::new());
    for (number, arg) in launch.args.iter().enumerate() {
        sizes += &format!("{{{}, {}}}, ", bytes(arg).len(), matches!(arg, Arg::Buffer(_)));
        words += &match arg {
            Arg::Pointer { arg, offset } => format!("args[{arg}] + {offset}, "),
            _ => format!("args[{number}], "),
        };
    }
    let [grid, block] = [launch.grid, launch.block].map(|[x, y, z]| format!("{{{x}, {y}, {z}}}"));
    let call = format!("[](char **args) {{ char *words[] = {{{words}nullptr}}; enter(words); }}");
    let launch =
        format!("launch({grid}, {block}, {{{sizes}}}, {call}, run_in_turn, allocate_fenced)");
    format!("{source}int main(int count, char **) {{ is_at_end = count > 1; {launch}; }}\n")
}
