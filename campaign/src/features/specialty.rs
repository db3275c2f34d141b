//! Words for what the reducer removes whenever it can: vectors, floats, unions and the like. If one
//! is left, the bug is about it, and ordinary arithmetic around it is only scaffolding.

use warpsmith_corpus::Words;
use warpsmith_kernel::{Expr, ExprKind, Field, Float, Int, Operation, Program, Pure, Type};

use super::{is_computed, is_rotation, operator};

/// Vectors of this size are copied by a loop and not by instructions.
const LARGE_VECTOR_BYTES: u32 = 128;

/// To compute with a vector or to pass it on, a kernel must hold it, so that counts only alone.
#[derive(Default)]
struct Specialties {
    computed: Words,
    moved: Words,
    held: Words,
}

/// The words for what `program` computes, what it moves and what it holds.
pub fn specialties(program: &Program) -> [Words; 3] {
    let mut found = Specialties::default();
    for global in program.globals.iter().filter(|global| global.init.is_some()) {
        let has_addresses = global.init.iter().any(|init| {
            let mut found = false;
            init.walk(&mut |part| found |= matches!(part.kind, ExprKind::Global(_)));
            found
        });
        let material = if has_addresses {
            Some("pointer")
        } else {
            material(program, &global.ty).or(odd_width(&global.ty))
        };
        found.moved.extend(material.map(|material| format!("{material}-initializer")));
    }
    for function in &program.functions {
        let types = function.parameters().iter().map(|each| &each.ty).chain([&function.returns]);
        for material in types.filter_map(|ty| material(program, ty).or(odd_width(ty))) {
            match function.is_kernel {
                // The reducer turns any number into a parameter.
                true if matches!(material, "float" | "odd-width") => false,
                true => found.moved.insert(format!("{material}-parameter")),
                // Bit-fields are passed as the members of a packed struct are.
                false if material == "bit-field" => found.moved.insert("packed-call".to_owned()),
                false => found.moved.insert(format!("{material}-call")),
            };
        }
        for stmt in &function.body {
            stmt.walk_exprs(&mut |expr| found.note(program, expr));
        }
    }
    [found.computed, found.moved, found.held]
}

impl Specialties {
    fn note(&mut self, program: &Program, expr: &Expr) {
        let operand = expr.kind.operands().next().map_or(&Type::Void, |first| &first.ty);
        let arithmetic = |ty: &Type| {
            material(program, ty).filter(|_| ty.as_vector().is_some() || ty.as_float().is_some())
        };
        match (&expr.kind, arithmetic(operand).or(arithmetic(&expr.ty))) {
            _ if expr.number_constant().is_some() => {}
            (ExprKind::Intrinsic(intrinsic, _), _) => match intrinsic.operation {
                // These have ordinary words, or only show a float's bits.
                Operation::Copy { may_overlap: false }
                | Operation::Fill
                | Operation::Pure(Pure::Reinterpret | Pure::Expect) => {}
                operation if is_rotation(operation) => {}
                operation => self.computed.extend([function_word(operation)]),
            },
            (ExprKind::Cast(Type::Pointer(pointee), _), _) if pointee.view.is_some() => {
                self.moved
                    .insert(format!("{}-view", material(program, &pointee.ty).unwrap_or("plain")));
            }
            (
                ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Assign(Some(_), ..),
                Some(material),
            ) => {
                self.computed.insert(format!("{material}-{}", operator(expr).unwrap_or("mask")));
            }
            // A vector of `bool` has no other way in or out.
            (ExprKind::ConvertLanes(..), Some("bool-vector")) => {
                self.held.extend(["bool-vector".to_owned()])
            }
            (ExprKind::ConvertLanes(..), Some(material)) => {
                self.computed.insert(format!("{material}-conversion"));
            }
            (ExprKind::Cast(..) | ExprKind::Implicit(_), Some(material)) if *operand != expr.ty => {
                self.held.insert(format!("{material}-cast"));
            }
            (ExprKind::Aggregate(Type::Vector(vector), lanes), Some(material))
                if !vector.is_of_bools() =>
            {
                let computed = lanes.iter().filter(|lane| lane.number_constant().is_none()).count();
                let is_mixed = (1..vector.lanes as usize).contains(&computed);
                self.computed.extend(is_mixed.then(|| format!("{material}-partly-constant")));
            }
            // A vector in registers has no such lane, so this takes a way through memory.
            (ExprKind::Index(_, lane), _) if operand.as_vector().is_some() && is_computed(lane) => {
                let by = if lane.written().ty == Type::BOOL { "bool" } else { "number" };
                self.computed.insert(format!("lane-by-{by}"));
            }
            (ExprKind::Member(..) | ExprKind::Index(..), _) if operand.has_parts() => {
                let material =
                    material(program, operand).filter(|material| *material != "bit-field");
                self.held.extend(material.map(str::to_owned));
            }
            (ExprKind::Cast(..) | ExprKind::Implicit(_), None)
                if !operand.is_bit_field() && !expr.ty.is_bit_field() =>
            {
                self.held.extend(odd_width(operand).or(odd_width(&expr.ty)).map(str::to_owned));
            }
            _ => {}
        }
    }
}

/// One word for all the widths and roundings of a function.
fn function_word(operation: Operation) -> String {
    let name = match operation {
        Operation::Pure(Pure::Min | Pure::Max) => "min-max".to_owned(),
        Operation::Copy { .. } => "memmove".to_owned(),
        Operation::Pure(pure) => format!("{pure:?}"),
        other => format!("{other:?}"),
    };
    let stem = name.chars().take_while(|letter| !"( ".contains(*letter));
    format!("call-{}", String::from_iter(stem).to_lowercase())
}

/// What is unusual about `ty`, if anything is.
fn material(program: &Program, ty: &Type) -> Option<&'static str> {
    match ty.innermost() {
        Type::Vector(vector) if vector.is_of_bools() => Some("bool-vector"),
        Type::Vector(vector) if vector.size() >= LARGE_VECTOR_BYTES => Some("large-vector"),
        // The reducer makes lanes `int` if it can, and a GPU packs the others in ways of their own.
        Type::Vector(vector) => Some(match (&vector.lane, vector.lane_bits()) {
            (Type::Float(_), _) => "float-vector",
            (_, 8) => "byte-vector",
            (_, 16) => "short-vector",
            _ => "vector",
        }),
        Type::Float(Float::Half | Float::BFloat) => Some("short-float"),
        Type::Float(_) => Some("float"),
        Type::Struct(id) if program[*id].form.is_union => Some("union"),
        Type::Struct(id) if program[*id].form.is_packed => Some("packed"),
        Type::Struct(id) => {
            let of_field = |field: &Field| material(program, &field.ty).or(odd_width(&field.ty));
            program[*id].fields.iter().find_map(of_field)
        }
        _ => None,
    }
}

/// These matter where they are laid out. Arithmetic on them shares its bugs with plain integers.
fn odd_width(ty: &Type) -> Option<&'static str> {
    match ty.innermost() {
        Type::Int(Int::Field(_)) => Some("bit-field"),
        Type::Int(Int::Exact { .. }) | Type::Wide(_) => Some("odd-width"),
        _ => None,
    }
}
