//! Calls of the built-in functions that compute, drawn from the catalogue by what they do.

use warpsmith_kernel::{Block, Expr, ExprKind, Int, Intrinsic, Operation, Pure, StmtKind, Type};

use super::place::Use;
use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{call, cast, convert, node, summary};

/// Who has a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    /// clang and nvcc, but not NVRTC.
    Gnu,
    Clang,
}

impl Dialect {
    fn of(intrinsic: Intrinsic) -> Self {
        match (intrinsic.is_clang_only, intrinsic.name().starts_with("__builtin_")) {
            (true, _) => Self::Clang,
            (false, true) => Self::Gnu,
            (false, false) => Self::Cuda,
        }
    }
}

impl Builder<'_, '_> {
    pub fn pick_intrinsic(&mut self, suits: impl Fn(Intrinsic) -> bool) -> Option<Intrinsic> {
        let mut suitable = Intrinsic::all().filter(|&each| suits(each));
        let count = suitable.clone().count() as u32;
        suitable.nth(self.choices.below(count.max(1)) as usize)
    }

    /// A call of a pure function that `suits`, given its first parameter's type and its result's.
    fn pure_call(
        &mut self,
        dialect: Dialect,
        suits: impl Fn(Pure, &Type, &Type) -> bool,
    ) -> Option<Expr> {
        let intrinsic = self.pick_intrinsic(|each| match (each.operation, &each.signature) {
            (Operation::Pure(pure), Some(signature)) => {
                Dialect::of(each) == dialect
                    && suits(pure, &signature.parameters[0], &signature.returns)
            }
            _ => false,
        })?;
        // Many of these are folded or simplified when an argument is constant.
        let argument = |(number, ty): (usize, &Type)| {
            let is_constant = match intrinsic.operation {
                Operation::Pure(Pure::Expect) => number > 0,
                _ => self.choices.one_in(if number == 0 { 10 } else { 3 }),
            };
            if is_constant { convert(ty, self.constant_of(ty)) } else { self.exact_operand(ty) }
        };
        let arguments = intrinsic.parameters().iter().enumerate().map(argument).collect();
        Some(node(ExprKind::Intrinsic(intrinsic, arguments)))
    }

    /// Likewise, for a function that gives the wanted float.
    fn float_call(&mut self, dialect: Dialect, suits: impl Fn(Pure) -> bool) -> Option<Expr> {
        let wanted = self.wanted.clone();
        self.pure_call(dialect, |pure, _, returns| *returns == wanted && suits(pure))
    }
}

pub fn on_integers(b: &mut Builder) -> Option<Expr> {
    b.pure_call(Dialect::Cuda, |_, from, to| from.is_integer() && to.is_integer())
}

pub fn integer_builtin(b: &mut Builder, dialect: Dialect) -> Option<Expr> {
    b.pure_call(dialect, |_, from, _| from.is_integer())
}

pub fn rounded_to_integer(b: &mut Builder) -> Option<Expr> {
    b.pure_call(Dialect::Cuda, |pure, _, to| matches!(pure, Pure::Convert(_)) && to.is_integer())
}

pub fn rounded_to_float(b: &mut Builder) -> Option<Expr> {
    b.float_call(Dialect::Cuda, |pure| matches!(pure, Pure::Convert(_) | Pure::Reinterpret))
}

pub fn rounded_arithmetic(b: &mut Builder) -> Option<Expr> {
    b.float_call(Dialect::Cuda, is_rounded)
}

pub fn math(b: &mut Builder) -> Option<Expr> {
    b.float_call(Dialect::Cuda, |pure| {
        !is_rounded(pure) && !matches!(pure, Pure::Convert(_) | Pure::Reinterpret)
    })
}

pub fn math_builtin(b: &mut Builder, dialect: Dialect) -> Option<Expr> {
    b.float_call(dialect, |_| true)
}

fn is_rounded(pure: Pure) -> bool {
    matches!(pure, Pure::Rounded(..) | Pure::Fma(_) | Pure::Sqrt(_) | Pure::Reciprocal(_))
}

/// `__ldg` of an input.
pub fn read_only_load(b: &mut Builder) -> Option<Expr> {
    let is_loadable = |ty: &Type| {
        Intrinsic::named("__ldg")
            .any(|each| each.parameters()[0].as_pointer().is_some_and(|to| to.ty == *ty))
    };
    let parameters = b.program[b.scope.function].parameter_count;
    let is_kernel = b.scope.call_depth == 0;
    let variable = b.pick_variable(
        Use::Point,
        |_, each| {
            is_kernel
                && !each.is_writable
                && each.root.local().is_some_and(|id| id.index() < parameters)
        },
        &is_loadable,
    )?;
    let place = b.place_in(variable, Use::Point, &is_loadable);
    Some(summary(call("__ldg", vec![b.node(ExprKind::AddressOf(place.into()))])))
}

/// `T r; bool o = __builtin_add_overflow(a, b, &r);`, on one type or on three.
pub fn overflow(b: &mut Builder, is_mixed: bool) -> Option<Block> {
    let first = b.choices.pick(&[Int::Int, Int::UInt, Int::Long, Int::ULong]);
    let [left, right, result] = [(); 3].map(|()| if is_mixed { b.lane_int_type() } else { first });
    let left = cast(left, b.expr(1));
    let right = cast(right, if b.choices.one_in(3) { b.literal(right) } else { b.expr(1) });
    let local = b.new_local(result.into(), None);
    let address = b.node(ExprKind::AddressOf(b.node(ExprKind::Local(local)).into()));
    let name = format!("__builtin_{}_overflow", b.choices.pick(&["add", "sub", "mul"]));
    let declaration = b.stmt(StmtKind::Declare(local, None));
    let (flag, _) = b.name(call(&name, vec![left, right, address]));
    b.scope.variables.push(Variable::new(Root::Local(local), result.into(), true));
    Some(vec![declaration, flag])
}
