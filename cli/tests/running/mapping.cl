/* Kernels for one workgroup of BLOCK work-items, in waves of LANES. `in[i]` is `i`. */

#include "../fixtures/builtins.h"

#define KERNEL(name)                                           \
    kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1))) \
    void name(global uint *out, global const uint *in)
#define item get_local_id(0)

#if LANES == 32
#define ballot __builtin_amdgcn_ballot_w32
#else
#define ballot __builtin_amdgcn_ballot_w64
#endif

KERNEL(count_votes) { out[item] = __builtin_popcountl(ballot(in[item] % 4 == 1)); }

KERNEL(any_large) {
    if (ballot(in[item] == LANES + 5)) out[item] = 1;
}

KERNEL(broadcast) { out[item] = __builtin_amdgcn_readfirstlane(in[item]); }

/* gfx1030 permutes within 32 lanes, so the halves of a wider wave are added another way. */
KERNEL(butterfly) {
    uint sum = in[item];
    for (uint step = 1; step < 32; step *= 2)
        sum += __builtin_amdgcn_ds_bpermute(4 * (item % LANES ^ step), sum);
    if (LANES == 64) sum = __builtin_amdgcn_readlane(sum, 0) + __builtin_amdgcn_readlane(sum, 32);
    out[item] = sum;
}

KERNEL(scan_in_lockstep) {
    volatile local uint sums[BLOCK];
    sums[item] = in[item];
    for (uint step = 1; step < LANES; step *= 2)
        if (item % LANES >= step) sums[item] += sums[item - step];
    out[item] = sums[item];
}

KERNEL(reverse_lds) {
    local uint words[BLOCK];
    words[item] = in[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[item] = words[BLOCK - 1 - item];
}

KERNEL(reverse_global) {
    out[item] = in[item];
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint other = out[BLOCK - 1 - item];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[item] = other;
}

KERNEL(reduce) {
    local uint sums[BLOCK];
    sums[item] = in[item];
    for (uint step = BLOCK / 2; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) sums[item] += sums[item + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[item] = sums[0];
}

KERNEL(histogram) {
    local uint counts[7];
    if (item < 7) counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[in[item] % 7], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[item] = counts[item % 7];
}

KERNEL(nested_loops) {
    uint sum = 0;
    for (uint i = 0; i < in[item] % 5; i++)
        for (uint j = 0; j < item % 7; j++) {
            if (in[i + j] == 4) break;
            sum += in[j];
        }
    out[item] = sum;
}

KERNEL(early_exit) {
    if (in[item] % 3 == 0) return;
    out[item] = item * in[item];
}

KERNEL(private_array) {
    volatile uint products[32];
    for (uint i = 0; i < 32; i++) products[i] = i * item;
    out[item] = products[(in[item] + 3) % 32];
}

static __attribute__((noinline)) uint step(uint x) { return 3 * x + 1; }

KERNEL(calls) { out[item] = in[item] % 2 ? step(step(item)) : item; }

/* These take their steps from the launch. WAIT is the barrier between two levels, or none. */
#define TREE(name, WAIT)                                           \
    kernel void name(global uint *out, global const uint *in) {    \
        volatile local uint sums[BLOCK];                           \
        sums[item] = in[item];                                     \
        for (uint step = get_local_size(0) / 2; step; step /= 2) { \
            if (step >= LANES) barrier(CLK_LOCAL_MEM_FENCE);       \
            WAIT;                                                  \
            if (item < step) sums[item] += sums[item + step];      \
        }                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                              \
        out[item] = sums[0];                                       \
    }

TREE(reduce_any_size, barrier(CLK_LOCAL_MEM_FENCE))
TREE(reduce_last_wave_in_lockstep, )

/* Here WAIT is between a level's reads and its writes. With none, each wave scans by itself. */
#define SCAN(name, size, WAIT)                                  \
    kernel void name(global uint *out, global const uint *in) { \
        volatile local uint sums[BLOCK];                        \
        sums[item] = in[item];                                  \
        for (uint step = 1; step < size; step *= 2) {           \
            uint other = 0;                                     \
            barrier(CLK_LOCAL_MEM_FENCE);                       \
            if (item % size >= step) other = sums[item - step]; \
            WAIT;                                               \
            sums[item] += other;                                \
        }                                                       \
        out[item] = sums[item];                                 \
    }

SCAN(scan, BLOCK, barrier(CLK_LOCAL_MEM_FENCE))
SCAN(scan_any_size, get_local_size(0), barrier(CLK_LOCAL_MEM_FENCE))
SCAN(scan_with_one_barrier, LANES, )
