// After a copy of the struct, `m2` is taken from the byte that holds `m0`.
//
// XFAIL: optimized && (nvcc || nvrtc)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or nvcc}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

struct S {
  long m0 : 1;
  int m1;
  unsigned char m2 : 1;
};

extern "C" __global__ void k(S *out, int *p, int x) {
  out[x] = *out;
  *p = out[x].m2;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: u8
// LAUNCH:     data: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1
// LAUNCH:   - {scalar: i32, value: 0}

// CHECK: arg0: [{{[^,]+}}, {{[^,]+}}, {{[^,]+}}, {{[^,]+}}, 0, 0, 0, 0, {{[^,]+}}, {{[^,]+}}, {{[^,]+}}, {{[^,]+}}, {{[^,]+}}, {{[^,]+}}, {{[^,]+}}, {{[^,]+}}]
// CHECK: arg1: [0]
