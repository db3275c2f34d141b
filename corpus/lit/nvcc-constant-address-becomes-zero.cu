// The address of a `__constant__` variable, read from a constant table, is
// folded to 0.
//
// XFAIL: optimized && (nvcc || nvrtc)
// RUN: warpsmith compile %s --arch sm_80 -o %t.ptx \
// RUN:   --compiler %{compiler or nvcc}
// RUN: ptxas -arch=sm_80 -O0 %t.ptx -o %t.cubin

__constant__ int g2;
__device__ const int *const g[1] = {&g2};

extern "C" __global__ void k(int *out) {
  *out = *g[0];
}
