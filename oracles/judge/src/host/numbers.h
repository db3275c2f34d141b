// CUDA's functions of numbers, as its manual defines them. They are written to be obviously right,
// and the host's floating-point unit does the rounding.
#include <fenv.h>
#include <math.h>

using i64 = long long;
using u64 = unsigned long long;

template <class To, class From> static To same_bits(From from) {
  To to = {};
  memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
  return to;
}

template <class T> static T reversed(T value) {
  T result = 0;
  for (unsigned bit = 0; bit < 8 * sizeof(T); bit++) result = result << 1 | (value >> bit & 1);
  return result;
}

static int __popc(unsigned x) { return __builtin_popcount(x); }
static int __popcll(u64 x) { return __builtin_popcountll(x); }
static int __clz(int x) { return x ? __builtin_clz(x) : 32; }
static int __clzll(i64 x) { return x ? __builtin_clzll(x) : 64; }
static int __ffs(int x) { return __builtin_ffs(x); }
static int __ffsll(i64 x) { return __builtin_ffsll(x); }
static unsigned __brev(unsigned x) { return reversed(x); }
static u64 __brevll(u64 x) { return reversed(x); }

static int __mulhi(int a, int b) { return i64(a) * b >> 32; }
static unsigned __umulhi(unsigned a, unsigned b) { return u64(a) * b >> 32; }
static i64 __mul64hi(i64 a, i64 b) { return __int128(a) * b >> 64; }
static u64 __umul64hi(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }
static i64 signed_24(int x) { return (x & 0x7fffff) - (x & 0x800000); }
static int __mul24(int a, int b) { return signed_24(a) * signed_24(b); }
static unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
static int __hadd(int a, int b) { return (i64(a) + b) >> 1; }
static int __rhadd(int a, int b) { return (i64(a) + b + 1) >> 1; }
static unsigned __uhadd(unsigned a, unsigned b) { return (u64(a) + b) >> 1; }
static unsigned __urhadd(unsigned a, unsigned b) { return (u64(a) + b + 1) >> 1; }
static unsigned __sad(int a, int b, unsigned c) { return llabs(i64(a) - b) + c; }
static unsigned __usad(unsigned a, unsigned b, unsigned c) { return llabs(i64(a) - b) + c; }

template <class Byte> static i64 dot_product(unsigned a, unsigned b) {
  i64 sum = 0;
  for (int shift = 0; shift < 32; shift += 8) sum += Byte(a >> shift) * Byte(b >> shift);
  return sum;
}
static int __dp4a(int a, int b, int c) { return dot_product<signed char>(a, b) + c; }
static unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
  return dot_product<unsigned char>(a, b) + c;
}

#define MIN_MAX(T)                                                                               \
  static T min(T a, T b) { return a < b ? a : b; }                                               \
  static T max(T a, T b) { return a > b ? a : b; }
MIN_MAX(int) MIN_MAX(unsigned) MIN_MAX(long) MIN_MAX(unsigned long) MIN_MAX(i64) MIN_MAX(u64)

static u64 joined(unsigned low, unsigned high) { return u64(high) << 32 | low; }
#define FUNNEL(suffix, result)                                                                   \
  static unsigned __funnelshift_##suffix(unsigned low, unsigned high, unsigned count) {          \
    return joined(low, high) result;                                                             \
  }
FUNNEL(l, << count % 32 >> 32)
FUNNEL(lc, << min(count, 32u) >> 32)
FUNNEL(r, >> count % 32)
FUNNEL(rc, >> min(count, 32u))

static unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int byte = 0; byte < 4; byte++)
    result |= (joined(low, high) >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
  return result;
}

static float __saturatef(float x) { return x >= 1 ? 1 : x > 0 ? x : 0; }
static int __float_as_int(float x) { return same_bits<int>(x); }
static unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }
static i64 __double_as_longlong(double x) { return same_bits<i64>(x); }
static float __int_as_float(int x) { return same_bits<float>(x); }
static float __uint_as_float(unsigned x) { return same_bits<float>(x); }
static double __longlong_as_double(i64 x) { return same_bits<double>(x); }

// Without optimization, `result` is computed between the two changes of mode.
#define ROUNDED(mode, T, head, result)                                                           \
  static T head {                                                                                \
    fesetround(mode);                                                                            \
    volatile T rounded = result;                                                                 \
    fesetround(FE_TONEAREST);                                                                    \
    return rounded;                                                                              \
  }
#define ARITHMETIC(mode, suffix, T, letter, f)                                                   \
  ROUNDED(mode, T, __##letter##add_##suffix(T a, T b), a + b)                                    \
  ROUNDED(mode, T, __##letter##sub_##suffix(T a, T b), a - b)                                    \
  ROUNDED(mode, T, __##letter##mul_##suffix(T a, T b), a * b)                                    \
  ROUNDED(mode, T, __##letter##div_##suffix(T a, T b), a / b)                                    \
  ROUNDED(mode, T, __##letter##rcp_##suffix(T a), 1 / a)                                         \
  ROUNDED(mode, T, __##letter##sqrt_##suffix(T a), sqrt##f(a))                                   \
  ROUNDED(mode, T, __fma##f##_##suffix(T a, T b, T c), fma##f(a, b, c))
// A `long double` holds every integer, so there is one rounding.
#define CONVERSIONS(mode, suffix, name, T)                                                       \
  ROUNDED(mode, T, __float2##name##_##suffix(float a), nearbyintf(a))                            \
  ROUNDED(mode, T, __double2##name##_##suffix(double a), nearbyint(a))                           \
  ROUNDED(mode, float, __##name##2float_##suffix(T a), exactly(a))                               \
  ROUNDED(mode, double, __##name##2double_##suffix(T a), exactly(a))
#define MODE(mode, suffix)                                                                       \
  ARITHMETIC(mode, suffix, float, f, f)                                                          \
  ARITHMETIC(mode, suffix, double, d, )                                                          \
  CONVERSIONS(mode, suffix, int, int)                                                            \
  CONVERSIONS(mode, suffix, uint, unsigned)                                                      \
  CONVERSIONS(mode, suffix, ll, i64)                                                             \
  CONVERSIONS(mode, suffix, ull, u64)                                                            \
  ROUNDED(mode, float, __double2float_##suffix(double a), a)
static long double exactly(long double value) { return value; }
MODE(FE_TONEAREST, rn)
MODE(FE_TOWARDZERO, rz)
MODE(FE_UPWARD, ru)
MODE(FE_DOWNWARD, rd)

#ifdef __clang__
// clang rounds to `__bf16` through these, which libgcc has only from release 13 on.
extern "C" __bf16 __truncdfbf2(double value) {
  if (isfinite(value) && value != 0) {
    int last_digit = max(ilogb(value), -126) - 7;
    value = ldexp(nearbyint(ldexp(value, -last_digit)), last_digit);
  }
  return same_bits<__bf16>(same_bits<unsigned>(float(value)) >> 16);
}
extern "C" __bf16 __truncsfbf2(float value) { return __truncdfbf2(value); }
#endif

