#include "../fixtures/builtins.h"

#define ANY_SIZE __attribute__((amdgpu_flat_work_group_size(1, 1024)))

/* Reverses each workgroup's values through LDS. */
kernel ANY_SIZE void reverse(global uint *values) {
    local uint held[1024];
    uint count = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint item = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    values += get_group_id(0) * count;
    held[item] = values[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[item] = held[count - 1 - item];
}

/* Each round, the last `leaving` work-items end, and the others add in a distant value. A barrier
   waits only for the waves that are left. */
kernel void dwindle(global uint *values, uint leaving) {
    local uint held[256];
    uint item = get_local_id(0), value = values[get_global_id(0)];
    for (int left = get_local_size(0) - leaving; (int)item < left; left -= leaving) {
        held[item] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = 3 * value + held[left - 1 - item];
        barrier(CLK_LOCAL_MEM_FENCE);
        values[get_global_id(0)] = value;
    }
}

/* Fills all the LDS that a workgroup can have, and sums it in another order. */
kernel void all_lds(global uint *sums) {
    local uint table[16384];
    uint item = get_local_id(0), sum = 0;
#pragma nounroll
    for (uint n = item; n < 16384; n += 256) table[n] = n * n + get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
    for (uint n = 0; n < 64; n++) sum = 3 * sum + table[64 * item + n];
    sums[get_global_id(0)] = sum;
}

/* Sums over runs of 32 work-items with no barrier, which only the lockstep of a wave allows. */
kernel void lockstep(global uint *values) {
    local volatile uint held[256];
    uint item = get_local_id(0);
    held[item] = values[get_global_id(0)];
    for (uint step = 1; step < 32; step *= 2) held[item] += held[item ^ step];
    values[get_global_id(0)] = held[item];
}

/* Each wave makes its own number of loads and stores that other workgroups could see. */
kernel void uneven(global uint *counts) {
    global uint *count = &counts[get_global_id(0)];
#pragma nounroll
    for (uint left = get_local_size(0) - get_local_id(0); left >= 16; left -= 16) {
        uint seen = __scoped_atomic_load_n(count, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
        __scoped_atomic_store_n(count, seen + 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
    }
}

/* Passes a value around the workgroup until it is zero, which an odd one never becomes. */
kernel void circulate(global uint *out, uint value) {
    local uint held[256];
    uint item = get_local_id(0);
    while (value != 0) {
        held[item] = value * 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = held[get_local_size(0) - 1 - item];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = 1;
}
