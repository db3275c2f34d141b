template <class T> __device__ T zero() { return 0; }
__global__ void k(float *out) { *out = fmaxf(-0.0f, zero<float>()); }
__global__ void first_set(int *out) { *out = __builtin_ffs(zero<int>()); }
