template <class T> struct Window { T taps[4]; };
__global__ void smooth(const float *in, float *out, int n) {
  Window<float> w = {};
  for (int k = 0; k <= 4; k++) w.taps[k] = in[threadIdx.x]; //~ out-of-bounds
  out[threadIdx.x] = w.taps[0];
}
