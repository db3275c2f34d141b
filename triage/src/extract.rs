//! Takes single launches out of what a `main()` did, for the tools that need a launch file.

use std::collections::BTreeMap;

use warpsmith_kernel::launch::{Arg, Buffer, Element, Launch};
use warpsmith_simulator::{Module, is_module_address};

use crate::recording::{Call, Player, Recording, Step, word};
use crate::workload::{Purpose, Workload};

const MAX_LAUNCHES: usize = 32;
const MAX_BYTES: usize = 8 << 20;

impl Workload {
    /// The launches that stand on their own: those that find the variables as the module has them,
    /// and use no pointer but their arguments. `module` computes what each starts with.
    pub fn launches(&self, module: &Module, work: u64) -> Vec<Launch> {
        match self {
            Self::Launch(launch) => vec![launch.clone()],
            Self::Recording(recording) => launches(recording, module, work),
        }
    }
}

fn launches(recording: &Recording, module: &Module, work: u64) -> Vec<Launch> {
    let mut player = Player::new(module, Purpose::Comparing, work);
    let (mut sizes, mut launches) = (BTreeMap::new(), Vec::new());
    let mut variables = Vec::new();
    for step in &recording.steps {
        match *step {
            Step::Allocate { address, bytes } => drop(sizes.insert(address, bytes)),
            Step::Free { address } => drop(sizes.remove(&address)),
            Step::Symbol { ref name, .. } => {
                variables.extend(player.device.symbol(name).map(|(address, bytes)| {
                    (address, bytes, player.device.read(address, bytes).ok().map(<[u8]>::to_vec))
                }))
            }
            Step::Launch(ref call) => {
                let is_untouched = |(address, bytes, first): &(u64, u64, Option<Vec<u8>>)| {
                    player.device.read(*address, *bytes).ok() == first.as_deref()
                };
                if variables.iter().all(is_untouched) {
                    launches.extend(alone(call, &sizes, &mut player));
                }
            }
            _ => {}
        }
        if launches.len() == MAX_LAUNCHES || player.play(step).is_err() {
            break;
        }
    }
    launches
}

fn alone(call: &Call, sizes: &BTreeMap<u64, u64>, player: &mut Player) -> Option<Launch> {
    let holding = |address: u64| {
        sizes.range(..=address).next_back().filter(|&(start, &bytes)| address - start <= bytes)
    };
    let has_pointer = |bytes: &[u8]| {
        bytes.chunks_exact(8).map(word).any(|it| holding(it).is_some() || is_module_address(it))
    };
    let pointers: Vec<_> =
        call.arguments.iter().map(|it| (it.len() == 8).then(|| word(it))).collect();
    let mut args = Vec::new();
    for (index, (argument, pointer)) in call.arguments.iter().zip(&pointers).enumerate() {
        let Some((&start, &bytes)) = pointer.and_then(holding) else {
            args.push((!has_pointer(argument)).then(|| Arg::Bytes(argument.clone()))?);
            continue;
        };
        let owner = pointers.iter().position(|&it| it == Some(start))?;
        if owner != index {
            args.push(Arg::Pointer { arg: owner, offset: word(argument) - start });
            continue;
        }
        let data = player
            .device
            .read(start, bytes)
            .ok()
            .filter(|data| data.len() <= MAX_BYTES && !has_pointer(data))?
            .to_vec();
        let element = if bytes.is_multiple_of(4) { Element::U32 } else { Element::U8 };
        args.push(Arg::Buffer(Buffer { element, data, expect: Vec::new() }));
    }
    Some(Launch {
        kernel: Some(call.kernel.clone()),
        grid: call.grid,
        block: call.block,
        shared: call.shared,
        args,
    })
}
