// The lanes of a comparison are 0 or -1, but on the way to `__bf16` they are
// widened as 0 or 1.
//
// UNSUPPORTED: clang-13, clang-14, clang-15, clang-16, clang-17, clang-18, clang-19
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: optimized && (clang-20 || clang-21 || clang-22)
// RUN: warpsmith compile %s --arch sm_100 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O2'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef __bf16 bf16x2 __attribute__((vector_size(4)));
typedef short i16x2 __attribute__((vector_size(4)));

extern "C" __global__ void k(bf16x2 *out) {
  *out = __builtin_convertvector((i16x2)(*out == *out), bf16x2);
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: bf16
// LAUNCH:     len: 2

// CHECK: arg0: [-1.0, -1.0]
