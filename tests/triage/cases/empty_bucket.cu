__global__ void mean(const int *sums, const int *counts, int *out) {
  auto average = [&](int i) { return sums[i] / counts[i]; }; //~ division-by-zero
  out[threadIdx.x] = average(threadIdx.x);
}
