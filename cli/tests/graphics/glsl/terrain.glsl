// A vertex shader that samples, and fog by the pixel's W.
PASS(0) vec3 tint;
#if VERTEX
layout(binding = 1) uniform sampler2D heights;
void main() {
    int cell = gl_VertexIndex / 6, corner = 0x312210 >> gl_VertexIndex % 6 * 4;
    vec2 at = (vec2(cell % 15 + (corner & 1), cell / 15 + (corner >> 1 & 1)) + 0.5) / 16.0;
    tint = textureLod(heights, at, 0.0).rgb;
    gl_Position = camera * vec4(at.x * 4.0 - 2.0, tint.g * 0.5 - 0.25, at.y * 4.0 - 2.0, 1);
}
#else
TARGET(0) vec4 color;
void main() { color = vec4(mix(vec3(0.7), tint, exp(-0.1 / gl_FragCoord.w)), 1); }
#endif
