//! As much of LLVM's text format as it takes to read what clang's front end prints.

/// A function's definition.
pub struct Function<'a> {
    /// The line that starts with `define`.
    pub header: &'a str,
    pub lines: Vec<&'a str>,
}

/// One line of a function.
pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub opcode: &'a str,
    /// What follows the opcode.
    pub rest: &'a str,
}

/// A load or a store.
pub struct Access<'a> {
    pub ty: &'a str,
    /// With its type.
    pub pointer: &'a str,
    pub stored: Option<&'a str>,
}

impl<'a> Function<'a> {
    pub fn name(&self) -> &'a str {
        self.header.split_once('@').and_then(|(_, rest)| rest.split('(').next()).unwrap_or_default()
    }

    pub fn parameters(&self) -> Vec<&'a str> {
        arguments(self.header)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.lines.iter().map(|line| Instruction::new(line))
    }
}

impl<'a> Instruction<'a> {
    pub fn new(line: &'a str) -> Self {
        let line = line.trim_start();
        let assignment = line.split_once(" = ").filter(|_| line.starts_with('%'));
        let (result, line) = assignment.map_or((None, line), |(result, rest)| (Some(result), rest));
        let (opcode, rest) = line.split_once(' ').unwrap_or((line, ""));
        Self { result, opcode, rest }
    }

    pub fn operands(&self) -> Vec<&'a str> {
        split(self.rest, ',')
    }

    pub fn access(&self) -> Option<Access<'a>> {
        if !matches!(self.opcode, "load" | "store") || self.rest.starts_with("atomic ") {
            return None;
        }
        let &[first, pointer, ..] = &self.operands()[..] else { return None };
        let (ty, value) = split_type(first.trim_start_matches("volatile "));
        Some(Access { ty, pointer, stored: (self.opcode == "store").then_some(value) })
    }

    /// The arguments, if this calls a function whose name starts so.
    pub fn call_of(&self, start: &str) -> Option<Vec<&'a str>> {
        self.callee()?.starts_with(start).then(|| arguments(self.rest))
    }

    pub fn callee(&self) -> Option<&'a str> {
        self.rest.split_once('@').filter(|_| self.opcode == "call")?.1.split('(').next()
    }

    /// The local names that it mentions.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.rest.split([' ', ',', '(', ')', '[', ']']).filter(|word| word.starts_with('%'))
    }
}

/// The number of the node in an attachment such as `!dbg !7`.
pub fn attachment(line: &str, kind: &str) -> Option<u32> {
    number(line.rsplit_once(kind)?.1.strip_prefix(" !")?)
}

/// The line without that attachment.
pub fn without_attachment(line: &str, kind: &str) -> String {
    let Some((before, after)) = line.rsplit_once(&format!(" {kind} !")) else {
        return line.to_owned();
    };
    [before.trim_end_matches(','), after.trim_start_matches(|c: char| c.is_ascii_digit())].concat()
}

/// The digits that `text` starts with.
pub fn number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The value of an operand that has a type and attributes before it. A constant expression gives
/// its last part.
pub fn value(operand: &str) -> &str {
    split(operand, ' ').pop().unwrap_or_default()
}

/// `ptr %p` and 4 for the argument `ptr align 4 %p`.
pub fn split_alignment(argument: &str) -> (String, Option<u64>) {
    let (ty, rest) = split_type(argument);
    let aligned = rest.strip_prefix("align ").and_then(|rest| rest.split_once(' '));
    let pointer = aligned.map_or(rest, |(_, pointer)| pointer);
    (format!("{ty} {pointer}"), aligned.and_then(|(align, _)| align.parse().ok()))
}

/// The type that an operand starts with, and the rest.
pub fn split_type(operand: &str) -> (&str, &str) {
    let parts = split(operand, ' ');
    let suffixes = parts
        .iter()
        .skip(1)
        .take_while(|part| part.starts_with("addrspace(") || part.starts_with('('));
    let length =
        parts.first().into_iter().chain(suffixes).map(|part| part.len() + 1).sum::<usize>();
    (&operand[..length.saturating_sub(1)], operand.get(length..).unwrap_or_default())
}

/// What stands in the parentheses after the first global name.
fn arguments(text: &str) -> Vec<&str> {
    let list = text.split_once('@').and_then(|(_, rest)| rest.split_once('('));
    split(list.map_or("", |(_, list)| list), ',')
}

/// Splits where `separator` stands outside brackets and quotes, up to a bracket that never opened.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut end) = (Vec::new(), 0, text.len());
    let (mut depth, mut is_quoted) = (0, false);
    for (at, c) in text.char_indices() {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if depth == 0 => {
                end = at;
                break;
            }
            ')' | ']' | '}' | '>' => depth -= 1,
            _ if c == separator && depth == 0 => {
                parts.push(text[std::mem::replace(&mut start, at + 1)..at].trim())
            }
            _ => {}
        }
    }
    parts.push(text[start..end].trim());
    parts.retain(|part| !part.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_is_read_whatever_its_types() {
        for (line, ty, stored, pointer) in [
            (
                "  store volatile <2 x i8> <i8 1, i8 2>, ptr %p, align 2",
                "<2 x i8>",
                "<i8 1, i8 2>",
                "ptr %p",
            ),
            (
                "  store i32 (i32)* @f, i32 (i32)** %p, align 8",
                "i32 (i32)*",
                "@f",
                "i32 (i32)** %p",
            ),
            (
                r#"  store %"struct.a<b, c" %v, ptr getelementptr (i8, ptr @g, i64 4)"#,
                r#"%"struct.a<b, c""#,
                "%v",
                "ptr getelementptr (i8, ptr @g, i64 4)",
            ),
        ] {
            let access = Instruction::new(line).access().unwrap();
            assert_eq!((access.ty, access.stored, access.pointer), (ty, Some(stored), pointer));
        }
    }

    #[test]
    fn attachments_are_read_and_dropped() {
        let line = "  br label %a, !dbg !26, !llvm.loop !35";
        assert_eq!(attachment(line, "!dbg"), Some(26));
        assert_eq!(without_attachment(line, "!dbg"), "  br label %a, !llvm.loop !35");
    }
}
