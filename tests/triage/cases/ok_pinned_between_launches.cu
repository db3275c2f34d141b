#include <cuda_runtime.h>
__global__ void set(int *p) { p[0] = 5; }
__global__ void use(int *p) { p[2] = p[1] / p[0]; }
int main() {
  int *p;
  cudaMallocHost(&p, 3 * sizeof(int));
  set<<<1, 1>>>(p);
  p[1] = 100;
  use<<<1, 1>>>(p);
  cudaDeviceSynchronize();
}
