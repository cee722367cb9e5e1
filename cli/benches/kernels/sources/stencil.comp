#version 460
layout(local_size_x = 32, local_size_y = 8) in;
layout(std430, binding = 0) restrict writeonly buffer Next { float next[]; };
layout(std430, binding = 1) restrict readonly buffer Now { float now[]; };
layout(push_constant) uniform Values { int width; int height; float rate; };

void main() {
    int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
    if (x >= width || y >= height)
        return;
    int i = y * width + x;
    float value = now[i];
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        value += rate * (now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - 4.0 * value);
    next[i] = value;
}
