template <class T> __device__ T zero() { return 0; }
__global__ void k(float *out) { *out = fmaxf(-0.0f, zero<float>()); }
