// The prototype of an indirect call asks for an alignment of 256, and ptxas
// allows 128 at most.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: clang-13, clang-14, clang-15, clang-16, clang-17, clang-18, clang-19
// XFAIL: clang-20, clang-21, clang-22
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O3'}
// RUN: ptxas -arch=sm_80 -O0 %t.ptx -o %t.cubin

typedef int i32x64 __attribute__((vector_size(256)));

__device__ i32x64 f() {
  return i32x64{};
}

__device__ i32x64 (*g)() = f;

extern "C" __global__ void k() {
  g();
}
