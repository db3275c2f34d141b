// The last block to finish adds up the others' sums; a lock guards a second total.
#include <cassert>
#include <cuda/atomic>

__device__ unsigned finished;
__device__ int lock;

template <class T, int N> __global__ void total(const T *in, volatile T *partial, T *out, int *locked, int *hits) {
  __shared__ T part[N];
  __shared__ bool is_last;
  part[threadIdx.x] = in[blockIdx.x * N + threadIdx.x];
  cuda::atomic_ref<int, cuda::thread_scope_device>(*hits).fetch_add(1, cuda::memory_order_relaxed);
  for (int width = N / 2; width; width /= 2) {
    __syncthreads();
    if (threadIdx.x < width) part[threadIdx.x] += part[threadIdx.x + width];
  }
  if (threadIdx.x == 0) {
    while (atomicCAS(&lock, 0, 1)) {}
    __threadfence();
    *locked += 1;
    __threadfence();
    atomicExch(&lock, 0);
    partial[blockIdx.x] = part[0];
    __threadfence();
    is_last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x == 0) {
    T sum = 0;
    for (int b = 0; b < gridDim.x; b++) sum += partial[b];
    *out = sum;
  }
}

int main() {
  double *in, *partial, *out;
  int *counts;
  cudaMallocManaged(&in, 256 * 8), cudaMalloc(&partial, 4 * 8), cudaMallocManaged(&out, 8), cudaMallocManaged(&counts, 8);
  for (int i = 0; i < 256; i++) in[i] = i;
  counts[0] = counts[1] = 0;
  total<double, 64><<<4, 64>>>(in, partial, out, counts, counts + 1);
  cudaDeviceSynchronize();
  assert(*out == 255 * 128 && counts[0] == 4 && counts[1] == 256);
}
