// The part of the C library that the driver gives to kernels, for a clang without the SDK's headers.
extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t) __attribute__((nothrow));
__device__ void free(void *) __attribute__((nothrow));
__device__ void __assertfail(const char *, const char *, unsigned, const char *, size_t);
static __device__ inline void __assert_fail(const char *condition, const char *file, unsigned line,
                                            const char *function) {
  __assertfail(condition, file, line, function, sizeof(char));
}
}
