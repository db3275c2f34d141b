// CUB scans a tile of which only a part was loaded, so it compares garbage and drops the result.
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

__global__ void running_max(const int *in, int *out, int valid) {
  using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>;
  using Scan = cub::BlockScan<int, 64>;
  using Store = cub::BlockStore<int, 64, 2>;
  __shared__ union { Load::TempStorage load; Scan::TempStorage scan; } scratch;
  int items[2];
  Load(scratch.load).Load(in, items, valid);
  __syncthreads();
  Scan(scratch.scan).InclusiveScan(items, items, cuda::maximum<>{});
  Store().Store(out, items, valid);
}
