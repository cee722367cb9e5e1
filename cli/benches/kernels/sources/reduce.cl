#define GROUP 256

/* One sum for each workgroup. */
kernel void reduce(global float *sums, global const float *values, uint n) {
    local float partial[GROUP];
    uint id = get_local_id(0);
    float sum = 0.0f;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += values[i];
    partial[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = GROUP / 2; step > 0; step /= 2) {
        if (id < step)
            partial[id] += partial[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        sums[get_group_id(0)] = partial[0];
}
