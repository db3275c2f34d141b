//! Plainer types and declarations.

use warpsmith_kernel::{
    BitField, ExprKind, FunctionId, Inlining, Int, Local, LocalId, Space, Type, Wide,
};

use super::{Edits, signatures};
use crate::typed::draft::Draft;
use crate::typed::size::{FLOATS, INTS};
use crate::typed::survey::Survey;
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
        for local in program[id].local_ids() {
            let Local { is_const, is_restrict, align, .. } = program[id][local];
            if is_const {
                add(Box::new(move |draft| draft.program[id][local].is_const = false));
            }
            if is_restrict {
                add(Box::new(move |draft| draft.program[id][local].is_restrict = false));
            }
            if align.is_some() {
                add(Box::new(move |draft| draft.program[id][local].align = None));
            }
        }
    }
    for id in program.global_ids() {
        add(Box::new(move |draft| draft.program[id].is_static = false));
        add(Box::new(move |draft| draft.program[id].is_const = false));
        add(Box::new(move |draft| draft.program[id].space = Space::Device));
        add(Box::new(move |draft| draft.program[id].align = None));
    }
    for id in program.struct_ids().filter(|&id| !program[id].form.is_built_in) {
        add(Box::new(move |draft| draft.program[id].form.is_union = false));
        add(Box::new(move |draft| draft.program[id].form.is_packed = false));
        add(Box::new(move |draft| draft.program[id].form.align = None));
        add(Box::new(move |draft| {
            let align = &mut draft.program[id].form.align;
            *align = align.map(|align| align.div_ceil(2));
        }));
        add(Box::new(move |draft| {
            draft.program[id].fields.iter_mut().for_each(|it| it.align = None)
        }));
    }
    add(Box::new(|draft| draft.shared = 0));
}

/// Each type of number becomes a plainer one: first everywhere, then in one place at a time.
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
    for (_, expr) in &exprs {
        places.extend(spelled_type(expr).map(|ty| (Place::Spelled(expr.pos), ty)));
    }
    let mut uses: Vec<(Place, &Type)> = Vec::new();
    for (place, ty) in places {
        each_inner_type(ty, &mut |ty| uses.extend(ty.is_number().then_some((place, ty))));
    }
    let types = survey.draft.types();
    let repeated = types.iter().filter(|&ty| uses.iter().filter(|each| each.1 == ty).count() > 1);
    // An integer that meets a float is plainer as one.
    let floats =
        FLOATS.map(Type::Float).into_iter().filter(|ty| exprs.iter().any(|it| it.1.ty == *ty));
    for (place, old) in repeated.map(|ty| (Place::Everywhere, ty)).chain(uses.iter().copied()) {
        for new in plainer(old).into_iter().chain(floats.clone().filter(|new| new != old)) {
            let old = old.clone();
            edits.add(move |draft| place.retype(draft, &old, &new));
        }
    }
    // Vectors that are compared, and what that gives, have lanes of one size and either sign.
    let is_of_size =
        |ty: &Type, size| ty.as_int().is_some_and(|int| int.is_standard() && int.size() == size);
    for size in
        [1, 2, 8].into_iter().filter(|&it| types.iter().filter(|ty| is_of_size(ty, it)).count() > 1)
    {
        edits.add(move |draft| {
            map_types(&mut draft.program, &|ty| is_of_size(ty, size).then_some(Int::Int.into()));
            Some(())
        });
    }
}

/// None of these is a type that a compiler which has `old` may lack.
fn plainer(old: &Type) -> Vec<Type> {
    const WIDTHS: [u8; 8] = [1, 2, 3, 7, 9, 17, 33, 65];
    let narrower = |bits: u8| WIDTHS.into_iter().filter(move |&new| new < bits);
    let standard =
        |size, is_signed| [Int::Int, Int::of_size(size, true), Int::of_size(size, is_signed)];
    let mut types: Vec<Type> = Vec::new();
    match *old {
        Type::Int(int @ Int::Exact { bits, is_signed }) => {
            types.extend(standard(int.size(), is_signed).map(Type::Int));
            types.push(Int::Exact { bits, is_signed: true }.into());
            types.extend(narrower(bits).map(|bits| Type::Int(Int::Exact { bits, is_signed })));
        }
        Type::Int(Int::Field(field)) => {
            types.extend(standard(field.unit.into(), field.is_signed).map(Type::Int));
            let declared = [Int::Int, Int::UInt].map(|int| BitField::new(int, field.bits));
            let fields =
                narrower(field.bits).map(|bits| BitField { bits, ..field }).chain(declared);
            types.extend(fields.map(|field| Type::Int(Int::Field(field))));
        }
        Type::Int(int) => types.extend(plainer_ints(int).map(Type::Int)),
        Type::Wide(wide) => {
            types.extend(standard(8, wide.is_signed).map(Type::Int));
            let least = if wide.bits == 128 { 128 } else { 65 };
            let wides = [
                Wide::INT128,
                Wide { bits: 128, ..wide },
                Wide { is_signed: true, ..wide },
                Wide { bits: least, ..wide },
            ];
            types.extend(wides.map(Type::Wide));
        }
        Type::Float(float) => {
            types.extend(standard(float.size(), true).map(Type::Int));
            let floats = FLOATS.into_iter().take_while(|&new| new != float).take(2);
            types.extend(floats.map(Type::Float));
        }
        _ => {}
    }
    types.retain(|new| new != old);
    types.dedup();
    types
}

/// `int`, and then the plainer types that keep the size or the sign.
fn plainer_ints(old: Int) -> impl Iterator<Item = Int> {
    let is_near = move |new: &Int| {
        *new == Int::Int || new.size() == old.size() || new.is_signed() == old.is_signed()
    };
    let words = |int: &Int| int.to_string().split(' ').count();
    let is_shorter = move |new: &Int| words(new) < words(&old);
    let later = INTS.into_iter().skip_while(move |&new| new != old).filter(is_shorter);
    let later = later.filter(move |new| new.size() == old.size());
    INTS.into_iter()
        .take_while(move |&new| new != old)
        .filter(is_near)
        .chain(later)
        .filter(|&new| new != Int::Bool)
}

/// Where a type is spelled.
#[derive(Clone, Copy)]
enum Place {
    Everywhere,
    Result(FunctionId),
    Local(FunctionId, LocalId),
    Global(warpsmith_kernel::GlobalId),
    Field(warpsmith_kernel::StructId, usize),
    /// In a cast, or before braces.
    Spelled(warpsmith_kernel::Pos),
}

impl Place {
    fn retype(self, draft: &mut Draft, old: &Type, new: &Type) -> Option<()> {
        let swap = |ty: &Type| (ty == old).then(|| new.clone());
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
            Self::Spelled(mark) => draft.change(mark, |kind| {
                let (ExprKind::Cast(ty, _)
                | ExprKind::ConvertLanes(ty, _)
                | ExprKind::Aggregate(ty, _)) = kind
                else {
                    return None;
                };
                update(ty);
                Some(())
            })?,
        }
        Some(())
    }
}
