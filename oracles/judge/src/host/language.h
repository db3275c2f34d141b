// CUDA's keywords, vector types and memory, in plain C++.
#define __global__
#define __device__
#define __constant__
// Blocks run one after another, so they can all use one variable.
#define __shared__
#define __noinline__ __attribute__((noinline))
#define __forceinline__ inline

// Two or four lanes are aligned to their whole size, up to 16 bytes.
#define VECTORS(name, T)                                                                         \
  struct name##1 { T x; };                                                                       \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
  struct name##3 { T x, y, z; };                                                                 \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };
VECTORS(char, signed char)
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(long, long)
VECTORS(ulong, unsigned long)
VECTORS(longlong, long long)
VECTORS(ulonglong, unsigned long long)
VECTORS(float, float)
VECTORS(double, double)

#ifndef __clang__
#define __builtin_assume(condition) ((condition) ? void() : __builtin_unreachable())
#endif

template <class T> static T __ldg(const T *address) { return *address; }

static char *allocate_aligned(size_t size) {
  void *memory;
  if (posix_memalign(&memory, 1024, size)) abort();
  return static_cast<char *>(memory);
}

// Buffers are never freed.
extern "C" const char *__asan_default_options() { return "detect_leaks=0"; }

