template <class T> __device__ __forceinline__ void fill(T *to, int count, T value) {
  while (count-- >= 0) *to++ = value; //~ out-of-bounds
}

__global__ void clear(short *out) {
  short low[3], high[3] = {};
  fill<short>(low, 3, 7);
  *out = low[0] + high[0];
}
