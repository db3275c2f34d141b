// Everything here looks wrong, and nothing is.
#include <cstdio>
#include <cstring>

struct Sample { char channel; double level; short flags; };

__device__ float atomic_max(float *address, float value) {
  int *bits = (int *)address, old = *bits, assumed;
  do {
    assumed = old;
    old = atomicCAS(bits, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (assumed != old);
  return __int_as_float(old);
}

__global__ void survey(const Sample *in, Sample *out, float *peak, int *found, int *sum, int n) {
  extern __shared__ float levels[];
  const Sample *mine = in + threadIdx.x * 1;
  const Sample *far = in + threadIdx.x * 1000;
  if (threadIdx.x >= n) return;
  out[threadIdx.x] = *mine;
  levels[threadIdx.x] = expf(float(mine->level)) + (far == in);
  __syncthreads();
  atomic_max(peak, levels[n - 1 - threadIdx.x]);
  if (mine->flags) *found = 1;

  // The upper lanes add what idle lanes never sent, and only lane 0 is used.
  if (threadIdx.x < 16) {
    int v = threadIdx.x;
    for (int d = 8; d; d >>= 1) v += __shfl_down_sync(0xffff, v, d);
    if (threadIdx.x == 0) *sum = v + int(1u << 31 >> 31) + __dp4a(0x01010101, 0x02020202, 0);
  }
}

int main() {
  const int n = 48;
  Sample host[n], *in, *out;
  memset(host, 0x5a, sizeof host);
  for (int i = 0; i < n; i++) host[i].channel = i, host[i].level = i * 0.03, host[i].flags = i % 3;
  float *peak, result;
  int *found, *sum, total;
  cudaMalloc(&in, sizeof host), cudaMalloc(&out, sizeof host);
  cudaMalloc(&peak, 4), cudaMalloc(&found, 4), cudaMalloc(&sum, 4);
  cudaMemset(peak, 0, 4);
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  survey<<<1, 64, n * sizeof(float)>>>(in, out, peak, found, sum, n);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  cudaMemcpy(&result, peak, 4, cudaMemcpyDeviceToHost);
  cudaMemcpy(&total, sum, 4, cudaMemcpyDeviceToHost);
  printf("%f %d\n", result, total);
}
