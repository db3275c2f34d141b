// What nvcc has and clang lacks. It is included after the SDK's headers.

// The stand-in runtime keeps the host's copy of each variable in this section up to date.
#undef __managed__
#ifdef __CUDA_ARCH__
#define __managed__ __device__
#else
#define __managed__ __device__ __attribute__((section("warpsmith_managed")))
#endif

// Device code may use `new` without asking for it.
#include <new>

// The SDK builds `__dp4a` and `__dp2a` on functions that are built into nvcc.
#define WARPSMITH_DOT_PRODUCT(T, name, instruction)                                  \
  extern "C" __device__ T __nv_##name##_impl(T a, T b, T c) {                        \
    asm(instruction " %0, %1, %2, %3;" : "=r"(c) : "r"(a), "r"(b), "r"(c));          \
    return c;                                                                        \
  }
WARPSMITH_DOT_PRODUCT(int, idp4a_s_s, "dp4a.s32.s32")
WARPSMITH_DOT_PRODUCT(int, idp2a_lo_s_s, "dp2a.lo.s32.s32")
WARPSMITH_DOT_PRODUCT(int, idp2a_hi_s_s, "dp2a.hi.s32.s32")
WARPSMITH_DOT_PRODUCT(unsigned, idp4a_u_u, "dp4a.u32.u32")
WARPSMITH_DOT_PRODUCT(unsigned, idp2a_lo_u_u, "dp2a.lo.u32.u32")
WARPSMITH_DOT_PRODUCT(unsigned, idp2a_hi_u_u, "dp2a.hi.u32.u32")
#undef WARPSMITH_DOT_PRODUCT
