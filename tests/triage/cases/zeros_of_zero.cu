template <class T> __device__ int width(T n) {
  return 32 - __builtin_clz(n); //~ bad-argument
}
__global__ void k(int *v) { *v = width(*v); }
