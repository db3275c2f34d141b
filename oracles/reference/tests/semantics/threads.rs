//! Threads that share memory or meet.

use crate::{check, check_stops};

#[test]
fn a_barrier_orders_a_block() {
    check(
        "__shared__ int tile[96];
         tile[threadIdx.x] = t;
         __syncthreads();
         int mirrored = tile[95 - threadIdx.x] + tile[0];
         __syncthreads();
         tile[threadIdx.x] = mirrored;
         out[t] = tile[threadIdx.x];",
        |t| 95 - t % 96 + t / 96 * 192,
    );
}

#[test]
fn races_name_the_other_access() {
    check_stops(
        "out[t / 2] = 1; //~ data-race in thread 1 of block 0: it races with a write by thread 0 of block 0",
    );
    check_stops(
        "long x = out[0];\nif (t == 0) out[0] = x; //~ data-race in thread 0 of block 0: it races with a read by thread 95 of block 0",
    );
    check_stops(
        "long x = out[0]; __syncthreads();\nif (t == 96) out[0] = x; //~ data-race in thread 0 of block 1: it races with a read by thread 0 of block 0",
    );
    check_stops(
        "__syncthreads();\nout[threadIdx.x] = 1; //~ data-race in thread 0 of block 1: it races with a write by thread 0 of block 0",
    );
}

#[test]
fn neighbouring_bytes_do_not_race() {
    check("__device__ char g[192]; --- g[t] = t & 63; out[t] = g[t];", |t| t & 63);
}

#[test]
fn shared_memory_starts_uninitialized_in_each_block() {
    check_stops(
        "__shared__ int s; if (t == 0) s = 1; __syncthreads();\nout[t] = s; //~ uninitialized in thread 0 of block 1: the value is uninitialized",
    );
}

#[test]
fn all_threads_must_reach_a_barrier() {
    check_stops(
        "if (t < 64) __syncthreads(); //~ barrier-divergence in thread 0 of block 0: some threads of the block do not reach this barrier",
    );
    check_stops(
        "if (t) return; __syncthreads(); //~ the reference does not model a barrier after some threads have returned",
    );
}

#[test]
fn warps_exchange_values() {
    check("out[t] = __shfl_sync(~0u, t, 35) + __shfl_xor_sync(~0u, -t, 1);", |t| {
        t / 32 * 32 + 3 - (t ^ 1)
    });
    check("if (t & 1) out[t] = __ballot_sync(0xaaaaaaaa, t & 2);", |t| (t & 1) * 0x8888_8888);
    check_stops(
        "__ballot_sync(1, 1); //~ bad-warp-mask in thread 1 of block 0: the mask 0x00000001 leaves out lane 1, or the warp has no such lane",
    );
    check_stops(
        "if (t < 2) __shfl_sync(3, t, 2); //~ bad-warp-mask in thread 0 of block 0: the mask 0x00000003 leaves out lane 2, or the warp has no such lane",
    );
    check_stops(
        "if (t) __ballot_sync(~0u, 1); //~ the reference does not model a warp operation that its threads reach apart",
    );
}

#[test]
fn a_locals_address_must_stay_in_its_thread() {
    check_stops(
        "__device__ int *g[192]; --- g[t] = &t; //~ the reference does not model publishing a local's address",
    );
}

#[test]
fn warps_shuffle_vote_and_reduce_in_segments_and_under_masks() {
    check("out[t] = __shfl_down_sync(~0u, t, 3, 8);", |t| if t % 8 < 5 { t + 3 } else { t });
    check("out[t] = __shfl_up_sync(~0u, (long)t << 40, 1);", |t| (t - i64::from(t % 32 > 0)) << 40);
    check("out[t] = __match_any_sync(~0u, t & 1);", |t| 0x5555_5555 << (t & 1));
    check("if (t % 32 < 4) out[t] = __reduce_add_sync(15, t % 32);", |t| 6 * i64::from(t % 32 < 4));
    check("out[t] = __syncthreads_count(t % 3);", |_| 64);
}

#[test]
fn atomics_are_fine_while_their_order_cannot_matter() {
    check(
        "__shared__ int sum; if (!threadIdx.x) sum = 0; __syncthreads();
         atomicAdd(&sum, 2); atomicSub(&sum, 1); __syncthreads(); out[t] = sum;",
        |_| 96,
    );
    let open = "//~ the result may depend on the order of atomic operations";
    check_stops(&format!("__device__ int g; --- out[t] = atomicAdd(&g, 1); {open}"));
    check_stops(&format!("__device__ int g; --- atomicAdd(&g, 1); atomicOr(&g, 1); {open}"));
    check_stops(
        "__device__ int g; --- atomicAdd(&g, 1); if (t == 95) out[t] = g; //~ data-race in thread 95 of block 0: it races with a write by thread 0 of block 0",
    );
    check_stops(
        "atomicAdd(&t, 1); //~ bad-atomic in thread 0 of block 0: an atomic operation needs global or shared memory",
    );
}

#[test]
fn neighbouring_bit_fields_are_one_location() {
    check_stops(
        "struct S { int a : 8, b : 8; }; __device__ S s; --- if (t == 0) s.a = 1; if (t == 1) s.b = 1; //~ data-race in thread 1 of block 0: it races with a write by thread 0 of block 0",
    );
}

#[test]
fn threads_meet_again_after_jumps() {
    check(
        "int n = t % 4, sum = 0; if (t & 4) goto middle;
         top: sum += 10; middle: sum++; if (n--) goto top; __syncthreads(); out[t] = sum;",
        |t| (t % 4 + 1) * 11 - (t & 4) / 4 * 10,
    );
    check("for (;;) for (int i = 0;; i++) if (i == t) goto done; else out[t]++; done:;", |t| t);
}
