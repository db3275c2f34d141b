//! Faults in the initial values of globals.

use warpsmith_kernel::Constant;

use crate::ir::{Module, Rewriter, Value};
use crate::passes::fold_loads;

/// Closes each gap that only aligns the value after it.
pub fn without_padding(module: &mut Module) -> bool {
    let mut has_changed = false;
    for global in &mut module.globals {
        let (mut end, mut lost) = (0, 0);
        for initial in &mut global.init {
            let Constant::Bits(_) = initial.value else { break };
            lost += Some(initial.offset - end).filter(|&gap| gap < initial.size).unwrap_or(0);
            end = initial.offset + initial.size;
            initial.offset -= lost;
        }
        has_changed |= lost > 0;
    }
    has_changed
}

pub fn low_word(module: &mut Module) -> bool {
    let mut has_changed = false;
    for initial in module.globals.iter_mut().flat_map(|global| &mut global.init) {
        if matches!(initial.value, Constant::Bits(bits @ 1..) if bits as u32 == 0) {
            initial.value = Constant::Bits(0);
            has_changed = true;
        }
    }
    has_changed
}

pub fn omitted_element(body: &mut Rewriter, value: Value, module: &mut Module) -> Option<Value> {
    let (global, offset) = fold_loads::const_load(body, module, value)?;
    let next = global.init.iter().find(|initial| initial.offset >= offset)?;
    let ty = body[value].ty;
    fold_loads::initial_value(body, global, next.offset, ty)
}
