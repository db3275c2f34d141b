// Unions, bit-fields, packed and over-aligned structs: in memory, copied, and passed by value.
struct Bits { int a : 3; unsigned b : 17; long c : 40; unsigned char d : 1; char after; unsigned e : 32; };
struct __attribute__((packed)) Tight { char c; int i; short s; long l : 50; int w : 31; double d; __int128 big; int *p; };
struct Padded { char c; int i; };
union Either { Padded s; unsigned char bytes[8]; unsigned short halves[3]; float real; };
struct alignas(256) Roomy { Either e; Tight t; alignas(8) char last; Bits bits[2]; };
union Long { char c; int words[200]; };

__device__ __noinline__ Either same(Either e) { return e; }
__device__ __noinline__ Bits bump(Bits b) { b.b += 70000; b.c--; return b; }
__device__ Roomy change(Tight t, Roomy r) { r.t = t; r.t.i ^= *t.p; r.bits[1] = bump(r.bits[0]); return r; }
__device__ Roomy (*changer)(Tight, Roomy) = change;

__device__ long f(int x, int y) {
  Bits partly;
  partly.b = x;
  partly.c = y;
  Either e;
  for (int i = 0; i < 8; i++)
    e.bytes[i] = x >> i;
  Tight t[2] = {{1, x, (short)y, y, x, y * 0.5, (__int128)x * y, &y}, {}};
  t[x & 1].l *= 3, t[y & 1].w >>= 1, t[x & 1].d += 1, t[y & 1].big -= 9, t[1].p = &x;
  Roomy r = changer(t[y & 1], Roomy{same(e), {}, 5, {{x, (unsigned)y, 7}}});
  Long all[2];
  all[0].words[199] = y;
  all[1] = all[0];
  Bits b = r.bits[1];
  unsigned long sum = bump(partly).b + partly.c + all[1].words[199] + r.last + r.e.bytes[y & 7] + r.e.halves[1];
  sum = sum * 31 + b.a + b.b + b.c + b.d + b.after + b.e;
  int4 v = {x, y, 3};
  return sum * 31 + r.t.c + r.t.i + r.t.s + r.t.l + r.t.w + (long)r.t.d + (long)(r.t.big >> 40) + v.y + v.w;
}
