//! Checks that each `goto` of a function has a label that it may reach.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Parsed, Parser, Problem};
use crate::{Label, Pos, Stmt, StmtKind};

impl Parser<'_> {
    pub(super) fn check_jumps(&self, body: &[Stmt]) -> Parsed<()> {
        match self.jumps_out_of(body, &mut FxHashSet::default())?.first() {
            Some((_, pos)) => {
                Err(self.outside(*pos, "a `goto` whose label is not in a block around it"))
            }
            None => Ok(()),
        }
    }

    /// The jumps in `block` to labels that it does not have.
    fn jumps_out_of<'b>(
        &self,
        block: &'b [Stmt],
        seen: &mut FxHashSet<&'b Label>,
    ) -> Parsed<Vec<(&'b Label, Pos)>> {
        // Each with the number of declarations before it.
        let (mut labels, mut jumps, mut declarations) = (FxHashMap::default(), Vec::new(), 0);
        for stmt in block {
            match &stmt.kind {
                StmtKind::Declare(..) => declarations += 1,
                StmtKind::Goto(label) => jumps.push(((label, stmt.pos), declarations)),
                StmtKind::Label(label) if seen.insert(label) => {
                    labels.insert(label, declarations);
                }
                StmtKind::Label(label) => {
                    return Err(self.error(stmt.pos, Problem::Redeclared(label.to_string())));
                }
                _ => {}
            }
            for inner in stmt.blocks() {
                jumps.extend(
                    self.jumps_out_of(inner, seen)?.into_iter().map(|jump| (jump, declarations)),
                );
            }
        }
        let mut leaving = Vec::new();
        for (jump @ (label, pos), declarations) in jumps {
            match labels.get(label) {
                None => leaving.push(jump),
                Some(&before_label) if before_label == declarations => {}
                Some(_) => return Err(self.outside(pos, "a `goto` past a declaration")),
            }
        }
        Ok(leaving)
    }
}
