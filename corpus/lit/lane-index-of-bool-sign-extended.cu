// VectorCombine loads one lane in place of the vector, and sign-extends its
// one-bit index to -1.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: optimized && (clang-13 || clang-16 || clang-17 || clang-18)
// XFAIL: optimized && (clang-19 || clang-20 || clang-21 || clang-22)
// XFAIL: optimized && clang-23
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O2'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef int i32x2 __attribute__((vector_size(8)));

extern "C" __global__ void k(int *out, i32x2 *in) {
  for (int i = 0; i - 2; i++)
    *out = (*in)[(bool)i];
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 2

// CHECK: arg0: [0]
// CHECK: arg1: [0, 0]
