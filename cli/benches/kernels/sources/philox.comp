#version 460
#extension GL_EXT_control_flow_attributes : require
// Philox4x32-10. The constants lie as rocRAND's arguments do, and `n` is a multiple of four.
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer Numbers { uvec4 numbers[]; };
layout(push_constant) uniform Values {
    uvec4 first;
    layout(offset = 32) uvec2 seed;
    layout(offset = 48) uint n;
};

uvec4 philox(uvec4 x, uvec2 key) {
    [[unroll]] for (int round = 0; round < 10; round++) {
        uvec2 high, low;
        umulExtended(uvec2(0xd2511f53u, 0xcd9e8d57u), x.xz, high, low);
        x = uvec4(high.y ^ x.y ^ key.x, low.y, high.x ^ x.w ^ key.y, low.x);
        key += uvec2(0x9e3779b9u, 0xbb67ae85u);
    }
    return x;
}

void main() {
    for (uint i = gl_GlobalInvocationID.x; i < n / 4; i += gl_NumWorkGroups.x * 256) {
        uvec4 counter;
        uint carry;
        counter.x = uaddCarry(first.x, i, carry);
        counter.y = uaddCarry(first.y, carry, carry);
        counter.z = uaddCarry(first.z, carry, carry);
        counter.w = first.w + carry;
        numbers[i] = philox(counter, seed);
    }
}
