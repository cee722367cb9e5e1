#version 460
#extension GL_EXT_control_flow_attributes : require
#define TILE 16
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(std430, binding = 0) restrict writeonly buffer C { float c[]; };
layout(std430, binding = 1) restrict readonly buffer A { float a[]; };
layout(std430, binding = 2) restrict readonly buffer B { float b[]; };
layout(push_constant) uniform Values { int n; };

shared float tile_a[TILE][TILE], tile_b[TILE][TILE];

void main() {
    int x = int(gl_LocalInvocationID.x), y = int(gl_LocalInvocationID.y);
    int column = int(gl_GlobalInvocationID.x), row = int(gl_GlobalInvocationID.y);
    float sum = 0.0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[y][x] = a[row * n + start + x];
        tile_b[y][x] = b[(start + y) * n + column];
        barrier();
        [[unroll]] for (int k = 0; k < TILE; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        barrier();
    }
    c[row * n + column] = sum;
}
