// Only lane 0's value is used, but clang concludes that no other lane can be there.
#include <cuda_runtime.h>

template <class T> __global__ void broadcast(const T *in, T *out) {
  T lane = threadIdx.x % 32, value;
  if (lane == 0) value = in[0];
  value = __shfl_sync(0xffffffff, value, 0); //~ uninitialized
  out[threadIdx.x] = value + lane;
}
template __global__ void broadcast(const int *, int *);
