#include "../../fixtures/builtins.h"

/* Loads of half a register, which the compiler avoids where ECC may be on. */
kernel void halves(global const uint *in, global uint *out) {
    uint low = 0xaaaabbbb, high = low, formatted = low;
    __asm volatile("global_load_ubyte_d16 %0, %3, off\n"
                   "global_load_short_d16_hi %1, %3, off\n"
                   "v_readfirstlane_b32 s20, %4\n"
                   "v_readfirstlane_b32 s21, %5\n"
                   "s_mov_b32 s22, 4\n"
                   "s_mov_b32 s23, 0x14fac\n"
                   "buffer_load_format_d16_x %2, off, s[20:23], 0\n"
                   "s_waitcnt 0"
                   : "+&v"(low), "+&v"(high), "+&v"(formatted)
                   : "v"(in), "v"((uint)(ulong)in), "v"((uint)((ulong)in >> 32))
                   : "s20", "s21", "s22", "s23", "memory");
    out[0] = low;
    out[1] = high;
    out[2] = formatted;
}
