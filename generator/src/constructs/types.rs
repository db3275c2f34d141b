//! The types of variables, fields and parameters.

use warpsmith_kernel::{
    BitField, Field, Float, Int, Struct, StructForm, StructId, Type, Vector, Wide,
};

use super::{
    FIELD_TYPES, FLOAT_TYPES, INT_TYPES, STRUCT_FORMS, VARIABLE_TYPES, VECTOR_TYPES, WIDE_TYPES,
};
use crate::builder::Builder;

/// Every scalar of a struct costs source text wherever one is made.
const MAX_STRUCT_SCALARS: u32 = 10;
const MAX_UNION_BYTES: u32 = 16;
/// Larger vectors take long to compile, so they are rare.
const USUAL_VECTOR_BYTES: u32 = 32;

impl Builder<'_, '_> {
    pub fn int_type(&mut self) -> Int {
        self.draw(&INT_TYPES)
    }

    pub fn standard_int_type(&mut self) -> Int {
        let int = self.int_type();
        if int.is_standard() { int } else { Int::of_size(int.size(), int.is_signed()) }
    }

    /// A standard integer type in which any bits are a value.
    pub fn lane_int_type(&mut self) -> Int {
        self.choices.pick(&[
            Int::UInt,
            Int::Int,
            Int::UChar,
            Int::SChar,
            Int::UChar,
            Int::SChar,
            Int::UShort,
            Int::Short,
            Int::Short,
            Int::ULong,
            Int::Long,
        ])
    }

    pub fn float_type(&mut self) -> Float {
        self.draw(&FLOAT_TYPES)
    }

    pub fn wide_type(&mut self) -> Wide {
        self.draw(&WIDE_TYPES)
    }

    pub fn variable_type(&mut self) -> Type {
        self.draw(&VARIABLE_TYPES)
    }

    /// Anything but a plain integer, if a few tries find something.
    pub fn rich_type(&mut self) -> Type {
        let mut tries = std::iter::repeat_with(|| self.variable_type()).take(3);
        tries.find(|ty| ty.as_int().is_none()).unwrap_or(Int::Int.into())
    }

    /// What can be passed, returned and assigned.
    pub fn value_type(&mut self) -> Type {
        self.variable_type().innermost().clone()
    }

    /// A kernel keeps to a few vectors and structs, so that operands of one type can be found.
    pub fn define_types(&mut self) {
        for _ in 0..2 {
            let vector = self.draw(&VECTOR_TYPES);
            self.vectors.extend(vector);
        }
        for _ in 0..self.choices.pick(&[0, 1, 1, 2, 2, 3]) {
            let id = self.draw(&STRUCT_FORMS);
            self.structs.push(id);
        }
    }

    pub fn define(&mut self, form: StructForm, fields: Vec<Field>) -> Option<StructId> {
        let name =
            format!("{}{}", if form.is_union { 'U' } else { 'S' }, self.program.structs.len());
        let definition = Struct::new(name, form, fields, &self.program);
        self.typer().fields(&definition).ok()?;
        Some(self.program.add_struct(definition))
    }

    /// Fields whose types are `suitable`, or else integers.
    fn fields(&mut self, suitable: impl Fn(&Self, &Type) -> bool) -> Vec<Field> {
        let (mut fields, mut scalars) = (Vec::<Field>::new(), 0);
        for number in 0..self.choices.within(1..=5) {
            let mut ty = match fields.last().map(|last| &last.ty) {
                // Neighbours of one kind are what gets merged into a wider access.
                Some(last) if last.is_bit_field() && self.choices.one_in(2) => bit_field(self),
                Some(last @ Type::Int(_)) if self.choices.one_in(4) => last.clone(),
                _ => self.draw(&FIELD_TYPES),
            };
            if scalars + self.scalars_in(&ty) > MAX_STRUCT_SCALARS || !suitable(self, &ty) {
                ty = self.lane_int_type().into();
            }
            scalars += self.scalars_in(&ty);
            fields.push(Field::new(format!("m{number}"), ty));
        }
        fields
    }

    pub fn is_union(&self, ty: &Type) -> bool {
        matches!(ty, Type::Struct(id) if self.program[*id].form.is_union)
    }

    /// Whether `ty` or anything in it is `sought`.
    pub fn mentions(&self, ty: &Type, sought: &dyn Fn(&Type) -> bool) -> bool {
        self.find_in(ty, sought).is_some()
    }

    pub fn find_in<'t>(&'t self, ty: &'t Type, sought: &dyn Fn(&Type) -> bool) -> Option<&'t Type> {
        match ty {
            _ if sought(ty) => Some(ty),
            Type::Array(element, _) => self.find_in(element, sought),
            Type::Vector(vector) => self.find_in(&vector.lane, sought),
            Type::Struct(id) => {
                self.program[*id].fields.iter().find_map(|field| self.find_in(&field.ty, sought))
            }
            _ => None,
        }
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
    Some(Type::Struct(b.choices.pick(&b.structs)))
}

pub fn array_of_structs(b: &mut Builder) -> Option<Type> {
    Some(Type::array(structure(b)?, b.choices.within(2..=3)))
}

pub fn known_vector(b: &mut Builder) -> Option<Type> {
    Some(b.vectors[b.choices.below(b.vectors.len() as u32) as usize].clone().into())
}

pub fn array_of(b: &mut Builder, element: fn(&mut Builder) -> Option<Type>) -> Option<Type> {
    let element = element(b)?;
    (b.scalars_in(&element) <= 4).then(|| Type::array(element, b.choices.within(2..=4)))
}

pub fn exact_int(b: &mut Builder) -> Option<Int> {
    let bits = match b.choices.one_in(2) {
        true => b.choices.pick(&[7, 9, 15, 17, 24, 31, 33, 48, 63, 8]),
        false => (2 << b.choices.below(5)) + b.choices.within(1..=5),
    };
    Some(Int::Exact { bits: bits as u8, is_signed: b.choices.one_in(2) })
}

pub fn bit_field(b: &mut Builder) -> Type {
    let declared = b.lane_int_type();
    // Past 57 bits, a packed one could touch nine bytes.
    let most = declared.bits().min(b.choices.pick(&[8, 57]));
    Int::Field(BitField::new(declared, b.choices.within(1..=most) as u8)).into()
}

/// A vector of `lane`s. Only an extended one can have a count that is no power of two.
pub fn vector(
    b: &mut Builder,
    lane: fn(&mut Builder) -> Type,
    is_extended: bool,
) -> Option<Option<Vector>> {
    let counts: &[u32] =
        if is_extended { &[3, 3, 3, 2, 4, 4, 8, 5, 6, 16] } else { &[2, 2, 4, 4, 4, 8, 16] };
    let mut vector = Vector { lane: lane(b), lanes: b.choices.pick(counts), is_extended };
    while vector.size() > USUAL_VECTOR_BYTES {
        vector.lanes /= 2;
    }
    if b.choices.one_in(40) {
        vector.lanes = b.choices.pick(&[16, 32, 64, 128]).min(256 * 8 / vector.lane_bits().max(4));
    }
    vector.lanes = if vector.is_of_bools() { vector.lanes.min(32) } else { vector.lanes };
    Some(Some(vector))
}

pub fn float_vector(b: &mut Builder) -> Option<Option<Vector>> {
    let is_extended = b.choices.one_in(3);
    vector(b, |b| b.float_type().into(), is_extended)
}

pub fn plain_struct(b: &mut Builder) -> Option<StructId> {
    let fields = b.fields(|_, _| true);
    b.define(StructForm::default(), fields)
}

pub fn packed_struct(b: &mut Builder) -> Option<StructId> {
    let fields = b.fields(|b, ty| !ty.is_aggregate() || b.program.align_of(ty) == 1);
    b.define(StructForm { is_packed: true, ..StructForm::default() }, fields)
}

/// `alignas` on the struct, or on one of its fields.
pub fn aligned_struct(b: &mut Builder) -> Option<StructId> {
    let mut fields = b.fields(|_, _| true);
    let natural =
        Struct::new(String::new(), StructForm::default(), fields.clone(), &b.program).align;
    let mut align = Some(natural.max(b.choices.pick(&[16, 8, 4, 32])));
    let field = b.choices.below(fields.len() as u32 * 2) as usize;
    if let Some(field) = fields.get_mut(field) {
        field.align = align.take();
    }
    b.define(StructForm { align, ..StructForm::default() }, fields)
}

/// Its first member covers all its bytes, so that braces initialize them.
pub fn union(b: &mut Builder) -> Option<StructId> {
    let is_suitable = |b: &Builder, ty: &Type| {
        b.program.size_of(ty) <= MAX_UNION_BYTES && !b.mentions(ty, &|part| *part == Type::BOOL)
    };
    let mut fields = Vec::new();
    for number in 1..=b.choices.within(1..=2) {
        let ty = if b.choices.one_in(3) {
            b.draw(&FIELD_TYPES)
        } else {
            let mut inner = b.fields(|b, ty| !ty.is_aggregate() && is_suitable(b, ty));
            inner.truncate(b.choices.within(2..=3) as usize);
            Type::Struct(b.define(StructForm::default(), inner)?)
        };
        fields.extend(is_suitable(b, &ty).then(|| Field::new(format!("m{number}"), ty)));
    }
    let form = StructForm { is_union: true, ..StructForm::default() };
    let Struct { size, align, .. } = Struct::new(String::new(), form, fields.clone(), &b.program);
    (size > 0).then_some(())?;
    let unit = b.choices.pick(&[1, 1, 2, 4, 8]).min(align);
    let raw = Type::from(Int::of_size(unit, false));
    fields.insert(
        0,
        Field::new("m0".to_owned(), if size == unit { raw } else { Type::array(raw, size / unit) }),
    );
    b.define(form, fields)
}

/// `char4`, `float2` and their kin.
pub fn cuda_vector(b: &mut Builder) -> Option<StructId> {
    let names: Vec<String> = Struct::built_in_names().filter(|name| !name.ends_with('1')).collect();
    let name = &names[b.choices.below(names.len() as u32) as usize];
    b.program.structs.iter().all(|known| known.name != *name).then_some(())?;
    Some(b.program.add_struct(Struct::built_in(name)?))
}
