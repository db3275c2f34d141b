//! When two failures are one bug.
//!
//! Releases and the kind of failure play no part: one bug is a wrong result on one release and a
//! bad access on the next. Nor does a planted fault's name. In doubt we say "different", because
//! merging two bugs hides one, and a duplicate only wastes a minute.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub type Words = BTreeSet<String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// `clang`, `nvcc`, `ptxas` or `builtin`. NVRTC counts as `nvcc`, and llc as `clang`.
    pub family: String,
    /// The blamed component, or a crash's signature.
    pub site: String,
    /// The arithmetic left after reduction, such as `shift-left` or `mask(add)`.
    pub operations: Words,
    /// The shapes of code left after reduction, such as `struct-argument`.
    pub shapes: Words,
    /// The reduction stalled, most often because the kernel has two bugs, so its words say nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_vague: bool,
    /// The site is a message that says what went wrong, so it needs no words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_told_by_site: bool,
    pub traits: Traits,
}

/// What can be seen of a hit without reducing it. It suggests a finding, and proves nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traits {
    /// The kinds of failure, or the crash sites, of any confirmed hit.
    pub symptoms: Words,
    /// The passes that bisecting any confirmed hit led to.
    pub suspects: Words,
    /// The generator's constructs that every confirmed hit had.
    pub constructs: Words,
    /// The operations and shapes that every confirmed hit had, before and after its reduction.
    #[serde(default)]
    pub words: Words,
    /// Whether one of those is something that few kernels have.
    #[serde(default)]
    pub is_telling: bool,
    /// The PTX opcodes that the wrong value of every confirmed hit went through.
    pub opcodes: Words,
}

impl Traits {
    /// Whether `hit` has all that this finding's hits have had. Its suspect may be unknown.
    pub fn fit(&self, hit: &Self) -> bool {
        self.has_signs_of(hit)
            && self.words.is_subset(&hit.words)
            && self.opcodes.is_subset(&hit.opcodes)
    }

    /// Whether this finding has been seen with the symptom and the suspect of `hit`.
    pub fn has_signs_of(&self, hit: &Self) -> bool {
        hit.symptoms.is_subset(&self.symptoms) && hit.suspects.is_subset(&self.suspects)
    }

    fn absorb(&mut self, other: &Self) {
        self.symptoms.extend(other.symptoms.iter().cloned());
        self.suspects.extend(other.suspects.iter().cloned());
        self.constructs.retain(|word| other.constructs.contains(word));
        self.words.retain(|word| other.words.contains(word));
        self.is_telling &= other.is_telling && !self.words.is_empty();
        self.opcodes.retain(|word| other.opcodes.contains(word));
    }
}

impl Identity {
    /// A reduced kernel holds its bug and some scaffolding, such as a call that keeps a value from
    /// being folded. Arithmetic is seldom scaffolding, so the two must have much the same.
    /// Shapes often are, so it is enough that they share one.
    pub fn matches(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.operations, &other.operations);
        let is_alike = match ours.is_empty() || theirs.is_empty() {
            true => {
                !self.shapes.is_disjoint(&other.shapes)
                    || (ours, &self.shapes) == (theirs, &other.shapes)
            }
            false => is_same_arithmetic(ours, theirs),
        };
        (is_alike || [self, other].iter().any(|each| each.is_vague || each.is_told_by_site))
            && (&self.family, &self.site) == (&other.family, &other.site)
    }

    /// Whether it is `other` with less scaffolding.
    pub fn is_plainer_than(&self, other: &Self) -> bool {
        let words = |identity: &Self| &identity.operations | &identity.shapes;
        let has_fewer_words = words(self).is_subset(&words(other)) && words(self) != words(other);
        !self.is_vague && (other.is_vague || has_fewer_words)
    }

    /// Sets the traits to those of a hit that its reduced form, the `essence`, has too.
    pub fn learn_traits(&mut self, hit: &Traits, essence: &Traits) {
        let words = &(&self.operations | &self.shapes) & &hit.words;
        let is_telling = essence.is_telling && !words.is_empty();
        self.traits =
            Traits { words, is_telling, opcodes: &hit.opcodes & &essence.opcodes, ..hit.clone() };
    }

    /// Learns from another case of the same bug: what only one of the two has was scaffolding.
    pub fn absorb(&mut self, other: &Self) {
        match (self.is_vague, other.is_vague) {
            (false, true) => {}
            (true, false) => self.clone_from(other),
            _ => {
                self.operations = &self.operations & &other.operations;
                self.shapes = &self.shapes & &other.shapes;
                self.traits.absorb(&other.traits);
            }
        }
    }

    /// An id for a new finding. Machines that meet a bug in the same form give it the same one.
    pub fn id(&self) -> String {
        let words =
            [&self.family, &self.site].into_iter().chain(&self.operations).chain(&self.shapes);
        // FNV-1a, spelled out because an id must never depend on a library's release.
        let hash = words
            .flat_map(|word| word.bytes().chain([0]))
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
            });
        format!("{}-{:010x}", self.family, (hash ^ hash >> 40) & 0xff_ffff_ffff)
    }
}

/// One operator of scaffolding adds up to three words: its own, and its ties to those around it. So
/// a lone shift is not a rotate, though a rotate holds one. Long idioms may each have scaffolding.
fn is_same_arithmetic(a: &Words, b: &Words) -> bool {
    let (shared, apart) = (a.intersection(b).count(), a.symmetric_difference(b).count());
    let is_nested = shared == a.len().min(b.len());
    (is_nested && apart <= 3) || (shared >= 4 && apart <= shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `site: operations / shapes`.
    fn identity(text: &str) -> Identity {
        let (site, words) = text.split_once(':').unwrap();
        let (operations, shapes) = words.split_once('/').unwrap();
        let [operations, shapes] =
            [operations, shapes].map(|words| words.split_whitespace().map(String::from).collect());
        Identity { site: site.to_owned(), operations, shapes, ..Identity::default() }
    }

    #[test]
    fn scaffolding_does_not_make_another_bug() {
        for (a, b, is_same) in [
            ("p: divide /", "p: divide multiply / branch", true),
            ("p: / struct-return branch", "p: divide / struct-return indexed-load", true),
            ("p: /", "p: /", true),
            ("p: a b c d divide /", "p: a b c d compare /", true),
            ("p: a /", "p: a b c d e /", false),
            ("p: divide /", "q: divide /", false),
            ("p: shift-left mask / branch", "p: shift-left compare / branch", false),
            ("p: / struct-return", "p: / struct-argument", false),
            ("p: /", "p: divide /", false),
        ] {
            let (a, b) = (identity(a), identity(b));
            assert_eq!((a.matches(&b), b.matches(&a)), (is_same, is_same), "{a:?} and {b:?}");
        }
    }

    #[test]
    fn a_finding_keeps_only_what_all_its_cases_have() {
        let (mut known, plain) =
            (identity("p: / unroll-by early-exit"), identity("p: / unroll-by"));
        assert!(plain.is_plainer_than(&known) && !known.is_plainer_than(&plain));
        known.absorb(&plain);
        assert!(!known.matches(&identity("p: / early-exit")));
    }

    #[test]
    fn a_stalled_reduction_gives_way_to_the_first_clear_one() {
        let vague = Identity { is_vague: true, ..identity("p: divide mask / loop") };
        let (mut known, clear) = (vague.clone(), identity("p: / switch"));
        assert!(known.matches(&clear) && clear.is_plainer_than(&known));
        known.absorb(&clear);
        known.absorb(&vague);
        assert_eq!(known, clear);
    }

    #[test]
    fn an_id_never_changes() {
        assert_eq!(
            Identity { family: "clang".into(), ..identity("SROA: divide / branch") }.id(),
            "clang-a767452195"
        );
    }
}
