// `f` is given either a null pointer or the address of `s.m1`, and is taken
// neither to read nor to write that member.
//
// XFAIL: optimized && (nvcc || nvrtc)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or nvcc}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

struct S {
  int m0;
  int m1;
};

__device__ __noinline__ void f(int *p) {
  int x = *p;
  do {
    (*p)++;
  } while (x);
}

extern "C" __global__ void k(S *__restrict__ out, int x) {
  S s = {};
  f(x ? nullptr : &s.m1);
  *out = s;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 2
// LAUNCH:   - {scalar: i32, value: 0}

// CHECK: arg0: [0, 1]
