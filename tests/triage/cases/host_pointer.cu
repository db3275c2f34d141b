#include <vector>

__global__ void twice(int *v) {
  v[threadIdx.x] *= 2; //~ out-of-bounds
}

int main() {
  std::vector<int> v(8, 1);
  twice<<<1, 8>>>(v.data());
  cudaDeviceSynchronize();
}
