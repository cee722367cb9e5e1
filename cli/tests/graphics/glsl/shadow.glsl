// Nine filtered comparisons with a shadow map.
MESH
#if FRAGMENT
layout(binding = 1) uniform sampler2D tiles;
layout(binding = 2) uniform sampler2DShadow shadow;
TARGET(0) vec4 color;
#define TAP(x, y) textureOffset(shadow, point, ivec2(x, y))
#define ROW(y) TAP(-1, y) + TAP(0, y) + TAP(1, y)
void main() {
    vec4 seen = lamp_camera * vec4(place + 0.05 * normal, 1);
    vec3 point = seen.xyz / seen.w * vec3(0.5, 0.5, 1) + vec3(0.5, 0.5, -0.001);
    color = vec4(lit(texture(tiles, uv).rgb, place, normal, (ROW(-1) + ROW(0) + ROW(1)) / 9.0), 1);
}
#endif
