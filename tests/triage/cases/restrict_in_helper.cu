template <class T> __device__ void add_twice(T *__restrict__ to, const T *__restrict__ from) {
  *to += *from; //~ restrict-alias
  *to += *from;
}

__global__ void grow(int *v, int offset) { add_twice(v, v + offset); }
