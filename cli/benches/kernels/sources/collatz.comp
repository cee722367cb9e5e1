#version 460
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer Steps { uint steps[]; };
layout(std430, binding = 1) restrict readonly buffer Starts { uint starts[]; };
layout(push_constant) uniform Values { uint n; uint limit; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= n)
        return;
    uint x = starts[i], count = 0;
    while (x > 1 && count < limit) {
        if (x % 2 == 0)
            x /= 2;
        else
            x = 3 * x + 1;
        count++;
    }
    steps[i] = count;
}
