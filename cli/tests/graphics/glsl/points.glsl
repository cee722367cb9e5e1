// Points of several sizes.
PASS(0) vec4 tint;
#if VERTEX
void main() {
    tint = random(gl_VertexIndex);
    gl_Position = vec4(tint.xy * 1.75 - 0.875, 0, 1);
    gl_PointSize = 1 + gl_VertexIndex % 7;
}
#else
TARGET(0) vec4 color;
void main() { color = tint; }
#endif
