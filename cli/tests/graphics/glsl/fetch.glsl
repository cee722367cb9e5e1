// Single texels of integers, of layers and levels, and of a volume; and the sizes of those.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform usampler2D numbers;
layout(binding = 2) uniform sampler2DArray levels;
layout(binding = 3) uniform sampler3D cloud;
TARGET(0) uvec4 color;
TARGET(1) ivec4 sizes;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    int level = at.y / 8 % 3;
    ivec3 extent = textureSize(levels, level), box = textureSize(cloud, at.x / 8 & 1);
    color.xy = texelFetch(numbers, at % textureSize(numbers, 0), 0).wy;
    color.z = floatBitsToUint(texelFetch(levels, ivec3(at, at.x / 8) % extent, level).g);
    color.w = floatBitsToUint(texelFetch(cloud, ivec3(at, at.x / 4) % box, at.x / 8 & 1).b);
    sizes = ivec4(extent + 256 * box, textureQueryLevels(levels) + 16 * at.x);
}
#endif
