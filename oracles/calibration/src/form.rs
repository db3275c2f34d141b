//! Reads `forms.txt`, which says at its top how it is written.

use std::fmt;
use std::sync::LazyLock;

use crate::types::Type;

pub const SOURCES: [&str; 4] = ["%a", "%b", "%c", "%d"];
pub const RESULTS: [&str; 2] = ["%x", "%y"];

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| read(include_str!("forms.txt")));

/// One instruction with all its suffixes.
#[derive(Debug)]
pub struct Form {
    /// The opcode, with its operands if they are not in the usual order.
    pub name: String,
    /// The number of the first architecture that has it, such as 80.
    pub since: u32,
    pub(crate) signature: Signature,
    /// What surrounds the instruction, which stands in it as `@`.
    frame: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature {
    pub sources: Vec<Type>,
    pub results: Vec<Type>,
}

/// Every form that calibration knows.
pub fn forms() -> &'static [Form] {
    &FORMS
}

impl Form {
    /// Whether the opcode starts with `parts`, as `cvt.rn.f16.f32` does with `cvt.rn`.
    pub fn starts_with(&self, parts: &str) -> bool {
        let rest = self.name.strip_prefix(parts.trim_end_matches('.'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', ' ']))
    }

    /// Whether the ISA gives only a bound on its error.
    pub(crate) fn is_approximate(&self) -> bool {
        self.name.contains(".approx.") || self.name.contains(".full.")
    }

    /// The PTX that leads from the sources to the results.
    pub(crate) fn code(&self) -> String {
        let Signature { sources, results } = &self.signature;
        let operands = [&RESULTS[..results.len()], &SOURCES[..sources.len()]].concat().join(", ");
        let instruction = match self.name.contains(' ') {
            true => self.name.clone(),
            false => format!("{} {operands}", self.name),
        };
        self.frame.replace('$', &sources[0].bits().to_string()).replace('@', &instruction)
    }
}

fn read(table: &'static str) -> Vec<Form> {
    let (mut forms, mut frame) = (Vec::new(), "@;");
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(code) = line.strip_prefix("> ") {
            frame = code;
            continue;
        }
        let words: Vec<&str> = line.split_whitespace().collect();
        let (since, pattern) = (words[0].parse().expect("it is a number"), words[3..].join(" "));
        forms.extend(expand(&pattern).into_iter().map(|name| {
            let (results, sources) = (types(words[1], &name), types(words[2], &name));
            Form { name, since, signature: Signature { sources, results }, frame }
        }));
    }
    forms
}

fn types(list: &str, instruction: &str) -> Vec<Type> {
    let opcode = instruction.split(' ').next().unwrap_or_default();
    let own: Vec<Type> = opcode.split('.').filter_map(Type::named).collect();
    let ty = |word: &str| match word.parse::<usize>() {
        Ok(number) => own[number],
        Err(_) if word == "w0" => Type::Bits(2 * own[0].bits()),
        Err(_) => Type::named(word).expect("the table names only types"),
    };
    list.split(',').map(ty).collect()
}

/// Every text that `pattern` stands for.
fn expand(pattern: &str) -> Vec<String> {
    let Some(open) = pattern.find('(') else { return vec![pattern.to_owned()] };
    let (mut choices, mut start, mut depth) = (Vec::new(), open + 1, 0);
    for (at, letter) in pattern.char_indices().skip(open + 1) {
        match (letter, depth) {
            ('(', _) => depth += 1,
            ('|' | ')', 0) => {
                choices.push(&pattern[start..at]);
                start = at + 1;
                if letter == ')' {
                    break;
                }
            }
            (')', _) => depth -= 1,
            _ => {}
        }
    }
    let (head, tail) = (&pattern[..open], &pattern[start..]);
    choices.iter().flat_map(|choice| expand(&format!("{head}{choice}{tail}"))).collect()
}

/// Such as `f32,f32 -> pred`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |types: &[Type]| Vec::from_iter(types.iter().map(Type::to_string)).join(",");
        write!(f, "{} -> {}", list(&self.sources), list(&self.results))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_pattern_stands_for_each_choice() {
        assert_eq!(expand("a(|.b(1|2)) x|y"), ["a x|y", "a.b1 x|y", "a.b2 x|y"]);
    }

    #[test]
    fn no_form_is_listed_twice() {
        let mut seen = BTreeSet::new();
        for form in forms() {
            assert!(seen.insert((&form.name, &form.signature)), "{}", form.name);
        }
    }
}
