// An initializer leaves out the padding after a vector of three lanes, so the
// next element comes early.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: clang-13, clang-14, clang-15, clang-16, clang-17, clang-18, clang-19
// XFAIL: clang-20, clang-21, clang-22
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-21 -O3'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef int i32x3e __attribute__((ext_vector_type(3)));

__device__ i32x3e g[2] = {{1}, {1}};

extern "C" __global__ void k(int *out) {
  *out = g[1][0];
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1

// CHECK: arg0: [1]
