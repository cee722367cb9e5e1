typedef unsigned int uint;

kernel void copy(global uint *out, global const uint *in) {
    uint i = __builtin_amdgcn_workitem_id_x();
    out[i] = in[i];
}

/* A large grid of these takes very long, though no wave has more passes than any driver allows. */
kernel void churn(global uint *out, uint passes) {
    uint x = __builtin_amdgcn_workitem_id_x();
#pragma nounroll
    for (uint i = 0; i < passes; i++) x = x * x + i;
    out[0] = x;
}
