//! Expressions, with the parentheses that C++ needs and those that a reader does.

use super::Printer;
use crate::{BinaryOp, Expr, ExprKind, Float, Int, UnaryOp};

// The levels around those of `BinaryOp::precedence` and `LogicalOp::precedence`.
const COMMA: u8 = 1;
const ASSIGNMENT: u8 = 2;
const LOGICAL: u8 = 3;
const PREFIX: u8 = 13;
const POSTFIX: u8 = 14;

impl Printer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) {
        let (program, prefix) = (self.program, self.prefix);
        match &expr.kind {
            ExprKind::Literal(int, value) => self.literal(*int, *value),
            ExprKind::FloatLiteral(float, bits) => self.float_literal(*float, *bits),
            ExprKind::Null => self.push("nullptr"),
            ExprKind::Local(id) => self.push(&self.function.expect("in a function")[*id].name),
            ExprKind::Global(id) => self.push_all(&[prefix, &program[*id].name]),
            ExprKind::Function(id) => self.push_all(&[prefix, &program[*id].name]),
            ExprKind::Special(special, axis) => self.push_all(&[special.name(), ".", axis.name()]),
            ExprKind::Implicit(operand) => self.expr(operand),
            ExprKind::Cast(ty, operand) => {
                self.push("(");
                self.declaration(ty, false, "");
                self.prefixed(")", operand);
            }
            ExprKind::ConvertLanes(ty, operand) => {
                self.push("__builtin_convertvector(");
                self.operand(operand, ASSIGNMENT);
                self.push(", ");
                self.declaration(ty, false, "");
                self.push(")");
            }
            // `- -x` must not become `--x`.
            ExprKind::Unary(op @ (UnaryOp::Neg | UnaryOp::Plus), operand)
                if matches!(operand.written().kind, ExprKind::Unary(..) | ExprKind::Step(..)) =>
            {
                self.push(op.symbol());
                self.operand(operand, POSTFIX);
            }
            ExprKind::Unary(op, operand) => self.prefixed(op.symbol(), operand),
            ExprKind::Binary(op, a, b) => {
                self.operand(a, clear_level(*op, a, true));
                self.push_all(&[" ", op.symbol(), " "]);
                self.operand(b, clear_level(*op, b, false));
            }
            ExprKind::Logical(op, a, b) => {
                let is_chain =
                    matches!(a.written().kind, ExprKind::Logical(inner, ..) if inner == *op);
                let comparison = BinaryOp::Eq.precedence();
                self.operand(a, if is_chain { LOGICAL } else { comparison });
                self.push_all(&[" ", op.symbol(), " "]);
                self.operand(b, comparison);
            }
            ExprKind::Conditional(condition, a, b) => {
                self.operand(condition, LOGICAL);
                self.push(" ? ");
                self.operand(a, LOGICAL);
                self.push(" : ");
                self.operand(b, LOGICAL);
            }
            ExprKind::Comma(a, b) => {
                self.expr(a);
                self.push(", ");
                self.operand(b, ASSIGNMENT);
            }
            ExprKind::Assign(op, target, value) => {
                self.operand(target, PREFIX);
                self.push_all(&[" ", op.map_or("", BinaryOp::symbol), "= "]);
                self.operand(value, ASSIGNMENT);
            }
            ExprKind::Step(step, target) if step.is_postfix => {
                self.operand(target, POSTFIX);
                self.push(step.symbol());
            }
            ExprKind::Step(step, target) => self.prefixed(step.symbol(), target),
            ExprKind::Index(base, index) => {
                self.operand(base, POSTFIX);
                self.push("[");
                self.operand(index, ASSIGNMENT);
                self.push("]");
            }
            ExprKind::Member(base, id, field) => {
                let (base, symbol) = match &base.kind {
                    ExprKind::Deref(pointer) => (pointer, "->"),
                    _ => (base, "."),
                };
                self.operand(base, POSTFIX);
                self.push_all(&[symbol, &program[*id].fields[*field].name]);
            }
            ExprKind::Deref(pointer) => self.prefixed("*", pointer),
            ExprKind::AddressOf(object) => self.prefixed("&", object),
            ExprKind::Call(callee, arguments) => {
                self.operand(callee, POSTFIX);
                self.arguments(arguments);
            }
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.push(intrinsic.name());
                self.arguments(arguments);
            }
            ExprKind::Aggregate(ty, _) => {
                self.declaration(ty, false, "");
                self.braced(expr);
            }
        }
    }

    /// ` = value`, if there is one.
    pub(super) fn initializer(&mut self, init: Option<&Expr>) {
        if let Some(init) = init {
            self.push(" = ");
            self.braced(init);
        }
    }

    /// An expression in a place where braces need no type before them.
    fn braced(&mut self, expr: &Expr) {
        self.braced_from(self.text.rfind('\n').map_or(0, |newline| newline + 1), expr);
    }

    /// An inner list counts its columns from its own start, so it moves to a new line whole.
    fn braced_from(&mut self, line_start: usize, expr: &Expr) {
        let ExprKind::Aggregate(_, parts) = &expr.kind else {
            return self.operand(expr, ASSIGNMENT);
        };
        self.push("{");
        self.wrapped_list(parts, line_start, |printer, part| {
            printer.braced_from(printer.text.len(), part)
        });
        self.push("}");
    }

    fn arguments(&mut self, arguments: &[Expr]) {
        self.push("(");
        for (index, argument) in arguments.iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " });
            self.operand(argument, ASSIGNMENT);
        }
        self.push(")");
    }

    fn prefixed(&mut self, symbol: &str, operand: &Expr) {
        self.push(symbol);
        self.operand(operand, PREFIX);
    }

    /// Prints `expr`, in parentheses unless it binds at least as tightly as `level`.
    fn operand(&mut self, expr: &Expr, level: u8) {
        if precedence(expr) >= level {
            return self.expr(expr);
        }
        self.push("(");
        self.expr(expr);
        self.push(")");
    }

    /// The shortest digits that read back as the same bits.
    fn float_literal(&mut self, float: Float, bits: u64) {
        match float {
            Float::Double => self.formatted(format_args!("{:?}", f64::from_bits(bits))),
            _ => self.formatted(format_args!("{:?}f", f32::from_bits(bits as u32))),
        }
    }

    /// With its suffix, a literal has the same type in either base.
    fn literal(&mut self, int: Int, value: u64) {
        let suffix = match int {
            Int::Bool => return self.push(if value == 0 { "false" } else { "true" }),
            Int::UInt => "u",
            Int::Long => "L",
            Int::ULong => "uL",
            Int::LongLong => "LL",
            Int::ULongLong => "uLL",
            _ => "",
        };
        match value {
            0..1024 => self.formatted(format_args!("{value}{suffix}")),
            _ => self.formatted(format_args!("{value:#x}{suffix}")),
        }
    }
}

fn precedence(expr: &Expr) -> u8 {
    match &expr.written().kind {
        ExprKind::Comma(..) => COMMA,
        ExprKind::Assign(..) | ExprKind::Conditional(..) => ASSIGNMENT,
        ExprKind::Logical(op, ..) => op.precedence(),
        ExprKind::Binary(op, ..) => op.precedence(),
        ExprKind::Step(step, _) if step.is_postfix => POSTFIX,
        ExprKind::Cast(..)
        | ExprKind::Unary(..)
        | ExprKind::Step(..)
        | ExprKind::Deref(_)
        | ExprKind::AddressOf(_) => PREFIX,
        _ => POSTFIX,
    }
}

/// The level that an operand of `op` must reach to go without parentheses. Readers know the
/// precedence of arithmetic and no more, so only that and chains of one operator go without.
fn clear_level(op: BinaryOp, operand: &Expr, is_left: bool) -> u8 {
    let additive = BinaryOp::Add.precedence();
    let is_chain = matches!(operand.written().kind, ExprKind::Binary(inner, ..) if inner == op);
    if op.is_comparison() {
        additive
    } else if op.precedence() >= additive {
        op.precedence() + u8::from(!is_left)
    } else if is_chain && is_left {
        op.precedence()
    } else {
        PREFIX
    }
}
