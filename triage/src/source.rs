//! The user's file, and the headers of theirs that it includes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_campaign::reduction::Format;
use warpsmith_toolchains::Language;

/// Only a file that is named like a source is made readable because an `#include` asks for it.
const EXTENSIONS: &[&str] =
    &["h", "hh", "hpp", "hxx", "cuh", "cu", "c", "cc", "cpp", "inc", "inl", "def", "tcc"];
const MAX_HEADERS: usize = 4096;
const MAX_HEADER_BYTES: u64 = 16 << 20;

pub struct Source {
    /// As the user wrote it.
    pub name: String,
    pub format: Format,
    /// With plain spaces and line ends.
    pub text: String,
    /// The same with the full paths of its headers, since it is compiled in another folder.
    pub compiled: String,
    /// By their real paths.
    pub headers: BTreeMap<PathBuf, String>,
}

impl Source {
    pub fn new(path: &Path, text: &str, include_folders: &[PathBuf]) -> Self {
        let format = match path.extension().and_then(|extension| extension.to_str()) {
            Some("ll") => Format::LlvmIr,
            Some("ptx") => Format::Ptx,
            _ => Format::Cuda,
        };
        let (name, text) = (path.display().to_string(), plain(text));
        let mut source =
            Self { name, format, compiled: String::new(), text, headers: BTreeMap::new() };
        let mut unread = Vec::new();
        for line in source.text.split_inclusive('\n') {
            let header = included(line, path, include_folders);
            match header.as_ref().and_then(|header| header.to_str()).filter(|it| !it.contains('"'))
            {
                Some(header) => source.compiled += &format!("#include \"{header}\"\n"),
                None => source.compiled += line,
            }
            unread.extend(header);
        }
        while let Some(header) = unread.pop().filter(|_| source.headers.len() < MAX_HEADERS) {
            source.headers.entry(header).or_insert_with_key(|header| {
                let text = plain(&String::from_utf8_lossy(&fs::read(header).unwrap_or_default()));
                unread.extend(
                    text.lines().filter_map(|line| included(line, header, include_folders)),
                );
                text
            });
        }
        source
    }

    /// How often the file and its headers use `word`, outside comments.
    pub fn uses(&self, word: &str) -> usize {
        self.texts().map(|text| words(&code(text)).filter(|&each| each == word).count()).sum()
    }

    pub fn has_assembly(&self) -> bool {
        ["asm", "__asm", "__asm__"].iter().any(|word| self.uses(word) > 0)
    }

    pub fn texts(&self) -> impl Iterator<Item = &String> {
        [&self.text].into_iter().chain(self.headers.values())
    }

    pub fn has_main(&self) -> bool {
        let code = code(&self.text);
        code.match_indices("main").any(|(at, _)| {
            let (before, after) = (code[..at].trim_end(), code[at + 4..].trim_start());
            after.starts_with('(') && ["int", "void", "auto"].iter().any(|it| before.ends_with(it))
        })
    }

    /// The user's own name and text for a file that a compiler names. None for a library's.
    pub fn file(&self, compilers_name: &str) -> Option<(String, &str)> {
        let path = Path::new(compilers_name);
        let header = fs::canonicalize(path).ok().filter(|_| path.is_absolute());
        if let Some((path, text)) = header.and_then(|path| self.headers.get_key_value(&path)) {
            return Some((path.display().to_string(), text));
        }
        let is_main = compilers_name == self.name || path.ends_with(Language::Cuda.file_name());
        is_main.then(|| (self.name.clone(), &*self.text))
    }

    /// Whether a compiler's name for a file is that of a header which came with the tools.
    pub fn is_library(&self, compilers_name: &str) -> bool {
        let is_installed =
            compilers_name.contains("/include/") || compilers_name.contains("warpsmith_");
        is_installed && self.file(compilers_name).is_none()
    }

    /// A tool's message, with the file called what the user calls it.
    pub fn in_users_terms(&self, message: &str) -> String {
        let ours = match self.format {
            Format::Cuda => Language::Cuda.file_name(),
            Format::LlvmIr => Language::LlvmIr.file_name(),
            Format::Ptx => "kernel.ptx",
        };
        let mut parts = message.split(ours);
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |text, part| {
            let name = if text.ends_with('/') { ours } else { &self.name };
            text + name + part
        })
    }
}

/// Web pages indent code with no-break spaces, which most compilers refuse.
fn plain(text: &str) -> String {
    let visible = text.replace("\r\n", "\n").replace(['\u{feff}', '\u{200b}'], "");
    let plain = |c: char| match c {
        '\r' => '\n',
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    };
    visible.chars().map(plain).collect()
}

/// The header of the user's that a line of `includer` includes.
fn included(line: &str, includer: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let rest =
        line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    let name = Path::new(rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()?);
    let beside = includer.parent().filter(|_| rest.starts_with('"'));
    let folders = beside.into_iter().chain(folders.iter().map(PathBuf::as_path));
    let header = folders
        .filter(|_| name.is_relative())
        .find_map(|it| fs::canonicalize(it.join(name)).ok())?;
    let is_source = EXTENSIONS.contains(&header.extension()?.to_str()?);
    let is_small =
        header.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_HEADER_BYTES);
    (is_source && is_small).then_some(header)
}

/// C++ without its comments and strings.
pub fn code(text: &str) -> String {
    let (mut code, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(['/', '"']) {
        code += &rest[..at];
        code.push(' ');
        rest = &rest[at..];
        let past = |start: usize, end: &str| {
            rest[start..].find(end).map_or(rest.len(), |at| start + at + end.len())
        };
        rest = &rest[match rest.as_bytes() {
            [b'/', b'/', ..] => past(2, "\n"),
            [b'/', b'*', ..] => past(2, "*/"),
            [b'"', ..] => past(1, "\"").min(past(1, "\n")),
            _ => 1,
        }..];
    }
    code + rest
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_text_becomes_plain() {
        assert_eq!(plain("\u{feff}a\r\n\u{a0}\u{200b}\u{2003}b\rc"), "a\n  b\nc");
    }

    #[test]
    fn a_main_in_a_comment_is_none() {
        let has_main = |text| Source::new(Path::new("a.cu"), text, &[]).has_main();
        assert!(has_main("int\nmain (void) {}"));
        assert!(!has_main(
            "// int main() {}\n/* int main() */ auto s = \"int main()\"; int domain();"
        ));
    }

    #[test]
    fn only_relative_includes_of_sources_are_followed() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for (name, text) in [("a.cuh", "#include \"b.h\""), ("b.h", ""), ("c.h", ""), ("key", "")] {
            fs::write(root.join(name), text).unwrap();
        }
        std::os::unix::fs::symlink(root.join("key"), root.join("link.h")).unwrap();
        let text = format!(
            " # include \"a.cuh\"\n#include \"key\"\n#include \"link.h\"\n#include \"{}/c.h\"",
            root.display()
        );
        let source = Source::new(&root.join("main.cu"), &text, &[]);
        assert!(source.headers.keys().eq(&[root.join("a.cuh"), root.join("b.h")]));
        assert!(source.compiled.starts_with(&format!("#include \"{}/a.cuh\"\n", root.display())));
    }
}
