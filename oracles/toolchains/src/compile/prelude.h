// What plain CUDA needs from the SDK's headers, for a clang that has none.
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
// A keyword from clang 15 on.
#if __is_identifier(__noinline__)
#define __noinline__ __attribute__((noinline))
#endif

typedef __SIZE_TYPE__ size_t;

// Comes with clang: threadIdx, blockIdx, blockDim, gridDim and warpSize. __syncthreads is built in.
#include <__clang_cuda_builtin_vars.h>

