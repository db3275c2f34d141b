//! Structs and unions, laid out as the Itanium C++ ABI says.

use std::ops::Range;

use super::{BitField, Float, Int, Program, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    pub name: String,
    pub form: StructForm,
    pub fields: Vec<Field>,
    pub size: u32,
    pub align: u32,
    pub(super) holds_pointers: bool,
    /// How deeply aggregates nest in it, which the parser bounds so that recursion is safe.
    pub(crate) depth: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StructForm {
    pub is_union: bool,
    /// Its arrays and structs must have an alignment of one themselves.
    pub is_packed: bool,
    /// `alignas`
    pub align: Option<u32>,
    /// One of CUDA's own, such as `int4`. It is not printed, and its name takes no prefix.
    pub is_built_in: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// `alignas`
    pub align: Option<u32>,
    pub offset: u32,
}

/// The stems of CUDA's vector types, and the most lanes that each comes in.
const BUILT_IN_VECTORS: [(&str, Type, usize); 12] = [
    ("char", Type::Int(Int::SChar), 4),
    ("uchar", Type::Int(Int::UChar), 4),
    ("short", Type::Int(Int::Short), 4),
    ("ushort", Type::Int(Int::UShort), 4),
    ("int", Type::Int(Int::Int), 4),
    ("uint", Type::Int(Int::UInt), 4),
    ("float", Type::Float(Float::Single), 4),
    ("long", Type::Int(Int::Long), 3),
    ("ulong", Type::Int(Int::ULong), 3),
    ("longlong", Type::Int(Int::LongLong), 3),
    ("ulonglong", Type::Int(Int::ULongLong), 3),
    ("double", Type::Float(Float::Double), 3),
];

impl Field {
    /// A field that [`Struct::new`] has yet to place.
    pub fn new(name: String, ty: Type) -> Self {
        Self { name, ty, align: None, offset: 0 }
    }
}

impl BitField {
    /// `declared name : bits`, which [`Struct::new`] has yet to place.
    pub fn new(declared: Int, bits: u8) -> Self {
        Self { bits, is_signed: declared.is_signed(), unit: declared.size() as u8, first_bit: 0 }
    }
}

impl Struct {
    /// Lays the fields out in order.
    pub fn new(name: String, form: StructForm, mut fields: Vec<Field>, program: &Program) -> Self {
        let (mut end_bit, mut align) = (0u64, form.align.unwrap_or(1));
        for field in &mut fields {
            let next_bit = if form.is_union { 0 } else { end_bit };
            let (first_bit, bits, field_align) = match &mut field.ty {
                Type::Int(Int::Field(bit_field)) => {
                    let (unit, bits) = (u64::from(bit_field.unit) * 8, u64::from(bit_field.bits));
                    let fits = form.is_packed || next_bit % unit + bits <= unit;
                    let first_bit = if fits { next_bit } else { next_bit.next_multiple_of(unit) };
                    bit_field.first_bit = (first_bit % 8) as u8;
                    (first_bit, bits, if form.is_packed { 1 } else { bit_field.unit.into() })
                }
                ty => {
                    let natural = if form.is_packed { 1 } else { program.align_of(ty) };
                    let align = natural.max(field.align.unwrap_or(1));
                    let first_bit = next_bit.next_multiple_of(u64::from(align) * 8);
                    (first_bit, u64::from(program.size_of(ty)) * 8, align)
                }
            };
            field.offset = u32::try_from(first_bit / 8).unwrap_or(u32::MAX);
            (end_bit, align) = (end_bit.max(first_bit + bits), align.max(field_align));
        }
        let size = u32::try_from(end_bit.div_ceil(8).next_multiple_of(align.into()));
        Self {
            name,
            form,
            size: size.unwrap_or(u32::MAX),
            align,
            holds_pointers: fields.iter().any(|field| program.holds_pointers(&field.ty)),
            depth: 1 + fields.iter().map(|field| program.depth_of(&field.ty)).max().unwrap_or(0),
            fields,
        }
    }

    /// CUDA's vector type of that name, if there is one.
    pub fn built_in(name: &str) -> Option<Self> {
        let (stem, count) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let (_, lane, most) = BUILT_IN_VECTORS.iter().find(|(each, ..)| *each == stem)?;
        let count = count.parse().ok().filter(|count| (1..=*most).contains(count))?;
        let field = |name: &&str| Field::new((*name).to_owned(), lane.clone());
        let fields = ["x", "y", "z", "w"][..count].iter().map(field).collect();
        let program = Program::default();
        let align = (count % 2 == 0).then(|| program.size_of(lane) * count as u32);
        let form = StructForm { align, is_built_in: true, ..StructForm::default() };
        Some(Self::new(name.to_owned(), form, fields, &program))
    }

    /// The names of CUDA's vector types.
    pub fn built_in_names() -> impl Iterator<Item = String> {
        let names = |&(stem, _, most)| (1..=most).map(move |count| format!("{stem}{count}"));
        BUILT_IN_VECTORS.iter().flat_map(names)
    }

    /// The bytes of the run of bit-fields that `field` is in. To threads they are one location.
    pub fn run_of_bit_fields(&self, field: usize) -> Range<u32> {
        let is_apart = |other: &Field| !other.ty.is_bit_field();
        let first = self.fields[..field].iter().rposition(is_apart).map_or(0, |before| before + 1);
        let after = self.fields[field..].iter().find(|other| is_apart(other));
        let end = after.filter(|_| !self.form.is_union).map_or(self.size, |after| after.offset);
        self.fields[first].offset..end
    }
}

impl Program {
    /// For each byte of a `ty`, the bits that hold its value. The others are padding. A union
    /// keeps all its bytes when it is copied, but braces initialize only its first member.
    pub fn value_bits(&self, ty: &Type, are_unions_whole: bool) -> Vec<u8> {
        let mut bytes = vec![0; self.size_of(ty) as usize];
        self.mark_value_bits(ty, are_unions_whole, &mut bytes);
        bytes
    }

    fn mark_value_bits(&self, ty: &Type, are_unions_whole: bool, bytes: &mut [u8]) {
        let bits = match ty {
            Type::Struct(id) if self[*id].form.is_union && are_unions_whole => {
                0..self[*id].size * 8
            }
            Type::Struct(_) | Type::Array(..) => {
                for (part, start) in (0..).map_while(|index| self.part(ty, index)) {
                    self.mark_value_bits(part, are_unions_whole, &mut bytes[start as usize..]);
                }
                return;
            }
            Type::Int(Int::Field(field)) => {
                field.first_bit.into()..u32::from(field.first_bit + field.bits)
            }
            Type::Int(Int::Exact { bits, .. }) => 0..u32::from(*bits),
            Type::Wide(wide) => 0..wide.bits.into(),
            Type::Vector(vector) => 0..vector.lanes * vector.lane_bits(),
            _ => 0..self.size_of(ty) * 8,
        };
        for byte in bits.start / 8..bits.end.div_ceil(8) {
            let below = |bit: u32| (1u16 << bit.saturating_sub(byte * 8).min(8)) - 1;
            bytes[byte as usize] |= (below(bits.end) & !below(bits.start)) as u8;
        }
    }
}
