#define BINS 256

/* Counts the bytes of `n` words. A workgroup has one work-item for each bin. */
kernel void histogram(global uint *counts, global const uint *words, uint n) {
    local uint bins[BINS];
    uint id = get_local_id(0);
    bins[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) {
        uint word = words[i];
        for (int shift = 0; shift < 32; shift += 8)
            atomic_inc(&bins[word >> shift & 0xff]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[id], bins[id]);
}
