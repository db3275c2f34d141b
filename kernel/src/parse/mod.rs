//! The parser: recursive descent over the subset, typing each node as it is made.
//!
//! It refuses whatever it does not fully understand, valid CUDA included. A program that it
//! accepts means the same to us as to a C++17 compiler.

mod definition;
mod expr;
mod item;
mod jumps;
mod lexer;
mod names;
mod stmt;
mod types;

use lexer::{Kind, Token};
use names::Names;

use crate::{Expr, ExprKind, FunctionId, MAX_NESTING, Pos, Program, TypeError, Typer};

const MAX_SOURCE_BYTES: usize = 16 << 20;

pub fn parse(source: &str) -> Result<Program, ParseError> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(ParseError::new(source, Pos(0), Problem::TooLong));
    }
    let mut parser = Parser {
        source,
        tokens: lexer::tokens(source)?,
        next: 0,
        depth: 0,
        program: Program::default(),
        names: Names::new(),
        function: None,
        undefined: Vec::new(),
        jumps: stmt::Jumps::default(),
    };
    parser.declare_built_in_structs();
    parser.translation_unit()?;
    Ok(parser.program)
}

/// Why a text is not a program of the subset, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {problem}")]
pub struct ParseError {
    pub pos: Pos,
    pub line: usize,
    pub column: usize,
    pub problem: Box<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("the source is longer than {MAX_SOURCE_BYTES} bytes")]
    TooLong,
    #[error("the character {0:?} is outside the subset")]
    Character(char),
    #[error("expected {expected} and found {found}")]
    Expected { expected: String, found: String },
    #[error("`{0}` is not declared, or is outside the subset")]
    Unknown(String),
    #[error("`{0}` is declared twice")]
    Redeclared(String),
    #[error("`{0}` is declared and never defined")]
    Undefined(String),
    #[error("{0} is outside the subset")]
    Outside(String),
    #[error(transparent)]
    Type(#[from] TypeError),
}

impl ParseError {
    fn new(source: &str, pos: Pos, problem: Problem) -> Self {
        let (line, column) = pos.line_and_column(source);
        Self { pos, line, column, problem: Box::new(problem) }
    }
}

type Parsed<T> = Result<T, ParseError>;

struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: u16,
    program: Program,
    names: Names<'a>,
    /// The function whose body is being read.
    function: Option<FunctionId>,
    /// Functions that have only a prototype so far.
    undefined: Vec<(FunctionId, Pos)>,
    jumps: stmt::Jumps,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.peek_ahead(0)
    }

    fn peek_ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn identifier(&mut self) -> Parsed<Token<'a>> {
        let token = self.peek();
        if token.kind != Kind::Word || names::is_reserved(token.text) {
            return Err(self.expected("a name"));
        }
        Ok(self.advance())
    }

    /// list = [item {"," item}] close
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
                if close == "}" && self.eat(close) {
                    break;
                }
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Guards every rule that can reach itself, so that no input overflows the stack.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return Err(self.error(self.peek().pos, TypeError::TooDeep));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn typed<T>(&self, pos: Pos, rule: impl FnOnce(Typer) -> Result<T, TypeError>) -> Parsed<T> {
        rule(Typer::new(&self.program, self.function, pos)).map_err(|error| self.error(pos, error))
    }

    fn make(&self, pos: Pos, kind: ExprKind) -> Parsed<Expr> {
        self.typed(pos, |typer| typer.expr(kind))
    }

    fn error(&self, pos: Pos, problem: impl Into<Problem>) -> ParseError {
        ParseError::new(self.source, pos, problem.into())
    }

    fn outside(&self, pos: Pos, what: impl Into<String>) -> ParseError {
        self.error(pos, Problem::Outside(what.into()))
    }

    fn expected(&self, expected: &str) -> ParseError {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            _ if names::is_foreign(token.text) => {
                return self.outside(token.pos, format!("`{}`", token.text));
            }
            _ => format!("`{}`", token.text.trim_end()),
        };
        self.error(token.pos, Problem::Expected { expected: expected.to_owned(), found })
    }
}
