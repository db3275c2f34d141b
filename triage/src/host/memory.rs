//! The program's allocations, and the copies between host and device.
//!
//! Managed and pinned memory exists twice, at one address: in the host's process and in the
//! simulator. What the host changed goes up before each launch, and what the kernels changed comes
//! down when the host waits for them.

use std::collections::BTreeMap;
use std::ops::Range;

use warpsmith_simulator::{RESERVED_ADDRESSES, is_module_address};

use super::server::{Answer, Halt, Server};
use super::wire::Invalid;
use crate::diagnosis::Diagnosis;
use crate::recording::{Step, word};

/// Linux leaves these addresses alone: programs lie below, and their mappings above.
const ADDRESSES: Range<u64> = RESERVED_ADDRESSES.end..0x5000_0000_0000;
/// No address is used twice, and an overrun has far to go before it meets another allocation.
const GAP: u64 = 64 << 20;
const PAGE: usize = 4096;

/// `cudaMemoryType`
const HOST: u64 = 1;
const DEVICE: u64 = 2;

#[derive(Default)]
pub struct Allocations {
    /// By their addresses on the device.
    all: BTreeMap<u64, Allocation>,
    mirrors: Vec<Mirror>,
    /// The addresses that are used up, from the start of [`ADDRESSES`].
    used: u64,
    /// How many the host has made.
    count: u64,
    /// Whether a kernel has run since the mirrors were last brought down.
    are_stale: bool,
}

struct Allocation {
    bytes: u64,
    name: String,
    memory_type: u64,
    is_freed: bool,
}

/// Memory that both sides use directly.
struct Mirror {
    host: u64,
    device: u64,
    /// What both sides held when they were last the same.
    contents: Vec<u8>,
}

impl Allocations {
    /// Says whether the variable is new.
    pub fn add_variable(&mut self, address: u64, bytes: u64, name: String) -> bool {
        let variable =
            Allocation { bytes, name: format!("`{name}`"), memory_type: DEVICE, is_freed: false };
        self.all.insert(address, variable).is_none()
    }

    pub fn memory_type(&self, address: u64) -> u64 {
        self.holding(address).map_or(0, |(_, allocation)| allocation.memory_type)
    }

    /// The live allocations on the device.
    pub fn live(&self) -> impl Iterator<Item = (u64, u64, String)> {
        let live = self.all.iter().filter(|(_, it)| !it.is_freed);
        live.map(|(&address, it)| (address, it.bytes, it.name.clone()))
    }

    pub fn has_two_pointers_into_one(&self, arguments: &[Vec<u8>]) -> bool {
        let pointers = arguments.iter().flat_map(|argument| argument.chunks_exact(8)).map(word);
        let mut starts: Vec<_> =
            pointers.filter_map(|pointer| Some(self.holding(pointer)?.0)).collect();
        starts.sort_unstable();
        starts.windows(2).any(|pair| pair[0] == pair[1])
            || starts.iter().any(|&start| is_module_address(start))
    }

    pub fn explain(&self, address: u64) -> Option<&'static str> {
        match self.holding(address) {
            Some((_, allocation)) => {
                allocation.is_freed.then_some("the host had freed that memory")
            }
            None => (address >= ADDRESSES.end && address >> 47 == 0
                || (1 << 20..1 << 32).contains(&address))
            .then_some("the address looks like one of the host's, which a kernel cannot use"),
        }
    }

    /// For an address at which the host code has crashed.
    pub fn check_host_access(&self, address: u64) -> Result<(), Halt> {
        match self.holding(address).filter(|(_, it)| it.memory_type == DEVICE) {
            Some((_, it)) => Err(fault(
                "wrong-space",
                format!("the host code uses {} directly, which only a kernel can", it.name),
            )),
            None => Ok(()),
        }
    }

    fn holding(&self, address: u64) -> Option<(u64, &Allocation)> {
        let (&start, allocation) = self.all.range(..=address).next_back()?;
        (address - start < allocation.bytes).then_some((start, allocation))
    }

    /// The name of the device memory that a copy or a fill uses. None if the host can reach it.
    fn on_device(&self, address: u64, bytes: u64) -> Result<Option<String>, Halt> {
        let nearest = self.all.range(..=address).next_back();
        let Some((start, it)) =
            nearest.filter(|&(start, it)| address - start < it.bytes || is_ours(address))
        else {
            return Ok(None);
        };
        let (offset, name) = (address - start, &it.name);
        if it.is_freed {
            Err(fault(
                "use-after-free",
                format!("the host copies or fills {name} after it has freed it"),
            ))
        } else if offset.saturating_add(bytes) > it.bytes {
            Err(fault(
                "out-of-bounds",
                format!(
                    "the host copies or fills {bytes} bytes at offset {offset} of {name}, which has {}",
                    it.bytes
                ),
            ))
        } else {
            Ok((it.memory_type == DEVICE).then(|| {
                if offset == 0 { name.clone() } else { format!("{name} from byte {offset}") }
            }))
        }
    }
}

impl Server<'_> {
    pub(super) fn allocate(&mut self, bytes: u64) -> Result<u64, Halt> {
        // `cudaMalloc` promises a multiple of 256 and no more.
        let address = self.next_address(bytes)? + 256;
        self.add(address, bytes, DEVICE).map(|()| address)
    }

    pub(super) fn allocate_mapped(&mut self, bytes: u64, memory_type: u64) -> Result<u64, Halt> {
        let address = self.next_address(bytes)?;
        self.add(address, bytes, memory_type.min(DEVICE + 1))?;
        self.wire.map(address, bytes)?;
        self.add_zeroed_mirror(address, bytes).map(|()| address)
    }

    pub(super) fn register(&mut self, address: u64, bytes: u64) -> Result<(), Halt> {
        self.add(address, bytes, HOST)?;
        self.add_zeroed_mirror(address, bytes)
    }

    pub(super) fn manage_variable(
        &mut self,
        host: u64,
        device: u64,
        bytes: u64,
    ) -> Result<(), Halt> {
        let contents = self.read(device, bytes, "a managed variable".to_owned())?;
        self.wire.poke(host, &contents)?;
        self.allocations.mirrors.push(Mirror { host, device, contents });
        Ok(())
    }

    pub(super) fn free(&mut self, address: u64) -> Answer {
        self.synchronize()?;
        match self
            .allocations
            .all
            .get_mut(&address)
            .filter(|it| !it.is_freed && !is_module_address(address))
        {
            Some(allocation) => allocation.is_freed = true,
            None => return Ok(if address == 0 { Ok(0) } else { Err(Invalid::Value) }),
        }
        // Memory that was only registered goes back to being the host's own.
        if !is_ours(address) {
            self.allocations.all.remove(&address);
        }
        self.allocations.mirrors.retain(|mirror| mirror.device != address);
        self.play(Step::Free { address }).map(|()| Ok(0))
    }

    /// The addresses say which way it goes, as with `cudaMemcpyDefault`.
    pub(super) fn copy(&mut self, to: u64, from: u64, bytes: u64) -> Result<(), Halt> {
        if bytes == 0 {
            return Ok(());
        }
        self.synchronize()?;
        let data = match (
            self.allocations.on_device(to, bytes)?,
            self.allocations.on_device(from, bytes)?,
        ) {
            (Some(_), Some(_)) => return self.play(Step::Copy { to, from, bytes }),
            (Some(_), None) => {
                let data = self.wire.peek(from, bytes)?;
                return self.play(Step::Write { address: to, data });
            }
            (None, Some(name)) => self.read(from, bytes, name)?,
            (None, None) => self.spend(bytes).and_then(|()| Ok(self.wire.peek(from, bytes)?))?,
        };
        Ok(self.wire.poke(to, &data)?)
    }

    pub(super) fn fill(&mut self, address: u64, byte: u8, bytes: u64) -> Answer {
        match self.allocations.on_device(address, bytes)? {
            Some(_) => self.play(Step::Fill { address, byte, bytes })?,
            None if self.allocations.holding(address).is_none() => {
                return Ok(Err(Invalid::Value));
            }
            None => self
                .synchronize()
                .and_then(|()| Ok(self.wire.poke(address, &vec![byte; bytes as usize])?))?,
        }
        Ok(Ok(0))
    }

    pub(super) fn prepare_launch(&mut self) -> Result<(), Halt> {
        let are_stale = std::mem::replace(&mut self.allocations.are_stale, true);
        self.upload(are_stale)
    }

    pub(super) fn synchronize(&mut self) -> Result<(), Halt> {
        if !std::mem::take(&mut self.allocations.are_stale) {
            return Ok(());
        }
        self.upload(true)?;
        for index in 0..self.allocations.mirrors.len() {
            let Mirror { host, device, ref contents } = self.allocations.mirrors[index];
            let bytes = contents.len() as u64;
            let is_unchanged = self
                .player
                .device
                .read(device, bytes)
                .is_ok_and(|now| now == contents)
                && self.player.device.doubts(device, bytes).is_ok_and(|doubts| doubts.is_empty());
            if !is_unchanged {
                let contents =
                    self.read(device, bytes, self.allocations.all[&device].name.clone())?;
                self.wire.poke(host, &contents)?;
                self.allocations.mirrors[index].contents = contents;
            }
        }
        Ok(())
    }

    /// Records that the host sees these bytes.
    pub(super) fn read(&mut self, address: u64, bytes: u64, name: String) -> Result<Vec<u8>, Halt> {
        self.spend(2 * bytes)?;
        let data = self
            .player
            .device
            .read(address, bytes)
            .map_err(crate::outcome::Outcome::from)?
            .to_vec();
        let words = (0..).step_by(8).zip(data.chunks_exact(8).map(word));
        let pointers = words.filter(|&(_, word)| is_module_address(word)).collect();
        let name = format!("{name} after launch {}", self.launches);
        self.play(Step::Read { name, address, bytes, pointers }).map(|()| data)
    }

    /// If the host's copies `are_stale`, what it has not changed in a page may be out of date.
    fn upload(&mut self, are_stale: bool) -> Result<(), Halt> {
        for index in 0..self.allocations.mirrors.len() {
            let Mirror { host, device, ref mut contents } = self.allocations.mirrors[index];
            let now = self.wire.peek(host, contents.len() as u64)?;
            let before = std::mem::replace(contents, now.clone());
            self.spend(now.len() as u64 / 16)?;
            let pages = (0..).step_by(PAGE).zip(now.chunks(PAGE).zip(before.chunks(PAGE)));
            for (mut offset, (now, before)) in pages.filter(|(_, (now, before))| now != before) {
                let is_new =
                    Vec::from_iter(now.iter().zip(before).map(|(a, b)| a != b || !are_stale));
                let mut rest = now;
                for run in is_new.chunk_by(|a, b| a == b) {
                    let data = rest.split_off(..run.len()).expect("the runs make up the page");
                    if run[0] {
                        self.play(Step::Write { address: device + offset, data: data.to_vec() })?;
                    }
                    offset += run.len() as u64;
                }
            }
        }
        Ok(())
    }

    fn add_zeroed_mirror(&mut self, address: u64, bytes: u64) -> Result<(), Halt> {
        self.allocations.mirrors.push(Mirror {
            host: address,
            device: address,
            contents: vec![0; bytes as usize],
        });
        self.play(Step::Fill { address, byte: 0, bytes })
    }

    fn add(&mut self, address: u64, bytes: u64, memory_type: u64) -> Result<(), Halt> {
        self.play(Step::Allocate { address, bytes })?;
        self.allocations.count += 1;
        let name = format!("allocation {}", self.allocations.count);
        self.allocations
            .all
            .insert(address, Allocation { bytes, name, memory_type, is_freed: false });
        Ok(())
    }

    fn next_address(&mut self, bytes: u64) -> Result<u64, Halt> {
        // Each allocation costs something, so that the budget ends before the addresses do.
        self.spend(bytes / 16 + (16 << 10))?;
        let address = ADDRESSES.start + self.allocations.used + GAP;
        self.allocations.used += GAP + bytes.next_multiple_of(GAP);
        Ok(address)
    }
}

fn is_ours(address: u64) -> bool {
    ADDRESSES.contains(&address) || is_module_address(address)
}

fn fault(kind: &str, message: String) -> Halt {
    Halt::Host(Diagnosis::new(kind, message))
}
