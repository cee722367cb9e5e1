// Triangles that show through each other.
PASS(0) vec4 tint;
#if VERTEX
void main() {
    gl_Position = scattered();
    tint = random(gl_VertexIndex);
}
#else
TARGET(0) vec4 color;
void main() { color = tint; }
#endif
