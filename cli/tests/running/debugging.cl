kernel void count(global int *totals, global const float *factors, int laps) {
    int item = __builtin_amdgcn_workgroup_id_x() * 128 + __builtin_amdgcn_workitem_id_x();
    int total = item;
#pragma nounroll
    for (int lap = 0; lap < laps; lap++)
        total = total * 3 + (total >> 2);
    totals[item] = total ^ (int)(factors[item] * 1.5f);
}
