//! Runs a launch file's kernel on memory of its own, and judges what it leaves in the buffers.

use std::collections::BTreeSet;

use thiserror::Error;
use warpsmith_kernel::launch::{Arg, Buffers, Expected, Launch};

use crate::address::{RESERVED_ADDRESSES, Space};
use crate::device::{Device, KernelCall, MemoryError, Options, looks_like_padding};
use crate::flaw::Cause;
use crate::limits;
use crate::machine::{Geometry, Tracer};
use crate::memory::{Allocation, Contents, Label};
use crate::module::{Function, Module, demangle};
use crate::report::{Doubt, Outcome, Place, Provenance, Reason, Run, Thread, Unsettled, Use};

/// Why a launch does not fit its module.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum LaunchError {
    #[error("the PTX has no kernel")]
    NoKernel,
    #[error("the PTX has no kernel named `{name}`; it has {}", listed(.kernels))]
    UnknownKernel { name: String, kernels: Vec<String> },
    #[error("set `kernel` to one of {}", listed(.candidates))]
    AmbiguousKernel { candidates: Vec<String> },
    #[error("`{kernel}` takes {parameters} arguments, and the launch gives {arguments}")]
    ArgumentCount { kernel: String, parameters: usize, arguments: usize },
    #[error("argument {arg} has {given} bytes, and that parameter of `{kernel}` has {taken}")]
    ArgumentSize { kernel: String, arg: usize, given: usize, taken: u32 },
    #[error("argument {arg} points into argument {target}, which is not a buffer")]
    NotABuffer { arg: usize, target: usize },
    #[error("a block has 1 to {} threads, and {block:?} does not", limits::BLOCK_THREADS)]
    BlockSize { block: [u32; 3] },
    #[error(
        "a grid has at least one block and at most {} threads, and {grid:?} does not",
        limits::GRID_THREADS
    )]
    GridSize { grid: [u32; 3] },
    #[error("`{kernel}` does not allow a block of {block:?}: see its `{directive}`")]
    LaunchBounds { kernel: String, block: [u32; 3], directive: &'static str },
    #[error(
        "{bytes} bytes of dynamic shared memory are past the limit of {}",
        limits::SHARED_BYTES
    )]
    SharedSize { bytes: u32 },
    #[error("the launch has no {0} to trace")]
    NoSuchThread(Thread),
    #[error(transparent)]
    Memory(#[from] MemoryError),
}

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let mut shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    shown.extend((names.len() > SHOWN).then(|| format!("and {} more", names.len() - SHOWN)));
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}

/// Runs one launch.
///
/// In a finished run, every element that misses its `expect` is a real miss: if an approximate
/// instruction could be the reason, the run is inconclusive instead.
pub fn run(module: &Module, launch: &Launch, options: &Options) -> Result<Run, LaunchError> {
    let (mut device, run, _) = start(module, launch, options)?;
    let Run {
        outcome,
        statistics,
        opcodes,
        output,
        print_ends,
        mut unsettled,
        steered_by,
        benign_races,
        accesses,
        trace,
    } = run;
    let outcome = match outcome {
        Outcome::Finished(()) => results(&mut device, launch, steered_by.as_ref(), &mut unsettled),
        Outcome::Undefined(violation) => Outcome::Undefined(violation),
        Outcome::Inconclusive(reason) => Outcome::Inconclusive(reason),
    };
    Ok(Run {
        outcome,
        statistics,
        opcodes,
        output,
        print_ends,
        unsettled,
        steered_by,
        benign_races,
        accesses,
        trace,
    })
}

/// How element `index` of argument `arg` got its value, or None if nothing stored to it. This runs
/// the launch twice, the second time tracing the thread that stored last.
pub fn explain(
    module: &Module,
    launch: &Launch,
    options: &Options,
    arg: usize,
    index: usize,
) -> Result<Option<Provenance>, LaunchError> {
    let Some(Arg::Buffer(buffer)) = launch.args.get(arg) else { return Ok(None) };
    let (device, ..) = start(module, launch, options)?;
    let (allocation, size) =
        (&device.memory.allocations[position(&device, arg)], buffer.element.size());
    let mut bytes = (0..buffer.data.len()).skip(index.saturating_mul(size)).take(size);
    let Some((offset, (store, thread))) =
        bytes.find_map(|offset| Some((offset, device.last_store(allocation, offset)?)))
    else {
        return Ok(None);
    };

    let (.., tracer) = start(module, launch, &Options { trace: Some(thread), ..options.clone() })?;
    let element = offset as u64..((index + 1) * size) as u64;
    let slices = tracer
        .iter()
        .flat_map(|tracer| element.clone().flat_map(|offset| tracer.slice(address(arg) + offset)));
    let ops: BTreeSet<_> = slices.chain([store]).map(|pc| pc as usize).collect();
    let lines: BTreeSet<_> = ops.iter().map(|&pc| module.sites[pc].line).collect();
    let opcodes: BTreeSet<_> =
        ops.iter().map(|&pc| module.forms[usize::from(module.code[pc].form)].to_string()).collect();
    Ok(Some(Provenance {
        store: module.place(store),
        thread,
        lines: lines.into_iter().collect(),
        opcodes: opcodes.into_iter().collect(),
    }))
}

/// Buffers are aligned as `cudaMalloc` aligns them, and so far apart that no 32-bit index into one
/// reaches another.
fn address(arg: usize) -> u64 {
    RESERVED_ADDRESSES.end + (arg as u64 + 1) * 0x23_4567_8a00 + 0x100
}

/// Whether `value` is the address that a run gives to a byte of one of the launch's buffers, or its end.
pub fn is_buffer_address(launch: &Launch, value: u64) -> bool {
    launch
        .buffers()
        .any(|(arg, buffer)| value.wrapping_sub(address(arg)) <= buffer.data.len() as u64)
}

fn position(device: &Device, arg: usize) -> usize {
    device.memory.below(address(arg)).expect("every buffer is allocated")
}

fn start<'m>(
    module: &'m Module,
    launch: &Launch,
    options: &Options,
) -> Result<(Device<'m>, Run<()>, Option<Tracer>), LaunchError> {
    let mut device = Device::new(module);
    let mut arguments = Vec::with_capacity(launch.args.len());
    for (number, arg) in launch.args.iter().enumerate() {
        arguments.push(match *arg {
            Arg::Buffer(ref buffer) => {
                device.check_room(address(number), buffer.data.len() as u64)?;
                let contents = Contents::new(buffer.data.clone());
                device.memory.insert(Allocation::new(
                    address(number),
                    Space::Global,
                    Label::Argument(number),
                    contents,
                ));
                address(number).to_le_bytes().into()
            }
            Arg::Scalar { element, bits } => bits.to_le_bytes()[..element.size()].into(),
            Arg::Bytes(ref bytes) => bytes.clone(),
            Arg::Pointer { arg: target, offset } => match launch.args.get(target) {
                Some(Arg::Buffer(_)) => address(target).wrapping_add(offset).to_le_bytes().into(),
                _ => return Err(LaunchError::NotABuffer { arg: number, target }),
            },
        });
    }
    let &Launch { ref kernel, grid, block, shared, .. } = launch;
    let call = KernelCall { kernel: kernel.as_deref(), grid, block, shared, arguments: &arguments };
    let (run, tracer) = device.launch_traced(&call, options)?;
    Ok((device, run, tracer))
}

pub(crate) fn check(
    kernel: &Function,
    call: &KernelCall,
    options: &Options,
) -> Result<Geometry, LaunchError> {
    let &KernelCall { grid, block, shared, arguments, .. } = call;
    let (name, parameters) = (|| demangle(&kernel.name), &kernel.signature.parameters);
    let volume = |shape: [u32; 3]| shape.into_iter().map(u128::from).product::<u128>();
    let bounds = |directive| LaunchError::LaunchBounds { kernel: name(), block, directive };
    let geometry = Geometry { grid, block };
    if !(1..=limits::BLOCK_THREADS.into()).contains(&volume(block)) {
        return Err(LaunchError::BlockSize { block });
    } else if !(1..=limits::GRID_THREADS.into())
        .contains(&(volume(grid) * u128::from(geometry.stride())))
    {
        return Err(LaunchError::GridSize { grid });
    } else if kernel.max_threads.is_some_and(|most| volume(block) > most.into()) {
        return Err(bounds(".maxntid"));
    } else if kernel.required_block.is_some_and(|required| required != block) {
        return Err(bounds(".reqntid"));
    } else if u64::from(shared) > limits::SHARED_BYTES {
        return Err(LaunchError::SharedSize { bytes: shared });
    } else if parameters.len() != arguments.len() {
        return Err(LaunchError::ArgumentCount {
            kernel: name(),
            parameters: parameters.len(),
            arguments: arguments.len(),
        });
    } else if let Some(thread) = options.trace.filter(|&thread| geometry.number(thread).is_none()) {
        return Err(LaunchError::NoSuchThread(thread));
    }
    for (arg, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
        let (given, taken) = (argument.len(), parameter.bytes.unwrap_or(0));
        if given != taken as usize {
            return Err(LaunchError::ArgumentSize { kernel: name(), arg, given, taken });
        }
    }
    Ok(geometry)
}

/// The buffers are observable, so their flaws are judged here.
fn results(
    device: &mut Device,
    launch: &Launch,
    steered_by: Option<&Place>,
    unsettled: &mut Vec<Unsettled>,
) -> Outcome {
    let inconclusive =
        |place: Place, suspected| Outcome::Inconclusive(Reason::Inexact { place, suspected });
    for (arg, buffer) in launch.buffers() {
        let allocation = &device.memory.allocations[position(device, arg)];
        for (offset, flaw) in allocation.contents.flawed(0..buffer.data.len()) {
            let index = offset / buffer.element.size();
            let why = match buffer.expect.get(index) {
                _ if flaw.origin.cause() == Cause::Inexact => Doubt::Inexact,
                Some(Expected::Any) => Doubt::Undefined,
                None if looks_like_padding(allocation, offset, flaw) => Doubt::Undefined,
                _ => {
                    let violation =
                        device.blame(allocation, offset, flaw, Use::Element { arg, index });
                    let violation = violation.expect("only a store can flaw a buffer");
                    return match steered_by {
                        Some(place) => inconclusive(place.clone(), Some(Box::new(violation))),
                        None => Outcome::Undefined(violation),
                    };
                }
            };
            match unsettled.last_mut() {
                Some(last) if last.arg == arg && last.why == why && last.elements.end >= index => {
                    last.elements.end = index + 1
                }
                _ => unsettled.push(Unsettled { arg, elements: index..index + 1, why }),
            }
        }
    }

    let mut buffers: Buffers = vec![Vec::new(); launch.args.len()];
    for (arg, _) in launch.buffers() {
        let index = position(device, arg);
        buffers[arg] = std::mem::take(&mut device.memory.allocations[index].contents.bytes);
    }
    if steered_by.is_none() && unsettled.is_empty() {
        return Outcome::Finished(buffers);
    }
    let excuse = launch.differences(&buffers).find_map(|miss| {
        let (contents, size) =
            (&device.memory.allocations[position(device, miss.arg)].contents, miss.element.size());
        let inexact = contents
            .flawed(miss.index * size..(miss.index + 1) * size)
            .find_map(|(_, flaw)| flaw.origin.index());
        inexact.map(|pc| device.module.place(pc)).or(steered_by.cloned())
    });
    excuse.map_or(Outcome::Finished(buffers), |place| inconclusive(place, None))
}
