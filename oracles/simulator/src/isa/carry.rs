//! Extended-precision arithmetic through the carry flag.
//!
//! The ISA's text has subtraction leave a borrow in the flag. Hardware adds the complement, so it
//! leaves and expects "no borrow", and nvcc's 128-bit division relies on that.

use super::compute::scalar;
use super::integer::high_product;
use super::{Flow, Meaning, Opcode, Type};
use crate::lanes::low_bits;

pub fn decode(op: &mut Opcode) -> Option<Meaning> {
    let ty = op.ty().filter(|ty| matches!(ty.bits(), 32 | 64) && !ty.is_float())?;
    let reads = op.name.ends_with('c');
    let subtracts = op.name.starts_with("sub");
    let high =
        if op.name.starts_with("mad") { Some(op.one_of(&["lo", "hi"])? == "hi") } else { None };

    let mut sources = vec![ty; if high.is_some() { 3 } else { 2 }];
    let flag = sources.len();
    sources.extend(reads.then_some(Type::Pred));
    let total = move |values: [u64; 4]| {
        let [a, b, c, _] = values;
        let terms = match high {
            Some(true) => [high_product(ty, a, b), c],
            Some(false) => [a.wrapping_mul(b), c],
            None => [a, if subtracts { !b } else { b }],
        };
        let [x, y] = terms.map(|term| u128::from(term & low_bits(ty.bits())));
        x + y + if reads { values[flag].into() } else { u128::from(subtracts) }
    };

    let flow = |is_flag| match high {
        Some(_) => Flow::Opaque,
        None => Flow::Carried { subtracts, reads, is_flag },
    };
    let word = scalar(ty, &sources, move |values| total(values) as u64);
    let flag = scalar(Type::Pred, &sources, move |values| (total(values) >> ty.bits()) as u64);
    let result = op.store(word.with(flow(false)));
    let carry = op.take("cc").then(|| op.store(flag.with(flow(true))));
    Some(Meaning::Carry { result, reads, carry })
}
