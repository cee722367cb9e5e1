/* Ordinary kernels, which win their bets unless the input is made to lose one. */

#include "../fixtures/builtins.h"

#define item get_local_id(0)
#define grid_size __builtin_amdgcn_grid_size_x()

kernel void scale(global float *x, float factor, uint count) {
    for (uint i = get_global_id(0); i < count; i += grid_size) x[i] *= factor;
}

/* With a step that may be less than a wave, one lane takes up where another has been. */
kernel void add_by_step(global uint *x, uint step, uint count) {
    for (uint i = item; i < count; i += step) x[i] = 3 * x[i] + item;
}

kernel void add_rows(global uint *sums, global const uint *rows, uint width) {
    uint row = get_global_id(0), sum = sums[row];
#pragma nounroll
    for (uint i = 0; i < width; i++) sum = 3 * sum + rows[row * width + i];
    sums[row] = sum;
}

kernel void dot(global float *sums, global const float *x, uint count) {
    float sum = sums[item];
#pragma nounroll
    for (uint i = 0; i < count; i++) sum = fma(x[i], x[i], sum);
    sums[item] = sum;
}

kernel void stir(global uint *x, uint laps) {
    uint word = x[item];
#pragma nounroll
    for (uint i = 0; i < laps; i++) word = word * word + i;
    x[item] = word;
}

/* The inner loop is long enough to use up all the laps between two looks at the abort flag. */
kernel void seek(global uint *out, global const uint *in, uint laps) {
    uint word = 0;
    for (uint at = 0; in[at] != 7; at += out[1]) {
#pragma nounroll
        for (uint i = 0; i < laps; i++) word = word * word + i;
    }
    out[0] = word;
}

kernel void far_apart(global uint *x, uint at) {
    volatile uint words[17000];
    words[at + 16400] = x[0];
    words[at + 16] = x[1];
    words[at] = x[2];
    x[0] = words[16400] + 10 * words[16] + 100 * words[0];
}
