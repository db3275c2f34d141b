//! Removes what an edit has left unused, so that one edit can take a whole computation with it.
//!
//! The analysis need not be exact. Every candidate is run by the reference afterwards, so a
//! mistake here costs a chance and never makes a wrong result.

use std::collections::BTreeSet;

use warpsmith_kernel::launch::Arg;
use warpsmith_kernel::{Block, Expr, ExprKind, Function, Label, LocalId, Stmt, StmtKind, Type};

use super::draft::{Draft, Item};
use super::visit::{
    direct_callee, each_expr, each_inner_type, each_type_in, spelled_type, written_place,
};

impl Draft {
    pub fn sweep(&mut self) {
        let mut is_pure = vec![false; self.program.functions.len()];
        // A callee usually comes first. One that does not is taken to have effects.
        for (index, function) in self.program.functions.iter_mut().enumerate() {
            let mut body = std::mem::take(&mut function.body);
            let mut liveness = Liveness::new(function, &body, &is_pure, &self.pinned);
            liveness.body(&mut body);
            let mut has_effects = false;
            for stmt in &body {
                stmt.walk_exprs(&mut |expr| has_effects |= liveness.reaches_out(expr));
            }
            (function.body, is_pure[index]) = (body, !has_effects);
        }
        let mut used = BTreeSet::new();
        each_expr(&self.program[self.kernel], &mut |expr| {
            if let ExprKind::Local(id) = expr.kind
                && let Some(argument) = self.arguments.get(&id)
            {
                used.insert(id);
                if let Arg::Pointer { arg, .. } = argument.value {
                    used.insert(LocalId(arg as u32));
                }
            }
        });
        self.parameters[self.kernel.index()]
            .retain(|id| used.contains(id) || self.pinned.contains(&Item::Parameter(*id)));
        let reachable = self.reachable();
        for id in self.program.function_ids().filter(|&f| !reachable.contains(&Item::Function(f))) {
            self.program[id].body.clear();
        }
        for id in self.program.global_ids().filter(|&g| !reachable.contains(&Item::Global(g))) {
            self.program[id].init = None;
        }
    }

    /// Pins all that a sweep would remove now.
    pub fn pin_unused(&mut self) {
        let mut swept = self.clone();
        swept.sweep();
        let program = &self.program;
        let everything = (program.struct_ids().map(Item::Struct))
            .chain(program.global_ids().map(Item::Global))
            .chain(program.function_ids().map(Item::Function));
        let mut unused: BTreeSet<Item> = everything.chain(self.inner_items()).collect();
        for item in swept.reachable().into_iter().chain(swept.inner_items()) {
            unused.remove(&item);
        }
        self.pinned = unused;
    }

    fn inner_items(&self) -> impl Iterator<Item = Item> {
        let parameters = self.parameters[self.kernel.index()].iter().map(|&id| Item::Parameter(id));
        parameters.chain(self.stmts().into_iter().map(|(_, stmt)| Item::Stmt(stmt.pos)))
    }

    /// The structs, globals and functions that are pinned or in use, in the order of their use.
    pub fn reachable(&self) -> Vec<Item> {
        let mut found = vec![Item::Function(self.kernel)];
        found.extend(self.pinned.range(..Item::Parameter(LocalId(0))));
        let mut next = 0;
        while let Some(&item) = found.get(next) {
            let (mut types, mut exprs): (Vec<&Type>, Vec<&Expr>) = Default::default();
            match item {
                Item::Function(id) => {
                    let function = &self.program[id];
                    types.push(&function.returns);
                    types.extend(self.parameters[id.index()].iter().map(|&p| &function[p].ty));
                    each_type_in(function, &mut |ty| types.push(ty));
                    each_expr(function, &mut |expr| exprs.push(expr));
                }
                Item::Global(id) => {
                    types.push(&self.program[id].ty);
                    self.program[id].init.iter().for_each(|e| e.walk(&mut |e| exprs.push(e)));
                    types.extend(exprs.iter().filter_map(|expr| spelled_type(expr)));
                }
                Item::Struct(id) => types.extend(self.program[id].fields.iter().map(|f| &f.ty)),
                Item::Parameter(_) | Item::Stmt(_) => {}
            }
            let mut add = |item| found.extend((!found.contains(&item)).then_some(item));
            for expr in exprs {
                match expr.kind {
                    ExprKind::Function(id) => add(Item::Function(id)),
                    ExprKind::Global(id) => add(Item::Global(id)),
                    ExprKind::Member(_, id, _) => add(Item::Struct(id)),
                    _ => {}
                }
            }
            for ty in types {
                each_inner_type(ty, &mut |ty| {
                    if let Type::Struct(id) = ty {
                        add(Item::Struct(*id));
                    }
                });
            }
            next += 1;
        }
        found
    }
}

/// Goes backwards through a function, with what is known of each local.
struct Liveness<'a> {
    is_pure: &'a [bool],
    pinned: &'a BTreeSet<Item>,
    /// Its address is taken, so any store to it may be read.
    escapes: Vec<bool>,
    /// Its value may be read later.
    is_live: Vec<bool>,
    /// A statement that stays names it.
    is_named: Vec<bool>,
    /// The labels that a `goto` names.
    targets: Vec<Label>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    /// Straight-line code, where an assignment ends the life of the old value.
    Once,
    /// Code with jumps, where it does not.
    Jumpy,
    /// Only to learn what a loop's next iteration reads. Nothing is removed.
    Scouting,
}

impl<'a> Liveness<'a> {
    fn new(
        function: &Function,
        body: &Block,
        is_pure: &'a [bool],
        pinned: &'a BTreeSet<Item>,
    ) -> Self {
        let none = vec![false; function.locals.len()];
        let mut escapes = none.clone();
        let mut note = |expr: &Expr| {
            for (number, operand) in expr.kind.operands().enumerate() {
                let is_indexed = number == 0 && matches!(expr.kind, ExprKind::Index(..));
                let decays = matches!(operand.ty, Type::Array(..)) && !is_indexed;
                if decays || matches!(expr.kind, ExprKind::AddressOf(_)) {
                    variable(operand).into_iter().for_each(|id| escapes[id.index()] = true);
                }
            }
        };
        body.iter().for_each(|stmt| stmt.walk_exprs(&mut note));
        let mut targets = Vec::new();
        for stmt in body {
            stmt.walk(&mut |stmt| {
                if let StmtKind::Goto(label) = &stmt.kind {
                    targets.push(label.clone());
                }
                let decaying = stmt.exprs().filter(|expr| matches!(expr.ty, Type::Array(..)));
                decaying.filter_map(variable).for_each(|id| escapes[id.index()] = true);
            });
        }
        Self { is_pure, pinned, escapes, is_live: none.clone(), is_named: none, targets }
    }

    /// A `goto` may make a loop of any part of the body.
    fn body(&mut self, body: &mut Block) {
        let mut before = Vec::new();
        while !self.targets.is_empty() && before != self.is_live {
            before.clone_from(&self.is_live);
            self.block(body, Visit::Scouting);
        }
        self.block(body, if self.targets.is_empty() { Visit::Once } else { Visit::Jumpy });
    }

    /// Returns whether any statement stays.
    fn block(&mut self, block: &mut Block, visit: Visit) -> bool {
        let mut any_stays = false;
        for at in (0..block.len()).rev() {
            let stays = self.stmt(&mut block[at], visit);
            any_stays |= stays;
            if !stays && visit != Visit::Scouting {
                block.remove(at);
            }
        }
        any_stays
    }

    fn stmt(&mut self, stmt: &mut Stmt, visit: Visit) -> bool {
        let mut stays = self.pinned.contains(&Item::Stmt(stmt.pos))
            || stmt.exprs().any(|expr| self.has_lasting_effect(expr));
        let jumpy = if visit == Visit::Once { Visit::Jumpy } else { visit };
        match &mut stmt.kind {
            StmtKind::Declare(id, _) => stays |= self.is_named[id.index()],
            StmtKind::Expr(_) => {}
            StmtKind::Label(label) => stays |= self.targets.contains(label),
            StmtKind::Block(block) => stays |= self.block(block, visit),
            StmtKind::Loop(repeat) => {
                loop {
                    let before = self.is_live.clone();
                    stays |= self.block(&mut repeat.body, Visit::Scouting);
                    if stays {
                        repeat.condition.iter().chain(&repeat.step).for_each(|e| self.read(e));
                    }
                    if visit == Visit::Scouting || self.is_live == before {
                        break;
                    }
                }
                self.block(&mut repeat.body, jumpy);
                stays |= self.block(&mut repeat.init, jumpy);
            }
            StmtKind::If(..) | StmtKind::Switch(..) => {
                let blocks: Vec<&mut Block> = stmt.blocks_mut().collect();
                blocks.into_iter().rev().for_each(|block| stays |= self.block(block, jumpy));
            }
            _ => stays = true,
        }
        if !stays {
            return false;
        }
        if let StmtKind::Expr(Expr { kind: ExprKind::Assign(None, target, value), .. }) = &stmt.kind
            && let (ExprKind::Local(id), Visit::Once) = (&target.kind, visit)
        {
            (self.is_live[id.index()], self.is_named[id.index()]) = (false, true);
            self.read(value);
        } else {
            stmt.exprs().for_each(|expr| self.read(expr));
        }
        true
    }

    fn read(&mut self, expr: &Expr) {
        expr.walk(&mut |expr| {
            if let ExprKind::Local(id) = expr.kind {
                (self.is_live[id.index()], self.is_named[id.index()]) = (true, true);
            }
        });
    }

    fn has_lasting_effect(&self, expr: &Expr) -> bool {
        let is_needed = |id: LocalId| self.is_live[id.index()] || self.escapes[id.index()];
        self.reaches_out(expr)
            || written_place(expr).and_then(variable).is_some_and(is_needed)
            || expr.kind.operands().any(|operand| self.has_lasting_effect(operand))
    }

    /// Whether this node itself may change anything but the function's own variables.
    fn reaches_out(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Call(..) => direct_callee(expr).is_none_or(|id| !self.is_pure[id.index()]),
            ExprKind::Intrinsic(intrinsic, _) => intrinsic.operation.has_effects(),
            _ => written_place(expr).is_some_and(|place| variable(place).is_none()),
        }
    }
}

/// The local that `place` is part of, if no pointer lies between them.
fn variable(place: &Expr) -> Option<LocalId> {
    match &place.kind {
        ExprKind::Local(id) => Some(*id),
        ExprKind::Index(base, _) | ExprKind::Member(base, ..) if base.ty.has_parts() => {
            variable(base)
        }
        _ => None,
    }
}
