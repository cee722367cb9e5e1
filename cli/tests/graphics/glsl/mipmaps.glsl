// A floor that recedes through every level, with and without a bias.
PASS(0) vec2 uv;
#if VERTEX
void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    gl_Position = vec4(corner.x * 16.0 - 8.0, 1.0 - corner.y * 16.0, 0.5, 1.0 + corner.y * 15.0);
    uv = corner * vec2(4, 8);
}
#else
layout(binding = 1) uniform sampler2D levels;
TARGET(0) vec4 color;
void main() { color = vec4(texture(levels, uv).rg, texture(levels, uv, 1.5).g, texture(levels, uv, -0.75).g); }
#endif
