//! Types, their sizes and their parts.

use std::sync::Arc;

use super::{Float, Int, Program, StructId, Wide};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// The type of `nullptr`.
    Null,
    Int(Int),
    Wide(Wide),
    Float(Float),
    /// One of clang's vector types. CUDA's `int4` and its kin are structs.
    Vector(Arc<Vector>),
    Pointer(Arc<Pointee>),
    /// A function's name has this type too: the subset has no other use for a function.
    FunctionPointer(Arc<Signature>),
    Array(Arc<Type>, u32),
    /// A struct or a union.
    Struct(StructId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vector {
    /// A standard integer or a float. `bool` lanes take one bit each.
    pub lane: Type,
    pub lanes: u32,
    /// `ext_vector_type` rather than `vector_size`.
    pub is_extended: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pointee {
    pub ty: Type,
    pub is_const: bool,
    /// Only of a number or a vector.
    pub is_volatile: bool,
    /// Makes a number or a vector a *view*: a `may_alias` type with this alignment, through which
    /// any memory may be read and written.
    pub view: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub returns: Type,
    pub parameters: Vec<Type>,
}

impl From<Int> for Type {
    fn from(int: Int) -> Self {
        Self::Int(int)
    }
}

impl From<Float> for Type {
    fn from(float: Float) -> Self {
        Self::Float(float)
    }
}

impl From<Vector> for Type {
    fn from(vector: Vector) -> Self {
        Self::Vector(Arc::new(vector))
    }
}

impl From<Pointee> for Type {
    fn from(pointee: Pointee) -> Self {
        Self::Pointer(Arc::new(pointee))
    }
}

impl Type {
    pub const BOOL: Self = Self::Int(Int::Bool);

    pub fn pointer(ty: Self, is_const: bool) -> Self {
        Pointee { ty, is_const, is_volatile: false, view: None }.into()
    }

    pub fn array(element: Self, length: u32) -> Self {
        Self::Array(Arc::new(element), length)
    }

    pub fn as_int(&self) -> Option<Int> {
        match self {
            Self::Int(int) => Some(*int),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<Float> {
        match self {
            Self::Float(float) => Some(*float),
            _ => None,
        }
    }

    pub fn as_vector(&self) -> Option<&Vector> {
        match self {
            Self::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    pub fn as_pointer(&self) -> Option<&Pointee> {
        match self {
            Self::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Wide(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Wide(_) | Self::Float(_))
    }

    pub fn is_bit_field(&self) -> bool {
        matches!(self, Self::Int(Int::Field(_)))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_))
    }

    /// Whether its values are written in braces.
    pub fn has_parts(&self) -> bool {
        self.is_aggregate() || matches!(self, Self::Vector(_))
    }

    /// What is left when every array dimension is taken off.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.innermost(),
            other => other,
        }
    }

    /// The type of a vector's lanes, or any other type itself.
    pub fn lane(&self) -> &Self {
        self.as_vector().map_or(self, |vector| &vector.lane)
    }

    /// The size of a number.
    fn number_size(&self) -> u32 {
        match self {
            Self::Int(int) => int.size(),
            Self::Float(float) => float.size(),
            _ => 16,
        }
    }
}

impl Vector {
    pub const MAX_LANES: u32 = 128;
    pub const MAX_BOOL_LANES: u32 = 64;

    /// Also its alignment. Lanes are added up to a power of two, and are padding.
    pub fn size(&self) -> u32 {
        (self.lanes.next_power_of_two() * self.lane_bits()).div_ceil(8)
    }

    /// How far apart the lanes are.
    pub fn lane_bits(&self) -> u32 {
        if self.is_of_bools() { 1 } else { self.lane.number_size() * 8 }
    }

    pub fn is_of_bools(&self) -> bool {
        self.lane == Type::BOOL
    }

    pub fn with_lane(&self, lane: impl Into<Type>) -> Self {
        Self { lane: lane.into(), ..*self }
    }

    /// What comparing two of these gives: all ones in a lane for true, unless the lanes are `bool`.
    pub fn truths(&self) -> Self {
        match self.is_of_bools() {
            true => self.clone(),
            false => self.with_lane(Int::of_size(self.lane.number_size(), true)),
        }
    }
}

impl Program {
    pub fn size_of(&self, ty: &Type) -> u32 {
        match ty {
            Type::Void => 0,
            Type::Int(_) | Type::Wide(_) | Type::Float(_) => ty.number_size(),
            Type::Vector(vector) => vector.size(),
            Type::Null | Type::Pointer(_) | Type::FunctionPointer(_) => 8,
            Type::Array(element, length) => self.size_of(element).saturating_mul(*length),
            Type::Struct(id) => self[*id].size,
        }
    }

    pub fn align_of(&self, ty: &Type) -> u32 {
        match ty.innermost() {
            Type::Struct(id) => self[*id].align,
            Type::Wide(wide) => wide.align(),
            Type::Int(Int::Field(_)) => 1,
            scalar => self.size_of(scalar).max(1),
        }
    }

    /// The alignment that a pointer promises.
    pub fn align_behind(&self, pointee: &Pointee) -> u32 {
        pointee.view.unwrap_or_else(|| self.align_of(&pointee.ty))
    }

    pub(super) fn depth_of(&self, ty: &Type) -> u16 {
        match ty {
            Type::Array(element, _) => 1 + self.depth_of(element),
            Type::Struct(id) => self[*id].depth,
            _ => 0,
        }
    }

    /// The type and the offset of what stands at `index` in braces: an element, a lane, a struct's
    /// field, or a union's first member.
    pub fn part<'a>(&'a self, whole: &'a Type, index: usize) -> Option<(&'a Type, u32)> {
        match whole {
            Type::Array(element, length) if index < *length as usize => {
                Some((element, self.size_of(element) * index as u32))
            }
            Type::Vector(vector) if index < vector.lanes as usize => {
                Some((&vector.lane, vector.lane_bits() * index as u32 / 8))
            }
            Type::Struct(id) if index == 0 || !self[*id].form.is_union => {
                self[*id].fields.get(index).map(|field| (&field.ty, field.offset))
            }
            _ => None,
        }
    }

    /// Visits each [part](Self::part) that is no aggregate, in an object that starts at `offset`.
    pub fn for_each_scalar(&self, ty: &Type, offset: u32, visit: &mut impl FnMut(&Type, u32)) {
        if !ty.is_aggregate() {
            return visit(ty, offset);
        }
        for (part, start) in (0..).map_while(|index| self.part(ty, index)) {
            self.for_each_scalar(part, offset + start, visit);
        }
    }

    /// Whether `ty` is or holds a pointer. The bytes of such an object are nobody's business.
    pub fn holds_pointers(&self, ty: &Type) -> bool {
        match ty.innermost() {
            Type::Struct(id) => self[*id].holds_pointers,
            other => matches!(other, Type::Null | Type::Pointer(_) | Type::FunctionPointer(_)),
        }
    }
}
