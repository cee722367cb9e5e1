/* Division and square root of operands that come from a counter. `quotients.rs` has the same in
   Rust. REAL is float or double, and BITS the unsigned type of its size. */

#include "../fixtures/builtins.h"

#define WIDTH (8 * sizeof(BITS))
#define FRACTION (WIDTH == 32 ? 23 : 52)
#define TOP (WIDTH == 32 ? 255 : 2047)

static ulong scramble(ulong x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
    return x ^ x >> 32;
}

/* A quarter have one of the eight lowest or highest exponents, and half have a fraction that ends
   in a run of zeros or ones. */
static REAL operand(ulong counter) {
    ulong random = scramble(counter), choice = scramble(random);
    BITS bits = (BITS)random, all = ((BITS)1 << FRACTION) - 1;
    BITS run = all >> ((choice >> 8) % 64 * FRACTION / 64);
    bits = (choice & 3) == 0 ? bits & ~run : (choice & 3) == 1 ? bits | run : bits;
    BITS edge = (choice >> 16 & 7) * (choice >> 19 & 1) ^ (choice >> 20 & 1) * TOP;
    bits = (choice & 12) == 0 ? bits & ~((BITS)TOP << FRACTION) | edge << FRACTION : bits;
    return __builtin_astype(bits, REAL);
}

/* Every NaN counts the same. */
static ulong fold(ulong digest, REAL result) {
    return scramble(digest) ^ (result == result ? __builtin_astype(result, BITS) : 1);
}

/* Each work-item folds `each` quotients and as many roots into a digest. */
kernel void quotients(global ulong *digests, ulong first, uint each) {
    ulong counter = first + (ulong)get_global_id(0) * each, digest = 0;
#pragma nounroll
    for (uint n = 0; n < each; n++, counter++) {
        REAL a = operand(2 * counter), b = operand(2 * counter + 1);
        digest = fold(fold(digest, a / b), sqrt(counter % 16 ? fabs(a) : a));
    }
    digests[get_global_id(0)] = digest;
}
