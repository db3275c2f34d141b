//! Checks on the arguments of calls that clang's sanitizers let pass.

use super::Rewriter;
use super::syntax::{Instruction, attachment, split_alignment, value};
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
            // One that the source calls by name is a copy of bytes.
            "memcpy" if self.word_at(line, source).is_some_and(|it| !it.ends_with("memcpy")) => {
                return arguments.iter().take(2).for_each(|it| self.check_alignment(line, it));
            }
            "abs" if name.starts_with("llvm.") && !is_poison => return,
            "abs" | "labs" | "llabs" | "std::abs" if matches!(ty, "i32" | "i64") => {
                ("abs", &*least)
            }
            _ => return,
        };
        self.report_if(line, hook, &format!("eq {ty} {}, {forbidden}", value(first)));
    }

    /// Before clang 23, the sanitizer does not check the copy of a struct, such as a `float4`.
    fn check_alignment(&mut self, line: &str, argument: &str) {
        let (pointer, Some(align @ 2..)) = split_alignment(argument) else { return };
        let [address, remainder] = [(); 2].map(|()| self.temporary());
        self.emit(&format!("  {address} = ptrtoint {pointer} to i64"));
        self.emit(&format!("  {remainder} = urem i64 {address}, {align}"));
        self.report_if(line, "alignment", &format!("ne i64 {remainder}, 0"));
    }

    /// Has the simulator report the rule `hook` at the place of `line`, if `comparison` holds.
    fn report_if(&mut self, line: &str, hook: &str, comparison: &str) {
        let [is_broken, flag] = [(); 2].map(|()| self.temporary());
        self.emit(&format!("  {is_broken} = icmp {comparison}"));
        self.emit(&format!("  {flag} = zext i1 {is_broken} to i64"));
        self.call("void", &format!("__warpsmith_broken_{hook}"), &[&flag]);
        if let Some(place) = attachment(line, "!dbg") {
            self.out.pop();
            self.emit(&format!(", !dbg !{place}"));
        }
    }

    /// Functions that allow zero, such as `__builtin_ffs`, come to the same intrinsics.
    fn is_written_as_count(&self, line: &str, source: &Source) -> bool {
        let name = self.word_at(line, source).unwrap_or_default();
        matches!(name.trim_end_matches('l'), "__builtin_clz" | "__builtin_ctz")
    }

    /// The first word of the source from the place of `line` on.
    fn word_at<'s>(&self, line: &str, source: &'s Source) -> Option<&'s str> {
        let place = self.facts.metadata.place(line)?;
        let text = source.file(&place.file)?.1.lines().nth(place.line.checked_sub(1)? as usize)?;
        words(text.get(place.column.checked_sub(1)? as usize..)?).next()
    }
}
