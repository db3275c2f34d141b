//! Calls of built-in functions.

use super::convert::converts;
use super::{TypeError, Typer};
use crate::{Expr, ExprKind, Int, Intrinsic, Operation, Pure, Signature, Type, Vector};

impl Typer<'_> {
    /// Calls the overload of `name` that C++ would choose. Where that takes a conversion, the SDK
    /// may have a better one that the subset lacks, so the arguments must fit as they are.
    pub fn built_in(self, name: &str, mut arguments: Vec<Expr>) -> Result<Expr, TypeError> {
        arguments.iter_mut().try_for_each(|argument| self.decay(argument))?;
        let overloads = Intrinsic::named(name).filter(|each| {
            each.signature.as_ref().is_none_or(|each| each.parameters.len() == arguments.len())
        });
        let parameter = |of: Intrinsic, index: usize| of.parameters().get(index);
        let fits = |overload: &Intrinsic| {
            arguments.iter().enumerate().all(|(index, argument)| {
                let Some(wanted) = parameter(*overload, index) else { return true };
                let is_deciding =
                    overloads.clone().any(|other| parameter(other, index) != Some(wanted));
                match (&argument.ty, wanted) {
                    (Type::Int(int), Type::Int(wanted)) if is_deciding => {
                        int.is_standard() && int.promoted() == *wanted
                    }
                    (ty, Type::Float(_)) | (ty @ Type::Float(_), _) => ty == wanted,
                    (ty, _) => converts(ty, wanted),
                }
            })
        };
        match (overloads.clone().find(fits), Intrinsic::named(name).next()) {
            (Some(overload), _) => self.expr(ExprKind::Intrinsic(overload, arguments)),
            (None, other) => Err(self.bad_arguments(other.map_or("", Intrinsic::name), &arguments)),
        }
    }

    pub(super) fn intrinsic(
        self,
        intrinsic: Intrinsic,
        arguments: &mut [Expr],
    ) -> Result<Type, TypeError> {
        arguments.iter_mut().try_for_each(|argument| self.decay(argument))?;
        // A compiler may or may not evaluate what it is told to assume.
        let drops_effects = intrinsic.operation == Operation::Assume
            && arguments.iter().any(|each| each.has_effects);
        let inferred = self.inferred_signature(intrinsic.operation, arguments);
        match intrinsic.signature.as_ref().or(inferred.as_ref()).filter(|_| !drops_effects) {
            Some(signature) => self.call(signature, arguments),
            None => Err(self.bad_arguments(intrinsic.name(), arguments)),
        }
    }

    fn inferred_signature(self, operation: Operation, arguments: &[Expr]) -> Option<Signature> {
        let types: Vec<&Type> = arguments.iter().map(|argument| &argument.ty).collect();
        let is_plain = |int: &Int| int.is_standard() && !matches!(int, Int::Bool | Int::Char);
        let is_memory = |ty: &Type, is_written: bool| {
            ty.as_pointer().is_some_and(|to| {
                !(to.is_volatile
                    || (to.is_const && is_written)
                    || self.program.holds_pointers(&to.ty))
            })
        };
        let mut parameters: Vec<Type> = types.iter().map(|&ty| ty.clone()).collect();
        let returns = match (operation, &types[..]) {
            (Operation::Copy { .. }, [to, from, _])
                if is_memory(to, true) && is_memory(from, false) =>
            {
                parameters[2] = Int::ULong.into();
                Type::Void
            }
            (Operation::Fill, [to, _, _]) if is_memory(to, true) => {
                (parameters[1], parameters[2]) = (Int::Int.into(), Int::ULong.into());
                Type::Void
            }
            (Operation::Overflow(_), [Type::Int(a), Type::Int(b), result @ Type::Pointer(to)]) => {
                let are_plain = [a, b, &to.ty.as_int()?].into_iter().all(is_plain);
                (are_plain && is_memory(result, true) && to.view.is_none()).then_some(Type::BOOL)?
            }
            (Operation::Elementwise(pure), [first @ Type::Vector(vector), rest @ ..]) => {
                let is_unary = matches!(pure, Pure::Abs | Pure::ReverseBits);
                let applies = match (pure, &vector.lane) {
                    (Pure::Abs, Type::Int(int)) => int.is_signed(),
                    (Pure::Abs | Pure::Min | Pure::Max, Type::Float(_)) => true,
                    (_, lane) => lane.is_integer() && !vector.is_of_bools(),
                };
                (applies && rest == &[*first][..usize::from(!is_unary)])
                    .then(|| Type::clone(first))?
            }
            (Operation::ReduceLanes(_), [Type::Vector(vector)]) if !vector.is_of_bools() => {
                vector.lane.as_int()?.into()
            }
            (Operation::PickLanes, [Type::Vector(a), Type::Vector(b), ..]) if a == b => {
                picked(a, &arguments[2..])?.into()
            }
            _ => return None,
        };
        Some(Signature { returns, parameters })
    }

    fn bad_arguments(self, name: &'static str, arguments: &[Expr]) -> TypeError {
        self.bad_operands(name, &Vec::from_iter(arguments.iter().map(|argument| &argument.ty)))
    }
}

/// The type of the lanes at `indices` in two `source`s.
fn picked(source: &Vector, indices: &[Expr]) -> Option<Vector> {
    let is_lane =
        |index: &Expr| index.int_constant().is_some_and(|at| at < u64::from(source.lanes) * 2);
    let lanes = indices.len() as u32;
    let is_extended = source.is_extended || !lanes.is_power_of_two();
    ((2..=Vector::MAX_LANES).contains(&lanes)
        && indices.iter().all(is_lane)
        && !source.is_of_bools())
    .then(|| Vector { lane: source.lane.clone(), lanes, is_extended })
}
