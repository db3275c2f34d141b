// A member at offset 6 of a packed local struct is read with a 4-byte load.
//
// XFAIL: optimized && (nvcc || nvrtc)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or nvcc}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

struct __attribute__((packed)) S {
  int m0;
  short m1;
};

struct __attribute__((packed)) T {
  S m0[1];
  int m1;
};

extern "C" __global__ void k(T *out, int x) {
  T s = {};
  s.m0[x].m0 = 0;
  *out = s;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: u8
// LAUNCH:     len: 10
// LAUNCH:   - {scalar: i32, value: 0}

// CHECK: arg0: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
