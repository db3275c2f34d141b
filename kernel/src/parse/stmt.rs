//! Statements.

use super::lexer::{self, Kind, Token};
use super::names::Meaning;
use super::{Parsed, Parser};
use crate::{
    Block, Expr, Int, Local, Loop, LoopForm, Pos, Stmt, StmtKind, SwitchCase, TypeError, Unroll,
};

/// Which jumps have somewhere to go.
#[derive(Clone, Copy, Default)]
pub(super) struct Jumps {
    can_break: bool,
    can_continue: bool,
}

impl Parser<'_> {
    /// statements = {statement} "}"
    pub(super) fn statements(&mut self) -> Parsed<Block> {
        let mut block = Block::new();
        while !self.eat("}") {
            self.statement(&mut block)?;
        }
        Ok(block)
    }

    /// body = "{" statements | statement
    fn body(&mut self) -> Parsed<Block> {
        self.scoped(Self::body_in_this_scope)
    }

    fn body_in_this_scope(&mut self) -> Parsed<Block> {
        if self.eat("{") {
            return self.statements();
        }
        let mut block = Block::new();
        self.statement(&mut block).map(|()| block)
    }

    /// statement = body | if | switch | [unroll] loop | jump ";" | name ":" statement | simple
    ///
    /// Appends to `block`, since a declaration of several variables becomes several statements.
    fn statement(&mut self, block: &mut Block) -> Parsed<()> {
        let Token { kind, text, pos } = self.peek();
        let stmt = match text {
            "{" => StmtKind::Block(self.body()?),
            "if" => self.branch()?,
            "switch" => self.switch()?,
            "for" | "while" | "do" => self.scoped(|parser| parser.repeat(None))?,
            "break" | "continue" | "return" | "goto" => self.jump()?,
            _ if kind == Kind::Word && self.peek_ahead(1).text == ":" => {
                let label = StmtKind::Label(self.identifier()?.text.into());
                block.push(self.make_stmt(pos, label)?);
                self.advance();
                return self.nested(|parser| parser.statement(block));
            }
            _ if kind == Kind::Directive => {
                let unroll = self.unroll()?;
                self.scoped(|parser| parser.repeat(Some(unroll)))?
            }
            _ => return self.simple(block),
        };
        block.push(self.make_stmt(pos, stmt)?);
        Ok(())
    }

    /// simple = ";" | shared-declaration | [alignment] specifiers declarators ";" | expr ";"
    fn simple(&mut self, block: &mut Block) -> Parsed<()> {
        let first = self.peek();
        if first.text == "__shared__" {
            return self.declaration();
        }
        let align = self.alignment()?;
        if align.is_some() || (self.starts_type(first) && self.peek_ahead(1).text != "{") {
            let base = self.specifiers()?;
            loop {
                let mut declarator = self.declarator(&base)?;
                self.require_object(&declarator)?;
                let name = self.require_name(&declarator)?;
                let function = self.function.expect("statements stand in functions");
                let (ty, is_const) = (declarator.declared.ty.clone(), declarator.declared.is_const);
                self.require_stricter(name.pos, align, self.program.align_of(&ty))?;
                let local = Local { is_const, align, ..Local::new(name.text.to_owned(), ty) };
                let id = self.program[function].add_local(local);
                self.declare(name, Meaning::Local(id))?;
                let init = self.initializer(&mut declarator)?;
                // The array's length is known only now, so an earlier use saw the wrong type.
                if declarator.lacks_length && init.as_ref().is_some_and(|init| init.mentions(id)) {
                    return Err(self.outside(name.pos, "using an array before it has a length"));
                }
                self.program[function][id].ty = declarator.declared.ty;
                block.push(self.make_stmt(name.pos, StmtKind::Declare(id, init))?);
                if !self.eat(",") {
                    break;
                }
            }
        } else if let Some(expr) = self.optional_expr(";")? {
            block.push(self.make_stmt(first.pos, StmtKind::Expr(expr))?);
        }
        self.expect(";")
    }

    /// if = "if" "(" expr ")" body ["else" body]
    fn branch(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let condition = self.parenthesized()?;
        let then = self.body()?;
        let otherwise = if self.eat("else") { self.body()? } else { Block::new() };
        Ok(StmtKind::If(condition, then, otherwise))
    }

    /// switch = "switch" "(" expr ")" "{" {case} "}"
    fn switch(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let value = self.parenthesized()?;
        let ty = value.ty.as_int().map_or(Int::Int, Int::promoted);
        self.expect("{")?;
        let outer = self.jumps;
        self.jumps.can_break = true;
        let mut cases = Vec::new();
        while !self.eat("}") {
            cases.push(self.scoped(|parser| parser.case(ty))?);
        }
        self.jumps = outer;
        Ok(StmtKind::Switch(value, cases))
    }

    /// case = ("case" constant | "default") ":" {statement}
    fn case(&mut self, ty: Int) -> Parsed<SwitchCase> {
        let pos = self.peek().pos;
        let label = if self.eat("default") {
            None
        } else {
            self.expect("case")?;
            let number = self.int_constant()?;
            if !ty.holds(number) {
                let (from, to) = (number.to_string(), ty.to_string());
                return Err(self.error(pos, TypeError::Narrowing { from, to }));
            }
            Some(number as u64)
        };
        self.expect(":")?;
        let mut body = Block::new();
        while !matches!(self.peek().text, "case" | "default" | "}") {
            self.statement(&mut body)?;
        }
        // Its scope would reach into the next case.
        if let Some(bare) = body.iter().find(|stmt| matches!(stmt.kind, StmtKind::Declare(..))) {
            return Err(self.outside(bare.pos, "a declaration in a case with no braces"));
        }
        if let [Stmt { kind: StmtKind::Block(inner), .. }] = &mut body[..] {
            body = std::mem::take(inner);
        }
        Ok(SwitchCase { label, body })
    }

    /// unroll = "#pragma unroll" [count]
    fn unroll(&mut self) -> Parsed<Unroll> {
        let Token { text, pos, .. } = self.advance();
        let is_separator = |c: char| c.is_whitespace() || "#()".contains(c);
        let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
        let unroll = match words[..] {
            ["pragma", "unroll"] => Some(Unroll::Full),
            ["pragma", "nounroll"] => Some(Unroll::By(1)),
            ["pragma", "unroll", count] => lexer::integer(count)
                .and_then(|(_, count)| i32::try_from(count).ok().filter(|&count| count > 0))
                .map(|count| Unroll::By(count as u32)),
            _ => None,
        };
        unroll.ok_or_else(|| self.outside(pos, format!("`{}`", text.trim_end())))
    }

    /// loop = "for" "(" simple [expr] ";" [expr] ")" body | "while" "(" expr ")" body
    ///      | "do" body "while" "(" expr ")" ";"
    fn repeat(&mut self, unroll: Option<Unroll>) -> Parsed<StmtKind> {
        let pos = self.peek().pos;
        let (mut init, mut condition, mut step) = (Block::new(), None, None);
        let form = if self.eat("for") {
            self.expect("(")?;
            self.simple(&mut init)?;
            condition = self.optional_expr(";")?;
            self.expect(";")?;
            step = self.optional_expr(")")?;
            self.expect(")")?;
            LoopForm::For
        } else if self.eat("while") {
            condition = Some(self.parenthesized()?);
            LoopForm::While
        } else if self.eat("do") {
            LoopForm::DoWhile
        } else {
            return Err(self.expected("a loop"));
        };
        let outer =
            std::mem::replace(&mut self.jumps, Jumps { can_break: true, can_continue: true });
        // The body of a `for` may not declare its counter again: [stmt.for]/3.
        let body = if form == LoopForm::For { self.body_in_this_scope()? } else { self.body()? };
        self.jumps = outer;
        if form == LoopForm::DoWhile {
            self.expect("while")?;
            condition = Some(self.parenthesized()?);
            self.expect(";")?;
        }
        // `for (int i = 0, j = 1; …)` keeps its last declaration, in a block with the others.
        let mut before: Block = init.drain(..init.len().saturating_sub(1)).collect();
        let repeat = StmtKind::Loop(Box::new(Loop { form, unroll, init, condition, step, body }));
        if before.is_empty() {
            return Ok(repeat);
        }
        before.push(self.make_stmt(pos, repeat)?);
        Ok(StmtKind::Block(before))
    }

    /// jump = "break" | "continue" | "goto" name | "return" [braced]
    fn jump(&mut self) -> Parsed<StmtKind> {
        let Token { text, pos, .. } = self.advance();
        let jump = match text {
            "break" if self.jumps.can_break => StmtKind::Break,
            "continue" if self.jumps.can_continue => StmtKind::Continue,
            "goto" => StmtKind::Goto(self.identifier()?.text.into()),
            "return" if self.peek().text == "{" => {
                let function = self.function.expect("statements stand in functions");
                StmtKind::Return(Some(self.braced(&self.program[function].returns.clone())?))
            }
            "return" => StmtKind::Return(self.optional_expr(";")?),
            _ => return Err(self.outside(pos, format!("`{text}` with no loop around it"))),
        };
        self.expect(";").map(|()| jump)
    }

    fn optional_expr(&mut self, end: &str) -> Parsed<Option<Expr>> {
        if self.peek().text == end { Ok(None) } else { self.expr().map(Some) }
    }

    fn make_stmt(&self, pos: Pos, kind: StmtKind) -> Parsed<Stmt> {
        self.typed(pos, |typer| typer.stmt(kind))
    }
}
