// The same work as CUDA kernels and as plain C++. Each kernel maps `in` to `out`, a word per thread.
#ifdef __CUDA_ARCH__
#define WORK static __device__ __forceinline__
#else
#define WORK static inline
#endif

typedef unsigned u32;
typedef unsigned long long u64;
constexpr u32 BLOCK = 256;

WORK u32 rotate(u32 x, int by) { return x << by | x >> (32 - by); }

// Four chains, so that the host's scalar units are kept busy too.
WORK u32 integer(const u32 *in, u32 i, u32) {
  u32 a = in[i], b = i, c = 0x9e3779b9, d = a * 31;
  for (u32 round = 0; round < 500; round++) {
    a = a * 1664525 + round, b ^= b << 13, c += rotate(d, 7), d ^= a >> 11;
    a += c & 0xff00ff, b += b >> 17, c ^= b * 5, d = d < b ? d + c : d - round;
  }
  return a ^ b ^ c ^ d;
}

WORK u32 integer64(const u32 *in, u32 i, u32) {
  u64 state = in[i], sum = 0;
  for (u32 round = 0; round < 500; round++) {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    sum += z ^ z >> 31;
    state ^= sum >> 60;
  }
  return sum >> 16;
}

WORK u32 stream(const u32 *in, u32 i, u32 n) { return in[i] * 3 + in[n - 1 - i]; }

WORK u32 memory(const u32 *in, u32 i, u32 n) {
  u32 sum = 0;
  for (u32 k = 0; k < 16; k++) sum += in[(i + k * 1040) & (n - 1)];
  for (u32 k = 0; k < 4; k++) sum += in[(sum + k) & (n - 1)];
  return sum;
}

WORK u32 local(const u32 *in, u32 i, u32) {
  u32 table[32], x = in[i];
  for (u32 k = 0; k < 32; k++) table[k] = x + k;
  for (u32 k = 0; k < 200; k++) table[x >> 27] += k, x = x * 69069 + table[(x >> 9) & 31];
  return x;
}

WORK u32 divergent(const u32 *in, u32 i, u32) {
  u32 x = in[i], sum = 0;
  for (u32 round = 0, rounds = 50 + x % 100; round < rounds; round++) {
    x = x * 1664525 + 1013904223;
    switch (x >> 29) {
      case 0: sum += x / (round + 1); break;
      case 1: for (u32 k = x & 7; k > 0; k--) sum = sum * 3 + k; break;
      case 2: if (sum & 1) continue; sum ^= x; break;
      case 3: while (sum % 4 != 0) sum += sum >> 30 | 1; break;
      case 4: sum = rotate(sum, 5) - x; break;
      default: sum += round;
    }
    sum ^= sum >> 3;
  }
  return sum;
}

WORK u32 floating(const u32 *in, u32 i, u32) {
  float x = (in[i] & 1023) * 0.01f, y = 1.5f, vx = 0, vy = 0.25f;
  for (u32 round = 0; round < 200; round++) {
    float square = x * x + y * y + 0.5f, pull = 0.1f / (square * __builtin_sqrtf(square));
    vx -= x * pull, vy -= y * pull, x += vx * 0.1f, y += vy * 0.1f;
  }
  return (int)(x * 1000 + y);
}

// One step of a prefix sum over a block, from one half of a double buffer into the other.
WORK void scan_step(u32 (*sums)[BLOCK], u32 step, u32 t) {
  u32 from = step & 1, distance = 1 << (step & 7);
  sums[from ^ 1][t] = sums[from][t] + (t >= distance ? sums[from][t - distance] : 0);
}
constexpr u32 SCAN_STEPS = 64;

// The square of a 256 by 256 matrix, in tiles. A block makes one tile of the result.
constexpr u32 SIDE = 256, TILE = 16;
struct Tiles { u32 a[TILE][TILE], b[TILE][TILE]; };

WORK void fetch_tiles(Tiles &tiles, const u32 *in, u32 block, u32 step, u32 t) {
  u32 x = t % TILE, y = t / TILE;
  tiles.a[y][x] = in[(block / TILE * TILE + y) * SIDE + step * TILE + x];
  tiles.b[y][x] = in[(step * TILE + y) * SIDE + block % TILE * TILE + x];
}

WORK u32 multiply_tiles(const Tiles &tiles, u32 t) {
  u32 sum = 0;
  for (u32 k = 0; k < TILE; k++) sum += tiles.a[t / TILE][k] * tiles.b[k][t % TILE];
  return sum;
}

#define EACH(X) X(integer) X(integer64) X(stream) X(memory) X(local) X(divergent) X(floating)

#ifdef __CUDA_ARCH__
#define KERNEL(name)                                                       \
  extern "C" __global__ void name##_kernel(const u32 *in, u32 *out, u32 n) { \
    u32 i = blockIdx.x * BLOCK + threadIdx.x;                              \
    out[i] = name(in, i, n);                                               \
  }
EACH(KERNEL)

extern "C" __global__ void barrier_scan_kernel(const u32 *in, u32 *out, u32) {
  __shared__ u32 sums[2][BLOCK];
  u32 t = threadIdx.x, i = blockIdx.x * BLOCK + t;
  sums[0][t] = in[i];
  for (u32 step = 0; step < SCAN_STEPS; step++) {
    __syncthreads();
    scan_step(sums, step, t);
  }
  out[i] = sums[0][t];
}

extern "C" __global__ void barrier_tiles_kernel(const u32 *in, u32 *out, u32) {
  __shared__ Tiles tiles;
  u32 sum = 0;
  for (u32 step = 0; step < SIDE / TILE; step++) {
    fetch_tiles(tiles, in, blockIdx.x, step, threadIdx.x);
    __syncthreads();
    sum += multiply_tiles(tiles, threadIdx.x);
    __syncthreads();
  }
  out[blockIdx.x * BLOCK + threadIdx.x] = sum;
}

#elif !defined(__CUDA__)
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <vector>

#define KERNEL(name)                                                            \
  __attribute__((noinline)) void name##_kernel(const u32 *in, u32 *out, u32 n) { \
    for (u32 i = 0; i < n; i++) out[i] = name(in, i, n);                        \
  }
EACH(KERNEL)

__attribute__((noinline)) void barrier_scan_kernel(const u32 *in, u32 *out, u32 n) {
  for (u32 start = 0; start < n; start += BLOCK) {
    u32 sums[2][BLOCK];
    for (u32 t = 0; t < BLOCK; t++) sums[0][t] = in[start + t];
    for (u32 step = 0; step < SCAN_STEPS; step++)
      for (u32 t = 0; t < BLOCK; t++) scan_step(sums, step, t);
    for (u32 t = 0; t < BLOCK; t++) out[start + t] = sums[0][t];
  }
}

__attribute__((noinline)) void barrier_tiles_kernel(const u32 *in, u32 *out, u32 n) {
  for (u32 block = 0; block < n / BLOCK; block++) {
    Tiles tiles;
    u32 *sums = out + block * BLOCK;
    memset(sums, 0, 4 * BLOCK);
    for (u32 step = 0; step < SIDE / TILE; step++) {
      for (u32 t = 0; t < BLOCK; t++) fetch_tiles(tiles, in, block, step, t);
      for (u32 t = 0; t < BLOCK; t++) sums[t] += multiply_tiles(tiles, t);
    }
  }
}

// Usage: main NAME THREADS < in > out. The best CPU time, in seconds, goes to standard error.
int main(int, char **argv) {
  auto kernel = barrier_scan_kernel;
#define PICK(name) if (!strcmp(argv[1], #name)) kernel = name##_kernel;
  EACH(PICK) PICK(barrier_tiles)
  u32 n = atoi(argv[2]);
  std::vector<u32> in(n), out(n);
  if (fread(in.data(), 4, n, stdin) != n) return 1;
  double best = 1e9;
  for (int run = 0; run < 5; run++) {
    clock_t start = clock();
    kernel(in.data(), out.data(), n);
    best = std::min(best, double(clock() - start) / CLOCKS_PER_SEC);
  }
  fwrite(out.data(), 4, n, stdout);
  fprintf(stderr, "%.9f", best);
}
#endif
