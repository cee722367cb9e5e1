// Loads a tile of one storage image into shared memory, and stores sums to another.
layout(binding = 1, rgba8ui) readonly uniform uimage2D noise;
layout(binding = 2, rgba8ui) writeonly uniform uimage2D color;
shared uvec4 tile[8][8];
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), own = ivec2(gl_LocalInvocationID.xy);
    tile[own.y][own.x] = imageLoad(noise, at & imageSize(noise) - 1);
    barrier();
    imageStore(color, at, (tile[own.y][own.x] * 2u + tile[own.y][own.x + 1 & 7] + tile[own.y + 1 & 7][own.x]) / 4u);
}
