#version 460
#extension GL_KHR_shader_subgroup_shuffle : require
// y = alpha A x + beta y. Sixteen invocations share a row, or a whole subgroup if that is fewer.
layout(local_size_x = 512) in;
layout(std430, binding = 0) restrict readonly buffer Starts { int starts[]; };
layout(std430, binding = 1) restrict readonly buffer Columns { int columns[]; };
layout(std430, binding = 2) restrict readonly buffer Entries { float entries[]; };
layout(std430, binding = 3) restrict readonly buffer X { float x[]; };
layout(std430, binding = 4) restrict buffer Y { float y[]; };
layout(push_constant) uniform Values { uint conjugate; int rows; float alpha; float beta; int base; };

void main() {
    int width = int(min(gl_SubgroupSize, 16));
    int id = int(gl_WorkGroupID.x * 512 + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID);
    int lane = id % width, stride = int(gl_NumWorkGroups.x) * (512 / width);
    for (int row = id / width; row < rows; row += stride) {
        float sum = 0.0;
        int end = starts[row + 1] - base;
        for (int j = starts[row] - base + lane; j < end; j += width)
            sum += alpha * entries[j] * x[columns[j] - base];
        if (width > 8)
            sum += subgroupShuffleXor(sum, 8);
        if (width > 4)
            sum += subgroupShuffleXor(sum, 4);
        sum += subgroupShuffleXor(sum, 2);
        sum += subgroupShuffleXor(sum, 1);
        if (lane == width - 1)
            y[row] = beta == 0.0 ? sum : sum + beta * y[row];
    }
}
