//! Compares two results, and tells a difference that CUDA allows from one that it does not.

use warpsmith_kernel::launch::Element;
use warpsmith_simulator::{Doubt, is_module_address};

use crate::outcome::{Output, Results};
use crate::recording::word;
use crate::source::words;

/// Floats that differ by less than this part of their size differ by rounding.
const ROUNDING: f64 = 1e-4;

/// What the source and the flags leave open.
#[derive(Clone, Copy, Default)]
pub struct Leeway {
    /// Why floats need not be the same to the last bit.
    pub floats: Option<&'static str>,
    /// Whether structs with padding are copied.
    pub has_padding: bool,
    /// Whether the build that checked the source has left some of that padding in a buffer.
    pub stores_padding: bool,
    /// Whether it takes the least or the greatest of two floats, which may be zeros of either sign.
    pub compares_zeros: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    Same,
    /// A difference, and why it is allowed.
    Legitimate(String, &'static str),
    /// A difference, and why it may be allowed.
    Unproven(String, &'static str),
    Different(String),
}

/// One element that differs.
struct Mismatch<'a> {
    standard: &'a Output,
    actual: &'a Output,
    offset: usize,
}

pub const APPROXIMATE: &str =
    "approximate instructions and atomic sums of floats have no single right result";
pub const ORDER: &str =
    "the result depends on the order in which threads reach an atomic, which is not fixed";
pub const STEERED: &str = "an approximate value decides a branch or an address";
const ZERO_SIGN: &str = "`fmin` and `fmax` may give either of two zeros";
const PADDING: &str = "these bytes may be a struct's padding, which a compiler need not copy";

pub fn compare(standard: &Results, actual: &Results, leeway: Leeway) -> Comparison {
    let pairs = standard.outputs.iter().zip(&actual.outputs);
    let all: Vec<_> = pairs
        .flat_map(|(theirs, ours)| mismatches(theirs, ours, standard.is_stated, leeway))
        .collect();
    let (inexact, exact): (Vec<_>, Vec<_>) = all.into_iter().partition(Mismatch::is_inexact);
    let described = describe(&exact, standard.is_stated);
    let Some(difference) = described.or_else(|| printed_difference(standard, actual)) else {
        return match describe(&inexact, standard.is_stated) {
            None => Comparison::Same,
            Some(difference) if standard.is_stated && !inexact.iter().all(Mismatch::is_near) => {
                Comparison::Unproven(difference, APPROXIMATE)
            }
            Some(difference) => Comparison::Legitimate(difference, APPROXIMATE),
        };
    };
    let approximates =
        |it: &Results| it.has_run(|opcode| opcode.contains(".approx") || opcode.contains(".full"));
    let only_printed = exact.is_empty();
    match leeway.floats {
        _ if leeway.compares_zeros && !only_printed && exact.iter().all(Mismatch::is_two_zeros) => {
            Comparison::Legitimate(difference, ZERO_SIGN)
        }
        Some(why) if exact.iter().all(Mismatch::is_near) => Comparison::Legitimate(difference, why),
        _ if only_printed && (approximates(standard) || approximates(actual)) => {
            Comparison::Legitimate(difference, APPROXIMATE)
        }
        // The unoptimized standard stores every value, so only the actual build's use of one counts.
        _ if actual.depends_on_order && (only_printed || is_permutation(&exact)) => {
            Comparison::Legitimate(difference, ORDER)
        }
        _ if actual.depends_on_order => Comparison::Unproven(difference, ORDER),
        _ if standard.is_steered || actual.is_steered => Comparison::Unproven(difference, STEERED),
        Some(why) => Comparison::Unproven(difference, why),
        None if (leeway.stores_padding || leeway.has_padding && !standard.is_stated)
            && !only_printed
            && exact.iter().all(Mismatch::may_be_padding) =>
        {
            Comparison::Unproven(difference, PADDING)
        }
        None => Comparison::Different(difference),
    }
}

/// The argument and the index of the first element that differs.
pub fn first_difference(standard: &Results, actual: &Results) -> Option<(usize, usize)> {
    standard.outputs.iter().zip(&actual.outputs).enumerate().find_map(|(output, (theirs, ours))| {
        let mismatch = mismatches(theirs, ours, standard.is_stated, Leeway::default())
            .find(|it| !it.is_inexact())?;
        Some((output, mismatch.offset / mismatch.size()))
    })
}

fn mismatches<'a>(
    standard: &'a Output,
    actual: &'a Output,
    is_stated: bool,
    leeway: Leeway,
) -> impl Iterator<Item = Mismatch<'a>> {
    let is_plainly_same =
        standard.bytes == actual.bytes && (!is_stated || actual.doubts.is_empty());
    let length = if is_plainly_same { 0 } else { standard.bytes.len() };
    let offsets = (0..length).step_by(standard.element.map_or(4, Element::size));
    offsets.map(move |offset| Mismatch { standard, actual, offset }).filter(move |it| {
        let ([theirs, ours], [their_doubt, our_doubt]) = (it.bits(it.size()), it.doubts());
        match (their_doubt, our_doubt) {
            (Some(Doubt::Undefined), _) => false,
            (_, Some(Doubt::Undefined)) if is_stated => true,
            (_, Some(Doubt::Undefined)) if leeway.has_padding => false,
            _ => theirs != ours && !it.is_two_nans() && (is_stated || !it.is_two_addresses()),
        }
    })
}

impl Mismatch<'_> {
    fn size(&self) -> usize {
        self.standard.element.map_or(4, Element::size)
    }

    /// The aligned `size` bytes that hold the element, in the standard and in the actual result.
    fn bits(&self, size: usize) -> [u64; 2] {
        let start = self.offset / size * size;
        [self.standard, self.actual]
            .map(|it| word(&it.bytes[start..it.bytes.len().min(start + size)]))
    }

    fn doubts(&self) -> [Option<Doubt>; 2] {
        [self.standard, self.actual]
            .map(|output| output.doubt(self.offset..self.offset + self.size()))
    }

    /// The kinds of float that the element may be, or be part of.
    fn float_types(&self) -> impl Iterator<Item = Element> {
        let types = [Element::F32, Element::F64, Element::F16, Element::Bf16].into_iter();
        types.filter(|&ty| self.standard.element.map_or(ty.size() >= 4, |element| element == ty))
    }

    fn is_inexact(&self) -> bool {
        self.doubts().contains(&Some(Doubt::Inexact))
    }

    /// A small negative integer has the bits of a NaN too, so without a type only the NaNs that
    /// arithmetic makes count.
    fn is_two_nans(&self) -> bool {
        self.float_types().any(|ty| {
            let bits = self.bits(ty.size());
            let is_usual = |bits: u64| {
                bits.trailing_zeros() >= 22 || bits.trailing_ones() == 8 * ty.size() as u32 - 1
            };
            bits.iter()
                .all(|&bits| ty.is_nan(bits) && (self.standard.element.is_some() || is_usual(bits)))
        })
    }

    fn is_two_zeros(&self) -> bool {
        self.float_types()
            .any(|ty| self.bits(ty.size()).iter().all(|bits| bits << (65 - 8 * ty.size()) == 0))
    }

    fn is_two_addresses(&self) -> bool {
        self.bits(8).into_iter().all(is_module_address)
    }

    fn is_near(&self) -> bool {
        self.float_types().any(|ty| {
            let [a, b] = self.bits(ty.size());
            let (a, b) = match ty {
                Element::F32 => (f32::from_bits(a as u32).into(), f32::from_bits(b as u32).into()),
                Element::F64 => (f64::from_bits(a), f64::from_bits(b)),
                _ => return a.abs_diff(b) <= 2,
            };
            // Where terms cancel, what is left is their rounding error. An integer looks far smaller.
            let is_float = |value: f64| value == 0.0 || value.abs() > 1e-30;
            is_float(a) && is_float(b) && (a - b).abs() <= ROUNDING * a.abs().max(b.abs()).max(0.1)
        })
    }

    fn may_be_padding(&self) -> bool {
        let [a, b] = self.bits(self.size()).map(u64::to_le_bytes);
        self.doubts()[1] == Some(Doubt::Undefined)
            || a.iter().zip(&b).all(|(&a, &b)| a == b || a == 0 || b == 0)
    }

    fn values(&self) -> [String; 2] {
        let bits = self.bits(self.size());
        let looks_like_float =
            |&bits: &u64| bits == 0 || (1e-12..1e12).contains(&f32::from_bits(bits as u32).abs());
        let guessed = if bits.iter().all(looks_like_float) { Element::F32 } else { Element::I32 };
        let mut values = bits.map(|bits| self.standard.element.unwrap_or(guessed).format(bits));
        if self.doubts()[1] == Some(Doubt::Undefined) {
            values[1] = "undefined".to_owned();
        }
        values
    }
}

fn describe(mismatches: &[Mismatch], is_stated: bool) -> Option<String> {
    let (first, more) = mismatches.split_first()?;
    let ([standard, actual], name, index) =
        (first.values(), &first.standard.name, first.offset / first.size());
    let element = match first.standard.element {
        Some(_) => format!("{name}[{index}]"),
        None => format!("word {index} of {name}"),
    };
    let relation = if is_stated { "and should be" } else { "instead of" };
    let others =
        if more.is_empty() { String::new() } else { format!(", and {} more differ", more.len()) };
    Some(format!("{element} is {actual} {relation} {standard}{others}"))
}

fn is_permutation(mismatches: &[Mismatch]) -> bool {
    let [a, b] = [0, 1].map(|side| {
        let mut values: Vec<_> = mismatches.iter().map(|it| it.bits(it.size())[side]).collect();
        values.sort_unstable();
        values
    });
    a == b
}

/// Threads print in no fixed order.
fn printed_difference(standard: &Results, actual: &Results) -> Option<String> {
    let [theirs, ours] = [standard, actual].map(|results| {
        let mut calls = Vec::from_iter(results.printed.iter().map(|text| fixed_part(text)));
        calls.sort_unstable();
        calls
    });
    let is_new = |text: &&String| theirs.binary_search(&fixed_part(text)).is_err();
    (!standard.is_stated && theirs != ours).then(|| match actual.printed.iter().find(is_new) {
        Some(text) => format!("the kernel prints {:.80?}", text.trim_end()),
        None => "the kernel prints other lines".to_owned(),
    })
}

/// `text` without addresses and the signs of NaNs, which differ from build to build.
fn fixed_part(text: &str) -> String {
    let is_address = |word: &&str| {
        let number = word.split_once("0x").and_then(|(_, rest)| words(rest).next());
        number.is_some_and(|digits| digits.len() > 8)
    };
    let kept = text.split_whitespace().filter(|word| !is_address(word));
    Vec::from_iter(kept).join(" ").replace("-nan", "nan")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(element: Option<Element>, values: &[u32]) -> Results {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let output = Output { name: "out".to_owned(), element, bytes, doubts: Vec::new() };
        Results { outputs: vec![output], ..Results::default() }
    }

    #[test]
    fn rounding_is_legitimate_only_where_something_allows_it() {
        let [a, b, c] =
            [1.0f32, 1.000_000_1, 2.0].map(|it| results(Some(Element::F32), &[it.to_bits()]));
        let relaxed = Leeway { floats: Some("why"), ..Leeway::default() };
        assert!(matches!(compare(&a, &b, relaxed), Comparison::Legitimate(..)));
        assert!(matches!(compare(&a, &c, relaxed), Comparison::Unproven(..)));
        assert_eq!(
            compare(&a, &b, Leeway::default()),
            Comparison::Different("out[0] is 1.0000001 instead of 1.0".into())
        );
    }

    #[test]
    fn integers_of_no_known_type_are_not_taken_for_floats() {
        let relaxed = Leeway { floats: Some("why"), ..Leeway::default() };
        let compared = |a, b| compare(&results(None, &[a]), &results(None, &[b]), relaxed);
        assert!(matches!(compared(5, 6), Comparison::Unproven(..)));
        assert!(matches!(compared(-5i32 as u32, -6i32 as u32), Comparison::Unproven(..)));
        assert_eq!(compared(0x7fff_ffff, 0xffc0_0000), Comparison::Same);
    }

    #[test]
    fn the_sign_of_a_zero_is_open_only_after_fmin_or_fmax() {
        let [plus, minus] = [0.0f32, -0.0].map(|it| results(Some(Element::F32), &[it.to_bits()]));
        let leeway = Leeway { compares_zeros: true, ..Leeway::default() };
        assert!(matches!(compare(&plus, &minus, leeway), Comparison::Legitimate(_, ZERO_SIGN)));
        assert!(matches!(compare(&plus, &minus, Leeway::default()), Comparison::Different(_)));
    }

    #[test]
    fn calls_of_printf_may_come_in_any_order_and_show_any_address() {
        let printing = |calls: [&str; 2]| Results {
            printed: calls.map(String::from).into(),
            ..Results::default()
        };
        let against = |calls| {
            compare(&printing(["12 0xc", "at 0x1234567890"]), &printing(calls), Leeway::default())
        };
        assert_eq!(against(["at 0x2234567800", "12 0xc"]), Comparison::Same);
        assert!(matches!(against(["21 0xc", "at 0x1234567890"]), Comparison::Different(_)));
        assert!(matches!(against(["12 0xd", "at 0x1234567890"]), Comparison::Different(_)));
    }

    #[test]
    fn tickets_may_be_drawn_in_any_order() {
        let standard = results(None, &[1, 2, 3]);
        let drawn = |values| Results { depends_on_order: true, ..results(None, values) };
        assert!(matches!(
            compare(&standard, &drawn(&[3, 2, 1]), Leeway::default()),
            Comparison::Legitimate(_, ORDER)
        ));
        assert!(matches!(
            compare(&standard, &drawn(&[3, 2, 2]), Leeway::default()),
            Comparison::Unproven(_, ORDER)
        ));
    }
}
