// Pinned memory, two streams, events, symbols, and a table of device functions fetched by the host.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { \
  fprintf(stderr, "%s\n", cudaGetErrorString(e)); abort(); } } while (0)

__constant__ int weights[4];
__device__ unsigned visits;
typedef int (*Step)(int);
__device__ int halve(int v) { return v / 2; }
__device__ Step chosen = halve;

namespace {
__global__ void weigh(int *data, const int *table, Step step, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  data[i] = step(data[i] * weights[i % 4]) + table[1];
  atomicAdd(&visits, 1u);
}
}

int main() {
  const int n = 200, half = n / 2;
  int *host, *device, *table, w[4] = {2, 4, 6, 8};
  CHECK(cudaMallocHost(&host, n * sizeof(int)));
  CHECK(cudaMalloc(&device, n * sizeof(int)));
  srand(time(nullptr));
  std::vector<int> want(n);
  for (int i = 0; i < n; i++) want[i] = (host[i] = rand() % 100) * w[i % 4] / 2 + w[1];
  Step step;
  CHECK(cudaMemcpyToSymbol(weights, w, sizeof w));
  CHECK(cudaMemcpyFromSymbol(&step, chosen, sizeof step));
  CHECK(cudaGetSymbolAddress((void **)&table, weights));

  cudaStream_t streams[2];
  cudaEvent_t done;
  CHECK(cudaEventCreate(&done));
  for (int s = 0; s < 2; s++) {
    CHECK(cudaStreamCreate(&streams[s]));
    int *part = device + s * half;
    CHECK(cudaMemcpyAsync(part, host + s * half, half * sizeof(int), cudaMemcpyHostToDevice, streams[s]));
    weigh<<<2, 64, 0, streams[s]>>>(part, table, step, half);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyAsync(host + s * half, part, half * sizeof(int), cudaMemcpyDeviceToHost, streams[s]));
  }
  CHECK(cudaEventRecord(done));
  CHECK(cudaEventSynchronize(done));
  unsigned count;
  CHECK(cudaMemcpyFromSymbol(&count, visits, sizeof count));
  for (int i = 0; i < n; i++)
    if (host[i] != want[i] || count != n) abort();
  CHECK(cudaFreeHost(host));

  CHECK(cudaHostRegister(want.data(), n * sizeof(int), 0));
  CHECK(cudaHostUnregister(want.data()));
  CHECK(cudaMemcpy(device, want.data(), n * sizeof(int), cudaMemcpyHostToDevice));
}
