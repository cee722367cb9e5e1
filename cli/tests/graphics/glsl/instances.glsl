// Attributes of four formats that advance with the instance.
PASS(0) vec4 tint;
#if VERTEX
layout(location = 0) in vec2 corner;
layout(location = 1) in vec2 centre;
layout(location = 2) in vec4 first;
layout(location = 3) in vec4 second;
layout(location = 4) in uvec2 extent;
void main() {
    gl_Position = vec4(round(centre * 48.0) / 64.0 + (corner - 0.5) * vec2(extent >> 11) / 64.0, 0, 1);
    tint = mix(first, second, corner.x);
}
#else
TARGET(0) vec4 color;
void main() { color = tint; }
#endif
