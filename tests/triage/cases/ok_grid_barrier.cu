// Blocks wait for each other, and then read what the others wrote.
#include <cooperative_groups.h>
#include <cassert>

__global__ void mirror(int *ranks, int *mirrored) {
  auto grid = cooperative_groups::this_grid();
  int *own = new int(grid.thread_rank());
  ranks[*own] = *own;
  grid.sync();
  mirrored[*own] = ranks[grid.size() - 1 - *own];
  delete own;
}

int main() {
  int *ranks, *mirrored;
  cudaMalloc(&ranks, 128 * sizeof(int));
  cudaMallocManaged(&mirrored, 128 * sizeof(int));
  void *arguments[] = {&ranks, &mirrored};
  cudaLaunchCooperativeKernel((void *)mirror, 2, 64, arguments);
  cudaDeviceSynchronize();
  assert(mirrored[0] == 127);
}
