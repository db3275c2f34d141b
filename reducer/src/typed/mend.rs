//! Makes a program well typed again after an edit has changed a type under it.
//!
//! The subset is strict: braces do not narrow, a vector meets only its own kind, and some results
//! need a cast. So an edit changes one type, and this adds the conversions and drops the operations
//! that no longer apply. It need not keep the meaning, since the reference runs the result.

use warpsmith_kernel::{
    Expr, ExprKind, FunctionId, Int, Intrinsic, Operation, Pos, Program, Stmt, StmtKind, Type,
    TypeError, Typer,
};

use super::syntax::{braces, literal};

pub fn mend(program: &Program) -> Option<Program> {
    let mut mended = program.clone();
    for global in &mut mended.globals {
        if let Some(init) = global.init.take() {
            let mender = Mender::new(program, None);
            global.init = Some(mender.assignable(mender.expr(init)?, &global.ty)?);
        }
    }
    for id in program.function_ids() {
        let mender = Mender::new(program, Some(id));
        mended[id].body.iter_mut().try_for_each(|stmt| mender.stmt(id, stmt))?;
    }
    Some(mended)
}

struct Mender<'a> {
    program: &'a Program,
    typer: Typer<'a>,
}

impl<'a> Mender<'a> {
    fn new(program: &'a Program, function: Option<FunctionId>) -> Self {
        Self { program, typer: Typer::new(program, function, Pos::default()) }
    }

    fn stmt(&self, function: FunctionId, stmt: &mut Stmt) -> Option<()> {
        let function_types = &self.program[function];
        let wanted = match stmt.kind {
            StmtKind::Declare(id, _) => Some(&function_types[id].ty),
            StmtKind::Return(_) => Some(&function_types.returns),
            StmtKind::If(..) => Some(&Type::BOOL),
            _ => None,
        };
        for expr in stmt.exprs_mut() {
            let mended = self.settled(self.expr(expr.clone())?)?;
            *expr = wanted.into_iter().try_fold(mended, |expr, ty| self.assignable(expr, ty))?;
        }
        stmt.blocks_mut().flatten().try_for_each(|inner| self.stmt(function, inner))
    }

    fn expr(&self, expr: Expr) -> Option<Expr> {
        let mut kind = expr.into_written().kind;
        for operand in kind.operands_mut() {
            *operand = self.expr(std::mem::replace(operand, literal(Int::Int, 0)))?;
        }
        self.make(kind.clone()).or_else(|| self.repaired(kind))
    }

    fn make(&self, kind: ExprKind) -> Option<Expr> {
        match kind {
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.typer.built_in(intrinsic.name(), arguments).ok()
            }
            _ => self.typer.expr(kind).ok(),
        }
    }

    /// The nearest thing to `kind` that its operands allow.
    fn repaired(&self, mut kind: ExprKind) -> Option<Expr> {
        use ExprKind::*;
        let skipped = usize::from(matches!(kind, Conditional(..)));
        for operand in kind.operands_mut().skip(skipped) {
            *operand = self.settled(operand.clone())?;
        }
        if let Some(expr) = self.make(kind.clone()) {
            return Some(expr);
        }
        let kind = match kind {
            Cast(ty, operand) | ConvertLanes(ty, operand) => return self.convert(*operand, &ty),
            Index(base, _) | Member(base, ..) if base.ty.is_number() => return Some(*base),
            Index(base, index) => Index(base, self.convert(*index, &Int::Int.into())?.into()),
            Unary(_, operand) | Deref(operand) => return Some(*operand),
            Aggregate(ty, parts) => return self.aggregate(&ty, parts),
            Intrinsic(intrinsic, arguments) => return self.intrinsic(intrinsic, arguments),
            Binary(op, a, b) if b.ty.as_vector().is_some() && a.ty.as_vector().is_none() => {
                Binary(op, self.convert(*a, &b.ty)?.into(), b)
            }
            Binary(op, a, b) => {
                let b = self.operand_like(*b, &a.ty)?;
                Binary(op, a, b.into())
            }
            Assign(op, target, value) => {
                let value = match op {
                    Some(_) => self.operand_like(*value, &target.ty),
                    None => self.convert(*value, &target.ty),
                };
                Assign(op, target, value?.into())
            }
            Conditional(condition, a, b) => {
                let ty = a.ty.as_int().map_or_else(|| a.ty.clone(), |int| int.promoted().into());
                let (a, b) = (self.convert(*a, &ty)?.into(), self.convert(*b, &ty)?.into());
                let same = Conditional(condition.clone(), Box::clone(&a), Box::clone(&b));
                let scalar = || self.convert(self.settled(*condition)?, &Type::BOOL);
                return self.make(same).or_else(|| self.make(Conditional(scalar()?.into(), a, b)));
            }
            Call(callee, arguments) => {
                let Type::FunctionPointer(signature) = &callee.ty else { return None };
                let pairs = arguments.into_iter().zip(&signature.parameters);
                let arguments =
                    pairs.map(|(value, ty)| self.assignable(value, ty)).collect::<Option<_>>()?;
                Call(callee, arguments)
            }
            _ => return None,
        };
        self.make(kind)
    }

    /// The right operand for a left one of type `ty`. A vector takes one number for all its lanes.
    fn operand_like(&self, operand: Expr, ty: &Type) -> Option<Expr> {
        let ty = if operand.ty.is_number() { ty.lane() } else { ty };
        self.convert(operand, ty)
    }

    fn aggregate(&self, ty: &Type, parts: Vec<Expr>) -> Option<Expr> {
        if !ty.has_parts() {
            return self.convert(parts.into_iter().next().unwrap_or(literal(Int::Int, 0)), ty);
        }
        let fitting = |(index, part): (usize, Expr)| {
            let (part_type, _) = self.program.part(ty, index)?;
            let alone = || braces(&Type::array(part_type.clone(), 1), vec![part.clone()]).kind;
            Some(if self.make(alone()).is_some() {
                Some(part)
            } else {
                self.convert(part, part_type)
            })
        };
        let parts = parts.into_iter().enumerate().map_while(fitting).collect::<Option<_>>()?;
        self.make(ExprKind::Aggregate(ty.clone(), parts))
    }

    fn intrinsic(&self, intrinsic: Intrinsic, mut arguments: Vec<Expr>) -> Option<Expr> {
        let first = arguments.first()?.ty.clone();
        match intrinsic.operation {
            Operation::Elementwise(_) | Operation::ReduceLanes(_) | Operation::PickLanes => {
                if first.as_vector().is_none() {
                    return arguments.into_iter().next();
                }
                if let Some(second) = arguments.get_mut(1) {
                    *second = self.convert(second.clone(), &first)?;
                }
            }
            _ if intrinsic.signature.is_none() => return None,
            _ => {
                for (argument, ty) in arguments.iter_mut().zip(intrinsic.parameters()) {
                    if argument.ty.is_number() {
                        *argument = self.convert(argument.clone(), ty)?;
                    }
                }
            }
        }
        self.make(ExprKind::Intrinsic(intrinsic, arguments))
    }

    /// `expr` in the cast that the subset wants around it, if any.
    fn settled(&self, expr: Expr) -> Option<Expr> {
        match expr.needs_cast() {
            true => self.make(ExprKind::Cast(expr.ty.clone(), expr.into())),
            false => Some(expr),
        }
    }

    /// `expr` as a `ty`, by whatever there is: a cast, a lane, braces or its address.
    fn convert(&self, expr: Expr, ty: &Type) -> Option<Expr> {
        let ty = &ty.as_int().map_or_else(|| ty.clone(), |int| int.declared().into());
        let expr = self.settled(expr)?;
        let cast = |expr: &Expr| self.make(ExprKind::Cast(ty.clone(), expr.clone().into()));
        match (&expr.ty, ty) {
            (from, to) if from == to => Some(expr),
            (Type::Vector(_), Type::Vector(_)) => cast(&expr)
                .or_else(|| self.make(ExprKind::ConvertLanes(ty.clone(), expr.clone().into()))),
            (Type::Vector(_), _) if ty.is_number() => {
                let lane = ExprKind::Index(expr.into(), literal(Int::Int, 0).into());
                self.convert(self.make(lane)?, ty)
            }
            (from, _) if ty.has_parts() => {
                self.aggregate(ty, Vec::from_iter(from.is_number().then(|| expr.clone())))
            }
            (from, Type::Pointer(to)) if *from == to.ty => {
                self.make(ExprKind::AddressOf(expr.into()))
            }
            _ => cast(&expr),
        }
    }

    /// Like [`Self::convert`], but spends no cast on what an initialization does by itself.
    fn assignable(&self, expr: Expr, ty: &Type) -> Option<Expr> {
        match self.typer.global_initializer(expr.clone(), ty) {
            Ok(_) | Err(TypeError::NotConstant) => Some(expr),
            Err(_) => self.convert(expr, ty),
        }
    }
}
