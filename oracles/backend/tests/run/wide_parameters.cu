// A kernel with parameters of the types that are not plain integers.
struct __attribute__((packed)) Tight { char c; int i; unsigned bits : 12; };
union Either { char c; short s[3]; };

__global__ void k(float f, Tight t, __int128 wide, Either e, double d, short2 pair, long *__restrict__ out) {
  t.bits += threadIdx.x;
  out[threadIdx.x] = (long)(f * d) + t.i + t.bits + (long)(wide >> 60) + e.s[threadIdx.x] + pair.y;
}
