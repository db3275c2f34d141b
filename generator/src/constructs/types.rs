//! The types of variables, fields and parameters.

use warpsmith_kernel::{Int, Struct, StructId, Type};

use super::{INT_TYPES, VARIABLE_TYPES};
use crate::builder::Builder;

/// Every scalar of a struct costs source text wherever one is made.
const MAX_STRUCT_SCALARS: u32 = 9;

impl Builder<'_, '_> {
    pub fn int_type(&mut self) -> Int {
        self.draw(&INT_TYPES)
    }

    pub fn variable_type(&mut self) -> Type {
        self.draw(&VARIABLE_TYPES)
    }

    /// An integer or a struct: what can be passed, returned and assigned.
    pub fn value_type(&mut self) -> Type {
        self.variable_type().innermost().clone()
    }

    pub fn define_structs(&mut self) {
        for number in 0..self.choices.pick(&[0, 1, 1, 2, 2, 3]) {
            let (mut fields, mut scalars) = (Vec::<(String, Type)>::new(), 0);
            for field in 0..self.choices.within(1..=5) {
                let mut ty = if self.choices.one_in(2) { self.variable_type() } else { Type::Void };
                if ty == Type::Void || scalars + self.scalars_in(&ty) > MAX_STRUCT_SCALARS {
                    ty = self.int_type().into();
                }
                // Neighbours of one type are what gets merged into a wider access.
                if let Some((_, last @ Type::Int(_))) =
                    fields.last().filter(|_| self.choices.one_in(4))
                {
                    ty = Type::clone(last);
                }
                scalars += self.scalars_in(&ty);
                fields.push((format!("m{field}"), ty));
            }
            let definition = Struct::new(
                format!("S{number}"),
                Default::default(),
                fields
                    .into_iter()
                    .map(|(name, ty)| warpsmith_kernel::Field::new(name, ty))
                    .collect(),
                &self.program,
            );
            self.program.add_struct(definition);
        }
    }

    pub fn scalars_in(&self, ty: &Type) -> u32 {
        let mut count = 0;
        self.program.for_each_scalar(ty, 0, &mut |_, _| count += 1);
        count
    }
}

pub fn array(b: &mut Builder, dimensions: u32) -> Type {
    let lengths: &[u32] = match dimensions {
        1 => &[2, 3, 4, 4, 5, 7, 8],
        2 => &[2, 2, 3, 3, 4, 5],
        _ => &[2, 2, 2, 3, 1],
    };
    let element = b.int_type().into();
    (0..dimensions).fold(element, |inner, _| Type::array(inner, b.choices.pick(lengths)))
}

pub fn structure(b: &mut Builder) -> Option<Type> {
    Some(Type::Struct(StructId(b.choices.below(b.program.structs.len() as u32))))
}

pub fn array_of_structs(b: &mut Builder) -> Option<Type> {
    Some(Type::array(structure(b)?, b.choices.within(2..=3)))
}
