// A member of a packed struct that is an arm of `?:` is loaded as if it were
// aligned.
//
// XFAIL: nvcc, nvrtc
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or nvcc}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

struct __attribute__((packed)) S {
  int m0;
};

__device__ S g[2];

extern "C" __global__ void k(int *out, const int *in) {
  *out = 1 ? g[1].m0 : *in;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1

// CHECK: arg0: [0]
