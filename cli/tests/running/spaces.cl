#include "../fixtures/builtins.h"

/* More private memory than a driver keeps in an array: scatters values, and gathers a few. */
kernel void big_scratch(global uint *out, uint step) {
    uint table[1009], id = get_global_id(0) + 1000 * get_group_id(1), sum = 0;
#pragma nounroll
    for (uint n = 0; n < 20; n++) table[(id + n * step) % 1009] = id * n;
#pragma nounroll
    for (uint n = 20; n-- > 0;) sum = 3 * sum + table[(id + n * step) % 1009];
    out[get_global_id(0) + 256 * 3 * get_group_id(1)] = sum;
}

kernel void private_overrun(global uint *out, uint index) {
    volatile uint table[40];
    table[index * get_local_id(0)] = 1;
    out[get_global_id(0)] = table[0];
}

global uint seeded[4] = {11, 22, 33, 44};
global uint zeroed[64];
global uint *global links[2] = {seeded + 1, zeroed + 7};
constant ushort PRIMES[5] = {2, 3, 5, 7, 11};

/* Initial values, zero-filled variables, pointers among the data, and a constant table. */
kernel void variables(global uint *out) {
    uint item = get_local_id(0);
    zeroed[item] += PRIMES[item % 5];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[item] = zeroed[63 - item] + 1000 * links[item % 2][item % 3];
}

__attribute__((noinline)) static void bump(uint *anywhere, uint by) {
    *anywhere = *anywhere * 5 + by;
}

/* One flat access whose lanes reach all three spaces. */
kernel void flat(global uint *values) {
    local uint shared[64];
    uint item = get_local_id(0), own[2] = {item, 2 * item};
    shared[item] = 100 + item;
    uint *choice = item % 3 == 0 ? (uint *)&values[item] : item % 3 == 1 ? (uint *)&shared[item] : &own[item % 2];
    bump(choice, item);
    values[item] += 7 * shared[item] + 11 * own[0] + 13 * own[1];
}

typedef struct __attribute__((packed)) {
    uchar tag;
    uint count;
    ushort half_word;
    ulong total;
} Record;

/* The first store is aligned, so it shows a second run that starts from the first one's memory. */
kernel void packed(global uint *runs, global Record *records) {
    runs[get_global_id(0)]++;
    global Record *record = &records[get_global_id(0)];
    record->total += record->count;
    record->half_word ^= 0x8001;
}

kernel void misaligned_atomic(global uchar *bytes, uint offset) {
    atomic_add((global uint *)(bytes + offset), 1);
}
