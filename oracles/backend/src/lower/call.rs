//! Both sides of NVIDIA's calling convention.
//!
//! A struct, a union or an `__int128` travels in a `.param` array of its own size and alignment.
//! Between device functions, a narrow integer is extended to 32 bits; a kernel's parameters keep
//! their sizes.

use warpsmith_kernel::{self as tree, Expr, ExprKind, Program};

use super::copy::pieces;
use super::place::Place;
use super::{Builder, Scalar, is_signed, word_type};
use crate::ir::{BlockId, Exit, Op, Parameter, Piece, Signature, SignatureId, Type, Values};

/// A `.param` array cannot be filled by a loop, so a larger struct goes by the address of a copy.
const MAX_BY_VALUE_BYTES: u32 = 4096;
/// What ptxas allows a device function's parameter. Nothing takes the address of one.
const MAX_PARAMETER_ALIGN: u32 = 128;

fn goes_by_address(program: &Program, ty: &tree::Type) -> bool {
    program.size_of(ty) > MAX_BY_VALUE_BYTES
}

/// The type in which a scalar crosses a call between device functions.
fn widened(ty: &tree::Type) -> Type {
    Some(word_type(ty)).filter(|ty| ty.bits() >= 32).unwrap_or(Type::I32)
}

fn signature(program: &Program, source: &tree::Signature, is_kernel: bool) -> Signature {
    let scalar = |ty: Type| {
        let pieces = vec![Piece { offset: 0, ty }];
        Parameter { size: ty.size(), align: ty.size(), is_aggregate: false, pieces }
    };
    let parameter = |ty: &tree::Type| match (word_type(ty) == Type::Void, is_kernel) {
        (false, true) => scalar(word_type(ty)),
        (false, false) => scalar(widened(ty)),
        (true, false) if goes_by_address(program, ty) => scalar(Type::PTR),
        (true, _) => {
            let (size, align) = (program.size_of(ty), program.align_of(ty));
            let align = if is_kernel { align } else { align.min(MAX_PARAMETER_ALIGN) };
            Parameter { size, align, is_aggregate: true, pieces: pieces(program, ty) }
        }
    };
    let mut parameters: Vec<Parameter> = source.parameters.iter().map(parameter).collect();
    let mut result = (source.returns != tree::Type::Void).then(|| parameter(&source.returns));
    if goes_by_address(program, &source.returns) {
        parameters.extend(result.take());
    }
    Signature { parameters, result }
}

impl<'a> Builder<'a, '_> {
    /// Moves the parameters into their variables.
    pub(super) fn prologue(&mut self) -> SignatureId {
        let source = self.source;
        let signature = signature(self.program, &source.signature(), source.is_kernel);
        for (index, local) in source.parameters().iter().enumerate() {
            let parameter = &signature.parameters[index];
            for piece in &parameter.pieces {
                let (value, variable) =
                    (self.body.add_param(BlockId::ENTRY, piece.ty), self.locals[index]);
                if parameter.is_aggregate {
                    self.store(variable.part(piece.offset), value);
                } else if local.ty.is_aggregate() {
                    self.locals[index] = self.object_at(value, &local.ty);
                } else {
                    let value = self.resize(value, false, word_type(&local.ty));
                    self.store(variable, value);
                }
            }
        }
        if goes_by_address(self.program, &source.returns) {
            let address = self.body.add_param(BlockId::ENTRY, Type::PTR);
            self.result = Some(self.object_at(address, &source.returns));
        }
        self.unit.module.add_signature(signature)
    }

    pub(super) fn epilogue(&mut self, value: Option<&'a Expr>) {
        let mut values = Values::new();
        match (value, self.result) {
            (Some(value), Some(result)) => self.initialize(result, value),
            (Some(value), None) => self.pass(value, &mut values),
            (None, _) => {}
        }
        self.leave(Exit::Return(values));
    }

    /// Returns a scalar result. A struct goes to `to`, if it is wanted.
    pub(super) fn call(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [Expr],
        to: Option<Place>,
    ) -> Option<Scalar> {
        let tree::Type::FunctionPointer(source) = &callee.ty else {
            unreachable!("only functions are called")
        };
        let (op, address) = match callee.kind {
            ExprKind::Function(id) => (Op::Call(id), None),
            _ => {
                let declare =
                    || self.unit.module.add_signature(signature(self.program, source, false));
                let id = *self.unit.signatures.entry(source).or_insert_with(declare);
                (Op::CallIndirect(id), Some(self.word(callee)))
            }
        };
        let (mut args, returns) = (Values::new(), &source.returns);
        arguments.iter().for_each(|argument| self.pass(argument, &mut args));
        let result_by_address = goes_by_address(self.program, returns);
        if result_by_address {
            let to = to.unwrap_or_else(|| self.temporary(returns));
            args.push(self.pointer_to(to));
        }
        args.extend(address);
        let call = self.emit(op, Type::Void, &args);
        if word_type(returns) != Type::Void {
            let result = self.emit(Op::Result(0), widened(returns), &[call]);
            return Some(self.resize(result, false, word_type(returns)).into());
        }
        if let tree::Type::Wide(_) = returns {
            return Some(Scalar::Wide(self.wide_result(call)));
        }
        if let Some(to) = to.filter(|_| !result_by_address) {
            let pieces = pieces(self.program, returns);
            let results: Values = (pieces.iter().zip(0..))
                .map(|(piece, number)| self.emit(Op::Result(number), piece.ty, &[call]))
                .collect();
            for (piece, result) in pieces.iter().zip(results) {
                self.store(to.part(piece.offset), result);
            }
        }
        None
    }

    /// Appends the scalars in which the value of `expr` crosses a call.
    fn pass(&mut self, expr: &'a Expr, values: &mut Values) {
        if goes_by_address(self.program, &expr.ty) {
            let copy = self.temporary(&expr.ty);
            self.initialize(copy, expr);
            values.push(self.pointer_to(copy));
        } else if expr.ty.is_aggregate() {
            let from = self.place(expr);
            for piece in pieces(self.program, &expr.ty) {
                values.push(self.load(from.part(piece.offset), piece.ty));
            }
        } else {
            match self.value(expr) {
                Scalar::Wide(halves) => values.extend(halves),
                Scalar::Word(word) => {
                    values.push(self.resize(word, is_signed(&expr.ty), widened(&expr.ty)));
                }
            }
        }
    }
}
