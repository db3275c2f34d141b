//! The state behind the calls: modules, memory, and what the last kernel did.

use std::collections::BTreeMap;

use warpsmith_simulator::{self as simulator, KernelCall, Module, Options, Outcome, Reason};

use crate::{Stage, require};

/// The values of `CUresult`.
#[derive(Clone, Copy)]
pub enum Code {
    InvalidValue = 1,
    NotInitialized = 3,
    InvalidDevice = 101,
    InvalidImage = 200,
    InvalidContext = 201,
    InvalidPtx = 218,
    UnsupportedPtxVersion = 222,
    InvalidHandle = 400,
    NotFound = 500,
    IllegalAddress = 700,
}

#[derive(Default)]
pub struct Device {
    pub(crate) stage: Stage,
    pub stack: usize,
    pub fault: Option<Code>,
    pub is_stuck: bool,
    pub memory: BTreeMap<u64, Vec<u8>>,
    /// Each with whether it is to misbehave.
    modules: BTreeMap<usize, (Module, bool)>,
    functions: BTreeMap<usize, Function>,
    last_handle: usize,
}

#[derive(Clone)]
pub struct Function {
    pub module: usize,
    pub name: String,
    pub parameters: Vec<u32>,
    pub max_shared: u32,
}

pub fn setting(name: &str) -> Option<String> {
    std::env::var(format!("STAND_IN_{name}")).ok()
}

pub fn arch() -> i32 {
    setting("ARCH").map_or(90, |arch| arch.parse().unwrap())
}

impl Device {
    pub fn load(&mut self, image: &str, level: usize) -> Result<usize, Code> {
        let level = match image.strip_prefix("// -O") {
            Some(cubin) => cubin[..1].to_owned(),
            None => check_ptx(image).map(|()| level.to_string())?,
        };
        let misbehaves = setting("LEVEL").is_none_or(|only| only == level);
        let replacement = setting("REPLACE").filter(|_| misbehaves);
        let module = match replacement.as_ref().and_then(|it| it.split_once('>')) {
            Some((old, new)) => Module::parse(&image.replace(old, new)),
            None => Module::parse(image),
        };
        self.last_handle += 1;
        self.modules.insert(self.last_handle, (module.map_err(|_| Code::InvalidPtx)?, misbehaves));
        Ok(self.last_handle)
    }

    pub fn unload(&mut self, module: usize) -> Result<(), Code> {
        self.functions.retain(|_, function| function.module != module);
        self.modules.remove(&module).map(drop).ok_or(Code::InvalidValue)
    }

    /// Only the name in the PTX will do.
    pub fn find(&mut self, module: usize, name: &str) -> Result<usize, Code> {
        let mut kernels = self.modules.get(&module).ok_or(Code::InvalidHandle)?.0.kernels();
        let parameters = kernels.find(|it| it.name == name).ok_or(Code::NotFound)?.parameters;
        self.last_handle += 1;
        let function = Function { module, name: name.to_owned(), parameters, max_shared: 48 << 10 };
        self.functions.insert(self.last_handle, function);
        Ok(self.last_handle)
    }

    pub fn function(&mut self, handle: usize) -> Result<&mut Function, Code> {
        self.functions.get_mut(&handle).ok_or(Code::InvalidHandle)
    }

    /// The memory is not cleared.
    pub fn allocate(&mut self, bytes: usize) -> u64 {
        self.last_handle += 1;
        let address = 0x7000_0000_0000 + ((self.last_handle as u64) << 32);
        self.memory.insert(address, vec![0xcd; bytes]);
        address
    }

    pub fn bytes(&mut self, address: u64, count: usize) -> Result<&mut [u8], Code> {
        self.memory.get_mut(&address).and_then(|it| it.get_mut(..count)).ok_or(Code::InvalidValue)
    }

    pub fn launch(&mut self, module: usize, call: &KernelCall) -> Result<(), Code> {
        let (module, misbehaves) = &self.modules[&module];
        let mut simulated = simulator::Device::new(module);
        for (&address, bytes) in &self.memory {
            simulated.allocate(address, bytes.len() as u64).unwrap();
            simulated.write(address, bytes).unwrap();
        }
        let options = Options { steps: 1_000_000, ..Options::default() };
        let run = simulated.launch(call, &options).map_err(|_| Code::InvalidValue)?;
        for (&address, bytes) in &mut self.memory {
            *bytes = simulated.read(address, bytes.len() as u64).unwrap().to_vec();
        }
        // A kernel's output must not be taken for the worker's answer.
        println!("{}\0", String::from_utf8_lossy(&run.output));

        let does = |what: &str| {
            let opcode = setting(what).filter(|_| *misbehaves);
            opcode.is_some_and(|opcode| run.opcodes.names(module).any(|name| name == opcode))
        };
        if does("CRASH") {
            std::process::abort();
        }
        let is_endless = matches!(run.outcome, Outcome::Inconclusive(Reason::StepBudget { .. }));
        self.is_stuck = is_endless || does("HANG");
        let overflows = setting("STACK").is_some_and(|it| self.stack < it.parse().unwrap());
        let faults = overflows || does("FAULT") || matches!(run.outcome, Outcome::Undefined(_));
        self.fault = faults.then_some(Code::IllegalAddress);
        Ok(())
    }
}

fn check_ptx(ptx: &str) -> Result<(), Code> {
    let number = |directive: &str| {
        let value = ptx.lines().find_map(|line| line.strip_prefix(directive));
        value
            .and_then(|it| it.split([',', 'a']).next()?.parse::<f64>().ok())
            .ok_or(Code::InvalidPtx)
    };
    let newest = setting("PTX").map_or(9.0, |version| version.parse().unwrap());
    require(number(".version ")? <= newest, Code::UnsupportedPtxVersion)?;
    require(number(".target sm_")? <= arch().into(), Code::InvalidPtx)
}
