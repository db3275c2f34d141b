//! What the subset has and this compiler does not take. It follows nvcc in that.

use warpsmith_kernel::{ExprKind, Float, Function, Int, Operation, Program, StmtKind, Type, Wide};

use crate::{CompileError, MAX_KERNEL_PARAMETER_BYTES, Options};

/// The first target with `redux.sync`.
const WARP_REDUCTION_SM: u32 = 80;

pub fn check(program: &Program, options: &Options) -> Result<(), CompileError> {
    for definition in &program.structs {
        let form = definition.form;
        if form.is_union || form.is_packed || (form.align.is_some() && !form.is_built_in) {
            return Err(clang_only("this layout".into(), &definition.name));
        }
        let mut fields = definition.fields.iter().filter(|_| !form.is_built_in);
        fields.try_for_each(|field| check_type(program, &field.ty, &definition.name))?;
    }
    for global in &program.globals {
        check_type(program, &global.ty, &global.name)?;
        let mut checked = Ok(());
        global.init.iter().for_each(|init| {
            init.walk(&mut |expr| {
                checked =
                    checked.clone().and_then(|()| check_type(program, &expr.ty, &global.name));
            })
        });
        checked?;
    }
    program.functions.iter().try_for_each(|function| check_function(program, function, options))
}

fn check_function(
    program: &Program,
    function: &Function,
    options: &Options,
) -> Result<(), CompileError> {
    let owner = &function.name;
    let mut types = function.locals.iter().map(|local| &local.ty).chain([&function.returns]);
    types.try_for_each(|ty| check_type(program, ty, owner))?;
    let mut refusal = None;
    for stmt in &function.body {
        stmt.walk(&mut |stmt| {
            if let StmtKind::Goto(_) = stmt.kind {
                refusal = Some(clang_only("goto".into(), owner));
            }
        });
        stmt.walk_exprs(&mut |expr| {
            let checked = match expr.kind {
                ExprKind::Intrinsic(intrinsic, _)
                    if matches!(intrinsic.operation, Operation::ReduceWarp(_))
                        && options.sm() < WARP_REDUCTION_SM =>
                {
                    Err(clang_only(intrinsic.name().to_owned(), owner))
                }
                ExprKind::Intrinsic(intrinsic, _) if intrinsic.name() != "__syncthreads" => {
                    Err(clang_only(intrinsic.name().to_owned(), owner))
                }
                _ => check_type(program, &expr.ty, owner),
            };
            refusal = refusal.take().or(checked.err());
        });
    }
    refusal.map_or_else(|| check_parameters(program, function), Err)
}

fn check_type(program: &Program, ty: &Type, owner: &str) -> Result<(), CompileError> {
    match ty {
        Type::Vector(_)
        | Type::Int(Int::Exact { .. } | Int::Field(_))
        | Type::Wide(Wide { .. })
        | Type::Float(Float::Half | Float::BFloat | Float::Single | Float::Double) => {
            Err(clang_only(program.type_text(ty), owner))
        }
        Type::Pointer(pointee) => check_type(program, &pointee.ty, owner),
        Type::Array(element, _) => check_type(program, element, owner),
        Type::FunctionPointer(signature) => {
            let mut types = signature.parameters.iter().chain([&signature.returns]);
            types.try_for_each(|ty| check_type(program, ty, owner))
        }
        _ => Ok(()),
    }
}

fn clang_only(what: String, owner: &str) -> CompileError {
    CompileError::ClangOnly { what, owner: owner.to_owned() }
}

fn check_parameters(program: &Program, function: &Function) -> Result<(), CompileError> {
    let bytes = function.parameters().iter().fold(0u64, |end, parameter| {
        let start = end.next_multiple_of(program.align_of(&parameter.ty).into());
        start + u64::from(program.size_of(&parameter.ty))
    });
    if function.is_kernel && bytes > MAX_KERNEL_PARAMETER_BYTES {
        return Err(CompileError::ParametersTooLarge { kernel: function.name.clone(), bytes });
    }
    Ok(())
}
