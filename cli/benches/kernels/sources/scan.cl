#define GROUP 256

/* Inclusive prefix sums within each workgroup, after Hillis and Steele. */
kernel void scan(global uint *sums, global const uint *values, uint n) {
    local uint partial[GROUP];
    uint id = get_local_id(0);
    size_t i = get_global_id(0);
    uint sum = i < n ? values[i] : 0;
    for (uint step = 1; step < GROUP; step *= 2) {
        partial[id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id >= step)
            sum += partial[id - step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        sums[i] = sum;
}
