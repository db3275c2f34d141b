#include <cuda_runtime.h>

__global__ void tail_sum(const int *in, int *out, int n) {
  if (threadIdx.x < n) {
    int v = in[threadIdx.x];
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(0xffffffff, v, d); //~ bad-warp-mask
    if (threadIdx.x == 0) *out = v;
  }
}
