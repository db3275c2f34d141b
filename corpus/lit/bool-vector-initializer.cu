// The initializer of a vector of `bool` is printed empty.
//
// UNSUPPORTED: clang-13, clang-14, nvcc, nvrtc, builtin
// XFAIL: clang-15, clang-16, clang-17, clang-18, clang-19, clang-20, clang-21
// XFAIL: clang-22
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O0'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef bool boolx2e __attribute__((ext_vector_type(2)));
typedef int i32x2 __attribute__((vector_size(8)));

__device__ boolx2e g = {0, 1};

extern "C" __global__ void k(i32x2 *out) {
  *out = __builtin_convertvector(g, i32x2);
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 2

// CHECK: arg0: [0, 1]
