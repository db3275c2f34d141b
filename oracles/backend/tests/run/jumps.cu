// `goto`: out of loops, backwards, and into the middle of a loop.
__constant__ int steps[2] = {3, 5};

__device__ unsigned irreducible(int x, unsigned n) {
  unsigned sum = 1, other = 2;
  if (x & 2)
    goto second;
  sum += steps[1];
first:
  sum = sum * 3 + steps[1];
  for (int i = 0; i < 2; i++)
    if (sum++ % 7 == i)
      goto second;
  other ^= sum;
second:
  other += sum * 5;
  if (n--)
    goto first;
  return sum ^ other;
}

__device__ int depth(int n) { return n <= 0 ? 1 : depth(n - 1) * 3 + depth(n - 2); }

__device__ long f(int x, int y) {
  long sum = irreducible(x, y & 7) + irreducible(1, 2) + depth(x & 7);
  int tries = 0;
again:
  #pragma unroll
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      sum += i * j + tries;
      if (j == y && tries++ < 2)
        goto again;
      if (i == x)
        goto done;
    }
  if (tries > 9)
    __builtin_unreachable();
  __builtin_assume(tries < 10);
  sum = -sum;
done:
  return sum;
}
