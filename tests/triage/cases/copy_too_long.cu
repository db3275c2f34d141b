__global__ void scale(double *v) { v[threadIdx.x] *= 2; }

int main() {
  double host[16] = {}, *device;
  cudaMalloc(&device, 16 * sizeof(float));
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice); //~ out-of-bounds
  scale<<<1, 16>>>(device);
}
