// Thrust's own kernels, which are launched from its headers.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>
#include <cassert>

struct Scramble {
  __host__ __device__ int operator()(int i) const { return i * 37 % 101; }
};

int main() {
  thrust::device_vector<int> values(300);
  thrust::tabulate(values.begin(), values.end(), Scramble());
  assert(thrust::reduce(values.begin(), values.end(), 0, thrust::maximum<int>()) == 100);
}
