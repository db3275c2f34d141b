// The first warp finds the slot unwritten, which is only a symptom of the missing barrier.
template <int N> __global__ void gather(const int *in, int *out) {
  __shared__ int index[N];
  index[threadIdx.x] = threadIdx.x / 2;
  out[threadIdx.x] = in[index[N - 1 - threadIdx.x]]; //~ data-race
}
template __global__ void gather<64>(const int *, int *);
