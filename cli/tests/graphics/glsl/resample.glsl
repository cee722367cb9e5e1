// A compute shader that samples, and stores normalized texels.
layout(binding = 1) uniform sampler2D levels;
layout(binding = 2, rgba8) writeonly uniform image2D color;
void main() {
    vec2 uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) / size;
    imageStore(color, ivec2(gl_GlobalInvocationID.xy), textureLod(levels, uv * 2.0, 4.0 * uv.x));
}
