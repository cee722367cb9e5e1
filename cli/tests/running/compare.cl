#include "../fixtures/builtins.h"

/* out[i] = in[3i] * in[3i + 1] + in[3i + 2], rounded once; copy[i] = i. */
kernel void fused(global float *out, global const float *in, global int *copy) {
    uint i = get_global_id(0);
    out[i] = __builtin_fmaf(in[3 * i], in[3 * i + 1], in[3 * i + 2]);
    copy[i] = i;
}

/* Buffers lie elsewhere on every device. */
kernel void where(global ulong *out) {
    out[get_global_id(0)] = (ulong)out;
}

/* Whether the first two triples give the bits in `expected`. */
static bool is_exact(global const float *in, global volatile uint *expected) {
    bool holds = true;
    for (uint i = 0; i < 2; i++) {
        float sum = __builtin_fmaf(in[3 * i], in[3 * i + 1], in[3 * i + 2]);
        holds &= __builtin_astype(sum, uint) == expected[i];
    }
    return holds;
}

/* Stores out of bounds where the arithmetic is not exact. */
kernel void stray(global uint *expected, global const float *in) {
    expected[is_exact(in, expected) ? 0 : 100] = 1;
}

/* Never ends where the arithmetic is exact. */
kernel void spin(global volatile uint *expected, global const float *in) {
    bool stays = is_exact(in, expected);
    while (stays && expected[0] != 0) {
    }
}

kernel void count(global uint *out) {
    out[get_global_id(0)] = get_global_id(0);
}
