// Reads single samples.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform sampler2DMS samples;
TARGET(0) vec4 color;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    color = texelFetch(samples, at, at.x & 3) + 16.0 * texelFetch(samples, at, 2) + textureSamples(samples);
}
#endif
