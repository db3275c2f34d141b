//! Specifiers and declarators.

use std::sync::Arc;

use super::lexer::{Kind, Token};
use super::names::Meaning;
use super::{Parsed, Parser, Problem};
use crate::{Expr, ExprKind, Int, MAX_NESTING, Pointee, Pos, Signature, Type, TypeError, Wide};

/// A type and its qualifiers. Only `const` may be left once a declarator is complete.
pub(super) type Qualified = Pointee;

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, is_const: false, is_volatile: false, view: None }
    }
}

pub(super) struct Declarator<'a> {
    pub name: Option<Token<'a>>,
    pub pos: Pos,
    /// The type of the object, or what the function returns.
    pub declared: Qualified,
    /// Present if a function is declared.
    pub parameters: Option<Vec<Declarator<'a>>>,
    /// The outermost array is written `[]`. Its length stands as 1.
    pub lacks_length: bool,
    pub is_restrict: bool,
}

/// One step from the type of the specifiers towards the declared type.
enum Derivation<'a> {
    Pointer { is_const: bool, is_restrict: bool },
    Array(Option<u32>),
    Function(Vec<Declarator<'a>>),
}

const TYPE_WORDS: [&str; 10] =
    ["void", "bool", "char", "short", "int", "long", "signed", "unsigned", "__int128", "_BitInt"];

impl<'a> Parser<'a> {
    pub(super) fn starts_type(&self, token: Token) -> bool {
        token.kind == Kind::Word
            && (TYPE_WORDS.contains(&token.text)
                || matches!(token.text, "const" | "volatile" | "struct" | "union")
                || matches!(self.names.get(token.text), Some(Meaning::Type(_))))
    }

    /// type-name = specifiers declarator, without a name
    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        let base = self.specifiers()?;
        match self.declarator(&base)? {
            Declarator {
                name: None,
                parameters: None,
                lacks_length: false,
                is_restrict: false,
                declared,
                ..
            } => Ok(declared.ty),
            other => Err(self.outside(other.pos, "this type")),
        }
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Qualified> {
        self.specifiers_among(|_| Ok(false))
    }

    /// specifiers = {"const" | "volatile" | type-word [count] | ["struct" | "union"] name | other}
    ///
    /// `other` takes one specifier that has nothing to do with the type, and says if it did.
    pub(super) fn specifiers_among(
        &mut self,
        mut other: impl FnMut(&mut Self) -> Parsed<bool>,
    ) -> Parsed<Qualified> {
        let pos = self.peek().pos;
        let (mut words, mut bits, mut named) = (Vec::new(), None, None);
        let (mut is_const, mut is_volatile) = (false, false);
        loop {
            let token = self.peek();
            if self.eat("const") {
                is_const = true;
            } else if self.eat("volatile") {
                is_volatile = true;
            } else if named.is_none() && TYPE_WORDS.contains(&token.text) {
                words.push(self.advance().text);
                bits = if token.text == "_BitInt" { Some(self.count()?) } else { bits };
            } else if named.is_none() && words.is_empty() && self.starts_type(token) {
                named = Some(self.named_type()?);
            } else if !other(self)? {
                break;
            }
        }
        let mut qualified = match (named, fundamental(&words, bits)) {
            (Some(named), _) => named,
            (None, _) if words.is_empty() => return Err(self.expected("a type")),
            (None, Some(ty)) => ty.into(),
            (None, None) => {
                return Err(self.outside(pos, format!("the type `{}`", words.join(" "))));
            }
        };
        qualified.is_const |= is_const;
        qualified.is_volatile |= is_volatile;
        Ok(qualified)
    }

    fn named_type(&mut self) -> Parsed<Qualified> {
        self.next += usize::from(matches!(self.peek().text, "struct" | "union"));
        let name = self.advance();
        match self.names.get(name.text) {
            Some(Meaning::Type(named)) => Ok(named.clone()),
            _ => Err(self.error(name.pos, Problem::Unknown(name.text.to_owned()))),
        }
    }

    pub(super) fn declarator(&mut self, base: &Qualified) -> Parsed<Declarator<'a>> {
        let pos = self.peek().pos;
        let (name, derivations) = self.derivations()?;
        let pos = name.map_or(pos, |name| name.pos);
        let declared = base.clone();
        let mut declarator = Declarator {
            name,
            pos,
            declared,
            parameters: None,
            lacks_length: false,
            is_restrict: false,
        };
        for derivation in derivations {
            self.derive(&mut declarator, derivation)?;
        }
        self.refuse_pointee_qualifiers(&declarator)?;
        Ok(declarator)
    }

    /// declarator = {"*" {qualifier}} [name | "(" declarator ")"] {"[" [length] "]" | parameters}
    fn derivations(&mut self) -> Parsed<(Option<Token<'a>>, Vec<Derivation<'a>>)> {
        let mut derivations = Vec::new();
        while self.eat("*") {
            let is_const = self.eat("const");
            let is_restrict = self.eat("__restrict__") || self.eat("__restrict");
            derivations
                .push(Derivation::Pointer { is_const: is_const || self.eat("const"), is_restrict });
        }
        let (name, inner) = if self.peek_ahead(1).text == "*" && self.eat("(") {
            let inner = self.nested(Self::derivations)?;
            self.expect(")")?;
            inner
        } else if self.peek().kind == Kind::Word {
            (Some(self.identifier()?), Vec::new())
        } else {
            (None, Vec::new())
        };
        let first_suffix = derivations.len();
        loop {
            if self.eat("[") {
                derivations.push(Derivation::Array(self.length()?));
            } else if self.eat("(") {
                derivations.push(Derivation::Function(self.nested(Self::parameters)?));
            } else {
                break;
            }
        }
        derivations[first_suffix..].reverse();
        derivations.extend(inner);
        Ok((name, derivations))
    }

    fn derive(&self, declarator: &mut Declarator<'a>, derivation: Derivation<'a>) -> Parsed<()> {
        let is_to_number = matches!(derivation, Derivation::Pointer { .. })
            && declarator.parameters.is_none()
            && declarator.declared.ty.lane().is_number();
        if !is_to_number {
            self.refuse_pointee_qualifiers(declarator)?;
        }
        let Declarator { pos, declared, .. } = declarator;
        let ty = declared.ty.clone();
        if declarator.lacks_length || declarator.is_restrict {
            return Err(
                self.outside(*pos, "an inner array with no length, or an inner `__restrict__`")
            );
        }
        match (derivation, declarator.parameters.take()) {
            (Derivation::Pointer { is_const, is_restrict: false }, Some(parameters)) => {
                let parameters = parameters.into_iter().map(|each| each.declared.ty).collect();
                let ty = Type::FunctionPointer(Arc::new(Signature { returns: ty, parameters }));
                *declared = Qualified { is_const, ..ty.into() };
            }
            (Derivation::Pointer { .. }, None) if ty == Type::Void => {
                return Err(self.outside(*pos, "`void *`"));
            }
            (Derivation::Pointer { is_const, is_restrict }, None) => {
                *declared = Qualified { is_const, ..Type::from(declared.clone()).into() };
                declarator.is_restrict = is_restrict;
            }
            (Derivation::Array(length), None) => {
                declared.ty = Type::array(ty, length.unwrap_or(1));
                declarator.lacks_length = length.is_none();
                self.typed(*pos, |typer| typer.object(&declared.ty))?;
            }
            (Derivation::Function(parameters), None) if !matches!(ty, Type::Array(..)) => {
                declarator.parameters = Some(parameters);
            }
            _ => return Err(self.outside(*pos, "this type")),
        }
        let mut budget = MAX_NESTING;
        if fits(&declared.ty, &mut budget) {
            Ok(())
        } else {
            Err(self.error(*pos, TypeError::TooDeep))
        }
    }

    fn refuse_pointee_qualifiers(&self, declarator: &Declarator) -> Parsed<()> {
        match declarator.declared {
            Qualified { is_volatile: false, view: None, .. } => Ok(()),
            _ => Err(self.outside(
                declarator.pos,
                "`volatile` or `may_alias`, except in a pointer to a number,",
            )),
        }
    }

    /// length = [constant] "]"
    fn length(&mut self) -> Parsed<Option<u32>> {
        if self.eat("]") {
            return Ok(None);
        }
        let pos = self.peek().pos;
        let length = self.int_constant()?;
        self.expect("]")?;
        match u32::try_from(length) {
            Ok(length) => Ok(Some(length)),
            Err(_) => Err(self.outside(pos, format!("an array of {length} elements"))),
        }
    }

    /// parameters = "void" ")" | list(specifiers declarator, ")")
    fn parameters(&mut self) -> Parsed<Vec<Declarator<'a>>> {
        if self.peek_ahead(1).text == ")" {
            self.eat("void");
        }
        self.list(")", |parser| {
            let base = parser.specifiers()?;
            let mut parameter = parser.declarator(&base)?;
            let is_restrict = std::mem::take(&mut parameter.is_restrict);
            parser.require_object(&parameter)?;
            parameter.is_restrict = is_restrict;
            if let Qualified { ty: Type::Array(element, _), is_const, .. } = &parameter.declared {
                parameter.declared = Type::pointer(Type::clone(element), *is_const).into();
            }
            Ok(parameter)
        })
    }

    pub(super) fn require_object(&self, declarator: &Declarator) -> Parsed<()> {
        if declarator.parameters.is_some() {
            return Err(self.outside(declarator.pos, "declaring a function here"));
        }
        if declarator.is_restrict {
            return Err(self.outside(declarator.pos, "`__restrict__` on anything but a parameter"));
        }
        self.typed(declarator.pos, |typer| typer.object(&declarator.declared.ty))
    }

    pub(super) fn require_name(&self, declarator: &Declarator<'a>) -> Parsed<Token<'a>> {
        declarator.name.ok_or_else(|| self.expected("a name"))
    }

    /// The name of a field or a type, where no initializer can supply an array's length.
    pub(super) fn require_complete(&self, declarator: &Declarator<'a>) -> Parsed<Token<'a>> {
        if declarator.lacks_length {
            return Err(self.outside(declarator.pos, "an array with no length"));
        }
        self.require_object(declarator)?;
        self.require_name(declarator)
    }

    /// initializer = ["=" braced | "{" … "}"]
    ///
    /// An array that lacks a length gets it from here.
    pub(super) fn initializer(&mut self, declarator: &mut Declarator<'a>) -> Parsed<Option<Expr>> {
        if !self.eat("=") && self.peek().text != "{" {
            return self.require_complete(declarator).map(|_| None);
        }
        let ty = &mut declarator.declared.ty;
        let (Type::Array(element, _), true) = (&*ty, declarator.lacks_length) else {
            return self.braced(ty).map(Some);
        };
        self.expect("{")?;
        let parts = self.list("}", |parser| parser.braced(element))?;
        *ty = Type::Array(element.clone(), parts.len() as u32);
        self.typed(declarator.pos, |typer| typer.object(ty))?;
        self.make(declarator.pos, ExprKind::Aggregate(ty.clone(), parts)).map(Some)
    }
}

/// Whether `ty` is made of at most `budget` types. Typedefs could make it exponentially large.
fn fits(ty: &Type, budget: &mut u16) -> bool {
    let Some(rest) = budget.checked_sub(1) else { return false };
    *budget = rest;
    match ty {
        Type::Pointer(pointee) => fits(&pointee.ty, budget),
        Type::Array(element, _) => fits(element, budget),
        Type::FunctionPointer(signature) => {
            signature.parameters.iter().chain([&signature.returns]).all(|ty| fits(ty, budget))
        }
        _ => true,
    }
}

/// The type that `words` name, in any order. `bits` is the count after `_BitInt`.
fn fundamental(words: &[&str], bits: Option<u32>) -> Option<Type> {
    let counts = TYPE_WORDS.map(|word| words.iter().filter(|each| **each == word).count());
    let [void, bool, char, short, int, long, signed, unsigned, int128, exact] = counts;
    if int128 + exact > 0 {
        let is_signed = unsigned == 0;
        return match bits.map(u8::try_from).transpose().ok()? {
            _ if words.len() != 1 + (signed + unsigned).min(1) => None,
            None => Some(Type::Wide(Wide { bits: 128, is_signed })),
            Some(bits @ 65..128) => Some(Type::Wide(Wide { bits, is_signed })),
            Some(bits @ 1..=64) if bits > is_signed.into() => {
                Some(Int::Exact { bits, is_signed }.into())
            }
            Some(_) => None,
        };
    }
    let base = match (void + bool, char, short, int, long, signed + unsigned) {
        (1, 0, 0, 0, 0, 0) => return Some(if void == 1 { Type::Void } else { Type::BOOL }),
        (0, 1, 0, 0, 0, 0) => Int::Char,
        (0, 1, 0, 0, 0, 1) => Int::SChar,
        (0, 0, 1, 0..=1, 0, 0..=1) => Int::Short,
        (0, 0, 0, 0..=1, 0, 0..=1) => Int::Int,
        (0, 0, 0, 0..=1, 1, 0..=1) => Int::Long,
        (0, 0, 0, 0..=1, 2, 0..=1) => Int::LongLong,
        _ => return None,
    };
    Some(Type::Int(if unsigned == 1 { base.unsigned() } else { base }))
}
