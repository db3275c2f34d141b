//! Both sides of NVIDIA's calling convention.
//!
//! A struct travels in a `.param` array of its own size and alignment. Between device functions,
//! a narrow integer is extended to 32 bits; a kernel's parameters keep their sizes.

use warpsmith_kernel::{self as tree, Expr, ExprKind, Intrinsic, Program};

use super::place::{Place, pieces};
use super::{Builder, scalar_type};
use crate::ir::{BlockId, Exit, Op, Parameter, Piece, Signature, SignatureId, Type, Value, Values};

/// A `.param` array cannot be filled by a loop, so a larger struct goes by the address of a copy.
const MAX_BY_VALUE_BYTES: u32 = 4096;

fn goes_by_address(program: &Program, ty: &tree::Type) -> bool {
    program.size_of(ty) > MAX_BY_VALUE_BYTES
}

/// The type in which a scalar crosses a call between device functions.
fn widened(ty: &tree::Type) -> Type {
    Some(scalar_type(ty)).filter(|ty| ty.bits() >= 32).unwrap_or(Type::I32)
}

fn signature(program: &Program, source: &tree::Signature, is_kernel: bool) -> Signature {
    let scalar = |ty: Type| {
        let pieces = vec![Piece { offset: 0, ty }];
        Parameter { size: ty.size(), align: ty.size(), is_aggregate: false, pieces }
    };
    let parameter = |ty: &tree::Type| match (ty.is_aggregate(), is_kernel) {
        (false, true) => scalar(scalar_type(ty)),
        (false, false) => scalar(widened(ty)),
        (true, false) if goes_by_address(program, ty) => scalar(Type::PTR),
        (true, _) => {
            let (size, align) = (program.size_of(ty), program.align_of(ty));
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
                let mut value = self.body.add_param(BlockId::ENTRY, piece.ty);
                if !local.ty.is_aggregate() {
                    value = self.convert(value, false, scalar_type(&local.ty));
                } else if !parameter.is_aggregate {
                    self.locals[index] = Place::new(value);
                    continue;
                }
                self.store(self.locals[index].part(piece.offset), value);
            }
        }
        if goes_by_address(self.program, &source.returns) {
            self.result = Some(Place::new(self.body.add_param(BlockId::ENTRY, Type::PTR)));
        }
        self.module.add_signature(signature)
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
    ) -> Option<Value> {
        let tree::Type::FunctionPointer(source) = &callee.ty else {
            unreachable!("only functions are called")
        };
        let (op, address) = match callee.kind {
            ExprKind::Function(id) => (Op::Call(id), None),
            _ => {
                let declare = || self.module.add_signature(signature(self.program, source, false));
                let id = *self.signatures.entry(source).or_insert_with(declare);
                (Op::CallIndirect(id), Some(self.value(callee)))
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
        if scalar_type(returns) != Type::Void {
            let result = self.emit(Op::Result(0), widened(returns), &[call]);
            return Some(self.convert(result, false, scalar_type(returns)));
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
            let value = self.value(expr);
            let is_signed = expr.ty.as_int().is_some_and(tree::Int::is_signed);
            values.push(self.convert(value, is_signed, widened(&expr.ty)));
        }
    }

    pub(super) fn intrinsic(&mut self, which: Intrinsic, arguments: &'a [Expr], ty: Type) -> Value {
        let args: Values = arguments.iter().map(|argument| self.value(argument)).collect();
        self.emit(Op::Intrinsic(which), ty, &args)
    }
}
