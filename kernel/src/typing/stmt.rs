//! What statements and initializers require of their expressions.

use rustc_hash::FxHashSet;

use super::{TypeError, Typer};
use crate::{Expr, Stmt, StmtKind, Type};

impl Typer<'_> {
    /// Converts the expressions of `kind` to the types that it needs.
    pub fn stmt(self, mut kind: StmtKind) -> Result<Stmt, TypeError> {
        let function = self.function();
        match &mut kind {
            StmtKind::Declare(local, Some(init)) => self.convert(init, &function[*local].ty)?,
            StmtKind::Declare(local, None) if function[*local].is_const => {
                return Err(TypeError::UninitializedConstant);
            }
            StmtKind::If(condition, ..) => self.convert(condition, &Type::BOOL)?,
            StmtKind::Switch(value, cases) => {
                if !self.promote(value, "switch")?.is_standard() {
                    return Err(self.bad_operands("switch", &[&value.ty]));
                }
                let mut labels = FxHashSet::default();
                if !cases.iter().all(|case| labels.insert(case.label)) {
                    return Err(TypeError::RepeatedLabel);
                }
            }
            StmtKind::Loop(repeat) => {
                if let Some(condition) = &mut repeat.condition {
                    self.convert(condition, &Type::BOOL)?;
                }
            }
            StmtKind::Return(Some(value)) if function.returns != Type::Void => {
                self.convert(value, &function.returns)?;
            }
            StmtKind::Return(None) if function.returns == Type::Void => {}
            StmtKind::Return(_) => return Err(TypeError::ReturnValue),
            StmtKind::Declare(_, None)
            | StmtKind::Expr(_)
            | StmtKind::Block(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Goto(_)
            | StmtKind::Label(_) => {}
        }
        Ok(Stmt { kind, pos: self.pos })
    }

    /// Converts the initializer of a global of type `ty`, which must be constant.
    pub fn global_initializer(self, mut init: Expr, ty: &Type) -> Result<Expr, TypeError> {
        self.convert(&mut init, ty)?;
        self.program.flatten(&init, 0, &mut Vec::new()).ok_or(TypeError::NotConstant)?;
        Ok(init)
    }
}
