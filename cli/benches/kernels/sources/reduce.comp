#version 460
#extension GL_EXT_control_flow_attributes : require
#define GROUP 256
layout(local_size_x = GROUP) in;
layout(std430, binding = 0) restrict writeonly buffer Sums { float sums[]; };
layout(std430, binding = 1) restrict readonly buffer Input { float values[]; };
layout(push_constant) uniform Values { uint n; };

shared float partial[GROUP];

void main() {
    uint id = gl_LocalInvocationID.x;
    float sum = 0.0;
    for (uint i = gl_GlobalInvocationID.x; i < n; i += gl_NumWorkGroups.x * GROUP)
        sum += values[i];
    partial[id] = sum;
    barrier();
    [[unroll]] for (uint step = GROUP / 2; step > 0; step /= 2) {
        if (id < step)
            partial[id] += partial[id + step];
        barrier();
    }
    if (id == 0)
        sums[gl_WorkGroupID.x] = partial[0];
}
