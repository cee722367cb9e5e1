/* One step of Weiszfeld's method from each point, towards the sites' weighted geometric median.
   A site is its position, and then its weight. */
kernel void weiszfeld(global float4 *moved, global const float4 *points,
                      global const float4 *sites, uint n, int count) {
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float3 here = points[i].xyz, sum = 0.0f;
    float total = 0.0f;
    for (int j = 0; j < count; j++) {
        float4 site = sites[j];
        float3 d = site.xyz - here;
        float weight = site.w / sqrt(d.x * d.x + d.y * d.y + d.z * d.z);
        sum += weight * site.xyz;
        total += weight;
    }
    moved[i] = (float4)(sum / total, total / count);
}
