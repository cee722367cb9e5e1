// gfx1030_wave32 -O2 grid 1 block 33,1,1 scalars 5,3
// clang elects one lane for this atomic with `v_mbcnt_lo`, which ands EXEC with a value of each lane.
TEST {
    START;
    if (a & 1) ATOMIC(fetch_add, &totals[0], s);
}
