//! C++'s operators over lanes.
//!
//! Each arm below fixes the operator and the type, so that its loop compiles to plain vector code.

use warpsmith_kernel::{BinaryOp, Float, Int, arith};

use super::{Lanes, Offenders};

/// Evaluates `$body` with `$name` bound to a constant that equals `$value`.
macro_rules! with_constant {
    ($name:ident: $ty:ident = $value:expr, [$($first:ident $(| $alike:ident)*),*], $body:expr $(, else $other:expr)?) => {
        match $value {
            $($ty::$first $(| $ty::$alike)* => {
                const $name: $ty = $ty::$first;
                $body
            })*
            $(_ => $other,)?
        }
    };
}

/// The results of `a op b` in `ty`, and the lanes where it is undefined.
pub fn binary(op: BinaryOp, ty: Int, a: &Lanes, b: &Lanes) -> (Lanes, Offenders) {
    with_constant!(
        OP: BinaryOp = op,
        [Mul, Div, Rem, Add, Sub, Shl, Shr, Lt, Le, Gt, Ge, Eq, Ne, And, Xor, Or],
        with_constant!(
            TYPE: Int = ty,
            [Int, UInt, Long | LongLong, ULong | ULongLong],
            a.zip_checked(b, |a, b| arith::binary(OP, TYPE, a, b)),
            else a.zip_checked(b, |a, b| arith::binary(OP, ty, a, b))
        )
    )
}

/// `a op b` on floats that the host has instructions for.
pub fn float(op: BinaryOp, ty: Float, a: &Lanes, b: &Lanes) -> Lanes {
    with_constant!(
        TYPE: Float = ty,
        [Single | Half | BFloat, Double],
        a.zip(b, |a, b| arith::float::binary(op, TYPE, a, b))
    )
}

pub fn convert(values: Lanes, from: Int, to: Int) -> Lanes {
    let keeps_bits = to.bits() == 64 || (to.holds(from.lowest()) && to.holds(from.highest()));
    if keeps_bits { values } else { cut(&values, to) }
}

/// Converts any 64 bits to `ty`.
pub fn cut(values: &Lanes, ty: Int) -> Lanes {
    with_constant!(
        TYPE: Int = ty,
        [Bool, Char | SChar, UChar, Short, UShort, Int, UInt, Long | ULong | LongLong | ULongLong],
        values.map(|value| TYPE.convert(value)),
        else values.map(|value| ty.convert(value))
    )
}
