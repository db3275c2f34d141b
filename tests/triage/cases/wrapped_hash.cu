template <class T> __device__ T mix(T hash, T next) {
  return hash * 31 + next; //~ signed-overflow
}

__global__ void hash(const int *text, int *out) { *out = mix(mix(text[0], text[1]), text[2]); }
