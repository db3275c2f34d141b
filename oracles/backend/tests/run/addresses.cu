// Pointers in initializers, also where no word holds them.
struct __attribute__((packed)) Entry { char tag; const int *at; int (*act)(int); short rest; };
struct Node { int value; const Node *next; };
__device__ int twice(int v) { return v * 2; }
__device__ int less(int v) { return v - 1; }
__device__ int plain[4] = {1, 2, 3, 4};
__constant__ int fixed[2][2] = {{5, 6}, {7, 8}};
__device__ const Node last = {9, nullptr};
__device__ const Node first = {10, &last};
__constant__ const int *const choices[3] = {plain + 3, &fixed[1][1], &last.value};
__device__ const Entry entries[2] = {{1, &plain[2], twice, -1}, {2, fixed[1], less}};

__device__ long f(int x, int y) {
  const Entry *entry = &entries[x & 1];
  long sum = entry->act(*entry->at) + entry->rest + entries[1].act(entries[0].at[1]);
  for (const Node *node = &first; node; node = node->next)
    sum = sum * 31 + node->value;
  return sum * 31 + *choices[(unsigned)y % 3] + choices[0][-1] + first.next->value + __ldg(y < 0 ? &first.value : &last.value);
}
