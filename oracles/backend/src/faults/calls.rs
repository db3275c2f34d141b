//! Faults in calls: their targets, their effects, and the passing of structs.

use warpsmith_kernel::Constant;

use crate::analysis::{Lists, Memory, Origin};
use crate::ir::{
    BlockId, Body, Convert, Exit, Module, Object, Op, Piece, Rewriter, Space, Type, Value,
};
use crate::passes::{Context, dead_arguments, devirtualize, forward_loads, inline};

pub fn first_choice(body: &mut Body, _: &mut Context) -> bool {
    let incoming = Lists::incoming(body);
    body.rewrite(|body, call| {
        let first = *incoming[devirtualize::target(body, call)?.0].first()?;
        let Op::Address(Object::Function(callee)) = body[first].op else { return None };
        devirtualize::make_direct(body, call, callee)
    })
}

pub fn table_ends(body: &mut Rewriter, call: Value, module: &mut Module) -> Option<Value> {
    let [entry] = body.args_of(devirtualize::target(body, call)?, Op::Load(0))?;
    let [table, _] = body.args_of(entry, Op::Offset)?;
    let Op::Address(Object::Global(table)) = body[table].op else { return None };
    let table = module.global(table);
    match (&table.init.first()?.value, &table.init.last()?.value) {
        (first @ &Constant::Function(callee), last) if first == last && table.is_const => {
            devirtualize::make_direct(body, call, callee)
        }
        _ => None,
    }
}

pub fn forward_past_call(body: &mut Body, context: &mut Context) -> bool {
    let memory = Memory::new(body, context.module);
    forward_loads::forward(body, &memory, |writer, known| {
        (writer.is_some() || !matches!(known.origin, Origin::Slot(_)))
            && forward_loads::may_write(&memory, writer, known)
    })
}

pub fn parameter_is_global(body: &mut Rewriter, access: Value, _: &mut Module) -> Option<Value> {
    let (pointer, ..) = body.as_access(access)?;
    body[BlockId::ENTRY].params.iter().find(|&&param| param == pointer)?;
    let global = body.emit(Op::Convert(Convert::ToSpace), Type::Ptr(Space::Global), &[pointer]);
    body[access].args[0] = global;
    Some(access)
}

pub fn packed_prototype(body: &mut Rewriter, call: Value, module: &mut Module) -> Option<Value> {
    let Op::CallIndirect(id) = body[call].op else { return None };
    let mut signature = module.signature(id).clone();
    for parameter in &mut signature.parameters {
        let mut end = 0;
        for piece in &mut parameter.pieces {
            piece.offset = end;
            end += piece.ty.size();
        }
    }
    body[call].op = Op::CallIndirect(module.add_signature(signature));
    Some(call)
}

pub fn return_until_padding(body: &mut Body, context: &mut Context) -> bool {
    let signature = context.module.signature(context.module.function(context.function).signature);
    let pieces = signature.results();
    let is_apart = |[a, b]: &[Piece; 2]| a.offset + a.ty.size() < b.offset;
    let Some(last) = pieces.array_windows().position(is_apart) else { return false };
    let zeros: Vec<Value> = pieces[last + 1..].iter().map(|p| body.constant(p.ty, 0)).collect();
    for block in &mut body.blocks {
        if let Exit::Return(values) = &mut block.exit {
            values[last + 1..].copy_from_slice(&zeros);
        }
    }
    true
}

pub fn dead_at_join(body: &mut Body, context: &mut Context) -> bool {
    dead_arguments::clear(body, context.module, |callee| {
        let mut uses = callee.use_counts();
        let edges = callee.blocks.iter().flat_map(|block| block.exit.edges());
        edges.flat_map(|edge| &edge.args).for_each(|arg| uses[arg.index()] -= 1);
        uses
    })
}

pub fn swap_narrow_fields(body: &mut Body, context: &mut Context) -> bool {
    body.rewrite(|body, call| {
        let Op::Call(id) = body[call].op else { return None };
        let callee = context.module.function(id);
        if id == context.function || callee.body.size() > inline::limit(callee, context.level) {
            return None;
        }
        let pieces: Vec<&Piece> = context.module.signature(callee.signature).arguments().collect();
        let first = pieces.array_windows().position(|[a, b]| {
            a.ty == b.ty && a.offset < b.offset && a.offset / 4 == b.offset / 4
        })?;
        body[call].args.swap(first, first + 1);
        Some(call)
    })
}
