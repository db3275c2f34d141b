template <class T> __device__ bool is_small(T x) {
  return abs(x) < 100; //~ signed-overflow
}
__global__ void k(int *v) { *v = is_small(*v); }
