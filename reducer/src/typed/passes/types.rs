//! Plainer types and declarations.

use warpsmith_kernel::{ExprKind, FunctionId, Inlining, Int, LocalId, Space, Type};

use super::{Edits, signatures};
use crate::typed::draft::Draft;
use crate::typed::size::INTS;
use crate::typed::survey::Survey;
use crate::typed::syntax::cast;
use crate::typed::visit::{each_inner_type, map_type, map_types, spelled_type};

pub fn drop_qualifiers(survey: &Survey, edits: &mut Edits) {
    let program = &survey.draft.program;
    let mut add = |change: Box<dyn Fn(&mut Draft)>| {
        edits.add(move |draft| {
            change(draft);
            Some(())
        });
    };
    for id in program.function_ids() {
        add(Box::new(move |draft| draft.program[id].is_static = false));
        add(Box::new(move |draft| draft.program[id].inlining = Inlining::Unspecified));
        for local in program[id].local_ids().filter(|&local| program[id][local].is_const) {
            add(Box::new(move |draft| draft.program[id][local].is_const = false));
        }
    }
    for id in program.global_ids() {
        add(Box::new(move |draft| draft.program[id].is_static = false));
        add(Box::new(move |draft| draft.program[id].is_const = false));
        add(Box::new(move |draft| draft.program[id].space = Space::Device));
    }
    add(Box::new(|draft| map_types(&mut draft.program, &without_const)));
    add(Box::new(|draft| draft.shared = 0));
}

fn without_const(ty: &Type) -> Option<Type> {
    ty.as_pointer().map(|pointee| Type::pointer(map_type(&pointee.ty, &without_const), false))
}

/// Each integer type becomes a plainer one: first everywhere, then in one place at a time.
pub fn simplify(survey: &Survey, edits: &mut Edits) {
    let (program, exprs) = (&survey.draft.program, survey.draft.exprs());
    let mut places: Vec<(Place, &Type)> = Vec::new();
    for id in program.function_ids() {
        places.push((Place::Result(id), &program[id].returns));
        places.extend(program[id].local_ids().map(|l| (Place::Local(id, l), &program[id][l].ty)));
    }
    places.extend(program.global_ids().map(|id| (Place::Global(id), &program[id].ty)));
    for id in program.struct_ids() {
        let fields = program[id].fields.iter().enumerate();
        places.extend(fields.map(|(number, field)| (Place::Field(id, number), &field.ty)));
    }
    for (_, expr) in exprs.iter().filter(|each| matches!(each.1.kind, ExprKind::Cast(..))) {
        places.extend(spelled_type(expr).map(|ty| (Place::Cast(expr.pos), ty)));
    }
    let mut uses: Vec<(Place, Int)> = Vec::new();
    for (place, ty) in places {
        each_inner_type(ty, &mut |ty| uses.extend(ty.as_int().map(|int| (place, int))));
    }
    let repeated = INTS.into_iter().filter(|&int| uses.iter().filter(|u| u.1 == int).count() > 1);
    for (place, old) in repeated.map(|int| (Place::Everywhere, int)).chain(uses.iter().copied()) {
        for new in plainer(old) {
            edits.add(move |draft| place.retype(draft, old, new));
        }
    }
}

/// `int`, and then the plainer types that keep the size or the sign.
fn plainer(old: Int) -> impl Iterator<Item = Int> {
    let is_near = move |new: &Int| {
        *new == Int::Int || new.size() == old.size() || new.is_signed() == old.is_signed()
    };
    let words = |int: &Int| int.to_string().split(' ').count();
    let is_shorter = move |new: &Int| words(new) < words(&old);
    let later = INTS.into_iter().skip_while(move |&new| new != old).filter(is_shorter);
    let later = later.filter(move |new| new.size() == old.size() && *new != Int::Bool);
    INTS.into_iter().take_while(move |&new| new != old).filter(is_near).chain(later)
}

/// Where a type is spelled.
#[derive(Clone, Copy)]
enum Place {
    Everywhere,
    Result(FunctionId),
    Local(FunctionId, LocalId),
    Global(warpsmith_kernel::GlobalId),
    Field(warpsmith_kernel::StructId, usize),
    Cast(warpsmith_kernel::Pos),
}

impl Place {
    fn retype(self, draft: &mut Draft, old: Int, new: Int) -> Option<()> {
        let swap = |ty: &Type| (*ty == Type::Int(old)).then_some(new.into());
        let update = |ty: &mut Type| *ty = map_type(ty, &swap);
        match self {
            Self::Everywhere => map_types(&mut draft.program, &swap),
            Self::Result(id) => {
                let each =
                    |draft: &mut Draft, id: FunctionId| update(&mut draft.program[id].returns);
                signatures::change(draft, id, each, |_| {})?;
            }
            Self::Local(id, local) => match signatures::position(draft, id, local) {
                Some(at) => {
                    let each = |draft: &mut Draft, id: FunctionId| {
                        let parameter = draft.parameters[id.index()][at];
                        update(&mut draft.program[id][parameter].ty);
                    };
                    signatures::change(draft, id, each, |_| {})?;
                }
                None => update(&mut draft.program[id][local].ty),
            },
            Self::Global(id) => update(&mut draft.program[id].ty),
            Self::Field(id, number) => update(&mut draft.program[id].fields.get_mut(number)?.ty),
            Self::Cast(mark) => draft.replace(mark, |expr| {
                let ExprKind::Cast(ty, operand) = &expr.kind else { return None };
                let mut new = cast(&map_type(ty, &swap), (**operand).clone());
                new.pos = mark;
                Some(new)
            })?,
        }
        Some(())
    }
}
