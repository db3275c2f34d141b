//! The kernel for a form. Each thread loads one case, executes the form, and stores the results.

use warpsmith_kernel::launch::{Arg, Buffer, Buffers, Element, Expected, Launch};

use crate::form::{Form, RESULTS, SOURCES, Signature};
use crate::operands::{Columns, WARP};
use crate::types::Type;

/// What each thread has of every kind of spare memory.
const SPARE_BYTES: usize = 16;

/// A module for architecture number `arch`, with kernel `f0` for the first form, and so on.
pub fn module(forms: &[&Form], arch: u32) -> String {
    // The oldest versions that have all the forms, so that older drivers will do.
    let version = match arch {
        ..=87 | 89 => "8.1",
        90 => "8.3",
        100 | 103 | 120 | 121 => "8.8",
        _ => "9.0",
    };
    let kernels: String = forms.iter().enumerate().map(kernel).collect();
    format!(".version {version}\n.target sm_{arch}\n.address_size 64\n{kernels}")
}

/// The buffers are the sources, then the results, then any spare memory.
pub fn launch(number: usize, form: &Form, operands: &Columns) -> Launch {
    let (Signature { sources, results }, cases) = (&form.signature, operands[0].len());
    let buffer = |element, data, expect| Arg::Buffer(Buffer { element, data, expect });
    let source = |(ty, column): (&Type, &Vec<u64>)| {
        buffer(ty.element(), ty.element().bytes(column.iter().copied()), Vec::new())
    };
    // With `Any`, the simulator lists the results that the ISA leaves open, and does not stop.
    let result = |ty: &Type| {
        buffer(ty.element(), vec![0; cases * ty.element().size()], vec![Expected::Any; cases])
    };
    let spare = || buffer(Element::U64, vec![0; cases * SPARE_BYTES], Vec::new());
    let args = sources.iter().zip(operands).map(source).chain(results.iter().map(result));
    Launch {
        kernel: Some(format!("f{number}")),
        grid: [(cases / WARP) as u32, 1, 1],
        block: [WARP as u32, 1, 1],
        shared: 0,
        args: args.chain(form.code().contains("%global").then(spare)).collect(),
    }
}

pub fn results(form: &Form, buffers: &Buffers) -> Columns {
    let Signature { sources, results } = &form.signature;
    let column = |(ty, bytes): (&Type, &Vec<u8>)| ty.element().values(bytes).collect();
    results.iter().zip(&buffers[sources.len()..]).map(column).collect()
}

fn kernel((number, form): (usize, &&Form)) -> String {
    let (Signature { sources, results }, code) = (&form.signature, form.code());
    let mut parameters = Vec::new();
    // Points %p at this thread's element of the next parameter.
    let mut element = |size: usize| {
        let name = format!("p{}", parameters.len());
        parameters.push(format!(".param .u64 {name}"));
        format!(
            "ld.param.u64 %p, [{name}]; cvta.to.global.u64 %p, %p; mad.wide.u32 %p, %i, {size}, %p;"
        )
    };
    let mut lines = vec![
        ".reg .b32 %i, %t; .reg .b64 %p;".to_owned(),
        format!("mov.u32 %i, %ctaid.x; mov.u32 %t, %tid.x; mad.lo.u32 %i, %i, {WARP}, %t;"),
    ];
    let mut stores = Vec::new();
    for (name, &ty) in SOURCES.iter().zip(sources) {
        lines.extend([declaration(name, ty), element(ty.element().size())]);
        lines.push(match ty {
            Type::Pred => format!("ld.global.u8 %t, [%p]; setp.ne.u32 {name}, %t, 0;"),
            _ => format!("ld.global.b{} {name}, [%p];", ty.bits()),
        });
    }
    for (name, &ty) in RESULTS.iter().zip(results) {
        lines.push(declaration(name, ty));
        stores.push(element(ty.element().size()));
        stores.push(match ty {
            Type::Pred => format!("selp.u32 %t, 1, 0, {name}; st.global.u8 [%p], %t;"),
            _ => format!("st.global.b{} [%p], {name};", ty.bits()),
        });
    }
    if code.contains("%global") {
        lines.extend([element(SPARE_BYTES), ".reg .b64 %global; mov.b64 %global, %p;".to_owned()]);
    }
    if code.contains("%shared") {
        lines.push(format!(
            ".shared .align 16 .b8 cells[{}]; .reg .b64 %shared; mov.u64 %shared, cells; \
             mov.u32 %t, %tid.x; mad.wide.u32 %shared, %t, {SPARE_BYTES}, %shared;",
            WARP * SPARE_BYTES
        ));
    }
    if code.contains("%local") {
        lines.push(format!(
            ".local .align 16 .b8 cell[{SPARE_BYTES}]; .reg .b64 %local; mov.u64 %local, cell;"
        ));
    }
    let body = [lines, vec![code], stores].concat().join("\n  ");
    format!("\n.visible .entry f{number}({}) {{\n  {body}\n  ret;\n}}\n", parameters.join(", "))
}

fn declaration(name: &str, ty: Type) -> String {
    match ty {
        Type::Pred => format!(".reg .pred {name};"),
        _ => format!(".reg .b{} {name};", ty.bits()),
    }
}
