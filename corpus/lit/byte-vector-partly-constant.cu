// A vector of four bytes is built wrongly if only some of its lanes are
// constants. Here the whole store is lost.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: clang-21
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-21 -O3'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef char c8x4 __attribute__((vector_size(4)));

extern "C" __global__ void k(c8x4 *out, char x) {
  *out = c8x4{0, 0, 0, x} | *out;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i8
// LAUNCH:     len: 4
// LAUNCH:   - {scalar: i8, value: 1}

// CHECK: arg0: [0, 0, 0, 1]
