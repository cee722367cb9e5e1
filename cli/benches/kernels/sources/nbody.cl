/* Each body's acceleration. A body is its position, and then its mass. */
kernel void nbody(global float4 *accelerations, global const float4 *bodies, int n,
                  float softening) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float3 here = bodies[i].xyz, sum = 0.0f;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - here;
        float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    accelerations[i] = (float4)(sum, 0.0f);
}
