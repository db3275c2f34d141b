// The operators and conversions of floats, on numbers that need rounding, infinities and NaNs.
__constant__ float weights[3] = {0.1f, -2.5f, 1e30f};
__device__ __noinline__ double blend(float a, double b) { return a * b + a; }

__device__ long f(int x, int y) {
  float a = x * 0.37f, b = y / 3.0f, ratio = a / b;
  double d = blend(a, (unsigned)y) - 1.0 / 3;
  a += b * weights[x & 1];
  b *= d;
  d /= (unsigned long)x | 1;
  int order = (ratio < b) + (ratio <= b) * 2 + (ratio > b) * 4 + (ratio >= b) * 8;
  order += (ratio == ratio) * 16 + (ratio != b) * 32 + !a * 64 + (bool)ratio * 128;
  short small = y & 63;
  small *= 2.5f;
  unsigned char byte = (x & 255) * 0.9;
  float sum = (signed char)x + (float)(x < y) + (float)(unsigned short)y;
  for (float step = 0.5f; step < 3; step *= 2)
    sum += -step * small;
  unsigned long mixed = __float_as_uint(a) * 31ul + __float_as_uint(-b) + __float_as_uint(sum);
  return mixed ^ __double_as_longlong(d) ^ (long)a ^ (unsigned long)(y * 1e9 * (y > 0)) ^ order << 9 ^ byte;
}
