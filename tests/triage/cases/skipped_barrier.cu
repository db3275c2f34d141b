template <class T> __global__ void reverse(T *v, int n) {
  __shared__ T tile[64];
  if (threadIdx.x < n) {
    tile[threadIdx.x] = v[threadIdx.x];
    __syncthreads(); //~ barrier-divergence
    v[threadIdx.x] = tile[n - 1 - threadIdx.x];
  }
}
template __global__ void reverse(int *, int);
