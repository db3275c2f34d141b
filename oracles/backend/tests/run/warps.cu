// Atomics, and the votes, shuffles and reductions of warps and blocks.
__device__ unsigned long long totals[2];

struct Own { unsigned word; unsigned long long wide; float real; };
__device__ Own owns[256];

// Atomics whose order would matter, each thread on its own memory.
__device__ unsigned long alone(unsigned x, unsigned y) {
  Own *own = &owns[threadIdx.x];
  unsigned long sum = atomicExch(&own->word, x);
  for (int i = 0; i < 3; i++) {
    y = atomicInc(&own->word, y);
    sum = sum * 31 + atomicDec(&own->word, x) + atomicCAS(&own->wide, i + 0ull, y + 0ull);
    sum += (long)atomicAdd(&own->real, y * 0.3f);
  }
  return sum + atomicCAS(&own->word, y, 5u) + own->wide;
}

__device__ long f(int x, int y) {
  __shared__ int cells[8];
  if (threadIdx.x == 0)
    memset(cells, 0, sizeof(cells));
  __syncthreads();
  atomicAdd(&cells[0], x & 255);
  atomicSub(&cells[1], y & 15);
  atomicMin(&cells[2], x);
  atomicMax(&cells[3], y);
  atomicOr(&cells[4], x & 0x1234);
  atomicXor(&cells[5], x | 1);
  atomicAnd(&cells[6], y);
  atomicAdd(&totals[0], (unsigned long long)x);
  atomicMax(&totals[1], (unsigned long long)y);
  __threadfence();
  int count = __syncthreads_count(x < y), every = __syncthreads_and(x != 5), some = __syncthreads_or(y == 7);
  unsigned long sum = count * 4 + every * 2 + some;
  sum += (long)cells[x & 7] + totals[y & 1] + alone(x, y);
  unsigned all = 0xffffffffu;
  for (int width = 2; width <= 32; width *= 4) {
    sum = sum * 31 + __shfl_sync(all, sum, y & 63, width) + __shfl_up_sync(all, y, 3u, width);
    sum = __shfl_down_sync(all, sum, 1u, width) ^ __shfl_xor_sync(all, x, 1, width);
  }
  __syncwarp(all);
  sum += __shfl_up_sync(all, sum, 2u) + (long)__shfl_down_sync(all, y * 0.5, 5u) + (long)__shfl_xor_sync(all, y * 0.25f, 17);
  sum = sum * 31 + __all_sync(all, x) + __any_sync(all, x > 100) * 2;
  sum = sum * 31 + __match_any_sync(all, y & 3) + __match_any_sync(all, (long long)x * 0x100000000);
  sum = sum * 31 + __reduce_add_sync(all, y & 255) + __reduce_min_sync(all, y) + __reduce_max_sync(all, y + 0u);
  return sum + __reduce_and_sync(all, x) + __reduce_or_sync(all, x) + __reduce_xor_sync(all, y * 3u + x);
}
