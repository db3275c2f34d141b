// Every operator of `__int128`, with operands and divisors of every length.
typedef unsigned __int128 u128;
struct Holder { char tag; __int128 value; };
__device__ const u128 table[2] = {(u128)5 << 100 | 7, ~(u128)0};
__device__ __noinline__ Holder wrap(char tag, __int128 value) { return {tag, value}; }
__device__ __noinline__ u128 mix(u128 sum, u128 value) { return (sum ^ sum >> 61) * 0x9e3779b97f4a7c15 + value; }

__device__ long f(int x, int y) {
  u128 a = mix(mix(x, y), table[y & 1]) * x, b = mix(a, y), sum = table[0];
  for (int count = x & 7; count < 128; count += 8) {
    u128 divisor = b >> count | 1;
    __int128 s = (__int128)a >> (y & 127), t = (__int128)b >> count | 2;
    sum = mix(sum, a / divisor + (a % divisor << 3) + (a << count));
    sum = mix(sum, (u128)(s / t) - (u128)(s % t) * 3);
    sum = mix(sum, (s < t) + (s <= t) * 2 + (a > divisor) * 4 + (a >= b) * 8 + (s == x) * 16 + (s != 0) * 32);
  }
  __int128 n = wrap(1, x).value;
  n *= y, n -= 5u, n++, --n;
  n = x < y ? -n : ~n;
  sum >>= y & 15, sum /= 10, sum |= n & 255;
  short narrow = x;
  narrow += n;
  sum = mix(sum, n + !n + (n && a << 64) + narrow + table[1] / table[x & 1] + a / (a | 1));
  return sum ^ sum >> 64;
}
