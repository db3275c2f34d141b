template <class T> __device__ T sign(T v) { //~ missing-return
  if (v > 0) return 1;
  if (v < 0) return -1;
}

__global__ void signs(float *v) { v[threadIdx.x] = sign(v[threadIdx.x]); }
