// `best` is set on the first trip, and the same stack slot still holds that on the second.
template <int ROUNDS> __global__ void pick(const int *in, int *out) {
  for (int round = 0; round < ROUNDS; round++) {
    int best;
    if (in[round] > 0) best = in[round];
    out[round] = best; //~ uninitialized
  }
}
template __global__ void pick<2>(const int *, int *);
