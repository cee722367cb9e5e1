#include "../fixtures/builtins.h"

#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#define APART __attribute__((noinline)) static

APART uint triple(uint x) { return 3 * x + 1; }
APART uint fold(uint x) { return x ^ x >> 7; }
APART uint turn(uint x) { return x << 5 | x >> 27; }
APART uint twice(uint x) { return triple(triple(x)); }
APART uint either(uint x) { return x & 1 ? fold(x) + 9 : twice(x); }

/* `twice` ends in a tail call, and `either` calls under a divergent condition. */
kernel void nested(global uint *values) {
    values[get_global_id(0)] = either(twice(values[get_global_id(0)]) >> 1);
}

typedef uint (*Step)(uint);
Step global STEPS[3] = {triple, fold, turn};

/* Each lane calls its own function, from a table in memory. */
kernel void pointers(global uint *values) {
    uint value = values[get_global_id(0)];
    values[get_global_id(0)] = STEPS[value % 3](value);
}

kernel void wild_call(global uint *out, ulong offset) {
    out[0] = ((Step)((ulong)STEPS[0] + offset))(1);
}

/* Neither call is in tail position, and the depth differs between lanes. */
APART uint tree(uint depth, uint x) {
    if (depth == 0) return x;
    uint left = tree(depth - 1, x + depth);
    return (left * left) ^ (tree(depth / 4, left) >> 1);
}

kernel void recursive(global uint *out, uint least) {
    out[get_global_id(0)] = tree(least + get_local_id(0) % 5, get_global_id(0));
}

APART uint chain(uint depth) { return depth == 0 ? 1 : turn(chain(depth - 1)) + depth; }

/* OpenCL has no recursion, so only a call through a pointer makes the compiler ask for a stack. */
kernel void deep(global uint *out, uint depth) {
    volatile Step unknown = chain;
    out[0] = unknown(depth);
}

APART void insist(bool holds) {
    if (!holds) __builtin_trap();
}

kernel void trapping(global uint *out, uint forbidden) {
    insist(get_global_id(0) != forbidden);
    out[get_global_id(0)] = 1;
}

#ifdef CONSTRUCTOR
__attribute__((constructor)) void construct(void) { *(volatile Step global *)STEPS = turn; }
#endif

#ifdef UNDEFINED
extern global uint absent_variable[];
uint absent_function(uint);

kernel void reads_absent(global uint *out) { out[0] = absent_variable[2]; }
kernel void calls_absent(global uint *out) { out[0] = absent_function(2); }
#endif
