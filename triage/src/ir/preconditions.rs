//! Checks on the arguments of calls that clang's sanitizers let pass.

use super::Rewriter;
use super::syntax::{Instruction, attachment, value};
use crate::recording::demangled;
use crate::source::{Source, words};

impl Rewriter<'_> {
    /// If the instruction is a call that is undefined for one value, has the simulator look for it.
    pub(super) fn check_precondition(
        &mut self,
        line: &str,
        instruction: &Instruction,
        source: &Source,
    ) {
        let (Some(callee), Some(arguments)) = (instruction.callee(), instruction.call_of(""))
        else {
            return;
        };
        let Some(first) = arguments.first() else { return };
        let ty = first.split(' ').next().unwrap_or_default();
        let is_poison = arguments.last() == Some(&"i1 true");
        let name = demangled(callee);
        let least = if ty == "i32" { i32::MIN.into() } else { i64::MIN }.to_string();
        let (hook, forbidden) = match name.split('.').take(2).last().unwrap_or_default() {
            "assume" if ty == "i1" => ("assumption", "false"),
            "ctlz" | "cttz" if self.is_written_as_count(line, source) => ("count", "0"),
            "abs" if name.starts_with("llvm.") && !is_poison => return,
            "abs" | "labs" | "llabs" | "std::abs" if matches!(ty, "i32" | "i64") => {
                ("abs", &*least)
            }
            _ => return,
        };
        let [is_broken, flag] = [(); 2].map(|()| self.temporary());
        self.emit(&format!("  {is_broken} = icmp eq {ty} {}, {forbidden}", value(first)));
        self.emit(&format!("  {flag} = zext i1 {is_broken} to i64"));
        self.call("void", &format!("__warpsmith_broken_{hook}"), &[&flag]);
        if let Some(place) = attachment(line, "!dbg") {
            self.out.pop();
            self.emit(&format!(", !dbg !{place}"));
        }
    }

    /// Functions that allow zero, such as `__builtin_ffs`, come to the same intrinsics.
    fn is_written_as_count(&self, line: &str, source: &Source) -> bool {
        let written = self.facts.metadata.place(line).and_then(|place| {
            let text =
                source.file(&place.file)?.1.lines().nth(place.line.checked_sub(1)? as usize)?;
            words(text.get(place.column.checked_sub(1)? as usize..)?).next()
        });
        written.is_some_and(|name| {
            matches!(name.trim_end_matches('l'), "__builtin_clz" | "__builtin_ctz")
        })
    }
}
