// A union is passed as its most aligned member, so the bytes that another
// member has in that one's padding are lost.
//
// XFAIL: clang-13, clang-14, clang-15, clang-16, clang-17, clang-18, clang-19
// XFAIL: clang-20, clang-21, clang-22, clang-23
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O2'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

struct S {
  int m0;
  long m1;
};

union U {
  char m0[5];
  S m1;
};

__device__ __noinline__ int f(U s) {
  return s.m0[4];
}

extern "C" __global__ void k(int *out) {
  *out = f(U{});
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1

// CHECK: arg0: [0]
