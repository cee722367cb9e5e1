/* One of each sequence that a compiler has for a division or a root. REAL is float or double. */

#include "../fixtures/builtins.h"

/* As maths libraries wrap the instruction, which has no denormals. */
static float reciprocal_root(float x) {
    bool is_tiny = x < 0x1p-100f;
    return __builtin_amdgcn_rsqf(__builtin_ldexpf(x, is_tiny ? 100 : 0)) * (is_tiny ? 0x1p50f : 1);
}

/* Each work-item has a numerator, a denominator and a radicand. */
kernel void sequences(global REAL *results, global const REAL *operands) {
    global const REAL *own = operands + 3 * get_global_id(0);
    global REAL *out = results + 8 * get_global_id(0);
    REAL n = own[0], d = own[1], x = own[2];
    out[0] = n / d;
    out[1] = 1 / d;
    out[2] = -x / fabs(d);
    out[3] = sqrt(x);
    out[4] = sqrt(fabs(d));
    out[5] = sqrt(-(x * -2)) + 1;
    if (sizeof(REAL) == 4) {
        out[6] = reciprocal_root(fabs(d));
    }
}
