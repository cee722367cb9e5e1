#version 460
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer A { float a[]; };
layout(std430, binding = 1) restrict readonly buffer B { float b[]; };
layout(std430, binding = 2) restrict readonly buffer C { float c[]; };
layout(push_constant) uniform Values { float scale; uint n; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < n)
        a[i] = b[i] + scale * c[i];
}
