template <class T> __device__ T half(T n) {
  __builtin_assume(n > 0); //~ unreachable
  return n / 2;
}
__global__ void k(int *v) { *v = half(*v); }
