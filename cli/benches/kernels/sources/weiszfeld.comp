#version 460
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer Moved { vec4 moved[]; };
layout(std430, binding = 1) restrict readonly buffer Points { vec4 points[]; };
layout(std430, binding = 2) restrict readonly buffer Sites { vec4 sites[]; };
layout(push_constant) uniform Values { uint n; int count; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= n)
        return;
    vec3 here = points[i].xyz, sum = vec3(0.0);
    float total = 0.0;
    for (int j = 0; j < count; j++) {
        vec4 site = sites[j];
        float weight = site.w / distance(site.xyz, here);
        sum += weight * site.xyz;
        total += weight;
    }
    moved[i] = vec4(sum / total, total / count);
}
