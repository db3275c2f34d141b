// The initializer of a vector of equal floats is printed empty.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: clang-23
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-23 -O0'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef float f32x2 __attribute__((vector_size(8)));

__device__ f32x2 g[1] = {{3.0f, 3.0f}};

extern "C" __global__ void k(float *out) {
  *out = g[0][0];
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: f32
// LAUNCH:     len: 1

// CHECK: arg0: [3.0]
