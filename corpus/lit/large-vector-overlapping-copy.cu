// A load and a store of a large vector become a loop that copies bytes upwards,
// though the two places overlap.
//
// UNSUPPORTED: nvcc, nvrtc, builtin
// XFAIL: clang-13, clang-14, clang-15, clang-16, clang-17, clang-18, clang-19
// XFAIL: clang-20, clang-21, clang-22
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O2'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef int i32x32 __attribute__((vector_size(128)));
typedef i32x32 i32x32_align1 __attribute__((aligned(1), may_alias));

extern "C" __global__ void k(int *out) {
  *(i32x32_align1 *)(out + 1) = *(i32x32_align1 *)out;
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     data: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
// LAUNCH:       0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
// LAUNCH:       0, 0, 0, 0, 0, 0, 0, 0, 0]

// CHECK: arg0: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
