//! What each name means at the point that the parser has reached.

use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::types::Qualified;
use super::{Parsed, Parser, Problem};
use crate::{Float, FunctionId, GlobalId, Int, Intrinsic, LocalId, Special, Struct, Type, Wide};

#[derive(Clone)]
pub(super) enum Meaning {
    Type(Qualified),
    Local(LocalId),
    Global(GlobalId),
    Function(FunctionId),
}

/// The open scopes, innermost last.
pub(super) struct Names<'a>(Vec<FxHashMap<&'a str, Meaning>>);

const STANDARD_TYPES: [(&str, Int); 10] = [
    ("int8_t", Int::SChar),
    ("uint8_t", Int::UChar),
    ("int16_t", Int::Short),
    ("uint16_t", Int::UShort),
    ("int32_t", Int::Int),
    ("uint32_t", Int::UInt),
    ("int64_t", Int::Long),
    ("uint64_t", Int::ULong),
    ("ptrdiff_t", Int::Long),
    ("size_t", Int::ULong),
];

const BUILT_IN_TYPES: [(&str, Type); 6] = [
    ("float", Type::Float(Float::Single)),
    ("double", Type::Float(Float::Double)),
    ("_Float16", Type::Float(Float::Half)),
    ("__bf16", Type::Float(Float::BFloat)),
    ("__int128_t", Type::Wide(Wide::INT128)),
    ("__uint128_t", Type::Wide(Wide::UINT128)),
];

impl Names<'_> {
    /// The standard types have a scope of their own, so that a file may define them itself.
    pub fn new() -> Self {
        let standard = STANDARD_TYPES.map(|(name, int)| (name, Type::Int(int)));
        let standard = standard
            .into_iter()
            .chain(BUILT_IN_TYPES)
            .map(|(name, ty)| (name, Meaning::Type(ty.into())));
        Self(vec![standard.collect(), FxHashMap::default()])
    }

    pub fn get(&self, name: &str) -> Option<&Meaning> {
        self.0.iter().rev().find_map(|scope| scope.get(name))
    }
}

impl<'a> Parser<'a> {
    pub(super) fn declare(&mut self, name: Token<'a>, meaning: Meaning) -> Parsed<()> {
        let scope = self.names.0.last_mut().expect("the file's scope is always open");
        match scope.insert(name.text, meaning) {
            None => Ok(()),
            Some(_) => Err(self.error(name.pos, Problem::Redeclared(name.text.to_owned()))),
        }
    }

    /// Defines those of CUDA's vector types that the source mentions.
    pub(super) fn declare_built_in_structs(&mut self) {
        for token in self.tokens.iter().filter(|token| token.text.ends_with(['1', '2', '3', '4'])) {
            if let (None, Some(definition)) =
                (self.names.get(token.text), Struct::built_in(token.text))
            {
                let ty = Type::Struct(self.program.add_struct(definition));
                self.names.0[1].insert(token.text, Meaning::Type(ty.into()));
            }
        }
    }

    pub(super) fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.names.0.push(FxHashMap::default());
        let result = self.nested(rule);
        self.names.0.pop();
        result
    }
}

/// Whether a program may not use `word` as a name of its own.
pub(super) fn is_reserved(word: &str) -> bool {
    #[rustfmt::skip]
    let is_keyword = matches!(word,
        "bool" | "break" | "case" | "char" | "const" | "continue" | "default" | "do" | "else"
        | "extern" | "false" | "for" | "if" | "inline" | "int" | "long" | "nullptr" | "return"
        | "short" | "signed" | "sizeof" | "static" | "static_cast" | "struct" | "switch" | "true"
        | "typedef" | "unsigned" | "void" | "while" | "warpSize" | "alignas" | "double" | "float"
        | "goto" | "reinterpret_cast" | "union" | "volatile" | "_BitInt" | "_Float16");
    is_keyword
        || is_foreign(word)
        || word.starts_with("__")
        || Special::ALL.iter().any(|special| special.name() == word)
}

/// Whether `word` belongs to CUDA C++ and not to the subset.
pub(super) fn is_foreign(word: &str) -> bool {
    #[rustfmt::skip]
    let is_keyword = matches!(word,
        "alignof" | "and" | "and_eq" | "asm" | "auto" | "bitand" | "bitor" | "catch" | "char16_t"
        | "char32_t" | "class" | "compl" | "const_cast" | "constexpr" | "decltype" | "delete"
        | "dynamic_cast" | "enum" | "explicit" | "export" | "friend" | "mutable" | "namespace"
        | "new" | "noexcept" | "not" | "not_eq" | "operator" | "or" | "or_eq" | "private"
        | "protected" | "public" | "register" | "static_assert" | "template" | "this"
        | "thread_local" | "throw" | "try" | "typeid" | "typename" | "using" | "virtual"
        | "wchar_t" | "xor" | "xor_eq");
    is_keyword || (word.starts_with("__") && Intrinsic::named(word).next().is_none())
}
