//! A module's metadata: places in the source, and the types that alias analysis goes by.

use rustc_hash::FxHashMap;
use warpsmith_simulator::SourceLine;

use super::syntax::{attachment, number, split};

/// The text of each node, by its number.
#[derive(Default)]
pub struct Metadata(FxHashMap<u32, String>);

/// What `!tbaa` says of an access: the scalar's type, and where it lies in an enclosing struct.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tag {
    base: u32,
    scalar: u32,
    offset: u32,
}

impl Metadata {
    pub fn of(ir: &str) -> Self {
        let nodes = ir.lines().filter_map(|line| {
            let (name, text) = line.strip_prefix('!')?.split_once(" = ")?;
            Some((name.parse().ok()?, text.to_owned()))
        });
        Self(nodes.collect())
    }

    /// The file of the function or the instruction on `line`.
    pub fn file(&self, line: &str) -> Option<&str> {
        let node = attachment(line, "!dbg")?;
        let scope =
            if self.field(node, "file").is_some() { node } else { self.reference(node, "scope")? };
        self.field(self.reference(scope, "file")?, "filename").map(|name| name.trim_matches('"'))
    }

    pub fn place(&self, line: &str) -> Option<SourceLine> {
        let node = attachment(line, "!dbg")?;
        let [row, column] = ["line", "column"].map(|name| self.field(node, name).and_then(number));
        Some(SourceLine {
            file: self.file(line)?.to_owned(),
            line: row?,
            column: column.unwrap_or(0),
        })
    }

    pub fn tag(&self, line: &str) -> Option<Tag> {
        let &[base, scalar, offset, ..] = &self.parts(attachment(line, "!tbaa")?)[..] else {
            return None;
        };
        Some(Tag { base: operand(base)?, scalar: operand(scalar)?, offset: operand(offset)? })
    }

    /// Whether the struct that `line` copies has bytes that belong to no member.
    pub fn copies_padding(&self, line: &str, bytes: u32) -> bool {
        let Some(node) = attachment(line, "!tbaa.struct") else { return false };
        self.parts(node).chunks_exact(3).filter_map(|member| operand(member[1])).sum::<u32>()
            < bytes
    }

    /// The rule of LLVM's TypeBasedAliasAnalysis: one access must lie on the other's way from its
    /// struct, through its scalar, up to `char`.
    pub fn may_alias(&self, a: Tag, b: Tag) -> bool {
        let reaches = |from: Tag, to: Tag| {
            let way = std::iter::successors(Some((from.base, from.offset)), |&(ty, at)| {
                self.member(ty, at)
            });
            way.take(256).any(|step| step == (to.base, to.offset))
        };
        reaches(a, b) || reaches(b, a)
    }

    /// Whether the access is through `char` or a union, which may copy bytes that have no value.
    pub fn is_raw(&self, tag: Tag) -> bool {
        self.parts(tag.scalar).first().is_some_and(|name| name.contains("omnipotent char"))
    }

    /// The type as the source spells it, with its struct if `is_qualified`.
    pub fn type_name(&self, tag: Tag, is_qualified: bool) -> String {
        let name = |node| {
            let name = self.parts(node).first().map_or("", |name| name.trim_matches(['!', '"']));
            let demangled = crate::recording::demangled(name);
            demangled.trim_start_matches("typeinfo name for ").to_owned()
        };
        match is_qualified && tag.base != tag.scalar {
            true => format!(
                "the `{}` at offset {} of `{}`",
                name(tag.scalar),
                tag.offset,
                name(tag.base)
            ),
            false => format!("`{}`", name(tag.scalar)),
        }
    }

    /// The member that holds `offset`, and the offset in it. A scalar's one member is its parent.
    fn member(&self, ty: u32, offset: u32) -> Option<(u32, u32)> {
        let parts = self.parts(ty);
        let members = parts
            .get(1..)?
            .chunks_exact(2)
            .filter_map(|it| Some((operand(it[0])?, operand(it[1])?)));
        members.rev().find_map(|(member, start)| Some((member, offset.checked_sub(start)?)))
    }

    fn parts(&self, node: u32) -> Vec<&str> {
        let inside = self.0.get(&node).and_then(|text| text.split_once(['{', '(']));
        split(inside.map_or("", |(_, inside)| inside), ',')
    }

    fn field(&self, node: u32, name: &str) -> Option<&str> {
        self.parts(node).into_iter().find_map(|part| part.strip_prefix(name)?.strip_prefix(": "))
    }

    fn reference(&self, node: u32, name: &str) -> Option<u32> {
        self.field(node, name).and_then(operand)
    }
}

impl Tag {
    pub fn has_scalar_of(self, other: Self) -> bool {
        self.scalar == other.scalar
    }
}

/// The 7 of `!7` or `i64 7`.
fn operand(text: &str) -> Option<u32> {
    number(text.trim_start_matches("i64 ").trim_start_matches('!'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_alias_as_the_language_says() {
        let metadata = Metadata::of(
            r#"
!0 = !{!"Simple C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"_ZTS1P", !2, i64 0, !2, i64 4}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}"#,
        );
        let [byte, int, float, first, second] =
            [10, 11, 12, 13, 14].map(|node| metadata.tag(&format!("!tbaa !{node}")).unwrap());
        for (a, b, may) in [
            (byte, float, true),
            (int, float, false),
            (second, int, true),
            (second, byte, true),
            (first, second, false),
            (first, float, false),
        ] {
            assert_eq!((metadata.may_alias(a, b), metadata.may_alias(b, a)), (may, may));
        }
        assert_eq!(metadata.type_name(second, true), "the `int` at offset 4 of `P`");
    }
}
