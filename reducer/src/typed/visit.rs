//! Ways to get at the nodes of a draft.

use std::sync::Arc;

use warpsmith_kernel::{
    Block, Expr, ExprKind, Function, FunctionId, Pointee, Pos, Program, Signature, Stmt, StmtKind,
    Type,
};

use super::draft::Draft;

impl Draft {
    /// Every expression, each ahead of its operands, with its function unless it is in a global.
    pub fn exprs(&self) -> Vec<(Option<FunctionId>, &Expr)> {
        let mut exprs = Vec::new();
        for id in self.program.function_ids().rev() {
            each_expr(&self.program[id], &mut |expr| exprs.push((Some(id), expr)));
        }
        for init in self.program.globals.iter().flat_map(|global| &global.init) {
            init.walk(&mut |expr| exprs.push((None, expr)));
        }
        exprs
    }

    /// Every statement, each ahead of those inside it.
    pub fn stmts(&self) -> Vec<(FunctionId, &Stmt)> {
        let mut stmts = Vec::new();
        for id in self.program.function_ids().rev() {
            for stmt in &self.program[id].body {
                stmt.walk(&mut |stmt| stmts.push((id, stmt)));
            }
        }
        stmts
    }

    /// Every type that the program is spelled with, each once.
    pub fn types(&self) -> Vec<Type> {
        let program = &self.program;
        let mut types: Vec<&Type> = Vec::new();
        for function in &program.functions {
            types.push(&function.returns);
            types.extend(function.locals.iter().map(|local| &local.ty));
        }
        types.extend(program.structs.iter().flat_map(|each| &each.fields).map(|field| &field.ty));
        types.extend(program.globals.iter().map(|global| &global.ty));
        types.extend(self.exprs().into_iter().filter_map(|(_, expr)| spelled_type(expr)));
        let mut found: Vec<Type> = program.struct_ids().map(Type::Struct).collect();
        for ty in types {
            each_inner_type(ty, &mut |ty| found.extend((!found.contains(ty)).then(|| ty.clone())));
        }
        found
    }

    pub fn each_expr_in_mut(&mut self, function: FunctionId, visit: &mut impl FnMut(&mut Expr)) {
        self.program[function].body.iter_mut().for_each(|stmt| stmt.walk_exprs_mut(visit));
    }

    /// Replaces the expression marked `mark`.
    pub fn replace(&mut self, mark: Pos, with: impl Fn(&Expr) -> Option<Expr>) -> Option<()> {
        let mut replaced = None;
        each_expr_mut(&mut self.program, &mut |expr| {
            if expr.pos == mark
                && let Some(new) = with(expr)
            {
                (*expr, replaced) = (new, Some(()));
            }
        });
        replaced
    }

    /// Changes the expression marked `mark` in place.
    pub fn change(
        &mut self,
        mark: Pos,
        change: impl Fn(&mut ExprKind) -> Option<()>,
    ) -> Option<()> {
        self.replace(mark, |old| {
            let mut new = old.clone();
            change(&mut new.kind).map(|()| new)
        })
    }

    /// The expression marked `mark`, with the function and the innermost statement that hold it.
    pub fn find(&self, mark: Pos) -> Option<(FunctionId, Pos, &Expr)> {
        self.stmts().into_iter().find_map(|(function, stmt)| {
            let mut found = None;
            for expr in stmt.exprs() {
                expr.walk(&mut |expr| found = found.or((expr.pos == mark).then_some(expr)));
            }
            // A statement that an edit made has no mark to be found by again.
            Some((function, stmt.pos, found?)).filter(|_| stmt.pos != Pos::default())
        })
    }

    /// The block that holds the statement marked `mark`, and its place there.
    pub fn locate(&mut self, mark: Pos) -> Option<(&mut Block, usize)> {
        let mut functions = self.program.functions.iter_mut().rev();
        functions.find_map(|function| locate(&mut function.body, mark))
    }

    /// Puts any number of statements in the place of the one marked `mark`.
    pub fn splice(&mut self, mark: Pos, with: impl FnOnce(Stmt) -> Option<Block>) -> Option<()> {
        let (block, at) = self.locate(mark)?;
        let new = with(block.remove(at))?;
        block.splice(at..at, new);
        Some(())
    }

    /// Removes the statements, at any depth, that `is_doomed` picks. Gives up if there are none.
    pub fn remove(&mut self, is_doomed: impl Fn(&Stmt) -> bool) -> Option<()> {
        let mut removed = None;
        for function in &mut self.program.functions {
            retain(&mut function.body, &mut |stmt| {
                removed = removed.or(is_doomed(stmt).then_some(()));
                !is_doomed(stmt)
            });
        }
        removed
    }

    /// The functions that call `function` by name.
    pub fn callers(&self, function: FunctionId) -> Vec<FunctionId> {
        let calls = |expr: &Expr| direct_callee(expr) == Some(function);
        let mut callers: Vec<_> =
            self.exprs().into_iter().filter(|each| calls(each.1)).flat_map(|each| each.0).collect();
        callers.dedup();
        callers
    }

    pub fn signature(&self, id: FunctionId) -> Signature {
        let function = &self.program[id];
        let parameters = self.parameters[id.index()].iter().map(|&p| function[p].ty.clone());
        Signature { returns: function.returns.clone(), parameters: parameters.collect() }
    }
}

pub fn locate(block: &mut Block, mark: Pos) -> Option<(&mut Block, usize)> {
    match block.iter().position(|stmt| stmt.pos == mark) {
        Some(at) => Some((block, at)),
        None => block.iter_mut().flat_map(Stmt::blocks_mut).find_map(|inner| locate(inner, mark)),
    }
}

pub fn direct_callee(expr: &Expr) -> Option<FunctionId> {
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    let ExprKind::Function(id) = callee.kind else { return None };
    Some(id)
}

pub fn each_expr<'a>(function: &'a Function, visit: &mut impl FnMut(&'a Expr)) {
    function.body.iter().for_each(|stmt| stmt.walk_exprs(visit));
}

/// Visits each expression after its operands.
pub fn each_expr_mut(program: &mut Program, visit: &mut impl FnMut(&mut Expr)) {
    let stmts = program.functions.iter_mut().flat_map(|function| &mut function.body);
    stmts.for_each(|stmt| stmt.walk_exprs_mut(visit));
    let inits = program.globals.iter_mut().flat_map(|global| &mut global.init);
    inits.for_each(|init| init.walk_mut(visit));
}

pub fn retain(block: &mut Block, keeps: &mut impl FnMut(&Stmt) -> bool) {
    block.retain(|stmt| keeps(stmt));
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| retain(inner, keeps));
}

/// The place that an assignment or an increment writes.
pub fn written_place(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Assign(_, target, _) | ExprKind::Step(_, target) => Some(target),
        _ => None,
    }
}

/// The variable, or the pointer, that `place` is part of.
pub fn root(place: &Expr) -> &Expr {
    match &place.kind {
        ExprKind::Index(base, _) | ExprKind::Member(base, ..) | ExprKind::Deref(base) => root(base),
        ExprKind::AddressOf(base) | ExprKind::Cast(_, base) | ExprKind::Binary(_, base, _)
            if place.ty.as_pointer().is_some() =>
        {
            root(base)
        }
        _ => place,
    }
}

/// The type that an expression spells out.
pub fn spelled_type(expr: &Expr) -> Option<&Type> {
    match &expr.kind {
        ExprKind::Cast(ty, _) | ExprKind::ConvertLanes(ty, _) | ExprKind::Aggregate(ty, _) => {
            Some(ty)
        }
        _ => None,
    }
}

/// Visits the types that a function spells out in its body.
pub fn each_type_in<'a>(function: &'a Function, visit: &mut impl FnMut(&'a Type)) {
    for stmt in &function.body {
        stmt.walk(&mut |stmt| {
            if let StmtKind::Declare(id, _) = stmt.kind {
                visit(&function[id].ty);
            }
        });
    }
    each_expr(function, &mut |expr| spelled_type(expr).into_iter().for_each(&mut *visit));
}

/// Visits `ty` and the types that it is spelled with.
pub fn each_inner_type<'a>(ty: &'a Type, visit: &mut impl FnMut(&'a Type)) {
    visit(ty);
    match ty {
        Type::Pointer(pointee) => each_inner_type(&pointee.ty, visit),
        Type::Array(element, _) => each_inner_type(element, visit),
        Type::Vector(vector) => visit(&vector.lane),
        Type::FunctionPointer(signature) => {
            each_inner_type(&signature.returns, visit);
            signature.parameters.iter().for_each(|ty| each_inner_type(ty, visit));
        }
        _ => {}
    }
}

/// `ty` with each part that `change` has an answer for replaced by that answer.
pub fn map_type(ty: &Type, change: &impl Fn(&Type) -> Option<Type>) -> Type {
    change(ty).unwrap_or_else(|| match ty {
        Type::Pointer(pointee) => Pointee { ty: map_type(&pointee.ty, change), ..**pointee }.into(),
        Type::Vector(vector) => vector.with_lane(map_type(&vector.lane, change)).into(),
        Type::Array(element, length) => Type::array(map_type(element, change), *length),
        Type::FunctionPointer(signature) => Type::FunctionPointer(Arc::new(Signature {
            returns: map_type(&signature.returns, change),
            parameters: signature.parameters.iter().map(|ty| map_type(ty, change)).collect(),
        })),
        other => other.clone(),
    })
}

/// Applies [`map_type`] to every type in the program.
pub fn map_types(program: &mut Program, change: &impl Fn(&Type) -> Option<Type>) {
    let update = |ty: &mut Type| *ty = map_type(ty, change);
    program.structs.iter_mut().flat_map(|each| &mut each.fields).for_each(|f| update(&mut f.ty));
    program.globals.iter_mut().for_each(|global| update(&mut global.ty));
    for function in &mut program.functions {
        update(&mut function.returns);
        function.locals.iter_mut().for_each(|local| update(&mut local.ty));
    }
    each_expr_mut(program, &mut |expr| {
        update(&mut expr.ty);
        if let ExprKind::Cast(ty, _) | ExprKind::ConvertLanes(ty, _) | ExprKind::Aggregate(ty, _) =
            &mut expr.kind
        {
            update(ty);
        }
    });
}
