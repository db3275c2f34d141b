namespace util {
__device__ void wait() { __syncthreads(); } //~ barrier-divergence
}

__global__ void halves(int *out) {
  if (threadIdx.x < 32) {
    out[threadIdx.x] = 1;
    util::wait();
  } else {
    util::wait();
    out[threadIdx.x] = 2;
  }
}
