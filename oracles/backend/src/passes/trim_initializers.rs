//! Drops the zeros from initializers. A global starts as zero anyway, so its PTX can end early.

use warpsmith_kernel::Constant;

use super::{Action, Pass};
use crate::ir::Module;

pub static PASS: Pass = Pass { name: "trim-initializers", action: Action::Module(run) };

fn run(module: &mut Module) -> bool {
    let mut has_changed = false;
    for global in &mut module.globals {
        let before = global.init.len();
        global.init.retain(|initial| !matches!(initial.value, Constant::Bits(0) | Constant::Null));
        has_changed |= global.init.len() < before;
    }
    has_changed
}

#[cfg(test)]
mod tests {
    #[test]
    fn zeros_at_the_end_are_left_out() {
        let ptx = crate::compile("__device__ short a[4] = {0, -2, 0, 0};", &Default::default());
        assert!(ptx.unwrap().contains("a[8] = {0, 0, 254, 255};"));
    }
}
