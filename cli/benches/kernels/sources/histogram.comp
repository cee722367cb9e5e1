#version 460
#extension GL_EXT_control_flow_attributes : require
#define BINS 256
layout(local_size_x = BINS) in;
layout(std430, binding = 0) restrict buffer Counts { uint counts[]; };
layout(std430, binding = 1) restrict readonly buffer Words { uint words[]; };
layout(push_constant) uniform Values { uint n; };

shared uint bins[BINS];

void main() {
    uint id = gl_LocalInvocationID.x;
    bins[id] = 0;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < n; i += gl_NumWorkGroups.x * BINS) {
        uint word = words[i];
        [[unroll]] for (int shift = 0; shift < 32; shift += 8)
            atomicAdd(bins[word >> shift & 0xff], 1);
    }
    barrier();
    atomicAdd(counts[id], bins[id]);
}
