//! Reads PTX and decodes it in one pass, with no tree in between.
//!
//! This is no full validator: some text that ptxas refuses gets through. What it calls malformed,
//! ptxas refuses too.

mod constant;
mod control;
mod declaration;
mod error;
mod function;
mod initializer;
mod instruction;
mod lexer;
mod operand;
mod scope;
mod shape;
mod transfer;

use rustc_hash::FxHashMap;

pub use error::{ParseError, ParseErrorKind};
pub(crate) use shape::Shape;

use crate::address::{
    GRID_WORKSPACE, GRID_WORKSPACE_BYTES, RESERVED_SHARED, RESERVED_SHARED_BYTES, Space,
};
use crate::isa::{Helper, Meaning};
use crate::limits;
use crate::module::{FunctionId, Module, Variable};
use declaration::Placed;
use error::Parsed;
use function::Body;
use lexer::{Lexer, Mark};
use scope::{Scopes, Symbol};

/// The last version of the ISA whose names are all known here. In a later one, an unknown name may
/// be new rather than wrong.
const KNOWN_VERSION: (u32, u32) = (9, 1);

struct Parser<'a> {
    lexer: Lexer<'a>,
    module: Module,
    is_known_version: bool,
    forms: FxHashMap<&'a str, (u16, Meaning)>,
    scopes: Scopes<'a>,
    variables: Vec<Placed>,
    /// Where the next variable of each space goes.
    next_address: FxHashMap<Space, u64>,
    aliases: Vec<(FunctionId, FunctionId)>,
    /// The functions that are called without a declaration, each with its first call.
    undeclared: FxHashMap<&'a str, (Mark, FunctionId)>,
    /// The latest `.loc` for each file, line and column, which is what `inlined_at` refers to.
    locations: FxHashMap<[u32; 3], u32>,
    body: Body<'a>,
}

pub fn module(text: &str) -> Result<Module, ParseError> {
    let mut parser = Parser {
        lexer: Lexer::new(text),
        module: Module { computes: Helper::table(), forms: vec!["".into()], ..Module::default() },
        is_known_version: true,
        forms: FxHashMap::default(),
        scopes: Scopes::default(),
        variables: Vec::new(),
        next_address: FxHashMap::default(),
        aliases: Vec::new(),
        undeclared: FxHashMap::default(),
        locations: FxHashMap::default(),
        body: Body::default(),
    };
    let parsed = if text.len() > limits::FILE_BYTES {
        parser.lexer.mark().past_limit("file size")
    } else {
        parser.file()
    };
    parsed.map(|()| parser.finish()).map_err(|error| *error)
}

impl<'a> Parser<'a> {
    /// file = header { directive | variable | function }
    fn file(&mut self) -> Parsed {
        self.header()?;
        let mut external = false;
        while !self.lexer.at_end() {
            let mark = self.lexer.mark();
            let Some(directive) = self.lexer.directive() else {
                return self.lexer.expected("a directive such as `.entry`");
            };
            match directive {
                "visible" | "weak" | "common" => continue,
                "extern" => {
                    external = true;
                    continue;
                }
                "entry" | "func" => self.function(directive == "entry")?,
                "global" => self.variables(Space::Global, external)?,
                "const" => self.variables(Space::Const, external)?,
                "shared" => self.variables(Space::Shared, external)?,
                "local" | "reg" | "param" | "tex" => {
                    return mark.unsupported(&format!("`.{directive}` outside a function"));
                }
                "alias" => self.alias()?,
                "section" => self.lexer.skip_past(b'}')?,
                _ => self.annotation(directive, mark)?,
            }
            external = false;
        }
        Ok(())
    }

    /// header = ".version" number ".target" name { "," name } [ ".address_size" number ]
    fn header(&mut self) -> Parsed {
        if !self.lexer.eat_text(".version") {
            return self.lexer.expected("`.version`, which opens every PTX file");
        }
        let mark = self.lexer.mark();
        let parts =
            self.lexer.peek().is_ascii_digit().then(|| self.lexer.numeral().split_once('.'));
        let version =
            parts.flatten().and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        let Some(version) = version else {
            return mark.malformed("expected a version such as 7.0");
        };
        self.is_known_version = version <= KNOWN_VERSION;

        if !self.lexer.eat_text(".target") {
            return self.lexer.expected("`.target`");
        }
        self.separated(|parser| parser.lexer.name().map(drop))?;
        let mark = self.lexer.mark();
        if !self.lexer.eat_text(".address_size") || self.lexer.count()? != 64 {
            return mark.unsupported("files without `.address_size 64`");
        }
        Ok(())
    }

    /// The directives that may stand both inside and outside a function.
    fn annotation(&mut self, directive: &str, mark: Mark) -> Parsed {
        match directive {
            "file" => {
                let index = self.lexer.count()?;
                let mut path = self.lexer.string()?.replace("\\\\", "\\");
                if self.lexer.peek() == b'"' {
                    path = format!("{path}/{}", self.lexer.string()?);
                }
                self.module.files.insert(index, path);
                while self.lexer.eat(b',') {
                    self.lexer.integer()?;
                }
                Ok(())
            }
            // No pragma changes a result. Under `used_bytes_mask`, ptxas still loads every byte that
            // is read, and nvcc 13.5 does read bytes that it has masked off.
            "pragma" => {
                self.separated(|parser| {
                    let pragma = parser.lexer.string()?;
                    parser.body.is_unobserved |= pragma == crate::UNOBSERVED_PRAGMA;
                    parser.body.function.has_no_early_return |=
                        pragma == crate::NO_EARLY_RETURN_PRAGMA;
                    Ok(())
                })?;
                self.lexer.expect(b';')
            }
            _ => self.unknown(mark, &format!("the directive `.{directive:.60}`")),
        }
    }

    /// alias = ".alias" name "," name ";"
    fn alias(&mut self) -> Parsed {
        let alias = self.function_name()?;
        self.lexer.expect(b',')?;
        let target = self.function_name()?;
        self.aliases.push((alias, target));
        self.lexer.expect(b';')
    }

    fn finish(mut self) -> Module {
        let functions = &mut self.module.functions;
        for (alias, target) in self.aliases {
            functions[alias.0 as usize] = functions[target.0 as usize].clone();
        }
        let placed = self.variables.into_iter().filter_map(|placed| placed.storage);
        let reserved = Variable {
            name: "%reserved_smem_offset_1".into(),
            space: Space::Shared,
            start: Space::Shared.window() + RESERVED_SHARED,
            bytes: RESERVED_SHARED_BYTES,
            initial: Vec::new(),
            external: false,
        };
        let workspace = Variable {
            name: "%envreg1".into(),
            space: Space::Global,
            start: GRID_WORKSPACE,
            bytes: GRID_WORKSPACE_BYTES,
            initial: Vec::new(),
            external: false,
        };
        self.module.variables = placed.chain([reserved, workspace]).collect();
        self.module.variables.sort_by_key(|variable| variable.start);
        self.module
    }

    /// item { "," item }
    fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        loop {
            item(self)?;
            if !self.lexer.eat(b',') {
                return Ok(());
            }
        }
    }

    /// "(" [ item { "," item } ] ")"
    fn parenthesized<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.lexer.expect(b'(')?;
        if self.lexer.peek() != b')' {
            self.separated(|parser| item(parser).map(|item| items.push(item)))?;
        }
        self.lexer.expect(b')').map(|()| items)
    }

    #[inline]
    fn symbol(&mut self) -> Parsed<Symbol> {
        let mark = self.lexer.mark();
        let name = self.lexer.name()?;
        self.find(name).map_or_else(|| undeclared(mark, name), Ok)
    }

    #[inline]
    fn find(&mut self, name: &str) -> Option<Symbol> {
        self.scopes.find(name, &mut self.body.function.rows)
    }

    fn function_name(&mut self) -> Parsed<FunctionId> {
        let mark = self.lexer.mark();
        match self.symbol()? {
            Symbol::Function(id) => Ok(id),
            _ => mark.malformed("expected the name of a function"),
        }
    }

    fn declare(&mut self, mark: Mark, name: &'a str, symbol: Symbol) -> Parsed {
        if name == "_" || self.scopes.declare(name, symbol) {
            return Ok(());
        }
        mark.malformed(format!("`{name}` is declared twice"))
    }

    fn unknown<T>(&self, mark: Mark, what: &str) -> Parsed<T> {
        if self.is_known_version {
            mark.malformed(format!("PTX does not have {what} here"))
        } else {
            mark.unsupported(what)
        }
    }
}

#[cold]
fn undeclared<T>(mark: Mark, name: &str) -> Parsed<T> {
    mark.malformed(format!("`{name:.200}` is not declared"))
}
