#include "../fixtures/builtins.h"

typedef ushort ushort3 __attribute__((ext_vector_type(3)));

/* Each work-item writes where it is, one hexadecimal digit for each axis of each position. */
kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void positions(global uint *out) {
    uint item = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    uint group = get_group_id(0) + 2 * (get_group_id(1) + 3 * get_group_id(2));
    uint place = 0;
    for (int axis = 0; axis < 3; axis++) place = place << 8 | get_group_id(axis) << 4 | get_local_id(axis);
    out[group * get_local_size(0) * get_local_size(1) * get_local_size(2) + item] = place;
}

/* The dispatch packet's sizes, and then the hidden arguments' block counts and grid dimensions. */
kernel void runtime(global uint *out, local uint *unused) {
    constant uint *packet = (constant uint *)__builtin_amdgcn_dispatch_ptr();
    constant uint *hidden = (constant uint *)__builtin_amdgcn_implicitarg_ptr();
    for (int word = 0; word < 8; word++) out[word] = packet[word];
    for (int word = 0; word < 3; word++) out[8 + word] = hidden[word];
    out[11] = ((constant ushort *)hidden)[32];
}

kernel void scalars(global uint *out, char a, ushort b, ulong c, float d, global uint *nothing) {
    out[0] = a, out[1] = b, out[2] = c >> 32, out[3] = __builtin_astype(d, uint), out[4] = !nothing;
}

kernel void group_numbers(global uint *out) {
    out[get_group_id(0)] = get_group_id(0);
}

kernel void halve(global float *values) {
    values[get_global_id(0)] *= 0.5f;
}

kernel void exact_root(global float *values) {
    values[get_global_id(0)] = sqrt(values[get_global_id(0)]);
}

kernel void quotients(global uint *values, uint divisor) {
    values[get_global_id(0)] /= divisor + get_local_id(0);
}

/* Steps a generator until it gives `last`. Every state is odd, so zero never comes. */
kernel void search(global uint *steps, uint last) {
    uint count = 0;
    for (uint state = 1; state != last; count++) state = state * 1664525u + 2;
    steps[get_global_id(0)] = count;
}

/* The compiler loads all four shorts of the aligned vector. */
kernel void sum_of_three(global uint *sum, global const ushort3 *values) {
    ushort3 three = values[get_global_id(0)];
    sum[get_global_id(0)] = three.x + three.y + three.z;
}
