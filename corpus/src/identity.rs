//! When two failures are one bug.
//!
//! Releases and the kind of failure play no part: one bug is a wrong result on one release and a
//! bad access on the next. Nor does a planted fault's name. In doubt we say "different", because
//! merging two bugs hides one, and a duplicate only wastes a minute.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub type Words = BTreeSet<String>;

/// Shapes that are alternatives to each other, the most telling first.
const RIVAL_SHAPES: [&[&str]; 5] = [
    &["partly-unrolled-loop", "narrow-counter", "loop-with-exit", "inclusive-loop"],
    &["function-choice", "function-table"],
    &["initializer", "struct-initializer"],
    &["narrowed-index", "offset-index"],
    &["pointer-argument", "indexed-store"],
];

/// How the specialties end that say where a value goes.
const MOVES: [&str; 4] = ["-call", "-parameter", "-initializer", "-view"];

/// Shapes that any bug may need, to keep a value from being folded.
const SCAFFOLDING: [&str; 5] = ["branch", "switch", "loop", "computed-index", "indexed-store"];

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
    /// What is left that few kernels need, such as `vector-compare` or `union-call`.
    #[serde(default, skip_serializing_if = "Words::is_empty")]
    pub specialties: Words,
    /// The site is a pass with one job, and not a collection of rules or a whole stage.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_site_narrow: bool,
    /// It needs no optional pass, so the fault is in how some type is laid out or passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_lowering: bool,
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
    #[serde(default, skip_serializing_if = "Words::is_empty")]
    pub words: Words,
    /// Whether one of those is something that few kernels have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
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
    pub fn matches(&self, other: &Self) -> bool {
        let is_alike = match () {
            _ if [self, other].iter().any(|each| each.is_vague || each.is_told_by_site) => true,
            _ if self.is_site_narrow && other.is_site_narrow => !self.contradicts(other),
            _ => self.resembles(other),
        };
        // A type that is lowered wrongly crashes one release here, and miscompiles there.
        let is_same_lowering = self.is_in_lowering
            && other.is_in_lowering
            && self.specialties.intersection(&other.specialties).any(|word| is_move(word));
        self.family == other.family && ((is_alike && self.site == other.site) || is_same_lowering)
    }

    /// Whether the fault is in how some unusual type is passed, initialized or viewed.
    pub fn is_moved_wrongly(&self) -> bool {
        self.is_in_lowering && self.specialties.iter().any(|word| is_move(word))
    }

    /// A pass with one job has few bugs, each of which many kinds of source can reach. So two cases
    /// are one bug unless they differ in the most telling respect in which both have a word.
    fn contradicts(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(Self::respects);
        let shared = ours.iter().zip(&theirs).position(|(a, b)| !a.is_empty() && !b.is_empty());
        shared.is_some_and(|respect| match respect == RIVAL_SHAPES.len() {
            true => !is_same_arithmetic(&self.operations, &other.operations),
            false => ours[respect].is_disjoint(&theirs[respect]),
        })
    }

    fn respects(&self) -> Vec<Words> {
        let among = |rivals: &[&str]| {
            self.shapes.iter().filter(|shape| rivals.contains(&shape.as_str())).cloned().collect()
        };
        RIVAL_SHAPES
            .into_iter()
            .map(among)
            .chain([self.operations.clone(), self.specialties.clone()])
            .collect()
    }

    /// Elsewhere there are many bugs, and two cases must have something in common. A specialty or
    /// arithmetic is seldom scaffolding, so they must agree on it. Shapes often are, so it is enough
    /// that they share one that means something.
    fn resembles(&self, other: &Self) -> bool {
        let is_bare =
            |each: &Self| each.operations.is_empty() && each.shapes.iter().all(is_scaffolding);
        if !self.specialties.is_empty() || !other.specialties.is_empty() {
            // Where both move something unusual, what they compute with it is only to show it.
            let both_move =
                [self, other].iter().all(|each| each.specialties.iter().any(|word| is_move(word)));
            self.specialties
                .intersection(&other.specialties)
                .any(|word| !both_move || is_move(word))
        } else if !self.operations.is_empty() && !other.operations.is_empty() {
            is_same_arithmetic(&self.operations, &other.operations)
        } else {
            (is_bare(self) && is_bare(other))
                || !self.shapes.intersection(&other.shapes).all(is_scaffolding)
        }
    }

    /// The words that best say what the bug is about.
    pub fn words(&self) -> impl Iterator<Item = &String> {
        let is_special = !self.specialties.is_empty();
        let ordinary = self.operations.iter().chain(&self.shapes).filter(move |_| !is_special);
        self.specialties.iter().chain(ordinary).filter(|_| !self.is_told_by_site)
    }

    /// Whether its traits say enough that a hit which has them all is likely to be this bug.
    pub fn is_recognizable(&self) -> bool {
        self.is_told_by_site || self.is_site_narrow || !self.traits.words.iter().all(is_scaffolding)
    }

    /// Whether it is `other` with less scaffolding.
    pub fn is_plainer_than(&self, other: &Self) -> bool {
        let words =
            |identity: &Self| &(&identity.operations | &identity.shapes) | &identity.specialties;
        let has_fewer_words = words(self).is_subset(&words(other)) && words(self) != words(other);
        !self.is_vague && (other.is_vague || has_fewer_words)
    }

    /// Sets the traits to those of a hit that its reduced form has too.
    pub fn learn_traits(&mut self, hit: &Traits, opcodes: &Words) {
        let words: Words = self.words().filter(|&word| hit.words.contains(word)).cloned().collect();
        let is_telling = !self.specialties.is_disjoint(&words);
        self.traits = Traits { words, is_telling, opcodes: &hit.opcodes & opcodes, ..hit.clone() };
    }

    /// Learns from another case of the same bug: what only one of the two has was scaffolding. But a
    /// narrow site keeps what either says in each respect, or it would come to match everything.
    pub fn absorb(&mut self, other: &Self) {
        match (self.is_vague, other.is_vague) {
            (false, true) => {}
            (true, false) => self.clone_from(other),
            _ => {
                let respects = self.respects().into_iter().zip(other.respects());
                let unopposed = respects
                    .take(RIVAL_SHAPES.len())
                    .filter(|(a, b)| self.is_site_narrow && (a.is_empty() || b.is_empty()));
                let kept: Words = unopposed.flat_map(|(a, b)| a.into_iter().chain(b)).collect();
                self.operations = &self.operations & &other.operations;
                self.shapes = &(&self.shapes & &other.shapes) | &kept;
                if !self.is_told_by_site {
                    self.specialties = &self.specialties & &other.specialties;
                }
                self.traits.absorb(&other.traits);
            }
        }
    }

    /// An id for a new finding. Machines that meet a bug in the same form give it the same one.
    pub fn id(&self) -> String {
        let words = [&self.family, &self.site].into_iter().chain(self.words());
        // FNV-1a, spelled out because an id must never depend on a library's release.
        let hash = words
            .flat_map(|word| word.bytes().chain([0]))
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
            });
        format!("{}-{:010x}", self.family, (hash ^ hash >> 40) & 0xff_ffff_ffff)
    }
}

fn is_move(specialty: &str) -> bool {
    MOVES.iter().any(|end| specialty.ends_with(end))
}

fn is_scaffolding(shape: &String) -> bool {
    SCAFFOLDING.iter().any(|each| each == shape)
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
            ("p: / branch offset-index", "p: negate / branch", false),
        ] {
            let (a, b) = (identity(a), identity(b));
            assert_eq!((a.matches(&b), b.matches(&a)), (is_same, is_same), "{a:?} and {b:?}");
        }
    }

    #[test]
    fn a_specialty_outweighs_the_arithmetic_around_it() {
        let special =
            |word: &str, text| Identity { specialties: [word.to_owned()].into(), ..identity(text) };
        assert!(special("union-call", "p: divide /").matches(&special("union-call", "p: mask /")));
        assert!(!special("union-call", "p: mask /").matches(&special("vector-call", "p: mask /")));
        let with_sum = |word: &str| Identity {
            specialties: [word, "vector-add"].map(String::from).into(),
            ..identity("p: /")
        };
        assert!(with_sum("vector-call").matches(&special("vector-call", "p: /")));
        assert!(!with_sum("vector-call").matches(&with_sum("vector-initializer")));
        assert!(!special("union-call", "p: mask /").matches(&identity("p: mask /")));
    }

    #[test]
    fn a_type_that_is_lowered_wrongly_is_one_bug_whatever_comes_of_it() {
        let lowered = |word: &str, text| Identity {
            is_in_lowering: true,
            specialties: [word.to_owned()].into(),
            ..identity(text)
        };
        assert!(
            lowered("union-call", "a crash: /").matches(&lowered("union-call", "front end: /"))
        );
        assert!(
            !lowered("union-call", "a crash: /").matches(&lowered("packed-call", "front end: /"))
        );
        assert!(
            !lowered("vector-add", "a crash: /").matches(&lowered("vector-add", "front end: /"))
        );
    }

    #[test]
    fn a_narrow_pass_has_one_bug_until_two_cases_contradict_each_other() {
        let narrow = |text| Identity { is_site_narrow: true, ..identity(text) };
        let mut known = narrow("p: divide / loop");
        assert!(known.matches(&narrow("p: / branch loop-with-exit")));
        known.absorb(&narrow("p: / branch loop-with-exit"));
        known.absorb(&narrow("p: / switch"));
        assert!(known.matches(&narrow("p: mask / loop-with-exit")));
        assert!(!known.matches(&narrow("p: / branch inclusive-loop")));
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
