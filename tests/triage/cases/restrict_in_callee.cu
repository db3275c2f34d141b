template <class T> __device__ T get(const T *p, int i) { return p[i]; } //~ restrict-alias

__global__ void shift(int *__restrict__ to, const int *__restrict__ from) {
  for (int i = 0; i < 3; i++) to[i + 1] = get(from, i);
}
