//! Expressions.

use super::lexer::{self, Kind, Token};
use super::names::{self, Meaning};
use super::{Parsed, Parser, Problem};
use crate::{
    Axis, BinaryOp, Expr, ExprKind, Int, Intrinsic, LogicalOp, Pos, Special, Step, Type, TypeError,
    UnaryOp,
};

enum Infix {
    Binary(BinaryOp),
    Logical(LogicalOp),
}

impl Parser<'_> {
    /// expr = assignment {"," assignment}
    pub(super) fn expr(&mut self) -> Parsed<Expr> {
        let mut left = self.assignment()?;
        while self.peek().text == "," {
            let pos = self.advance().pos;
            let right = self.assignment()?;
            left = self.make(pos, ExprKind::Comma(left.into(), right.into()))?;
        }
        Ok(left)
    }

    pub(super) fn int_constant(&mut self) -> Parsed<i128> {
        let expr = self.assignment()?;
        let value =
            expr.int_constant().ok_or_else(|| self.error(expr.pos, TypeError::NotConstant))?;
        Ok(expr.int().number(value))
    }

    /// braced = "{" list(braced, "}") | assignment
    pub(super) fn braced(&mut self, ty: &Type) -> Parsed<Expr> {
        let pos = self.peek().pos;
        if !self.eat("{") {
            return self.assignment();
        }
        if !ty.has_parts() {
            return Err(self.outside(pos, "putting braces around a scalar"));
        }
        let mut count = 0;
        let parts = self.list("}", |parser| {
            let Some((part, _)) = parser.program.part(ty, count) else {
                let error = TypeError::TooManyParts(parser.program.type_text(ty));
                return Err(parser.error(parser.peek().pos, error));
            };
            count += 1;
            let part = part.clone();
            parser.nested(|parser| parser.braced(&part))
        })?;
        self.make(pos, ExprKind::Aggregate(ty.clone(), parts))
    }

    /// assignment = binary ["?" expr ":" assignment | assignment-operator braced]
    fn assignment(&mut self) -> Parsed<Expr> {
        let left = self.binary(0)?;
        let Token { text, pos, .. } = self.peek();
        if self.eat("?") {
            let then = self.nested(Self::expr)?;
            self.expect(":")?;
            let otherwise = self.nested(Self::assignment)?;
            return self
                .make(pos, ExprKind::Conditional(left.into(), then.into(), otherwise.into()));
        }
        // `binary` has taken the comparisons, the only other tokens that end in `=`.
        let op = match text.strip_suffix('=').map(|symbol| (symbol, infix(symbol))) {
            Some(("", _)) => None,
            Some((_, Some(Infix::Binary(op)))) => Some(op),
            _ => return Ok(left),
        };
        self.advance();
        let value = self.nested(|parser| parser.braced(&left.ty))?;
        self.make(pos, ExprKind::Assign(op, left.into(), value.into()))
    }

    /// binary = unary {operator binary}, of operators that bind tighter than `level`
    fn binary(&mut self, level: u8) -> Parsed<Expr> {
        let mut left = self.unary()?;
        while let Some(op) = infix(self.peek().text) {
            let precedence = match op {
                Infix::Binary(op) => op.precedence(),
                Infix::Logical(op) => op.precedence(),
            };
            if precedence <= level {
                break;
            }
            let pos = self.advance().pos;
            let (a, b) = (left.into(), self.nested(|parser| parser.binary(precedence))?.into());
            let kind = match op {
                Infix::Binary(op) => ExprKind::Binary(op, a, b),
                Infix::Logical(op) => ExprKind::Logical(op, a, b),
            };
            left = self.make(pos, kind)?;
        }
        Ok(left)
    }

    /// unary = ("++" | "--" | "+" | "-" | "~" | "!" | "*" | "&" | "(" type-name ")") unary
    ///       | "sizeof" ("(" type-name ")" | unary) | postfix
    fn unary(&mut self) -> Parsed<Expr> {
        let Token { text, pos, .. } = self.peek();
        if self.eat("sizeof") {
            return self.size_of(pos);
        }
        if let Some(ty) = self.parenthesized_type()? {
            let operand = self.nested(Self::unary)?;
            return self.make(pos, ExprKind::Cast(ty, operand.into()));
        }
        if !matches!(text, "++" | "--" | "+" | "-" | "~" | "!" | "*" | "&") {
            let primary = self.primary()?;
            return self.postfix(primary);
        }
        self.advance();
        let operand = self.nested(Self::unary)?;
        let kind = match text {
            // A function and a pointer to it are one thing in the tree.
            "*" if matches!(operand.ty, Type::FunctionPointer(_)) => return Ok(operand),
            "&" if matches!(operand.kind, ExprKind::Function(_)) => return Ok(operand),
            "*" => ExprKind::Deref(operand.into()),
            "&" => ExprKind::AddressOf(operand.into()),
            _ => match UnaryOp::ALL.into_iter().find(|op| op.symbol() == text) {
                Some(op) => ExprKind::Unary(op, operand.into()),
                None => ExprKind::Step(step(text, false), operand.into()),
            },
        };
        self.make(pos, kind)
    }

    fn size_of(&mut self, pos: Pos) -> Parsed<Expr> {
        let ty = match self.parenthesized_type()? {
            Some(ty) => ty,
            None => {
                let operand = self.nested(Self::unary)?;
                // Here alone, an array that passes through these is still an array.
                let may_be_array =
                    matches!(operand.kind, ExprKind::Comma(..) | ExprKind::Conditional(..));
                if operand.ty.is_bit_field() || (may_be_array && operand.ty.as_pointer().is_some())
                {
                    return Err(self.outside(pos, "this operand of `sizeof`"));
                }
                operand.ty
            }
        };
        self.typed(pos, |typer| typer.object(&ty))?;
        self.make(pos, ExprKind::Literal(Int::ULong, self.program.size_of(&ty).into()))
    }

    fn parenthesized_type(&mut self) -> Parsed<Option<Type>> {
        let is_type = self.peek().text == "("
            && self.starts_type(self.peek_ahead(1))
            && self.peek_ahead(2).text != "{";
        if !is_type {
            return Ok(None);
        }
        self.advance();
        let ty = self.nested(Self::type_name)?;
        self.expect(")").map(|()| Some(ty))
    }

    /// postfix = primary {"[" expr "]" | "(" arguments | ("." | "->") name | "++" | "--"}
    fn postfix(&mut self, mut left: Expr) -> Parsed<Expr> {
        while let Token { text: text @ ("[" | "(" | "." | "->" | "++" | "--"), pos, .. } =
            self.peek()
        {
            self.advance();
            let kind = match text {
                "[" => {
                    let index = self.nested(Self::expr)?;
                    self.expect("]")?;
                    ExprKind::Index(left.into(), index.into())
                }
                "(" => ExprKind::Call(left.into(), self.arguments()?),
                "." => self.member(left)?,
                "->" => self.member(self.make(pos, ExprKind::Deref(left.into()))?)?,
                _ => ExprKind::Step(step(text, true), left.into()),
            };
            left = self.make(pos, kind)?;
        }
        Ok(left)
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.list(")", |parser| parser.nested(Self::assignment))
    }

    fn member(&mut self, base: Expr) -> Parsed<ExprKind> {
        let name = self.identifier()?;
        if let Type::Struct(id) = base.ty
            && let Some(field) = self.program[id].fields.iter().position(|f| f.name == name.text)
        {
            return Ok(ExprKind::Member(base.into(), id, field));
        }
        let member = format!("{}::{}", self.program.type_text(&base.ty), name.text);
        Err(self.error(name.pos, Problem::Unknown(member)))
    }

    /// primary = number | "true" | "false" | "nullptr" | "(" expr ")"
    ///         | ("static_cast" | "reinterpret_cast") "<" type-name ">" "(" expr ")"
    ///         | convert-lanes | named
    fn primary(&mut self) -> Parsed<Expr> {
        let token = self.peek();
        let kind = match (token.kind, token.text) {
            (Kind::Number, text) => match (lexer::integer(text), lexer::float(text)) {
                (Some((int, value)), _) => ExprKind::Literal(int, value),
                (_, Some((float, bits))) => ExprKind::FloatLiteral(float, bits),
                _ => return Err(self.outside(token.pos, format!("the number `{text}`"))),
            },
            (_, "true" | "false") => ExprKind::Literal(Int::Bool, (token.text == "true").into()),
            (_, "warpSize") => ExprKind::Literal(Int::Int, 32),
            (_, "nullptr") => ExprKind::Null,
            (_, "(") => return self.parenthesized(),
            (_, "__builtin_convertvector") => return self.convert_lanes(),
            (_, "static_cast" | "reinterpret_cast") => {
                self.advance();
                self.expect("<")?;
                let ty = self.nested(Self::type_name)?;
                self.expect(">")?;
                let operand = self.parenthesized()?;
                if ty.as_pointer().is_some() != (token.text == "reinterpret_cast") {
                    return Err(self.outside(token.pos, format!("this `{}`", token.text)));
                }
                return self.make(token.pos, ExprKind::Cast(ty, operand.into()));
            }
            (Kind::Word, word) if !names::is_foreign(word) => return self.named(),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        self.make(token.pos, kind)
    }

    /// convert-lanes = "__builtin_convertvector" "(" assignment "," type-name ")"
    fn convert_lanes(&mut self) -> Parsed<Expr> {
        let pos = self.advance().pos;
        self.expect("(")?;
        let operand = self.nested(Self::assignment)?;
        self.expect(",")?;
        let ty = self.nested(Self::type_name)?;
        self.expect(")")?;
        self.make(pos, ExprKind::ConvertLanes(ty, operand.into()))
    }

    pub(super) fn parenthesized(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let expr = self.nested(Self::expr)?;
        self.expect(")").map(|()| expr)
    }

    /// named = variable | function | struct braced | special "." axis | intrinsic "(" arguments
    fn named(&mut self) -> Parsed<Expr> {
        let Token { text, pos, .. } = self.advance();
        let kind = match self.names.get(text).cloned() {
            Some(Meaning::Local(id)) => ExprKind::Local(id),
            Some(Meaning::Global(id)) => ExprKind::Global(id),
            Some(Meaning::Function(id)) => ExprKind::Function(id),
            Some(Meaning::Type(named)) => match (&named.ty, self.peek().text) {
                (Type::Struct(_) | Type::Vector(_), "{") => return self.braced(&named.ty),
                _ => return Err(self.outside(pos, "this use of a type")),
            },
            None => {
                if let Some(special) = Special::ALL.into_iter().find(|each| each.name() == text) {
                    self.expect(".")?;
                    let axis = Axis::ALL.into_iter().find(|axis| self.eat(axis.name()));
                    ExprKind::Special(
                        special,
                        axis.ok_or_else(|| self.expected("`x`, `y` or `z`"))?,
                    )
                } else if Intrinsic::named(text).next().is_some() && self.eat("(") {
                    let arguments = self.arguments()?;
                    return self.typed(pos, |typer| typer.built_in(text, arguments));
                } else {
                    return Err(self.error(pos, Problem::Unknown(text.to_owned())));
                }
            }
        };
        self.make(pos, kind)
    }
}

fn infix(symbol: &str) -> Option<Infix> {
    match symbol {
        "&&" => Some(Infix::Logical(LogicalOp::And)),
        "||" => Some(Infix::Logical(LogicalOp::Or)),
        _ => BinaryOp::ALL.into_iter().find(|op| op.symbol() == symbol).map(Infix::Binary),
    }
}

fn step(symbol: &str, is_postfix: bool) -> Step {
    Step { op: if symbol == "++" { BinaryOp::Add } else { BinaryOp::Sub }, is_postfix }
}
