// SeparateConstOffsetFromGEP moves a constant out of an index that is narrowed
// to `char`. The sum has a second use, which keeps InstCombine from narrowing
// it.
//
// XFAIL: optimized && (clang-13 || clang-14 || clang-15 || clang-16)
// XFAIL: optimized && (clang-17 || clang-18 || clang-19 || clang-20)
// XFAIL: optimized && (clang-21 || clang-22 || clang-23)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-23 -O3'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

__device__ int g;

extern "C" __global__ void k(int *out, char x) {
  for (int i = 0; i - 1; 0) {
    short y = x + 31 + 100;
    char z = y;
    *out = z;
    g = y;
    i = out[z];
  }
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     data: [0, 0, 0, 1]
// LAUNCH:   - {scalar: i8, value: -128}

// CHECK: arg0: [3, 0, 0, 1]
