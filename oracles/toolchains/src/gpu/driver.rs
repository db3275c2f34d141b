//! The few calls of `cuda.h` that we need, all of them there since CUDA 9.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;

use serde::{Deserialize, Serialize};

/// The name that the driver installs. `libcuda.so` may be the toolkit's stub.
const LIBRARY: &str = "libcuda.so.1";
const LOG_BYTES: usize = 16 << 10;

type Handle = *mut c_void;
pub type Address = u64;

/// Declares what we take from `cuda.h`, and lists it for the test that compares the two.
macro_rules! cuda_h {
    ($(const $constant:ident = $value:expr;)* $(fn $symbol:ident($($parameter:ty),*);)*) => {
        $(pub const $constant: c_int = $value;)*

        pub struct Driver {
            $($symbol: unsafe extern "C" fn($($parameter),*) -> c_int,)*
            /// Keeps the functions above loaded.
            _loaded: libloading::Library,
        }

        impl Driver {
            pub fn load() -> Result<Self, libloading::Error> {
                // SAFETY: the types are those in `cuda.h`, and the pointers do not outlive the
                // library. Loading runs its initializers, which is what this process is for.
                unsafe {
                    let library = libloading::Library::new(LIBRARY)?;
                    Ok(Self { $($symbol: *library.get(stringify!($symbol))?,)* _loaded: library })
                }
            }
        }

        #[cfg(test)]
        const CONSTANTS: &[(&str, c_int)] = &[$((stringify!($constant), $value)),*];
        #[cfg(test)]
        const FUNCTIONS: &[(&str, &[usize])] =
            &[$((stringify!($symbol), &[$(size_of::<$parameter>()),*])),*];
    };
}

cuda_h! {
    const CUDA_SUCCESS = 0;
    const CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222;
    const CUDA_ERROR_ILLEGAL_ADDRESS = 700;
    const CUDA_ERROR_LAUNCH_TIMEOUT = 702;
    const CUDA_ERROR_ASSERT = 710;
    const CUDA_ERROR_HARDWARE_STACK_ERROR = 714;
    const CUDA_ERROR_LAUNCH_FAILED = 719;
    const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
    const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
    const CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;
    const CU_JIT_ERROR_LOG_BUFFER = 5;
    const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6;
    const CU_JIT_OPTIMIZATION_LEVEL = 7;
    const CU_LIMIT_STACK_SIZE = 0;

    fn cuInit(c_uint);
    fn cuDriverGetVersion(*mut c_int);
    fn cuGetErrorName(c_int, *mut *const c_char);
    fn cuDeviceGet(*mut c_int, c_int);
    fn cuDeviceGetName(*mut c_char, c_int, c_int);
    fn cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    fn cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    fn cuCtxSetCurrent(Handle);
    fn cuCtxSetLimit(c_int, usize);
    fn cuCtxSynchronize();
    fn cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_int, *mut *mut c_void);
    fn cuModuleUnload(Handle);
    fn cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    fn cuFuncSetAttribute(Handle, c_int, c_int);
    fn cuMemAlloc_v2(*mut Address, usize);
    fn cuMemFree_v2(Address);
    fn cuMemcpyHtoD_v2(Address, *const c_void, usize);
    fn cuMemcpyDtoH_v2(*mut c_void, Address, usize);
    fn cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *mut c_void, *mut *mut c_void
    );
}

/// A call that did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{call} gave {name}{}", if log.is_empty() { String::new() } else { format!(": {log}") })]
pub struct DriverError {
    pub call: String,
    pub code: i32,
    /// Such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub name: String,
    /// What the driver's assembler said.
    pub log: String,
}

/// What the driver says of itself and of its first GPU.
#[derive(Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub capability: (u32, u32),
    /// 13000 for CUDA 13.0.
    pub version: u32,
}

pub struct Module(Handle);

/// Calls a function of the driver, and turns its status into a result.
macro_rules! call {
    ($driver:ident.$symbol:ident($($argument:expr),*)) => {
        $driver.check(stringify!($symbol), ($driver.$symbol)($($argument),*))
    };
}

impl DriverError {
    /// Whether the kernel did something that the hardware forbids.
    pub(super) fn is_fault(&self) -> bool {
        matches!(
            self.code,
            CUDA_ERROR_ILLEGAL_ADDRESS | CUDA_ERROR_ASSERT | CUDA_ERROR_HARDWARE_STACK_ERROR
                ..=CUDA_ERROR_LAUNCH_FAILED
        )
    }
}

impl Driver {
    /// Makes the first GPU's primary context this thread's.
    pub fn start(&self) -> Result<Identity, DriverError> {
        let (mut version, mut device, mut major, mut minor) = (0, 0, 0, 0);
        let (mut name, mut context) = ([0u8; 256], ptr::null_mut());
        // SAFETY: each pointer is to a live variable of the type that the call writes, and the
        // length is within the array.
        unsafe {
            call!(self.cuInit(0))?;
            call!(self.cuDriverGetVersion(&mut version))?;
            call!(self.cuDeviceGet(&mut device, 0))?;
            call!(self.cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
            for (value, attribute) in [
                (&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                (&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
            ] {
                call!(self.cuDeviceGetAttribute(value, attribute, device))?;
            }
            call!(self.cuDevicePrimaryCtxRetain(&mut context, device))?;
            call!(self.cuCtxSetCurrent(context))?;
        }
        let capability = (major as u32, minor as u32);
        Ok(Identity { name: text(&name), capability, version: version as u32 })
    }

    pub fn set_stack(&self, bytes: usize) -> Result<(), DriverError> {
        // SAFETY: it takes no pointer.
        unsafe { call!(self.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes)) }
    }

    /// `image` is a cubin, or PTX, which the driver assembles at `level`.
    pub fn load_module(&self, mut image: Vec<u8>, level: u8) -> Result<Module, DriverError> {
        image.push(0);
        let (mut module, mut log) = (ptr::null_mut(), vec![0u8; LOG_BYTES]);
        let mut options = [
            CU_JIT_ERROR_LOG_BUFFER,
            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            CU_JIT_OPTIMIZATION_LEVEL,
        ];
        // A number is passed in place of a pointer, not behind one.
        let number = ptr::without_provenance_mut;
        let mut values = [log.as_mut_ptr().cast(), number(LOG_BYTES - 1), number(level.into())];
        let (count, options, values) = (options.len(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the image ends in NUL, both arrays have `count` entries, and the log is larger
        // than the driver is told.
        let loaded = unsafe {
            let image = image.as_ptr().cast();
            call!(self.cuModuleLoadDataEx(&mut module, image, count as c_uint, options, values))
        };
        loaded.map(|()| Module(module)).map_err(|error| DriverError { log: text(&log), ..error })
    }

    pub fn unload_module(&self, module: Module) -> Result<(), DriverError> {
        // SAFETY: the handle came from the driver, and is used up here.
        unsafe { call!(self.cuModuleUnload(module.0)) }
    }

    /// A new allocation that holds `bytes`.
    pub fn upload(&self, bytes: &[u8]) -> Result<Address, DriverError> {
        let mut address = 0;
        // SAFETY: the address is written to a live variable, and the copy stays within `bytes`.
        unsafe {
            // The driver refuses to allocate nothing.
            call!(self.cuMemAlloc_v2(&mut address, bytes.len().max(1)))?;
            if !bytes.is_empty() {
                call!(self.cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), bytes.len()))?;
            }
        }
        Ok(address)
    }

    /// Copies an allocation into `bytes`, and frees it.
    pub fn download(&self, address: Address, bytes: &mut [u8]) -> Result<(), DriverError> {
        // SAFETY: the copy stays within `bytes`, and the driver checks the address.
        unsafe {
            if !bytes.is_empty() {
                call!(self.cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), address, bytes.len()))?;
            }
            call!(self.cuMemFree_v2(address))
        }
    }

    /// Runs a kernel to its end.
    ///
    /// # Safety
    /// `arguments` must have the number and the sizes of the kernel's parameters.
    pub unsafe fn launch(
        &self,
        module: &Module,
        kernel: &CStr,
        [[gx, gy, gz], [bx, by, bz]]: [[u32; 3]; 2],
        shared: u32,
        arguments: &mut [Vec<u8>],
    ) -> Result<(), DriverError> {
        let mut pointers: Vec<*mut c_void> =
            arguments.iter_mut().map(|bytes| bytes.as_mut_ptr().cast()).collect();
        let pointers = if pointers.is_empty() { ptr::null_mut() } else { pointers.as_mut_ptr() };
        let (mut function, stream, extra) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the module is loaded, the name ends in NUL, and the caller vouches for the rest.
        unsafe {
            call!(self.cuModuleGetFunction(&mut function, module.0, kernel.as_ptr()))?;
            if shared > 0 {
                // Without this a block gets at most 48 KiB.
                let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                call!(self.cuFuncSetAttribute(function, attribute, shared as c_int))?;
            }
            call!(self.cuLaunchKernel(
                function, gx, gy, gz, bx, by, bz, shared, stream, pointers, extra
            ))?;
            call!(self.cuCtxSynchronize())
        }
    }

    fn check(&self, call: &str, code: c_int) -> Result<(), DriverError> {
        if code == CUDA_SUCCESS {
            return Ok(());
        }
        let mut name = ptr::null();
        // SAFETY: the call gives a static C string, or null for a code that it does not know.
        let name = unsafe {
            (self.cuGetErrorName)(code, &mut name);
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        };
        let name = name.unwrap_or_else(|| format!("error {code}"));
        Err(DriverError { call: call.to_owned(), code, name, log: String::new() })
    }
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::{CONSTANTS, FUNCTIONS};
    use crate::Toolchains;

    const CHECKS: &str = "#include <cuda.h>
        #include <string_view>
        #define TEXT(name) #name
        #define SYMBOL(name) std::string_view(TEXT(name))
        template <size_t... Sizes, class... Parameters>
        constexpr bool takes(CUresult (*)(Parameters...)) {
          return ((sizeof(Parameters) == Sizes) && ...);
        }
        int main() {}\n";

    #[test]
    #[ignore = "needs g++ and the CUDA headers"]
    fn each_symbol_signature_and_constant_is_as_in_the_header() {
        let toolchains = Toolchains::from_environment();
        let include = format!("-I{}/include", toolchains.sdk().unwrap().root.display());
        let compiler = toolchains.host_compiler().unwrap();
        let mut source = CHECKS.to_owned();
        for (name, value) in CONSTANTS {
            source += &format!("static_assert({name} == {value});\n");
        }
        for (symbol, sizes) in FUNCTIONS {
            let (name, sizes) = (symbol.trim_end_matches("_v2"), format!("{sizes:?}"));
            source += &format!("static_assert(SYMBOL({name}) == \"{symbol}\");\n");
            source +=
                &format!("static_assert(takes<{}>({name}));\n", sizes.trim_matches(['[', ']']));
        }
        compiler.build(&source, &[&include]).unwrap();
        assert!(
            compiler.build(&source.replace("takes<8, 8>", "takes<8, 4>"), &[&include]).is_err()
        );
    }
}
