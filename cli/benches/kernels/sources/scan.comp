#version 460
#extension GL_EXT_control_flow_attributes : require
#define GROUP 256
layout(local_size_x = GROUP) in;
layout(std430, binding = 0) restrict writeonly buffer Sums { uint sums[]; };
layout(std430, binding = 1) restrict readonly buffer Input { uint values[]; };
layout(push_constant) uniform Values { uint n; };

shared uint partial[GROUP];

void main() {
    uint id = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
    uint sum = i < n ? values[i] : 0;
    [[unroll]] for (uint step = 1; step < GROUP; step *= 2) {
        partial[id] = sum;
        barrier();
        if (id >= step)
            sum += partial[id - step];
        barrier();
    }
    if (i < n)
        sums[i] = sum;
}
