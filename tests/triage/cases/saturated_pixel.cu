template <int BITS> __global__ void quantize(const float *in, unsigned char *out) {
  out[threadIdx.x] = in[threadIdx.x] * (1 << BITS); //~ float-cast-overflow
}
template __global__ void quantize<8>(const float *, unsigned char *);
