// Threads that cooperate. Each is a thread of the host, and holds one lock except while it waits
// for others, so every operation is atomic.
#include <pthread.h>

const unsigned WARP = 32, MAX_THREADS = 1024;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static struct Member {
  pthread_t thread;
  pthread_cond_t is_released;
  Dim index;
  bool is_waiting;
  // The threads that it waits for: those of `mask` in its warp, or else the whole block.
  unsigned mask;
  u64 offer;
  // What the threads of its last meeting brought, by their place in the warp or the block.
  u64 offers[MAX_THREADS];
} members[MAX_THREADS];

static unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
static unsigned self() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

static void run_together(Kernel kernel, char **args) {
  static Kernel body;
  static char **arguments;
  body = kernel, arguments = args;
  auto run = [](void *member) -> void * {
    pthread_mutex_lock(&turn);
    threadIdx = static_cast<Member *>(member)->index;
    body(arguments);
    pthread_mutex_unlock(&turn);
    return nullptr;
  };
  Dim index = {};
  Member *end = members;
  do {
    end->index = index;
    if (pthread_cond_init(&end->is_released, nullptr)) abort();
    if (pthread_create(&end->thread, nullptr, run, end)) abort();
    end++;
  } while (advance(index, blockDim));
  for (Member *member = members; member < end; member++) pthread_join(member->thread, nullptr);
  threadIdx = {};
}

// Whether `mask` names the thread in `lane` of this warp, and the block has one there.
static bool takes_part(unsigned mask, unsigned lane) {
  return (mask >> lane & 1) && self() / WARP * WARP + lane < block_size();
}

// Waits for the lanes of `mask`, or with none for the block, and gives what each of them offers.
static const u64 *meet(unsigned mask, u64 offer) {
  Member &me = members[self()], *group = members + (mask ? self() / WARP * WARP : 0);
  me.is_waiting = true, me.mask = mask, me.offer = offer;
  unsigned places[MAX_THREADS], count = 0, present = 0;
  for (unsigned place = 0; place < (mask ? WARP : block_size()); place++) {
    if (mask && !takes_part(mask, place)) continue;
    places[count++] = place;
    present += group[place].is_waiting && group[place].mask == mask;
  }
  for (unsigned each = 0; present == count && each < count; each++) {
    Member &member = group[places[each]];
    for (unsigned other = 0; other < count; other++)
      member.offers[places[other]] = group[places[other]].offer;
    member.is_waiting = false;
    pthread_cond_signal(&member.is_released);
  }
  while (me.is_waiting) pthread_cond_wait(&me.is_released, &turn);
  threadIdx = me.index;
  return me.offers;
}

static int __syncthreads_count(int predicate) {
  const u64 *votes = meet(0, predicate != 0);
  int count = 0;
  for (unsigned thread = 0; thread < block_size(); thread++) count += votes[thread];
  return count;
}
static int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
static int __syncthreads_and(int predicate) { return !__syncthreads_or(!predicate); }
static void __syncthreads() { meet(0, 0); }
static void __syncwarp(unsigned mask) { meet(mask, 0); }
static void __threadfence() {}
static void __threadfence_block() {}
static void __threadfence_system() {}

// The lanes of `mask` that offer `wanted`.
static unsigned lanes_with(unsigned mask, u64 offer, u64 wanted) {
  const u64 *offers = meet(mask, offer);
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < WARP; lane++)
    if (takes_part(mask, lane) && offers[lane] == wanted) lanes |= 1u << lane;
  return lanes;
}
static unsigned __ballot_sync(unsigned mask, int vote) { return lanes_with(mask, vote != 0, 1); }
static int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
static int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }
template <class T> static unsigned __match_any_sync(unsigned mask, T value) {
  return lanes_with(mask, value, value);
}

// `source` is counted from the start of the thread's segment of `width` lanes. The thread keeps
// its own value unless the source `is_valid`.
#define SHUFFLE(name, source, is_valid)                                                          \
  template <class T> static auto name(unsigned mask, T value, int selector, int width = WARP) {  \
    int lane = self() % WARP, start = lane / width * width, own = lane - start, from = source;   \
    auto promoted = +value;                                                                      \
    const u64 *offers = meet(mask, same_bits<u64>(promoted));                                    \
    return is_valid ? same_bits<decltype(promoted)>(offers[start + from]) : promoted;            \
  }
SHUFFLE(__shfl_sync, selector & (width - 1), true)
SHUFFLE(__shfl_up_sync, own - selector, from >= 0)
SHUFFLE(__shfl_down_sync, own + selector, from < width)
SHUFFLE(__shfl_xor_sync, (lane ^ selector) - start, from < width)

#define REDUCTION(name, T, combined)                                                             \
  static T __reduce_##name##_sync(unsigned mask, T a) {                                          \
    const u64 *offers = meet(mask, a);                                                           \
    for (unsigned lane = 0; lane < WARP; lane++) {                                               \
      T b = offers[lane];                                                                        \
      if (takes_part(mask, lane) && lane != self() % WARP) a = combined;                         \
    }                                                                                            \
    return a;                                                                                    \
  }
#define ORDERED_REDUCTIONS(T)                                                                    \
  REDUCTION(add, T, u64(a) + b) REDUCTION(min, T, min(a, b)) REDUCTION(max, T, max(a, b))
ORDERED_REDUCTIONS(int)
ORDERED_REDUCTIONS(unsigned)
REDUCTION(and, unsigned, a & b)
REDUCTION(or, unsigned, a | b)
REDUCTION(xor, unsigned, a ^ b)

#define ATOMIC(name, T, result)                                                                  \
  static T atomic##name(T *address, T value) {                                                   \
    T old = *address;                                                                            \
    *address = result;                                                                           \
    return old;                                                                                  \
  }
#define ATOMICS(T)                                                                               \
  ATOMIC(Add, T, u64(old) + value)                                                               \
  ATOMIC(Sub, T, u64(old) - value)                                                               \
  ATOMIC(And, T, old & value)                                                                    \
  ATOMIC(Or, T, old | value)                                                                     \
  ATOMIC(Xor, T, old ^ value)                                                                    \
  ATOMIC(Min, T, min(old, value))                                                                \
  ATOMIC(Max, T, max(old, value))                                                                \
  ATOMIC(Exch, T, value)                                                                         \
  static T atomicCAS(T *address, T expected, T value) {                                          \
    return atomicExch(address, *address == expected ? value : *address);                         \
  }
ATOMICS(int) ATOMICS(unsigned) ATOMICS(i64) ATOMICS(u64)
ATOMIC(Add, float, old + value)
ATOMIC(Add, double, old + value)
ATOMIC(Inc, unsigned, old >= value ? 0 : old + 1)
ATOMIC(Dec, unsigned, old == 0 || old > value ? value : old - 1)

