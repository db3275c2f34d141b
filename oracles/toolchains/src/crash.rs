//! Tells a crash from a refusal, and names where it happened.

use std::fmt;

use rustix::process::Signal;

use crate::{Ending, Stop};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    /// The failed assertion, the fatal message or the innermost function. It holds no addresses,
    /// counts or names from the program, so one bug keeps it from kernel to kernel.
    pub signature: String,
    /// The LLVM pass that was running, if the log says.
    pub pass: Option<String>,
    pub log: String,
}

impl Crash {
    /// Whether the signature is an assertion or a message, and not only a place.
    pub fn states_cause(&self) -> bool {
        self.log.lines().any(|line| stated_cause(line).is_some())
    }

    /// The crash that a failed compiler's ending and log show, if any.
    pub(crate) fn of(ending: Ending, log: &str) -> Option<Self> {
        let pass = pass(log);
        let signature = log.lines().find_map(stated_cause).or_else(|| {
            let dumped = log.lines().any(|line| line.starts_with("Stack dump"));
            let signal = signal(ending, log);
            let what = signal.map(signal_name).or_else(|| dumped.then(|| "crash".to_owned()))?;
            Some(match log.lines().find_map(function_in_frame).or_else(|| pass.clone()) {
                Some(place) => format!("crash in {place}"),
                None => what,
            })
        })?;
        Some(Self { signature, pass, log: log.to_owned() })
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.signature)
    }
}

/// What ended a compiler that was not at fault: a shortage of memory, or someone's signal.
pub(crate) fn outside_cause(ending: Ending, log: &str) -> Option<Stop> {
    let short_of_memory = |line: &str| {
        line.starts_with("LLVM ERROR: out of memory")
            || (line.starts_with("terminate called") && line.contains("std::bad_alloc"))
    };
    match signal(ending, log).and_then(Signal::from_named_raw) {
        // This is how the kernel ends a process when the machine has no memory left.
        Some(Signal::KILL) => Some(Stop::OutOfMemory),
        Some(Signal::TERM | Signal::INT | Signal::HUP | Signal::QUIT) => Some(Stop::Cancelled),
        Some(Signal::XCPU) => Some(Stop::TimedOut),
        Some(Signal::XFSZ) => Some(Stop::TooMuchOutput),
        _ => log.lines().any(short_of_memory).then_some(Stop::OutOfMemory),
    }
}

/// The signal that ended the compiler, or a part of it that a driver or a shell ran.
fn signal(ending: Ending, log: &str) -> Option<i32> {
    let number_after = |marker: &str| {
        let rest =
            log.lines().filter(|line| is_own(line)).find_map(|line| line.split_once(marker))?.1;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<i32>().ok()
    };
    let from_status = |status: i32| (129..=159).contains(&status).then(|| status - 128);
    match ending {
        Ending::Signalled(signal) => Some(signal),
        Ending::Exited(status) => from_status(status)
            .or_else(|| from_status(number_after("command failed with exit code ")?))
            .or_else(|| number_after("' died due to signal "))
            .or_else(|| {
                log.contains("unable to execute command: Killed").then_some(Signal::KILL.as_raw())
            }),
        Ending::Stopped(_) => None,
    }
}

fn signal_name(signal: i32) -> String {
    match Signal::from_named_raw(signal) {
        Some(Signal::SEGV) => "segmentation fault".to_owned(),
        Some(Signal::ABORT) => "abort".to_owned(),
        Some(Signal::ILL) => "illegal instruction".to_owned(),
        Some(Signal::FPE) => "arithmetic exception".to_owned(),
        _ => format!("signal {signal}"),
    }
}

/// Compilers indent the lines of the program that they quote.
fn is_own(line: &str) -> bool {
    !line.starts_with(char::is_whitespace)
}

fn stated_cause(line: &str) -> Option<String> {
    if !is_own(line) {
        return None;
    }
    let fatal = ["LLVM ERROR: ", "fatal error: error in backend: "];
    if let Some(message) = fatal.iter().find_map(|prefix| line.strip_prefix(prefix)) {
        return Some(unselectable_node(message).unwrap_or_else(|| without_particulars(message)));
    }
    if let Some(place) = line.strip_prefix("UNREACHABLE executed at ") {
        return Some(format!("unreachable at {}", place.rsplit('/').next()?.trim_end_matches('!')));
    }
    if let Some((_, condition)) = line.split_once(": Assertion `") {
        return Some(format!("assertion failed: {}", condition.strip_suffix("' failed.")?));
    }
    let lower = line.to_ascii_lowercase();
    let internal = ["internal compiler error", "internal error:"];
    let start = internal.iter().find_map(|marker| lower.find(marker))?;
    // The message of an `#error` or a `static_assert` is the program's text.
    let is_quoted =
        ["#error", "static assertion", "static_assert"].iter().any(|by| lower.contains(by));
    (!is_quoted).then(|| without_particulars(&line[start..]))
}

/// `Cannot select: t7: v2i16 = setcc t3, t5` keeps only the type and the operation.
fn unselectable_node(message: &str) -> Option<String> {
    let node = message.strip_prefix("Cannot select: ")?;
    let Some((result, operation)) = node.split_once(" = ") else { return Some(message.to_owned()) };
    let (result, operation) = (result.rsplit(' ').next()?, operation.split([' ', '<']).next()?);
    Some(format!("Cannot select: {result} = {operation}"))
}

/// Blanks the words that are numbers, addresses, paths or names from the program.
fn without_particulars(message: &str) -> String {
    let is_particular = |word: &str| {
        let word = word.trim_start_matches(['(', '[', '"']);
        word.starts_with(|c: char| c.is_ascii_digit() || "%@'`/".contains(c))
            || word.starts_with("_Z")
    };
    let words = message.split_whitespace().map(|word| if is_particular(word) { "_" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

/// The innermost of the lines `4.  Running pass 'NAME' on function '@k'`.
fn pass(log: &str) -> Option<String> {
    let rest = log.lines().rev().find_map(|line| line.split_once(".\tRunning pass "))?.1;
    let name = rest.get(1..)?.split(['\'', '"']).next()?;
    Some(name.split('<').next()?.to_owned())
}

/// The function that a line of LLVM's stack trace names, unless it only handles the crash. The
/// forms are `libLLVM.so(_ZN4llvm1fEv+0x31)[0x7f]`, `3 libLLVM.so 0x7f llvm::f() + 54` and, with a
/// symbolizer, `#3 0x7f llvm::f() (libLLVM.so+0x31)`.
fn function_in_frame(line: &str) -> Option<String> {
    let signature = if line.ends_with(']') {
        let mangled = line.rsplit_once('(')?.1.split_once("+0x")?.0;
        cpp_demangle::Symbol::new(mangled).ok()?.demangle().ok()?
    } else {
        let numbered = line.trim_start_matches([' ', '#']).split_once(' ')?;
        numbered.0.parse::<u32>().ok()?;
        numbered.1.split_once("0x")?.1.split_once(' ')?.1.to_owned()
    };
    let signature = signature.replace("(anonymous namespace)::", "");
    let name = signature.split(['(', '<']).next()?.rsplit(' ').next()?;
    let handlers = ["llvm::sys::", "llvm::CrashRecoveryContext", "CrashRecoveryContext", "std::"];
    let is_site = name.contains("::") && !handlers.iter().any(|prefix| name.starts_with(prefix));
    is_site.then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(status: i32, log: &str, signature: Option<&str>) {
        let crash = Crash::of(Ending::Exited(status), log);
        assert_eq!(crash.as_ref().map(|crash| crash.signature.as_str()), signature);
    }

    #[test]
    fn a_stated_cause_is_the_signature() {
        let setcc = Some("Cannot select: v2i16 = setcc");
        check(
            1,
            "fatal error: error in backend: Cannot select: 0x5: v2i16 = setcc 0x6, 0x7",
            setcc,
        );
        check(1, "LLVM ERROR: Cannot select: t9: v2i16 = setcc t1, t2, setgt:ch", setcc);
        check(1, "LLVM ERROR: Undefined symbol '_Z1fv' at 12", Some("Undefined symbol _ at _"));
        check(
            134,
            "llc: /b/A.cpp:7: void f(): Assertion `a < b' failed.",
            Some("assertion failed: a < b"),
        );
        check(134, "why\nUNREACHABLE executed at /b/A.cpp:7!", Some("unreachable at A.cpp:7"));
        check(1, "kernel.cu(3): internal error: bad node 17", Some("internal error: bad node _"));
    }

    #[test]
    fn every_form_of_stack_trace_gives_the_same_site() {
        for frames in [
            "/l/libLLVM.so(_ZN4llvm3sys17RunSignalHandlersEv+0x50)[0x7f]\n\
             /l/libc.so.6(abort+0xd3)[0x7f]\n/l/libLLVM.so(+0xd39e7d)[0x7f]\n\
             /l/libLLVM.so(_ZN4llvm5Value4dumpEv+0x5f)[0x7f]",
            "1  libLLVM.so 0x00007f llvm::sys::RunSignalHandlers() + 131\n2  libc.so.6  0x00007f\n\
             6  libc.so.6  0x00007f abort + 211\n7  libLLVM.so 0x00007f llvm::Value::dump() + 92",
            " #1 0x00007f llvm::sys::RunSignalHandlers() (/l/libLLVM.so+0xeb)\n\
              #2 0x00007f (/l/libLLVM.so+0xdf)\n#10 0x00007f llvm::Value::dump() (/l/libLLVM.so+0x1)",
        ] {
            check(1, &format!("Stack dump:\n{frames}"), Some("crash in llvm::Value::dump"));
        }
    }

    #[test]
    fn without_a_trace_the_pass_or_the_signal_is_the_site() {
        let passes = "Stack dump:\n3.\tRunning pass 'Function Pass Manager' on module 'k'.\n\
                      4.\tRunning pass \"sroa<modify-cfg>\" on function \"k\"";
        check(1, passes, Some("crash in sroa"));
        check(139, "Segmentation fault", Some("segmentation fault"));
        check(
            11,
            "nvcc error   : 'cicc' died due to signal 11 (Invalid)",
            Some("segmentation fault"),
        );
    }

    #[test]
    fn a_refusal_is_no_crash_whatever_it_quotes() {
        check(
            1,
            "kernel.cu:1:9: error: no y\n    1 | x = y; // LLVM ERROR: internal error: a",
            None,
        );
        check(1, "kernel.cu(1): error: #error internal error: no", None);
        check(1, "kernel.cu(1): catastrophic error: cannot open source file \"a.h\"", None);
        check(255, "ptxas fatal   : Ptx assembly aborted due to errors", None);
    }

    #[test]
    fn outside_causes_are_not_the_compilers_fault() {
        assert_eq!(outside_cause(Ending::Exited(137), "Killed"), Some(Stop::OutOfMemory));
        assert_eq!(outside_cause(Ending::Signalled(15), ""), Some(Stop::Cancelled));
        let log = "LLVM ERROR: out of memory\nAllocation failed";
        assert_eq!(outside_cause(Ending::Signalled(6), log), Some(Stop::OutOfMemory));
        assert_eq!(outside_cause(Ending::Signalled(11), ""), None);
    }
}
