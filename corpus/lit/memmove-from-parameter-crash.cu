// NVPTXLowerArgs crashes on a `memmove` out of a kernel's struct parameter.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: !optimized && clang-23
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-23 -O0'}

struct S {
  int m0;
};

extern "C" __global__ void k(S s, int x) {
  int y;
  __builtin_memmove(&y, &s, x);
}
