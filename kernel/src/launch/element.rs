//! The types of the values in a launch file.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

impl Element {
    pub const ALL: [Self; 12] = [
        Self::U8,
        Self::U16,
        Self::U32,
        Self::U64,
        Self::I8,
        Self::I16,
        Self::I32,
        Self::I64,
        Self::F16,
        Self::Bf16,
        Self::F32,
        Self::F64,
    ];

    /// The name in a launch file.
    pub fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The size in bytes.
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether this is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_float(self) -> bool {
        self.infinity().is_some()
    }

    pub fn is_nan(self, bits: u64) -> bool {
        let sign = 1 << (self.size() * 8 - 1);
        self.infinity().is_some_and(|infinity| bits & !sign > infinity)
    }

    /// The bits of positive infinity, for the types that have one.
    #[inline]
    pub(crate) fn infinity(self) -> Option<u64> {
        match self {
            Self::F16 => Some(0x7c00),
            Self::Bf16 => Some(0x7f80),
            Self::F32 => Some(0x7f80_0000),
            Self::F64 => Some(0x7ff0_0000_0000_0000),
            _ => None,
        }
    }

    /// The bits of each element in `bytes`, zero-extended.
    pub fn values(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks_exact(self.size()).map(|chunk| match *chunk {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => u64::from_le_bytes(chunk.try_into().expect("the only size left is eight")),
        })
    }

    /// The memory that holds `values`, each cut to the element's size.
    pub fn bytes(self, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
        let values = values.into_iter();
        match self.size() {
            1 => values.map(|bits| bits as u8).collect(),
            2 => values.flat_map(|bits| (bits as u16).to_le_bytes()).collect(),
            4 => values.flat_map(|bits| (bits as u32).to_le_bytes()).collect(),
            _ => values.flat_map(u64::to_le_bytes).collect(),
        }
    }
}
