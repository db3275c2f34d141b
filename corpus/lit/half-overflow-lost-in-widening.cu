// InstCombine takes the conversion to `_Float16` to be exact because the value
// has one bit, though that bit is beyond the type's range.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: optimized && (clang-15 || clang-16 || clang-17 || clang-18)
// XFAIL: optimized && (clang-19 || clang-20 || clang-21 || clang-22 || clang-23)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-21 -O2'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

extern "C" __global__ void k(float *out, int x) {
  *out = (float)(_Float16)(x & 0x10000);
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: f32
// LAUNCH:     len: 1
// LAUNCH:   - {scalar: i32, value: -1}

// CHECK: arg0: [.inf]
