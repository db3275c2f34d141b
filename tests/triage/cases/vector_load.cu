#include <cuda_runtime.h>

__global__ void copy4(const float *in, float4 *out, int offset) {
  out[threadIdx.x] = reinterpret_cast<const float4 *>(in + offset)[threadIdx.x]; //~ misaligned
}
