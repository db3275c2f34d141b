//! Operands. Each ends up as rows of the frame, constants and special registers included.

use super::error::Parsed;
use super::lexer::Mark;
use super::scope::{Register, Symbol};
use super::{Parser, undeclared};
use crate::address::{GRID_WORKSPACE, RESERVED_SHARED, Space};
use crate::code::{Action, Address, Special};
use crate::isa::{Helper, Type};
use crate::lanes::low_bits;
use crate::registers::Reg;

/// How the size of a register must relate to the type of the instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Exact,
    /// `ld`, `st` and `cvt` take wider registers.
    AtLeast,
}

/// An address as it is written, before it is known whether its variable needs one at run time.
pub struct Written {
    pub base: Base,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub enum Base {
    Register(Register),
    Variable(usize),
    Stacked(usize),
    None,
}

impl Parser<'_> {
    /// destination = register | "_"
    #[inline]
    pub(super) fn destination(&mut self, ty: Type, fit: Fit) -> Parsed<Register> {
        let mark = self.lexer.mark();
        let name = self.lexer.name()?;
        match self.find(name) {
            Some(Symbol::Register(register)) => self.fitted(mark, name, register, ty, fit),
            None if name == "_" => Ok(Register { first: Reg::SINK, ty, count: 1 }),
            None => undeclared(mark, name),
            Some(_) => mark.malformed(format!("`{name}` is not a register")),
        }
    }

    /// "," source
    #[inline]
    pub(super) fn next_source(&mut self, ty: Type) -> Parsed<Reg> {
        self.lexer.expect(b',')?;
        self.source(ty, Fit::Exact)
    }

    /// source = [ "!" ] register | constant | special | name [ "+" constant ]
    #[inline]
    pub(super) fn source(&mut self, ty: Type, fit: Fit) -> Parsed<Reg> {
        if !self.lexer.at_name() {
            return self.unnamed_source(ty);
        }
        let mark = self.lexer.mark();
        let name = self.lexer.name()?;
        match self.find(name) {
            Some(Symbol::Register(register)) => {
                Ok(self.fitted(mark, name, register, ty, fit)?.first)
            }
            Some(symbol) => self.address_value(mark, symbol, ty),
            None => self.special(mark, name, ty),
        }
    }

    fn unnamed_source(&mut self, ty: Type) -> Parsed<Reg> {
        let mark = self.lexer.mark();
        if ty == Type::Pred && self.lexer.eat(b'!') {
            if self.lexer.peek() == b'!' {
                return self.lexer.expected("a predicate");
            }
            let (operand, negated) = (self.source(ty, Fit::Exact)?, self.temporary(1)?);
            self.helper(Helper::Not, negated, &[operand]);
            return Ok(negated);
        }
        if !matches!(self.lexer.peek(), b'0'..=b'9' | b'-' | b'+' | b'!' | b'~' | b'(' | b'.') {
            return self.lexer.expected("an operand");
        }
        let constant = self.lexer.constant_for(ty)?;
        if ty == Type::B128 {
            return mark.unsupported("128-bit literals");
        }
        Ok(self.body.constant(constant.bits(ty), ty.is_wide()))
    }

    #[inline]
    fn fitted(
        &mut self,
        mark: Mark,
        name: &str,
        mut register: Register,
        ty: Type,
        fit: Fit,
    ) -> Parsed<Register> {
        if self.lexer.peek() == b'.' {
            register = self.vector_element(register)?;
        }
        let (has, needs) = (register.ty.bits(), ty.bits());
        if register.count == 1 && (has == needs || fit == Fit::AtLeast && has > needs && needs > 1)
        {
            return Ok(register);
        }
        misfit(mark, name, register, ty)
    }

    fn vector_element(&mut self, vector: Register) -> Parsed<Register> {
        let mark = self.lexer.mark();
        let selector = self.lexer.directive().unwrap_or_default();
        let names = [["x", "r"], ["y", "g"], ["z", "b"], ["w", "a"]];
        match names.iter().position(|names| names.contains(&selector)) {
            Some(index) if index < vector.count.into() => Ok(vector.element(index as u32)),
            Some(_) => mark.malformed(format!("this register has no element `.{selector}`")),
            None => mark.unsupported("this operand selector"),
        }
    }

    fn address_value(&mut self, mark: Mark, symbol: Symbol, ty: Type) -> Parsed<Reg> {
        if self.lexer.peek() == b'[' {
            return mark.unsupported("indexed variables");
        }
        let offset = self.offset()?;
        let address = match symbol {
            _ if ty.bits() > 64 => return mark.malformed("an address has at most 64 bits"),
            Symbol::Function(id) => id.address(),
            Symbol::Variable(index) => self.variables[index].address,
            Symbol::Stacked(index) if offset == 0 => return Ok(self.body.address_of(index)),
            Symbol::Stacked(index) => {
                let sources = [self.body.address_of(index), self.body.constant(offset, true)];
                let sum = self.temporary(2)?;
                self.helper(Helper::AddWide, sum, &sources);
                return Ok(sum);
            }
            _ => return mark.unsupported("labels as values"),
        };
        Ok(self.body.constant(address.wrapping_add(offset) & low_bits(ty.bits()), ty.is_wide()))
    }

    fn special(&mut self, mark: Mark, name: &str, ty: Type) -> Parsed<Reg> {
        let lanes = |below, equal, above| Special::LaneMask { below, equal, above };
        let special = match name {
            _ if ty.bits() > 64 => return undeclared(mark, name),
            "WARP_SZ" => return Ok(self.body.constant(32, ty.is_wide())),
            "%reserved_smem_offset_1" => {
                return Ok(self.body.constant(RESERVED_SHARED, ty.is_wide()));
            }
            "%envreg1" => return Ok(self.body.constant(GRID_WORKSPACE >> 32, ty.is_wide())),
            "%envreg2" => {
                return Ok(self.body.constant(GRID_WORKSPACE & low_bits(32), ty.is_wide()));
            }
            "%tid" => Special::Thread(self.axis()?),
            "%ntid" => Special::BlockSize(self.axis()?),
            "%ctaid" => Special::Block(self.axis()?),
            "%nctaid" => Special::GridSize(self.axis()?),
            "%laneid" => Special::Lane,
            "%warpid" => Special::Warp,
            "%lanemask_eq" => lanes(false, true, false),
            "%lanemask_lt" => lanes(true, false, false),
            "%lanemask_le" => lanes(true, true, false),
            "%lanemask_gt" => lanes(false, false, true),
            "%lanemask_ge" => lanes(false, true, true),
            "%dynamic_smem_size" => Special::DynamicSharedBytes,
            "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" | "%clock_hi"
            | "%globaltimer_hi" => {
                let time = self.temporary(2)?;
                self.emit(Action::Clock(time));
                return Ok(time.plus(name.ends_with("_hi").into()));
            }
            _ => {
                let known = [
                    "%smid",
                    "%nsmid",
                    "%nwarpid",
                    "%gridid",
                    "%pm",
                    "%envreg",
                    "%cluster",
                    "%ncluster",
                    "%is_explicit_cluster",
                    "%reserved_smem",
                    "%total_smem",
                    "%aggr_smem",
                    "%current_graph",
                ];
                let may_exist = known.iter().any(|prefix| name.starts_with(prefix))
                    || !self.is_known_version && name.starts_with('%') && name.contains('_');
                return if may_exist { mark.unsupported(name) } else { undeclared(mark, name) };
            }
        };
        let reg = self.body.special(special);
        if !ty.is_wide() {
            return Ok(reg);
        }
        let widened = self.temporary(2)?;
        self.helper(Helper::Join, widened, &[reg, Reg::ZERO]);
        Ok(widened)
    }

    fn axis(&mut self) -> Parsed<usize> {
        let (mark, selector) = (self.lexer.mark(), self.lexer.directive());
        let axis = ["x", "y", "z"].into_iter().position(|axis| Some(axis) == selector);
        axis.map_or_else(
            || mark.unsupported("this special register without `.x`, `.y` or `.z`"),
            Ok,
        )
    }

    /// address = "[" ( name [ "+" constant ] | constant ) "]"
    pub(super) fn written_address(&mut self) -> Parsed<Written> {
        if self.lexer.at_name() {
            return self.lexer.mark().unsupported("addresses without brackets");
        }
        self.lexer.expect(b'[')?;
        let mark = self.lexer.mark();
        let base = match self.lexer.at_name().then(|| self.symbol()).transpose()? {
            None => Base::None,
            Some(Symbol::Register(register)) if matches!(register.ty.bits(), 32 | 64) => {
                Base::Register(register)
            }
            Some(Symbol::Register(_)) => return mark.unsupported("addresses of this size"),
            Some(Symbol::Variable(index)) => Base::Variable(index),
            Some(Symbol::Stacked(index)) => Base::Stacked(index),
            Some(_) => return mark.malformed("expected a register or a variable"),
        };
        let offset = if let Base::None = base { self.lexer.integer()? } else { self.offset()? };
        self.lexer.expect(b']')?;
        if self.lexer.peek() == b'.' {
            self.lexer.eat_text(".unified");
        }
        Ok(Written { base, offset })
    }

    #[inline]
    fn offset(&mut self) -> Parsed<u64> {
        if self.lexer.eat(b'+') || self.lexer.peek() == b'-' { self.lexer.integer() } else { Ok(0) }
    }

    /// The address for an access of `bytes` bytes by an instruction that names `space`.
    pub(super) fn address(&mut self, written: &Written, space: Space, bytes: u32) -> Address {
        let named = |own| if space == Space::Generic { own } else { space };
        let (space, base, wide, promised) = match written.base {
            Base::None => (space, Reg::ZERO, false, None),
            Base::Register(register) => (space, register.first, register.ty.is_wide(), None),
            Base::Variable(index) => {
                let variable = &self.variables[index];
                (
                    named(variable.space),
                    self.body.constant(variable.address, true),
                    true,
                    Some(variable.align),
                )
            }
            Base::Stacked(index) => {
                let base = self.body.address_of(index);
                let variable = &self.body.stacked[index];
                (named(variable.kind.space()), base, true, Some(variable.align))
            }
        };
        Address { space, base, wide, offset: written.offset, align: bytes, promised }
    }
}

impl Register {
    pub fn element(self, index: u32) -> Self {
        Self { first: self.first.plus(index * self.ty.words()), count: 1, ..self }
    }
}

#[cold]
fn misfit<T>(mark: Mark, name: &str, register: Register, ty: Type) -> Parsed<T> {
    if register.count > 1 {
        return mark.unsupported("a vector register here");
    }
    mark.malformed(format!("`{name}` is a {} register, and this operand is {ty}", register.ty))
}
