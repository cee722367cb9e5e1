// Given gradients, a projection, and the level that the quad would take.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform sampler2D levels;
TARGET(0) vec4 color;
TARGET(1) vec4 lods;
void main() {
    color = vec4(textureGrad(levels, uv, vec2(0.2 * uv.x, 0), vec2(0.01, 0.1 * uv.y)).rgb, textureProj(levels, vec3(uv, 1.0 + uv.x)).r);
    lods = vec4(textureQueryLod(levels, gl_FragCoord.xy * gl_FragCoord.xy / 8192.0), 0, 1) / 8.0;
}
#endif
