//! What the subset has and this compiler does not take. It follows nvcc in that.

use warpsmith_kernel::{
    Expr, ExprKind, Float, Function, Int, Intrinsic, Operation, Program, Pure, Type, Wide,
};

use crate::{CompileError, MAX_KERNEL_PARAMETER_BYTES, Options};

pub fn check(program: &Program, options: &Options) -> Result<(), CompileError> {
    let inside = |owner| Checker { program, options, owner };
    for definition in &program.structs {
        definition.fields.iter().try_for_each(|field| inside(&definition.name).ty(&field.ty))?;
    }
    for global in &program.globals {
        inside(&global.name).ty(&global.ty)?;
        global.init.iter().try_for_each(|init| inside(&global.name).expr(init))?;
    }
    program.functions.iter().try_for_each(|function| inside(&function.name).function(function))
}

/// Checks the parts of one struct, global or function.
#[derive(Clone, Copy)]
struct Checker<'a> {
    program: &'a Program,
    options: &'a Options,
    owner: &'a str,
}

impl Checker<'_> {
    fn function(self, function: &Function) -> Result<(), CompileError> {
        self.ty(&function.returns)?;
        function.locals.iter().try_for_each(|local| self.ty(&local.ty))?;
        let mut exprs = Vec::new();
        function.body.iter().for_each(|stmt| stmt.walk(&mut |stmt| exprs.extend(stmt.exprs())));
        exprs.into_iter().try_for_each(|expr| self.expr(expr))?;
        let bytes = function.parameters().iter().fold(0u64, |end, parameter| {
            let start = end.next_multiple_of(self.program.align_of(&parameter.ty).into());
            start + u64::from(self.program.size_of(&parameter.ty))
        });
        if function.is_kernel && bytes > MAX_KERNEL_PARAMETER_BYTES {
            return Err(CompileError::ParametersTooLarge { kernel: self.owner.to_owned(), bytes });
        }
        Ok(())
    }

    fn expr(self, expr: &Expr) -> Result<(), CompileError> {
        self.ty(&expr.ty)?;
        if let ExprKind::Intrinsic(intrinsic, _) = expr.kind {
            self.intrinsic(intrinsic)?;
        }
        expr.kind.operands().try_for_each(|operand| self.expr(operand))
    }

    fn ty(self, ty: &Type) -> Result<(), CompileError> {
        match ty {
            Type::Vector(_)
            | Type::Int(Int::Exact { .. })
            | Type::Wide(Wide { bits: ..128, .. })
            | Type::Float(Float::Half | Float::BFloat) => {
                Err(self.clang_only(self.program.type_text(ty)))
            }
            Type::Pointer(pointee) => self.ty(&pointee.ty),
            Type::Array(element, _) => self.ty(element),
            Type::FunctionPointer(signature) => {
                self.ty(&signature.returns)?;
                signature.parameters.iter().try_for_each(|parameter| self.ty(parameter))
            }
            _ => Ok(()),
        }
    }

    fn intrinsic(self, intrinsic: Intrinsic) -> Result<(), CompileError> {
        let needs = match intrinsic.operation {
            _ if intrinsic.is_clang_only => return Err(self.clang_only(intrinsic.name().into())),
            Operation::Pure(Pure::DotBytes) => 61,
            Operation::Match => 70,
            Operation::ReduceWarp(_) => 80,
            _ => 0,
        };
        if self.options.sm() < needs {
            let arch = self.options.arch.clone();
            return Err(CompileError::TargetTooOld { function: intrinsic.name(), needs, arch });
        }
        Ok(())
    }

    fn clang_only(self, what: String) -> CompileError {
        CompileError::ClangOnly { what, owner: self.owner.to_owned() }
    }
}
