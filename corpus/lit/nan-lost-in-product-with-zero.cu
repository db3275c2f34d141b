// InstCombine makes `0.0 / x * 0` a zero with the sign of `x`, though the
// quotient is NaN when `x` is 0.
//
// XFAIL: optimized && clang-23
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-23 -O1'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

extern "C" __global__ void k(double *out, int x) {
  *out = 0.0 / x * 0;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: f64
// LAUNCH:     len: 1
// LAUNCH:   - {scalar: i32, value: 0}

// CHECK: arg0: [{{0x[0-9a-f]+}}]
