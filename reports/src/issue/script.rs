//! Commands that show the bug when they are pasted into a shell in an empty folder.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::bufread::GzEncoder;
use warpsmith_corpus::names;

use super::{Issue, packed};
use crate::text::markdown::{block, code, folded};
use crate::text::printable;

const LONGEST: usize = 24_000;
/// A longer file, such as the launch of a kernel that was not reduced, is packed.
const LONGEST_PLAIN_FILE: usize = 8_000;

pub fn section(issue: &Issue) -> Option<String> {
    let commands = &issue.finding.portable_commands;
    if commands.is_empty() {
        return None;
    }
    let is_input = |name: &str| {
        let is_named = commands.iter().any(|command| command.split(' ').any(|word| word == name));
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let is_launch = name == names::LAUNCH && issue.is_simulated();
        let is_implied = name == names::KERNEL || name.ends_with(".h") || is_launch;
        is_plain && name != names::PTX && (is_named || is_implied)
    };
    let inputs: Vec<_> = issue.files.iter().filter(|(name, _)| is_input(name)).collect();
    let script: String = inputs.iter().map(|(name, text)| write_file(name, text)).collect();
    let preparation = if script.len() <= LONGEST {
        let files = folded("First paste this, which writes the files", &block("sh", &script));
        format!("In an empty folder:\n\n{files}")
    } else {
        let names: Vec<_> = inputs.iter().map(|(name, _)| code(name)).collect();
        format!("The files are too large to show here. In a folder with {}:\n", names.join(", "))
    };
    let note = match commands.iter().any(|command| command.starts_with("warpsmith sim ")) {
        true if issue.finding.gpu.is_some() => {
            "\nThe last command runs the PTX on the GPU, and needs Warpsmith.\n"
        }
        true => "\nThe last command runs the PTX on the fuzzer's simulator, and needs Warpsmith.\n",
        false => "",
    };
    let commands = block("sh", &issue.anonymizer.clean(&commands.join("\n")));
    Some(format!("### To reproduce\n\n{preparation}\n{commands}{note}"))
}

/// A quoted here-document, in which the shell expands nothing and which `text` cannot end.
fn write_file(name: &str, text: &str) -> String {
    let text = printable(text);
    if text.len() > LONGEST_PLAIN_FILE {
        let text = STANDARD.encode(packed(GzEncoder::new(text.as_bytes(), Compression::default())));
        let line = |start| &text[start..text.len().min(start + 100)];
        let lines: Vec<_> = (0..text.len()).step_by(100).map(line).collect();
        return format!("base64 -d <<'END_' | gunzip > {name}\n{}\nEND_\n", lines.join("\n"));
    }
    let mut end = "END".to_owned();
    while text.lines().any(|line| line == end) {
        end.push('_');
    }
    let lines: String = text.lines().flat_map(|line| [line, "\n"]).collect();
    format!("cat > {name} <<'{end}'\n{lines}{end}\n")
}
