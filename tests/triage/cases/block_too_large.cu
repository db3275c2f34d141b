__global__ void clear(int *v) { v[threadIdx.y * 64 + threadIdx.x] = 0; }

int main() {
  int *v;
  cudaMalloc(&v, 64 * 64 * 4);
  clear<<<1, dim3(64, 64)>>>(v); //~ invalid-launch
}
