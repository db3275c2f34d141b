// Views at any alignment, volatile accesses, `memcpy` and `memset`.
typedef unsigned long loose_long __attribute__((may_alias, aligned(1)));
typedef int half_aligned __attribute__((may_alias, aligned(2)));
typedef unsigned any_word __attribute__((may_alias));
__device__ alignas(8) const unsigned char pattern[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

__device__ long f(int x, int y) {
  alignas(4) unsigned char bytes[96];
  long longs[80];
  memset(bytes, x, sizeof(bytes));
  memset(longs, y, sizeof(longs));
  memset(longs + 1, 3, 15);
  memcpy(bytes + (x & 7), pattern, y & 15);
  memcpy(longs + 40, longs, 39 * 8 + 4);
  __builtin_memset(bytes + 30, y, x & 31);
  __builtin_memcpy(longs + 3, &x, sizeof(x));
  *(loose_long *)(bytes + (y & 31)) += longs[x & 63];
  *(half_aligned *)(bytes + 42) ^= y;
  float real = 1.5f;
  *(any_word *)&real += x & 255;
  volatile int *watched = &y;
  *watched ^= *watched >> 3;
  unsigned long sum = *(const loose_long *)(pattern + 3) + (long)(real * 1e7f) + y + longs[2] + longs[3];
  for (int i = 0; i < 88; i += 7) {
    sum = sum * 31 + *(const volatile loose_long *)(bytes + i);
    // Misaligned, and so not to be moved out of a branch that is never taken.
    if (sum == 5)
      sum += *(any_word *)(bytes + 1);
  }
  return sum + longs[79];
}
