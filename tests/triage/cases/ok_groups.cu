// Cooperative groups: tiles, a reduction, and slots that a coalesced group draws in any order.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cassert>
namespace cg = cooperative_groups;

__device__ int next_slot(int *counter) {
  auto active = cg::coalesced_threads();
  int first;
  if (active.thread_rank() == 0) first = atomicAdd(counter, active.size());
  return active.shfl(first, 0) + active.thread_rank();
}

__global__ void keep_odd(const int *in, int *kept, int *counts) {
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<16>(block);
  int v = in[block.thread_rank()];
  if (v & 1) kept[next_slot(&counts[0])] = v;
  block.sync();
  int sum = cg::reduce(tile, v, cg::plus<int>());
  if (tile.thread_rank() == 0) atomicAdd(&counts[1], sum);
}

int main() {
  int *in, *kept, *counts;
  cudaMallocManaged(&in, 128 * sizeof(int));
  cudaMallocManaged(&kept, 128 * sizeof(int));
  cudaMallocManaged(&counts, 2 * sizeof(int));
  cudaMemset(counts, 0, 2 * sizeof(int));
  for (int i = 0; i < 128; i++) in[i] = i;
  keep_odd<<<1, 128>>>(in, kept, counts);
  cudaDeviceSynchronize();
  assert(counts[0] == 64 && counts[1] == 127 * 64);
}
