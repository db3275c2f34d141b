//! Fits a launch to a kernel's parameters.

use warpsmith_kernel::launch::{Arg, Launch};
use warpsmith_kernel::{FunctionId, Local, Pointee, Program, Type};

use crate::Mask;
use crate::memory::Common;

/// Keeps offsets, and the numbers of blocks, within 32 bits.
const MAX_COUNT: u64 = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError {
    #[error("the program has no kernel named `{0}`")]
    NoSuchKernel(String),
    #[error("the launch names no kernel, and the program does not have exactly one")]
    NoSoleKernel,
    #[error("a launch needs 1 to {} threads a block and 1 to {MAX_COUNT} blocks", Mask::CAPACITY)]
    Shape,
    #[error("the kernel has {parameters} parameters and the launch has {arguments} arguments")]
    ArgumentCount { parameters: usize, arguments: usize },
    #[error("argument {number} does not fit `{parameter}`, which needs {needs}")]
    Mismatch { number: usize, parameter: String, needs: String },
    #[error("the reference cannot take argument {number}: {why}")]
    NotModelled { number: usize, why: &'static str },
}

pub struct Entry {
    pub kernel: FunctionId,
    pub arguments: Vec<Argument>,
    /// By argument number.
    pub buffers: Vec<Common>,
}

pub enum Argument {
    Bytes(Vec<u8>),
    Pointer { buffer: usize, offset: u32 },
}

pub fn bind(program: &Program, launch: &Launch) -> Result<Entry, LaunchError> {
    let kernel = program.kernel(launch.kernel.as_deref()).ok_or_else(|| {
        launch.kernel.clone().map_or(LaunchError::NoSoleKernel, LaunchError::NoSuchKernel)
    })?;
    if !(1..=Mask::CAPACITY as u64).contains(&launch.threads_per_block())
        || !(1..=MAX_COUNT).contains(&launch.blocks())
    {
        return Err(LaunchError::Shape);
    }
    let parameters = program[kernel].parameters();
    if parameters.len() != launch.args.len() {
        let (parameters, arguments) = (parameters.len(), launch.args.len());
        return Err(LaunchError::ArgumentCount { parameters, arguments });
    }
    let mut arguments = Vec::new();
    let mut views: Vec<Option<Pointee>> = vec![None; parameters.len()];
    let mut restricted = vec![None; parameters.len()];
    for (number, parameter) in parameters.iter().enumerate() {
        let argument = argument(program, launch, number, parameter)?;
        if let (Argument::Pointer { buffer, .. }, Type::Pointer(pointee)) =
            (&argument, &parameter.ty)
        {
            let view = views[*buffer].get_or_insert_with(|| Pointee::clone(pointee));
            if view.ty != pointee.ty {
                return Err(LaunchError::NotModelled {
                    number,
                    why: "its buffer has another type too",
                });
            }
            view.is_const &= pointee.is_const;
            if restricted[*buffer]
                .replace(parameter.is_restrict)
                .is_some_and(|was| was || parameter.is_restrict)
            {
                let why = "it shares its buffer with another, and one of them is `__restrict__`";
                return Err(LaunchError::NotModelled { number, why });
            }
        }
        arguments.push(argument);
    }
    let buffer = |(arg, view): (&Arg, Option<Pointee>)| match (arg, view) {
        (Arg::Buffer(buffer), Some(view)) => {
            Common::new(program, &view.ty, &buffer.data, !view.is_const)
        }
        _ => Common::new(program, &Type::Void, &[], false),
    };
    Ok(Entry { kernel, arguments, buffers: launch.args.iter().zip(views).map(buffer).collect() })
}

fn argument(
    program: &Program,
    launch: &Launch,
    number: usize,
    parameter: &Local,
) -> Result<Argument, LaunchError> {
    let mismatch =
        |needs| LaunchError::Mismatch { number, parameter: parameter.name.clone(), needs };
    let pointee = parameter.ty.as_pointer().map(|pointee| &pointee.ty);
    if program.holds_pointers(pointee.unwrap_or(&parameter.ty)) {
        return Err(LaunchError::NotModelled { number, why: "it holds pointers" });
    }
    let bytes = match &launch.args[number] {
        Arg::Scalar { element, bits } => element.bytes([*bits]),
        Arg::Bytes(bytes) => bytes.clone(),
        _ if pointee.is_none() => return Err(mismatch("a value, not an address".to_owned())),
        Arg::Buffer(_) => return pointer(launch, number, number, 0),
        Arg::Pointer { arg, offset } => return pointer(launch, number, *arg, *offset),
    };
    match program.size_of(&parameter.ty) as usize {
        size if size != bytes.len() => Err(mismatch(format!("{size} bytes"))),
        _ if pointee.is_some() && bytes != [0; 8] => Err(mismatch("a buffer or zero".to_owned())),
        _ => Ok(Argument::Bytes(bytes)),
    }
}

fn pointer(
    launch: &Launch,
    number: usize,
    buffer: usize,
    offset: u64,
) -> Result<Argument, LaunchError> {
    match launch.args.get(buffer) {
        Some(Arg::Buffer(target)) if (offset..MAX_COUNT).contains(&(target.data.len() as u64)) => {
            Ok(Argument::Pointer { buffer, offset: offset as u32 })
        }
        _ => Err(LaunchError::NotModelled {
            number,
            why: "it is not inside a buffer of under 2 GiB",
        }),
    }
}
