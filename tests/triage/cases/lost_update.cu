#include <cstdio>

__global__ void histogram(const unsigned char *text, int *bins) {
  bins[text[blockIdx.x] % 4]++; //~ data-race
}

int main() {
  unsigned char *text;
  int *bins, host[4];
  cudaMalloc(&text, 8), cudaMalloc(&bins, sizeof host);
  cudaMemcpy(text, "abcdefgh", 8, cudaMemcpyHostToDevice);
  cudaMemset(bins, 0, sizeof host);
  histogram<<<8, 1>>>(text, bins);
  cudaMemcpy(host, bins, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d\n", host[0]);
}
