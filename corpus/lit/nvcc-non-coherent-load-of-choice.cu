// A load through one of two pointers becomes `ld.global.nc` though only one of
// them is read-only. It does so after a store through the other too.
//
// XFAIL: optimized && (nvcc || nvrtc)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or nvcc}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

extern "C" __global__ void k(int *out, int x, int *__restrict__ in) {
  *out = x ? *in : *out;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1
// LAUNCH:   - {scalar: i32, value: 0}
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1

// CHECK: arg0: [0]
// CHECK: arg2: [0]
