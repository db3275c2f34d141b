//! Initialized data in global and constant memory. It is read at indices that no compiler can
//! know, so that it must be emitted.

use warpsmith_kernel::{Block, Expr, ExprKind, Field, Global, GlobalId, Space, StructForm, Type};

use crate::builder::Builder;
use crate::scope::{Root, Variable};
use crate::syntax::{index, int, node, plus, wrapped_below};

/// Every scalar of a table costs source text.
const MAX_ROW_SCALARS: u32 = 12;

impl Builder<'_, '_> {
    pub fn add_constant_data(&mut self, stem: char, init: Expr) -> GlobalId {
        let (name, ty) = (format!("{stem}{}", self.program.globals.len()), init.ty.clone());
        let init = self.typer().global_initializer(init, &ty).expect("it is made of constants");
        let space = self.choices.pick(&[Space::Device, Space::Device, Space::Constant]);
        let natural = self.program.align_of(&ty);
        self.program.add_global(Global {
            is_const: self.choices.one_in(2),
            is_static: self.choices.one_in(3),
            align: self.choices.one_in(8).then_some(natural.max(16)),
            init: Some(init),
            ..Global::new(name, ty, space)
        })
    }

    fn add_table_of(&mut self, ty: &Type) -> Expr {
        let init = self.braces(ty, &mut Self::constant_of);
        let global = self.add_constant_data('c', init);
        self.scope.variables.push(Variable::new(Root::Global(global), ty.clone(), false));
        self.node(ExprKind::Global(global))
    }

    /// An element of `table` that differs between threads.
    fn some_row(&mut self, block: &mut Block, table: Expr) -> Option<Expr> {
        let Type::Array(_, length) = table.ty else { unreachable!("a table is an array") };
        let at = wrapped_below(self.lively_expr()?, length);
        Some(index(table, self.name_now(block, at)?))
    }
}

/// A table of any type. Later statements read it too.
pub fn table(b: &mut Builder) -> Option<Block> {
    let row = b.rich_type();
    if b.scalars_in(&row) > MAX_ROW_SCALARS {
        let whole = b.add_table_of(&row);
        return Some(b.digest(whole).unwrap_or_default());
    }
    let ty = Type::array(row, b.choices.within(2..=3));
    let (table, mut block) = (b.add_table_of(&ty), Block::new());
    let row = b.some_row(&mut block, table)?;
    block.extend(b.digest(row)?);
    Some(block)
}

/// A table of structs that hold pointers into another table, among other fields.
pub fn pointer_table(b: &mut Builder) -> Option<Block> {
    let (element, length) = (Type::from(b.standard_int_type()), b.choices.within(2..=4));
    let targets = b.add_table_of(&Type::array(element.clone(), length));
    let mut types: Vec<Type> =
        (0..b.choices.below(4)).map(|_| b.standard_int_type().into()).collect();
    for _ in 0..b.choices.within(1..=2) {
        types.insert(
            b.choices.below(types.len() as u32 + 1) as usize,
            Type::pointer(element.clone(), true),
        );
    }
    let fields =
        types.into_iter().enumerate().map(|(at, ty)| Field::new(format!("m{at}"), ty)).collect();
    let form = StructForm { is_packed: b.choices.one_in(2), ..StructForm::default() };
    let id = b.define(form, fields)?;

    let part = |b: &mut Builder, ty: &Type| match (ty, b.choices.below(length)) {
        (Type::Pointer(_), at) if b.choices.one_in(2) => {
            plus(b.decayed(targets.clone()), at.into())
        }
        (Type::Pointer(_), at) => {
            b.node(ExprKind::AddressOf(index(targets.clone(), int(at)).into()))
        }
        _ => b.constant_of(ty),
    };
    let row = |b: &mut Builder| {
        let parts = b.program[id].fields.clone().iter().map(|field| part(b, &field.ty)).collect();
        b.node(ExprKind::Aggregate(Type::Struct(id), parts))
    };
    let rows: Vec<Expr> = (0..b.choices.within(2..=3)).map(|_| row(b)).collect();
    let init = b.node(ExprKind::Aggregate(Type::array(Type::Struct(id), rows.len() as u32), rows));
    let table = b.add_constant_data('c', init);
    let mut block = Block::new();
    let row = b.some_row(&mut block, b.node(ExprKind::Global(table)))?;
    let count = b.program[id].fields.len();
    let read = |field| {
        let member = b.node(ExprKind::Member(row.clone().into(), id, field));
        b.name(if member.ty.is_number() { member } else { node(ExprKind::Deref(member.into())) }).0
    };
    block.extend((0..count).map(read));
    Some(block)
}
