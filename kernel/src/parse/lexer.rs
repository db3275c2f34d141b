//! Cuts source text into tokens.

use logos::Logos;

use super::{ParseError, Problem};
use crate::{Float, Int, Pos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
// No-break spaces come with text from the web, and a byte-order mark with files from Windows.
#[logos(skip r"([ \t\r\n\f\u{a0}\u{feff}]|\\\r?\n)+")]
#[logos(skip(r"//([^\n\\]|\\\r?\n|\\)*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(super) enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"\.?[0-9]([A-Za-z0-9_'.]|[eEpP][-+])*")]
    Number,
    #[regex(r#""[^"\n]*""#)]
    String,
    /// A preprocessor line, up to any comment.
    #[regex(r#"#([^\n/<"]|<[^>\n]*>|"[^"\n]*")*"#)]
    Directive,
    #[regex(r"[-+*/%&|^<>=!]=?|<<=?|>>=?|\+\+|--|&&|\|\||->|[~?:;,.(){}\[\]]")]
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub pos: Pos,
}

/// The tokens of `source`, followed by one of kind `End`.
pub(super) fn tokens(source: &str) -> Result<Vec<Token<'_>>, ParseError> {
    let mut tokens = Vec::with_capacity(source.len() / 3);
    for (kind, span) in Kind::lexer(source).spanned() {
        let pos = Pos(span.start as u32);
        let Ok(kind) = kind else {
            let character = source[span.start..].chars().next().unwrap_or_default();
            return Err(ParseError::new(source, pos, Problem::Character(character)));
        };
        tokens.push(Token { kind, text: &source[span], pos });
    }
    tokens.push(Token { kind: Kind::End, text: "", pos: Pos(source.len() as u32) });
    Ok(tokens)
}

/// An integer literal has the first type that its suffix allows and its value fits: [lex.icon].
pub(super) fn integer(text: &str) -> Option<(Int, u64)> {
    let text = text.to_ascii_lowercase().replace('\'', "");
    let digits = text.trim_end_matches(['u', 'l']);
    let (is_unsigned, least) = match &text[digits.len()..] {
        "" => (false, Int::Int),
        "u" => (true, Int::Int),
        "l" => (false, Int::Long),
        "ul" | "lu" => (true, Int::Long),
        "ll" => (false, Int::LongLong),
        "ull" | "llu" => (true, Int::LongLong),
        _ => return None,
    };
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let is_allowed =
        |ty: Int| if ty.is_signed() { !is_unsigned } else { is_unsigned || radix != 10 };
    [Int::Int, Int::UInt, Int::Long, Int::ULong, Int::LongLong, Int::ULongLong]
        .into_iter()
        .find(|&ty| ty >= least && is_allowed(ty) && ty.holds(value.into()))
        .map(|ty| (ty, value))
}

/// A decimal floating literal that its type can hold, and its bits.
pub(super) fn float(text: &str) -> Option<(Float, u64)> {
    let (float, bits) = match text.strip_suffix(['f', 'F']) {
        Some(digits) => (Float::Single, digits.parse::<f32>().ok()?.to_bits().into()),
        None => (Float::Double, text.parse::<f64>().ok()?.to_bits()),
    };
    (text.contains(['.', 'e', 'E']) && bits < float.infinity()).then_some((float, bits))
}
