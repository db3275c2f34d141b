#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))

__global__ void spin(unsigned *v) {
  v[threadIdx.x] = ROTATE(v[threadIdx.x], threadIdx.x); //~ bad-shift
}
