//! The type of each kind of expression.

use super::{MAX_NESTING, TypeError, Typer};
use crate::{BinaryOp, Category, Expr, ExprKind, Float, Int, Signature, Type, UnaryOp, arith};

impl Typer<'_> {
    /// Converts the operands of `kind` as C++ does, and gives the node its type.
    pub fn expr(self, mut kind: ExprKind) -> Result<Expr, TypeError> {
        let (ty, category) = self.type_of(&mut kind)?;
        let mut has_effects = match kind {
            ExprKind::Assign(..) | ExprKind::Step(..) | ExprKind::Call(..) => true,
            ExprKind::Intrinsic(intrinsic, _) => intrinsic.operation.has_effects(),
            _ => false,
        };
        let mut height = 0;
        for (index, operand) in kind.operands().enumerate() {
            has_effects |= operand.has_effects;
            height = height.max(operand.height + 1);
            match &kind {
                ExprKind::Cast(ty, _) if *ty == operand.ty => {}
                ExprKind::Conditional(..) if index == 0 && ty.as_vector().is_some() => {}
                _ => self.refuse_uncast(operand.written())?,
            }
        }
        if height > MAX_NESTING {
            return Err(TypeError::TooDeep);
        }
        Ok(Expr { kind, ty, category, has_effects, height, pos: self.pos })
    }

    /// Spells `value` of type `ty`. The result has a standard type that holds it.
    pub fn constant(self, ty: Int, value: u64) -> Expr {
        let build = |kind| self.expr(kind).expect("arithmetic on literals is well typed");
        let number = ty.number(value);
        let ty = match ty {
            Int::Bool => ty,
            Int::Exact { .. } => Int::of_size(ty.size(), ty.is_signed()).promoted(),
            _ => ty.promoted(),
        };
        let literal = |number: i128| build(ExprKind::Literal(ty, number as u64));
        let negative = |number| build(ExprKind::Unary(UnaryOp::Neg, literal(number).into()));
        match number {
            0.. => literal(number),
            _ if ty.holds(-number) => negative(-number),
            _ => build(ExprKind::Binary(
                BinaryOp::Sub,
                negative(ty.highest()).into(),
                build(ExprKind::Literal(Int::Int, 1)).into(),
            )),
        }
    }

    /// Spells the float with these bits, which must be finite.
    pub fn float_constant(self, ty: Float, bits: u64) -> Expr {
        let build = |kind| self.expr(kind).expect("arithmetic on literals is well typed");
        let spelled = ty.max(Float::Single);
        let magnitude = arith::float::to_f64(ty, bits & !ty.sign_bit());
        let mut expr =
            build(ExprKind::FloatLiteral(spelled, arith::float::from_f64(spelled, magnitude)));
        if bits & ty.sign_bit() != 0 {
            expr = build(ExprKind::Unary(UnaryOp::Neg, expr.into()));
        }
        if spelled == ty { expr } else { build(ExprKind::Cast(ty.into(), expr.into())) }
    }

    fn type_of(self, kind: &mut ExprKind) -> Result<(Type, Category), TypeError> {
        let place = |ty: &Type, is_const| {
            Ok((ty.clone(), if is_const { Category::ConstPlace } else { Category::Place }))
        };
        let ty = match kind {
            ExprKind::Literal(int, _) => Type::Int(*int),
            ExprKind::FloatLiteral(float, _) => Type::Float(*float),
            ExprKind::Null => Type::Null,
            ExprKind::Local(id) => {
                let local = &self.function()[*id];
                return place(&local.ty, local.is_const);
            }
            ExprKind::Global(id) => {
                let global = &self.program[*id];
                return place(&global.ty, global.is_read_only());
            }
            ExprKind::Function(id) if self.program[*id].is_kernel => {
                return Err(TypeError::KernelAsValue);
            }
            ExprKind::Function(id) => Type::FunctionPointer(self.program[*id].signature()),
            ExprKind::Special(..) => Int::UInt.into(),
            ExprKind::Implicit(_) => unreachable!("only the typer makes implicit conversions"),
            ExprKind::Cast(ty, operand) => self.cast(ty, operand)?,
            ExprKind::ConvertLanes(ty, operand) => self.convert_lanes(ty, operand)?,
            ExprKind::Unary(op, operand) => self.unary(*op, operand)?,
            ExprKind::Binary(op, a, b) => self.binary(*op, a, b)?,
            ExprKind::Logical(_, a, b) => {
                self.convert(a, &Type::BOOL)?;
                self.convert(b, &Type::BOOL)?;
                Type::BOOL
            }
            ExprKind::Conditional(condition, a, b) => self.conditional(condition, a, b)?,
            // Compilers differ on whether the result is still a bit-field.
            ExprKind::Comma(_, b) if b.ty.is_bit_field() => {
                return Err(self.bad_operands(",", &[&b.ty]));
            }
            ExprKind::Comma(_, b) => {
                self.decay(b)?;
                b.ty.clone()
            }
            ExprKind::Assign(op, target, value) => self.assign(*op, target, value)?,
            ExprKind::Step(step, target) => self.step(*step, target)?,
            ExprKind::Index(base, index) => {
                self.promote(index, "[]")?;
                return match &base.ty {
                    Type::Pointer(pointee) => place(&pointee.ty, pointee.is_const),
                    // C++ would read `(c ? s : t).a[i]` after the index, and we copy it before.
                    Type::Array(..) | Type::Vector(_) if !base.is_place() && index.has_effects => {
                        Err(TypeError::Temporary)
                    }
                    Type::Array(element, _) => Ok((Type::clone(element), base.category)),
                    Type::Vector(vector) if vector.is_of_bools() => {
                        Ok((Type::BOOL, Category::Value))
                    }
                    Type::Vector(vector) => Ok((vector.lane.clone(), base.category)),
                    other => Err(self.bad_operands("[]", &[other])),
                };
            }
            ExprKind::Member(base, id, field) => {
                if base.ty != Type::Struct(*id) {
                    return Err(self.bad_operands(".", &[&base.ty]));
                }
                return Ok((self.program[*id].fields[*field].ty.clone(), base.category));
            }
            ExprKind::Deref(pointer) => {
                self.decay(pointer)?;
                let pointee = pointer.ty.as_pointer();
                let pointee = pointee.ok_or_else(|| self.bad_operands("*", &[&pointer.ty]))?;
                return place(&pointee.ty, pointee.is_const);
            }
            ExprKind::AddressOf(object) => self.address_of(object)?,
            ExprKind::Call(callee, arguments) => match &callee.ty {
                Type::FunctionPointer(signature) => self.call(signature, arguments)?,
                other => return Err(self.bad_operands("()", &[other])),
            },
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(*intrinsic, arguments)?,
            ExprKind::Aggregate(ty, parts) => self.aggregate(ty, parts)?,
        };
        Ok((ty, Category::Value))
    }

    fn address_of(self, object: &Expr) -> Result<Type, TypeError> {
        if !object.is_place() {
            return Err(TypeError::NotAPlace("&"));
        }
        self.require_addressable(object)?;
        Ok(match &object.kind {
            ExprKind::Deref(base) | ExprKind::Index(base, _) if base.ty.as_pointer().is_some() => {
                base.ty.clone()
            }
            _ => Type::pointer(object.ty.clone(), object.category == Category::ConstPlace),
        })
    }

    /// Refuses a place that a plain pointer could not be trusted to reach.
    pub(super) fn require_addressable(self, object: &Expr) -> Result<(), TypeError> {
        let is_bytes = matches!(object.ty.innermost(), Type::Int(Int::Char | Int::UChar));
        let mut part = object;
        while let ExprKind::Member(whole, ..) | ExprKind::Index(whole, _) = &part.kind {
            match whole.ty {
                Type::Pointer(_) => break,
                Type::Vector(_) => return Err(TypeError::NoAddress("a vector's lane")),
                _ if part.ty.is_bit_field() => return Err(TypeError::NoAddress("a bit-field")),
                Type::Struct(id) if self.program[id].form.is_union && !is_bytes => {
                    return Err(TypeError::NoAddress("a union's member"));
                }
                Type::Struct(id)
                    if self.program[id].form.is_packed && self.program.align_of(&part.ty) > 1 =>
                {
                    return Err(TypeError::NoAddress("a packed field"));
                }
                _ => part = whole,
            }
        }
        Ok(())
    }

    pub(super) fn call(
        self,
        signature: &Signature,
        arguments: &mut [Expr],
    ) -> Result<Type, TypeError> {
        let (expected, found) = (signature.parameters.len(), arguments.len());
        if expected != found {
            return Err(TypeError::ArgumentCount { expected, found });
        }
        for (argument, parameter) in arguments.iter_mut().zip(&signature.parameters) {
            self.convert(argument, parameter)?;
        }
        Ok(signature.returns.clone())
    }

    fn aggregate(self, ty: &Type, parts: &mut [Expr]) -> Result<Type, TypeError> {
        if !ty.has_parts() {
            return Err(self.bad_operands("{}", &[ty]));
        }
        for (index, part) in parts.iter_mut().enumerate() {
            let too_many = || TypeError::TooManyParts(self.name(ty));
            self.convert_exactly(part, self.program.part(ty, index).ok_or_else(too_many)?.0)?;
        }
        Ok(ty.clone())
    }
}
