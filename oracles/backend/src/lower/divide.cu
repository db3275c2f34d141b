// Unsigned 128-bit division, which is compiled into each program that needs it.
//
// A round divides the top 64 bits of what is left by the top 32 bits of the divisor, rounded up.
// That is never too much, and it settles about 30 bits of the quotient.
__device__ __noinline__ unsigned __int128 divide(unsigned __int128 rest, unsigned __int128 divisor) {
  int zeros = divisor >> 64 ? __clzll(divisor >> 64) : 64 + __clzll(divisor);
  int divisor_cut = max(96 - zeros, 0);
  unsigned long top = (unsigned long)(divisor >> divisor_cut) + (divisor_cut > 0);
  unsigned __int128 quotient = 0;
  while (rest >= divisor) {
    int rest_cut = 64 - __clzll(rest >> 64), scale = rest_cut - divisor_cut;
    unsigned __int128 share = (unsigned long)(rest >> rest_cut) / top;
    share = scale >= 0 ? share << scale : share >> -scale;
    share += share == 0;
    quotient += share;
    rest -= share * divisor;
  }
  return quotient;
}
