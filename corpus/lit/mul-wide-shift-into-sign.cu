// A shift into the sign bit that is then widened is selected as a signed
// `mul.wide`, which reads the factor as negative.
//
// XFAIL: optimized && clang-22
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O3'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml | FileCheck %s

extern "C" __global__ void k(int *out, int x) {
  if (-1 <= x && x <= 0)
    *out = (short)((unsigned)x << 15);
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args:
// LAUNCH:   - buffer: i32
// LAUNCH:     len: 1
// LAUNCH:   - {scalar: i32, value: -1}

// CHECK: arg0: [-32768]
