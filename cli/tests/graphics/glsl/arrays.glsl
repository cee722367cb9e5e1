// Layers of a swizzled view, also beyond its ends, and of cubes.
SCREEN
#if FRAGMENT
layout(binding = 1) uniform sampler2DArray sheets;
layout(binding = 2) uniform samplerCubeArray skies;
TARGET(0) vec4 color;
TARGET(1) vec4 sky;
void main() {
    float layer = float(int(gl_FragCoord.y) % 24) * 0.25 - 1.125;
    color = texture(sheets, vec3(uv, layer));
    vec2 point = uv * 4.0 - 2.0;
    sky = texture(skies, vec4(point * 2.0, dot(point, point) - 1.0, int(gl_FragCoord.x) / 8 % 3));
}
#endif
