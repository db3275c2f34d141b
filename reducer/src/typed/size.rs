//! How large a case is. Among cases with as many tokens, the weights here pick the canonical one.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use warpsmith_kernel::launch::{Arg, Element};
use warpsmith_kernel::{
    BinaryOp, Case, Expr, ExprKind, Float, Function, Int, Intrinsic, LocalId, LogicalOp, LoopForm,
    Program, Space, StmtKind, Type, UnaryOp, Unroll, Wide, arith,
};

use super::value::{is_constant, is_plain};
use super::visit::{each_expr, each_inner_type, each_type_in, root, written_place};
use crate::count_tokens;
use crate::search::{Candidate, Size};

/// From the plainest on.
pub const INTS: [Int; 12] = {
    use warpsmith_kernel::Int::*;
    [Int, UInt, Long, ULong, Short, UShort, Char, UChar, SChar, Bool, LongLong, ULongLong]
};

/// From the plainest on.
pub const FLOATS: [Float; 4] = [Float::Single, Float::Double, Float::Half, Float::BFloat];

/// From the plainest on.
pub const OPERATORS: [BinaryOp; 16] = {
    use BinaryOp::*;
    [Add, Sub, And, Or, Xor, Shl, Shr, Mul, Div, Rem, Eq, Lt, Gt, Ne, Le, Ge]
};

/// `source` is the text of the case's program.
pub fn measure(case: Case, source: &str) -> Candidate<Case> {
    let launch = &case.launch;
    let mut hasher = FxHasher::default();
    (source, launch.grid, launch.block, launch.shared).hash(&mut hasher);
    let mut data = u64::from(launch.shared);
    for arg in &launch.args {
        match arg {
            Arg::Buffer(buffer) => {
                buffer.data.hash(&mut hasher);
                let values = buffer.element.values(&buffer.data);
                data += values.map(|bits| 1 + of_element(buffer.element, bits)).sum::<u64>();
            }
            Arg::Scalar { element, bits } => {
                bits.hash(&mut hasher);
                data += of_element(*element, *bits);
            }
            Arg::Bytes(bytes) => {
                bytes.hash(&mut hasher);
                data += bytes.iter().map(|&byte| magnitude(byte.into())).sum::<u64>();
            }
            Arg::Pointer { arg, offset } => (arg, offset).hash(&mut hasher),
        }
    }
    let later_axes = launch.grid[1..].iter().chain(&launch.block[1..]);
    let long_axes = later_axes.filter(|&&length| length > 1).count() as u64;
    let size = Size {
        threads: launch.blocks() * launch.threads_per_block(),
        tokens: count_tokens(source) + surcharge(&case.program),
        intricacy: intricacy(&case.program) + long_axes,
        data,
    };
    Candidate { subject: case, size, key: hasher.finish() }
}

/// Short numbers are plain, and among those of one length, the ones with few bits set.
pub fn magnitude(value: u64) -> u64 {
    u64::from(4 * (u64::BITS - value.leading_zeros()) + value.count_ones())
}

/// Zero is plain, then the floats with few digits that are near one.
pub fn float_magnitude(float: Float, bits: u64) -> u64 {
    let value = arith::float::to_f64(float, bits);
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() << 12);
    let digits = u64::from(u64::BITS - fraction.trailing_zeros());
    let distance = magnitude(exponent.abs_diff(1023)) + u64::from(exponent < 1023);
    u64::from(value.is_sign_negative()) + if value == 0.0 { 0 } else { 5 + 6 * digits + distance }
}

pub fn of_element(element: Element, bits: u64) -> u64 {
    if let Some(float) = Float::ALL.into_iter().find(|float| float.element() == element) {
        return 2 * float_magnitude(float, bits);
    }
    let unused = 64 - 8 * element.size();
    let number = ((bits << unused) as i64) >> unused;
    2 * magnitude(number.unsigned_abs()) + u64::from(number < 0)
}

/// `parameters` in the canonical order: what is written to first, then the rest as they are used.
pub fn in_order_of_use(function: &Function, parameters: &[LocalId]) -> Vec<LocalId> {
    let (mut written, mut used) = (Vec::new(), Vec::new());
    each_expr(function, &mut |expr| {
        if let Some(place) = written_place(expr)
            && let ExprKind::Local(id) = root(place).kind
            && function[id].ty.as_pointer().is_some()
        {
            written.push(id);
        }
        if let ExprKind::Local(id) = expr.kind {
            used.push(id);
        }
    });
    let mut sorted = parameters.to_vec();
    sorted.sort_by_key(|id| written.iter().chain(&used).take_while(|other| *other != id).count());
    sorted
}

/// An input takes three tokens to declare. With this it is still preferred to an operator that
/// only hides a value, so the operators that are left are those that the bug needs.
fn surcharge(program: &Program) -> usize {
    let mut sum = 0;
    for function in &program.functions {
        // Likewise a pointer is preferred to a value that has an ABI of its own.
        let is_odd = |ty: &Type| !is_plain(ty) && ty.as_pointer().is_none();
        let odd =
            function.parameters().iter().filter(|each| function.is_kernel && is_odd(&each.ty));
        sum += 6 * odd.count();
        each_expr(function, &mut |expr| {
            let is_foldable = || expr.kind.operands().all(is_constant);
            sum += match expr.kind {
                ExprKind::Unary(UnaryOp::Neg, _) if is_foldable() => 0,
                ExprKind::Unary(..) | ExprKind::Binary(..) if is_foldable() => 6,
                ExprKind::Unary(..)
                | ExprKind::Binary(..)
                | ExprKind::Logical(..)
                | ExprKind::Conditional(..)
                | ExprKind::Special(..)
                | ExprKind::Intrinsic(..)
                | ExprKind::Assign(Some(_), ..) => 2,
                _ => 0,
            };
        });
    }
    sum
}

fn intricacy(program: &Program) -> u64 {
    let mut sum = 0;
    for definition in &program.structs {
        sum += u64::from(definition.form.is_union) + u64::from(definition.form.align.unwrap_or(0));
        for field in &definition.fields {
            sum += of_type(&field.ty) + u64::from(field.align.unwrap_or(0));
        }
    }
    for global in &program.globals {
        sum += of_type(&global.ty) + u64::from(global.space != Space::Device);
        global.init.iter().for_each(|init| init.walk(&mut |expr| sum += of_expr(expr)));
    }
    for function in &program.functions {
        let parameters: Vec<_> = function.local_ids().take(function.parameter_count).collect();
        sum +=
            u64::from(function.is_kernel && in_order_of_use(function, &parameters) != parameters);
        sum += function.parameters().iter().map(|local| of_type(&local.ty)).sum::<u64>();
        sum += of_type(&function.returns);
        each_type_in(function, &mut |ty| sum += of_type(ty));
        each_expr(function, &mut |expr| sum += of_expr(expr));
        function.body.iter().for_each(|stmt| stmt.walk(&mut |stmt| sum += of_stmt(&stmt.kind)));
    }
    sum
}

fn of_type(ty: &Type) -> u64 {
    let mut sum = 0;
    each_inner_type(ty, &mut |ty| match ty {
        Type::Int(int) if int.is_standard() => sum += 2 * rank(&INTS, int),
        Type::Int(int) => sum += 40 + u64::from(int.bits()) + 2 * rank(&INTS, &int.declared()),
        Type::Wide(Wide { bits, .. }) => {
            sum += if *bits == 128 { 40 } else { 70 + u64::from(*bits) }
        }
        Type::Float(float) => sum += 24 + 2 * rank(&FLOATS, float),
        Type::Vector(vector) => {
            let (bytes, lanes) = (vector.size().ilog2(), vector.lanes.ilog2());
            let oddity =
                u32::from(vector.is_extended) + 4 * u32::from(!vector.lanes.is_power_of_two());
            sum += u64::from(4 * bytes + lanes + oddity);
        }
        Type::Pointer(pointee) => sum += u64::from(pointee.view.unwrap_or(0)),
        Type::Array(_, length) => sum += u64::from(*length),
        _ => {}
    });
    sum
}

fn of_stmt(kind: &StmtKind) -> u64 {
    match kind {
        StmtKind::Loop(repeat) => {
            let unroll = if let Some(Unroll::By(count)) = repeat.unroll { count } else { 0 };
            u64::from(unroll) + u64::from(repeat.form != LoopForm::For)
        }
        _ => 0,
    }
}

fn of_expr(expr: &Expr) -> u64 {
    let is_literal = |expr: &Expr| {
        matches!(expr.written().kind, ExprKind::Literal(..) | ExprKind::FloatLiteral(..))
    };
    match &expr.kind {
        ExprKind::Literal(int, value) => rank(&INTS, int) + magnitude(*value),
        ExprKind::FloatLiteral(float, bits) => {
            12 + rank(&FLOATS, float) + float_magnitude(*float, *bits)
        }
        // It is not spelled, but it is an operation all the same.
        ExprKind::Implicit(from) if expr.ty.is_number() && !is_constant(from) => {
            40 * u64::from(from.ty != expr.ty && !(from.ty.is_integer() && expr.ty.is_integer()))
        }
        ExprKind::Special(special, axis) => *special as u64 + *axis as u64,
        ExprKind::Intrinsic(intrinsic, _) => of_intrinsic(*intrinsic),
        ExprKind::Unary(op, _) => rank(&[UnaryOp::Neg, UnaryOp::BitNot, UnaryOp::Not], op),
        // Harmless where it never runs, but a reader would stop at it.
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, b) if b.number_constant() == Some(0) => {
            100
        }
        ExprKind::Binary(op, a, _) => 2 * rank(&OPERATORS, op) + 3 * u64::from(is_literal(a)),
        ExprKind::Logical(op, ..) => 40 + u64::from(*op == LogicalOp::Or),
        ExprKind::Assign(op, ..) => 40 + op.map_or(0, |op| 1 + 2 * rank(&OPERATORS, &op)),
        ExprKind::Step(step, _) => u64::from(!step.is_postfix) + rank(&OPERATORS, &step.op),
        _ => 0,
    }
}

/// The shortest name is the plainest. The letters only break ties.
pub fn of_intrinsic(intrinsic: Intrinsic) -> u64 {
    let name = intrinsic.name();
    32 * name.len() as u64 + name.bytes().map(u64::from).sum::<u64>() % 32
}

fn rank<T: PartialEq>(order: &[T], item: &T) -> u64 {
    order.iter().take_while(|other| *other != item).count() as u64
}
