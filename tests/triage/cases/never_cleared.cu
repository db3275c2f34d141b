// The counter is never cleared, and the sum passes through a second launch before the host sees it.
__global__ void count(int *total) {
  atomicAdd(total, 1); //~ uninitialized
}
__global__ void other(int *flag) { *flag = 1; }

int main() {
  int *total, *flag, host;
  cudaMalloc(&total, 4), cudaMalloc(&flag, 4);
  count<<<1, 32>>>(total);
  other<<<1, 1>>>(flag);
  cudaMemcpy(&host, total, 4, cudaMemcpyDeviceToHost);
  return host;
}
