__device__ __attribute__((noinline)) float flip(float *value, unsigned *bits) {
  *value = 1.5f;
  *bits ^= 0x80000000u; //~ strict-aliasing
  return *value;
}

template <int> __global__ void negate(float *v, unsigned *same) { v[1] = flip(v, same); }
template __global__ void negate<0>(float *, unsigned *);
