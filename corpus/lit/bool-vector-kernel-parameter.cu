// A vector of `bool` has a bit for each lane. As a kernel's parameter it is
// read with a byte for each, past its end.
//
// UNSUPPORTED: clang-13, clang-14, nvcc, nvrtc, builtin
// XFAIL: clang-15, clang-16, clang-17, clang-18, clang-19, clang-20, clang-21
// XFAIL: clang-22, clang-23
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-21 -O2'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

typedef int i32x2 __attribute__((vector_size(8)));
typedef bool boolx2e __attribute__((ext_vector_type(2)));

extern "C" __global__ void k(i32x2 *out, boolx2e x) {
  *out = __builtin_convertvector(x, i32x2);
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 2
// LAUNCH:   - {scalar: u8, value: 0}

// CHECK: arg0: [0, 0]
