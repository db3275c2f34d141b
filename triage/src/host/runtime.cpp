// A stand-in for the CUDA runtime, which passes each call to Warpsmith. See wire.rs.
//
// There is one GPU, and each call is complete when it returns, which is one of the orders that
// streams allow. The types come from the SDK's own header, so they are right for every release.

#include <cuda_runtime_api.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern char __start_warpsmith_managed[] __attribute__((weak));
extern char __stop_warpsmith_managed[] __attribute__((weak));

namespace {

typedef uint64_t Word;

enum Request : Word {
  RegisterKernel, RegisterVariable, Allocate, AllocateMapped, RegisterMapped, Free, Copy, Fill,
  SymbolAddress, SymbolSize, MemoryType, Launch, Synchronize, Crash,
};

enum Command : Word { Done, Peek, Poke, Map, Trace };

const int MOST_FRAMES = 32;
const int SHARED_BYTES = 48 << 10;

int server;
pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
__thread cudaError_t last_error;

struct Configuration {
  unsigned grid[3], block[3];
  size_t shared;
};
// A launch's arguments may themselves launch kernels.
__thread Configuration configurations[64];
__thread unsigned depth;

// Warpsmith closes the socket when it has seen enough.
template <class Transfer> void transfer(Transfer call, Word address, size_t bytes) {
  for (char *at = (char *)address; bytes > 0;) {
    ssize_t done = call(server, at, bytes);
    if (done < 0 && errno == EINTR) continue;
    // The program has passed a pointer to nothing, which the real runtime does not survive either.
    if (done < 0 && errno == EFAULT) signal(SIGSEGV, SIG_DFL), raise(SIGSEGV);
    if (done <= 0) _exit(1);
    at += done, bytes -= done;
  }
}

// Makes a request, and does what Warpsmith asks until that has the answer.
template <class... Arguments> cudaError_t ask(void *result, Request request, Arguments... arguments) {
  Word words[10] = {request, Word(arguments)...}, command[3];
  pthread_mutex_lock(&lock);
  transfer(write, Word(words), sizeof words);
  while (transfer(read, Word(command), sizeof command), command[0] != Done) {
    if (command[0] == Peek) transfer(write, command[1], command[2]);
    if (command[0] == Poke) transfer(read, command[1], command[2]);
    if (command[0] == Map)
      mmap((void *)command[1], command[2], PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (command[0] == Trace) {
      void *frames[MOST_FRAMES] = {};
      backtrace(frames, MOST_FRAMES);
      transfer(write, Word(frames), sizeof frames);
    }
  }
  pthread_mutex_unlock(&lock);
  if (command[1] != cudaSuccess) return last_error = cudaError_t(command[1]);
  if (result) memcpy(result, &command[2], sizeof(Word));
  return cudaSuccess;
}

void report_crash(int signal, siginfo_t *info, void *) {
  ask(nullptr, Crash, info->si_addr);
  raise(signal);
}

// The socket comes as standard input, which the program may want for itself.
__attribute__((constructor(101))) void connect() {
  server = fcntl(0, F_DUPFD_CLOEXEC, 100);
  close(0);
  open("/dev/null", O_RDONLY);
  setvbuf(stdout, nullptr, _IOLBF, 0);
  struct sigaction action = {};
  action.sa_sigaction = report_crash;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

cudaError_t launch(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared) {
  return ask(nullptr, Launch, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, arguments);
}

cudaError_t symbol_at(const void *symbol, size_t offset, char **address) {
  cudaError_t error = ask(address, SymbolAddress, symbol);
  *address += offset;
  return error;
}

template <class T> cudaError_t give(T *result, T value) { return *result = value, cudaSuccess; }

template <class Handle> cudaError_t new_handle(Handle *handle) {
  static Word count = 16;
  return give(handle, Handle(__sync_add_and_fetch(&count, 16)));
}

}  // namespace

// A function with nothing to do here, or one that only waits. The name is given to the linker
// alone, so that its parameters may differ from release to release.
#define FUNCTION(name, ...)                    \
  cudaError_t stand_in_##name() asm(#name);    \
  cudaError_t stand_in_##name() { return __VA_ARGS__; }
#define NOTHING(name) FUNCTION(name, cudaSuccess)
#define WAIT(name) FUNCTION(name, ask(nullptr, Synchronize))

NOTHING(cudaSetDevice) NOTHING(cudaSetDeviceFlags) NOTHING(cudaDeviceSetLimit)
NOTHING(cudaDeviceSetCacheConfig) NOTHING(cudaFuncSetCacheConfig) NOTHING(cudaFuncSetAttribute)
NOTHING(cudaEventRecord) NOTHING(cudaEventRecordWithFlags) NOTHING(cudaEventDestroy)
NOTHING(cudaStreamWaitEvent) NOTHING(cudaStreamDestroy) NOTHING(cudaStreamAttachMemAsync)
NOTHING(cudaMemPrefetchAsync) NOTHING(cudaMemAdvise) NOTHING(cudaProfilerStart) NOTHING(cudaProfilerStop)
NOTHING(__cudaRegisterFatBinaryEnd) NOTHING(__cudaUnregisterFatBinary)
WAIT(cudaDeviceSynchronize) WAIT(cudaThreadSynchronize) WAIT(cudaDeviceReset)
WAIT(cudaStreamSynchronize) WAIT(cudaStreamQuery) WAIT(cudaEventSynchronize) WAIT(cudaEventQuery)

extern "C" {

// What the compiler's own code calls.

void **__cudaRegisterFatBinary(void *) { return (void **)&server; }
void __cudaRegisterFunction(void **, const char *stub, char *, const char *name) {
  ask(nullptr, RegisterKernel, stub, name, strlen(name));
}
void __cudaRegisterVar(void **, char *shadow, char *, const char *name) {
  bool is_managed = shadow >= __start_warpsmith_managed && shadow < __stop_warpsmith_managed;
  ask(nullptr, RegisterVariable, shadow, name, strlen(name), is_managed);
}
void __cudaRegisterManagedVar(void **, char **pointer, char *, const char *name, int, size_t bytes) {
  *pointer = (char *)aligned_alloc(256, (bytes + 255) / 256 * 256);
  ask(nullptr, RegisterVariable, *pointer, name, strlen(name), true);
}
char __cudaInitModule(void **) { return 1; }
cudaError_t __cudaGetKernel(const void **kernel, const void *stub) { return give(kernel, stub); }
cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared) {
  return launch(kernel, grid, block, arguments, shared);
}
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *) {
  configurations[depth++ % 64] = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
  Configuration &it = configurations[--depth % 64];
  *grid = dim3(it.grid[0], it.grid[1], it.grid[2]);
  *block = dim3(it.block[0], it.block[1], it.block[2]);
  *stream = nullptr;
  return give(shared, it.shared);
}

// Launches.

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t) {
  return launch(kernel, grid, block, arguments, shared);
}
cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t) {
  return launch(kernel, grid, block, arguments, shared);
}
#if CUDART_VERSION >= 11080
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
  return launch(kernel, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes);
}
#endif
cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t function, void *data) {
  cudaError_t error = ask(nullptr, Synchronize);
  return function(data), error;
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned) {
  return callback(stream, ask(nullptr, Synchronize), data), cudaSuccess;
}

// Memory.

cudaError_t cudaMalloc(void **pointer, size_t bytes) { return ask(pointer, Allocate, bytes); }
cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t) { return cudaMalloc(pointer, bytes); }
cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * height);
}
cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned) { return ask(pointer, AllocateMapped, bytes, cudaMemoryTypeManaged); }
cudaError_t cudaMallocHost(void **pointer, size_t bytes) { return ask(pointer, AllocateMapped, bytes, cudaMemoryTypeHost); }
cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned) { return cudaMallocHost(pointer, bytes); }
cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned) { return ask(nullptr, RegisterMapped, pointer, bytes); }
cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned) { return give(device, host); }
cudaError_t cudaFree(void *pointer) { return ask(nullptr, Free, pointer); }
cudaError_t cudaFreeAsync(void *pointer, cudaStream_t) { return cudaFree(pointer); }
cudaError_t cudaFreeHost(void *pointer) { return cudaFree(pointer); }
cudaError_t cudaHostUnregister(void *pointer) { return cudaFree(pointer); }
cudaError_t cudaMemGetInfo(size_t *free, size_t *total) { return *free = 1ul << 30, give(total, 2ul << 30); }
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  Word type = 0;
  cudaError_t error = ask(&type, MemoryType, pointer);
  *attributes = {};
  attributes->type = cudaMemoryType(type);
  attributes->devicePointer = type == cudaMemoryTypeUnregistered ? nullptr : (void *)pointer;
  attributes->hostPointer = type == cudaMemoryTypeDevice ? nullptr : (void *)pointer;
  return error;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind) { return ask(nullptr, Copy, to, from, bytes); }
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpy(to, from, bytes, kind);
}
cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind) {
  cudaError_t error = cudaSuccess;
  for (size_t row = 0; row < height && !error; row++)
    error = cudaMemcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width, kind);
  return error;
}
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}
cudaError_t cudaMemset(void *to, int byte, size_t bytes) { return ask(nullptr, Fill, to, byte, bytes); }
cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t) { return cudaMemset(to, byte, bytes); }
cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height) {
  cudaError_t error = cudaSuccess;
  for (size_t row = 0; row < height && !error; row++) error = cudaMemset((char *)to + row * pitch, byte, width);
  return error;
}

// Symbols.

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) { return ask(address, SymbolAddress, symbol); }
cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) { return ask(bytes, SymbolSize, symbol); }
cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  char *to = nullptr;
  cudaError_t error = symbol_at(symbol, offset, &to);
  return error ? error : cudaMemcpy(to, from, bytes, kind);
}
cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  char *from = nullptr;
  cudaError_t error = symbol_at(symbol, offset, &from);
  return error ? error : cudaMemcpy(to, from, bytes, kind);
}
cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}

// Streams and events.

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return new_handle(stream); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) { return new_handle(stream); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int) { return new_handle(stream); }
cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) { return *least = 0, give(greatest, 0); }
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) { return give(status, cudaStreamCaptureStatusNone); }
cudaError_t cudaEventCreate(cudaEvent_t *event) { return new_handle(event); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) { return new_handle(event); }
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t, cudaEvent_t) { return give(milliseconds, 1.0f); }

// Errors.

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() {
  cudaError_t error = last_error;
  return last_error = cudaSuccess, error;
}
const char *cudaGetErrorName(cudaError_t error) {
  return error == cudaSuccess ? "cudaSuccess"
       : error == cudaErrorInvalidConfiguration ? "cudaErrorInvalidConfiguration"
       : error == cudaErrorInvalidSymbol ? "cudaErrorInvalidSymbol" : "cudaErrorInvalidValue";
}
const char *cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess ? "no error"
       : error == cudaErrorInvalidConfiguration ? "invalid configuration argument"
       : error == cudaErrorInvalidSymbol ? "invalid device symbol" : "invalid argument";
}

// The GPU. It is small, so that programs which size their grids by it stay quick.

cudaError_t cudaGetDevice(int *device) { return give(device, 0); }
cudaError_t cudaGetDeviceCount(int *count) { return give(count, 1); }
cudaError_t cudaRuntimeGetVersion(int *version) { return give(version, CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int *version) { return give(version, CUDART_VERSION); }
cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit) { return give(value, 8ul << 20); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *it, int) {
  *it = {};
  strcpy(it->name, "Warpsmith simulator");
  it->major = WARPSMITH_ARCH / 10, it->minor = WARPSMITH_ARCH % 10;
  it->multiProcessorCount = 2, it->warpSize = 32, it->maxBlocksPerMultiProcessor = 32;
  it->maxThreadsPerBlock = 1024, it->maxThreadsPerMultiProcessor = 2048;
  it->maxThreadsDim[0] = it->maxThreadsDim[1] = 1024, it->maxThreadsDim[2] = 64;
  it->maxGridSize[0] = INT32_MAX, it->maxGridSize[1] = it->maxGridSize[2] = 65535;
  it->totalGlobalMem = 2ul << 30, it->totalConstMem = 64 << 10, it->l2CacheSize = 4 << 20;
  it->sharedMemPerBlock = SHARED_BYTES;
  it->sharedMemPerMultiprocessor = it->sharedMemPerBlockOptin = 163 << 10;
  it->regsPerBlock = it->regsPerMultiprocessor = 65536, it->memoryBusWidth = 256;
  it->unifiedAddressing = it->managedMemory = it->concurrentManagedAccess = it->canMapHostMemory = 1;
  it->concurrentKernels = it->asyncEngineCount = it->cooperativeLaunch = it->memoryPoolsSupported = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp it;
  cudaGetDeviceProperties(&it, device);
  switch (attribute) {
#define ATTRIBUTE(name, field) case cudaDevAttr##name: return give(value, int(it.field));
    ATTRIBUTE(ComputeCapabilityMajor, major) ATTRIBUTE(ComputeCapabilityMinor, minor)
    ATTRIBUTE(MultiProcessorCount, multiProcessorCount) ATTRIBUTE(WarpSize, warpSize)
    ATTRIBUTE(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor)
    ATTRIBUTE(MaxThreadsPerBlock, maxThreadsPerBlock) ATTRIBUTE(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)
    ATTRIBUTE(MaxBlockDimX, maxThreadsDim[0]) ATTRIBUTE(MaxBlockDimY, maxThreadsDim[1]) ATTRIBUTE(MaxBlockDimZ, maxThreadsDim[2])
    ATTRIBUTE(MaxGridDimX, maxGridSize[0]) ATTRIBUTE(MaxGridDimY, maxGridSize[1]) ATTRIBUTE(MaxGridDimZ, maxGridSize[2])
    ATTRIBUTE(TotalConstantMemory, totalConstMem) ATTRIBUTE(L2CacheSize, l2CacheSize)
    ATTRIBUTE(MaxSharedMemoryPerBlock, sharedMemPerBlock) ATTRIBUTE(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)
    ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor)
    ATTRIBUTE(MaxRegistersPerBlock, regsPerBlock) ATTRIBUTE(MaxRegistersPerMultiprocessor, regsPerMultiprocessor)
    ATTRIBUTE(GlobalMemoryBusWidth, memoryBusWidth) ATTRIBUTE(UnifiedAddressing, unifiedAddressing)
    ATTRIBUTE(ManagedMemory, managedMemory) ATTRIBUTE(ConcurrentManagedAccess, concurrentManagedAccess)
    ATTRIBUTE(CanMapHostMemory, canMapHostMemory) ATTRIBUTE(ConcurrentKernels, concurrentKernels)
    ATTRIBUTE(CooperativeLaunch, cooperativeLaunch) ATTRIBUTE(MemoryPoolsSupported, memoryPoolsSupported)
  case cudaDevAttrClockRate:
  case cudaDevAttrMemoryClockRate: return give(value, 1000000);
  default: return give(value, 0);
  }
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *it, const void *) {
  *it = {};
  it->ptxVersion = it->binaryVersion = WARPSMITH_ARCH;
  it->maxThreadsPerBlock = 1024, it->numRegs = 32, it->maxDynamicSharedSizeBytes = SHARED_BYTES;
  return cudaSuccess;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *, int, size_t) { return give(blocks, 2); }
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *, int, size_t, unsigned) { return give(blocks, 2); }

}  // extern "C"
