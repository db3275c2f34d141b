// A vector of `bool` has a bit for each lane. It is passed to and from a
// function with a byte for each, past the end of its parameter.
//
// UNSUPPORTED: clang-13, clang-14, nvcc, nvrtc, builtin
// XFAIL: clang-15, clang-16, clang-17, clang-18, clang-19, clang-20, clang-21
// XFAIL: clang-22, clang-23
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or 'clang-22 -O0'}
// RUN: sed -n 's,^// LAUNCH: ,,p' %s > %t.yaml
// RUN: warpsmith sim %t.ptx --launch %t.yaml

typedef bool boolx2e __attribute__((ext_vector_type(2)));

__device__ boolx2e f() {
  return boolx2e{};
}

__device__ boolx2e (*g)() = f;

extern "C" __global__ void k() {
  g();
}

// LAUNCH: kernel: k
// LAUNCH: grid: [1, 1, 1]
// LAUNCH: block: [1, 1, 1]
// LAUNCH: args: []
