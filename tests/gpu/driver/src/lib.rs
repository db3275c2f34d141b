//! A stand-in for `libcuda.so.1`, which runs PTX on the simulator and misbehaves on request.
//!
//! It refuses what the driver API's documentation says that the driver refuses, with the same
//! codes, and after a fault every call fails. It shares no declaration with the code under test.
//! A "cubin" is PTX whose first line is `// -O0` or `// -O3`. These variables steer it:
//!
//! | `STAND_IN_` | Effect |
//! |---|---|
//! | `LOG=FILE` | Each call's name is added to the file |
//! | `FAIL=CALL:CODE` | That call fails |
//! | `ARCH=75`, `PTX=8.0` | The GPU, and the newest PTX that the driver reads |
//! | `REPLACE=OLD>NEW` | The PTX is changed before it runs |
//! | `FAULT=OPCODE`, `HANG=OPCODE`, `CRASH=OPCODE` | A kernel that executes the opcode does that |
//! | `LEVEL=3` | The four above hold only at this level |
//! | `STACK=BYTES` | With less stack, every kernel faults |
//!
//! # Safety
//! Every function needs its pointers to be as `cuda.h` describes them.
#![allow(
    unsafe_code,
    non_snake_case,
    clippy::missing_safety_doc,
    clippy::undocumented_unsafe_blocks
)]

mod device;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::io::Write;
use std::sync::{LazyLock, Mutex};
use std::{fs, ptr, slice};

use device::{Code, Device, setting};
use warpsmith_simulator::KernelCall;

const CONTEXT: usize = 0xc0;

/// What must have happened before a call.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Stage {
    #[default]
    Loaded,
    Initialized,
    Retained,
    Current,
}

static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(Mutex::default);

fn call(name: &str, needs: Stage, body: impl FnOnce(&mut Device) -> Result<(), Code>) -> c_int {
    if let Some(path) = setting("LOG") {
        let mut log = fs::File::options().create(true).append(true).open(path).unwrap();
        log.write_all(format!("{name}\n").as_bytes()).unwrap();
    }
    if let Some(code) =
        setting("FAIL").and_then(|it| it.strip_prefix(&format!("{name}:"))?.parse().ok())
    {
        return code;
    }
    let device = &mut *DEVICE.lock().unwrap();
    let result = match (device.stage, device.fault) {
        (Stage::Loaded, _) if needs > Stage::Loaded => Err(Code::NotInitialized),
        (stage, _) if stage < needs => Err(Code::InvalidContext),
        // A launch is asynchronous, so it is the calls after it that fail.
        (_, Some(fault)) => Err(fault),
        _ => body(device),
    };
    result.err().map_or(0, |code| code as c_int)
}

fn require(condition: bool, otherwise: Code) -> Result<(), Code> {
    condition.then_some(()).ok_or(otherwise)
}

unsafe fn give<T>(out: *mut T, value: T) -> Result<(), Code> {
    unsafe { out.as_mut() }.map(|out| *out = value).ok_or(Code::InvalidValue)
}

/// Writes as much of `text` as fits in `size` bytes, with its NUL.
unsafe fn give_text(out: *mut u8, size: usize, text: &str) {
    let text = [&text.as_bytes()[..text.len().min(size - 1)], &[0]].concat();
    unsafe { out.copy_from(text.as_ptr(), text.len()) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuInit(flags: c_uint) -> c_int {
    call("cuInit", Stage::Loaded, |device| {
        require(flags == 0, Code::InvalidValue).map(|()| device.stage = Stage::Initialized)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDriverGetVersion(version: *mut c_int) -> c_int {
    call("cuDriverGetVersion", Stage::Loaded, |_| unsafe { give(version, 13000) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorName(code: c_int, name: *mut *const c_char) -> c_int {
    let known = match code {
        2 => c"CUDA_ERROR_OUT_OF_MEMORY".as_ptr(),
        100 => c"CUDA_ERROR_NO_DEVICE".as_ptr(),
        218 => c"CUDA_ERROR_INVALID_PTX".as_ptr(),
        700 => c"CUDA_ERROR_ILLEGAL_ADDRESS".as_ptr(),
        _ => ptr::null(),
    };
    unsafe { *name = known };
    known.is_null().into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGet(device: *mut c_int, ordinal: c_int) -> c_int {
    call("cuDeviceGet", Stage::Initialized, |_| unsafe {
        require(ordinal == 0, Code::InvalidDevice).and(give(device, 0))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetName(name: *mut u8, size: c_int, device: c_int) -> c_int {
    call("cuDeviceGetName", Stage::Initialized, |_| {
        require(device == 0, Code::InvalidDevice)
            .map(|()| unsafe { give_text(name, size as usize, "Stand-in") })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetAttribute(
    out: *mut c_int,
    which: c_int,
    device: c_int,
) -> c_int {
    call("cuDeviceGetAttribute", Stage::Initialized, |_| {
        require(device == 0, Code::InvalidDevice)?;
        match which {
            75 => unsafe { give(out, device::arch() / 10) },
            76 => unsafe { give(out, device::arch() % 10) },
            _ => Err(Code::InvalidValue),
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDevicePrimaryCtxRetain(context: *mut usize, ordinal: c_int) -> c_int {
    call("cuDevicePrimaryCtxRetain", Stage::Initialized, |device| {
        require(ordinal == 0, Code::InvalidDevice)?;
        // It is not made current.
        device.stage = Stage::Retained;
        unsafe { give(context, CONTEXT) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetCurrent(context: usize) -> c_int {
    call("cuCtxSetCurrent", Stage::Retained, |device| {
        require(context == CONTEXT, Code::InvalidContext).map(|()| device.stage = Stage::Current)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetLimit(limit: c_int, value: usize) -> c_int {
    call("cuCtxSetLimit", Stage::Current, |device| {
        require(limit == 0, Code::InvalidValue).map(|()| device.stack = value)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSynchronize() -> c_int {
    call("cuCtxSynchronize", Stage::Current, |device| {
        if device.is_stuck {
            std::thread::sleep(std::time::Duration::MAX);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadDataEx(
    module: *mut usize,
    image: *const c_char,
    count: c_uint,
    options: *const c_int,
    values: *const *mut c_void,
) -> c_int {
    call("cuModuleLoadDataEx", Stage::Current, |device| unsafe {
        let (mut log, mut log_size, mut level) = (ptr::null_mut(), 0, 4);
        for index in 0..count as usize {
            match (*options.add(index), *values.add(index)) {
                (5, value) => log = value.cast(),
                (6, value) => log_size = value.addr(),
                (7, value) if value.addr() <= 4 => level = value.addr(),
                _ => return Err(Code::InvalidValue),
            }
        }
        let image = CStr::from_ptr(image).to_str().map_err(|_| Code::InvalidImage)?;
        let loaded = device.load(image, level).inspect_err(|_| {
            if log_size > 0 {
                give_text(log, log_size, "the stand-in cannot load this");
            }
        });
        give(module, loaded?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuModuleUnload(module: usize) -> c_int {
    call("cuModuleUnload", Stage::Current, |device| device.unload(module))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleGetFunction(
    out: *mut usize,
    module: usize,
    name: *const c_char,
) -> c_int {
    call("cuModuleGetFunction", Stage::Current, |device| unsafe {
        give(out, device.find(module, &CStr::from_ptr(name).to_string_lossy())?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuFuncSetAttribute(function: usize, attribute: c_int, value: c_int) -> c_int {
    call("cuFuncSetAttribute", Stage::Current, |device| {
        require(attribute == 8 && (0..=227 << 10).contains(&value), Code::InvalidValue)?;
        device.function(function).map(|function| function.max_shared = value as u32)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemAlloc_v2(address: *mut u64, bytes: usize) -> c_int {
    call("cuMemAlloc_v2", Stage::Current, |device| {
        require(bytes > 0, Code::InvalidValue)?;
        unsafe { give(address, device.allocate(bytes)) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemFree_v2(address: u64) -> c_int {
    call("cuMemFree_v2", Stage::Current, |device| {
        device.memory.remove(&address).map(drop).ok_or(Code::InvalidValue)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyHtoD_v2(to: u64, from: *const u8, bytes: usize) -> c_int {
    call("cuMemcpyHtoD_v2", Stage::Current, |device| {
        device.bytes(to, bytes).map(|to| unsafe { from.copy_to(to.as_mut_ptr(), bytes) })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, bytes: usize) -> c_int {
    call("cuMemcpyDtoH_v2", Stage::Current, |device| {
        device.bytes(from, bytes).map(|from| unsafe { to.copy_from(from.as_ptr(), bytes) })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuLaunchKernel(
    handle: usize,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared: c_uint,
    stream: usize,
    parameters: *const *const u8,
    extra: usize,
) -> c_int {
    call("cuLaunchKernel", Stage::Current, |device| {
        let function = device.function(handle)?.clone();
        require(stream == 0, Code::InvalidHandle)?;
        let has_parameters = function.parameters.is_empty() || !parameters.is_null();
        require(extra == 0 && has_parameters && shared <= function.max_shared, Code::InvalidValue)?;
        let argument = |(index, &size): (usize, &u32)| unsafe {
            slice::from_raw_parts(*parameters.add(index), size as usize).to_vec()
        };
        let arguments = &Vec::from_iter(function.parameters.iter().enumerate().map(argument));
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let kernel = Some(&*function.name);
        device.launch(function.module, &KernelCall { kernel, grid, block, shared, arguments })
    })
}
