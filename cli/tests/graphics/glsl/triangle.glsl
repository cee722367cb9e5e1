// Tables in the code, indexed by the vertex.
PASS(0) vec3 tint;
#if VERTEX
const vec2 CORNERS[3] = vec2[](vec2(0, -0.875), vec2(0.75, 0.75), vec2(-0.875, 0.5));
const vec3 TINTS[3] = vec3[](vec3(1, 0.125, 0), vec3(0, 1, 0.25), vec3(0.5, 0, 1));
void main() {
    gl_Position = vec4(CORNERS[gl_VertexIndex], 0, 1);
    tint = TINTS[gl_VertexIndex];
}
#else
TARGET(0) vec4 color;
void main() { color = vec4(tint, 1); }
#endif
