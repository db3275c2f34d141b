// InstCombine replaces a conversion that rounds toward zero with one that
// rounds to nearest.
//
// XFAIL: optimized && (clang-13 || clang-14 || clang-15 || clang-16)
// XFAIL: optimized && (clang-17 || clang-18 || clang-19)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-14 -O2'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

extern "C" __global__ void k(float *out) {
  *out = __ll2float_rz(0x1ffffff);
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: f32
// LAUNCH:     len: 1

// CHECK: arg0: [33554430.0]
